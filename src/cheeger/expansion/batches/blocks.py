"""The exact search for a block of small unweighted graphs, in one call that frees the GIL.

At 16 vertices a search takes less time than Python needs to set it up. So this kernel plays the
part of `ExactSearch` for each graph, and leaves whatever is unusual or slow to `answer`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Integers, Mask
from cheeger.core.widening import wide
from cheeger.cuts.tabu import tabu_walk
from cheeger.expansion.search.depth_first import whole_tree
from cheeger.expansion.search.edges import ANY_SIZE, cut_limits, find_cut, weight_and_mass
from cheeger.expansion.search.ordering import order_graph
from cheeger.expansion.search.scaling import ScaledGraph
from cheeger.expansion.search.suffixes import last_level, tabulate

MAX_VERTICES = 44
"""Past this size the search itself takes most of the time, so blocks gain nothing."""

_LEAST_SEARCH = 300  # work in one turn
_MOST_WORK = 1_000_000  # on one graph, which Ctrl-C must wait for


class GraphBlock(NamedTuple):
    """Graphs side by side as one: graph g has the vertices from ``starts[g]`` to the next start."""

    starts: Integers
    csr: Csr

    @classmethod
    def of_graphs(cls, graphs: Sequence[Graph]) -> "GraphBlock":
        """Join some graphs. Loops are left out."""
        indptrs, indices, weights = zip(*[graph.csr for graph in graphs], strict=True)
        sizes, entries = (np.fromiter(map(len, part), np.int32) for part in (indptrs, indices))
        starts = np.append(0, np.cumsum(sizes - 1))
        degrees = np.delete(np.diff(np.concatenate(indptrs)), np.cumsum(sizes)[:-1] - 1)
        targets = np.concatenate(indices) + starts[:-1].repeat(entries)
        return cls._of(starts, degrees, targets, np.concatenate(weights))

    @classmethod
    def of_matrices(cls, matrices: Mask) -> "GraphBlock":
        """Join a stack of adjacency matrices."""
        count, n, _ = matrices.shape
        entries = np.flatnonzero(matrices)
        targets = entries // (n * n) * n + entries % n
        degrees = np.bincount(entries // n, minlength=count * n)
        return cls._of(np.arange(count + 1) * n, degrees, targets, np.ones(len(targets)))

    @classmethod
    def _of(
        cls, starts: Integers, degrees: Integers, targets: Integers, weights: Floats
    ) -> "GraphBlock":
        indptr = np.append(0, np.cumsum(degrees)).astype(np.int32)
        return cls(starts.astype(np.int64), Csr(indptr, targets.astype(np.int32), weights))

    def connected(self) -> Mask:
        """Mark the graphs that have one component."""
        count, component = components(self.csr)
        return np.diff(np.append(component, count)[self.starts]) == 1

    def suitable(self) -> Mask:
        """Mark the graphs that the kernel can take: connected, small and unweighted."""
        sizes = np.diff(self.starts)
        suitable = self.connected() & (sizes > 1) & (sizes <= MAX_VERTICES)
        weighted = np.flatnonzero(self.csr.weights != 1)
        suitable[np.searchsorted(self.csr.indptr[self.starts], weighted, "right") - 1] = False
        return suitable

    def totals(self, by_volume: bool) -> Integers:
        """Return each graph's volume, or its number of vertices."""
        return np.diff(self.csr.indptr[self.starts] if by_volume else self.starts)


class BlockCuts(NamedTuple):
    """For each graph that is `settled`: the best cut found, and its lighter side."""

    settled: Mask
    weights: Integers
    masses: Integers
    sides: Mask  # over all the vertices of the block


def effort(n: int) -> float:
    """Return about how many 16-vertex graphs take as long as one with `n` vertices."""
    return 2.0 ** (min(max(n, 12) - 16, 64) / 3.5)


