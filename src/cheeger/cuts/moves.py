"""Local search for a cut's ratio, by passes of single moves (Fiduccia and Mattheyses)."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.cuts.heap import Heap, empty_heap, pop, push
from cheeger.cuts.sweep import Cut

_PASSES = 12


class _Split(NamedTuple):
    """A cut under repair. `rise` is what moving each vertex would add to its weight."""

    masses: Floats
    side: Mask
    rise: Floats
    on_boundary: Mask  # or once was
    moved: Mask
    history: Indices
    totals: Floats  # the mass outside `side`, the mass inside, the cut's weight
    least_mass: float


def improve_by_moves(
    csr: Csr, masses: Floats, side: Mask, least_mass: float = 0.0, run: Run | None = None
) -> Cut:
    """Lower cut / min(mass, rest), crossing stretches of worse cuts on the way.

    While a side is lighter than `least_mass`, the ratio is multiplied by a growing penalty.
    """
    n = len(masses)
    split = _Split(
        masses,
        side.copy(),
        np.empty(n),
        np.zeros(n, np.bool_),
        np.zeros(n, np.bool_),
        np.empty(n, np.int32),
        np.zeros(3),
        float(least_mass),
    )
    room = n + len(csr.indices) // 2
    heaps, sizes = (empty_heap(room), empty_heap(room)), np.zeros(2, np.int64)
    ratio = _measure(csr, split)
    for _ in range(_PASSES):
        if run is not None and run.expired:
            break
        before, ratio = ratio, _one_pass(csr, split, heaps, sizes, 50 + 4 * math.isqrt(n))
        if not ratio < before * (1 - 1e-4):
            break
    return Cut(split.side, ratio)


@kernel
def _ratio(cut: float, one: float, other: float, least_mass: float) -> float:
    smaller = min(one, other)
    if not smaller > 1e-14 * (one + other):
        return math.inf
    return max(cut, 0.0) / smaller * max(1.0, least_mass / smaller) ** 2


@kernel
def _measure(csr: Csr, split: _Split) -> float:
    side, totals = split.side, split.totals
    for v in range(len(side)):
        across = within = 0.0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            crosses = side[csr.indices[entry]] != side[v]
            across += csr.weights[entry] * crosses
            within += csr.weights[entry] * (not crosses)
        split.rise[v], split.on_boundary[v] = within - across, across > 0
        totals[1 * side[v]] += split.masses[v]
        totals[2] += across / 2
    return _ratio(totals[2], totals[0], totals[1], split.least_mass)


@kernel
def _move(csr: Csr, split: _Split, v: int) -> None:
    side, rise, totals = split.side, split.rise, split.totals
    totals[1 * side[v]] -= split.masses[v]
    totals[1 - side[v]] += split.masses[v]
    totals[2] += rise[v]
    side[v], rise[v] = not side[v], -rise[v]
    for entry in range(csr.indptr[v], csr.indptr[v + 1]):
        u = csr.indices[entry]
        rise[u] += csr.weights[entry] * (2 if side[u] == side[v] else -2)
        split.on_boundary[u] = True


@kernel
def _key(split: _Split, v: int, price: float) -> float:
    """Return the change in cut - price * mass(side) from moving v."""
    return split.rise[v] + (price if split.side[v] else -price) * split.masses[v]


@kernel
def _best_move(split: _Split, heaps: tuple[Heap, Heap], sizes: Integers, price: float) -> int:
    """Return the better of the two sides' first vertices, or -1."""
    totals, best, least = split.totals, -1, math.inf
    for home in range(2):
        keys, vertices = heap = heaps[home]
        while sizes[home] and (
            split.moved[vertices[0]] or keys[0] != _key(split, vertices[0], price)
        ):
            sizes[home] = pop(heap, sizes[home])
        if sizes[home]:
            v = vertices[0]
            left, joined = totals[home] - split.masses[v], totals[1 - home] + split.masses[v]
            ratio = _ratio(totals[2] + split.rise[v], left, joined, split.least_mass)
            if ratio < least:
                best, least = v, ratio
    return best


@kernel
def _one_pass(
    csr: Csr, split: _Split, heaps: tuple[Heap, Heap], sizes: Integers, patience: int
) -> float:
    """Move each vertex at most once, best first, then go back to the best cut on the way."""
    side, totals = split.side, split.totals
    least = _ratio(totals[2], totals[0], totals[1], split.least_mass)
    price = totals[2] / min(totals[0], totals[1]) if least < math.inf else 0.0
    price *= (totals[0] - totals[1]) / (totals[0] + totals[1])
    sizes[0] = sizes[1] = 0
    count = kept = 0
    for v in range(len(side)):
        split.moved[v], home = False, 1 * side[v]
        if split.on_boundary[v]:
            sizes[home] = push(heaps[home], sizes[home], _key(split, v, price), v)
    while count - kept < patience:
        v = _best_move(split, heaps, sizes, price)
        if v < 0:
            break
        _move(csr, split, v)
        split.moved[v], split.history[count] = True, v
        count += 1
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            if not split.moved[u]:
                home = 1 * side[u]
                sizes[home] = push(heaps[home], sizes[home], _key(split, u, price), u)
        ratio = _ratio(totals[2], totals[0], totals[1], split.least_mass)
        if ratio < least:
            least, kept = ratio, count
    for place in range(kept, count):
        _move(csr, split, split.history[place])
    return least
