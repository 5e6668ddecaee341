"""Lengths on the edges, and trees of shortest paths."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.heap import Heap, empty_heap, pop, push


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
