"""Better partitions from several: contract what they agree on, and search what is left.

The idea is that of core groups (Ovelgönne and Geyer-Schulz, 2013).
"""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cheeger.community.search.constraints import conformed, first_partition
from cheeger.community.search.exact import best_partition, is_tiny
from cheeger.community.search.kicks import is_small, kicked
from cheeger.community.search.leiden import ONCE, Style, cycle
from cheeger.community.search.local_moving import SHARED
from cheeger.community.search.objective import Objective, score
from cheeger.community.search.regions import better_by_region, random_regions, separated
from cheeger.core.adjacency import components
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, overlay, project

_FEW = 2  # new partitions in a consensus, unless they disagree
_FINER = (1, 1, 2, 4)  # their resolutions: finer ones leave smaller groups to recombine
_SETTLED = 0.01  # a cycle that gains less than this part of the value ends a search from a start
_INERTIA = 0.02  # a higher one keeps more of a start, and gains less on it
_AGREEING = 0.95  # of the pairs in a community, that the others keep together too
_LEAST_SHRINKING = 0.7
_THREADED = 20_000  # entries: on less, Python takes most of the time, and threads only queue for it
_NEWCOMERS = 4  # in each generation
_REWORKERS, _REWORKINGS = 2, 4  # jobs in each generation, and the rounds of each
_PATIENCE = 8  # a search ends when it has run this many times as long as its last gain took
_LEAST_GENERATIONS = 100
_POLISH = Style(2, by_degree=False)


class SearchEffort(StrEnum):
    """How hard to search."""

    FAST = "fast"
    DEFAULT = "default"
    BEST = "best"


class Scored(NamedTuple):
    """A partition and its value."""

    community: Indices
    value: float


def scored(level: Level, community: Indices, objective: Objective, run: Run) -> Scored:
    """Return a partition with its value."""
    return Scored(community, score(level, community, objective, run))


def improved(
    level: Level, start: Indices, objective: Objective, rng: Generator, run: Run, style: Style
) -> Scored:
    """Return what a cycle or two make of a partition."""
    return scored(level, cycle(level, start, objective, rng, run, style), objective, run)


def best_of(found: Sequence[Scored]) -> Scored:
    """Return the first partition of the highest value."""
    return max(found, key=lambda one: one.value)


def searched(
    level: Level,
    objective: Objective,
    effort: str,
    rng: Generator,
    run: Run,
    start: Indices | None = None,
) -> Indices:
    """Return the partition that an effort gives. Short of the best, it stays near a `start`."""
    tiny = effort != SearchEffort.FAST and is_tiny(level, objective)
    if start is not None:
        found = _resumed(level, start, objective, rng, run)
        found = consensus(level, objective, rng, run, [found]) if tiny else found
    elif effort == SearchEffort.FAST:
        return first_partition(level, objective, rng, run)
    else:
        found = consensus(level, objective, rng, run)
    if effort == SearchEffort.BEST and not tiny:
        found = evolve(level, found, objective, rng, run)
    return found.community


def _resumed(
    level: Level, start: Indices, objective: Objective, rng: Generator, run: Run
) -> Scored:
    """Run cycles from a partition, until one gains little. Only clear gains move anything."""
    found = scored(level, conformed(level, start, objective, rng, run), objective, run)
    objective = objective._replace(inertia=_INERTIA)
    while not run.expired:
        before, found = found, improved(level, found.community, objective, rng, run, ONCE)
        if found.value <= before.value + _SETTLED * abs(before.value):
            return best_of([before, found])
    return found


def consensus(
    level: Level, objective: Objective, rng: Generator, run: Run, known: Sequence[Scored] = ()
) -> Scored:
    """Recombine a few new partitions with those `known`. The outcome is the best of all.

    On a large graph, a few that nearly agree are enough. Spare threads start the others anyway.
    """
    if is_tiny(level, objective):
        return best_of([*known, scored(level, best_partition(level, objective), objective, run)])
    if is_small(level, objective):
        return Scored(*kicked(level, best_of(known).community if known else None, objective, rng))

    def newcomer(number: int, rng: Generator, run: Run) -> Scored:
        own = objective._replace(resolution=objective.resolution * _FINER[number])
        style = Style(2 if known else 1, by_degree=number % 2 == 0)
        return scored(level, first_partition(level, own, rng, run, style), objective, run)

    jobs = [partial(newcomer, number) for number in range(_FEW if known else len(_FINER))]
    large, streams = level.entries >= _THREADED, rng.spawn(len(jobs))
    at_once = len(jobs) if run.threads > _FEW and _together(level) else _FEW
    found = _side_by_side(level, jobs[:at_once], streams, run)
    if known or run.expired or (large and _agree(found[:_FEW])):
        del found[_FEW:]
    else:
        found += _side_by_side(level, jobs[at_once:], streams[at_once:], run)
    return recombine(level, [*known, *found], objective, rng, run)


