"""The search for a cut below a given ratio, for edge expansion and conductance."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.checks import CheckRows, hyperedges_of
from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.kernel_interpreter import count_items
from cheeger.core.rounding import EPSILON, TINY, round_up
from cheeger.core.run import Run
from cheeger.core.types import Indices, Mask
from cheeger.core.widening import wide
from cheeger.expansion.search.arrangement import arrange
from cheeger.expansion.search.balance import balanced_limits
from cheeger.expansion.search.depth_first import (
    WORK,
    next_leaf,
    open_prefixes,
    start_traversal,
    whole_tree,
)
from cheeger.expansion.search.ordering import INFINITE, WINDOW, OrderedGraph, order_graph
from cheeger.expansion.search.rows import order_rows
from cheeger.expansion.search.scaling import ScaledGraph, scale_graph
from cheeger.expansion.search.subtrees import Prefixes
from cheeger.expansion.search.suffixes import SuffixTable
from cheeger.expansion.search.tree import SearchTree, Task
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import Measure
from cheeger.proofs.search.leaders import Leaders
from cheeger.proofs.symmetry import Permutations

ANY_SIZE = -1

_LIFT = 2.0**64  # takes every subnormal number, exactly, to a normal one
# Testing for dominance slows each node. It pays only in a long search, of a sparse graph.
_SKIPPING_FROM = 72
_SKIPPING_DEGREE = 3.5
_HUB = 2  # times the mean degree


class CutLimits(NamedTuple):
    """The cuts sought: those with ``weight * bottom < top * mass + extra``, by their lighter side.

    With the rounded weights, every one of them is a set below its limit: see `Traversal`.
    """

    top: float
    bottom: float
    extra: float
    tilt: Indices
    limits: Indices


class EdgeTree(SearchTree):
    """All the cuts of a graph, to be searched for ratios of up to `ceiling`.

    If `any_will_do`, a search for all sizes may skip sets, though never all those below its bound.
    With the order of `one_way`, that holds only together with the tree of the reverse order.
    """

    def __init__(
        self,
        problem: ExpansionProblem,
        ceiling: Fraction,
        by_count: bool = False,
        any_will_do: bool = False,
        one_way: Indices | None = None,
    ) -> None:
        self._asked, problem = problem, problem.relaxation
        graph = problem.graph
        if problem.measure is Measure.CONDUCTANCE and (graph.csr.weights < TINY).any():
            # A ratio times a subnormal volume would round coarsely, and conductance ignores scale.
            csr = graph.csr._replace(weights=_LIFT * graph.csr.weights)
            problem = replace(problem, graph=replace(graph, csr=csr, loops=_LIFT * graph.loops))
        self._scaled, self._grain = scale_graph(problem, by_count)
        scaled, ratio = self._scaled, round_up(ceiling / self._grain)
        reach = ratio * float(scaled.masses.sum()) + round_up(self._offset(Fraction(0)))
        hyperedges = hyperedges_of(graph)
        self._skips = skips = (
            any_will_do and self._asked.moves_are_free and _skipping_pays(scaled, bool(hyperedges))
        )
        if skips or hyperedges:
            self._ordered = order_rows(scaled, hyperedges, reach, ratio if skips else None, one_way)
        else:
            self._ordered = order_graph(scaled.csr, scaled.steps, reach)
        self._table = SuffixTable(self._ordered)
        self._least_share = problem.least_mass and problem.least_mass / problem.total_mass
        self._order = self._ordered.order
        self._mirrored = scaled.proportional and self._ordered.rows.symmetric

    @property
    def suits_two_ways(self) -> bool:
        """Whether it skips sets, and has no hubs: those are better decided first."""
        degrees = np.diff(self._scaled.csr.indptr) + self._ordered.rows.hyperdegrees
        return self._skips and bool(degrees.max() <= _HUB * degrees.mean())

    def narrower_order(self, run: Run) -> Indices:
        """Return an order of the vertices that leaves fewer rows open, if it `suits_two_ways`."""
        n, table = len(self._ordered.order), self._ordered.rows
        rows = CheckRows.of(np.diff(table.starts), table.level[n:])
        return self._ordered.order[arrange(n, rows, table.weight.astype(np.float64) + 1, run)]

    def root(self) -> Prefixes:
        """Return the whole tree, or half of it where a set and its complement stand alike."""
        return whole_tree(len(self._order), 0 if self._mirrored else -1)

    def break_symmetry(self, symmetries: Permutations) -> None:
        """Seek only the leaders in the branching order."""
        leaders = Leaders(self._asked, symmetries, self._order, self._mirrored)
        self.symmetries, self.sieve = symmetries, leaders.possible

    def prepare(self, allowance: int, run: Run) -> None:
        """Tabulate longer suffixes, which tightens the bound at every node."""
        self._table.extend(allowance, run)

    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that looks in some subtrees for a cut below `bound`."""
        return partial(_search_subtrees, self._ordered, self._scaled, self.target(bound, size))

    def target(self, bound: Fraction, size: int | None) -> CutLimits:
        """Return the cuts below `bound`, at one size or at any, in the ordered graph's terms."""
        scaled, ratio, offset = self._scaled, bound / self._grain, self._offset(bound)
        common = math.lcm(ratio.denominator, offset.denominator)
        if scaled.whole and common <= int(scaled.masses.sum()) and offset * common < 2**52:
            top, bottom, extra = float(ratio * common), float(common), float(offset * common)
        else:  # allow for the rounding of every weight and every sum
            margin = (len(scaled.csr.weights) + len(scaled.masses) + 16) * EPSILON
            top, bottom = math.nextafter(round_up(ratio) * (1 + margin), math.inf), 1.0
            extra = round_up(offset * Fraction(1 + 2 * margin))
        if self._least_share:
            limits = balanced_limits(self._ordered, scaled, ratio, self._least_share)
            return CutLimits(top, bottom, extra, np.zeros_like(scaled.steps), limits)
        only = ANY_SIZE if size is None else size
        return cut_limits(self._ordered, scaled, top, bottom, only, extra)

    def _offset(self, bound: Fraction) -> Fraction:
        """Return the problem's offset in the unit of the scaled weights."""
        offset, masses = self._asked.offset(bound), self._scaled.masses.sum()
        return (
            offset and offset / self._grain * Fraction(masses) / self._asked.relaxation.total_mass
        )


