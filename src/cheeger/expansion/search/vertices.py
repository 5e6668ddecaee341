"""The search for a set with few outside neighbours.

A set grows from one vertex, and each neighbour either joins it or is barred for good. The barred
neighbours, and those for which the set has no room, are the least that any completion costs.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices, Integers, Mask
from cheeger.expansion.search.subtrees import FREE, INSIDE, OUTSIDE, Prefixes
from cheeger.expansion.search.tree import SearchTree, Task
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.leaders import Leaders
from cheeger.proofs.search.neighbours import Sizes, growth_order, whole_sizes
from cheeger.proofs.symmetry import Permutations

_NEIGHBOUR, _BARRED = 3, 4  # as FREE and OUTSIDE, but next to the set
_SIDES = np.array([OUTSIDE, INSIDE, FREE, FREE, OUTSIDE], np.uint8)


class _NeighbourLimits(NamedTuple):
    """A set with k outside neighbours is sought if its size is at least ``needed[k]``."""

    csr: Csr
    sizes: Sizes
    needed: Integers


class VertexTree(SearchTree):
    """All the sets of a graph, measured by their outside neighbours."""

    def __init__(self, problem: ExpansionProblem) -> None:
        self.problem = problem

    def root(self) -> Prefixes:
        """Return the tree in which no vertex is decided."""
        return np.full((1, len(self.problem.counted)), FREE, np.uint8)

    def break_symmetry(self, symmetries: Permutations) -> None:
        """Seek only the leaders, in about the order in which a set grows."""
        order = growth_order(self.problem.csr)
        leaders = Leaders(self.problem, symmetries, order, False)
        self.symmetries, self.sieve = symmetries, partial(_possible, leaders, order)

    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that looks in some subtrees for a set below `bound`."""
        target = _NeighbourLimits(self.problem.csr, *whole_sizes(self.problem, bound, size))
        return partial(_search_subtrees, target, size is None)


def _possible(leaders: Leaders, order: Indices, subtrees: Prefixes) -> Mask:
    return leaders.possible(_SIDES[subtrees[:, order]])


def _search_subtrees(
    target: _NeighbourLimits, in_one_piece: bool, hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    pending, allowance = hand
    n = pending.shape[1]
    stack = np.concatenate([pending[::-1], np.empty((n + 1, n), np.uint8)])
    found, depth, work = _find_set(target, in_one_piece, stack, len(pending), allowance)
    return stack[found] == INSIDE if found >= 0 else None, stack[:depth][::-1].copy(), work


@kernel
def _find_set(
    target: _NeighbourLimits, in_one_piece: bool, stack: Prefixes, depth: int, allowance: int
) -> tuple[int, int, int]:
    """Pop and branch until a row of the stack holds a set sought. Return that row first, or -1."""
    found, work, most = -1, 0, target.sizes.most
    while depth > 0 and work < allowance and found < 0:
        work += 1 + len(target.csr.indices) // 256
        node = stack[depth - 1]
        size, neighbours, barred, waiting = _count(target, node)
        if target.needed[neighbours + barred] <= size <= most:
            found = depth - 1
        forced = barred + max(0, waiting - max(0, most - size) // target.sizes.lightest)
        hopeless = size > most or target.needed[forced] > most
        vertex = -1 if hopeless else _next_vertex(target, node, in_one_piece and size > 0)
        if vertex < 0:
            depth -= 1
        else:
            _branch(target.csr, node, stack[depth], vertex)
            depth += 1
    return found, depth, work


@kernel
def _count(target: _NeighbourLimits, node: Prefixes) -> tuple[int, int, int, int]:
    """Return the set's size, its open and barred neighbours, and the open terminals."""
    size = neighbours = barred = waiting = 0
    for v in range(len(node)):
        size += (node[v] == INSIDE) * target.sizes.steps[v]
        neighbours += node[v] == _NEIGHBOUR
        barred += node[v] == _BARRED
        waiting += (node[v] == _NEIGHBOUR) & (target.sizes.steps[v] > 0)
    return size, neighbours, barred, waiting


@kernel
def _next_vertex(target: _NeighbourLimits, node: Prefixes, only_near: bool) -> int:
    """Choose the open neighbour that would bring most new ones, or else a free vertex, or -1.

    Parts of a set that share no neighbour are sets of their own, and one is as good as the whole.
    So where any size will do, a set need only grow to vertices beside its barred neighbours.
    """
    csr = target.csr
    for state in (_NEIGHBOUR, FREE):
        best, most = -1, -1
        for v in range(len(node)):
            if node[v] == state:
                fresh, near = 0, state == _NEIGHBOUR or not only_near
                for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                    other = node[csr.indices[entry]]
                    fresh += (other == FREE) + 2 * (other == OUTSIDE)
                    near |= other == _BARRED
                if near and fresh > most:
                    best, most = v, fresh
        if best >= 0:
            break
    return best


@kernel
def _branch(csr: Csr, without: Prefixes, joined: Prefixes, vertex: int) -> None:
    """Turn the node in `without` into its child that bars `vertex`, and write the other child."""
    for v in range(len(without)):
        joined[v] = without[v]
    without[vertex] = _BARRED if without[vertex] == _NEIGHBOUR else OUTSIDE
    joined[vertex] = INSIDE
    for entry in range(csr.indptr[vertex], csr.indptr[vertex + 1]):
        u = csr.indices[entry]
        if joined[u] == FREE:
            joined[u] = _NEIGHBOUR
        elif joined[u] == OUTSIDE:
            joined[u] = _BARRED
