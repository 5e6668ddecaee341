"""Exhaustive search: branch and bound that proves a bound by ruling out every set."""
