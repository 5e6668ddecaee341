"""The classical bounds on the edge expansion, from the spectral gap and the degrees."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Floats, Weight
from cheeger.estimators.spectra import checked_spectrum
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.cheeger_inequalities import bounds_of, inequalities
from cheeger.proofs.definite import ALWAYS_DENSE
from cheeger.proofs.expansion import pose
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

_SPECTRUM_ERROR = 1e-10  # allowed for in a computed eigenvalue, for each unit of degree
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
    with Run() as run:
        graph = as_graph(graph, weight)
        return certified(graph, low_eigenpairs(graph, run), run)[1]


def from_gaps(n: int, mean: Floats, largest: Floats, gaps: Floats) -> Floats:
    """Return the four bounds, a row each, given the degrees and computed gaps of simple graphs."""
    error = _SPECTRUM_ERROR * largest
    return inequalities(n, mean, largest, np.maximum(gaps - error, 0), gaps + error)


def low_eigenpairs(graph: Graph, run: Run, count: int = 3) -> Eigenpairs | None:
    """Return at least `count` of the lowest Laplacian eigenpairs: all, if the graph is small.

    A disconnected graph needs none, and one that has no constant is refused.
    """
    if pose(graph, "edge").graph.components[0] > 1:
        return None
    n = graph.n_vertices
    count = n if n <= ALWAYS_DENSE and not graph.weighted else max(count, 3)
    return lowest_eigenpairs(graph.csr, count, tol=1e-8 if n < _LARGE else 1e-3, run=run)


def certified(
    graph: Graph, pairs: Eigenpairs | None, run: Run
) -> tuple[SecondEigenvalue, ClassicalBounds]:
    """Return the bounds, which are true however rough the eigenpairs are, and their evidence."""
    ones = np.ones(graph.n_vertices)
    value, vector = (0.0, ones) if pairs is None else (pairs.values[0], pairs.vectors[:, 0])
    certificate, gap = SecondEigenvalue.find(graph.csr, ones, value, HINTS, run)
    lower, cheeger, average, mohar = (float(b.value) for b in bounds_of(graph, gap, vector))
    return certificate, ClassicalBounds(lower, cheeger, average, mohar, gap.guarantee)
