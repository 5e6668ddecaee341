"""The low end of a graph's Laplacian spectrum, in the user's own labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.errors import InputError, out_of_reach, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances
from cheeger.core.rounding import EPSILON, TINY, above, below, decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Floats, Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import Eigenpairs, energies, lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.second_eigenvalue import SecondEigenvalue, rayleigh_bound

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNFINISHED = "The search ended before it converged, so the true {} may be far lower."
_AGREEMENT = 1e-6  # between an estimate and the same one computed again


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Eigenvectors(Certified):
    """What a result says of the eigenproblem that it is about.

    Attributes
    ----------
    weighted
        Whether the graph has weights, or None if a stored file does not say.
    converged
        Whether the tolerance was reached in time.
    """

    labels: tuple[Label, ...]
    normalized: bool
    weighted: bool | None = None
    converged: bool

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Return a record of format version 1, which named no graph, as it is stored now."""
        return {"fingerprint": "", "timed_out": not record["converged"]} | record

    def _matrix(self) -> str:
        weights = {True: " with its weights", False: " without weights", None: ""}[self.weighted]
        return f"the graph's {'normalized ' * self.normalized}Laplacian{weights}"

    def _canonical(self, graph: Graph, rows: Floats) -> Floats:
        """Return what is stored for each label, in the canonical order of a graph that fits."""
        vertices = graph.vertices(self.labels)
        if not np.array_equal(np.sort(vertices), np.arange(graph.n_vertices)):
            raise InputError("the labels are not the graph's vertices")
        if len(rows) != len(vertices) or self.weighted not in (None, graph.weighted):
            raise InputError("the number of rows, or the use of weights, does not fit the graph")
        return rows[np.argsort(vertices)]

    def _check_estimates(self, graph: Graph, values: Floats, vectors: Floats) -> Check:
        """Check that the values rise, and are the Rayleigh quotients of orthonormal vectors."""
        masses = _masses(graph, self.normalized)
        with np.errstate(all="ignore"):
            roots = np.sqrt(masses / masses.max())
            basis = np.column_stack([roots / np.linalg.norm(roots), vectors])
            basis[:, 1:] *= np.sqrt(masses)[:, None]
            skew = np.abs(basis.T @ basis - np.eye(basis.shape[1]))
            quotients = energies(graph.csr, vectors)
        # An unfinished search leaves vectors that are not yet orthogonal to each other.
        orthonormal = (skew if self.converged else skew.diagonal()).max() < _AGREEMENT
        agree = values.shape == quotients.shape and np.allclose(values, quotients, _AGREEMENT, TINY)
        passed = bool(orthonormal and agree and (np.diff(values) >= 0).all())
        return Check("estimates", passed, "each is the Rayleigh quotient of its vector")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fiedler(_Eigenvectors):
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
    lower: float
    upper: float
    guarantee: Guarantee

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

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        lower, upper = decimal_text(self.lower, "down", 6), decimal_text(self.upper, "up", 6)
        return f"λ₂ of {self._matrix()} is from {lower} to {upper} ({self.guarantee})."

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Recompute the estimate and the upper bound from the vector, and test the lower bound."""
        vector, masses = self._canonical(graph, self.vector), _masses(graph, self.normalized)
        yield self._check_estimates(graph, np.array([self.value]), vector[:, None])
        upper, roundings = (
            _upper(graph, self.normalized, vector),
            _roundings(graph, self.normalized),
        )
        yield Check("upper bound", upper <= self.upper, f"the vector gives {upper:.9g}")
        if not self.lower <= 0:
            proved = self.guarantee is Guarantee.PROVED
            level = self.value if proved else above(self.lower, roundings + 4)
            bound = SecondEigenvalue(level, proved).check((graph.csr, masses), HINTS, run)
            lower = float(bound.value) * (1 - roundings * EPSILON)
            yield Check("lower bound", lower >= self.lower, f"the test gives {lower:.9g}")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the vector's entries in rising order, where a jump marks a weak cut."""
        from cheeger.views.spectrum import plot_vector

        return plot_vector(self.vector, self.labels, self.headline(), ax)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spectrum(_Eigenvectors):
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

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        quotients = f"the Rayleigh quotients of the stored vectors in {self._matrix()}"
        return f"The {counted(len(self.values), 'value')} are {quotients}: estimates, not bounds."

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Recompute each value from its vector."""
        yield self._check_estimates(graph, self.values, self._canonical(graph, self.vectors))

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
        The size of the residual, relative to λ₂. The value's error is of the order of its square,
        unless a loose `tol` cannot tell λ₂ from an eigenvalue close above it.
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
    with Run(time_limit, progress, seed, threads) as run:
        return find_fiedler(as_graph(graph, weight), bool(normalized), bound, tol, run)


def find_fiedler(graph: Graph, normalized: bool, bound: bool, tol: float, run: Run) -> Fiedler:
    """Do the work of `fiedler`."""
    pairs = _eigenpairs(graph, normalized, 1, tol, run)
    value, vector = float(pairs.values[0]), pairs.vectors[:, 0]
    # The spare roundings let another machine, which may add in another order, confirm it.
    upper, lower, guarantee = above(_upper(graph, normalized, vector), 64), 0.0, Guarantee.PROVED
    if bound:
        run.report("bounding λ₂", lower, upper)
        _, shown = SecondEigenvalue.find(graph.csr, _masses(graph, normalized), value, HINTS, run)
        lower, guarantee = below(float(shown.value), _roundings(graph, normalized)), shown.guarantee
    return Fiedler(
        value=value,
        vector=vector[graph.rank],
        lower=lower,
        upper=upper,
        guarantee=guarantee,
        **_setting(graph, normalized, pairs, run),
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

    The other parameters are those of `fiedler`. The vectors may hold 250 million numbers in all.

    Examples
    --------
    >>> import networkx as nx
    >>> spectrum(nx.hypercube_graph(3), 4).values
    array([2., 2., 2., 4.])

    References
    ----------
    F. Chung, Spectral Graph Theory, American Mathematical Society, 1997.
    """
    with Run(time_limit, progress, seed, threads) as run:
        count = whole_number(count, "count", least=1)
        return find_spectrum(as_graph(graph, weight), count, bool(normalized), tol, run)


