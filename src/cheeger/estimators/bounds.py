"""The classical bounds on the edge expansion, from the spectral gap and the degrees."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Weight
from cheeger.estimators.spectra import checked_spectrum
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.bounds import rayleigh_bound, spectral_gap_bound
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs
from cheeger.proofs.expansion import pose

_SPECTRUM_ERROR = 1e-10  # allowed for in a computed eigenvalue, for each unit of degree
_WHOLE_SPECTRUM = 200  # vertices: up to here, all the eigenvalues cost no more than a few
_LARGE = 1000  # vertices: from here, rough eigenvectors must do


class ClassicalBounds(NamedTuple):
    """Bounds on the edge expansion, rounded outward.

    In a graph of degree k whose second adjacency eigenvalue is λ₁, the gap is k − λ₁. In any other,
    it is the second Laplacian eigenvalue, and k is the largest degree, or for `average` the mean.

    Attributes
    ----------
    lower
        Half the gap.
    cheeger
        The upper bound √(2k·gap).
    average
        The upper bound k⌈n/2⌉/(n − 1), which is the mean over all bisections.
    mohar
        The upper bound √(k² − λ₁²). It is infinite with weights, or with under four vertices.
    guarantee
        How far `lower` can be trusted. The others are certain.
    """

    lower: float
    cheeger: float
    average: float
    mohar: float
    guarantee: Guarantee = Guarantee.PROVED

    @property
    def upper(self) -> float:
        """The least of the three upper bounds."""
        return min(self.cheeger, self.average, self.mohar)


def classical_bounds(
    graph: GraphLike | None = None,
    *,
    eigenvalues: Any = None,
    n: int | None = None,
    weight: Weight = True,
) -> ClassicalBounds:
    """Bound the edge expansion of a graph, or of any regular graph with the given eigenvalues.

    Parameters
    ----------
    graph, weight
        As for `constant`.
    eigenvalues, n
        In place of a graph, as for `estimate_from_spectrum`. The bounds hold if the eigenvalues are
        right to ten digits.

    Examples
    --------
    >>> import cheeger
    >>> bounds = cheeger.classical_bounds(eigenvalues=[3, 1], n=10)
    >>> round(bounds.lower, 6), round(bounds.upper, 6)
    (1.0, 1.666667)

    References
    ----------
    B. Mohar, Isoperimetric numbers of graphs, J. Combinatorial Theory B 47 (1989).
    """
    if (graph is None) == (eigenvalues is None) or (graph is not None and n is not None):
        raise InputError("give either a graph, or eigenvalues and n")
    if graph is None:
        values, n = checked_spectrum(eigenvalues, n)
        degree = values[:1]
        return ClassicalBounds(*from_gaps(n, degree, degree, degree - values[1])[:, 0].tolist())
    graph, run = as_graph(graph, weight), Run()
    if not is_connected(graph):
        return _of_graph(graph, 0.0, 0.0)
    return certified(graph, low_eigenpairs(graph, run), run)


def from_gaps(n: int, mean: Floats, largest: Floats, gaps: Floats) -> Floats:
    """Return the four bounds, a row each, given the degrees and computed gaps of simple graphs."""
    error = _SPECTRUM_ERROR * largest
    return _formulas(n, mean, largest, np.maximum(gaps - error, 0), gaps + error)


def is_connected(graph: Graph) -> bool:
    """Say whether a graph is connected, and refuse one that has no constant."""
    return pose(graph, "edge").graph.components[0] == 1


def low_eigenpairs(
    graph: Graph, run: Run, count: int = 3, seed: int = 0, threads: int | None = None
) -> Eigenpairs:
    """Return at least `count` of the lowest Laplacian eigenpairs: all, if the graph is small."""
    n = graph.n_vertices
    count = n if n <= _WHOLE_SPECTRUM and not graph.weighted else max(count, 3)
    tol = 1e-8 if n < _LARGE else 1e-3
    return lowest_eigenpairs(graph.csr, count, tol=tol, seed=seed, threads=threads, run=run)


def certified(graph: Graph, pairs: Eigenpairs, run: Run) -> ClassicalBounds:
    """Return the bounds of a connected graph. They are true however rough the eigenpairs are."""
    low, guarantee = spectral_gap_bound(graph.csr, None, pairs.values[0], run=run)
    high = rayleigh_bound(graph.csr, np.ones(graph.n_vertices), pairs.vectors[:, 0])
    return _of_graph(graph, low, high)._replace(guarantee=guarantee)


def _of_graph(graph: Graph, low: float, high: float) -> ClassicalBounds:
    n, rounded = graph.n_vertices, EPSILON * (graph.big is not None)
    degrees = row_sums(graph.csr) * (1 + n * EPSILON * graph.weighted)
    known = np.array([[degrees.mean()], [degrees.max()], [low * (1 - rounded)], [high]])
    bounds = ClassicalBounds(*_formulas(n, *known)[:, 0].tolist())
    return bounds._replace(mohar=math.inf) if graph.weighted else bounds


def _formulas(n: int, mean: Floats, largest: Floats, low: Floats, high: Floats) -> Floats:
    """Apply each formula at the worst gap from `low` to `high`."""
    peak = np.clip(largest, low, high)
    mohar = np.sqrt(peak) * np.sqrt(np.abs(2 * largest - peak))
    uppers = [
        np.sqrt(2 * largest) * np.sqrt(high),
        mean * ((n + 1) // 2 / (n - 1)),
        mohar if n > 3 else np.full(len(mohar), np.inf),
    ]
    return np.vstack([low / 2, np.array(uppers) * (1 + 64 * EPSILON)])
