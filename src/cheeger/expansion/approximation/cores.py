"""Choosing cores to drain into: hubs, or all but the tight outlying parts."""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, induced, row_sums
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import max_flow
from cheeger.cuts.sweep import prefix_cuts
from cheeger.expansion.approximation.cut_search import flow_passes
from cheeger.expansion.interval import Interval


class Core(NamedTuple):
    """Connected `vertices` in increasing order, and how to drain into them.

    Attributes
    ----------
    rate, floor
        The rate to try first, and the rate at which to give up.
    intake
        What a vertex should absorb at most, for each unit of weight that it has inside the core.
    """

    vertices: Indices
    rate: float
    floor: float
    intake: float = np.inf


def hub_core(interval: Interval, conductance: float) -> Core | None:
    """Return the fewest hubs that would prove the goal if their own graph had this conductance."""
    csr, masses = interval.problem.csr, interval.problem.masses
    degrees = row_sums(csr)
    hubs = np.flatnonzero(degrees > 1.5 * degrees.mean()).astype(np.int32)
    hubs = hubs[np.argsort(-degrees[hubs], kind="stable")]
    boundaries, demand = prefix_cuts(csr, hubs), 1.25 * interval.wanted * masses.sum()
    enough = (boundaries >= demand) & (
        conductance * (degrees[hubs].cumsum() - boundaries) >= demand
    )
    if not enough.any():
        return None
    vertices = _largest_piece(csr, np.sort(hubs[: enough.argmax() + 1]))
    return Core(vertices, interval.wanted, max(interval.to_beat, interval.wanted / 2), conductance)


def trimmed_core(interval: Interval, outer: Mask, margin: float) -> Core | None:
    """Return the graph without the parts of `outer` whose ratio is within `margin` of the goal.

    Routing only ever approaches such tight cuts, while a flow meets them exactly.
    """
    csr, masses = interval.problem.csr, interval.problem.masses
    balance = np.where(outer, margin * interval.wanted * masses, -np.inf)
    flow = max_flow(csr, balance, interval.run, passes=flow_passes(csr))
    if not flow.complete or not masses[flow.stranded].any():
        return None
    vertices = _largest_piece(csr, np.flatnonzero(~flow.stranded).astype(np.int32))
    return Core(vertices, interval.wanted, interval.to_beat)


def outer_half(masses: Floats, remoteness: Floats) -> Mask:
    """Mark the most remote vertices, up to half of the mass."""
    order = np.argsort(-remoteness, kind="stable")
    outer = np.zeros(len(masses), np.bool_)
    outer[order[masses[order].cumsum() <= masses.sum() / 2]] = True
    return outer


def _largest_piece(csr: Csr, vertices: Indices) -> Indices:
    _, piece = components(induced(csr, vertices))
    return vertices[piece == np.bincount(piece).argmax()]
