"""Searching for partitions of high modularity, on bare arrays."""
