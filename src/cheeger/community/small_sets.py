"""The small set that leaks least."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cheeger.community.deferred import deferred
from cheeger.community.results import weights_text
from cheeger.community.sets.problem import conductance, pose_small_set
from cheeger.community.sets.search import SetSearch
from cheeger.core.errors import one_of
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import number_text, round_down
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Label, Number, Weight
from cheeger.expansion.interval import TOLERANCE
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.leakage import SpectralBound
from cheeger.proofs.second_eigenvalue import SecondEigenvalue
from cheeger.proofs.small_sets import (
    LARGEST_ENUMERATED,
    ConstantBound,
    DegreeBound,
    EnumerationBound,
    SetBound,
    SmallSetProblem,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALL_GRAPH = 5000  # edges: whatever reads the whole graph takes only a moment
_LARGEST_SOLVED = 40  # vertices: the graph's own conductance is quick to find
_NO_BOUND = (None, Fraction(0), Guarantee.PROVED)


class SetMethod(StrEnum):
    """How to look for a small set."""

    AUTO = "auto"
    WALK = "walk"
    SUBSPACE = "subspace"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SmallSet(Certified):
    """A set of low conductance, and a bound for all the sets allowed.

    Attributes
    ----------
    conductance
        The weight that leaves `vertices`, over the smaller side's volume. It is a fraction where
        weights are integers, and so is a `lower` that meets it.
    lower
        No set of at most `max_size` vertices that holds those in `around` has a lower conductance.
    weighted
        Whether weights other than 1 counted. None if the result was stored without saying.
    method
        What proposed the set.
    records
        The size and conductance of each set met that beat all the smaller ones met.
    """

    derived = ("exact",)

    fingerprint: str = deferred()
    vertices: frozenset[Label]
    conductance: Number
    lower: Number
    guarantee: Guarantee
    max_size: int
    around: frozenset[Label] | None
    weighted: bool | None = deferred()
    method: str
    records: tuple[tuple[int, float], ...] = evidence()
    certificate: SetBound | None = evidence()

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Keep only the certificate of the graph's conductance, where the whole result was."""
        from cheeger.expansion.results import Constant

        if "constant" in (stored := record["certificate"] or {}):
            inner = Constant.migrate(stored["constant"])["certificate"]
            stored = {"kind": stored["kind"], "conductance": inner}
        return super().migrate(record) | {"certificate": stored or None, "weighted": None}

    @property
    def exact(self) -> bool:
        """Whether no allowed set is better; with real weights, to 1e-9 relatively."""
        slack = 0 if isinstance(self.conductance, Fraction) else TOLERANCE
        return self.guarantee is Guarantee.PROVED and self.lower >= self.conductance * (1 - slack)

    def headline(self) -> str:
        """Give the size and the conductance."""
        size = counted(len(self.vertices), "vertex", "vertices")
        return f"{size} of conductance {number_text(self.conductance)}"

    def statement(self) -> str:
        """Return the claim, with its terms."""
        terms = "" if self.weighted is None else f" ({weights_text(self.weighted)})"
        return f"The set has {self.headline()}{terms}, and {self._bound_clause()}."

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        clause = self._bound_clause()
        return (
            f"Found {self.headline()}: {listed(self.vertices)}.\n{clause[0].upper()}{clause[1:]}."
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the least conductance found up to each size, above the bound."""
        from cheeger.views.communities import plot_records

        return plot_records(self.records, self.max_size, float(self.lower), self.headline(), ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the set again, and check the certificate."""
        seeds = None if self.around is None else list(self.around)
        problem = pose_small_set(graph, self.max_size, seeds)
        vertices = np.unique(graph.vertices(self.vertices))
        fits = len(self.vertices) == len(vertices) <= self.max_size
        size = counted(len(vertices), "vertex", "vertices")
        yield Check("set", fits and bool(np.isin(problem.seeds, vertices).all()), size)
        yield Check(
            "weights", self.weighted in (None, graph.weighted), weights_text(graph.weighted)
        )
        value = conductance(graph, vertices)
        exactly = graph.integral or isinstance(self.conductance, Fraction)
        agrees = value is not None and self.conductance == (value if exactly else float(value))
        yield Check("conductance", agrees, f"recomputed as {number_text(value or Fraction(0))}")
        lower, guarantee = (
            self.certificate.check(problem, HINTS, run) if self.certificate else _NO_BOUND[1:]
        )
        stands = self.lower <= lower and self.guarantee in (guarantee, Guarantee.PROBABLE)
        shown = number_text(round_down(lower), "down")
        yield Check("lower", stands, f"the certificate gives {shown} ({guarantee})")

    def _bound_clause(self) -> str:
        rivals = f"set of at most {counted(self.max_size, 'vertex', 'vertices')}"
        if self.around:
            rivals += f" that holds {listed(self.around, 4)}"
        if self.exact:
            return f"no {rivals} has a lower one (proved)"
        if self.lower:
            return f"no {rivals} is below {number_text(self.lower, 'down')} ({self.guarantee})"
        return f"there is no bound above 0 for a {rivals}"


def small_set(
    graph: GraphLike,
    max_size: int | None = None,
    around: Any = None,
    *,
    method: str = "auto",
    bound: bool | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> SmallSet:
    """Find a set of at most `max_size` vertices with the least cut over volume.

    Parameters
    ----------
    max_size
        By default, half of the vertices and at most 1,000.
    around
        A vertex, or several, that the set must hold. The search then reads only their surroundings.
    method
        ``"walk"`` sweeps random walks, which suits a high `threshold_rank`, and ``"subspace"``
        sweeps combinations of eigenvectors, which suits a low one. ``"auto"`` walks, tries
        communities of several sizes, and on a small graph enumerates too.
    bound
        Whether to look for a lower bound, which reads the whole graph. By default it does, except
        `around` vertices of a graph with over 5,000 edges.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> found = cheeger.small_set(nx.ring_of_cliques(20, 5), max_size=8, around=0)
    >>> sorted(found.vertices), found.conductance
    ([0, 1, 2, 3, 4], Fraction(1, 11))

    References
    ----------
    S. Arora, B. Barak and D. Steurer, Subexponential algorithms for unique games and related
    problems, FOCS 2010.
    """
    with Run(time_limit, progress, seed, threads) as run:
        chosen = one_of(SetMethod, method, "method")
        problem = pose_small_set(as_graph(graph, weight), max_size, around)
        if bound is None:
            bound = around is None or problem.graph.n_edges <= _SMALL_GRAPH
        return find_small_set(problem, run, chosen, bound)


def find_small_set(
    problem: SmallSetProblem, run: Run, method: str = "auto", bound: bool = True
) -> SmallSet:
    """Answer a problem as `small_set` does."""
    graph, search = problem.graph, SetSearch(problem, run.share(0.75 if bound else 1))
    _search(search, SetMethod(method))
    vertices = search.best.vertices
    value = conductance(graph, vertices)
    assert value is not None
    offers = [_NO_BOUND, *(_bounds(problem, run) if bound and value else ())]
    certificate, lower, guarantee = max(offers, key=lambda offer: offer[1])
    in_fractions = graph.denominator is not None
    found = SmallSet(
        fingerprint=cast(str, partial(getattr, graph, "fingerprint")),
        weighted=cast(bool, partial(getattr, graph, "weighted")),
        vertices=frozenset(graph.labels_of(vertices)),
        conductance=value if in_fractions else float(value),
        lower=value if in_fractions and lower == value else round_down(lower),
        guarantee=guarantee,
        max_size=problem.max_size,
        around=frozenset(graph.labels_of(problem.seeds)) or None,
        method=search.method,
        records=_records(search, len(vertices), float(value)),
        certificate=certificate,
        **circumstances(run, graph.notices),
    )
    return replace(found, timed_out=run.interrupted) if found.timed_out and found.exact else found


def _search(search: SetSearch, method: SetMethod) -> None:
    graph, _, seeds = search.problem
    if len(seeds):
        search.offer(search.sweep(seeds), "given vertices")
    else:
        search.try_components()
    if method is not SetMethod.SUBSPACE and not search.finished:
        if len(seeds):
            search.walk(seeds)
        else:
            search.walk_anywhere()
    if method is SetMethod.AUTO and graph.n_vertices <= LARGEST_ENUMERATED:
        search.try_every_set()
        return
    anywhere = method is SetMethod.AUTO and not len(seeds)
    if anywhere:
        search.try_clusters()
    small = anywhere and graph.n_edges <= _SMALL_GRAPH
    if (method is SetMethod.SUBSPACE or small) and not search.finished:
        search.enumerate_subspace()


def _bounds(problem: SmallSetProblem, run: Run) -> Iterator[tuple[SetBound, Number, Guarantee]]:
    """Yield the certificates that fit the graph, cheapest first, each with what it proves."""
    graph = problem.graph
    tiny = graph.n_vertices <= LARGEST_ENUMERATED
    plain = EnumerationBound() if tiny else DegreeBound()
    yield plain, *plain.check(problem, HINTS, run)
    if tiny or run.expired:
        return
    pairs = lowest_eigenpairs(graph.csr, 1, graph.degrees, tol=1e-2, run=run.share(0.4))
    found, gap = SecondEigenvalue.find(graph.csr, graph.degrees, pairs.values[0], HINTS, run)
    yield SpectralBound(found.estimate, not found.proved), *SpectralBound.given(problem, gap)
    if graph.n_vertices <= _LARGEST_SOLVED and graph.components[0] == 1 and not run.expired:
        from cheeger.expansion.questions import Question, answer

        known = answer(graph, Question.of("conductance"), run.share(quiet=True))
        yield ConstantBound(known.certificate), known.lower, known.guarantee


def _records(search: SetSearch, size: int, value: float) -> tuple[tuple[int, float], ...]:
    search.profile[size - 1] = value
    least = np.minimum.accumulate(np.maximum(search.profile, value))
    falls = np.flatnonzero(least < np.append(np.inf, least[:-1]))
    return tuple(zip((falls + 1).tolist(), least[falls].tolist(), strict=True))
