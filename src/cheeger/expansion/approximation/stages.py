"""Kernels that send all mass downhill in stages, and make the edges that they load longer.

One *pass* sends the mass to a ball around a root. From there it goes on several times, to smaller
balls inside that one, and so on down to single vertices. The edges at one vertex could take only a
tiny amount; this way a pass routes far more, for little more work.
"""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.prefetch import prefetch
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.core.widening import unsigned, wide
from cheeger.cuts.sweep import ROWS_AHEAD, prefetch_rows
from cheeger.expansion.approximation.fast_marching import (
    Ranking,
    empty_ranking,
    rank_by_distance,
)
from cheeger.expansion.approximation.shortest_paths import Metric

PASS_ROOM = 4
"""The marks of a pass, in those of one stage on the whole graph."""

_SMALLEST_BALL = 40
_MOST_INNER = 16  # stages that go on from one
_MOST_STAGES = 4096  # in a pass
_ENTRANTS = 3  # for each inner root
_CROWDING, _OWN_CROWDING = 0.6, 2.0  # see `_gather`
# Each pair is for a softness of 0 and of 1.
_SHRINKING = (14.0, 5.0)  # from a region to its ball: less makes detours, and more narrow flows
_SPLITTING = (0.4, 0.8)  # see `_gather`
_CENTRAL = (0.1, 0.3)  # of a ball: where the next roots are
_OVERFILL = (1.0, 3.0)  # times its fullest edge's weight: what a stage with a ball may want
_FIRST_LOAD = 0.02  # of the mass, on a stage's fullest edge: a guess, until some are measured
_FADING = 0.95  # of what earlier probes measured
_DETOUR = 1.25  # times the last pass's travel: a probe that is farther from the mass is not used
_SIZE, _EDGES, _LENGTH, _INNER = range(4)
_WANTED, _ROUTED, _LOAD = range(3)
_TRAVEL, _ADDED, _SOFTNESS = range(3)
MARKS, STAGES, _MARK_LIMIT, _STAGE_LIMIT, _RANDOM = range(5)


class OpenStages(NamedTuple):
    """The stages of a pass that are still going on, with a row for each depth.

    Attributes
    ----------
    region, masses
        The vertices in increasing order, and the mass at each.
    central
        The stage's ball, nearest to its root first.
    entries, added
        The entries that the stage uses, and the congestion that a unit amount adds to each.
    counts
        The region's SIZE, the EDGES used, the LENGTH of its marks and its INNER stages so far.
    amounts
        What is WANTED and what is ROUTED so far, and the usual LOAD on a stage's fullest edge.
    """

    region: Indices
    masses: Floats
    central: Indices
    entries: Indices
    added: Floats
    counts: Integers
    amounts: Floats


class Workspace(NamedTuple):
    """The room for passes, and what earlier ones have taught.

    Attributes
    ----------
    carried, start, ways
        For one stage: the mass through each vertex, where its marks start, and one row's costs.
    scales
        How far the last pass's mass had to TRAVEL, the most congestion that one has ADDED, and
        the present SOFTNESS.
    remoteness
        An estimate, up to a factor, of each vertex's mean distance from the mass.
    most_lost
        The mass that may lie on the root's side of a cut, or 0 if no mass may be left behind.
    """

    ranking: Ranking
    stages: OpenStages
    carried: Floats
    start: Indices
    ways: Floats
    scales: Floats
    remoteness: Floats
    most_lost: float

    def rescale(self, factor: float) -> None:
        """Follow a change in the unit of length."""
        self.scales[_TRAVEL] *= factor
        self.remoteness[:] *= factor


class Record(NamedTuple):
    """Stages as `StagedRouting` has them. `counts` begins with the MARKS and the STAGES so far."""

    marks: Mask
    depths: Indices
    amounts: Floats
    counts: Integers


