"""Kernels that grow short spanning trees, and make the edges that they load longer."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.heap import Heap, empty_heap, pop, push
from cheeger.cuts.sweep import ROWS_AHEAD, prefetch_rows

_CACHED = 100_000  # vertices: past this, their distances no longer stay near the processor
_CROWDING = 3.0
_FADING = 0.95  # of what earlier probes measured
_DETOUR = 1.25
_TRAVEL, _LOAD, _ADDED = range(3)


class Metric(NamedTuple):
    """A connected graph whose masses add to 1, with a length for each entry."""

    csr: Csr
    mirror: Indices
    masses: Floats
    lengths: Floats


class RootedTree(NamedTuple):
    """One spanning tree, and the room to grow it in.

    Attributes
    ----------
    order
        The vertices by their `distance` from where the tree started.
    up
        The entry from each vertex to its parent, or -1 at the root.
    carried
        The mass of each vertex and its descendants.
    """

    order: Indices
    distance: Floats
    up: Indices
    carried: Floats
    heap: Heap


class TreeBatch(NamedTuple):
    """Some trees to grow, and where to record them.

    Attributes
    ----------
    probes
        Marks the roots that were drawn by mass, so that their distances measure remoteness.
    places
        A row for each tree, as the routing certificate has them.
    congestion
        Load over weight, at the first of each edge's two entries.
    """

    roots: Indices
    probes: Mask
    amounts: Floats
    places: Indices
    congestion: Floats


class TreeStatistics(NamedTuple):
    """What earlier trees have taught.

    Attributes
    ----------
    scales
        How far the last tree's mass travelled, the usual load on a tree's fullest edge, and the
        most congestion that one tree has added.
    remoteness
        An estimate, up to a factor, of each vertex's mean distance from the mass.
    """

    scales: Floats
    remoteness: Floats

    def rescale(self, factor: float) -> None:
        """Follow a change in the unit of length."""
        self.scales[_TRAVEL] *= factor
        self.remoteness[:] *= factor


def no_statistics(n: int) -> TreeStatistics:
    """Return the statistics before the first tree."""
    return TreeStatistics(np.array([math.inf, 1.0, 0.0]), np.zeros(n))


def empty_tree(csr: Csr) -> RootedTree:
    """Return the room for a spanning tree of `csr`."""
    n = len(csr.indptr) - 1
    (order, up), (distance, carried) = np.empty((2, n), np.int32), np.empty((2, n))
    return RootedTree(order, distance, up, carried, empty_heap(len(csr.indices) + 1))


@kernel
def grow_tree(metric: Metric, tree: RootedTree, root: int, goals: Indices) -> None:
    """Find the shortest paths to `root`, by Dijkstra's method: only from `goals`, if any."""
    csr, lengths, distance, heap = metric.csr, metric.lengths, tree.distance, tree.heap
    for v in range(len(distance)):
        distance[v] = math.inf
    distance[root], tree.up[root] = 0.0, -1
    settled, found, last_step = 0, -1, math.inf
    size = push(heap, settled, 0.0, root)
    while settled < len(distance) and size:
        reach, v = heap.keys[0], heap.vertices[0]
        size = pop(heap, size)
        if reach > distance[v]:
            continue
        # No path through v, or through a later vertex, is shorter than v's and a goal's last step.
        while found < len(goals) and (found < 0 or distance[goals[found]] <= reach + last_step):
            found += 1
            if found < len(goals):
                last_step = lengths[csr.indptr[goals[found]] : csr.indptr[goals[found] + 1]].min()
        if 0 < found == len(goals):
            return
        following = csr.indptr[heap.vertices[0]]  # the row that most likely comes next
        prefetch(csr.indices, following)
        prefetch(lengths, following)
        prefetch(metric.mirror, following)
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            prefetch(distance, csr.indices[entry])
        tree.order[settled] = v
        settled += 1
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u, further = csr.indices[entry], reach + lengths[entry]
            if further < distance[u]:
                distance[u], tree.up[u] = further, metric.mirror[entry]
                size = push(heap, size, further, u)


