"""The constant after the worst few edges fail, and the certificate for it that scales.

For any cap θ, the k heaviest edges of a cut weigh at most kθ + Σ (w − θ)⁺. So whichever k fail, a
cut keeps its weight in the graph that is capped at θ, less kθ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import BigWeights, Graph
from cheeger.core.rounding import EPSILON, above
from cheeger.core.run import Run
from cheeger.core.types import Indices, Integers, Label, Mask
from cheeger.proofs.bound import Bound
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.edge_connectivity import least_kept
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound, Nested
from cheeger.proofs.measures import GivenMasses, Measure, edge_weights, exact_sum
from cheeger.proofs.sizes import BoundBySize, SizeBound

_LIGHTEST = 1e-100  # below it, a volume would be too small to serve as a mass
_ITERATIONS = 30  # toward the size at which two bounds cross: any size is sound


@dataclass(frozen=True, eq=False)
class FailureProblem(ExpansionProblem):
    """Minimise the constant of the graph without some edges, of which there are at most `failures`.

    Attributes
    ----------
    cap
        The θ of `relaxation`. It bears only on the speed of a search, and the strength of a bound.
    """

    failures: int = 0
    cap: float = 1.0

    @classmethod
    def of(cls, problem: ExpansionProblem, failures: int) -> ExpansionProblem:
        """Let so many edges of a problem's graph fail."""
        if not whole_number(failures, "the number of failures"):
            return problem
        graph, weights = problem.graph, problem.csr.weights
        if isinstance(graph, CheckGraph):
            raise InputError("failures are of a graph's edges, and not of a check matrix's rows")
        if problem.measure is Measure.CONDUCTANCE and (weights < _LIGHTEST).any():
            raise InputError(f"conductance after failures needs weights of {_LIGHTEST:g} or more")
        fields = graph, problem.measure, problem.counted, problem.given
        return cls(*fields, failures=int(failures), cap=float(weights.max(initial=1)))

    def with_best_cap(self, side: Mask) -> "FailureProblem":
        """Return the same problem with a cap that loses nothing of one cut: its k-th weight."""
        weights = np.sort(self.csr.weights[self._leaving(side)])
        return replace(self, cap=float(weights[-self.failures :][0])) if len(weights) else self

    @cached_property
    def relaxation(self) -> ExpansionProblem:
        """The intact graph with capped weights, and masses that are no less than these."""
        graph, measure, given = self.graph, self.measure, self.given
        if measure is Measure.CONDUCTANCE:
            masses = self.masses if self.whole_masses else above(self.masses, len(self.masses) + 2)
            measure, given = Measure.EDGE, GivenMasses(masses)
        capped = graph if self.by_vertex else _capped(graph, self.cap)
        return ExpansionProblem(capped, measure, self.counted, given)

    def offset(self, ratio: Fraction) -> Fraction:
        """A set below `ratio` costs less, in the `relaxation`, than this plus ratio times mass."""
        lost = min(self.failures, self.graph.n_edges) * Fraction(1 if self.by_vertex else self.cap)
        none_isolated = np.diff(self.csr.indptr).min() > self.failures
        if self.measure is Measure.CONDUCTANCE and self.counted.all() and none_isolated:
            return lost * max(1 - ratio, Fraction(0))  # what fails is lost to the volume too
        return lost

    def cost(self, side: Mask) -> Fraction:
        """Return what a set costs once the worst edges for it have failed."""
        return self.after(side, self.worst_edges(side))[0]

    def value(self, side: Mask) -> Fraction | None:
        """Return the ratio of a light set once the worst edges for it have failed."""
        return self.after(side, self.worst_edges(side))[1]

    def after(self, side: Mask, failed: Integers) -> tuple[Fraction, Fraction | None]:
        """Return the cost and the value of a set without some of the entries that leave it."""
        graph, kept = self.graph, np.setdiff1d(self._leaving(side), failed, assume_unique=True)
        weights, heads, mass = edge_weights(graph), self.csr.indices, self.mass(side)
        cost = exact_sum(graph, weights[kept])
        cost = Fraction(len(np.unique(heads[kept]))) if self.by_vertex else cost
        rest = self.total_mass - mass
        if mass > rest or not ((side & self.counted).any() and (self.counted & ~side).any()):
            return cost, None
        if self.measure is Measure.CONDUCTANCE:
            mass -= exact_sum(graph, weights[failed[self.counted[self._tails[failed]]]])
            rest -= exact_sum(graph, weights[failed[self.counted[heads[failed]]]])
        if cost and not min(mass, rest):
            return cost, None
        return cost, cost and cost / min(mass, rest)

    def worst_edges(self, side: Mask) -> Integers:
        """Return the entries that leave a set whose failure lowers its value most, if to 1 or less.

        No constant is above 1 where that matters: a terminal alone has a conductance of 1.
        """
        leaving, k = self._leaving(side), self.failures
        heads = self.csr.indices[leaving]
        if self.by_vertex:  # the neighbours with the fewest edges go first
            return leaving[np.lexsort((heads, np.bincount(heads)[heads]))[:k]]
        leaving = leaving[np.argsort(-edge_weights(self.graph)[leaving], kind="stable")]
        if self.measure is Measure.EDGE or self.counted.all() or len(leaving) <= k:
            return leaving[:k]
        # Edges that take volume from the same sides differ only in weight.
        kinds = 2 * self.counted[self._tails[leaving]] + self.counted[self.csr.indices[leaving]]
        alike = [leaving[kinds == kind][:k] for kind in range(4)]
        choices = (
            np.concatenate([edges[:count] for edges, count in zip(alike, counts, strict=True)])
            for counts in product(*(range(len(edges) + 1) for edges in alike))
            if sum(counts) == k
        )
        return min(choices, key=lambda failed: self.after(side, failed)[1] or 2)

    def failed(self, side: Mask) -> tuple[tuple[Label, Label], ...]:
        """Return the `worst_edges` by their ends' labels, each with that in the set first."""
        entries, named = np.sort(self.worst_edges(side)), self.graph.labels_of
        return tuple(
            zip(named(self._tails[entries]), named(self.csr.indices[entries]), strict=True)
        )

    def entries_of(self, failed: Sequence[tuple[Label, Label]], side: Mask) -> Integers:
        """Return the entries of some edges, or refuse them unless they may all fail in a cut."""
        leaving, heads = self._leaving(side), self.csr.indices
        ends = {(self.graph.vertex(u), self.graph.vertex(v)) for u, v in failed}
        entries = [at for at in leaving.tolist() if (self._tails[at], heads[at]) in ends]
        if not len(entries) == len(failed) <= self.failures:
            raise InputError("the failed edges are too many, or are not distinct edges of the cut")
        return np.array(entries, np.int64)

    @cached_property
    def _tails(self) -> Indices:
        return row_of_entries(self.csr)

    def _leaving(self, side: Mask) -> Integers:
        return np.flatnonzero(side[self._tails] & ~side[self.csr.indices])


