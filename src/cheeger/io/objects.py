"""Graphs from the objects of other libraries."""

import os
from typing import Any, TypeAlias

from cheeger.core.assemble import assemble
from cheeger.core.graph import Graph
from cheeger.core.types import Weight

GraphLike: TypeAlias = Any
"""Whatever `as_graph` takes."""


def as_graph(source: GraphLike, weight: Weight = True) -> Graph:
    """Return `source` as a `Graph`."""
    if isinstance(source, Graph):
        return source if weight else source.unweighted()
    if isinstance(source, str | os.PathLike):
        from cheeger.io.reading import read

        return read(source, weight=weight)
    if hasattr(source, "adj"):
        position = {label: index for index, label in enumerate(source)}
        edges = list(source.edges(data=weight if isinstance(weight, str) else "weight", default=1))
        sources, targets = ([position[edge[end]] for edge in edges] for end in (0, 1))
        weights = [edge[2] for edge in edges] if weight else None
        return assemble(list(source), sources, targets, weights, multigraph=source.is_multigraph())
    from scipy.sparse import coo_array

    matrix = coo_array(source)
    return assemble(range(matrix.shape[0]), matrix.row, matrix.col, matrix.data if weight else None)
