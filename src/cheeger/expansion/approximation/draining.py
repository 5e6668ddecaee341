"""Finding the draining certificate's flow: the fastest into a core, spread evenly over it."""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Indices, Mask
from cheeger.cuts.flow import Flow, max_flow, mirror_entries
from cheeger.cuts.sweep import prefix_cuts
from cheeger.expansion.approximation.cores import Core
from cheeger.expansion.approximation.cut_search import flow_passes
from cheeger.expansion.interval import Interval
from cheeger.proofs.draining import Draining
from cheeger.proofs.packing import pack

_ROOM = 1 - 1e-12  # a flow runs this much below a cut's ratio, so that rounding strands nothing
_EASING = 0.64  # of the rate, after a flow that took too long
_NEGLIGIBLE = 1e-10
_MOST_FLOWS = 30


class Drain(NamedTuple):
    """A certificate without its inner part, the flow's rate, and the core's final masses."""

    certificate: Draining
    rate: float
    masses: Floats


def find_drain(interval: Interval, core: Core) -> Drain | None:
    """Drain into a core as fast as possible, or return None if that is not above its floor.

    A set that is stranded shows what rate to try next (Dinkelbach's method). It is offered too,
    since it is a weak cut if it has at most half of the mass.
    """
    csr, masses = interval.problem.csr, interval.problem.masses
    inside = np.zeros(len(masses), np.bool_)
    inside[core.vertices] = True
    rate, stranded, mirror = _ROOM * core.rate, ~inside, None
    accurate = interval.problem.integral
    for _ in range(_MOST_FLOWS):
        if not (mass := masses[stranded].sum()):
            break
        cut = prefix_cuts(csr, np.flatnonzero(stranded).astype(np.int32))[-1]
        rate = _ROOM * min(rate, cut / mass)
        if rate <= core.floor or interval.run.expired:
            break
        mirror = mirror_entries(csr) if mirror is None else mirror
        balance = np.where(inside, -np.inf, rate * masses)
        flow = max_flow(csr, balance, interval.run, mirror=mirror, passes=flow_passes(csr))
        if flow.excess.max() <= 0:
            if not accurate:
                # Rounding at a busy vertex can outweigh its own supply, so it sends a little more.
                traffic = row_sums(csr._replace(weights=np.abs(flow.flows))) * ~inside
                padding, accurate = EPSILON * np.diff(csr.indptr) * traffic / rate, True
                if (padding > _NEGLIGIBLE * masses).any():
                    masses = masses + padding
                    continue
            if core.intake < np.inf:
                flow = _spread(interval, inside, rate, core.intake, mirror) or flow
            return _recorded(interval, inside, rate, flow.flows)
        if flow.stranded.any():
            stranded = flow.stranded
            interval.offer_cut(stranded)
        if not flow.complete:
            rate *= _EASING
    return None


def _spread(
    interval: Interval, inside: Mask, rate: float, intake: float, mirror: Indices
) -> Flow | None:
    """Drain again with a limit on each sink, raising the limits wherever that strands something."""
    csr, masses = interval.problem.csr, interval.problem.masses
    within = inside[row_of_entries(csr)] & inside[csr.indices]
    outer = csr._replace(weights=csr.weights * ~within)
    limits = intake * row_sums(csr._replace(weights=csr.weights * within))
    for growth in (2, 2, np.inf, np.inf):
        balance = rate * masses - limits
        flow = max_flow(outer, balance, interval.run, mirror=mirror, passes=flow_passes(csr))
        if flow.excess.max() <= 0:
            return flow
        if not flow.complete:
            break
        limits[flow.stranded & (limits > 0)] *= growth
    return None


def _recorded(interval: Interval, inside: Mask, rate: float, flows: Floats) -> Drain:
    csr, masses = interval.problem.csr, interval.problem.masses
    forward = flows[row_of_entries(csr) < csr.indices] + 0.0  # no -0.0, which would pack badly
    sent = row_sums(csr._replace(weights=flows))[inside]
    final = np.maximum(masses[inside] - sent / rate, 0.0)
    return Drain(Draining(pack(inside), pack(forward)), rate, final)
