"""Cuts and certificates in near-linear time, for graphs of any size."""