def _agree(found: Sequence[Scored]) -> bool:
    partitions = [one.community for one in found]
    common, own = (np.bincount(p) for p in (overlay(partitions)[0], partitions[0]))
    return bool(common @ common >= _AGREEING * (own @ own))


def recombine(
    level: Level, parents: Sequence[Scored], objective: Objective, rng: Generator, run: Run
) -> Scored:
    """Return a partition at least as good as all of `parents`."""
    best = best_of(parents)
    if run.expired:
        return best
    community = best.community
    group, count = overlay([parent.community for parent in parents])
    if best.value > -math.inf and community.max() + 1 < count <= _LEAST_SHRINKING * level.size:
        coarse = level.coarsened(group, run.unlimited())
        known = scored(coarse, project(community, group, count), objective, run)
        community = consensus(coarse, objective, rng, run, [known]).community.take(group)
        del coarse
    return best_of([improved(level, community, objective, rng, run, _POLISH), best])


def rework(level: Level, found: Scored, objective: Objective, rng: Generator, run: Run) -> Scored:
    """Return a partition at least as good, after searching random regions of it afresh."""
    for _ in range(_REWORKINGS):
        if run.expired:
            break
        region = random_regions(level, found.community, rng)
        apart = separated(level, region)
        fresh = cycle(apart, cycle(apart, None, objective, rng, run), objective, rng, run)
        fresh = components(apart.csr, fresh)[1]
        mixed = better_by_region(apart, region, found.community, fresh, objective)
        found = best_of([improved(level, mixed, objective, rng, run, ONCE), found])
    return found


def evolve(
    level: Level,
    start: Scored,
    objective: Objective,
    rng: Generator,
    run: Run,
    generations: float = math.inf,
) -> Scored:
    """Run a knockout, in which two partitions of one rank give a child of the next.

    A partition of rank r has the best of 2^r independent ancestors in it, so the population is
    always as large as the time allows, and yet only a few partitions of each rank are kept.
    Meanwhile the best so far is reworked, unless the graph is huge or communities are constrained.
    """
    best, waiting = start, [(0, start)]
    reworkers = (
        0 if objective.limit or objective.size_penalty or level.entries >= SHARED else _REWORKERS
    )
    generation = last_gain = 0
    while generation < min(generations, _LEAST_GENERATIONS + _PATIENCE * last_gain):
        if run.expired:
            break
        generation += 1
        ranks, pairs, waiting = _pair_off(waiting)
        jobs = [partial(recombine, level, pair, objective) for pair in pairs]
        jobs += [partial(consensus, level, objective)] * _NEWCOMERS
        jobs += [partial(rework, level, best, objective)] * reworkers
        children = _side_by_side(level, jobs, rng.spawn(len(jobs)), run)
        waiting += zip(ranks + [0] * _NEWCOMERS, children, strict=False)
        eldest = max(waiting, key=lambda entry: entry[0])[1]
        parents = [best_of([*children, best]), eldest, *children[len(jobs) - reworkers :]]
        champion = recombine(level, parents, objective, rng, run)
        if champion.value > best.value + 1e-12:
            last_gain = generation
        best = champion
        run.report("recombining partitions", best.value)
    return best


def _pair_off(
    waiting: list[tuple[int, Scored]],
) -> tuple[list[int], list[list[Scored]], list[tuple[int, Scored]]]:
    """Return the rank of each pair's child, the pairs, and the partitions left without a match."""
    ranks, pairs, single = [], [], dict[int, Scored]()
    for rank, found in waiting:
        if rank in single:
            ranks.append(rank + 1)
            pairs.append([single.pop(rank), found])
        else:
            single[rank] = found
    return ranks, pairs, list(single.items())


def _together(level: Level) -> bool:
    """Whether jobs get a thread each. Large ones take turns on all threads, to save memory."""
    return _THREADED <= level.entries < SHARED


def _side_by_side(
    level: Level,
    jobs: Sequence[Callable[[Generator, Run], Scored]],
    streams: list[Generator],
    run: Run,
) -> list[Scored]:
    """Run each job on its own random numbers. Once time is up, none but the first starts."""
    own = run.share(threads=1) if _together(level) else run

    def attempt(i: int) -> Scored | None:
        return None if i and run.expired else jobs[i](streams[i], own)

    return list(filter(None, (run.map if _together(level) else map)(attempt, range(len(jobs)))))
