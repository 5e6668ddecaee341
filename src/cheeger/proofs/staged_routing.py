"""Routing in stages: flows to nearby roots share their way to a ball that holds them all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import TINY
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.proofs.packing import unpack
from cheeger.proofs.routing import Loads, Routing

DEEPEST = 15
BATCH_MARKS = 2**24
"""The most marks in a batch, beside those of eight stages on the whole graph."""

_UNFIT = "the routing's stages do not fit this graph and their amounts"


@dataclass(frozen=True, eq=False)
class StagedRouting(Routing):
    """Each stage moves the mass in its region to the vertices that it keeps.

    A stage of depth 0 has the whole graph for its region. A deeper one goes on from what was kept
    by the last stage one level up. A stage that none goes on from is final, and keeps one root.

    Attributes
    ----------
    batches
        Packed bits, with each stage filled up to whole bytes. Each vertex of the region has one
        that says whether it is kept, and then one for each neighbour. A vertex shares out its
        mass among the marked neighbours, in proportion to the weights. Mass that ends at a vertex
        which is not kept is lost.
    amounts, depths
        One for each stage. Only a final stage's amount counts: any other takes those after it.
    """

    kind = "staged-routing"
    argument = "routing"

    depths: Indices

    def loads(self, csr: Csr, masses: Floats, run: Run) -> Loads:
        """Add up the loads of the batches, in order. The rows of `csr` must be sorted."""
        n, entries, depths = len(masses), len(csr.indices), self.depths
        self._require_amounts()
        if depths.shape != self.amounts.shape or not 0 <= depths.min() <= depths.max() <= DEEPEST:
            raise InputError(_UNFIT)
        final, amounts = np.append(depths[1:] <= depths[:-1], True), self.amounts.copy()
        _share_amounts(depths, final, amounts, np.zeros(DEEPEST + 2))
        shape, pacer, used, total = (depths.max() + 2, n), Pacer(run), 0, None
        room = _Room(
            np.empty(shape, np.int32), np.empty(shape), np.empty(n), *np.zeros((3, n + 1), np.int32)
        )
        room.region[0], room.masses[0] = np.arange(n), masses
        for batch in self.batches:
            marks = np.unpackbits(unpack(batch, np.uint8, BATCH_MARKS // 8 + n + entries + 8))
            pacer.spend(len(marks))
            loads, rooted = np.full(entries, TINY), np.zeros(n)
            stages = depths[used:], final[used:], amounts[used:]
            count, lost = _add_stages(csr, marks, *stages, room, loads, rooted)
            if count < 1:
                raise InputError("the routing has a stage that is no acyclic flow in its region")
            with np.errstate(over="ignore"):
                amount = float(amounts[used : used + count][final[used : used + count]].sum())
            # In a stage, mass is rounded twice for each entry and 6 times for each vertex at most.
            levels = int(depths[used : used + count].max()) + 1
            part = Loads(loads, rooted, amount, lost, levels * (2 * entries + 6 * n), 4 * count)
            used, total = used + count, part if total is None else total.plus(part)
        if total is None or used < len(depths):
            raise InputError(_UNFIT)
        return total


class _Room(NamedTuple):
    """The vertices of each depth's region, with their masses; and scratch space for one stage."""

    region: Indices
    masses: Floats
    carried: Floats
    start: Indices  # of a vertex's marks, among the stage's
    waiting: Indices  # the neighbours that have yet to send to a vertex
    ready: Indices


@kernel
def _share_amounts(depths: Indices, final: Mask, amounts: Floats, below: Floats) -> None:
    """Give each stage that is not final the sum of the amounts that go on from it."""
    for stage in range(len(depths) - 1, -1, -1):
        depth = depths[stage]
        if not final[stage]:
            amounts[stage] = below[depth + 1]
        below[depth + 1] = 0.0
        below[depth] += amounts[stage]


@kernel
def _add_stages(
    csr: Csr,
    marks: NDArray[np.uint8],
    depths: Indices,
    final: Mask,
    amounts: Floats,
    room: _Room,
    loads: Floats,
    rooted: Floats,
) -> tuple[int, float]:
    """Load the edges by a batch. Return its number of stages or -1, and the mass that it loses."""
    sizes = np.full(len(room.region), len(rooted))
    used, stage, lost, deepest = 0, 0, 0.0, 0
    while used < len(marks):
        if stage == len(depths) or depths[stage] > deepest:
            return -1, lost
        depth, own, amount = depths[stage], marks[used:], amounts[stage]
        region = room.region[depth, : sizes[depth]]
        length = _prepare(csr, own, region, room.masses[depth], room)
        if length < 0 or not _send(csr, own, region, amount, room, loads):
            return -1, lost
        kept = 0
        for v in region:
            if own[room.start[v]]:
                room.region[depth + 1, kept], room.masses[depth + 1, kept] = v, room.carried[v]
                kept += 1
            elif room.carried[v] > 0:
                lost += amount * room.carried[v] + TINY
        if final[stage]:
            if kept != 1:
                return -1, lost
            rooted[room.region[depth + 1, 0]] += amount
        sizes[depth + 1], deepest = kept, depth + 1
        used, stage = used + (length + 7) // 8 * 8, stage + 1
    return stage, lost


@kernel
def _prepare(
    csr: Csr, marks: NDArray[np.uint8], region: Indices, masses: Floats, room: _Room
) -> int:
    """Count who sends to each vertex. Return the marks used, or -1 if any leaves the region."""
    length = leaving = 0
    for place in range(len(region)):
        v = region[place]
        room.start[v], room.waiting[v], room.carried[v] = length, 0, masses[place]
        length += 1 + csr.indptr[v + 1] - csr.indptr[v]
    if length > len(marks):
        return -1
    for v in region:
        shift = room.start[v] + 1 - csr.indptr[v]
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            mark = int(marks[np.uint32(shift + entry)])
            room.waiting[np.uint32(csr.indices[np.uint32(entry)])] += mark
            leaving += mark
    for v in region:
        leaving -= room.waiting[v]
    return -1 if leaving else length


@kernel
def _send(
    csr: Csr, marks: NDArray[np.uint8], region: Indices, amount: float, room: _Room, loads: Floats
) -> bool:
    """Let each vertex send once all its senders have, rounding up. Return whether all did."""
    carried, waiting, ready, done = room.carried, room.waiting, room.ready, 0
    count = 0
    for v in region:
        ready[count] = v
        count += int(waiting[v] == 0)
    while count:
        count, done = count - 1, done + 1
        v = np.uint32(ready[count])
        first, end = np.uint32(csr.indptr[v]), np.uint32(csr.indptr[v + 1])
        shift, width = room.start[v] + 1 - csr.indptr[v], 0.0
        for entry in range(first, end):
            width += csr.weights[entry] * marks[np.uint32(shift + entry)]
        if width == 0:
            continue
        if not width < np.inf:
            return False
        tiny = TINY * (carried[v] != 0)  # more than underflow can take
        rate, carried[v] = carried[v] / width + tiny, 0.0
        for entry in range(first, end):
            if marks[np.uint32(shift + entry)]:
                u, part = np.uint32(csr.indices[entry]), rate * csr.weights[entry] + tiny
                loads[entry] += amount * part
                carried[u] += part
                waiting[u] -= 1
                ready[count] = u
                count += int(waiting[u] == 0)
    return done == len(region)
