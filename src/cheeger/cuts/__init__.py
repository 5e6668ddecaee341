"""Cuts as such: their measures, and the sweeps, flows and moves that find good ones."""
