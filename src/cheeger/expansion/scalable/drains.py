"""Finding the draining certificate: choosing a core, and the fastest flow into it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, row_of_entries, row_sums
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import Flow, max_flow, mirror_entries
from cheeger.cuts.improve import region
from cheeger.cuts.sweep import prefix_cuts
from cheeger.expansion.certificates.draining import Draining
from cheeger.expansion.certificates.packing import pack
from cheeger.expansion.scalable.findings import Brief, Findings
from cheeger.expansion.scalable.witnesses import flow_passes

_ROOM = 1 - 1e-12  # a flow runs this much below a cut's ratio, so that rounding strands nothing
_MOST_FLOWS = 30
_HUB_COUNTS = (4, 16, 64, 256, 1024, 4096)


class Drain(NamedTuple):
    """A flow into a core: its certificate without the inner part, and what that must cover."""

    certificate: Draining
    rate: float
    core: Indices
    masses: Floats


def find_drain(brief: Brief, core: Indices, floor: float, findings: Findings) -> Drain | None:
    """Drain into `core` as fast as possible up to the goal, or give up at the rate `floor`.

    A set that is stranded shows what rate to try next (Dinkelbach's method). It goes to `findings`,
    since it is a weak cut if it has at most half of the mass.
    """
    csr, masses = brief.problem.csr, brief.problem.masses
    inside = np.zeros(len(masses), np.bool_)
    inside[core] = True
    rate, stranded, mirror = brief.goal, ~inside, mirror_entries(csr)
    for _ in range(_MOST_FLOWS):
        if not (mass := masses[stranded].sum()):
            break
        cut = prefix_cuts(csr, np.flatnonzero(stranded).astype(np.int32))[-1]
        rate = _ROOM * min(rate, cut / mass)
        if rate <= floor:
            break
        flow = _flow_into(brief, inside, rate, mirror)
        if not flow.complete:
            break
        if flow.excess.max() <= 0:
            return _drain(csr, masses, inside, flow, rate)
        stranded = flow.stranded
        findings.sides.append(stranded)
    return None


def _flow_into(brief: Brief, sinks: Mask, rate: float, mirror: Indices | None = None) -> Flow:
    csr, balance = brief.problem.csr, np.where(sinks, -np.inf, rate * brief.problem.masses)
    return max_flow(csr, balance, brief.budget, mirror=mirror, passes=flow_passes(csr))


def _drain(csr: Csr, masses: Floats, inside: Mask, flow: Flow, rate: float) -> Drain:
    rows, core = row_of_entries(csr), np.flatnonzero(inside).astype(np.int32)
    certificate = Draining(pack(inside), pack(flow.flows[rows < csr.indices] + 0.0))
    absorbed = -np.bincount(rows, flow.flows)[core]
    return Drain(certificate, rate, core, masses[core] + absorbed / rate)


def hub_cores(brief: Brief) -> Iterator[Indices]:
    """Yield growing cores of the best-connected vertices, if they have the edges for the goal."""
    csr, masses = brief.problem.csr, brief.problem.masses
    degrees = row_sums(csr)
    ranked = np.argsort(-degrees, kind="stable").astype(np.int32)
    for count in _HUB_COUNTS:
        if 2 * count > len(masses):
            return
        core = _largest_piece(csr, np.sort(ranked[:count]))
        inner, outside = region(csr, core)
        demand = brief.goal * (masses.sum() - masses[core].sum())
        if len(core) > 1 and 0 < demand <= min(
            outside.sum(), inner.weights.sum() / 2 + degrees.max()
        ):
            yield core


def trimmed_core(brief: Brief, outer: Mask, margin: float) -> Indices | None:
    """Return the graph without the parts of `outer` whose ratio is within `margin` of the goal.

    Routing only ever approaches such tight cuts, while a flow meets them exactly.
    """
    flow = _flow_into(brief, ~outer, margin * brief.goal)
    if not flow.complete or not brief.problem.masses[flow.stranded].any():
        return None
    return _largest_piece(brief.problem.csr, np.flatnonzero(~flow.stranded).astype(np.int32))


def _largest_piece(csr: Csr, vertices: Indices) -> Indices:
    _, piece = components(region(csr, vertices).csr)
    return vertices[piece == np.bincount(piece).argmax()]
