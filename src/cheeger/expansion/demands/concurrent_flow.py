"""The maximum concurrent flow, by column generation and the exponential method of multipliers.

Each root shares its demands among a few trees. A pass gives every root its shortest tree, and then
moves traffic between its trees so as to lower Σ multiplier · exp(sharpness · congestion). The terms
of that sum are the edges' prices, and become the multipliers of the next pass.

References
----------
P. Tseng and D. Bertsekas, On the convergence of the exponential multiplier method for convex
programming, Mathematical Programming 60 (1993).
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from cheeger.core.adjacency import row_of_entries
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.flow import mirror_entries
from cheeger.expansion.approximation.routing_search import tree_work
from cheeger.expansion.approximation.shortest_paths import Metric, RootedTree, empty_tree, grow_tree
from cheeger.proofs.demands import ConcurrentFlow, DemandProblem, Lengths
from cheeger.proofs.packing import pack
from cheeger.proofs.routing import BATCH_ENTRIES, place_type

_GROUP_WORK = 2**22  # roots that see the same prices: more share threads better, and herd more
_SWEEPS = 4  # over a root's trees for each new one: more make a pass slower, and need fewer
_DAMPING = 0.5  # how far multipliers move toward prices: further is quicker, until they oscillate
_LEAST_MULTIPLIER = 1e-4  # of the mean: less is more exact, and slower to notice a new bottleneck
_LEAST_OVER_GAP = 4.0  # while the gap is wide, free edges would only invite long detours
# Sharp prices close a small gap in fewer passes, but swing about while trees are still missing.
_LEAST_SHARPNESS, _MOST_SHARPNESS, _SHARPNESS_TIMES_GAP = 4.0, 30.0, 0.1
_LIGHTEST = 1e-60  # of the largest capacity or demand: this keeps all lengths finite


class _Trees(NamedTuple):
    """The trees of some roots, in order of root.

    Attributes
    ----------
    steps
        A row for each tree: the entries of its walks in turn, with the congestion that they add.
    amounts
        Those of a root add to 1.
    """

    roots: Indices
    steps: csr_array
    amounts: Floats


class FlowSearch:
    """A resumable search for a flow, where every demand lies within a component.

    Attributes
    ----------
    throughput, limit
        About what the checks of `flow` and of `lengths` will return.
    """

    def __init__(self, problem: DemandProblem, random: np.random.Generator) -> None:
        csr, pairs = problem.graph.csr, problem.pairs
        self._unit = float(csr.weights.max()) / float(pairs.weights.max())
        self._csr, self._pairs = (
            rows._replace(weights=np.maximum(rows.weights / rows.weights.max(), _LIGHTEST))
            for rows in (csr, pairs)
        )
        self._mirror, self._random = mirror_entries(csr), random
        self._first = np.flatnonzero(row_of_entries(csr) < csr.indices)
        self._edge = np.empty(len(csr.indices), np.int32)
        self._edge[self._first] = self._edge[self._mirror[self._first]] = range(len(self._first))
        roots = random.permutation(problem.roots)
        count = min(len(roots), math.ceil(len(roots) * tree_work(csr) / _GROUP_WORK))
        self._groups = [np.sort(group) for group in np.array_split(roots, count)]
        self._trees: list[_Trees] = []
        self._best: list[_Trees] = []
        self._multipliers = np.ones(len(self._first))
        self._prices, self._best_prices = self._multipliers.copy(), self._multipliers
        self._steepness = 0.0
        self.throughput, self.limit = 0.0, math.inf

    @property
    def entries(self) -> int:
        """The steps in all the trees."""
        return sum(trees.steps.nnz for trees in self._trees)

    @property
    def gap(self) -> float:
        """About what share of the best throughput is still missing."""
        return 1 - self.throughput / self.limit

    def advance(self, run: Run) -> None:
        """Make one pass over the roots, or as much of it as there is time for."""
        travel, prices = 0.0, self._prices.copy()
        for index, roots in enumerate(self._groups):
            if index and run.expired:
                travel = 0.0
                break
            metric = self._metric(self._prices)
            parts = np.array_split(
                roots, min(len(roots), run.threads if len(self._groups) > 1 else 1)
            )
            fresh = vstack(run.map(partial(self._shortest_trees, metric), parts), format="csr")
            travel += (fresh @ self._prices[self._edge]).sum() / self._prices.sum()
            if index == len(self._trees):
                self._trees.append(_Trees(roots, fresh, np.ones(len(roots))))
            else:
                self._trees[index] = self._rebalanced(self._trees[index], roots, fresh)
        if travel and self._unit / travel < self.limit:
            self.limit, self._best_prices = self._unit / travel, prices
        if len(self._trees) == len(self._groups):
            self._reprice()

    def distances(self, root: int) -> Floats:
        """Return how far each vertex is from `root`. The edges of a sparse cut are long."""
        tree = empty_tree(self._csr)
        grow_tree(self._metric(self._prices), tree, root, np.empty(0, np.int32))
        return tree.distance

    def flow(self) -> ConcurrentFlow:
        """Return the best flow so far. It is empty until one pass is complete."""
        batches, counts, csr = [], [], self._csr
        places = np.arange(len(csr.indices)) + 1 - csr.indptr[row_of_entries(csr)]
        places = places.astype(place_type(csr))
        for trees in self._best:
            starts = trees.steps.indptr
            at_once = max(1, BATCH_ENTRIES // np.diff(starts).max())
            for first in range(0, len(trees.roots), at_once):
                last = min(first + at_once, len(trees.roots))
                batches.append(pack(places[trees.steps.indices[starts[first] : starts[last]]]))
                counts.append(last - first)
        roots = np.concatenate([np.empty(0, np.int32), *(trees.roots for trees in self._best)])
        amounts = np.concatenate([np.empty(0), *(trees.amounts for trees in self._best)])
        return ConcurrentFlow(tuple(batches), np.array(counts, np.int32), roots, amounts)

    def lengths(self) -> Lengths:
        """Return the lengths that seemed to limit the throughput most."""
        lengths = self._metric(self._best_prices).lengths[self._first]
        return Lengths(lengths / lengths.max())

    def _metric(self, prices: Floats) -> Metric:
        return Metric(self._csr, self._mirror, np.empty(0), prices[self._edge] / self._csr.weights)

    def _shortest_trees(self, metric: Metric, roots: Indices) -> csr_array:
        room = len(roots) * len(self._csr.indptr)
        steps = Csr(np.zeros(len(roots) + 1, np.int32), np.empty(room, np.int32), np.empty(room))
        used = _list_steps(metric, empty_tree(self._csr), self._pairs, roots, steps)
        parts = steps.weights[:used], steps.indices[:used], steps.indptr
        return csr_array(parts, shape=(len(roots), len(self._edge)))

    def _rebalanced(self, old: _Trees, roots: Indices, fresh: csr_array) -> _Trees:
        """Add a tree for each root, share out the traffic anew, and drop the trees left idle."""
        roots, steps = np.append(old.roots, roots), vstack([old.steps, fresh], format="csr")
        amounts = np.append(old.amounts, np.zeros(fresh.shape[0]))
        order = np.argsort(roots, kind="stable").astype(np.int32)
        firsts = np.flatnonzero(np.diff(roots[order], prepend=-1, append=-1)).astype(np.int32)
        rows = Csr(steps.indptr.astype(np.int32), self._edge[steps.indices], steps.data)
        _rebalance(rows, order, firsts, amounts, self._prices, self._steepness, _SWEEPS)
        kept = order[amounts[order] > 0]
        return _Trees(roots[kept], steps[kept], amounts[kept])

    def _reprice(self) -> None:
        """Keep the flow if it is the best, and move the multipliers toward the prices."""
        loads = sum(trees.amounts @ trees.steps for trees in self._trees)
        congestion = np.bincount(self._edge, loads)
        greatest = congestion.max()
        if self._unit / greatest > self.throughput:
            self.throughput, self._best = self._unit / greatest, list(self._trees)
        multipliers = self._multipliers ** (1 - _DAMPING) * self._prices**_DAMPING
        least = max(_LEAST_MULTIPLIER, _LEAST_OVER_GAP * self.gap)
        self._multipliers = np.maximum(multipliers / multipliers.mean(), least)
        sharpness = _SHARPNESS_TIMES_GAP / max(self.gap, 1e-9)
        self._steepness = min(max(sharpness, _LEAST_SHARPNESS), _MOST_SHARPNESS) / greatest
        self._prices = self._multipliers * np.exp(self._steepness * (congestion - greatest))


@kernel
def _list_steps(metric: Metric, tree: RootedTree, pairs: Csr, roots: Indices, steps: Csr) -> int:
    """Write each root's shortest tree as a row of `steps`, and return how many there are in all."""
    csr, carried, used = metric.csr, tree.carried, 0
    starts, listed_in = np.empty(len(carried), np.int64), np.full(len(carried), -1)
    carried[:] = 0.0
    for row in range(len(roots)):
        root = roots[row]
        first, partners = (
            pairs.indptr[root],
            pairs.indices[pairs.indptr[root] : pairs.indptr[root + 1]],
        )
        grow_tree(metric, tree, root, partners)
        starts[0], listed_in[root] = used, row
        for walk in range(len(partners)):
            v = partners[walk]
            while listed_in[v] != row:
                listed_in[v], steps.indices[used] = row, tree.up[v]
                v, used = csr.indices[tree.up[v]], used + 1
            starts[walk + 1] = used
        for walk in range(len(partners) - 1, -1, -1):
            v, load = partners[walk], pairs.weights[first + walk]
            for step in range(starts[walk], starts[walk + 1]):
                load, carried[v] = load + carried[v], 0.0
                steps.weights[step] = load / csr.weights[steps.indices[step]]
                v = csr.indices[steps.indices[step]]
            carried[v] += load
        carried[root] = 0.0
        steps.indptr[row + 1] = used
    return used


