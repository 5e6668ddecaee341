"""Moved to `scaling`."""

from cheeger.expansion.search.scaling import ScaledGraph

Weighing = ScaledGraph
