"""The second eigenpair of the p-Laplacian, its sweep cut and the p-Cheeger inequality."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.clustering.descent import Quotient, local_minimum, route
from cheeger.clustering.powers import exponent, norms
from cheeger.core.adjacency import to_pairs
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import EPSILON, decimal_text, round_down
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Csr, Floats, Label, Mask, Number, Weight
from cheeger.cuts.sweep import sweep_cut
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.p_cheeger import PEigenproblem, cheeger_inequality
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOG_RANGE = 690
_LIGHTEST = 1e-280  # of the heaviest weight or mass: the search raises lighter ones to this
_AGREEMENT = 1e-9  # of a number that is no bound, with the same one computed again


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PEigenpair(Certified):
    """A local minimum of the p-Rayleigh quotient, whose global minimum is the eigenvalue λ₂.

    With h the Cheeger constant and τ the largest degree per unit of measure, the p-Cheeger
    inequality is (2/τ)^(p−1)·(h/p)^p ≤ λ₂ ≤ 2^(p−1)·h.

    Attributes
    ----------
    value, vector
        The quotient, and its vector of p-norm 1 in the input's order of vertices.
    residual
        ‖Δₚx − value·m·sign(x)|x|^(p−1)‖₁ over the norm of the second term, for the measure m.
    lower, upper, guarantee
        Bounds on λ₂, and how far `lower` can be trusted; `upper` is always proved.
    cut, cut_ratio
        The smaller side of the best threshold of `vector`, and its edge expansion, or its
        conductance if `normalized`. That ratio is at least h.
    """

    derived = ("cut_bound",)

    p: float
    normalized: bool
    value: float
    vector: Floats
    residual: float
    lower: float
    upper: float
    guarantee: Guarantee
    cut: frozenset[Label]
    cut_ratio: float
    tau: float
    vertices: tuple[Label, ...] = evidence(default=())
    certificate: SecondEigenvalue | None = evidence(default=None)

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Version 1 named no graph."""
        return super().migrate(record) | {"fingerprint": ""}

    @property
    def cut_bound(self) -> float:
        """What the inequality promises of the sweep: `cut_ratio` ≤ p·(τ/2)^(1−1/p)·upper^(1/p)."""
        p = self.p
        return p * (self.tau / 2) ** (1 - 1 / p) * self.upper ** (1 / p) * (1 + 1e-12)

    def lower_from(self, h: Number) -> float:
        """Turn a lower bound on the Cheeger constant, such as `constant` gives, into one on λ₂."""
        return cheeger_inequality(round_down(h), self.tau, self.p)

    def headline(self) -> str:
        """Give the quotient and p."""
        return f"{decimal_text(self.value, digits=6)} at p = {self.p:g}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        measure = "conductance" if self.normalized else "edge expansion"
        return (
            f"The least quotient found is {self.headline()}, with residual {self.residual:.1e}.\n"
            f"The second eigenvalue is at least {decimal_text(self.lower, 'down')} "
            f"({self.guarantee}) and at most {decimal_text(self.upper, 'up')}.\n"
            f"The sweep cut has {measure} {decimal_text(self.cut_ratio)}, where the p-Cheeger "
            f"inequality promises at most {decimal_text(self.cut_bound, 'up')}.\n"
            f"It takes {counted(len(self.cut), 'vertex', 'vertices')}: {listed(self.cut)}."
        )

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        kind, measure = (
            ("normalized ", "conductance") if self.normalized else ("", "edge expansion")
        )
        return (
            f"The second eigenvalue of the {kind}p-Laplacian at p = {self.p:g} is at least "
            f"{decimal_text(self.lower, 'down')} and at most {decimal_text(self.upper, 'up')}, and "
            f"a set of {len(self.cut):,} has {measure} {decimal_text(self.cut_ratio)}."
        )

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the vector and the cut again, and check the certificate."""
        if self.certificate is None:
            raise UndecidedError("this eigenpair was stored without a certificate: find it again")
        problem = PEigenproblem.of(graph, exponent(self.p, one_allowed=True), self.normalized)
        x, side = np.full(graph.n_vertices, np.nan), graph.mask(self.cut)
        x[graph.vertices(self.vertices)] = self.vector
        if not 0 < np.ptp(x) < math.inf:
            raise InputError("the vector is constant, or lacks a number for some vertex")
        upper, ratio = problem.quotient(x).value, problem.ratio(side)
        yield Check("upper", upper <= self.upper, f"the vector gives {decimal_text(upper, 'up')}")
        value, residual = _measured(problem, x, run)
        if run.timed_out:  # a flow that was cut short says nothing against the residual
            run.require_time()
        agrees = math.isclose(value, self.value, rel_tol=_AGREEMENT)
        agrees &= residual <= 1.05 * self.residual + _AGREEMENT
        yield Check("value", agrees, f"its quotient is {value:.6g}, with residual {residual:.1e}")
        swept = x[side].min() >= x[~side].max() and ratio == self.cut_ratio <= self.cut_bound
        yield Check("cut", bool(swept), f"the set has the ratio {decimal_text(ratio)}")
        tight = math.isclose(problem.tau, self.tau, rel_tol=_AGREEMENT) and problem.tau <= self.tau
        yield Check("tau", tight, f"the largest degree per unit of measure is {problem.tau:.6g}")
        lower = problem.from_gap(self.certificate.check((graph.csr, problem.masses), HINTS, run))
        holds = self.lower <= lower.value and self.guarantee in (
            lower.guarantee,
            Guarantee.PROBABLE,
        )
        detail = f"the certificate gives {decimal_text(lower.value, 'down')} ({lower.guarantee})"
        yield Check("lower", holds, detail)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the vector's entries in order, with the two sides of the cut in two colours."""
        from cheeger.views.clustering import plot_eigenvector

        return plot_eigenvector(self.vector, len(self.cut), self.p, ax)