def empty_workspace(metric: Metric, most_lost: float) -> Workspace:
    """Return the room for passes over a graph."""
    csr, n = metric.csr, len(metric.masses)
    depths = 3 + max(0, int(math.log(n / _SMALLEST_BALL, min(_SHRINKING))))
    by_vertex, by_edge = (depths, n + 1), (depths, len(csr.indices) // 2 + 1)
    stages = OpenStages(
        region=np.empty(by_vertex, np.int32),
        masses=np.empty(by_vertex),
        central=np.empty(by_vertex, np.int32),
        entries=np.empty(by_edge, np.int32),
        added=np.empty(by_edge),
        counts=np.full((depths, 4), n),
        amounts=np.full((depths, 3), _FIRST_LOAD),
    )
    stages.region[0, :n], stages.masses[0, :n] = np.arange(n), metric.masses
    scratch = np.empty(n), np.empty(n, np.int32), np.empty(np.diff(csr.indptr).max())
    scales = np.array([math.inf, 0.0, 0.0])
    return Workspace(empty_ranking(csr), stages, *scratch, scales, np.zeros(n), float(most_lost))


def stage_marks(csr: Csr) -> int:
    """Return the marks of one stage on the whole graph."""
    return len(csr.indptr) + len(csr.indices) + 8


def empty_record(csr: Csr, passes: int, seed: int) -> Record:
    """Return the room for so many passes."""
    marks = np.empty(passes * PASS_ROOM * stage_marks(csr), np.bool_)
    stages = passes * min(_MOST_STAGES, len(csr.indptr))
    return Record(marks, np.empty(stages, np.int32), np.zeros(stages), np.array([0, 0, 0, 0, seed]))


@inline_kernel
def _softened(ends: tuple[float, float], scales: Floats) -> float:
    return float(ends[0] + (ends[1] - ends[0]) * scales[_SOFTNESS])


@kernel
def _rank(metric: Metric, space: Workspace, marks: Mask, depth: int, root: int) -> tuple[int, int]:
    """Order a region from its root. Return the vertices reached, and the length of clear marks."""
    csr, stages, length = metric.csr, space.stages, 0
    size = stages.counts[depth, _SIZE]
    for place in range(size):
        v = unsigned(stages.region[depth, place])
        space.ranking.distance[v], space.carried[v] = math.inf, stages.masses[depth, place]
        space.start[v] = length
        length += 1 + csr.indptr[v + 1] - csr.indptr[v]
    length = (length + 7) // 8 * 8
    for place in range(length):
        marks[place] = False
    softness = space.scales[_SOFTNESS]
    return rank_by_distance(csr, metric.lengths, space.ranking, root, size, softness), length


@kernel
def _nearest(metric: Metric, space: Workspace, reached: int) -> tuple[int, float]:
    """Choose how many vertices send: those whose travel is least for the mass sure to cross a cut.

    Return their number, and that ratio. The others lose their distances.
    """
    order, distance, count, least = space.ranking.order, space.ranking.distance, reached, math.inf
    held = travel = 0.0
    for place in range(reached):
        v = unsigned(order[place])
        held, travel = held + metric.masses[v], travel + metric.masses[v] * distance[v]
        if space.most_lost and 0 < travel <= least * (held - space.most_lost) > 0:
            count, least = place + 1, travel / (held - space.most_lost)
    for place in range(count, reached):
        distance[order[place]] = math.nan
    return count, least if space.most_lost else travel


@kernel
def _gather(
    metric: Metric, space: Workspace, marks: Mask, depth: int, span: tuple[int, int], half: float
) -> tuple[int, float]:
    """Send the masses of a span of the order toward its start, farthest first.

    A way seems longer by what its next vertex has gathered, and by what it is to take. A vertex
    uses more ways the more it carries. Without that, whole regions would hang from one edge.

    Return the greatest load over weight, after -1; or stop at a vertex that carries over `half`.
    """
    csr, lengths, stages, ways = metric.csr, metric.lengths, space.stages, space.ways
    distance, order, carried = space.ranking.distance, space.ranking.order, space.carried
    entries, added = stages.entries[depth], stages.added[depth]
    crowding, used, width, load = _CROWDING / stages.amounts[depth, _LOAD], 0, 1e-200, 1.0
    splitting = _softened(_SPLITTING, space.scales) * crowding
    for place in range(span[1] - 1, span[0] - 1, -1):
        prefetch_rows(csr, lengths, order, place, -ROWS_AHEAD)
        v = unsigned(order[place])
        mass, reach, distance[v] = carried[v], distance[v], math.nan  # so nothing is sent back
        if mass > half:
            return wide(v), width
        if mass == 0:
            continue
        first, end, least = unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1]), math.inf
        for entry in range(first, end):
            u = unsigned(csr.indices[entry])
            way = lengths[entry] * (1 + _OWN_CROWDING * crowding * mass)
            ways[entry - first] = way = way + distance[u] * (1 + crowding * carried[u])
            least = way if way < least else least
        longest, before, weight = least + splitting * mass * reach, used, 0.0
        for entry in range(first, end):
            marks[unsigned(space.start[v] + 1) + entry - first] = taken = (
                ways[entry - first] <= longest
            )
            entries[unsigned(used)], weight = entry, weight + csr.weights[entry] * taken
            used += taken
        for slot in range(unsigned(before), unsigned(used)):
            entry, added[slot] = unsigned(entries[slot]), mass / weight
            carried[unsigned(csr.indices[entry])] += added[slot] * csr.weights[entry]
        if mass > width * weight > 0:
            width, load = mass / weight, mass / (used - before)
    stages.counts[depth, _EDGES] = used
    stages.amounts[depth, _LOAD] = 1 / (0.8 / stages.amounts[depth, _LOAD] + 0.2 / load)
    return -1, width


