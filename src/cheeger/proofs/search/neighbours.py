"""The search for a set with few outside neighbours, grown one vertex at a time.

A set's neighbours that are barred from it stay outside. From the others, disjoint paths lead away:
each either joins the set whole, for which there must be room, or holds one more neighbour. Where
any size will do, only sets that hang together within two edges are grown: parts further apart add
both their sizes and their neighbours, so one of them is as good.

Where every vertex counts 1, the vertices that a set does not touch show as much as the set does:
they have no other neighbours. If many neighbours are allowed, only the smaller of the two is grown.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices, Integers, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.frontier import Frontier
from cheeger.proofs.search.leaders import LeadersIn

_BARRED, _INSIDE, _FREE = range(3)
_RANGE = 2**60
_PATH_EDGES = 12  # longer paths rule out a little more, and take longer to find
_WIDE = Fraction(1, 10)  # of the vertices: with fewer neighbours, hanging together saves more


class Sizes(NamedTuple):
    """Which sets are sought: those with k neighbours and a size from ``needed[k]`` to ``most[k]``.

    Attributes
    ----------
    steps
        Masses as integers, rounded down if huge.
    most
        It never rises with k.
    together
        Whether the sets that hang together are enough.
    """

    steps: Integers
    needed: Integers
    most: Integers
    together: bool


def search(
    problem: ExpansionProblem, ratio: Fraction, size: int | None, leaders: LeadersIn | None
) -> Frontier:
    """Return the search for a set, of one `size` or of any, below `ratio`."""

    def is_below(leaf: Integers) -> bool:
        values = map(problem.value, either_side(problem, leaf == _INSIDE, size))
        return any(value is not None and value < ratio for value in values)

    sizes = whole_sizes(problem, ratio, size, ratio)
    root = np.full(len(problem.counted), _FREE, np.int64)
    found = Frontier(partial(_expand, problem.csr, sizes), root, sizes.needed, is_below)
    if leaders:
        test = leaders(order := growth_order(problem.csr), False)
        found.sieve = lambda nodes: test.possible(nodes[:, order].astype(np.uint8))
    return found


def either_side(problem: ExpansionProblem, grown: Mask, size: int | None) -> list[Mask]:
    """Return a set that was grown, and as many as may be of the vertices that it does not touch."""
    beyond = ~grown
    beyond[problem.csr.indices[grown[row_of_entries(problem.csr)]]] = False
    beyond &= beyond.cumsum() <= (size or len(grown) // 2)
    return [side for side in (grown, beyond) if size is None or problem.counts[side].sum() == size]


def growth_order(csr: Csr) -> Indices:
    """Return the vertices as the search takes them, if it takes every one."""
    n = len(csr.indptr) - 1
    node, beside, order = np.full(n, _FREE, np.int64), np.zeros(n, np.bool_), np.zeros(n, np.int32)
    for level in range(n):
        order[level] = v = _next_vertex(csr, node, beside, True)
        node[v], beside[csr.indices[csr.indptr[v] : csr.indptr[v + 1]]] = _INSIDE, True
    return order


def whole_sizes(
    problem: ExpansionProblem, ratio: Fraction, size: int | None, ceiling: Fraction
) -> Sizes:
    """Describe the sets below `ratio`, or the smaller sides: the `ceiling` decides which."""
    n, given = len(problem.counted), problem.given
    masses, unit = given.in_lowest_terms if given else (problem.counts, Fraction(1))
    divisor = int(masses.sum()) // _RANGE + 1
    steps, lost = (masses // divisor).astype(np.int64), n * (divisor > 1)
    half = size or int(masses.sum()) // divisor // 2
    bottom, top = (ratio * unit * divisor).as_integer_ratio()
    exceeded = (max(k - problem.failures, 0) * top // bottom - lost for k in range(n + 1))
    needed = np.array([min(max(mass + 1, size or 0), half + 1) for mass in exceeded], np.int64)
    most, rest = np.where(needed <= half, half, -1), n - np.arange(n + 1)
    alike = (steps == 1).all() and not problem.failures
    if smaller := alike and ceiling * unit * half >= _WIDE * n:
        least_beyond = rest[needed <= half].min(initial=n) - half
        most = np.minimum(most, np.minimum(rest // 2, rest - needed))
        needed = np.minimum(needed, least_beyond)
    return Sizes(steps, needed, most, size is None and not smaller)


@kernel
def _expand(
    csr: Csr,
    sizes: Sizes,
    needed: Integers,
    stack: Integers,
    depth: int,
    allowance: int,
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks."""
    n, work, beside = len(sizes.steps), 0, np.zeros(len(sizes.steps), np.bool_)
    paths = np.zeros(n, np.bool_), np.zeros(n, np.int64), np.zeros(n, np.int64)
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n + len(csr.indices)
        node, size, empty = stack[depth], 0, True
        for v in range(n):
            beside[v] = False
        for v in range(n):
            if node[v] == _INSIDE:
                size, empty = size + sizes.steps[v], False
                for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                    beside[csr.indices[entry]] = node[csr.indices[entry]] != _INSIDE
        neighbours = 0
        for v in range(n):
            neighbours += int(beside[v])
        if size > sizes.most[neighbours] and not _has_room(csr, sizes, node, beside, size, paths):
            continue
        chosen = _next_vertex(csr, node, beside, empty or not sizes.together)
        if chosen >= 0:
            for v in range(n):
                stack[depth + 1, v] = node[v]
            node[chosen], stack[depth + 1, chosen] = _BARRED, _INSIDE
            depth += 2
        elif needed[neighbours] <= size <= sizes.most[neighbours]:
            return depth, work, True
    return depth, work, False


@kernel
def _has_room(
    csr: Csr,
    sizes: Sizes,
    node: Integers,
    beside: Mask,
    size: int,
    paths: tuple[Mask, Integers, Integers],
) -> bool:
    """Grow the paths in turn. Say whether the set is small enough once the lightest have joined."""
    (taken, ends, masses), count, barred = paths, 0, 0
    for v in range(len(node)):
        taken[v] = beside[v] or node[v] == _INSIDE
        barred += int(beside[v] and node[v] == _BARRED)
        if beside[v] and node[v] == _FREE:
            ends[count], masses[count] = v, sizes.steps[v]
            count += 1
    for _ in range(_PATH_EDGES):
        for path in range(count):
            for entry in range(csr.indptr[ends[path]], csr.indptr[ends[path] + 1]):
                u = csr.indices[entry]
                if not taken[u]:
                    taken[u], ends[path] = True, u
                    masses[path] += sizes.steps[u]
                    break
    while count and sizes.most[barred + count] < size <= sizes.most[barred]:
        count, lightest = count - 1, count - 1
        for path in range(count):
            lightest = path if masses[path] < masses[lightest] else lightest
        size, masses[lightest] = size + masses[lightest], masses[count]
    return bool(size <= sizes.most[barred + count])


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