def p_eigenpair(
    graph: GraphLike,
    p: float,
    normalized: bool = False,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> PEigenpair:
    """Search for the second eigenpair of the p-Laplacian.

    The eigenvalue is the least Σ w|∇x|^p / min_c Σ m|x − c|^p, where the measure m is 1, or the
    degree if `normalized`. At p = 1 it is the Cheeger constant. The search follows the Fiedler
    vector from p = 2 and ends at a local minimum, so its value may exceed the eigenvalue.

    Examples
    --------
    >>> import networkx as nx
    >>> p_eigenpair(nx.path_graph(4), p=3)
    <PEigenpair: 0.427697 at p = 3>
    >>> p_eigenpair(nx.barbell_graph(4, 0), p=1).cut_ratio
    0.25

    References
    ----------
    T. Bühler and M. Hein, Spectral clustering based on the graph p-Laplacian, ICML 2009.

    M. Hein and T. Bühler, An inverse power method for nonlinear eigenproblems with applications
    in 1-spectral clustering and sparse PCA, NeurIPS 2010.
    """
    p, graph = exponent(p, one_allowed=True), as_graph(graph, weight)
    if graph.n_vertices < 2:
        raise InputError("a second eigenpair needs at least two vertices")
    with Run(time_limit, progress, seed, threads) as run:
        return _find(PEigenproblem.of(graph, p, bool(normalized)), run)


@np.errstate(all="ignore")  # what overflows shows in the bounds, which are checked at the end
def _find(problem: PEigenproblem, run: Run) -> PEigenpair:
    graph, p, (csr, masses, log_unit) = problem.graph, problem.p, _rescaled(problem)
    if graph.components[0] > 1:
        x, estimate = _of_component(problem), 0.0
    else:
        fiedler = lowest_eigenpairs(csr, 1, masses, run=run.share(0.5))
        estimate = float(fiedler.values[0]) * math.exp(log_unit)
    certificate, gap = SecondEigenvalue.find(
        graph.csr, problem.masses, estimate, HINTS, run.share(0.25)
    )
    if graph.components[0] == 1:
        x = local_minimum(csr, masses, fiedler.vectors[:, 0], p, run.share(0.9))
    if not np.isfinite(x := x / norms(problem.masses ** (1 / p) * x, p)).all():
        raise InputError("the eigenvector is beyond the range of floating point: scale the weights")
    side = _best_threshold(graph.csr, problem.masses, x)
    if problem.masses[side].sum() > problem.masses[~side].sum():
        side, x = ~side, -x
    x = 0.0 - x  # the cut is on top
    (value, residual), lower = _measured(problem, x, run), problem.from_gap(gap)
    found = PEigenpair(
        p=p,
        normalized=problem.normalized,
        value=value,
        vector=x[graph.rank],
        residual=residual,
        lower=float(lower.value),
        upper=float(problem.quotient(x).value),
        guarantee=lower.guarantee,
        cut=frozenset(graph.labels_of(side)),
        cut_ratio=problem.ratio(side),
        tau=problem.tau,
        vertices=graph.labels,
        certificate=certificate,
        fingerprint=graph.fingerprint,
        **circumstances(run, graph.notices),
    )
    if not (value <= found.upper * (1 + _AGREEMENT) and found.cut_ratio <= found.cut_bound):
        raise InputError("the weights span too wide a range for floating point: narrow it")
    return found


def _best_threshold(csr: Csr, masses: Floats, x: Floats) -> Mask:
    """Return the best set of lowest entries, however widely the weights differ."""
    if csr.weights.min(initial=math.inf) > EPSILON * masses.max(initial=csr.weights.max(initial=0)):
        return sweep_cut(csr, masses, x).side
    # A running sum would cancel. So add each edge to the dyadic blocks of thresholds that cut it.
    order, (*ends, weights) = np.argsort(x, kind="stable"), to_pairs(csr)
    rank, cuts = order.argsort(), np.zeros(len(x) - 1)
    (first, stop), blocks = np.sort(rank[np.array(ends)], axis=0), np.arange(len(cuts))
    while (live := first < stop).any():
        for block, odd in ((first, first % 2), (stop - 1, stop % 2)):
            cuts += np.bincount(block[live], (weights * odd)[live], len(x))[blocks]
        first, stop, blocks = (first + 1) // 2, stop // 2, blocks // 2
    below, above = masses[order].cumsum()[:-1], masses[order][::-1].cumsum()[-2::-1]
    return rank <= (cuts / np.minimum(below, above)).argmin()


def _rescaled(problem: PEigenproblem) -> tuple[Csr, Floats, float]:
    """Return the weights and masses up to 1, and the logarithm of the quotient's unit."""
    csr, masses = problem.graph.csr, problem.masses
    units = csr.weights.max(initial=0) or 1.0, masses.max()
    csr = csr._replace(weights=np.maximum(csr.weights / units[0], _LIGHTEST))
    return csr, np.maximum(masses / units[1], _LIGHTEST), math.log(units[0]) - math.log(units[1])


@np.errstate(all="ignore")
def _measured(problem: PEigenproblem, x: Floats, run: Run) -> tuple[float, float]:
    """Return the quotient of `x`, and its residual."""
    csr, masses, log_unit = _rescaled(problem)
    if not (edges := EdgeList.of(csr)).drops(x).any():
        return 0.0, 0.0
    if problem.p == 1:
        side = min(x > x.min(), x == x.min(), key=lambda side: masses[side].sum())
        return problem.ratio(side), route(csr, masses, side, run)[1]
    _, level, _, residual = Quotient(edges, masses, problem.p).at(x / np.abs(x).max())
    if not abs(level + log_unit) < _LOG_RANGE:
        raise InputError(
            f"at p = {problem.p:g} the eigenvalue is beyond the range of floating point"
        )
    return math.exp(level + log_unit), residual


def _of_component(problem: PEigenproblem) -> Floats:
    """Set the lightest component against the rest, with the constant that centres the vector."""
    component, masses, p = problem.graph.components[1], problem.masses, problem.p
    side = component == np.bincount(component, masses).argmin()
    rest = 0.0 if p == 1 else (masses[side].sum() / masses[~side].sum()) ** (1 / (p - 1))
    return np.where(side, 1.0, -rest)