@kernel
def _keep_ball(space: Workspace, marks: Mask, depth: int, ball: int) -> None:
    """Make the first vertices of the order the next region, and take all others out of reach."""
    stages, kept = space.stages, 0
    for place in range(ball):
        stages.central[depth, place] = v = space.ranking.order[place]
        marks[space.start[v]] = True
    for place in range(stages.counts[depth, _SIZE]):
        v = unsigned(stages.region[depth, place])
        stages.region[depth + 1, kept], stages.masses[depth + 1, kept] = v, space.carried[v]
        kept += marks[unsigned(space.start[v])]
        space.ranking.distance[v] = math.nan
    stages.counts[depth + 1, _SIZE] = kept


@kernel
def _open(
    metric: Metric,
    space: Workspace,
    record: Record,
    depth: int,
    root: int,
    probe: bool,
    given: float,
) -> bool:
    """Find a stage's flow and record it, unless it is a first stage that is not worth routing.

    With a `given` amount, it goes straight to its root. Otherwise a vertex that would carry over
    half of the mass becomes the root, once, and the amount wanted just fills an edge.
    """
    stages, counts = space.stages, record.counts
    marks, half = record.marks[counts[MARKS] :], math.inf if given else 0.5 + 1e-9
    ball = length = 0
    width = 0.0
    while root >= 0:
        count, length = _rank(metric, space, marks, depth, root)
        if depth == 0:
            for v in range(len(space.remoteness) * probe):
                space.remoteness[v] = _FADING * space.remoteness[v] + space.ranking.distance[v]
            count, travel = _nearest(metric, space, count)
            if probe and travel > _DETOUR * space.scales[_TRAVEL]:
                return False
            space.scales[_TRAVEL], probe = travel, False
        ball = int(count / _softened(_SHRINKING, space.scales))
        fits = counts[MARKS] + 2 * length <= counts[_MARK_LIMIT]
        ball = ball if fits and ball >= _SMALLEST_BALL and not given else 1
        root, width = _gather(metric, space, marks, depth, (ball, count), half)
        half = math.inf
    _keep_ball(space, marks, depth, ball)
    wanted = given if given else (_softened(_OVERFILL, space.scales) if ball > 1 else 1.0) / width
    if depth:
        wanted = min(
            wanted, stages.amounts[depth - 1, _WANTED] - stages.amounts[depth - 1, _ROUTED]
        )
    space.scales[_ADDED] = max(space.scales[_ADDED], wanted * width)
    stages.amounts[depth, _WANTED], stages.amounts[depth, _ROUTED] = wanted, wanted * (ball == 1)
    stages.counts[depth, _LENGTH], stages.counts[depth, _INNER] = length, 0
    record.depths[counts[STAGES]], record.amounts[counts[STAGES]] = depth, wanted * (ball == 1)
    counts[MARKS] += length
    counts[STAGES] += 1
    return True


