"""What the estimators are fitted to: features or a graph, checked and turned into vertices."""

import math
import os
from datetime import date, time, timedelta
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cheeger.clustering.neighbours import Points, Search, joined, local_weights, repeats_apart
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Csr, Floats
from cheeger.io.roles import directed_ends, is_number

_GRAPH_LIBRARIES = ("networkx", "igraph", "networkit")


class Affinity(StrEnum):
    """Where the graph comes from."""

    NEAREST_NEIGHBORS = "nearest_neighbors"
    GAUSSIAN = "gaussian"
    RBF = "rbf"
    PRECOMPUTED = "precomputed"
    DISTANCES = "precomputed_nearest_neighbors"


class Wiring(NamedTuple):
    """How points are joined to their neighbours, and how much each edge weighs."""

    affinity: Affinity
    neighbours: int | float
    gamma: float
    search: Search

    @property
    def local(self) -> bool:
        """Whether the edges are weighed by each point's own scale."""
        return self.affinity in (Affinity.NEAREST_NEIGHBORS, Affinity.DISTANCES)

    def count(self, n: int) -> int:
        """Return how many of n points each one is joined to."""
        if self.affinity is Affinity.RBF:
            return n
        whole = isinstance(self.neighbours, Integral)
        return min(n, int(self.neighbours) if whole else max(1, math.floor(self.neighbours * n)))

    def weights(self, distances: Floats) -> Floats:
        """Weigh the edges to each point's neighbours."""
        if self.local:
            return local_weights(distances)
        return np.exp(-self.gamma * distances**2)

    def graph(self, points: Points, repeats: Floats) -> Csr:
        """Return the graph on some distinct points, which each occur `repeats` times."""
        if not (count := min(self.count(points.shape[0]), points.shape[0] - 1)):
            return Csr(np.zeros(2, np.int32), np.zeros(0, np.int32), np.zeros(0))
        distances, rows = self.search.nearest(points, None, count)
        weights = np.where(repeats_apart(distances, rows, repeats), 0, self.weights(distances))
        return joined(rows, weights, self.local)


def neighbour_count(value: object) -> int | float:
    """Return the user's `n_neighbors`, if it is a count or a share."""
    if isinstance(value, Real) and 0 < float(value) <= (
        math.inf if isinstance(value, Integral) else 1
    ):
        return value  # type: ignore[return-value]
    raise InputError(
        f"n_neighbors must be a whole number of at least 1, or a share up to 1.0, not {value!r}"
    )


def is_graph(source: Any, affinity: Affinity) -> bool:
    """Say whether `source` is a graph that is no matrix: an object, a path or a frame of edges."""
    if isinstance(source, Graph | str | os.PathLike):
        return True
    if any(kind.__module__.partition(".")[0] in _GRAPH_LIBRARIES for kind in type(source).__mro__):
        return True
    if not hasattr(source, "columns"):
        return False
    (length, width), has_ends = source.shape, bool(directed_ends(_column_names(source)))
    if affinity is Affinity.PRECOMPUTED:
        return has_ends or length != width
    return has_ends and width <= 3


def refuse_text(source: Any) -> None:
    """Name the first cell of a table that holds text or a time, if one does."""
    if sparse.issparse(source) or (cells := np.asarray(source, object)).ndim != 2:
        return
    for (row, column), cell in np.ndenumerate(cells):
        if isinstance(cell, str) and (not is_number(cell) or "," in cell):
            raise InputError(
                f"{_cell(source, row, column)} holds the text {str(cell)!r}, and no number"
            )
        if isinstance(cell, date | time | timedelta):
            raise InputError(f"{_cell(source, row, column)} holds the time {cell}, and no number")


def refuse_missing(source: Any, matrix: Points) -> None:
    """Name the first cell that is NaN or infinite, if one is."""
    if np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        return
    entries = sparse.coo_array(matrix)
    at = np.isfinite(entries.data).argmin()
    fault = "missing (NaN)" if np.isnan(entries.data[at]) else "infinite (inf)"
    raise InputError(f"{_cell(source, entries.row[at], entries.col[at])} is {fault}")


def _cell(source: Any, row: int, column: int) -> str:
    name = _column_names(source)[column] if hasattr(source, "columns") else column
    return f"row {row}, column {printable(name)}"


def _column_names(frame: Any) -> list[str]:
    return list(map(str, getattr(frame, "column_names", frame.columns)))