def solve_block(
    block: GraphBlock, suitable: Mask, by_volume: bool, seed: int, aims: Integers
) -> BlockCuts:
    """Settle those of the `suitable` graphs that are quick.

    An aim is a row with the two terms of a positive fraction, whose denominator is at most the
    graph's mass. A settled graph has no cut below its aim, unless the one returned is. With a row
    of zeros, it has no cut below the one returned.
    """
    weights, masses = np.zeros((2, len(suitable)), np.int64)
    cuts = BlockCuts(suitable.copy(), weights, masses, np.zeros(block.starts[-1], np.bool_))
    _solve_each(block, by_volume, aims.astype(np.float64), seed % 2**62, cuts)
    return cuts


@kernel
def _solve_each(
    block: GraphBlock, by_volume: bool, aims: Floats, seed: int, cuts: BlockCuts
) -> None:
    for graph in range(len(aims)):
        if not cuts.settled[graph]:
            continue
        first, end = block.starts[graph], block.starts[graph + 1]
        scaled, side = _graph_of_block(block.csr, first, end, by_volume), cuts.sides[first:end]
        moves = len(side) ** 2 // 16 + 2
        # A literal False would compile the callee again.
        tabu_walk(scaled.csr, scaled.masses, bool(0), moves, seed, side)
        cuts.settled[graph] = _search(scaled, aims[graph, 0], aims[graph, 1], side)
        cuts.weights[graph], cuts.masses[graph] = weight_and_mass(scaled, side)
        _turn_to_lighter(scaled, side)


@kernel
def _graph_of_block(csr: Csr, first: int, end: int, by_volume: bool) -> ScaledGraph:
    """Return one graph of a block, with its vertices numbered from 0."""
    n, offset, stop = end - first, csr.indptr[first], csr.indptr[end]
    indptr, indices = np.zeros(n + 1, np.int32), np.zeros(stop - offset, np.int32)
    for entry in range(len(indices)):
        indices[entry] = csr.indices[offset + entry] - first
    masses, steps, unit = np.zeros(n), np.zeros(n, np.int32), 0
    for v in range(n):
        indptr[v + 1] = csr.indptr[first + v + 1] - offset
        masses[v] = indptr[v + 1] - indptr[v] if by_volume else 1
        unit = math.gcd(unit, wide(masses[v]))
    for v in range(n):
        steps[v] = masses[v] / unit
    part = Csr(indptr, indices, csr.weights[offset:stop])
    return ScaledGraph(part, masses, steps, float(unit), bool(1), bool(1))


@kernel
def _search(scaled: ScaledGraph, top: float, bottom: float, side: Mask) -> bool:
    """Look for a cut below ``top / bottom``, or for the best if `bottom` is 0. Say if that ended.

    `side` is the best cut so far. Any cut below the target lies in a subtree that is `pending`.
    """
    weight, mass = weight_and_mass(scaled, side)
    deciding = bottom > 0
    if not deciding:
        top, bottom = weight, mass
    elif weight * bottom < top * mass:
        return True
    total = 0.0
    for v in range(len(side)):
        total += scaled.masses[v]
    ordered = order_graph(scaled.csr, scaled.steps, top / bottom * total)
    suffix, unsolved = last_level(ordered)
    target = cut_limits(ordered, scaled, top, bottom, wide(ANY_SIZE), 0.0)
    pending, trial = whole_tree(len(side), wide(0)), np.zeros(len(side), np.bool_)
    turn, work = len(side) ** 4 // 1500 + 1, 0
    while len(pending) > 0 and work < _MOST_WORK:
        suffix, unsolved, done = tabulate(ordered, suffix, unsolved, turn)
        turn_ends = work + done + 2 * turn + _LEAST_SEARCH
        work += done
        while len(pending) > 0 and work < turn_ends:
            found, pending, done = find_cut(
                ordered, scaled, target, pending, turn_ends - work, trial
            )
            work += done
            if found:
                for v in range(len(side)):
                    side[v] = trial[v]
                if deciding:
                    return True
                weight, mass = weight_and_mass(scaled, side)
                target = cut_limits(ordered, scaled, weight, mass, wide(ANY_SIZE), 0.0)
        turn += turn // 2 + 20
    return len(pending) == 0


@kernel
def _turn_to_lighter(scaled: ScaledGraph, side: Mask) -> None:
    excess = 0
    for v in range(len(side)):
        excess += scaled.steps[v] if side[v] else -scaled.steps[v]
    for v in range(len(side)):
        side[v] ^= excess > 0
