"""Local moving: each vertex in turn goes to the community that raises modularity most."""

from typing import NamedTuple

import numpy as np

from cheeger.community.search.objective import Objective
from cheeger.core.kernel import inline_kernel, kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.coarsening import Level
from cheeger.cuts.contraction import members_of
from cheeger.cuts.tally import (
    Tally,
    best_offer,
    differs,
    fetch_ahead,
    gather_labels,
    new_tally,
    unsigned,
)

_LEAST_GAIN = 1e-13  # of a vertex's volume: more than rounding, so that ties move nothing
_UNIT = 2.0**-40  # of modularity
_MOST_PASSES = 40
_RUNS = 2000  # of consecutive vertices, in a shuffled order
SHARED = 1_500_000  # entries: the shortest pass that is shared among threads
_BATCHES = 16  # in a pass: two neighbours seldom choose at the same time
_MOST_THREADS = 16  # each has a tally as long as the graph
_SPARES_TRIED = 16
_HURRIED = 200_000  # entries: from here groups ignore volume, and so grow larger


class _MovingState(NamedTuple):
    """A partition, the volume of each community, and the vertices that may want to move."""

    community: Indices
    volume: Floats
    restless: Mask


class _Visits(NamedTuple):
    """Vertices to visit. If `choices` is not empty, it takes their choices and none moves."""

    vertices: Indices
    choices: Indices


def visiting_order(level: Level, rng: np.random.Generator) -> Indices:
    """Shuffle the vertices, gently enough that a large graph is read almost in sequence."""
    if level.entries >= SHARED:
        batch = rng.integers(_BATCHES, size=level.size, dtype=np.uint8)
        return batch.argsort(kind="stable").astype(np.int32)
    stretch = 1 + level.size // _RUNS
    firsts = rng.permutation(np.arange(0, level.size, stretch, dtype=np.int32))
    if stretch == 1:
        return firsts
    order = np.add.outer(firsts, np.arange(stretch, dtype=np.int32)).ravel()
    return order[order < level.size]


def move_vertices(
    level: Level, community: Indices, objective: Objective, order: Indices, least: float, run: Run
) -> None:
    """Improve `community` in place, until a pass gains less than `least` for each edge it reads.

    After the first pass, only the neighbours of movers are visited. A long pass runs in batches,
    whose vertices choose together, on all threads, and then move in order. The batches depend on
    the graph alone, so the outcome does too.
    """
    labels = max(2 * level.size, objective.limit)
    volume = level.volumes_of(community, labels)
    state = _MovingState(community, volume, np.zeros(2 * level.size, np.bool_))
    tallies = [new_tally(labels)]
    vertices = order
    for _ in range(_MOST_PASSES):
        if level.entries * len(vertices) < SHARED * level.size:
            gain, read = _visit(level, state, objective, _Visits(vertices, order[:0]), tallies[0])
        else:
            threads = min(run.threads, _MOST_THREADS)
            tallies += [new_tally(labels) for _ in range(len(tallies), threads)]
            gain, read = _move_in_batches(level, state, objective, vertices, tallies, run)
        if gain * _UNIT <= least * read or run.expired:
            return
        vertices = order[state.restless.take(order)]
        state.restless.fill(False)


