"""The second eigenpair of the p-Laplacian, its sweep cut and the p-Cheeger inequality."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cheeger.clustering.descent import Quotient, inverse_power, stages
from cheeger.clustering.operators import Incidence
from cheeger.clustering.powers import exponent, norms, signed_powers
from cheeger.core.adjacency import row_sums
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee, Result
from cheeger.core.rounding import EPSILON, decimal_text, round_down, round_up
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import run_tasks
from cheeger.core.text import counted, listed
from cheeger.core.types import Csr, Floats, Label, Mask, Number, Weight
from cheeger.cuts.sweep import sweep_cut
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.bounds import spectral_gap_bound
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.proofs.measures import cut_weight, volume

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEAR_ONE = 1.2  # where the inverse power method takes over, if p = 1
_LARGEST_FOR_RESTARTS = 5000  # edges
_LOG_RANGE = 690


class Effort(NamedTuple):
    """The number of starts, the rounds of steps at the last p, and the residual to meet."""

    starts: int
    rounds: int
    tol: float


class Eigenvector(NamedTuple):
    """A vector, the logarithm of its quotient, and its residual."""

    x: Floats
    level: float
    residual: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PEigenpair(Result):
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

    @property
    def cut_bound(self) -> float:
        """What the inequality promises of the sweep: `cut_ratio` ≤ p·(τ/2)^(1−1/p)·upper^(1/p)."""
        p = self.p
        return p * (self.tau / 2) ** (1 - 1 / p) * self.upper ** (1 / p) * (1 + 1e-12)

    def lower_from(self, h: Number) -> float:
        """Turn a lower bound on the Cheeger constant, such as `constant` gives, into one on λ₂."""
        return _cheeger_lower(round_down(h), self.tau, self.p)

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
    rng, csr = np.random.default_rng(whole_number(seed, "seed")), graph.csr
    masses = np.ones(graph.n_vertices)
    if normalized:
        masses = np.where(graph.degrees > 0, graph.degrees, masses)
    with Run(time_limit, progress) as run:
        if graph.components[0] > 1:
            found, gap, guarantee = _of_component(graph, masses, p), 0.0, Guarantee.PROVED
        else:
            effort = Effort(5 if graph.n_edges <= _LARGEST_FOR_RESTARTS else 1, 40, 1e-8)
            fiedler = lowest_eigenpairs(csr, 1, masses, seed=seed, run=run.share(0.5))
            gap, guarantee = spectral_gap_bound(csr, masses, fiedler.values[0], run=run.share(0.25))
            found = search(
                csr, masses, fiedler.vectors[:, 0], p, effort, rng, threads, run.share(0.9)
            )
    if _LOG_RANGE < abs(found.level) < math.inf:
        raise InputError(f"at p = {p:g} the eigenvalue is beyond the range of floating point")
    x = found.x / norms(masses ** (1 / p) * found.x, p)
    side = sweep_cut(csr, masses, x).side
    if masses[side].sum() > masses[~side].sum():
        side, x = ~side, -x
    slack = (graph.n_vertices + 4) * EPSILON
    tau = float((row_sums(csr) / masses).max()) * (1 + slack)
    size = (volume(graph, side) or 1) if normalized else int(side.sum())
    return PEigenpair(
        p=p,
        normalized=bool(normalized),
        value=math.exp(found.level),
        vector=0.0 - x[graph.rank],
        residual=found.residual,
        lower=gap * (1 - slack) if p == 2 else _cheeger_lower(gap / 2 * (1 - slack), tau, p),
        upper=_proved_quotient(Incidence.of(csr), masses, x, p),
        guarantee=guarantee,
        cut=frozenset(graph.labels_of(side)),
        cut_ratio=round_up(cut_weight(graph, side) / size),
        tau=tau,
        interrupted=run.interrupted,
    )


def search(
    csr: Csr,
    masses: Floats,
    fiedler: Floats,
    p: float,
    effort: Effort,
    rng: np.random.Generator,
    threads: int | None,
    run: Run,
) -> Eigenvector:
    """Return the lowest local minimum reached on a connected graph, from a few starts."""
    edges, path = Incidence.of(csr), stages(p if p > 1 else _NEAR_ONE)

    def follow(start: tuple[Floats, list[float]]) -> Eigenvector:
        x, exponents = start
        for stage in exponents[: -1 if p > 1 else None]:
            if not run.expired:
                x = Quotient(edges, masses, stage).descend(x, 1, 1e-2, run).x
        if p == 1:
            side, residual = inverse_power(csr, masses, sweep_cut(csr, masses, x).side, run)
            return _indicator(edges, masses, side, residual)
        point = Quotient(edges, masses, p).descend(x, effort.rounds, effort.tol, run)
        return Eigenvector(point.x, point.level, point.residual)

    # A little noise leads off the saddles that symmetry makes. At p = 2 there are none to leave.
    noise = rng.standard_normal((effort.starts, len(masses))) * np.abs(fiedler).max() * (p != 2)
    starts = [(fiedler + 1e-3 * noise[0], path), *((x, path[-1:]) for x in noise[1:] if p != 2)]
    run.report("following the eigenvector")
    best = min(run_tasks(follow, starts, threads), key=lambda found: round(found.level, 9))
    # By the inequality, the cut's own indicator may be lower still.
    if p > 1 and not run.expired:
        indicator = sweep_cut(csr, masses, best.x).side.astype(np.float64)
        if Quotient(edges, masses, p).at(indicator).level < best.level - 1e-9:
            return follow((indicator, [p]))
    return best


def _indicator(edges: Incidence, masses: Floats, side: Mask, residual: float) -> Eigenvector:
    x = side.astype(np.float64)
    return Eigenvector(x, math.log(edges.weights @ np.abs(edges.drops(x)) / (masses @ x)), residual)


def _of_component(graph: Graph, masses: Floats, p: float) -> Eigenvector:
    """Set the lightest component against the rest, with the constant that centres the vector."""
    component = graph.components[1]
    side = component == np.bincount(component, masses).argmin()
    rest = 0.0 if p == 1 else (masses[side].sum() / masses[~side].sum()) ** (1 / (p - 1))
    return Eigenvector(np.where(side, 1.0, -rest), -math.inf, 0.0)


def _cheeger_lower(h: float, tau: float, p: float) -> float:
    if h <= 0:
        return 0.0
    bound = h / p * (2 * h / (p * tau)) ** (p - 1) * (1 - 8 * p * EPSILON)
    return bound if bound > 1e-290 else 0.0


def _proved_quotient(edges: Incidence, masses: Floats, x: Floats, p: float) -> float:
    """Bound the quotient of a centred `x` from above, allowing for rounding and a rough centre."""
    slack = 1e-12 + (len(x) + len(edges.low)) * EPSILON

    def falls_toward(c: float) -> bool:
        pulls = masses * signed_powers((x - c) / np.abs(x - c).max(), p - 1)
        return bool(-np.sign(c) * pulls.sum() > slack * np.abs(pulls).sum())

    def spread(c: float) -> float:
        return float(norms(masses ** (1 / p) * (x - c), p))

    if p == 1:  # x is an indicator, and the best constant is one of its two values
        least = min(spread(x.min()), spread(x.max()))
    else:
        reach = slack * np.abs(x).max()
        while not (falls_toward(reach) and falls_toward(-reach)):
            reach *= 2
        least = spread(0) * (1 - slack) - reach * masses.sum() ** (1 / p) * (1 + slack)
    seminorm = float(norms(edges.weights ** (1 / p) * edges.drops(x), p))
    return float((seminorm / least * (1 + 4 * slack)) ** p) if least > 0 else math.inf
