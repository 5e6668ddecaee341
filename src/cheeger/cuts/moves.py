"""Local search for a cut, by passes of single moves (Fiduccia and Mattheyses).

Here and in the searches built on it, `least_mass` chooses the objective. If it is 0, that is the
ratio cut / min(mass, rest). Otherwise it is the cut's weight, with so much mass on each side.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.core.widening import unsigned, wide
from cheeger.cuts.heap import Heap, empty_heap, pop, push

Score: TypeAlias = tuple[float, float]
"""The mass that the lighter side lacks, and then the objective. Less is better."""

_PASSES = 12
_ALL_MOVABLE = 500  # vertices: up to here, those far from the cut are tried too
_TIE = 1e-11  # of an edge's weight: what each step takes from a key, so that the newest wins a tie
_DRIFT = 1e-13  # of the total: what rounding may take from a running sum of masses


class ScoredCut(NamedTuple):
    """A set of vertices, and how good a cut it is."""

    side: Mask
    score: Score


class _Split(NamedTuple):
    """A cut under repair.

    Attributes
    ----------
    rise, keys
        What moving each vertex would add to the cut's weight, and its newest key in a heap.
    movable, listed
        The vertices that are or once were at the cut, as a list and as a mask.
    totals
        The mass outside `side`, the mass inside, the cut's weight, and the length of `movable`.
    """

    masses: Floats
    side: Mask
    rise: Floats
    keys: Floats
    movable: Indices
    listed: Mask
    moved: Mask
    history: Indices
    totals: Floats
    least_mass: float


def improve_by_moves(
    csr: Csr,
    masses: Floats,
    side: Mask,
    least_mass: float = 0.0,
    run: Run | None = None,
    seed: int = 0,
) -> ScoredCut:
    """Lower a cut's score, crossing stretches of worse cuts on the way. `seed` breaks ties."""
    n = len(masses)
    (rise, keys), (movable, history) = np.empty((2, n)), np.empty((2, n), np.int32)
    listed, moved = np.zeros((2, n), np.bool_)
    side, totals, least = side.copy(), np.zeros(4), float(least_mass)
    split = _Split(masses, side, rise, keys, movable, listed, moved, history, totals, least)
    room = n + len(csr.indices) // 2
    heaps = empty_heap(room), empty_heap(room)
    score = _measure(csr, split, n <= _ALL_MOVABLE)
    for count in range(_PASSES):
        if run is not None and run.expired:
            break
        before, score = score, _one_pass(csr, split, heaps, seed + count)
        if score[0] and totals[3] < n:
            score = _measure(csr, split, True)
        elif not score < (before[0], before[1] * (1 - 1e-4)):
            break
    return ScoredCut(side, score)


def rises_of(csr: Csr, side: Mask) -> Floats:
    """Return what moving each vertex would add to the weight of a cut."""
    within = side[row_of_entries(csr)] == side[csr.indices]
    return row_sums(csr._replace(weights=np.where(within, csr.weights, -csr.weights)))


@kernel
def score_of(cut: float, one: float, other: float, least_mass: float) -> Score:
    """Return the score of a cut with this weight, and these masses on its sides."""
    smaller, drift = min(one, other), _DRIFT * (one + other)
    if least_mass:
        return max(least_mass - smaller, 0.0) * (least_mass - smaller > drift), max(cut, 0.0)
    return 0.0, max(cut, 0.0) / smaller if smaller > drift / 10 else math.inf


@kernel
def _measure(csr: Csr, split: _Split, all_movable: bool) -> Score:
    side, totals, count = split.side, split.totals, 0
    totals[0] = totals[1] = totals[2] = 0.0
    for v in range(len(side)):
        across = within = 0.0
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            crosses = side[unsigned(csr.indices[entry])] != side[v]
            across += csr.weights[entry] * crosses
            within += csr.weights[entry] * (not crosses)
        split.rise[v], split.listed[v] = within - across, all_movable or across > 0
        split.movable[count] = v
        count += split.listed[v]
        totals[1 * side[v]] += split.masses[v]
        totals[2] += across / 2
    totals[3] = count
    return score_of(totals[2], totals[0], totals[1], split.least_mass)


