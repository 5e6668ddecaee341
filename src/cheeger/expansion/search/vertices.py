"""The search for a set with few outside neighbours.

A set grows from one vertex, and each neighbour either joins it or is barred for good. The barred
neighbours, and those for which the set has no room, are the least that any completion costs. Each
one that joins also brings new neighbours, so the bound looks one step further. Sets are bit masks.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from cheeger.core.adjacency import to_matrix
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.types import Indices, Integers, Mask
from cheeger.expansion.search.subtrees import FREE, INSIDE, OUTSIDE, Prefixes
from cheeger.expansion.search.tree import SearchTree, Task
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.leaders import Leaders
from cheeger.proofs.search.neighbours import Sizes, either_side, growth_order, has_room, whole_sizes
from cheeger.proofs.symmetry import Permutations

Bits: TypeAlias = NDArray[np.int64]

_IN, _OUT, _REACHED = range(3)  # the masks of a node; the last has the set and its neighbours
_DEAREST = 15  # halves of a new neighbour: a vertex that brings more counts as if it brought these


class _BitGraph(NamedTuple):
    """The neighbours of each vertex, the terminals, and all the vertices."""

    neighbours: Bits
    terminals: Bits
    everyone: Bits


class VertexTree(SearchTree):
    """All the sets of a graph, measured by their outside neighbours, for ratios up to `ceiling`."""

    def __init__(self, problem: ExpansionProblem, ceiling: Fraction) -> None:
        self.problem, self._ceiling = problem, ceiling
        neighbours = _packed(to_matrix(problem.csr).astype(np.bool_).toarray())
        counted = problem.counted
        self._graph = _BitGraph(neighbours, _packed(counted), _packed(np.ones_like(counted)))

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
        sizes = whole_sizes(self.problem, bound, size, self._ceiling)
        return partial(_search_subtrees, self.problem, self._graph, sizes, size)


def _packed(marks: Mask) -> Bits:
    padded = np.zeros((*marks.shape[:-1], -(-marks.shape[-1] // 64) * 64), np.bool_)
    padded[..., : marks.shape[-1]] = marks
    return np.packbits(padded, axis=-1, bitorder="little").view(np.int64)


def _unpacked(bits: Bits, n: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=n, bitorder="little").view(np.bool_)


def _possible(leaders: Leaders, order: Indices, subtrees: Prefixes) -> Mask:
    return leaders.possible(subtrees[:, order])


def _search_subtrees(
    problem: ExpansionProblem,
    graph: _BitGraph,
    sizes: Sizes,
    size: int | None,
    hand: tuple[Prefixes, int],
) -> tuple[Mask | None, Prefixes, int]:
    (pending, allowance), n = hand, len(sizes.steps)
    stack = np.zeros((len(pending) + n + 1, 3, len(graph.everyone)), np.int64)
    stack[: len(pending), :_REACHED] = _packed(pending[::-1, None] == [[INSIDE], [OUTSIDE]])
    found, depth, work = _find_set(graph, sizes, size is None, stack, len(pending), allowance)
    inside, outside = _unpacked(stack[:depth], n)[::-1, :_REACHED].swapaxes(0, 1)
    left = np.where(inside, INSIDE, np.where(outside, OUTSIDE, FREE)).astype(np.uint8)
    sides = either_side(problem, _unpacked(stack[found, _IN], n), size) if found >= 0 else []
    values = [(value, side) for side in sides if (value := problem.value(side)) is not None]
    return min(values, key=lambda pair: pair[0])[1] if values else None, left, work


@kernel
def _find_set(
    graph: _BitGraph, sizes: Sizes, any_size: bool, stack: Bits, depth: int, allowance: int
) -> tuple[int, int, int]:
    """Pop and branch until a row of the stack holds a set sought. Return that row first, or -1."""
    words, masses = stack.shape[2], np.zeros(len(stack), np.int64)
    for top in range(depth):
        masses[top] = _resume(graph, sizes, stack, top)
    shared, tally = np.zeros((3, words), np.int64), np.zeros(_DEAREST + 1, np.int64)
    found, work = -1, 0
    while depth > 0 and work < allowance and found < 0:
        top, work = depth - 1, work + 1 + words // 2
        size, neighbours, barred, waiting = masses[top], 0, 0, 0
        for w in range(words):
            beside, out = stack[top, _REACHED, w] & ~stack[top, _IN, w], stack[top, _OUT, w]
            neighbours, barred = neighbours + _count(beside), barred + _count(beside & out)
            waiting += _count(beside & ~out & graph.terminals[w])
        if sizes.needed[neighbours] <= size <= sizes.most[neighbours]:
            found = top
        vertex = -1
        if has_room(sizes, size, barred, waiting):
            vertex = _survey(graph, stack, top, shared, tally)
            hopeful = _may_grow(sizes, size, barred + waiting, tally)
            if not hopeful or (any_size and not sizes.together and _is_enclosed(graph, stack, top)):
                vertex = -1
            elif vertex < 0:
                vertex = _far_vertex(graph, stack, top, sizes.together and size > 0)
        if vertex < 0:
            depth -= 1
            continue
        for w in range(words):
            for mask in range(3):
                stack[depth, mask, w] = stack[top, mask, w]
        stack[top, _OUT, vertex >> 6] |= 1 << (vertex & 63)
        _join(graph, stack, depth, vertex)
        masses[depth] = size + sizes.steps[vertex]
        depth += 1
    return found, depth, work


@inline_kernel
def _count(word: int) -> int:
    """Count the bits. The compiler knows the pattern, and makes it one instruction."""
    word -= word >> 1 & 0x5555555555555555
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333)
    return (word + (word >> 4) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@inline_kernel
def _join(graph: _BitGraph, stack: Bits, top: int, v: int) -> None:
    stack[top, _IN, v >> 6] |= 1 << (v & 63)
    for w in range(stack.shape[2]):
        stack[top, _REACHED, w] |= graph.neighbours[v, w] | stack[top, _IN, w]


@kernel
def _resume(graph: _BitGraph, sizes: Sizes, stack: Bits, top: int) -> int:
    """Mark what a node's set reaches, and return its size."""
    size = 0
    for v in range(len(sizes.steps)):
        if stack[top, _IN, v >> 6] >> (v & 63) & 1:
            _join(graph, stack, top, v)
            size += sizes.steps[v]
    return size


