"""The small set that leaks least."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cheeger.community.deferred import deferred
from cheeger.community.search.moves import new_crew
from cheeger.community.sets.certificates import (
    LARGEST_ENUMERATED,
    ConstantBound,
    DegreeBound,
    EnumerationBound,
    Floor,
    SetBound,
    SpectralBound,
    best_of_all,
)
from cheeger.community.sets.question import Question
from cheeger.community.sets.search import SetSearch
from cheeger.core.errors import one_of
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import number_text, round_down
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Label, Number, Weight
from cheeger.expansion.interval import TOLERANCE
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.eigen import lowest_eigenpairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALL_GRAPH = 5000  # edges: whatever reads the whole graph takes only a moment
_LARGEST_SOLVED = 40  # vertices: the graph's own conductance is quick to find


class Method(StrEnum):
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
    method: str
    records: tuple[tuple[int, float], ...] = evidence()
    certificate: SetBound | None = evidence()

    @property
    def exact(self) -> bool:
        """Whether no allowed set is better; with real weights, to 1e-9 relatively."""
        slack = 0 if isinstance(self.conductance, Fraction) else TOLERANCE
        return self.guarantee is Guarantee.PROVED and self.lower >= self.conductance * (1 - slack)

    def headline(self) -> str:
        """Give the size and the conductance."""
        size = counted(len(self.vertices), "vertex", "vertices")
        return f"{size} of conductance {number_text(self.conductance)}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        rivals = f"set of at most {counted(self.max_size, 'vertex', 'vertices')}"
        if self.around:
            rivals += f" that holds {listed(self.around, 4)}"
        if self.exact:
            claim = f"No {rivals} has a lower one (proved)."
        elif self.lower:
            claim = f"No {rivals} is below {number_text(self.lower, 'down')} ({self.guarantee})."
        else:
            claim = f"There is no bound above 0 for a {rivals}."
        return f"Found {self.headline()}: {listed(self.vertices)}.\n{claim}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the least conductance found up to each size, above the bound."""
        from cheeger.views.communities import plot_records

        return plot_records(self.records, self.max_size, float(self.lower), self.headline(), ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the set again, and check the certificate."""
        question = Question.checked(graph, self.max_size, self.around)
        vertices = np.unique(graph.vertices(self.vertices))
        allowed = len(vertices) <= self.max_size and bool(np.isin(question.seeds, vertices).all())
        yield Check("set", allowed, counted(len(vertices), "vertex", "vertices"))
        value = question.conductance(vertices)
        agrees = value is not None and _stated(graph, value, float) == self.conductance
        yield Check("conductance", agrees, f"recomputed as {number_text(value or Fraction(0))}")
        floor = self.certificate.check(question) if self.certificate else Floor(Fraction(0))
        stands = self.lower <= floor.lower and self.guarantee in (
            floor.guarantee,
            Guarantee.PROBABLE,
        )
        again = ", run again," if isinstance(self.certificate, EnumerationBound) else ""
        shown = number_text(round_down(floor.lower), "down")
        yield Check("lower", stands, f"the certificate{again} gives {shown} ({floor.guarantee})")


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
    with Run(time_limit, progress) as run:
        chosen, graph = one_of(Method, method, "method"), as_graph(graph, weight)
        question = Question.checked(graph, max_size, around)
        bound = around is None or graph.n_edges <= _SMALL_GRAPH if bound is None else bound
        search = SetSearch(question, new_crew(seed, threads, run.share(0.75 if bound else 1)))
        _search(search, chosen)
        vertices, how = search.best.vertices, search.method
        if graph.n_vertices <= LARGEST_ENUMERATED and chosen is Method.AUTO:
            vertices, how = best_of_all(question), "enumeration"
        value = question.conductance(vertices)
        assert value is not None
        floor, certificate = Floor(Fraction(0)), None
        for offered in _bounds(question, search.crew.threads, run) if bound and value else ():
            with run.share(0.95):
                if (proved := offered.check(question)).lower > floor.lower:
                    floor, certificate = proved, offered
        return SmallSet(
            fingerprint=cast(str, partial(getattr, graph, "fingerprint")),
            vertices=frozenset(graph.labels_of(vertices)),
            conductance=_stated(graph, value, float),
            lower=_stated(graph, floor.lower, round_down)
            if floor.lower == value
            else round_down(floor.lower),
            guarantee=floor.guarantee,
            max_size=question.max_size,
            around=None if around is None else frozenset(graph.labels_of(question.seeds)),
            method=how,
            records=_records(search, len(vertices), float(value)),
            certificate=certificate,
            interrupted=run.interrupted,
        )


def _search(search: SetSearch, method: Method) -> None:
    question = search.question
    if len(question.seeds):
        search.offer(search.sweep(question.seeds), "given vertices")
    else:
        search.try_components()
    if method is not Method.SUBSPACE and not search.finished:
        if len(question.seeds):
            search.walk(question.seeds)
        else:
            search.walk_anywhere()
    anywhere = method is Method.AUTO and not len(question.seeds)
    if anywhere:
        search.try_clusters()
    small = anywhere and question.graph.n_edges <= _SMALL_GRAPH
    if (method is Method.SUBSPACE or small) and not search.finished:
        search.enumerate_subspace()


def _bounds(question: Question, threads: int, run: Run) -> Iterator[SetBound]:
    """Yield the certificates that fit the graph, cheapest first."""
    graph = question.graph
    if graph.n_vertices <= LARGEST_ENUMERATED:
        yield EnumerationBound()
        return
    yield DegreeBound()
    if not run.expired:
        pairs = lowest_eigenpairs(
            graph.csr, 1, graph.degrees, tol=1e-2, threads=threads, run=run.share(0.4)
        )
        yield SpectralBound(float(pairs.values[0]))
    if graph.n_vertices <= _LARGEST_SOLVED and graph.components[0] == 1 and not run.expired:
        from cheeger.expansion import constant

        limit = 0.45 * run.remaining  # checking an exhaustive search takes as long again
        yield ConstantBound(constant(graph, "conductance", time_limit=limit, threads=threads))


def _stated(graph: Graph, value: Fraction, rounded: Any) -> Number:
    return value if graph.integral else rounded(value)


def _records(search: SetSearch, size: int, conductance: float) -> tuple[tuple[int, float], ...]:
    search.profile[size - 1] = conductance
    least = np.minimum.accumulate(np.maximum(search.profile, conductance))
    falls = np.flatnonzero(least < np.append(np.inf, least[:-1]))
    return tuple(zip((falls + 1).tolist(), least[falls].tolist(), strict=True))
