"""One constant to be found: a graph, a measure and the vertices that count toward a side's size."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import row_sums
from cheeger.core.checks import hyperedges_of
from cheeger.core.errors import InputError, one_of
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.core.types import Csr, Floats, Integers, Label, Mask
from cheeger.proofs.measures import GivenMasses, Measure, cut_weight, outside_neighbours, volume


@dataclass(frozen=True, eq=False)
class ExpansionProblem:
    """Minimise cost(S) / mass(S) over the sets with 0 < mass(S) <= total mass / 2.

    Searches and checks learn of masses only from `masses`, `mass` and the properties beside them.

    Attributes
    ----------
    counted
        The terminals, in canonical order: the vertices that have mass.
    given
        The user's own masses, which are positive exactly where `counted`; or None.
    """

    graph: Graph
    measure: Measure
    counted: Mask
    given: GivenMasses | None = None

    failures = 0
    """How many edges may fail: 0 but for a `FailureProblem`."""

    @property
    def csr(self) -> Csr:
        """The graph's edges."""
        return self.graph.csr

    @cached_property
    def masses(self) -> Floats:
        """Each vertex's mass, rounded: as given, 1 or its degree, and 0 unless it is counted."""
        if self.given is not None:
            return self.given.values.astype(np.float64)
        if self.measure is Measure.CONDUCTANCE:
            return self.graph.degrees * self.counted
        return self.counted.astype(np.float64)

    @cached_property
    def counts(self) -> Integers:
        """What each vertex adds to a profile's size: 1 if counted, or its mass in lowest terms."""
        return (self.given.in_lowest_terms[0] if self.given else self.counted).astype(np.int64)

    @cached_property
    def total_mass(self) -> Fraction:
        """The exact mass of the whole graph."""
        return self.mass(self.counted)

    @property
    def least_mass(self) -> Fraction:
        """The mass that each side must have: 0 but for a bisection."""
        return Fraction(0)

    @property
    def whole_masses(self) -> bool:
        """Whether `masses` holds integers, and no sum of them rounds."""
        if self.given is not None:
            return self.given.whole
        graph = self.graph
        return self.measure is not Measure.CONDUCTANCE or (graph.integral and graph.big is None)

    @cached_property
    def denominators(self) -> tuple[int, int] | None:
        """What makes every cost an integer, and what every mass. None if any are floats."""
        common = 1 if self.by_vertex else self.graph.denominator
        if common is None:
            return None
        if self.given is not None:
            return None if self.given.denominator is None else (common, self.given.denominator)
        return common, common if self.measure is Measure.CONDUCTANCE else 1

    @property
    def integral(self) -> bool:
        """Whether every cost and every mass is an integer."""
        return self.denominators == (1, 1)

    @property
    def by_vertex(self) -> bool:
        """Whether a set costs its outside neighbours, not the weight of its edges."""
        return self.measure is Measure.VERTEX

    @property
    def moves_are_free(self) -> bool:
        """Whether every set is allowed, at its cost over its mass. A variant must not inherit it.

        Searches then skip a set that moving one vertex improves.
        """
        return type(self) is ExpansionProblem

    @property
    def relaxation(self) -> "ExpansionProblem":
        """The problem whose sets a search goes through: this one, unless edges may fail."""
        return self

    def offset(self, ratio: Fraction) -> Fraction:
        """A set below `ratio` costs less, in the `relaxation`, than this plus ratio times mass."""
        return Fraction(0)

    def terminals_in(self, graph: Graph) -> frozenset[Label] | None:
        """Return the terminals, or None if masses name them or they are all of `graph`."""
        everyone = self.given is not None or (graph is self.graph and self.counted.all())
        return None if everyone else frozenset(self.graph.labels_of(self.counted))

    def best_vertex(self) -> Mask:
        """Return the best cut that has a light terminal alone on a side, in a connected graph."""
        costs = np.diff(self.csr.indptr) if self.by_vertex else row_sums(self.csr)
        if hyperedges_of(self.graph):  # only a column's own side costs its weight
            costs = self.graph.degrees
            if (empty := self.counted & (costs == 0)).any():
                return np.arange(len(empty)) == empty.argmax()
        # The other side of a heavy terminal could have a value past the range of floats.
        terminals = np.flatnonzero(self.counted & (2 * self.masses <= self.masses.sum()))
        side = np.zeros_like(self.counted)
        side[terminals[(costs[terminals] / self.masses[terminals]).argmin()]] = True
        return side

    def mass(self, side: Mask) -> Fraction:
        """Return the exact mass of a set."""
        if self.given is not None:
            return self.given.of(side)
        if self.measure is Measure.CONDUCTANCE:
            return volume(self.graph, side & self.counted)
        return Fraction(int(np.count_nonzero(side & self.counted)))

    def cost(self, side: Mask) -> Fraction:
        """Return the exact weight that leaves a set, or the number of its outside neighbours."""
        if self.by_vertex:
            return Fraction(outside_neighbours(self.graph, side))
        return cut_weight(self.graph, side)

    def lighter_side(self, side: Mask) -> Mask:
        """Return `side`, or its complement if `side` has more than half of the mass."""
        return side if 2 * self.mass(side) <= self.total_mass else ~side

    def value(self, side: Mask) -> Fraction | None:
        """Return cost / mass of a set, or None unless it splits the terminals and is light.

        Isolated vertices have no volume, yet they split off at no cost: their value is 0.
        """
        mass = self.mass(side)
        if 2 * mass > self.total_mass:
            return None
        if mass > 0:
            return self.cost(side) / mass
        splits = (side & self.counted).any() and (self.counted & ~side).any()
        return Fraction(0) if splits and self.cost(side) == 0 else None

    def sharpen(self, bound: Fraction) -> Fraction:
        """Raise a lower bound on the constant to the next value that a cut could have."""
        if (denominators := self.denominators) is None or bound <= 0:
            return max(bound, Fraction(0))
        if denominators == (1, 1) and 2 * bound.denominator <= self.total_mass.numerator:
            return bound
        scale, most = Fraction(*denominators), self.total_mass * denominators[1] // 2
        return _next_fraction(bound * scale, max(1, most)) / scale