@kernel
def _goes_on(stages: OpenStages, counts: Integers, depth: int) -> bool:
    """Say whether a stage should have one more inner stage."""
    fits = counts[MARKS] + stages.counts[depth, _LENGTH] <= counts[_MARK_LIMIT]
    fits &= counts[STAGES] + len(stages.counts) <= counts[_STAGE_LIMIT]
    inner, wanted = stages.counts[depth, _INNER], stages.amounts[depth, _WANTED]
    if inner == 0:
        return bool(stages.counts[depth + 1, _SIZE] > 1)
    return bool(fits and inner < _MOST_INNER and stages.amounts[depth, _ROUTED] < 0.9 * wanted)


@kernel
def _inner_root(metric: Metric, space: Workspace, counts: Integers, depth: int) -> int:
    """Draw a few vertices near the middle of a ball, and return the one with the most room."""
    csr, stages = metric.csr, space.stages
    root, most = stages.central[depth, 0], 0.0
    for _ in range(_ENTRANTS):
        counts[_RANDOM] = counts[_RANDOM] * 48271 % (2**31 - 1)
        share = _softened(_CENTRAL, space.scales) * counts[_RANDOM] / 2**31
        v, room = stages.central[depth, int(share * stages.counts[depth + 1, _SIZE])], 0.0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            room += 1 / metric.lengths[entry]
        if room > most:
            root, most = v, room
    return wide(root)


@kernel
def _lengthen(metric: Metric, stages: OpenStages, depth: int, step: float) -> None:
    """Lengthen each edge of a stage by about exp(step * congestion)."""
    lengths, entries, added = metric.lengths, stages.entries[depth], stages.added[depth]
    step *= stages.amounts[depth, _ROUTED]
    count = stages.counts[depth, _EDGES]
    for slot in range(count):
        soon = entries[min(slot + 16, count - 1)]
        prefetch(metric.mirror, soon)
        prefetch(lengths, soon)
        entry, growth = unsigned(entries[slot]), step * added[slot]
        lengths[entry] *= 1 + growth * (1 + growth / 2)
        lengths[unsigned(metric.mirror[entry])] = lengths[entry]


@kernel
def route_passes(
    metric: Metric,
    space: Workspace,
    record: Record,
    roots: Indices,
    probes: Mask,
    amounts: Floats,
    step: float,
    softness: float,
) -> None:
    """Make a pass from each of `roots`, with the amount given for it or else as much as fits.

    The `probes` were drawn by mass, so their distances measure remoteness. `softness`, from 0 to 1,
    spreads each flow more widely, at the cost of longer ways.
    """
    stages, counts, space.scales[_SOFTNESS] = space.stages, record.counts, softness
    for row in range(len(roots)):
        counts[_MARK_LIMIT] = counts[MARKS] + len(record.marks) // len(roots)
        counts[_STAGE_LIMIT] = counts[STAGES] + len(record.depths) // len(roots)
        depth = wide(0)
        if not _open(metric, space, record, depth, wide(roots[row]), probes[row], amounts[row]):
            continue
        while depth >= 0:
            if _goes_on(stages, counts, depth):
                stages.counts[depth, _INNER] += 1
                root, depth = _inner_root(metric, space, counts, depth), depth + 1
                _open(metric, space, record, depth, root, depth < 0, 0.0)
            else:
                _lengthen(metric, stages, depth, step / space.scales[_ADDED])
                depth -= 1
                if depth >= 0:
                    stages.amounts[depth, _ROUTED] += stages.amounts[depth + 1, _ROUTED]
