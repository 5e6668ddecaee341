"""Approximate Cholesky factors of L + diag(shift).

Eliminating a vertex joins its neighbours in a clique. We put a random tree with the same expected
Laplacian in the clique's place, so the graph never gains edges. Nothing is subtracted, so weights
of any range keep their accuracy.

References
----------
R. Kyng and S. Sachdeva, Approximate Gaussian elimination for Laplacians, FOCS 2016.
"""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.linalg.buckets import Buckets, buckets_for, move, pop_least
from cheeger.linalg.lanes import load, store, zero
from cheeger.linalg.pacing import Pacer

_ENTRIES_AT_ONCE = 1 << 19
_GOLDEN = (5**0.5 - 1) / 2


class Factor(NamedTuple):
    """Step i eliminates ``order[i]``, and hands `shares` of its right-hand side to `heirs`."""

    order: Indices
    inverse_pivots: Floats
    starts: Integers
    heirs: Indices
    shares: Floats


class _Remainder(NamedTuple):
    """The graph still to be eliminated, as linked lists of half-edges.

    Half-edge h belongs to edge h // 2, which is dead once its weight is 0. It points at
    ``links[2h]``, and ``links[2h + 1]`` follows it in its list.
    """

    first: Indices
    links: Indices
    weights: Floats
    shift: Floats
    degrees: Indices


class _Star(NamedTuple):
    """The neighbours of one vertex: a half-edge to each, its weight, and running sums of those."""

    place: Indices
    halves: Indices
    weights: Floats
    sums: Floats


