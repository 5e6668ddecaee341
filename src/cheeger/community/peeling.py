"""DasGupta and Desai's split into two: peel small sets while the rank is high, then enumerate."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cheeger.community.rank import count_above, slow_modes
from cheeger.community.sets.subspace import Directions, directions, sweeps
from cheeger.community.sets.walks import concentrated_starts, walk_orders
from cheeger.core.adjacency import induced
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level
from cheeger.cuts.sweep import prefix_cuts

_ENOUGH = 1 / 4  # of the volume
_MOST_FAILURES = 16  # walks in a row that find no set


class PeelingCase(StrEnum):
    """The cases of the algorithm."""

    LOW_RANK = "I"
    """The threshold rank was low from the start, and the subspace was enumerated."""
    LOW_AFTER_PEELING = "II(a)"
    """Peeling ended before a quarter of the volume was gone, and the rest was enumerated."""
    PEELED = "II(b)"
    """A quarter of the volume was peeled, and is itself the set."""


class PeelingParameters(NamedTuple):
    """The algorithm's constants, as `modularity_gap` describes them."""

    tau: float
    rank_exponent: float
    size_exponent: float
    leak: float
    spacing: float


class Bipartition(NamedTuple):
    """One side of the best split found, and how it came about."""

    side: Indices
    case: PeelingCase
    peeled_sets: int
    directions: Directions | None


def split_in_two(
    level: Level, constants: PeelingParameters, rng: Generator, run: Run
) -> Bipartition:
    """Run the algorithm. Edges into the peeled part become loops, so degrees never change."""
    total, live = level.volumes.sum(), np.flatnonzero(level.volumes).astype(np.int32)
    peeled, sets, case = live[:0], 0, PeelingCase.LOW_RANK
    while (missing := _ENOUGH * total - level.volumes[peeled].sum()) > 0:
        run.report("peeling small sets")
        rest = Level(induced(level.csr, live), level.volumes[live])
        high = max(2, math.ceil(rest.size**constants.rank_exponent))
        staged = run.share(0.6)
        found: list[Indices] = []
        if not (low := count_above(rest, constants.tau, high, staged)[0] < high):
            case = PeelingCase.LOW_AFTER_PEELING
            found = _peel(rest, constants, max(1, sets), _ENOUGH * total, missing, rng, run)
        if not found:
            vectors, converged = slow_modes(rest, constants.tau, high - 1, staged)
            rows, how = directions(vectors.shape[1], constants.spacing, 4 * level.entries, rng)
            orders = (live[order] for order in sweeps(vectors, rows))
            side = _best_side(level, peeled, orders, run)
            if how is Directions.NET and (run.expired or not (low and converged)):
                how = Directions.PARTIAL
            return Bipartition(side, case, sets, how)
        taken, sets = np.concatenate(found), sets + len(found)
        peeled, live = np.append(peeled, live[taken]), np.delete(live, taken)
    return Bipartition(peeled, PeelingCase.PEELED if sets else case, sets, None)


def _peel(
    level: Level,
    constants: PeelingParameters,
    most: int,
    heaviest: float,
    missing: float,
    rng: Generator,
    run: Run,
) -> list[Indices]:
    """Return up to `most` disjoint small sets that barely leak, until `missing` volume is found."""
    size, taken = int(level.size**constants.size_exponent), np.zeros(level.size, np.bool_)
    found: list[Indices] = []
    failures = 0
    for start in concentrated_starts(level, rng, run)[:, None]:
        if len(found) == most or missing <= 0 or failures == _MOST_FAILURES or run.expired:
            break
        if taken[start[0]]:
            continue
        failures += 1
        for reached in walk_orders(level, start, size, run):
            order = reached[~taken[reached]][:size]
            volumes = level.volumes[order].cumsum()
            leaks = np.where(volumes <= heaviest, prefix_cuts(level.csr, order) / volumes, np.inf)
            if leaks.min(initial=np.inf) <= constants.leak:
                found.append(order[: leaks.argmin() + 1])
                taken[found[-1]], failures = True, 0
                missing -= volumes[leaks.argmin()]
                break
    return found


def _best_side(level: Level, peeled: Indices, orders: Iterable[Indices], run: Run) -> Indices:
    """Return the prefix that best splits the whole graph, with or without the peeled part."""
    total = level.volumes.sum()

    def best_prefix(order: Indices) -> tuple[float, Indices]:
        shares = level.volumes[order].cumsum() / total
        values = np.append(0, 2 * (shares * (1 - shares) - prefix_cuts(level.csr, order) / total))
        return values.max(), order[: values.argmax()]

    best = best_prefix(peeled)
    for order in orders:
        for variant in (order, np.append(peeled, order)) if len(peeled) else (order,):
            best = max(best, best_prefix(variant), key=lambda pair: pair[0])
        if run.expired:
            break
    return best[1]
