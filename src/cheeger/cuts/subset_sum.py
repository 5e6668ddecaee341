"""Meeting a balance exactly where masses differ: the number partitioning problem."""

import heapq

import numpy as np

from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.moves import rises_of
from cheeger.proofs.measures import subset_sums

ALL_TRIED = 36
"""Among so many numbers, all subsets are tried: half of them at a time (Horowitz and Sahni)."""

_MENDERS = 22  # vertices that may move to mend a balance


def most_even_split(numbers: list[int]) -> Mask:
    """Mark a subset with about half of the sum: the nearest, among at most `ALL_TRIED` numbers.

    Until so few are left, the two largest go to opposite sides, and their difference takes their
    place (Karmarkar and Karp).
    """
    heap, opposed = [(-number, item) for item, number in enumerate(numbers)], []
    heapq.heapify(heap)
    while len(heap) > ALL_TRIED:
        (larger, item), (smaller, other) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (larger - smaller, item))
        opposed.append((other, item))
    left = np.array([-number for number, _ in heap], np.int64 if sum(numbers) < 2**62 else object)
    first, second, half = *map(subset_sums, np.split(left, [len(left) // 2])), left.sum() // 2
    order = second.argsort(kind="stable")
    partners = order[second[order].searchsorted(half - first, "right") - 1]
    sums = first + second[partners]
    best = int(np.where(sums <= half, sums, -1).argmax())
    side = np.zeros(len(numbers), np.bool_)
    side[[item for _, item in heap]] = _members(best, int(partners[best]), len(left))
    for other, item in reversed(opposed):
        side[other] = not side[item]
    return side


def mend_balance(csr: Csr, masses: Floats, side: Mask, least_mass: float) -> Mask:
    """Move a few of the cheapest vertices so that both sides have `least_mass`, if any can."""
    rises = rises_of(csr, side)
    cheapest = np.lexsort((rises, masses == 0))
    menders = np.concatenate([cheapest[side[cheapest] == own][: _MENDERS // 2] for own in (0, 1)])
    halves = np.split(menders, [len(menders) // 2])
    gains, costs = (
        [subset_sums(values[half]) for half in halves]
        for values in (np.where(side, -masses, masses), rises)
    )
    order, mass = np.lexsort((costs[1], gains[1])), masses[side].sum() + gains[0]
    partners = order[gains[1][order].searchsorted(least_mass - mass).clip(max=len(order) - 1)]
    mass += gains[1][partners]
    lacking = np.maximum(least_mass - np.minimum(mass, masses.sum() - mass), 0)
    best = int(np.lexsort((costs[0] + costs[1][partners], lacking))[0])
    side = side.copy()
    side[menders] ^= _members(best, int(partners[best]), len(menders))
    return side


def _members(first: int, second: int, count: int) -> Mask:
    return (first | second << count // 2) >> np.arange(count) & 1 > 0
