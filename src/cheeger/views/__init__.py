"""Figures and terminal tables, drawn from plain values."""
