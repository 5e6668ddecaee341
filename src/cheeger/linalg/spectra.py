"""The low end of a graph's Laplacian spectrum, in the user's own labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.errors import InputError, out_of_reach, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee, Result
from cheeger.core.rounding import EPSILON, decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Floats, Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.bounds import rayleigh_bound, spectral_gap_bound
from cheeger.linalg.eigen import Eigenpairs, lowest_eigenpairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNFINISHED = "The search ended before it converged, so the true {} may be far lower."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fiedler(Result):
    """The second eigenvalue of a Laplacian, and its eigenvector.

    Attributes
    ----------
    value
        The estimate of λ₂.
    vector
        The eigenvector, in the order of `labels`. Its largest entry in size is positive.
    lower, upper
        Bounds on λ₂. The upper is always proved. The lower is 0 unless a bound was asked for.
    guarantee
        That of the lower bound.
    converged
        Whether the tolerance was reached in time.
    """

    value: float
    vector: Floats
    labels: tuple[Label, ...]
    lower: float
    upper: float
    guarantee: Guarantee
    normalized: bool
    converged: bool

    def headline(self) -> str:
        """Return the answer in a few words."""
        return f"{'normalized ' * self.normalized}λ₂ ≈ {decimal_text(self.value, digits=6)}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lower, upper = decimal_text(self.lower, "down", 6), decimal_text(self.upper, "up", 6)
        lines = [f"The Laplacian has {self.headline()}."]
        if self.upper == 0:
            lines.append("The graph is disconnected.")
        elif self.lower > 0:
            lines.append(f"It lies between {lower} and {upper} ({self.guarantee}).")
        if not self.converged:
            lines.append(_UNFINISHED.format("value"))
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the vector's entries in rising order, where a jump marks a weak cut."""
        from cheeger.views.spectrum import plot_vector

        return plot_vector(self.vector, self.labels, self.headline(), ax)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spectrum(Result):
    """The least eigenvalues of a Laplacian from λ₂ on, and their eigenvectors.

    Attributes
    ----------
    values
        Estimates of λ₂, λ₃, …, each as often as it repeats.
    vectors
        One column for each, with rows in the order of `labels`.
    converged
        Whether the tolerance was reached in time.
    """

    values: Floats
    vectors: Floats
    labels: tuple[Label, ...]
    normalized: bool
    converged: bool

    def headline(self) -> str:
        """Return the answer in a few words."""
        return counted(len(self.values), f"{'normalized ' * self.normalized}eigenvalue")

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        shown = ", ".join(map(decimal_text, self.values[:12].tolist()))
        lines = [f"{self.headline()} from λ₂ on: {shown}{', …' if len(self.values) > 12 else '.'}"]
        if not self.converged:
            lines.append(_UNFINISHED.format("values"))
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the eigenvalues, where a jump after λₖ suggests k clusters."""
        from cheeger.views.spectrum import plot_values

        return plot_values(self.values, self.normalized, ax)


def fiedler(
    graph: GraphLike,
    *,
    normalized: bool = False,
    bound: bool = False,
    tol: float = 1e-6,
    weight: Weight = True,
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Fiedler:
    """Find the algebraic connectivity λ₂ = min{xᵀLx : ‖x‖ = 1, Σxᵢ = 0}, and the x that attains it.

    Parameters
    ----------
    normalized
        Solve Lx = λDx, with the degrees in D and xᵀDx = 1. Then λ₂ is that of the normalized
        Laplacian, whose own eigenvector is √D·x.
    bound
        Also bound λ₂ from below, which no iteration does by itself.
    tol
        The size of the residual, relative to λ₂. The value's error is of the order of its square.
    time_limit
        When it ends, or on Ctrl-C, the best vector so far comes back with ``converged=False``.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> print(cheeger.fiedler(nx.path_graph(4), bound=True))
    The Laplacian has λ₂ ≈ 0.585786.
    It lies between 0.585786 and 0.585787 (proved).

    References
    ----------
    M. Fiedler, Algebraic connectivity of graphs, Czechoslovak Mathematical Journal 23 (1973).
    """
    with Run(time_limit, progress) as run:
        graph = as_graph(graph, weight)
        masses = _masses(graph, normalized)
        pairs = _eigenpairs(graph, masses, 1, tol, seed, threads, run)
        value, vector = float(pairs.values[0]), pairs.vectors[:, 0]
        # Degrees are rounded sums, and so may huge integer weights be.
        rounding = (int(np.diff(graph.csr.indptr).max()) * normalized + 4) * EPSILON
        connected = graph.components[0] == 1
        upper = rayleigh_bound(graph.csr, masses, vector) * (1 + rounding) if connected else 0.0
        lower, guarantee = 0.0, Guarantee.PROVED
        if bound:
            run.report("bounding λ₂", lower, upper)
            lower, guarantee = spectral_gap_bound(graph.csr, masses, value, run=run)
    return Fiedler(
        value=value,
        vector=vector[graph.rank],
        labels=graph.labels,
        lower=lower * (1 - rounding),
        upper=upper,
        guarantee=guarantee,
        normalized=bool(normalized),
        converged=pairs.converged,
        interrupted=run.interrupted,
    )


def spectrum(
    graph: GraphLike,
    count: int = 6,
    *,
    normalized: bool = False,
    tol: float = 1e-6,
    weight: Weight = True,
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Spectrum:
    """Find the `count` least eigenpairs of the Laplacian after λ₁ = 0, or all n − 1 if fewer.

    The other parameters are those of `fiedler`.

    Examples
    --------
    >>> import networkx as nx
    >>> spectrum(nx.hypercube_graph(3), 4).values
    array([2., 2., 2., 4.])

    References
    ----------
    F. Chung, Spectral Graph Theory, American Mathematical Society, 1997.
    """
    with Run(time_limit, progress) as run:
        graph, count = as_graph(graph, weight), whole_number(count, "count", least=1)
        pairs = _eigenpairs(graph, _masses(graph, normalized), count, tol, seed, threads, run)
    return Spectrum(
        values=pairs.values,
        vectors=pairs.vectors[graph.rank],
        labels=graph.labels,
        normalized=bool(normalized),
        converged=pairs.converged,
        interrupted=run.interrupted,
    )


def _masses(graph: Graph, normalized: bool) -> Floats:
    if graph.n_vertices < 2:
        raise InputError("a graph needs at least two vertices to have a second eigenvalue")
    if normalized:  # an isolated vertex is still a component
        return np.where(graph.degrees > 0, graph.degrees, 1.0)
    return np.ones(graph.n_vertices)


def _eigenpairs(
    graph: Graph,
    masses: Floats,
    count: int,
    tol: float,
    seed: int,
    threads: int | None,
    run: Run,
) -> Eigenpairs:
    run.report("finding eigenvectors")
    pairs = lowest_eigenpairs(
        graph.csr, count, masses, tol=tol, seed=seed, threads=threads, run=run
    )
    if not (pairs.converged or run.expired):
        raise out_of_reach("eigenvectors", tol)
    return pairs
