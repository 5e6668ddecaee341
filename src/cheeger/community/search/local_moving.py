"""Local moving: each vertex in turn goes to the community that raises the objective most."""

from typing import NamedTuple

import numpy as np

from cheeger.community.search.objective import FIXED, SIZE, Objective, inward, violation
from cheeger.core.congruential import next_random
from cheeger.core.kernel import inline_kernel, kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.core.widening import unsigned, wide
from cheeger.cuts.coarsening import Level, add_by_label
from cheeger.cuts.tally import Tally, best_offer, differs, fetch_ahead, gather_labels, new_tally

SHARED = 1_500_000  # entries: the shortest pass that is shared among threads
_UNIT = 2.0**-40  # of the objective
_MOST_PASSES = 40
_BATCHES = 16  # in a pass: two neighbours seldom choose at the same time
_MOST_THREADS = 16  # each has a tally as long as the graph
_SPARES_TRIED = 16
_DEGREES, _LOTS = 32, 16  # the degrees that an order tells apart, and the random lots of each


class MovingState(NamedTuple):
    """A partition, the volumes of each community, and the vertices that may want to move."""

    community: Indices
    volume: Floats
    restless: Mask


class _Visits(NamedTuple):
    """Vertices to visit. If `choices` is not empty, it takes their choices and none moves."""

    vertices: Indices
    choices: Indices


@inline_kernel
def draw(seed: int, count: int) -> tuple[int, int]:
    """Return the next random state, and a number below `count`."""
    seed = next_random(seed)
    return seed, (seed >> 31) * count >> 31


@kernel
def visiting_order(indptr: Indices, seed: int, by_degree: bool) -> Indices:
    """Deal the vertices into random lots, each of which reads the graph in sequence.

    Low degrees go first if `by_degree`: a hub then chooses among groups, not among single vertices.
    """
    n = len(indptr) - 1
    most = min(n, _DEGREES) if by_degree else 0
    lot, order = np.empty(n, np.int32), np.empty(n, np.int32)
    starts = np.zeros((most + 1) * _LOTS + 1, np.int32)
    for v in range(n):
        seed, drawn = draw(seed, _LOTS)
        lot[v] = min(indptr[v + 1] - indptr[v], most) * _LOTS + drawn
        starts[unsigned(lot[v] + 1)] += 1
    for k in range(1, len(starts)):
        starts[k] += starts[k - 1]
    for v in range(n):
        order[unsigned(starts[unsigned(lot[v])])] = v
        starts[unsigned(lot[v])] += 1
    return order


@kernel
def moving_state(level: Level, community: Indices, limit: int) -> MovingState:
    """Return the state of a partition, with a spare community for each vertex."""
    n = len(community)
    volume = add_by_label(level.volumes, community, max(2 * n, limit))
    return MovingState(community, volume, np.zeros(2 * n, np.bool_))


@kernel
def move_vertices(
    level: Level,
    state: MovingState,
    objective: Objective,
    order: Indices,
    first: Indices,
    least: float,
) -> float:
    """Improve a partition in place, until a pass gains less than `least` for each edge it reads.

    The first pass visits the vertices `first`, and each later one the neighbours of movers.
    Return the gain.
    """
    tally, waiting = new_tally(len(state.volume)), np.empty(len(order) + 1, np.int32)
    total = 0.0
    for _ in range(_MOST_PASSES):
        gain, read = _visit(level, state, objective, _Visits(first, order[:0]), tally)
        total += gain * _UNIT
        if gain * _UNIT <= least * read:
            break
        count = 0
        for v in order:
            waiting[count] = v
            count += state.restless[unsigned(v)]
            state.restless[unsigned(v)] = False
        first = waiting[:count]
    return total


def move_on_threads(
    level: Level, community: Indices, objective: Objective, order: Indices, least: float, run: Run
) -> None:
    """Do as `move_vertices` does, on a large graph.

    A long pass runs in batches, whose vertices choose together, on all threads, and then move in
    order. The batches depend on the graph alone, so the outcome does too. Vertices that choose
    together could break a constraint, so under constraints they take turns.
    """
    state, vertices = moving_state(level, community, objective.limit), order
    tallies = [new_tally(len(state.volume)) for _ in range(min(run.threads, _MOST_THREADS))]
    for _ in range(_MOST_PASSES):
        if level.entries * len(vertices) < SHARED * level.size:
            move_vertices(level, state, objective, order, vertices, least)
            return
        if objective.size_penalty:
            gain, read = _visit(level, state, objective, _Visits(vertices, order[:0]), tallies[0])
        else:
            gain, read = _move_in_batches(level, state, objective, vertices, tallies, run)
        if gain * _UNIT <= least * read or run.expired:
            return
        vertices = order[state.restless.take(order)]
        state.restless.fill(False)


