"""Improving a cut by maximum flows."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import UNLIMITED, max_flow

_GAIN = 1 - 1e-13  # a ratio must fall by more than rounding could explain


class Region(NamedTuple):
    """The edges among some vertices, and the weight from each of them to all other vertices."""

    csr: Csr
    outside: Floats


def region(csr: Csr, vertices: Indices) -> Region:
    """Cut `vertices` out of a graph, renaming ``vertices[i]`` to i. Only their rows are read."""
    rank = np.zeros(len(csr.indptr) - 1, np.int32)
    rank[vertices] = np.arange(1, len(vertices) + 1)
    size = int((csr.indptr[vertices + 1] - csr.indptr[vertices]).sum())
    inner = Csr(np.zeros(len(vertices) + 1, np.int32), np.empty(size, np.int32), np.empty(size))
    outside = np.zeros(len(vertices))
    used = _copy_rows(csr, vertices, rank, inner, outside)
    return Region(Csr(inner.indptr, inner.indices[:used], inner.weights[:used]), outside)


@kernel
def _copy_rows(csr: Csr, vertices: Indices, rank: Indices, inner: Csr, outside: Floats) -> int:
    used = 0
    for row in range(len(vertices)):
        for entry in range(csr.indptr[vertices[row]], csr.indptr[vertices[row] + 1]):
            column = rank[csr.indices[entry]] - 1
            if column < 0:
                outside[row] += csr.weights[entry]
            else:
                inner.indices[used], inner.weights[used] = column, csr.weights[entry]
                used += 1
        inner.indptr[row + 1] = used
    return used


def improve_by_flow(
    csr: Csr, masses: Floats, side: Mask, run: Run | None = None, passes: int = UNLIMITED
) -> Mask:
    """Return the subset of `side` with the least cut / mass, or the best reached in the budget.

    Each vertex supplies its mass times the ratio so far, and the edges out of the set are sinks.
    Whatever is stranded has a smaller ratio (Lang and Rao's quotient improvement). `passes` limits
    each flow, as in `max_flow`.
    """
    vertices = np.flatnonzero(side).astype(np.int32)
    inner, outside = region(csr, vertices)
    while (mass := masses[vertices]).any():
        ratio = outside.sum() / mass.sum()
        flow = max_flow(inner, ratio * mass - outside, run, passes=passes)
        kept = np.flatnonzero(flow.stranded).astype(np.int32)
        inner, to_dropped = region(inner, kept)
        outside = outside[kept] + to_dropped
        if not outside.sum() < _GAIN * ratio * mass[kept].sum():
            break
        vertices = vertices[kept]
    improved = np.zeros_like(side)
    improved[vertices] = True
    return improved
