"""The search for a set with few outside neighbours, grown one vertex at a time.

A set's neighbours that are barred from it stay outside, and so do the free terminals beside it for
which it has no room. Where any size will do, only sets that hang together within two edges are
grown: parts further apart add both their sizes and their neighbours, so one of them is as good.
"""

from fractions import Fraction
from functools import partial

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Integers, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.frontier import Frontier

_FREE, _INSIDE, _BARRED = range(3)


def search(problem: ExpansionProblem, ratio: Fraction, size: int | None) -> Frontier:
    """Return the search for a set, of `size` terminals or any number, below `ratio`."""
    n, (top, bottom) = len(problem.counted), ratio.as_integer_ratio()
    sizes = range((size or int(problem.total_mass) // 2) + 1)
    limits = [min((top * s - 1) // bottom, n) if size in (None, s) else -1 for s in sizes]
    expand = partial(_expand, problem.csr, problem.counted, size is None)
    return Frontier(expand, np.full(n, _FREE, np.int64), np.array(limits, np.int64))


@kernel
def _expand(
    csr: Csr,
    counted: Mask,
    together: bool,
    limits: Integers,
    stack: Integers,
    depth: int,
    allowance: int,
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks. No limit is above the last."""
    n, work, beside = len(counted), 0, np.zeros(len(counted), np.bool_)
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n + len(csr.indices)
        node, room, empty = stack[depth], len(limits) - 1, True
        for v in range(n):
            beside[v] = False
        for v in range(n):
            if node[v] == _INSIDE:
                room, empty = room - int(counted[v]), False
                for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                    beside[csr.indices[entry]] = node[csr.indices[entry]] != _INSIDE
        neighbours = barred = waiting = 0
        for v in range(n):
            neighbours += int(beside[v])
            barred += int(beside[v] and node[v] == _BARRED)
            waiting += int(beside[v] and node[v] == _FREE and counted[v])
        if room < 0 or barred + max(waiting - room, 0) > limits[-1]:
            continue
        if neighbours <= limits[len(limits) - 1 - room]:
            return depth, work, True
        chosen = _next_vertex(csr, node, beside, empty or not together)
        if chosen >= 0:
            for v in range(n):
                stack[depth + 1, v] = node[v]
            node[chosen], stack[depth + 1, chosen] = _BARRED, _INSIDE
            depth += 2
    return depth, work, False


@kernel
def _next_vertex(csr: Csr, node: Integers, beside: Mask, anywhere: bool) -> int:
    """Return a free vertex, within two edges of the set unless `anywhere`, or else -1.

    Any is sound. A neighbour of the set goes first, and then that which brings most new ones.
    """
    n, chosen, best = len(node), -1, -1
    for v in range(n):
        if node[v] == _FREE and (beside[v] or best < 2 * n):
            score, near = 2 * n * int(beside[v]), anywhere or beside[v]
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                u = csr.indices[entry]
                near |= beside[u]
                score += 0 if beside[u] or node[u] == _INSIDE else 1 + int(node[u] == _BARRED)
            if near and score > best:
                chosen, best = v, score
    return chosen
