"""Whole answers: analysing a graph, and storing and verifying results."""