def pose(
    graph: Graph,
    measure: str,
    terminals: Iterable[Label] | None = None,
    masses: NDArray[Any] | None = None,
    whole: bool = False,
) -> ExpansionProblem:
    """State the problem that a user asks, with `masses` as `GivenMasses` holds them.

    Components with no mass play no part, and go unless the graph is to stay `whole`.
    """
    if graph.n_vertices < 2:
        vertices = counted(graph.n_vertices, "vertex", "vertices")
        raise InputError(
            f"{graph.name or 'the graph'} has {vertices}, and a cut needs at least two"
        )
    chosen = one_of(Measure, measure, "measure")
    if hyperedges_of(graph) and chosen is Measure.VERTEX:
        raise InputError("vertex expansion is for graphs, and some of these rows are no edges")
    marked = np.ones(graph.n_vertices, np.bool_) if terminals is None else graph.mask(terminals)
    if terminals is None and masses is None:
        return ExpansionProblem(graph, chosen, marked)
    if np.count_nonzero(marked) < 2:
        raise InputError("a cut must separate terminals, so there must be at least two")
    if masses is not None:
        marked &= masses > 0
        if np.count_nonzero(marked) < 2:
            holders = "vertices" if terminals is None else "terminals"
            raise InputError(f"a cut must have mass on both sides, so two {holders} must have some")
        # Masses of 0 and 1 only say which vertices count.
        masses = None if (masses[marked] == 1).all() else np.where(marked, masses, 0)
    if masses is not None and chosen is Measure.CONDUCTANCE:
        raise InputError(
            "conductance takes the degrees for masses; with your own, use the measure 'edge'"
        )
    count, component = graph.components
    whole |= hyperedges_of(graph) is not None  # they tie components of the edges together
    kept = whole | (np.bincount(component[marked], minlength=count)[component] > 0)
    given = None if masses is None else GivenMasses(masses[kept])
    graph = graph if kept.all() else graph.subgraph(kept)
    return ExpansionProblem(graph, chosen, marked[kept], given)


def _next_fraction(bound: Fraction, largest_denominator: int) -> Fraction:
    """Return the least fraction from `bound` up with a denominator of at most the given one."""
    nearest = bound.limit_denominator(largest_denominator)
    if nearest >= bound:
        return nearest
    # The fraction c/d that follows a/b in a Farey sequence has bc - ad = 1, with d largest.
    a, b = nearest.as_integer_ratio()
    d = largest_denominator - (largest_denominator + pow(a, -1, b)) % b
    return Fraction((1 + a * d) // b, d)
