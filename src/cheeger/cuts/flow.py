"""Maximum flows and minimum cuts, by pushing and relabelling in waves (Goldberg and Tarjan)."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.prefetch import AHEAD, prefetch
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask

UNLIMITED = 2**62


class Flow(NamedTuple):
    """As much of some supplies as the edges can carry to some sinks.

    Attributes
    ----------
    flows
        What each entry of the adjacency carries out of its row; its mirror holds the negative.
    excess
        The supply stranded at each vertex, or minus the room left in its sink.
    stranded
        The vertices with no way left to a sink with room. If the flow is `complete`, this is the
        largest set S that minimises cut(S) - balance(S).
    complete
        False if the time or the allowance ran out first.
    """

    flows: Floats
    excess: Floats
    stranded: Mask
    complete: bool


class _Preflow(NamedTuple):
    """A flow with excesses. No edge with room drops by more than one in `height`."""

    mirror: Indices
    flows: Floats
    excess: Floats
    height: Indices
    cursor: Indices  # no earlier entry of the row leads downhill with room
    first: Indices  # of the vertices with excess at each height, or -1
    following: Indices  # the next such vertex


def max_flow(
    csr: Csr,
    balance: Floats,
    run: Run | None = None,
    *,
    mirror: Indices | None = None,
    passes: int = UNLIMITED,
) -> Flow:
    """Send supplies to sinks, with each edge carrying at most its weight either way.

    Parameters
    ----------
    balance
        The supply at each vertex, or minus the capacity of its sink, which may be infinite.
    mirror
        The outcome of `mirror_entries`, for a caller that has it.
    passes
        An allowance of work, each unit of which is about two passes over the edges.
    """
    n = len(balance)
    state = _Preflow(
        mirror_entries(csr) if mirror is None else mirror,
        np.zeros(len(csr.indices)),
        np.array(balance, np.float64),
        *np.empty((4, n), np.int32),
    )
    while (top := _measure_heights(csr, state)) >= 0 and passes > 0:
        if run is not None and run.expired:
            break
        _push_waves(csr, state, top, len(csr.indices) + 4 * n)
        passes -= 1
    return Flow(state.flows, state.excess, state.height == n, top < 0)


def mirror_entries(csr: Csr) -> Indices:
    """Return, for the entry of each (u, v), the entry of (v, u). Rows may be in any order."""
    mirror = np.empty_like(csr.indices)
    _pair_entries(csr, csr.indptr.copy(), np.empty((len(mirror), 2), np.int32), mirror)
    return mirror


@kernel
def _pair_entries(csr: Csr, slot: Indices, arrivals: Indices, mirror: Indices) -> None:
    n, places = len(slot) - 1, arrivals.reshape(-1)
    for u in range(n):
        for entry in range(csr.indptr[u], csr.indptr[u + 1]):
            if entry + 2 * AHEAD < len(mirror):
                prefetch(slot, csr.indices[entry + 2 * AHEAD])
                prefetch(places, 2 * slot[csr.indices[entry + AHEAD]])
            v = csr.indices[entry]
            arrivals[slot[v], 0], arrivals[slot[v], 1] = u, entry
            slot[v] += 1
    for v in range(n):
        for place in range(csr.indptr[v], csr.indptr[v + 1]):
            prefetch(slot, arrivals[min(place + AHEAD, len(mirror) - 1), 0])
            slot[arrivals[place, 0]] = arrivals[place, 1]
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            mirror[entry] = slot[csr.indices[entry]]


@kernel
def _measure_heights(csr: Csr, state: _Preflow) -> int:
    """Set each height to the distance to a sink with room; return the greatest with excess."""
    _, flows, excess, height, cursor, first, following = state
    n, queue = len(height), cursor
    head = tail = 0
    for v in range(n):
        height[v], first[v] = n, -1
        if excess[v] < 0:
            height[v], queue[tail] = 0, v
            tail += 1
    while head < tail < n:
        v = queue[head]
        head += 1
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            if height[u] == n and -flows[entry] < csr.weights[entry]:
                height[u], queue[tail] = height[v] + 1, u
                tail += 1
    top = -1
    for v in range(n):
        cursor[v] = csr.indptr[v]
        if excess[v] > 0 and height[v] < n:
            following[v], first[height[v]] = first[height[v]], v
            top = max(top, height[v])
    return top


@kernel
def _push_waves(csr: Csr, state: _Preflow, top: int, work: int) -> None:
    """Sweep excess downhill. What is pushed behind a wave waits for the next one."""
    while top >= 0 and work > 0:
        wave, top = top, -1
        work -= wave
        for level in range(wave, -1, -1):
            v, state.first[level] = state.first[level], -1
            while v >= 0:
                waiting = state.following[v]
                spent, highest = _discharge(csr, state, v)
                work -= spent
                if highest >= level:
                    top = max(top, highest)
                v = waiting


@inline_kernel
def _discharge(csr: Csr, state: _Preflow, v: int) -> tuple[int, int]:
    """Push out v's excess, raising v as needed. Return the work, and the highest level woken."""
    mirror, flows, excess, height, cursor, first, following = state
    n, start, end = len(height), csr.indptr[v], csr.indptr[v + 1]
    work, highest, left = 2, -1, excess[v]
    while height[v] < n:
        for entry in range(cursor[v], end):
            u = csr.indices[entry]
            if height[u] < height[v] and flows[entry] < csr.weights[entry]:
                amount = min(left, csr.weights[entry] - flows[entry])
                flow = csr.weights[entry]  # exactly, if the push fills the edge
                if amount == left:
                    flow = min(flow, flows[entry] + amount)
                flows[entry], flows[mirror[entry]] = flow, -flow
                if -amount < excess[u] <= 0:
                    following[u], first[height[u]] = first[height[u]], u
                    highest = height[u]
                excess[u] += amount
                left -= amount
                if left == 0:
                    excess[v], cursor[v] = 0.0, entry
                    return work, highest
        lowest = n - 1
        for entry in range(start, end):
            if flows[entry] < csr.weights[entry]:
                lowest = min(lowest, height[csr.indices[entry]])
        height[v], cursor[v] = lowest + 1, start
        work += 4 + end - start
    excess[v] = left
    return work, highest
