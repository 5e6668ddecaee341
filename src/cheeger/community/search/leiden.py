"""One multilevel cycle: move, subdivide and contract on the way down, and move again on the way up.

The way down is an iteration of Leiden (Traag, Waltman and van Eck, 2019). Large levels share each
step among threads. All the smaller ones are one call of a kernel, which needs no interpreter lock.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cheeger.community.search.local_moving import (
    SHARED,
    join_groups,
    move_on_threads,
    move_vertices,
    moving_state,
    single_groups,
    visiting_order,
)
from cheeger.community.search.objective import Objective, in_columns
from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, add_by_label, project, renumber
from cheeger.cuts.contraction import contract_at_once, members_of

# The gain in the objective that makes it worth reading the whole graph once more. On the way down
# it is high, since coarser levels do the same work for less.
_WORTH_GOING_DOWN = 0.05
_WORTH_GOING_UP = 0.0002
_WORTH_REPEATING = 0.00001  # the least that the last moves of a cycle gain, for another to follow
_LEAST_SHRINKING = 0.9
_LARGEST_KEPT = 10_000_000  # entries of a coarse level


class Style(NamedTuple):
    """How to search.

    Attributes
    ----------
    cycles
        The most to run on the levels that are not large. They stop early if they gain little.
    by_degree
        Whether low degrees move first. That gives better partitions, but less varied ones.
    """

    cycles: int
    by_degree: bool


ONCE, TWICE = Style(1, by_degree=False), Style(2, by_degree=True)


def new_seed(rng: Generator) -> int:
    """Draw the seed of a kernel's own random numbers."""
    return int(rng.random() * 2**53)


def cycle(
    level: Level,
    start: Indices | None,
    objective: Objective,
    rng: Generator,
    run: Run,
    style: Style = ONCE,
) -> Indices:
    """Improve the partition `start`, or build one from single vertices."""
    level = in_columns(level)
    community = np.arange(level.size, dtype=np.int32) if start is None else start.copy()
    finest = max(level.entries, 1)
    finer: list[tuple[Level, Indices, Indices]] = []
    while level.entries >= SHARED:
        order = visiting_order(level.csr.indptr, new_seed(rng), style.by_degree)
        move_on_threads(level, community, objective, order, _WORTH_GOING_DOWN / finest, run)
        count = renumber(community)
        if count == level.size or run.expired:
            break
        group = _subdivide(level, community, count, objective, order, run)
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
    else:
        community = serial_cycles(level, community, objective, style, new_seed(rng), finest)
    while finer:
        level, group, order = finer.pop()
        community = community.take(group)
        if not run.expired:
            move_on_threads(level, community, objective, order, _WORTH_GOING_UP / finest, run)
            renumber(community)
    return community


def _subdivide(
    level: Level, community: Indices, count: int, objective: Objective, order: Indices, run: Run
) -> Indices:
    """Return groups inside each community. They ignore volume, and so grow larger.

    Communities don't interact, so threads take whole ones.
    """
    members, groups = members_of(level.csr, community, count, order), single_groups(level)

    def grow(own: range) -> None:
        vertices = members.vertices[members.starts[own.start] : members.starts[own.stop]]
        if not run.expired:
            join_groups(level, community, groups, objective._replace(resolution=0.0), vertices)

    pieces = run.threads * (1 + level.entries // (4 * SHARED))
    run.map(grow, members.even_ranges(range(count), pieces))
    return groups.community


@kernel
def serial_cycles(
    level: Level, community: Indices, objective: Objective, style: Style, seed: int, finest: int
) -> Indices:
    """Run cycles on one thread, at a level of a graph with `finest` entries.

    It spoils `community`.
    """
    finer = [(level, community, community)]  # the first entry only tells Numba the type
    for turn in range(style.cycles):
        while True:
            n = len(community)
            order = visiting_order(level.csr.indptr, seed + (turn << 32) + n, style.by_degree)
            if len(finer) > 1 or not turn:  # or else the last cycle has just done this
                _move(level, community, objective, order, _WORTH_GOING_DOWN / finest)
            group, groups = community, renumber(community)
            if groups == n:
                break
            parts = single_groups(level)
            join_groups(level, community, parts, objective, order)
            count = renumber(parts.community)
            if count <= _LEAST_SHRINKING * n:
                group, groups = parts.community, count
            finer.append((level, group, order))
            community = project(community, group, groups)
            volumes = add_by_label(level.volumes, group, groups)
            level = Level(contract_at_once(level.csr, group, groups), volumes)
        gain = 0.0
        while len(finer) > 1:
            level, group, order = finer.pop()
            coarse, community = community, np.empty(len(group), np.int32)
            for v in range(len(group)):
                community[v] = coarse[group[v]]
            gain = _move(level, community, objective, order, _WORTH_GOING_UP / finest)
            renumber(community)
        if gain < _WORTH_REPEATING:
            break
    return community


@inline_kernel
def _move(
    level: Level, community: Indices, objective: Objective, order: Indices, least: float
) -> float:
    state = moving_state(level, community, objective.limit)
    return move_vertices(level, state, objective, order, order, least)
