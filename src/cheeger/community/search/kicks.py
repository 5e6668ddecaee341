"""Iterated local search on a small graph: scatter half of the vertices, and run a cycle again."""

import numpy as np
from numpy.random import Generator

from cheeger.community.search.leiden import Style, new_seed, serial_cycles
from cheeger.community.search.local_moving import draw
from cheeger.community.search.objective import Objective, cut_weight, in_columns, null_term
from cheeger.core.kernel import tiered_kernel
from cheeger.core.types import Indices
from cheeger.core.widening import wide
from cheeger.cuts.coarsening import Level, add_by_label, renumber

_SMALL = 1000  # entries: on more, recombining whole partitions gains more for its time
_FEWEST_CYCLES, _FROM_A_START = 3, 8  # a start comes from a larger search, which they barely slow
_EXTRA = 1_500_000  # cycles, over entries and squared vertices: the smallest graphs can afford many
_MOST_CYCLES = 80


def is_small(level: Level, objective: Objective) -> bool:
    """Whether this search suits. Scattering would break constraints."""
    return 0 < level.entries <= _SMALL and not (objective.limit or objective.size_penalty)


def kicked(
    level: Level, start: Indices | None, objective: Objective, rng: Generator
) -> tuple[Indices, float]:
    """Return a partition at least as good as `start`, and its value."""
    community = np.arange(level.size, dtype=np.int32) if start is None else start.copy()
    fewest = _FEWEST_CYCLES if start is None else _FROM_A_START
    cycles = min(fewest + _EXTRA // (level.size**2 * level.entries), _MOST_CYCLES)
    return _kick(in_columns(level), community, objective, new_seed(rng), cycles)


@tiered_kernel(lambda _, best, *rest: 8 * len(best) * rest[-1], (serial_cycles, cut_weight))
def _kick(
    level: Level, best: Indices, objective: Objective, seed: int, cycles: int
) -> tuple[Indices, float]:
    n, most = len(best), -np.inf
    for turn in range(cycles):
        trial, count = np.empty(n, np.int32), renumber(best)
        for v in range(n):  # by turns, the scattered are left alone or put anywhere
            seed, label = draw(seed, 2 * count + 2)
            kept = turn == 0 or label > count
            trial[v] = best[v] if kept else n + v if turn % 2 else label
        renumber(trial)
        style = Style(wide(1), turn == 0)
        trial = serial_cycles(level, trial, objective, style, seed >> 8, len(level.csr.indices))
        value = 1 - cut_weight(level.csr, trial, wide(0), n) / objective.total
        value -= null_term(add_by_label(level.volumes, trial, n), objective)
        if value >= most:
            best, most = trial, value
    return best, most