def _skipping_pays(scaled: ScaledGraph, has_rows: bool) -> bool:
    n = len(scaled.steps)
    return (has_rows or n >= _SKIPPING_FROM) and len(scaled.csr.indices) <= _SKIPPING_DEGREE * n


def _search_subtrees(
    ordered: OrderedGraph, scaled: ScaledGraph, target: CutLimits, hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    side = np.zeros(len(ordered.order), np.bool_)
    found, left, work = find_cut(ordered, scaled, target, *hand, side)
    return side if found else None, left, work


@tiered_kernel(lambda _, scaled, *__: count_items(scaled))
def cut_limits(
    ordered: OrderedGraph, scaled: ScaledGraph, top: float, bottom: float, only: int, extra: float
) -> CutLimits:
    """Translate a ratio into limits on the rounded cuts, at `only` one size or at `ANY_SIZE`."""
    n, total = len(ordered.order), ordered.least.shape[1] - WINDOW
    tilt, limits = np.zeros(n, np.int32), np.zeros((1, total + WINDOW), np.int32)
    # Where masses are not proportional to steps, the set is the light side, and each vertex is
    # credited with the mass that its step leaves out.
    heaviest = 0.0
    for level in range(0 if scaled.proportional else n):
        mass = scaled.masses[ordered.order[level]]
        excess = mass - scaled.unit * ordered.steps[level]
        tilt[level] = math.floor(-top / bottom * excess * ordered.scale) - 1
        heaviest += mass / 2 + max(-excess, 0)
    parity = _parity_rule(scaled, ordered.rows.hyperdegrees)
    for size in range(total + WINDOW):
        light = min(size, total - size) if scaled.proportional else size
        if only != ANY_SIZE:
            sought = light == only  # a set's own mass is never less than the lighter side's
        elif scaled.proportional:
            sought = light > 0 and (ordered.rows.symmetric or light == size)
        else:
            sought = size <= min(total, heaviest / scaled.unit + 1e-6)
        largest = (top * (scaled.unit * light) + extra) / bottom
        if scaled.whole and scaled.proportional:
            largest = math.ceil(largest) - 1
            largest -= parity >= 0 and (largest - parity * size) % 2 == 1
        limit = math.floor(largest * ordered.scale) + 1 - ordered.common * size * (total - size)
        limits[0, size] = limit if sought and largest >= 0 else -INFINITE
    return CutLimits(top, bottom, extra, tilt, limits)


@kernel
def _parity_rule(scaled: ScaledGraph, hyperdegrees: Indices) -> int:
    """Return c if every cut has the parity of c times its size, for c = 0 or 1; else -1."""
    csr, even, as_size = scaled.csr, True, True
    for v in range(len(scaled.steps)):
        degree = float(hyperdegrees[v])
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            degree += csr.weights[entry]
        even &= degree % 2 == 0
        as_size &= degree % 2 == scaled.steps[v] % 2
    return 0 if even else 1 if as_size else -1


@tiered_kernel(lambda _, scaled, *__: count_items(scaled), (next_leaf,))
def find_cut(
    ordered: OrderedGraph,
    scaled: ScaledGraph,
    target: CutLimits,
    pending: Prefixes,
    allowance: int,
    side: Mask,
) -> tuple[bool, Prefixes, int]:
    """Search subtrees until `side` is a cut sought.

    Return whether it is, the subtrees left and the work done.
    """
    walk, found = start_traversal(ordered, wide(0), pending, target.tilt, target.limits), False
    while not found and next_leaf(ordered, walk, allowance):
        for level in range(len(side)):
            side[ordered.order[level]] = walk.sides[level]
        weight, mass = weight_and_mass(scaled, side)
        found = mass > 0 and weight * target.bottom < target.top * mass + target.extra
        walk.counters[WORK] += len(scaled.csr.weights) // 64
    return found, open_prefixes(walk), walk.counters[WORK]


@kernel
def weight_and_mass(scaled: ScaledGraph, side: Mask) -> tuple[float, float]:
    """Return a cut's weight and the mass of its lighter side. No sum has a negative term."""
    csr, weight, inside, outside = scaled.csr, 0.0, 0.0, 0.0
    for v in range(len(side)):
        if side[v]:
            inside += scaled.masses[v]
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                weight += 0.0 if side[csr.indices[entry]] else csr.weights[entry]
        else:
            outside += scaled.masses[v]
    return weight, min(inside, outside)
