"""Improving a cut by incremental maximum flows in a corridor around it (Hamann and Strasser).

What lies beyond the corridor is a source on one side and a sink on the other. From their minimum
cut, the lighter side takes one more vertex at a time, which gives ever better balanced cuts.
"""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import induced
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.core.widening import unsigned, wide
from cheeger.cuts.flow import max_flow, mirror_entries
from cheeger.cuts.moves import Score, ScoredCut, improve_by_moves, score_of

_PASSES = 150  # over the corridor, for each of the first flow and the later ones
_MOST_WORK = 50_000_000  # in the later ones, which Ctrl-C must wait for
_NEITHER = -1


class _Sides(NamedTuple):
    """A maximum flow, and what each end can still reach. The source is end 0, and the sink end 1.

    Attributes
    ----------
    excess
        Positive at the source's vertices and negative at the sink's; infinite once they are fixed.
    end, members, counts, held
        The end that reaches each vertex; each end's vertices, their number, and its whole mass.
    arrival
        The entry by which each vertex was reached.
    """

    mirror: Indices
    masses: Floats
    flows: Floats
    excess: Floats
    end: Indices
    members: Indices
    counts: Integers
    held: Floats
    arrival: Indices


def improve_in_corridor(
    csr: Csr, masses: Floats, cut: ScoredCut, least_mass: float, width: float, run: Run | None
) -> ScoredCut:
    """Return a cut that is no worse, with changes among a share `width` of each side's vertices.

    The objective is that of `improve_by_moves`, which also mends a balance that is nearly met.
    """
    side, n = cut.side, len(masses)
    queue, place = np.empty(n, np.int32), np.full(n, -1, np.int32)
    near = queue[: _corridor(csr, side, width * min(side.sum(), n - side.sum()), queue, place)]
    vertices = np.concatenate([near[side[near]][::-1], near[~side[near]]])
    if cut.score[0] or not len(vertices):
        return cut
    inner, balance = induced(csr, vertices), np.zeros(len(vertices))
    weight, offset = _pull_from_beyond(csr, side, vertices, place, balance)
    mirror, size = mirror_entries(inner), len(vertices)
    flow = max_flow(inner, balance, run, mirror=mirror, passes=_PASSES // 2)
    if not flow.complete:
        return cut
    beyond = np.array([masses[side & (place < 0)].sum(), masses[~side & (place < 0)].sum()])
    end, arrival, members = *np.full((2, size), _NEITHER, np.int32), np.empty((2, size), np.int32)
    counts, held = np.zeros(2, np.int64), np.zeros(2)
    sides = _Sides(mirror, masses[vertices], *flow[:2], end, members, counts, held, arrival)
    weights = offset - flow.excess[flow.excess > 0].sum(), weight
    if not least_mass:  # a heavier cut may still have a better ratio
        weights = weights[0], cut.score[1] * masses.sum() / 2
    chosen, work = side[vertices], min(_MOST_WORK, _PASSES * (len(mirror) + 4 * size))
    if not _balance(inner, sides, beyond, weights, float(least_mass), work, chosen):
        return cut
    side = side.copy()
    side[vertices] = chosen
    mended = improve_by_moves(csr, masses, side, least_mass, run)
    return mended if mended.score <= cut.score else cut


@kernel
def _corridor(csr: Csr, side: Mask, most: float, queue: Indices, place: Indices) -> int:
    """List up to `most` vertices of each side, breadth first from the cut, and count them."""
    head = tail = inside = 0
    for v in range(len(side)):
        crosses = False
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            crosses |= side[unsigned(csr.indices[entry])] != side[v]
        if crosses and (inside if side[v] else tail - inside) < most:
            queue[tail], place[v] = v, tail
            tail, inside = tail + 1, inside + side[v]
    while head < tail:
        v = queue[head]
        head += 1
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            if place[u] < 0 and (inside if side[u] else tail - inside) < most:
                queue[tail], place[u] = u, tail
                tail, inside = tail + 1, inside + side[u]
    return tail


@kernel
def _pull_from_beyond(
    csr: Csr, side: Mask, vertices: Indices, place: Indices, balance: Floats
) -> tuple[float, float]:
    """Give each vertex its weight to the source less that to the sink.

    Return the cut's weight, and what that would be with the whole corridor on the sink's side.
    """
    weight = emptied = 0.0
    for v in range(len(side)):
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + side[v]])):
            u = unsigned(csr.indices[entry])
            weight += csr.weights[entry] * (not side[u])
            emptied += csr.weights[entry] * (place[v] < 0 and (place[u] >= 0 or not side[u]))
    for row in range(len(vertices)):
        for entry in range(csr.indptr[vertices[row]], csr.indptr[vertices[row] + 1]):
            u = csr.indices[entry]
            if place[u] < 0:
                balance[row] += csr.weights[entry] if side[u] else -csr.weights[entry]
    return weight, emptied