def approximate_cholesky(csr: Csr, shift: Floats, seed: int, pacer: Pacer) -> Factor:
    """Eliminate every vertex, least degree first."""
    n, entries = len(shift), len(csr.indices)
    links = np.empty(2 * entries, np.int32)
    rest = _Remainder(
        np.full(n, -1, np.int32), links, np.empty(entries // 2), shift.copy(), np.diff(csr.indptr)
    )
    _link(csr, rest)
    queue = buckets_for(rest.degrees)
    star = _Star(np.full(n, -1, np.int32), np.empty(n, np.int32), np.empty(n), np.empty(n))
    room = 2 * entries + n + _ENTRIES_AT_ONCE
    factor = Factor(
        np.empty(n, np.int32),
        np.empty(n),
        np.zeros(n + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
    )
    draws = np.random.default_rng(seed).random(n)
    step = 0
    while step < n:
        if factor.starts[step] + n + _ENTRIES_AT_ONCE > len(factor.heirs):
            used = factor.starts[step]
            factor = factor._replace(
                heirs=_doubled(factor.heirs, used), shares=_doubled(factor.shares, used)
            )
        before, step = step, _eliminate(rest, queue, star, factor, draws, step)
        pacer.spend(40 * int(factor.starts[step] - factor.starts[before]))
    return factor


def _doubled(array: np.ndarray, used: int) -> np.ndarray:
    larger = np.empty(2 * len(array), array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel
def _link(csr: Csr, rest: _Remainder) -> None:
    half = 0
    for v in range(len(rest.first)):
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            if v < u:
                rest.weights[half // 2] = csr.weights[entry]
                rest.links[2 * half], rest.links[2 * half + 1] = u, rest.first[v]
                rest.links[2 * half + 2], rest.links[2 * half + 3] = v, rest.first[u]
                rest.first[v], rest.first[u] = half, half + 1
                half += 2


@kernel
def _eliminate(
    rest: _Remainder, queue: Buckets, star: _Star, factor: Factor, draws: Floats, step: int
) -> int:
    """Eliminate vertices from `step` on for a short while, and return the next step."""
    entry = factor.starts[step]
    stop = entry + _ENTRIES_AT_ONCE
    while step < len(draws) and entry < stop:
        v = pop_least(queue)
        size = _gather(rest, v, star)
        _sort(star, size)
        total = 0.0
        for i in range(size):
            total += star.weights[i]
            star.sums[i] = total
        pivot = total + rest.shift[v]
        # Only the last vertex of a component with no shift has no pivot. It is held at 0.
        inverse = 1 / pivot if pivot > 0 else 0.0
        for i in range(size):
            u, share = rest.links[2 * star.halves[i]], star.weights[i] * inverse
            factor.heirs[entry], factor.shares[entry] = u, share
            rest.shift[u] += share * rest.shift[v]
            star.place[u] = -1
            entry += 1
        _join(rest, star, size, inverse, draws[step])
        for slot in range(entry - size, entry):
            move(queue, factor.heirs[slot], rest.degrees[factor.heirs[slot]])
        factor.order[step], factor.inverse_pivots[step] = v, inverse
        step += 1
        factor.starts[step] = entry
    return step


@kernel
def _gather(rest: _Remainder, v: int, star: _Star) -> int:
    """Take out the edges of `v`, merging parallel ones, and count its neighbours."""
    size, half = 0, rest.first[v]
    while half >= 0:
        weight, u = rest.weights[half >> 1], rest.links[2 * half]
        if weight > 0:
            rest.weights[half >> 1] = 0.0
            rest.degrees[u] -= 1
            if star.place[u] < 0:
                star.place[u], star.halves[size], star.weights[size] = size, half, weight
                size += 1
            else:
                star.weights[star.place[u]] += weight
        half = rest.links[2 * half + 1]
    return size


@kernel
def _sort(star: _Star, size: int) -> None:
    """Put the lightest neighbours first, by Shell's method."""
    gap = 1
    while 9 * gap < size:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, size):
            half, weight, j = star.halves[i], star.weights[i], i
            while j >= gap and star.weights[j - gap] > weight:
                star.halves[j], star.weights[j] = star.halves[j - gap], star.weights[j - gap]
                j -= gap
            star.halves[j], star.weights[j] = half, weight
        gap //= 3


@kernel
def _join(rest: _Remainder, star: _Star, size: int, inverse_pivot: float, draw: float) -> None:
    """Tie each neighbour to one heavier neighbour, chosen in proportion to its weight."""
    for i in range(size - 1):
        heavier = star.sums[size - 1] - star.sums[i]
        # Each draw is uniform, and together they spread evenly, which lowers the variance.
        draw += _GOLDEN
        draw -= draw >= 1
        mark, low, high = star.sums[i] + draw * heavier, i + 1, size - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if star.sums[middle] < mark else (low, middle)
        # The edge to neighbour i stays in that neighbour's list, and its other end moves.
        half, partner = star.halves[i], rest.links[2 * star.halves[low]]
        rest.weights[half >> 1] = star.weights[i] * (heavier * inverse_pivot)
        rest.links[2 * (half ^ 1)] = partner
        rest.links[2 * half + 1], rest.first[partner] = rest.first[partner], half
        rest.degrees[partner] += 1
        rest.degrees[rest.links[2 * half]] += 1


@kernel
def substitute(factor: Factor, x: Floats, energy: Floats) -> None:
    """Solve with the factor in place, and set `energy` to (old x)ᵀ(new x)."""
    order, inverse_pivots, starts, heirs, shares = factor
    total, entry = zero(x), 0
    for step in range(len(order)):
        here, end = load(x, load(order, step)), load(starts, step + 1)
        while entry < end:
            heir = load(heirs, entry)
            store(x, heir, load(x, heir) + load(shares, entry) * here)
            entry += 1
        total += load(inverse_pivots, step) * here * here
    for step in range(len(order) - 1, -1, -1):
        v, start = load(order, step), load(starts, step)
        here = load(inverse_pivots, step) * load(x, v)
        while entry > start:
            entry -= 1
            here += load(shares, entry) * load(x, load(heirs, entry))
        store(x, v, here)
    store(energy, 0, total)