def _move_in_batches(
    level: Level,
    state: _MovingState,
    objective: Objective,
    vertices: Indices,
    tallies: list[Tally],
    run: Run,
) -> tuple[int, int]:
    choices, pieces = np.empty_like(vertices), len(tallies)
    ends = [len(vertices) * i // (_BATCHES * pieces) for i in range(_BATCHES * pieces + 1)]

    def turn(first: int, stop: int) -> _Visits:
        return _Visits(vertices[ends[first] : ends[stop]], choices[ends[first] : ends[stop]])

    def choose(piece: int) -> tuple[int, int]:
        return _visit(level, state, objective, turn(piece, piece + 1), tallies[piece % pieces])

    outcomes = [(0, 0)]
    for first in range(0, _BATCHES * pieces, pieces):
        if not run.expired:
            outcomes += run.map(choose, range(first, first + pieces))
            _follow_choices(level.volumes, state, turn(first, first + pieces))
    gain, read = map(sum, zip(*outcomes, strict=True))
    return gain, read


@vector_kernel
def _visit(
    level: Level, state: _MovingState, objective: Objective, turn: _Visits, tally: Tally
) -> tuple[int, int]:
    """Return the gain in whole `_UNIT`s, which add in any order, and the number of edges read."""
    csr, (community, volume, restless) = level.csr, state
    gain = read = 0
    for position in range(len(turn.vertices)):
        fetch_ahead(csr, turn.vertices, position)
        v = unsigned(turn.vertices[position])
        own, mass = unsigned(community[v]), level.volumes[v]
        degree = gather_labels(csr, v, community, tally)
        inside, outside = _weight_inside(csr, v, community[v], tally)
        # Joining a community is worth the edges into it, less `price` for each unit of its volume.
        price = objective.resolution * (mass / objective.total)
        staying = inside - price * (volume[own] - mass) + _LEAST_GAIN * mass
        best, worth = own, staying
        if worth < outside:
            for slot in range(degree):
                far = unsigned(tally.labels[slot])
                tally.weight[far] = -price * volume[far]
            tally.weight[own] = -np.inf
            best, worth = best_offer(csr, v, tally, best, worth)
        if worth < 0:
            spare = _spare_community(v, len(community), volume, objective.limit)
            if spare != own and -price * volume[spare] > worth:
                best, worth = spare, -price * volume[spare]
        read += degree
        if best != own:
            gain += 1 + int(2 * (worth - staying) / objective.total / _UNIT)
            for slot in range(degree):  # a neighbour in the new community marks a dummy instead
                u = unsigned(csr.indices[unsigned(csr.indptr[v] + slot)])
                restless[unsigned(u + len(community) * (tally.labels[slot] == best))] = True
        if len(turn.choices):
            turn.choices[position] = best
        elif best != own:
            community[v] = best
            volume[own] -= mass
            volume[best] += mass
    return gain, read


@inline_kernel
def _weight_inside(csr: Csr, v: int, own: int, tally: Tally) -> tuple[float, float]:
    """Return the weight from `v` to the gathered labels that equal `own`, and to the others."""
    inside = total = 0.0
    start = csr.indptr[v]
    for slot in range(csr.indptr[v + 1] - start):
        weight = csr.weights[np.uint64(start + slot)]
        inside += weight if tally.labels[slot] == own else 0.0
        total += weight
    return inside, total - inside


@inline_kernel
def _spare_community(v: int, n: int, volume: Floats, limit: int) -> int:
    """Return a light community: one kept for `v` alone, or the lightest of a few allowed ones."""
    lightest = v % limit if limit else n + v
    for step in range(1, min(limit, _SPARES_TRIED)):
        if volume[(v + step) % limit] < volume[lightest]:
            lightest = (v + step) % limit
    return unsigned(lightest)


@kernel
def _follow_choices(masses: Floats, state: _MovingState, turn: _Visits) -> None:
    for position in range(len(turn.vertices)):
        v, chosen = turn.vertices[position], turn.choices[position]
        own = state.community[v]
        if chosen != own:
            state.community[v] = chosen
            state.volume[own] -= masses[v]
            state.volume[chosen] += masses[v]


def subdivide(
    level: Level, community: Indices, count: int, objective: Objective, order: Indices, run: Run
) -> Indices:
    """Grow connected groups inside each community, from single vertices, as Leiden does.

    Communities don't interact, so threads take whole ones.
    """
    members = members_of(level.csr, community, count, order)
    groups = _MovingState(
        np.arange(level.size, dtype=np.int32), level.volumes.copy(), np.ones(level.size, np.bool_)
    )

    if level.entries >= _HURRIED:
        objective = objective._replace(resolution=0.0)

    def grow(own: range) -> None:
        vertices = members.vertices[members.starts[own.start] : members.starts[own.stop]]
        if not run.expired:
            _join_groups(level, community, groups, objective, vertices, new_tally(level.size))

    pieces = run.threads * (1 + level.entries // (4 * SHARED))
    run.map(grow, members.even_ranges(range(count), pieces))
    return groups.community


@kernel
def _join_groups(
    level: Level,
    community: Indices,
    groups: _MovingState,
    objective: Objective,
    vertices: Indices,
    tally: Tally,
) -> None:
    # A group is named after its first vertex, and only a vertex that is still alone may move.
    group, volume, alone = groups
    for position in range(len(vertices)):
        fetch_ahead(level.csr, vertices, position)
        v = unsigned(vertices[position])
        if not alone[v]:
            continue
        own = community[v]
        price = objective.resolution * (level.volumes[v] / objective.total)
        for slot in range(gather_labels(level.csr, v, group, tally)):
            far = unsigned(tally.labels[slot])
            barred = differs(community[far], own)
            tally.weight[far] = -price * volume[far] - barred * objective.total
        best, _ = best_offer(level.csr, v, tally, v, 0.0)
        if best != v:
            group[v], alone[best] = best, False
            volume[best] += level.volumes[v]