@kernel
def _spread(csr: Csr, sides: _Sides, own: int, head: int) -> tuple[int, int]:
    """Add what the members from `head` on can reach, and stop at any vertex of the other end.

    Return that vertex or -1, and the work done.
    """
    sign, members, end = 1.0 - 2 * own, sides.members[own], sides.end
    tail, mass, work, met = sides.counts[own], 0.0, 0, -1
    while head < tail and met < 0:
        v = unsigned(members[head])
        head, mass = head + 1, mass + sides.masses[v]
        work += 4 + csr.indptr[v + 1] - csr.indptr[v]
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            u = unsigned(csr.indices[entry])
            if end[u] != own and sign * sides.flows[entry] < csr.weights[entry]:
                end[u], members[tail], sides.arrival[u] = own, u, entry
                tail += 1
                if sign * sides.excess[u] < 0:
                    met = u
    sides.counts[own] = tail
    sides.held[own] += mass if met < 0 else 0.0
    return met, work


@kernel
def _reach_afresh(csr: Csr, sides: _Sides, own: int, beyond: float) -> int:
    count = 0
    for v in range(len(sides.end)):
        if (1 - 2 * own) * sides.excess[v] > 0:
            sides.end[v], sides.members[own, count] = own, v
            count += 1
        elif sides.end[v] == own:
            sides.end[v] = _NEITHER
    sides.counts[own], sides.held[own] = count, beyond
    return _spread(csr, sides, own, wide(0))[1]


@kernel
def _pierce(csr: Csr, sides: _Sides, own: int, v: int, allowance: int) -> tuple[float, int]:
    """Add v to an end, and send all that it can to the other. Return that flow, and the work."""
    sign, first, flows = 1.0 - 2 * own, sides.counts[own], sides.flows
    sent, work = max(-sign * sides.excess[v], 0.0), 0
    if sent:
        sides.excess[v] = 0.0
    while work < allowance:
        sides.end[v], sides.members[own, first], sides.counts[own] = own, v, first + 1
        met, spent = _spread(csr, sides, own, first)
        work += spent
        if met < 0:
            return sent, work
        amount, u = -sign * sides.excess[met], met
        while u != v:
            entry = sides.arrival[u]
            amount = min(amount, csr.weights[entry] - sign * flows[entry])
            u = csr.indices[sides.mirror[entry]]
        sides.excess[met] += sign * amount
        sent, u = sent + amount, met
        while u != v:
            entry = sides.arrival[u]
            fills = amount >= csr.weights[entry] - sign * flows[entry]
            flows[entry] = sign * csr.weights[entry] if fills else flows[entry] + sign * amount
            flows[sides.mirror[entry]] = -flows[entry]
            u = csr.indices[sides.mirror[entry]]
        for place in range(first, sides.counts[own]):
            sides.end[sides.members[own, place]] = _NEITHER
    return math.inf, work


@kernel
def _share_out(
    csr: Csr, sides: _Sides, figures: tuple[float, float, float], least: Score, chosen: Mask
) -> Score:
    """Give the lighter end, one at a time, the vertices that neither reaches, which cost nothing.

    A cut on the way that beats `least` goes to `chosen`. Return the best score.
    """
    (weight, total, least_mass), end, held = figures, sides.end, sides.held
    best, count, first, last = -1, 0, 0, len(end) - 1
    while first < len(end):
        for own in range(2):
            score = score_of(weight, held[own], total - held[own], least_mass)
            if score < least:
                least, best, count = score, own, sides.counts[own]
        while first < len(end) and end[first] != _NEITHER:
            first += 1
        while last > first and end[last] != _NEITHER:
            last -= 1
        if first < len(end):
            own = wide(held[1] < held[0])
            _pierce(csr, sides, own, last if own else first, wide(1))
    for v in range(len(end) if best >= 0 else 0):
        chosen[v] = best == 1
    for place in range(count):
        chosen[sides.members[best, place]] = best == 0
    return least


@kernel
def _fix(sides: _Sides, own: int) -> int:
    """Fix an end's vertices to it, and return the next that it can take, or -1."""
    fixed, taken, n = (1 - 2 * own) * math.inf, -1, len(sides.end)
    for step in range(n):
        v = n - 1 - step if own else step
        if sides.end[v] == own:
            sides.excess[v] = fixed
        elif taken < 0 and sides.excess[v] != -fixed:
            taken = v
    return taken


@kernel
def _balance(
    csr: Csr,
    sides: _Sides,
    beyond: Floats,
    weights: tuple[float, float],
    least_mass: float,
    work: int,
    chosen: Mask,
) -> bool:
    """Leave in `chosen` the source side of the best cut, and say whether there was any.

    The cuts weigh from the first of `weights` to below the second. The vertices are in order from
    the source to the sink, and each end takes the first that it can, counting from its own.
    """
    (weight, ceiling), least = weights, (math.inf, math.inf)
    total = beyond[0] + beyond[1]
    for mass in sides.masses:
        total += mass
    for own in range(2):
        _reach_afresh(csr, sides, own, beyond[own])
    while weight < ceiling * (1 - 1e-12) and work > 0:
        least = _share_out(csr, sides, (weight, total, least_mass), least, chosen)
        if not least_mass:
            ceiling = min(ceiling, least[1] * total / 2)
        own = wide(sides.held[1] < sides.held[0])
        taken = _fix(sides, own)
        if taken < 0 or (least_mass > 0 and least[0] == 0):
            break
        sent, spent = _pierce(csr, sides, own, taken, work)
        sides.excess[taken], weight = (1 - 2 * own) * math.inf, weight + sent
        work -= spent + 4 * len(chosen) + _reach_afresh(csr, sides, 1 - own, beyond[1 - own])
    return least[0] < math.inf
