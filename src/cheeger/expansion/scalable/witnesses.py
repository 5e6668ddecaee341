"""Jobs that look for weak cuts."""

from collections.abc import Iterable

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.moves import improve_by_moves
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.cuts.sweep import cut_ratio, sweep_cut
from cheeger.cuts.whiskers import best_whisker
from cheeger.expansion.scalable.findings import Brief, Findings

_LEAST_SHARES = (0.45, 0.0, 0.3, 0.45, 0.15)  # of the mass on each side, restart by restart


def flow_passes(csr: Csr) -> int:
    """Return the allowance for a flow that may turn out to be of no use."""
    return max(20, 40_000_000 // (len(csr.indices) + 10_000))


def quick_cuts(brief: Brief, root: int) -> Findings:
    """Return the best single vertex and the best whisker."""
    csr, masses = brief.problem.csr, brief.problem.masses
    ratios = np.divide(row_sums(csr), masses, out=np.full(len(masses), np.inf), where=masses > 0)
    return Findings([np.arange(len(masses)) == ratios.argmin(), best_whisker(csr, masses, root)])


def bisections(brief: Brief, restarts: int, random: np.random.Generator) -> Findings:
    """Cut afresh so many times, and refine the best few cuts through further contractions."""
    csr, masses, run = brief.problem.csr, brief.problem.masses, brief.run
    ranked: list[tuple[float, Mask]] = []
    for share in np.resize(_LEAST_SHARES, restarts):
        side = multilevel_cut(csr, masses, random, share * masses.sum(), run=run)
        if side is None or run.expired:
            break
        ranked = sorted([*ranked, (cut_ratio(csr, masses, side), side)], key=lambda cut: cut[0])[:3]
    sides = [side for _, side in ranked]
    for start in [brief.side, *sides][: (restarts + 1) // 2]:
        refined = multilevel_cut(csr, masses, random, start=start, run=run)
        sides += [] if refined is None else [refined]
    return polished(brief, sides)


def sweeps(brief: Brief, all_scores: Iterable[Floats]) -> Findings:
    """Sweep each vector of scores, and polish the best cut."""
    csr, masses = brief.problem.csr, brief.problem.masses
    return polished(
        brief,
        [sweep_cut(csr, masses, scores).side for scores in all_scores if not brief.run.expired],
    )


def polished(brief: Brief, sides: list[Mask]) -> Findings:
    """Return the best of some cuts after local search, and after a flow if it is near the goal."""
    csr, masses, run = brief.problem.csr, brief.problem.masses, brief.run
    if not sides or run.expired:
        return Findings(sides[:1])
    best = min(sides, key=lambda side: cut_ratio(csr, masses, side))
    side, ratio = improve_by_moves(csr, masses, best, run=run)
    if ratio > 1.5 * brief.goal or run.expired:
        return Findings([side])
    lighter = side if masses[side].sum() <= masses[~side].sum() else ~side
    return Findings([improve_by_flow(csr, masses, lighter, run, flow_passes(csr))])