def _move_in_batches(
    level: Level,
    state: MovingState,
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
    level: Level, state: MovingState, objective: Objective, turn: _Visits, tally: Tally
) -> tuple[int, int]:
    """Return the gain in whole `_UNIT`s, which add in any order, and the number of edges read."""
    (csr, masses), (community, volume, restless) = level, state
    into, constrained = inward(masses), masses.shape[1] > SIZE
    rate, units = objective.resolution / 2, 2 / _UNIT / objective.total
    gain = read = 0
    for position in range(len(turn.vertices)):
        fetch_ahead(csr, turn.vertices, position)
        v = unsigned(turn.vertices[position])
        own, degree = unsigned(community[v]), gather_labels(csr, v, community, tally)
        inside, outside = _weight_inside(csr, v, community[v], tally)
        # Joining a community is worth the edges into it, less a price for each unit of its volumes.
        per_out = rate * (masses[v, into] / objective.total)
        per_in = rate * (masses[v, 0] / objective.total)
        expected = per_out * volume[own, 0] + per_in * volume[own, into]
        staying = inside - expected + 2 * per_out * masses[v, 0]
        staying += objective.inertia * (inside + outside + expected)
        if constrained:
            staying += _penalty_rise(volume, own, -masses[v, SIZE], -masses[v, FIXED], objective)
        best, worth = own, staying
        if worth < outside or constrained:
            for slot in range(degree):
                far = unsigned(tally.labels[slot])
                tally.weight[far] = -per_out * volume[far, 0] - per_in * volume[far, into]
            for slot in range(degree if constrained else 0):
                far = unsigned(tally.labels[slot])
                penalty = _penalty_rise(volume, far, masses[v, SIZE], masses[v, FIXED], objective)
                tally.weight[far] = -per_out * volume[far, 0] - per_in * volume[far, into] - penalty
            tally.weight[own] = -np.inf
            best, worth = best_offer(csr, v, tally, best, worth)
        if worth < 0 or constrained:
            spare, offer = _best_spare(masses, v, own, volume, objective, (per_out, per_in))
            best, worth = (unsigned(spare), offer) if offer > worth else (best, worth)
        read += degree
        if best != own:
            gain += 1 + int(min((worth - staying) * units, 1 / _UNIT / 256))
            for slot in range(degree):  # a neighbour in the new community marks a dummy instead
                u = unsigned(csr.indices[unsigned(csr.indptr[v] + slot)])
                restless[unsigned(u + len(community) * (tally.labels[slot] == best))] = True
        if len(turn.choices):
            turn.choices[position] = best
        elif best != own:
            _transfer(masses, v, volume, own, best)
            community[v] = best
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


@kernel
def _best_spare(
    masses: Floats,
    v: int,
    own: int,
    volume: Floats,
    objective: Objective,
    prices: tuple[float, float],
) -> tuple[int, float]:
    """Offer `v` a community for no edges: one kept for it alone, or the best of a few allowed."""
    best, worth = wide(own), -np.inf
    for step in range(min(objective.limit or 1, _SPARES_TRIED)):
        far = (v + step) % objective.limit if objective.limit else len(masses) + v
        offer = -prices[0] * volume[far, 0] - prices[1] * volume[far, inward(masses)]
        if masses.shape[1] > SIZE:
            offer -= _penalty_rise(
                volume, unsigned(far), masses[v, SIZE], masses[v, FIXED], objective
            )
        if far != own and offer > worth:
            best, worth = far, offer
    return best, worth


@kernel
def _penalty_rise(volume: Floats, c: int, size: float, fixed: float, objective: Objective) -> float:
    """Return the rise in a community's penalty if it gains so many vertices and fixed ones."""
    before = violation(volume[c, SIZE], 0.0, objective)
    after = violation(volume[c, SIZE] + size, volume[c, FIXED] + fixed, objective)
    return objective.size_penalty * (after - before)


@inline_kernel
def _transfer(masses: Floats, v: int, volume: Floats, source: int, target: int) -> None:
    for column in range(masses.shape[1]):
        volume[source, column] -= masses[v, column]
        volume[target, column] += masses[v, column]


@kernel
def _follow_choices(masses: Floats, state: MovingState, turn: _Visits) -> None:
    for position in range(len(turn.vertices)):
        v, chosen = turn.vertices[position], turn.choices[position]
        if chosen != state.community[v]:
            _transfer(masses, v, state.volume, state.community[v], chosen)
            state.community[v] = chosen


@kernel
def single_groups(level: Level) -> MovingState:
    """Return the state in which each vertex is a group of its own, and free to join another."""
    n = len(level.volumes)
    group, alone = np.empty(n, np.int32), np.empty(n, np.bool_)
    for v in range(n):
        group[v], alone[v] = v, True
    return MovingState(group, add_by_label(level.volumes, group, n), alone)


@kernel
def join_groups(
    level: Level, community: Indices, groups: MovingState, objective: Objective, vertices: Indices
) -> None:
    """Grow connected groups inside the communities of `vertices`, as Leiden does.

    A group is named after its first vertex, and only a vertex that is still alone may move.
    """
    (csr, masses), (group, volume, alone) = level, groups
    tally, into, rate = new_tally(len(group)), inward(masses), objective.resolution / 2
    for position in range(len(vertices)):
        fetch_ahead(csr, vertices, position)
        v = unsigned(vertices[position])
        if not alone[v]:
            continue
        own = community[v]
        per_out = rate * (masses[v, into] / objective.total)
        per_in = rate * (masses[v, 0] / objective.total)
        for slot in range(gather_labels(csr, v, group, tally)):
            far = unsigned(tally.labels[slot])
            barred = differs(community[far], own) * objective.total
            tally.weight[far] = -per_out * volume[far, 0] - per_in * volume[far, into] - barred
        best, _ = best_offer(csr, v, tally, v, 0.0)
        if best != v:
            group[v], alone[best] = best, False
            _transfer(masses, v, volume, v, best)
