"""Sweep cuts: put the vertices in a line, and cut the line at its best place."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, tiered_kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices, Mask

ROWS_AHEAD = 6


class Cut(NamedTuple):
    """A set of vertices, and its cut weight over the smaller side's mass, in floating point."""

    side: Mask
    ratio: float


def sweep_cut(csr: Csr, masses: Floats, scores: Floats) -> Cut:
    """Return the best set of lowest-scoring vertices.

    If no such set has mass on both sides, the cut is empty and its ratio infinite.
    """
    return best_prefix(csr, masses, np.argsort(scores, kind="stable").astype(np.int32))


def best_prefix(csr: Csr, masses: Floats, order: Indices) -> Cut:
    """Return the best prefix of `order`, a permutation of the vertices, as `sweep_cut` does."""
    ordered = masses[order]
    smaller = np.minimum(ordered.cumsum(), np.append(ordered[:0:-1].cumsum()[::-1], 0.0))
    ratios = np.full(len(order), math.inf)
    with np.errstate(over="ignore"):
        np.divide(prefix_cuts(csr, order), smaller, out=ratios, where=smaller > 0)
    side, last = np.zeros(len(masses), np.bool_), int(ratios.argmin())
    side[order[: last + 1]] = ratios[last] < math.inf
    return Cut(side, float(ratios[last]))


def prefix_cuts(csr: Csr, order: Indices) -> Floats:
    """Return the weight that leaves ``order[:k + 1]`` for each k. `order` may omit vertices."""
    cuts = np.empty(len(order))
    _accumulate_cuts(csr, order, np.zeros(len(csr.indptr) - 1, np.bool_), cuts)
    return cuts


@inline_kernel
def prefetch_rows(csr: Csr, values: Floats, order: Indices, place: int, step: int) -> None:
    """Start loading the row, and its `values`, that a walk along `order` reaches `step` later."""
    if 0 <= place + 2 * step < len(order):
        prefetch(csr.indptr, order[place + 2 * step])
        start = csr.indptr[order[place + step]]
        prefetch(csr.indices, start)
        prefetch(values, start)


@tiered_kernel()
def _accumulate_cuts(csr: Csr, order: Indices, inside: Mask, cuts: Floats) -> None:
    # `lost` is what rounding took from `cut`, so a heavy edge that comes and goes leaves no trace.
    cut = lost = 0.0
    for place in range(len(order)):
        prefetch_rows(csr, csr.weights, order, place, ROWS_AHEAD)
        v = order[place]
        inside[v] = True
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            change = csr.weights[entry] * (1 - 2 * inside[csr.indices[entry]])
            total = cut + change
            taken = total - cut
            lost += (cut - (total - taken)) + (change - taken)
            cut = total
        cuts[place] = max(cut + lost, 0.0)


def cut_ratio(csr: Csr, masses: Floats, side: Mask) -> float:
    """Return cut / min(mass, rest) of one set, or infinity if a side has no mass."""
    smaller = min(masses[side].sum(), masses[~side].sum())
    if smaller <= 0:
        return math.inf
    return float(prefix_cuts(csr, np.flatnonzero(side).astype(np.int32))[-1] / smaller)
