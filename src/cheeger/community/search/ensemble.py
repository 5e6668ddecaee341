"""Better partitions from several: contract what they agree on, and search what is left.

The idea is that of core groups (Ovelgönne and Geyer-Schulz, 2013).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cheeger.community.search.exact import best_partition, is_tiny
from cheeger.community.search.leiden import cycle, first_partition
from cheeger.community.search.local_moving import SHARED
from cheeger.community.search.objective import Objective, score
from cheeger.community.search.regions import better_by_region, random_regions, separated
from cheeger.core.adjacency import components
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, overlay, project

_FEW, _MANY = 2, 4  # new partitions in a consensus
_AGREEING = 0.95  # of the pairs in a community, by volume, that the others keep together too
_LEAST_SHRINKING = 0.7
_THREADED = 20_000  # entries: on less, Python takes most of the time, and threads only queue for it
_NEWCOMERS = 4  # in each generation
_REWORKERS, _REWORKINGS = 2, 4  # jobs in each generation, and the rounds of each
_PATIENCE = 8  # a search ends when it has run this many times as long as its last gain took
_LEAST_GENERATIONS = 100


class Scored(NamedTuple):
    """A partition and its modularity."""

    community: Indices
    modularity: float


def scored(level: Level, community: Indices, objective: Objective, run: Run) -> Scored:
    """Return a partition with its modularity."""
    return Scored(community, score(level, community, objective, run))


def improved(
    level: Level, start: Indices, objective: Objective, rng: Generator, run: Run
) -> Scored:
    """Return what one cycle makes of a partition."""
    return scored(level, cycle(level, start, objective, rng, run), objective, run)


def best_of(found: Sequence[Scored]) -> Scored:
    """Return the first partition of the highest modularity."""
    return max(found, key=lambda one: one.modularity)


def consensus(
    level: Level, objective: Objective, rng: Generator, run: Run, known: Sequence[Scored] = ()
) -> Scored:
    """Recombine a few new partitions with those `known`. The outcome is the best of all.

    On a large graph, a few that nearly agree are enough. Spare threads start the others anyway.
    """
    if is_tiny(level, objective):
        return scored(level, best_partition(level, objective), objective, run)

    def newcomer(rng: Generator, run: Run) -> Scored:
        return scored(level, first_partition(level, objective, rng, run), objective, run)

    large, streams = level.entries >= _THREADED, rng.spawn(_MANY)
    at_once = _MANY if run.threads > _FEW and _together(level) else _FEW
    found = _side_by_side(level, [newcomer] * at_once, streams, run)
    if known or run.expired or (large and _agree(level, found[:_FEW])):
        del found[_FEW:]
    elif at_once < _MANY:
        found += _side_by_side(level, [newcomer] * (_MANY - _FEW), streams[_FEW:], run)
    return recombine(level, [*known, *found], objective, rng, run)


def _agree(level: Level, found: Sequence[Scored]) -> bool:
    partitions, total = [one.community for one in found], level.volumes.sum()
    common, own = (level.volumes_of(p) / total for p in (overlay(partitions)[0], partitions[0]))
    return bool(np.square(common).sum() >= _AGREEING * np.square(own).sum())


def recombine(
    level: Level, parents: Sequence[Scored], objective: Objective, rng: Generator, run: Run
) -> Scored:
    """Return a partition at least as good as all of `parents`."""
    best = best_of(parents)
    if run.expired:
        return best
    community = best.community
    group, count = overlay([parent.community for parent in parents])
    if community.max() + 1 < count <= _LEAST_SHRINKING * level.size:
        coarse = level.coarsened(group, run.unlimited())
        known = scored(coarse, project(community, group, count), objective, run)
        community = consensus(coarse, objective, rng, run, [known]).community.take(group)
        del coarse
    return best_of([improved(level, community, objective, rng, run), best])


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
        found = best_of([improved(level, mixed, objective, rng, run), found])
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
    Meanwhile the best so far is reworked, unless the graph is huge or communities are limited.
    """
    best, waiting = start, [(0, start)]
    reworkers = 0 if objective.limit or level.entries >= SHARED else _REWORKERS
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
        if champion.modularity > best.modularity + 1e-12:
            last_gain = generation
        best = champion
        run.report("recombining partitions", best.modularity)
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
