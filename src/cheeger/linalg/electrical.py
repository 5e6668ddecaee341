"""A graph as a network of resistors, in the user's own labels: potentials and resistances."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from cheeger.core.errors import whole_number
from cheeger.core.run import Run
from cheeger.core.types import Floats, Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import VertexValues, numbers_by_vertex, vertex_pairs
from cheeger.linalg.resistances import exact_resistances, sketched_resistances
from cheeger.linalg.solver import LaplacianSolver
from cheeger.proofs.random_currents import sketch_factors as sketch_factors


class Solver:
    """Solves many systems with one matrix L + diag(shift), and factors it at most once.

    The parameters are those of `solve`.

    Examples
    --------
    >>> import networkx as nx
    >>> solver = Solver(nx.path_graph(3), shift=1)
    >>> solver.solve({0: 8})
    array([5., 2., 1.])
    >>> solver.solve({1: 8})
    array([2., 4., 2.])
    """

    def __init__(
        self,
        graph: GraphLike,
        shift: VertexValues | None = None,
        *,
        weight: Weight = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.graph = graph = as_graph(graph, weight)
        given: Any = shift
        if not (given is None or np.isscalar(given) or getattr(given, "ndim", 1) == 0):
            given = numbers_by_vertex(graph, given, "shift")
        self._solver = LaplacianSolver(graph.csr, given, run=Run(seed=seed, threads=threads))

    def solve(
        self, b: VertexValues, tol: float = 1e-8, start: VertexValues | None = None
    ) -> Floats:
        """Solve for `b` as `solve` does, beginning at `start` if it is given."""
        guess = None if start is None else numbers_by_vertex(self.graph, start, "start")
        x = self._solver.solve(numbers_by_vertex(self.graph, b, "b"), tol, guess)
        return x.take(self.graph.rank, axis=0)


def solve(
    graph: GraphLike,
    b: VertexValues,
    tol: float = 1e-8,
    shift: VertexValues | None = None,
    *,
    weight: Weight = True,
    seed: int = 0,
    threads: int | None = None,
) -> Floats:
    """Solve (L + diag(shift))x = b, where L is the graph's Laplacian.

    On a component with no shift this applies the pseudoinverse: the mean of b there is ignored, and
    x has mean 0. To solve again with the same matrix, keep a `Solver`.

    Parameters
    ----------
    b
        A vector or an (n, k) block in the order of `Graph.labels`; or, by label, a mapping, Series
        or data frame, in which missing vertices have 0.
    tol
        The largest ‖residual‖ / ‖b‖ for each column. Where weights differ so widely that no vector
        of floats has so small a residual, it bounds ‖error‖ / ‖x‖ instead.
    shift
        A number of at least 0, or one for each vertex.

    Raises
    ------
    ConvergenceError
        If that accuracy cannot be reached.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.solve(nx.path_graph("abcd"), {"a": 1, "d": -1})
    array([ 1.5,  0.5, -0.5, -1.5])

    References
    ----------
    R. Kyng and S. Sachdeva, Approximate Gaussian elimination for Laplacians, FOCS 2016.
    """
    return Solver(graph, shift, weight=weight, seed=seed, threads=threads).solve(b, tol)


def resistance(
    graph: GraphLike,
    pairs: Iterable[tuple[Label, Label]] | None = None,
    *,
    sketch: int | None = None,
    weight: Weight = True,
    seed: int = 0,
    threads: int | None = None,
) -> Floats:
    """Return the effective resistance (eᵤ − eᵥ)ᵀL⁺(eᵤ − eᵥ) of each pair of vertices.

    Weights are conductances. Between components the resistance is infinite.

    Parameters
    ----------
    pairs
        Pairs of labels, such as ``G.edges`` in NetworkX. By default, those of `Graph.edge_arrays`.
    sketch
        Estimate all pairs from this many solves, with a relative standard error of √(2 / sketch).
        `sketch_factors` bounds the worst error. By default the values are good to nine digits.

    Raises
    ------
    ConvergenceError
        If the weights differ so widely that rounding would swamp a value.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.resistance(nx.cycle_graph(4), [(0, 1), (0, 2)])
    array([0.75, 1.  ])

    References
    ----------
    D. Spielman and N. Srivastava, Graph sparsification by effective resistances, STOC 2008.
    """
    graph, run = as_graph(graph, weight), Run(seed=seed, threads=threads)
    if pairs is None:
        sources, targets, _ = graph.edge_arrays()
        ends = graph.rank[sources], graph.rank[targets]
    else:
        listed = pairs if isinstance(pairs, Iterable) else [pairs]
        both = vertex_pairs(graph, listed, "pairs must be a list of pairs of vertices")
        ends = both[:, 0], both[:, 1]
    if sketch is None:
        return exact_resistances(graph.csr, ends, run=run)
    columns = whole_number(sketch, "sketch", least=2)
    return sketched_resistances(graph.csr, ends, columns, run=run)