@inline_kernel
def _move(csr: Csr, split: _Split, v: int) -> None:
    side, rise, totals = split.side, split.rise, split.totals
    totals[1 * side[v]] -= split.masses[v]
    totals[1 - side[v]] += split.masses[v]
    totals[2] += rise[v]
    side[v], rise[v] = not side[v], -rise[v]
    for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
        u = unsigned(csr.indices[entry])
        rise[u] += csr.weights[entry] * (2 if side[u] == side[v] else -2)


@inline_kernel
def _enqueue(split: _Split, heap: Heap, size: int, v: int, price: float, bonus: float) -> int:
    """Push v, keyed by the change in cut - price * mass(side) from moving it."""
    key = split.rise[v] + (price if split.side[v] else -price) * split.masses[v] - bonus
    split.keys[v] = key
    return push(heap, size, key, wide(v))


@inline_kernel
def _without_stale(split: _Split, heap: Heap, size: int) -> int:
    keys, vertices = heap
    while size and (split.moved[vertices[0]] or keys[0] != split.keys[vertices[0]]):
        size = pop(heap, size)
    return size


@inline_kernel
def _better_move(split: _Split, outside: int, inside: int) -> int:
    """Choose between a vertex of each side. Any move may unbalance a cut, but no second one."""
    totals, masses, least_mass = split.totals, split.masses, split.least_mass
    if least_mass:
        if min(totals[0], totals[1]) < least_mass or split.rise[outside] == split.rise[inside]:
            return outside if totals[0] > totals[1] else inside
        return outside if split.rise[outside] < split.rise[inside] else inside
    joins, leaves = masses[outside], masses[inside]
    joined = score_of(totals[2] + split.rise[outside], totals[0] - joins, totals[1] + joins, 0.0)
    left = score_of(totals[2] + split.rise[inside], totals[0] + leaves, totals[1] - leaves, 0.0)
    return outside if joined[1] <= left[1] else inside


@kernel
def _roll_back(csr: Csr, split: _Split, kept: int, count: int) -> None:
    for place in range(count):
        split.moved[split.history[place]] = False
        if place >= kept:
            _move(csr, split, wide(split.history[place]))


@kernel
def _one_pass(csr: Csr, split: _Split, heaps: tuple[Heap, Heap], seed: int) -> Score:
    """Move each vertex at most once, best first, then go back to the best cut on the way."""
    side, totals, listed = split.side, split.totals, int(split.totals[3])
    least = score_of(totals[2], totals[0], totals[1], split.least_mass)
    price = 0.0 if split.least_mass or least[1] == math.inf else least[1]
    price *= (totals[0] - totals[1]) / (totals[0] + totals[1])
    tie = _TIE * abs(totals[2]) / max(listed, 1)
    outer, inner = heaps
    outers = inners = count = kept = wide(0)
    for place in range(listed):
        v = wide(split.movable[place])
        bonus = tie * (((v + 1) * (2 * seed + 1) * 40503 >> 5) & 1023)
        if side[v]:
            inners = _enqueue(split, inner, inners, v, price, bonus)
        else:
            outers = _enqueue(split, outer, outers, v, price, bonus)
    patience = min(30 + len(side) // 8, 100 + listed // 2)
    while count - kept < patience or least[0]:
        outers, inners = _without_stale(split, outer, outers), _without_stale(split, inner, inners)
        if outers and inners:
            v = _better_move(split, wide(outer.vertices[0]), wide(inner.vertices[0]))
        elif outers or inners:
            v = wide(outer.vertices[0] if outers else inner.vertices[0])
        else:
            break
        _move(csr, split, v)
        split.moved[v], split.history[count] = True, v
        count += 1
        bonus = tie * (1024 + count)
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            u = unsigned(csr.indices[entry])
            if not split.listed[u]:
                split.listed[u], split.movable[listed] = True, u
                listed += 1
            if split.moved[u]:
                continue
            if side[u]:
                inners = _enqueue(split, inner, inners, u, price, bonus)
            else:
                outers = _enqueue(split, outer, outers, u, price, bonus)
        score = score_of(totals[2], totals[0], totals[1], split.least_mass)
        if score < least:
            least, kept = score, count
    _roll_back(csr, split, kept, count)
    totals[3] = listed
    return least