@kernel
def _gather(metric: Metric, tree: RootedTree, crowding: float) -> None:
    """Send the masses up, farthest first, each by the way that is shortest once loaded.

    A way grows longer by `crowding` times what it has gathered so far. Without that, whole regions
    would hang from one edge, and a tree could be given only a tiny amount.
    """
    csr, distance, carried = metric.csr, tree.distance, tree.carried
    for v in range(len(carried)):
        carried[v] = metric.masses[v]
    for place in range(len(carried) - 1, 0, -1):
        prefetch_rows(csr, metric.lengths, tree.order, place, -ROWS_AHEAD)
        if len(carried) > _CACHED:
            soon = tree.order[max(place - 2, 0)]
            for entry in range(csr.indptr[soon], csr.indptr[soon + 1]):
                prefetch(distance, csr.indices[entry])
                prefetch(carried, csr.indices[entry])
        v, least = tree.order[place], math.inf
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            way = metric.lengths[entry] + distance[u] * (1 + crowding * carried[u])
            if way < least and distance[u] < distance[v]:
                least, tree.up[v] = way, entry
        carried[csr.indices[tree.up[v]]] += carried[v]


@kernel
def _move_root_to_centroid(metric: Metric, tree: RootedTree) -> None:
    """Turn round each edge that carries over half of the mass, so that it carries the rest."""
    up, carried = tree.up, tree.carried
    for v in tree.order[1:]:
        if carried[v] > 0.5 and up[metric.csr.indices[up[v]]] < 0:
            root = metric.csr.indices[up[v]]
            up[root], carried[root] = metric.mirror[up[v]], max(1 - carried[v], 0.0)
            up[v] = -1


@kernel
def _assess(metric: Metric, tree: RootedTree) -> tuple[float, float, float]:
    """Return how far the mass travels in all, the greatest load over weight, and that load."""
    travel, width, load = 0.0, 1e-200, 1.0
    for v in range(len(tree.up)):
        if tree.up[v] >= 0:
            travel += tree.carried[v] * metric.lengths[tree.up[v]]
            if tree.carried[v] > width * metric.csr.weights[tree.up[v]]:
                width, load = tree.carried[v] / metric.csr.weights[tree.up[v]], tree.carried[v]
    return travel, width, load


@kernel
def _commit(metric: Metric, tree: RootedTree, batch: TreeBatch, row: int, step: float) -> None:
    """Record a tree, route its amount, and lengthen each edge by about exp(step * congestion)."""
    csr, lengths, places = metric.csr, metric.lengths, batch.places[row]
    for v in range(len(places)):
        entry, places[v] = tree.up[v], 0
        if entry >= 0:
            places[v], mirror = entry - csr.indptr[v] + 1, metric.mirror[entry]
            added = batch.amounts[row] * tree.carried[v] / csr.weights[entry]
            batch.congestion[min(entry, mirror)] += added
            lengths[entry] *= 1 + step * added * (1 + step * added / 2)
            lengths[mirror] = lengths[entry]


@kernel
def route_batch(
    metric: Metric, tree: RootedTree, batch: TreeBatch, statistics: TreeStatistics, step: float
) -> None:
    """Grow a tree from each of the batch's roots, and route along it.

    A tree with an amount keeps its root. Any other is turned toward its centroid, and gets the
    amount that just fills an edge, or nothing if it is a probe whose mass travels too far.
    """
    scales, remoteness = statistics
    for row in range(len(batch.roots)):
        grow_tree(metric, tree, batch.roots[row], batch.roots[:0])
        _gather(metric, tree, _CROWDING * step / scales[_LOAD])
        free = batch.amounts[row] == 0
        if free:
            _move_root_to_centroid(metric, tree)
        travel, width, load = _assess(metric, tree)
        if batch.probes[row]:
            for v in range(len(remoteness)):
                remoteness[v] = _FADING * remoteness[v] + tree.distance[v]
            if travel > _DETOUR * scales[_TRAVEL]:
                continue
        if free:
            batch.amounts[row] = 1 / width
        scales[_TRAVEL], scales[_LOAD] = travel, 1 / (0.8 / scales[_LOAD] + 0.2 / load)
        scales[_ADDED] = max(scales[_ADDED], batch.amounts[row] * width)
        _commit(metric, tree, batch, row, step / scales[_ADDED])
