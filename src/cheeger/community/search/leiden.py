"""One multilevel cycle: move, subdivide and contract on the way down, and move again on the way up.

The way down is an iteration of Leiden (Traag, Waltman and van Eck, 2019).
"""

import numpy as np
from numpy.random import Generator

from cheeger.community.search.local_moving import move_vertices, subdivide, visiting_order
from cheeger.community.search.objective import Objective
from cheeger.core.errors import OutOfTimeError
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, project, renumber

# The gain in modularity that makes it worth reading the whole graph once more. On the way down
# it is high, since coarser levels do the same work for less.
_WORTH_GOING_DOWN = 0.05
_WORTH_GOING_UP = 0.0002
_LEAST_SHRINKING = 0.9
_LARGEST_KEPT = 10_000_000  # entries of a coarse level


def cycle(
    level: Level, start: Indices | None, objective: Objective, rng: Generator, run: Run
) -> Indices:
    """Improve the partition `start`, or build one from single vertices."""
    community = np.arange(level.size, dtype=np.int32) if start is None else start.copy()
    finest = max(level.entries, 1)
    finer: list[tuple[Level, Indices, Indices]] = []
    while True:
        order = visiting_order(level, rng)
        move_vertices(level, community, objective, order, _WORTH_GOING_DOWN / finest, run)
        count = renumber(community)
        if count == level.size or run.expired:
            break
        group = subdivide(level, community, count, objective, order, run)
        if (groups := renumber(group)) > _LEAST_SHRINKING * level.size:
            group, groups = community, count
        community = project(community, group, groups)
        if finer and level.entries > _LARGEST_KEPT:  # free this level, and contract the one before
            level, earlier, order = finer.pop()
            group = group.take(earlier)
        finer.append((level, group, order))
        try:
            level = level.coarsened(group, run)
        except OutOfTimeError:
            break
    while finer:
        level, group, order = finer.pop()
        community = community.take(group)
        if not run.expired:
            move_vertices(level, community, objective, order, _WORTH_GOING_UP / finest, run)
            renumber(community)
    return community


def first_partition(level: Level, objective: Objective, rng: Generator, run: Run) -> Indices:
    """Build a partition from nothing, within the objective's limit on communities."""
    community = cycle(level, None, objective._replace(limit=0), rng, run)
    count = int(community.max()) + 1
    if not 0 < objective.limit < count:
        return community
    # Deal the communities out, roughly heaviest first, and improve the deal before looking inside.
    coarse = level.coarsened(community, run.unlimited())
    heaviest = np.argsort(-coarse.volumes * rng.uniform(1, 2, count), kind="stable")
    dealt = np.empty(count, np.int32)
    dealt[heaviest] = np.arange(count) % objective.limit
    return cycle(
        level, cycle(coarse, dealt, objective, rng, run).take(community), objective, rng, run
    )
