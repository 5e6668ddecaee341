"""Choosing cores to drain into: hubs, a central ball, or all but the tight outlying parts."""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, row_sums
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import max_flow
from cheeger.cuts.improve import improve_by_flow, region
from cheeger.cuts.sweep import prefix_cuts
from cheeger.expansion.scalable.findings import Brief
from cheeger.expansion.scalable.witnesses import flow_passes


class Core(NamedTuple):
    """Connected `vertices` in increasing order, and how to drain into them.

    Attributes
    ----------
    rate, floor
        The rate to try first, and the rate at which to give up.
    intake
        What a vertex should absorb at most, for each unit of weight that it has inside the core.
    loose
        Whether a quick flow is worth more than the fastest one.
    """

    vertices: Indices
    rate: float
    floor: float
    intake: float = np.inf
    loose: bool = False


def hub_core(brief: Brief, conductance: float) -> Core | None:
    """Return the fewest hubs that would prove the goal if their own graph had this conductance."""
    csr, masses = brief.problem.csr, brief.problem.masses
    degrees = row_sums(csr)
    hubs = np.flatnonzero(degrees > 1.5 * degrees.mean()).astype(np.int32)
    hubs = hubs[np.argsort(-degrees[hubs], kind="stable")]
    boundaries, demand = prefix_cuts(csr, hubs), 1.25 * brief.goal * masses.sum()
    enough = (boundaries >= demand) & (
        conductance * (degrees[hubs].cumsum() - boundaries) >= demand
    )
    if not enough.any():
        return None
    vertices = _largest_piece(csr, np.sort(hubs[: enough.argmax() + 1]))
    return Core(vertices, brief.goal, max(brief.lower, brief.goal / 2), conductance)


def ball_core(brief: Brief, share: float) -> Core:
    """Return a central ball with this share of the vertices, without its ragged fringe.

    On a mesh, a routing needs as many trees as a bisection has edges. A ball proves only its
    radius's share of the goal, but with fewer trees, each of them smaller.
    """
    csr, masses = brief.problem.csr, brief.problem.masses
    ball = np.zeros(len(masses), np.bool_)
    ball[_hops_from(csr, _centre(csr)).argsort(kind="stable")[: int(share * len(ball)) + 1]] = True
    ball = improve_by_flow(csr, np.ones(len(masses)), ball, brief.run, flow_passes(csr))
    vertices = _largest_piece(csr, np.flatnonzero(ball).astype(np.int32))
    rate = min(brief.goal, 0.6 * prefix_cuts(csr, vertices)[-1] / masses.sum())
    return Core(vertices, rate, 1.5 * brief.lower, loose=True)


def trimmed_core(brief: Brief, outer: Mask, margin: float) -> Core | None:
    """Return the graph without the parts of `outer` whose ratio is within `margin` of the goal.

    Routing only ever approaches such tight cuts, while a flow meets them exactly.
    """
    csr, masses = brief.problem.csr, brief.problem.masses
    balance = np.where(outer, margin * brief.goal * masses, -np.inf)
    flow = max_flow(csr, balance, brief.run, passes=flow_passes(csr))
    if not flow.complete or not masses[flow.stranded].any():
        return None
    vertices = _largest_piece(csr, np.flatnonzero(~flow.stranded).astype(np.int32))
    return Core(vertices, brief.goal, brief.lower)


def outer_half(masses: Floats, remoteness: Floats) -> Mask:
    """Mark the most remote vertices, up to half of the mass."""
    order = np.argsort(-remoteness, kind="stable")
    outer = np.zeros(len(masses), np.bool_)
    outer[order[masses[order].cumsum() <= masses.sum() / 2]] = True
    return outer


def _centre(csr: Csr) -> int:
    """Return a vertex near the middle of a few that are far from each other."""
    nearest = _hops_from(csr, 0)
    squares = np.zeros(len(nearest))
    for probe in range(4):
        hops = _hops_from(csr, int(nearest.argmax()))
        nearest = np.minimum(nearest, hops) if probe else hops
        squares += hops**2.0
    return int(squares.argmin())


def _hops_from(csr: Csr, root: int) -> Indices:
    hops = np.full(len(csr.indptr) - 1, -1, np.int32)
    _search_breadth_first(csr, root, hops, np.empty_like(hops))
    return hops


@kernel
def _search_breadth_first(csr: Csr, root: int, hops: Indices, queue: Indices) -> None:
    hops[root], queue[0], head, tail = 0, root, 0, 1
    while head < tail:
        v = queue[head]
        head += 1
        for u in csr.indices[csr.indptr[v] : csr.indptr[v + 1]]:
            if hops[u] < 0:
                hops[u], queue[tail] = hops[v] + 1, u
                tail += 1


def _largest_piece(csr: Csr, vertices: Indices) -> Indices:
    _, piece = components(region(csr, vertices).csr)
    return vertices[piece == np.bincount(piece).argmax()]
