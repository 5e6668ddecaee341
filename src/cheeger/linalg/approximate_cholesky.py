"""Approximate Cholesky factors of L + diag(shift).

Eliminating a vertex joins its neighbours in a clique. In its place we put the triangle of the three
heaviest neighbours, and one random edge from each other neighbour, with the same expected
Laplacian. So the graph never gains edges. Nothing is subtracted, so weights of any range keep their
accuracy.

References
----------
R. Kyng and S. Sachdeva, Approximate Gaussian elimination for Laplacians, FOCS 2016.
"""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Pacer
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.linalg.panels import load, store, zero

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
    """The neighbours of one vertex: a half-edge to each, its weight, and running sums of those.

    `place` gives a vertex's position among them, or −1.
    """

    place: Indices
    halves: Indices
    weights: Floats
    sums: Floats


class _Sweep(NamedTuple):
    """One pass over the remaining vertices. Those that it spares gather at the front."""

    most_degree: int
    vertices: Indices
    draws: Floats


def approximate_cholesky(csr: Csr, shift: Floats, pacer: Pacer) -> Factor:
    """Eliminate every vertex, in sweeps that each take those of at most the median degree."""
    n, entries = len(shift), len(csr.indices)
    links = np.empty(2 * entries, np.int32)
    rest = _Remainder(
        np.full(n, -1, np.int32), links, np.empty(entries // 2), shift.copy(), np.diff(csr.indptr)
    )
    _link(csr, rest)
    star = _Star(np.full(n, -1, np.int32), np.empty(n, np.int32), np.empty(n), np.empty(n))
    room = 2 * entries + n + _ENTRIES_AT_ONCE
    factor = Factor(
        np.arange(n, dtype=np.int32),
        np.empty(n),
        np.zeros(n + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
    )
    draws = pacer.run.random().random(n)
    step = 0
    while step < n:
        degrees = rest.degrees[factor.order[step :: 1 + (n - step) // 1000]]
        sweep = _Sweep(int(np.sort(degrees)[len(degrees) // 2]), factor.order[step:].copy(), draws)
        cursor, spared = 0, 0
        while cursor < len(sweep.vertices):
            used = factor.starts[step]
            if used + n + _ENTRIES_AT_ONCE > len(factor.heirs):
                factor = factor._replace(
                    heirs=_doubled(factor.heirs, used), shares=_doubled(factor.shares, used)
                )
            step, cursor, spared = _sweep(rest, star, factor, sweep, step, cursor, spared)
            pacer.spend(40 * int(factor.starts[step] - used))
        factor.order[step:] = sweep.vertices[:spared]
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
def _sweep(
    rest: _Remainder,
    star: _Star,
    factor: Factor,
    sweep: _Sweep,
    step: int,
    cursor: int,
    spared: int,
) -> tuple[int, int, int]:
    """Go on with a sweep for a short while, and return the three counters."""
    stop = factor.starts[step] + _ENTRIES_AT_ONCE
    while cursor < len(sweep.vertices) and factor.starts[step] < stop:
        v = sweep.vertices[cursor]
        cursor += 1
        if rest.degrees[v] > sweep.most_degree:
            sweep.vertices[spared] = v
            spared += 1
            continue
        size = _gather(rest, v, star)
        _sort(star, size)
        _record(rest, star, size, factor, step, v)
        _join(rest, star, size, factor.inverse_pivots[step], sweep.draws[step])
        step += 1
    return step, cursor, spared


@kernel
def _gather(rest: _Remainder, v: int, star: _Star) -> int:
    """Take out the edges of `v`, merging parallel ones, and count its neighbours."""
    size, half = 0, rest.first[v]
    while half >= 0:
        weight, u = load(rest.weights, half >> 1), load(rest.links, 2 * half)
        if weight > 0:
            store(rest.weights, half >> 1, 0.0)
            rest.degrees[u] -= 1
            if star.place[u] < 0:
                star.place[u], star.halves[size], star.weights[size] = size, half, weight
                size += 1
            else:
                star.weights[star.place[u]] += weight
        half = load(rest.links, 2 * half + 1)
    return size


@kernel
def _sort(star: _Star, size: int) -> None:
    """Put the lightest neighbours first, by Shell's method."""
    _, halves, weights, _ = star
    gap = 1
    while 9 * gap < size:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, size):
            half, weight, j = load(halves, i), load(weights, i), i
            while j >= gap and load(weights, j - gap) > weight:
                store(halves, j, load(halves, j - gap))
                store(weights, j, load(weights, j - gap))
                j -= gap
            halves[j], weights[j] = half, weight
        gap //= 3


@kernel
def _record(rest: _Remainder, star: _Star, size: int, factor: Factor, step: int, v: int) -> None:
    """Write the factor's column for `v`, and pass its shift on to its neighbours."""
    total, start = 0.0, factor.starts[step]
    for i in range(size):
        total += star.weights[i]
        star.sums[i] = total
    # Only the last vertex of a component with no shift has no pivot. It is held at 0.
    shift = rest.shift[v]
    inverse = 1 / (total + shift) if total + shift > 0 else 0.0
    for i in range(size):
        u, share = load(rest.links, 2 * star.halves[i]), star.weights[i] * inverse
        factor.heirs[start + i], factor.shares[start + i], star.place[u] = u, share, -1
        if shift > 0:
            rest.shift[u] += share * shift
    factor.order[step], factor.inverse_pivots[step] = v, inverse
    factor.starts[step + 1] = start + size


@kernel
def _join(rest: _Remainder, star: _Star, size: int, inverse_pivot: float, draw: float) -> None:
    """Tie each neighbour to a heavier one, chosen in proportion to its weight."""
    _, halves, weights, sums = star
    for i in range(size - 3):
        heavier = sums[size - 1] - sums[i]
        # Each draw is uniform, and together they spread evenly, which lowers the variance.
        draw += _GOLDEN
        draw -= draw >= 1
        mark, chosen, choices = sums[i] + draw * heavier, i + 1, size - 1 - i
        while choices > 1:
            skip = choices >> 1
            chosen += skip * (load(sums, chosen + skip - 1) < mark)
            choices -= skip
        _tie(rest, halves[i], halves[chosen], weights[i] * (heavier * inverse_pivot))
    for i in range(max(size - 3, 0), size if size > 2 else size - 1):
        j = i + 1 if i + 1 < size else size - 3
        _tie(rest, halves[i], halves[j], weights[i] * (weights[j] * inverse_pivot))


@kernel
def _tie(rest: _Remainder, half: int, other: int, weight: float) -> None:
    """Revive the edge of `half`, between the vertices that `half` and `other` point at.

    It is still in the first one's list, so only its other end moves.
    """
    own, partner = load(rest.links, 2 * half), load(rest.links, 2 * other)
    store(rest.weights, half >> 1, weight)
    store(rest.links, 2 * (half ^ 1), partner)
    store(rest.links, 2 * half + 1, rest.first[partner])
    rest.first[partner] = half
    rest.degrees[partner] += 1
    rest.degrees[own] += 1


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
