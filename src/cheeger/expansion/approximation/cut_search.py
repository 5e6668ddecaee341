"""Steps that look for weak cuts."""

from collections.abc import Iterable

import numpy as np

from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.moves import improve_by_moves
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.cuts.sweep import cut_ratio, sweep_cut
from cheeger.expansion.interval import Interval

_LEAST_SHARES = (0.45, 0.0, 0.3, 0.45, 0.15)  # of the mass on each side, restart by restart


def flow_passes(csr: Csr) -> int:
    """Return the allowance for a flow that may turn out to be of no use."""
    return max(20, 40_000_000 // (len(csr.indices) + 10_000))


def bisect(interval: Interval, restarts: int, random: np.random.Generator) -> None:
    """Cut afresh so many times, and refine the best few cuts through further contractions."""
    csr, masses, run = interval.problem.csr, interval.problem.masses, interval.run
    ranked: list[tuple[float, Mask]] = []
    for share in np.resize(_LEAST_SHARES, restarts):
        side = multilevel_cut(csr, masses, random, share * masses.sum(), run=run)
        if side is None or run.expired:
            break
        ranked = sorted([*ranked, (cut_ratio(csr, masses, side), side)], key=lambda cut: cut[0])[:3]
    sides = [side for _, side in ranked]
    for start in [interval.side, *sides][: (restarts + 1) // 2]:
        refined = multilevel_cut(csr, masses, random, start=start, run=run)
        sides += [] if refined is None else [refined]
    _polish(interval, sides)


def sweep(interval: Interval, all_scores: Iterable[Floats]) -> None:
    """Sweep each vector of scores, and polish the best cut."""
    csr, masses = interval.problem.csr, interval.problem.masses
    sides = [sweep_cut(csr, masses, row).side for row in all_scores if not interval.run.expired]
    _polish(interval, sides)


def _polish(interval: Interval, sides: list[Mask]) -> None:
    """Offer the best of some cuts after local search, and after a flow if it is near the goal."""
    csr, masses, run = interval.problem.csr, interval.problem.masses, interval.run
    if not sides:
        return
    side = min(sides, key=lambda side: cut_ratio(csr, masses, side))
    if not run.expired:
        side, ratio = improve_by_moves(csr, masses, side, run=run)
        if ratio <= 1.5 * interval.wanted and not run.expired:
            lighter = side if masses[side].sum() <= masses[~side].sum() else ~side
            side = improve_by_flow(csr, masses, lighter, run, flow_passes(csr))
    interval.offer_cut(side)