@kernel
def _rebalance(
    trees: Csr,
    order: Indices,
    firsts: Indices,
    amounts: Floats,
    prices: Floats,
    steepness: float,
    sweeps: int,
) -> None:
    """For each root, even out the cost of every tree with that of one, the newest at first."""
    change = np.zeros(len(prices))
    for sweep in range(sweeps):
        for root in range(len(firsts) - 1):
            own = order[firsts[root] : firsts[root + 1]]
            taker = own[len(own) - 1 - sweep % len(own)]
            for giver in own:
                if giver != taker and amounts[giver] + amounts[taker] > 0:
                    _shift(trees, giver, taker, amounts, prices, steepness, change)


@kernel
def _shift(
    trees: Csr,
    giver: int,
    taker: int,
    amounts: Floats,
    prices: Floats,
    steepness: float,
    change: Floats,
) -> None:
    """Move traffic between two trees by one step of Newton's method. `change` stays all zeros."""
    for tree, sign in ((giver, -1.0), (taker, 1.0)):
        for step in range(trees.indptr[tree], trees.indptr[tree + 1]):
            change[trees.indices[step]] += sign * trees.weights[step]
    slope = curvature = widest = 0.0
    for tree, sign in ((giver, -1.0), (taker, 1.0)):
        for step in range(trees.indptr[tree], trees.indptr[tree + 1]):
            edge = trees.indices[step]
            cost = sign * trees.weights[step] * prices[edge]
            slope, curvature = slope + cost, curvature + cost * change[edge]
            widest = max(widest, abs(change[edge]))
    moved = 0.0
    if curvature > 0:  # no price may change by more than a factor of e, or the step could overshoot
        moved = min(max(-slope / curvature, -1 / widest), 1 / widest) / steepness
        moved = min(max(moved, -amounts[taker]), amounts[giver])
    amounts[giver], amounts[taker] = amounts[giver] - moved, amounts[taker] + moved
    for tree in (giver, taker):
        for step in range(trees.indptr[tree], trees.indptr[tree + 1]):
            edge = trees.indices[step]
            if change[edge] != 0 and moved != 0:
                prices[edge] *= math.exp(steepness * moved * change[edge])
            change[edge] = 0.0
