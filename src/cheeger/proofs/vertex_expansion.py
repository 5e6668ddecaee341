"""Bounds on vertex expansion, from bounds on the edges of a reweighted graph.

Let S have k outside neighbours N, and T be the rest. No edge joins S to T, so every edge that
leaves either ends in N. If no vertex has edges of more than C in all, cut(S) + cut(T) <= Ck.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import from_pairs, row_sums, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure
from cheeger.proofs.packing import unpack
from cheeger.proofs.sizes import SIZES_TRIED, BoundBySize, SizeBound
from cheeger.proofs.spectral import Spectral

WEIGHT_TYPE = np.dtype(np.uint16)

_RESOLUTION = 16  # the lightest edge, so that rounding down loses little
_MARGIN = 1 - 1e-9  # far more than the few roundings in a count of neighbours
_BISECTIONS = 50


@dataclass(frozen=True)
class FromEdges(LowerBound):
    """A certificate for the edge expansion of the graph that `reweighted` gives.

    With a routing's own loads as `weights`, it is a routing under capacities on the vertices.
    """

    kind = "from-edges"
    measures = (Measure.VERTEX,)

    edges: LowerBound
    weights: str | None = None

    @property
    def guarantee(self) -> Guarantee:
        """That of the bound on edges."""
        return self.edges.guarantee

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        where = "on the edges" if self.weights is None else "under vertex capacities"
        return f"{self.edges.argument} {where}"

    def from_edges(
        self, problem: ExpansionProblem, edges: ExpansionProblem, shown: Bound | SizeBound
    ) -> Bound:
        """Return at most what `check` does, given what is `shown` of the reweighted `edges`."""
        capacity, total = int(row_sums(edges.csr).max()), problem.total_mass
        sizes = [total / 2]
        if problem.whole_masses:
            sizes = [Fraction(size) for size in range(total // 2, 0, -1)[:SIZES_TRIED]]
        shares, ratios = np.array([float(size / total) for size in sizes]), [Fraction(0)]
        bounds = [(shown, isinstance(self.edges, Spectral))] if isinstance(shown, SizeBound) else []
        if isinstance(shown, SizeBound) and isinstance(self.edges, BoundBySize):
            shown = self.edges.from_sizes(edges, shown)
        if isinstance(shown, Bound):
            bounds.append((SizeBound(Fraction(shown.value)), False))
        for (half, extra), spectral in bounds:
            slopes = float(half * total / capacity), float(min(half, extra) * total / capacity)
            heaviest = float(Fraction(problem.masses.max()) / total)
            counts = _least_neighbours(shares, heaviest, *slopes, spectral) * _MARGIN
            whole = np.ceil(counts)
            if sizes[-1] > 1 or not problem.whole_masses:  # it stands for all smaller sets too
                whole[-1] = counts[-1]
            ratios.append(min(Fraction(k) / size for k, size in zip(whole, sizes, strict=True)))
        return self.as_bound(problem, max(ratios))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        edges, inner = reweighted(problem, self.weights), self.edges
        shown: Bound | SizeBound
        if isinstance(inner, BoundBySize):
            shown = inner.by_size(edges.csr, edges.masses, hints, run)
        else:
            shown = inner.check(edges, hints, run)
        return Fraction(self.from_edges(problem, edges, shown).value)


def reweighted(problem: ExpansionProblem, packed: str | None = None) -> ExpansionProblem:
    """Return the problem of edge expansion with a packed weight for each edge.

    Without those, each edge weighs a share of one capacity at its busier end.
    """
    (low, high, _), counts = to_pairs(problem.csr), np.diff(problem.csr.indptr).astype(np.int64)
    if packed is None:
        weights = _RESOLUTION * counts.max(initial=1) // np.maximum(counts[low], counts[high])
    elif len(weights := unpack(packed, WEIGHT_TYPE, len(low))) < len(low) or not weights.all():
        raise InputError("the certificate needs a positive weight for each edge")
    csr = from_pairs(len(counts), low, high, weights.astype(np.float64))
    graph = replace(problem.graph, csr=csr, loops=np.zeros(len(counts)), big=None)
    return replace(problem, graph=graph, measure=Measure.EDGE)


def _least_neighbours(s: Floats, heaviest: float, b: float, c: float, spectral: bool) -> Floats:
    """Bound the neighbours of sets with the shares `s` of the mass, and in proportion of any less.

    Cuts are in units of the capacity. The bound on cut(S) + cut(T) is concave in the shares of S
    and of N, so it is least where N has no mass, or the most that it can.
    """

    def cut(share: Floats) -> Floats:
        return (b - c) * np.minimum(share, 1 - share) + 2 * c * share * (1 - share)

    def both_cuts(t: Floats) -> Floats:  # the spectral bound is on the vector of 1 on S, −1 on T
        return 2 * c * (s + t - (s - t) ** 2) if spectral else cut(s) + cut(t)

    low, high = cut(s), both_cuts(1 - s)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        forced = both_cuts(1 - s - heaviest * middle) >= middle
        low, high = np.where(forced, middle, low), np.where(forced, high, middle)
    return low
