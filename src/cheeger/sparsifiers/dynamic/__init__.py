"""Keeping a sparsifier within its error as its graph changes."""
