"""Better partitions from several: contract what they agree on, and search what is left.

The idea is that of core groups (Ovelgönne and Geyer-Schulz, 2013).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from cheeger.community.search.cycle import cycle, first_partition
from cheeger.community.search.level import Level, Objective, contract, overlay, project, score
from cheeger.community.search.moves import SHARED, Crew
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Indices

_MEMBERS = 4
_LEAST_SHRINKING = 0.7
_THREADED = 20_000  # entries: on less, Python takes most of the time, and threads only queue for it
_NEWCOMERS = 4  # in each generation
_PATIENCE = 8  # a search ends when it has run this many times as long as its last gain took
_LEAST_GENERATIONS = 100


class Found(NamedTuple):
    """A partition and its modularity."""

    community: Indices
    modularity: float


def scored(level: Level, community: Indices, objective: Objective, crew: Crew) -> Found:
    """Return a partition with its modularity."""
    return Found(community, score(level, community, objective, crew.threads))


def best_of(found: Sequence[Found]) -> Found:
    """Return the first partition of the highest modularity."""
    return max(found, key=lambda one: one.modularity)


def consensus(level: Level, objective: Objective, crew: Crew, known: Sequence[Found] = ()) -> Found:
    """Recombine a few new partitions with those `known`. The outcome is the best of all."""

    def newcomer(own: Crew) -> Found:
        return scored(level, first_partition(level, objective, own), objective, own)

    found = [*known, *_side_by_side(level, [newcomer] * _MEMBERS, crew)]
    return recombine(level, found, objective, crew)


def recombine(level: Level, parents: Sequence[Found], objective: Objective, crew: Crew) -> Found:
    """Return a partition at least as good as all of `parents`."""
    best = best_of(parents)
    if crew.budget.expired:
        return best
    community = best.community
    group, count = overlay([parent.community for parent in parents])
    if community.max() + 1 < count <= _LEAST_SHRINKING * level.size:
        coarse = contract(level, group, count, crew.threads)
        known = scored(coarse, project(community, group, count), objective, crew)
        community = consensus(coarse, objective, crew, [known]).community.take(group)
        del coarse
    return best_of([scored(level, cycle(level, community, objective, crew), objective, crew), best])


def evolve(
    level: Level, start: Found, objective: Objective, crew: Crew, generations: float = math.inf
) -> Found:
    """Run a knockout, in which two partitions of one rank give a child of the next.

    A partition of rank r has the best of 2^r independent ancestors in it, so the population is
    always as large as the time allows, and yet only a few partitions of each rank are kept.
    """
    best, waiting = start, [(0, start)]
    generation = last_gain = 0
    while generation < min(generations, _LEAST_GENERATIONS + _PATIENCE * last_gain):
        if crew.budget.expired:
            break
        generation += 1
        ranks, pairs, waiting = _pair_off(waiting)
        jobs = [partial(recombine, level, pair, objective) for pair in pairs]
        jobs += [partial(consensus, level, objective)] * _NEWCOMERS
        children = _side_by_side(level, jobs, crew)
        waiting += zip(ranks + [0] * _NEWCOMERS, children, strict=False)
        if (champion := best_of(children)).modularity > best.modularity + 1e-12:
            best, last_gain = champion, generation
        crew.budget.report("recombining partitions", best.modularity)
    return best


def _pair_off(
    waiting: list[tuple[int, Found]],
) -> tuple[list[int], list[list[Found]], list[tuple[int, Found]]]:
    """Return the rank of each pair's child, the pairs, and the partitions left without a match."""
    ranks, pairs, single = [], [], dict[int, Found]()
    for rank, found in waiting:
        if rank in single:
            ranks.append(rank + 1)
            pairs.append([single.pop(rank), found])
        else:
            single[rank] = found
    return ranks, pairs, list(single.items())


def _side_by_side(level: Level, jobs: Sequence[Callable[[Crew], Found]], crew: Crew) -> list[Found]:
    """Run jobs, each with its own random numbers. Large ones take turns, to save memory.

    Once time is up, no further job starts.
    """
    together = _THREADED <= level.entries < SHARED
    crews = [
        Crew(rng, 1 if together else crew.threads, crew.budget) for rng in crew.rng.spawn(len(jobs))
    ]
    return run_tasks(lambda i: jobs[i](crews[i]), range(len(jobs)), crew.threads if together else 1)