def _capped(graph: Graph, cap: float) -> Graph:
    csr, big = graph.csr._replace(weights=np.minimum(graph.csr.weights, cap)), graph.big
    if big is not None:
        big = BigWeights(np.minimum(big.edges, np.array(Fraction(cap), object)), big.loops)
    return replace(graph, csr=csr, big=big)


@dataclass(frozen=True, eq=False)
class AfterFailures(Nested):
    """Every cut keeps some least weight, and a large set keeps what `inner` proves, less kθ.

    Attributes
    ----------
    cap, inner
        A cap, and a certificate for the graph that is capped at it.
    connectivity_cap
        The cap for the bound on every cut.
    """

    kind = "failures"
    measures, takes_failures = tuple(Measure), True

    cap: float
    inner: LowerBound
    connectivity_cap: float

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        if isinstance(self.inner, Connectivity):
            return "edge connectivity"
        return f"edge connectivity, and {self.inner.argument} on the intact graph"

    def from_parts(self, problem: FailureProblem, least: Fraction, intact: SizeBound) -> Bound:
        """Return what `check` does, given what `least_kept` and `inner` show at their caps."""
        if least <= 0:
            return self.as_bound(problem, Fraction(0))
        capped = replace(problem, cap=self.cap)
        least, lost = Fraction(1) if problem.by_vertex else least, capped.offset(Fraction(0))
        total = capped.relaxation.total_mass
        largest = Fraction(total // 2) if capped.relaxation.whole_masses else total / 2
        half, extra = intact  # they may be for weights and masses that were rounded
        bound = SizeBound(half - 8 * Fraction(EPSILON) * (half + extra), extra)
        if bound.half <= 0:
            return self.as_bound(problem, least / largest)
        # Up to some mass, least / mass serves. From there ratio − lost / mass, which is concave.
        mass = largest
        for _ in range(_ITERATIONS):
            crossing = min(largest, (least + lost) / bound.ratio(mass / total))
            mass = min(largest, Fraction(float(crossing))) or largest
        large = min(bound.ratio(end / total) - lost / end for end in (mass, largest))
        return self.as_bound(problem, max(least / largest, min(least / mass, large)))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        caps = self.cap, self.connectivity_cap
        if not isinstance(problem, FailureProblem) or not all(0 < cap < np.inf for cap in caps):
            return Fraction(0)
        least = least_kept(problem.csr, problem.counted, problem.failures, caps[1], run)[0]
        intact = replace(problem, cap=self.cap).relaxation
        if isinstance(self.inner, BoundBySize) and not problem.by_vertex:
            bound = self.inner.by_size(intact.csr, intact.masses, hints, run)
        else:
            bound = SizeBound(Fraction(self.inner.check(intact, hints, run).value))
        return Fraction(self.from_parts(problem, least, bound).value)
