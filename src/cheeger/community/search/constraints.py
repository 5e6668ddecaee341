"""Partitions that keep limits on the number and the sizes of communities.

Moves pay a penalty for each vertex by which a size is wrong. It starts low and rises, so the
cheapest changes come first, and vertices can trade places. What is still wrong is then mended.
"""

import numpy as np
from numpy.random import Generator

from cheeger.community.search.leiden import TWICE, Style, cycle
from cheeger.community.search.objective import FIXED, SIZE, Objective, in_columns, null_term
from cheeger.core.adjacency import row_of_entries
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, add_by_label, renumber

_PENALTIES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 4)  # times the mean degree


def first_partition(
    level: Level, objective: Objective, rng: Generator, run: Run, style: Style = TWICE
) -> Indices:
    """Build a partition from nothing. On a coarse level, it may break the constraints."""
    free = objective._replace(limit=0, exactly=False, min_size=1.0)
    return conformed(level, cycle(level, None, free, rng, run, style), objective, rng, run)


def conformed(
    level: Level, community: Indices, objective: Objective, rng: Generator, run: Run
) -> Indices:
    """Return a partition near `community` that keeps the constraints. Fixed vertices are apart."""
    level = in_columns(level)
    lenient = objective._replace(
        size_penalty=objective.total / _vertices(level) if objective.size_penalty else 0.0
    )
    if 0 < objective.limit <= community.max():
        community = _dealt(
            level,
            community,
            lenient._replace(size_penalty=lenient.size_penalty * _PENALTIES[0]),
            rng,
            run,
        )
    if not objective.size_penalty:
        return community
    for factor in _PENALTIES:
        if _allowed(level, community, objective) or run.expired:
            break
        community = cycle(
            level, community, lenient._replace(size_penalty=lenient.size_penalty * factor), rng, run
        )
    sizes, fixed = level.volumes[:, SIZE], level.volumes[:, FIXED]
    if _allowed(level, community, objective) or (sizes[fixed == 0] > 1).any():
        return community
    return cycle(level, _mended(level, community, objective), objective, rng, run)


def _vertices(level: Level) -> int:
    return int(level.volumes[:, SIZE].sum())


def _allowed(level: Level, community: Indices, objective: Objective) -> bool:
    return null_term(level.volumes_of(community, objective.limit), objective) < np.inf


def _dealt(
    level: Level, community: Indices, objective: Objective, rng: Generator, run: Run
) -> Indices:
    """Deal the communities out, roughly heaviest first. Improve the deal before looking inside."""
    coarse = level.coarsened(community, run.unlimited())
    weight = coarse.volumes[:, :SIZE].sum(axis=1) * rng.uniform(1, 2, coarse.size)
    if objective.size_penalty:
        weight[coarse.volumes[:, FIXED] > 0] = np.inf
    dealt = np.empty(coarse.size, np.int32)
    dealt[np.argsort(-weight, kind="stable")] = np.arange(coarse.size) % objective.limit
    dealt = cycle(coarse, dealt, objective, rng, run)
    return cycle(level, dealt.take(community), objective, rng, run)


def _mended(level: Level, community: Indices, objective: Objective) -> Indices:
    """Give each community an allowed size, by moving its most loosely tied vertices."""
    csr, sizes, fixed = level.csr, level.volumes[:, SIZE], level.volumes[:, FIXED]
    held, pinned = add_by_label(np.column_stack([sizes, sizes * fixed]), community, level.size).T
    wanted = _allowed_sizes(held, pinned, objective)
    rows = row_of_entries(csr)
    ties = np.bincount(rows, csr.weights * (community[rows] == community[csr.indices]), level.size)
    order = np.lexsort((-ties, -fixed, community))
    place = sizes[order].cumsum() - (held.cumsum() - held)[community[order]]
    loose = order[place > wanted[community[order]]]
    mended = community.copy()
    mended[loose] = np.arange(level.size).repeat(np.maximum(wanted - held, 0).astype(np.intp))
    renumber(mended)
    return mended


def _allowed_sizes(held: Floats, pinned: Floats, objective: Objective) -> Floats:
    """Return sizes near those `held`, with the same sum, that have room for the fixed vertices."""
    n, least, most = held.sum(), objective.min_size, min(objective.max_size, held.sum())
    floors, sound = np.maximum(pinned, least), (held >= least) | (pinned > 0)
    count = np.count_nonzero(sound) + held[~sound].sum() // least
    room = np.count_nonzero(pinned) + (n - floors[pinned > 0].sum()) // least
    count = min(max(count, -(-n // most)), room, objective.limit or n)
    kept = np.lexsort((-held, pinned == 0))[: objective.limit if objective.exactly else int(count)]
    wanted = np.zeros_like(held)
    wanted[kept] = held[kept].clip(floors[kept], most)
    # The smallest take what is left over, and the largest give what is lacking.
    left = n - wanted.sum()
    kept = kept[np.argsort(wanted[kept] * np.sign(left), kind="stable")]
    slack = most - wanted[kept] if left > 0 else wanted[kept] - floors[kept]
    wanted[kept] += np.sign(left) * np.diff(np.minimum(slack.cumsum(), abs(left)), prepend=0)
    return wanted
