"""Searching for sets that barely leak, and bounding how little any can."""
