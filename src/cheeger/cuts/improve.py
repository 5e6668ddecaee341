"""Improving a cut by maximum flows."""

import numpy as np

from cheeger.core.adjacency import induced_with_boundary
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.flow import UNLIMITED, max_flow

_GAIN = 1 - 1e-13  # a ratio must fall by more than rounding could explain


def improve_by_flow(
    csr: Csr, masses: Floats, side: Mask, run: Run | None = None, passes: int = UNLIMITED
) -> Mask:
    """Return the subset of `side` with the least cut / mass, or the best reached in the time.

    Each vertex supplies its mass times the ratio so far, and the edges out of the set are sinks.
    Whatever is stranded has a smaller ratio (Lang and Rao's quotient improvement). `passes` limits
    each flow, as in `max_flow`.
    """
    vertices = np.flatnonzero(side).astype(np.int32)
    inner, outside = induced_with_boundary(csr, vertices)
    while (mass := masses[vertices]).any():
        ratio = outside.sum() / mass.sum()
        flow = max_flow(inner, ratio * mass - outside, run, passes=passes)
        kept = np.flatnonzero(flow.stranded).astype(np.int32)
        inner, to_dropped = induced_with_boundary(inner, kept)
        outside = outside[kept] + to_dropped
        # A ratio that overflows or underflows may seem to fall though no vertex has gone.
        if len(kept) == len(vertices) or not outside.sum() < _GAIN * ratio * mass[kept].sum():
            break
        vertices = vertices[kept]
    improved = np.zeros_like(side)
    improved[vertices] = True
    return improved