def find_spectrum(graph: Graph, count: int, normalized: bool, tol: float, run: Run) -> Spectrum:
    """Do the work of `spectrum`."""
    pairs = _eigenpairs(graph, normalized, count, tol, run)
    setting = _setting(graph, normalized, pairs, run)
    return Spectrum(values=pairs.values, vectors=pairs.vectors[graph.rank], **setting)


def _masses(graph: Graph, normalized: bool) -> Floats:
    if graph.n_vertices < 2:
        raise InputError("a graph needs at least two vertices to have a second eigenvalue")
    if normalized:  # an isolated vertex is still a component
        return np.where(graph.degrees > 0, graph.degrees, 1.0)
    return np.ones(graph.n_vertices)


def _roundings(graph: Graph, normalized: bool) -> int:
    """Count the roundings in the graph's own numbers: in degrees, and in huge integer weights."""
    return int(np.diff(graph.csr.indptr).max()) * normalized + 4


def _upper(graph: Graph, normalized: bool, vector: Floats) -> float:
    if graph.components[0] > 1:
        return 0.0
    bound = rayleigh_bound(graph.csr, _masses(graph, normalized), vector)
    return bound * (1 + _roundings(graph, normalized) * EPSILON)


def _eigenpairs(graph: Graph, normalized: bool, count: int, tol: float, run: Run) -> Eigenpairs:
    run.report("finding eigenvectors")
    pairs = lowest_eigenpairs(graph.csr, count, _masses(graph, normalized), tol=tol, run=run)
    if not (pairs.converged or run.timed_out):
        raise out_of_reach("eigenvectors", tol)
    return pairs


def _setting(graph: Graph, normalized: bool, pairs: Eigenpairs, run: Run) -> dict[str, Any]:
    """Return the fields that both results have."""
    about = {"fingerprint": graph.fingerprint, "labels": graph.labels, "weighted": graph.weighted}
    search = {"normalized": normalized, "converged": pairs.converged}
    return about | search | circumstances(run, graph.notices)
