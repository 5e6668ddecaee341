"""The least weight that any cut between terminals keeps after failures, by augmenting paths.

Some terminal is the first, in any order, on the other side of a cut from the first of all. So it is
enough to send flow from each terminal to those before it. Earlier flows run among those, and stay.
"""

from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Integers, Mask

_FULL = 2**30  # the capacity of an edge that weighs the cap or more


def least_kept(
    csr: Csr, terminals: Mask, failures: int, cap: float, run: Run
) -> tuple[Fraction, Mask]:
    """Return the least weight of a cut in the graph capped at `cap`, less the cap for each failure.

    It is rounded down. Beside it, return a side of that cut.
    """
    shares = np.minimum(csr.weights, cap) / cap
    room = (_FULL * np.where(shares < 1, shares * (1 - 4 * EPSILON), 1)).astype(np.int64)
    mirror = np.lexsort((row_of_entries(csr), csr.indices))  # rows are sorted
    order = np.random.default_rng(0).permutation(np.flatnonzero(terminals))  # keeps paths short
    sinks, side, pacer = np.zeros_like(terminals), np.zeros_like(terminals), Pacer(run)
    sinks[order[0]], least, start = True, 2**62, 1
    while start < len(order):
        sources = order[start : start + 1 + start // 8]
        least = _send(csr, mirror, room, sinks, sources, least, side)
        start += len(sources)
        pacer.spend(4 * len(room))
    kept = (Fraction(int(least), _FULL) - failures) * Fraction(cap)
    return kept * (1 - 4 * Fraction(EPSILON)), side  # exact weights may be below their floats


@kernel
def _send(
    csr: Csr,
    mirror: Integers,
    room: Integers,
    sinks: Mask,
    sources: Integers,
    least: int,
    side: Mask,
) -> int:
    """Send up to `least` from each source, which then is a sink. Return the least that any sent."""
    n, search = len(sinks), 0
    seen, way, queue = np.zeros(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for source in sources:
        sent = 0
        while sent < least:
            search, head, tail, end = search + 1, 0, 1, -1
            seen[source], queue[0] = search, source
            while head < tail and end < 0:
                for entry in range(csr.indptr[queue[head]], csr.indptr[queue[head] + 1]):
                    u = csr.indices[entry]
                    if room[entry] > 0 and seen[u] != search:
                        seen[u], way[u], queue[tail], tail = search, entry, u, tail + 1
                        end = u if sinks[u] else end
                head += 1
            if end < 0:
                least = sent
                for v in range(n):
                    side[v] = seen[v] == search
            else:
                sent += _augment(csr, mirror, room, way, source, end)
        sinks[source] = True
    return least


@kernel
def _augment(
    csr: Csr, mirror: Integers, room: Integers, way: Integers, source: int, end: int
) -> int:
    """Fill the path that `way` leads back along, and return how much it took."""
    amount, v = room[way[end]], end
    while v != source:
        amount, v = min(amount, room[way[v]]), csr.indices[mirror[way[v]]]
    v = end
    while v != source:
        room[way[v]] -= amount
        room[mirror[way[v]]] += amount
        v = csr.indices[mirror[way[v]]]
    return int(amount)