@inline_kernel
def _survey(graph: _BitGraph, stack: Bits, top: int, shared: Bits, tally: Integers) -> int:
    """Return the open neighbour that would bring most new ones, or -1.

    Tally the open terminals by the halves that they bring: two for each new terminal that no other
    brings, and one for each that a single other does.
    """
    words, best, most = stack.shape[2], -1, -1
    for w in range(words):
        shared[0, w] = shared[1, w] = shared[2, w] = 0
    for halves in range(len(tally)):
        tally[halves] = 0
    for tallying in (False, True):
        for word in range(words):
            left = stack[top, _REACHED, word] & ~stack[top, _IN, word] & ~stack[top, _OUT, word]
            while left:
                v, left, score, halves = 64 * word + trailing_zeros(left), left & left - 1, 0, 0
                for w in range(words):
                    new = graph.neighbours[v, w] & ~stack[top, _REACHED, w]
                    if tallying:
                        score += _count(new) + _count(new & stack[top, _OUT, w])
                        new &= graph.terminals[w]
                        halves += _count(new & ~shared[1, w]) + _count(new & ~shared[2, w])
                    else:
                        shared[2, w] |= shared[1, w] & new
                        shared[1, w] |= shared[0, w] & new
                        shared[0, w] |= new
                if tallying:
                    tally[min(halves, _DEAREST)] += graph.terminals[word] >> (v & 63) & 1
                    best, most = (v, score) if score > most else (best, most)
    return best


@inline_kernel
def _may_grow(sizes: Sizes, size: int, neighbours: int, tally: Integers) -> bool:
    """Say whether there is room once some of the open terminals have joined, the cheapest first."""
    brought = 0
    for halves in range(len(tally)):
        for _ in range(tally[halves]):
            if has_room(sizes, size, neighbours, (brought + 1) >> 1):
                return True
            size, neighbours, brought = size + sizes.lightest, neighbours - 1, brought + halves
    return has_room(sizes, size, neighbours, (brought + 1) >> 1)


@inline_kernel
def _is_enclosed(graph: _BitGraph, stack: Bits, top: int) -> bool:
    """Say whether a barred neighbour touches nothing beyond: it might as well have joined."""
    for word in range(stack.shape[2]):
        left = stack[top, _REACHED, word] & stack[top, _OUT, word]
        while left:
            v, left, beyond = 64 * word + trailing_zeros(left), left & left - 1, 0
            for w in range(stack.shape[2]):
                beyond |= graph.neighbours[v, w] & ~stack[top, _REACHED, w]
            if not beyond:
                return True
    return False


@kernel
def _far_vertex(graph: _BitGraph, stack: Bits, top: int, only_near: bool) -> int:
    """Return the free vertex that would bring most new neighbours, or -1.

    Parts of a set that share no neighbour are sets of their own, and one is as good as the whole.
    So a set may need to grow `only_near` its barred neighbours.
    """
    best, most = -1, -1
    for word in range(stack.shape[2]):
        left = graph.everyone[word] & ~stack[top, _REACHED, word] & ~stack[top, _OUT, word]
        while left:
            v, left, score, near = 64 * word + trailing_zeros(left), left & left - 1, 0, 0
            for w in range(stack.shape[2]):
                new = graph.neighbours[v, w] & ~stack[top, _REACHED, w]
                score += _count(new) + _count(new & stack[top, _OUT, w])
                near |= graph.neighbours[v, w] & stack[top, _REACHED, w]
            if score > most and (near or not only_near):
                best, most = v, score
    return best
