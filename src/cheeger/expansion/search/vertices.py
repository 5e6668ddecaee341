"""The search for a set with few outside neighbours.

A set grows from one vertex, and each neighbour either joins it or is barred for good. The bound
packs disjoint paths from the open neighbours: each joins whole, or costs one more neighbour. Sets
are bit masks.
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
from cheeger.proofs.search.neighbours import Sizes, either_side, growth_order, whole_sizes
from cheeger.proofs.symmetry import Permutations

Bits: TypeAlias = NDArray[np.int64]

_IN, _OUT, _REACHED = range(3)  # the masks of a node; the last has the set and its neighbours
_PATH_EDGES = 12  # longer paths rule out a little more, and take longer to find


class _BitGraph(NamedTuple):
    """The neighbours of each vertex, and all the vertices."""

    neighbours: Bits
    everyone: Bits


class VertexTree(SearchTree):
    """All the sets of a graph, measured by their outside neighbours, for ratios up to `ceiling`."""

    def __init__(self, problem: ExpansionProblem, ceiling: Fraction) -> None:
        self.problem, self._ceiling = problem, ceiling
        neighbours = _packed(to_matrix(problem.csr).astype(np.bool_).toarray())
        self._graph = _BitGraph(neighbours, _packed(np.ones_like(problem.counted)))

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
    unused, ends, weights = np.zeros((3, len(sizes.steps)), np.int64)
    found, work = -1, 0
    while depth > 0 and work < allowance and found < 0:
        top, work = depth - 1, work + 1 + words // 2
        size, neighbours, barred = masses[top], 0, 0
        for w in range(words):
            beside, out = stack[top, _REACHED, w] & ~stack[top, _IN, w], stack[top, _OUT, w]
            neighbours, barred = neighbours + _count(beside), barred + _count(beside & out)
        if sizes.needed[neighbours] <= size <= sizes.most[neighbours]:
            found = top
        vertex = -1
        if size <= sizes.most[barred]:
            vertex = _open_neighbours(graph, stack, top, ends)
            if size > sizes.most[neighbours]:
                _pack_paths(graph, sizes, stack, top, neighbours - barred, unused, ends, weights)
                vertex = vertex if _may_grow(sizes, size, neighbours, barred, weights) else -1
            elif vertex < 0 and (
                sizes.together or not (any_size and _is_enclosed(graph, stack, top))
            ):
                _bar_dear_vertices(graph, sizes, stack, top, size, barred)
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
def _open_neighbours(graph: _BitGraph, stack: Bits, top: int, listed: Integers) -> int:
    """List the open neighbours. Return the one that would bring most new ones, or -1."""
    count, best, most = 0, -1, -1
    for word in range(stack.shape[2]):
        left = stack[top, _REACHED, word] & ~stack[top, _IN, word] & ~stack[top, _OUT, word]
        while left:
            v, left, score = 64 * word + trailing_zeros(left), left & left - 1, 0
            for w in range(stack.shape[2]):
                new = graph.neighbours[v, w] & ~stack[top, _REACHED, w]
                score += _count(new) + _count(new & stack[top, _OUT, w])
            listed[count], count = v, count + 1
            best, most = (v, score) if score > most else (best, most)
    return best


@inline_kernel
def _pack_paths(
    graph: _BitGraph,
    sizes: Sizes,
    stack: Bits,
    top: int,
    count: int,
    unused: Bits,
    ends: Integers,
    weights: Integers,
) -> None:
    """Extend a path from each of the first `ends`, in turn, and weigh them.

    One that meets a barred vertex cannot join, so it weighs more than any set.
    """
    for w in range(stack.shape[2]):
        unused[w] = ~stack[top, _REACHED, w]
    for path in range(count):
        weights[path] = sizes.steps[ends[path]]
    for _ in range(_PATH_EDGES):
        for path in range(count - 1, -1, -1):
            end, weight, going = ends[path], weights[path], False
            for w in range(stack.shape[2]):
                onward = graph.neighbours[end, w] & unused[w]
                if onward:
                    barred = onward & stack[top, _OUT, w]
                    onward = barred if barred else onward
                    end, going = 64 * w + trailing_zeros(onward), not barred
                    unused[w] ^= onward & -onward
                    weight = sizes.most[0] + 1 if barred else weight + sizes.steps[end]
                    break
            ends[path], weights[path] = end, weight
            if not going:
                count -= 1
                ends[path], weights[path], weights[count] = ends[count], weights[count], weight


@inline_kernel
def _may_grow(sizes: Sizes, size: int, neighbours: int, barred: int, weights: Integers) -> bool:
    """Say whether there is room once some of the paths have joined, the lightest first."""
    for left in range(neighbours - barred - 1, -1, -1):
        least = weights[left]
        for path in range(left):
            least, weights[path] = min(least, weights[path]), max(least, weights[path])
        size += least
        if not sizes.most[barred + left] < size <= sizes.most[barred]:
            return bool(size <= sizes.most[barred])
    return False


@kernel
def _bar_dear_vertices(
    graph: _BitGraph, sizes: Sizes, stack: Bits, top: int, size: int, barred: int
) -> None:
    """Bar each far vertex that would bring too many barred neighbours, until none is left."""
    again = True
    while again:
        again = False
        for word in range(stack.shape[2]):
            left = graph.everyone[word] & ~stack[top, _REACHED, word] & ~stack[top, _OUT, word]
            while left:
                v, left, cost = 64 * word + trailing_zeros(left), left & left - 1, barred
                for w in range(stack.shape[2]):
                    cost += _count(
                        graph.neighbours[v, w] & ~stack[top, _REACHED, w] & stack[top, _OUT, w]
                    )
                if size + sizes.steps[v] > sizes.most[cost]:
                    stack[top, _OUT, word] |= 1 << (v & 63)
                    again = True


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
