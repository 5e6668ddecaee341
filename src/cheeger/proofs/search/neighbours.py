"""The search for a set with few outside neighbours, grown one vertex at a time.

A set's neighbours that are barred from it stay outside, and so do the free terminals beside it for
which it has no room. Where any size will do, only sets that hang together within two edges are
grown: parts further apart add both their sizes and their neighbours, so one of them is as good.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices, Integers, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.frontier import Frontier
from cheeger.proofs.search.leaders import LeadersIn

_BARRED, _INSIDE, _FREE = range(3)
_RANGE = 2**60


class Sizes(NamedTuple):
    """Masses as integers, rounded down if huge; the least that is not 0; the most in one set."""

    steps: Integers
    lightest: int
    most: int


def search(
    problem: ExpansionProblem, ratio: Fraction, size: int | None, leaders: LeadersIn | None
) -> Frontier:
    """Return the search for a set, of one `size` or of any, below `ratio`."""

    def is_below(leaf: Integers) -> bool:
        value = problem.value(leaf == _INSIDE)
        return value is not None and value < ratio

    sizes, needed = whole_sizes(problem, ratio, size)
    expand = partial(_expand, problem.csr, sizes, size is None)
    found = Frontier(expand, np.full(len(problem.counted), _FREE, np.int64), needed, is_below)
    if leaders:
        test = leaders(order := growth_order(problem.csr), False)
        found.sieve = lambda nodes: test.possible(nodes[:, order].astype(np.uint8))
    return found


def growth_order(csr: Csr) -> Indices:
    """Return the vertices as the search takes them, if it takes every one."""
    n = len(csr.indptr) - 1
    node, beside, order = np.full(n, _FREE, np.int64), np.zeros(n, np.bool_), np.zeros(n, np.int32)
    for level in range(n):
        order[level] = v = _next_vertex(csr, node, beside, True)
        node[v], beside[csr.indices[csr.indptr[v] : csr.indptr[v + 1]]] = _INSIDE, True
    return order


def whole_sizes(
    problem: ExpansionProblem, ratio: Fraction, size: int | None
) -> tuple[Sizes, Integers]:
    """Return sizes, and the least that a set below `ratio` has with 0, 1, ... neighbours."""
    n, given = len(problem.counted), problem.given
    masses, unit = given.in_lowest_terms if given else (problem.counts, Fraction(1))
    divisor = int(masses.sum()) // _RANGE + 1
    steps, lost = (masses // divisor).astype(np.int64), n * (divisor > 1)
    most = size or int(masses.sum()) // divisor // 2
    bottom, top = (ratio * unit * divisor).as_integer_ratio()
    exceeded = (max(k - problem.failures, 0) * top // bottom - lost for k in range(n + 1))
    needed = [min(max(mass + 1, size or 0), most + 1) for mass in exceeded]
    lightest = int(steps[steps > 0].min())
    return Sizes(steps, lightest, most), np.array(needed, np.int64)


@kernel
def _expand(
    csr: Csr,
    sizes: Sizes,
    together: bool,
    needed: Integers,
    stack: Integers,
    depth: int,
    allowance: int,
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks."""
    n, work, beside = len(sizes.steps), 0, np.zeros(len(sizes.steps), np.bool_)
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n + len(csr.indices)
        node, room, empty = stack[depth], sizes.most, True
        for v in range(n):
            beside[v] = False
        for v in range(n):
            if node[v] == _INSIDE:
                room, empty = room - sizes.steps[v], False
                for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                    beside[csr.indices[entry]] = node[csr.indices[entry]] != _INSIDE
        neighbours = barred = waiting = 0
        for v in range(n):
            neighbours += int(beside[v])
            barred += int(beside[v] and node[v] == _BARRED)
            waiting += int(beside[v] and node[v] == _FREE and sizes.steps[v] > 0)
        if room < 0 or needed[barred + max(waiting - room // sizes.lightest, 0)] > sizes.most:
            continue
        chosen = _next_vertex(csr, node, beside, empty or not together)
        if chosen >= 0:
            for v in range(n):
                stack[depth + 1, v] = node[v]
            node[chosen], stack[depth + 1, chosen] = _BARRED, _INSIDE
            depth += 2
        elif sizes.most - room >= needed[neighbours]:
            return depth, work, True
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
