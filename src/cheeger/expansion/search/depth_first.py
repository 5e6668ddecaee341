"""The depth-first walk through all sets, which skips those that a bound rules out.

At a node, the levels before k are decided and the rest are free. A completion that takes free
vertices of size s into the set cuts at least

    the decided cut  +  the least that size s costs in ties to the decided  +  least[k, s].

The middle term is a knapsack. For any price p it is at least the sum over free v of
min(cost outside, cost inside + p * step), less p * s. A node keeps the first term and that sum, its
`value`, at 16 prices in one vector, and updates it along the edges of the vertex just decided.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from cheeger.core.kernel import inline_kernel, kernel, tiered_kernel
from cheeger.core.lanes import lanes_below, load, maximum, minimum, repeat, store
from cheeger.core.types import Indices, Integers
from cheeger.core.widening import wide
from cheeger.expansion.search.ordering import INFINITE, PRICES, WINDOW, OrderedGraph, OrderedRows
from cheeger.expansion.search.subtrees import FREE, INSIDE, OUTSIDE, Prefixes

LEVEL, SIDE, SIZE, SMALLEST, LARGEST = range(5)
DEPTH, STARTED, WORK = range(3)


class Traversal(NamedTuple):
    """A walk through some subtrees, which can stop and go on.

    Attributes
    ----------
    first
        The walk covers the levels from this one on.
    tilt
        What each level costs inside the set, apart from its edges.
    limits
        A set of size s is sought if it costs less than ``limits[0, s]``.
    pulls
        For each slot and each side of its owner: its target's cost outside, less that inside.
    link_weights, row_weights
        What each link weighs on the current path, and each row that lies within the walk's levels.
    excess
        For each entry: twice the cut at its level, in the rows so far, less the most allowed.
    spent
        At each level of the current path, the cost of the rows that end before it.
    nodes, values
        The stack. A node has its first free LEVEL, the SIDE of the level before, its SIZE so far,
        and the SMALLEST and LARGEST final sizes that no ancestor has ruled out.
    counters
        The DEPTH of the stack, how many prefixes have been STARTED, and the WORK done.
    """

    first: int
    prefixes: Prefixes
    tilt: Indices
    limits: Indices
    sides: Prefixes
    pulls: Indices
    link_weights: Indices
    row_weights: Indices
    excess: Indices
    spent: Indices
    nodes: NDArray[np.uint32]
    values: Indices
    counters: Integers


@kernel
def start_traversal(
    ordered: OrderedGraph, first: int, prefixes: Prefixes, tilt: Indices, limits: Indices
) -> Traversal:
    """Begin a walk through the subtrees of `prefixes`."""
    n, rows, tilt = len(tilt), ordered.rows, tilt.copy()
    weights, excess = np.zeros(len(rows.weight), np.int32), np.zeros(len(rows.level), np.int32)
    for level in range(n if len(weights) else 0):
        rise = min(rows.slope * wide(ordered.steps[level]), INFINITE)
        excess[level] = -rise if first else -rows.most[level]
    for row in range(len(weights)):
        start, end = rows.starts[row], rows.starts[row + 1]
        if end - start == 1:  # it is a tie to nothing, so the table must not count it again
            tilt[rows.level[start]] += rows.weight[row] * (first == 0)
        elif rows.level[start] >= first:
            weights[row] = rows.weight[row]
        for entry in range(start, end):
            excess[rows.level[entry]] -= weights[row] * (first > 0)
    pulls = np.zeros((len(ordered.links.weight), 2), np.int32)
    for level in range(n):
        pulls[level, OUTSIDE] = pulls[level, INSIDE] = -tilt[level]
    nodes, values = np.zeros((n + 2, 5), np.uint32), np.zeros((n + 2, PRICES), np.int32)
    sides, counters = np.zeros(n, np.uint8), np.zeros(3, np.int64)
    links, spent = ordered.links.weight.copy(), np.zeros(n if len(weights) else 0, np.int32)
    return Traversal(
        first,
        prefixes,
        tilt,
        limits,
        sides,
        pulls,
        links,
        weights,
        excess,
        spent,
        nodes,
        values,
        counters,
    )


@kernel
def next_leaf(ordered: OrderedGraph, walk: Traversal, allowance: int) -> bool:
    """Go on to the next set below its limit, which is left in `walk.sides`.

    Return False instead when the walk has ended, or has used its allowance of work.
    """
    counters = walk.counters
    while counters[WORK] < allowance:
        if counters[DEPTH] == 0:
            if counters[STARTED] == len(walk.prefixes):
                break
            _push_root(ordered, walk)
        if _descend(ordered, walk, allowance):
            return True
    return False


@tiered_kernel(lambda n, _: n)
def whole_tree(n: int, fixed: int) -> Prefixes:
    """Return the one prefix that keeps level `fixed` outside, or no level if that is -1."""
    root = np.zeros((1, n), np.uint8)
    for level in range(n):
        root[0, level] = OUTSIDE if level == fixed else FREE
    return root


@inline_kernel
def leaf_size_and_cost(walk: Traversal) -> tuple[int, int]:
    """Return the size and the rounded cost of the set that `next_leaf` just found."""
    return walk.nodes[walk.counters[DEPTH], SIZE], walk.values[walk.counters[DEPTH], 0]


@kernel
def open_prefixes(walk: Traversal) -> Prefixes:
    """Return the subtrees that a stopped walk has yet to visit."""
    n, depth, started = len(walk.sides), walk.counters[DEPTH], walk.counters[STARTED]
    rows = np.zeros((depth + len(walk.prefixes) - started, n), np.uint8)
    for row in range(len(rows)):
        source = started - 1 if row < depth else started + row - depth
        for level in range(n):
            rows[row, level] = walk.prefixes[source, level]
        if row < depth:
            decided = walk.nodes[depth - 1 - row, LEVEL]
            for level in range(walk.first, decided):
                rows[row, level] = walk.sides[level]
            if decided > walk.first:
                rows[row, decided - 1] = walk.nodes[depth - 1 - row, SIDE]
    return rows


@inline_kernel
def _push_root(ordered: OrderedGraph, walk: Traversal) -> None:
    value, total = repeat(0, PRICES), 0
    for level in range(walk.first, len(walk.tilt)):
        inside = load(ordered.prices, level, 0, PRICES) + repeat(walk.tilt[level], PRICES)
        value = value + minimum(inside, repeat(0, PRICES))
        total += ordered.steps[level]
    store(walk.values, 0, 0, value)
    _set_node(walk.nodes, 0, (walk.first, OUTSIDE, 0, 0, total))
    walk.counters[DEPTH] = 1
    walk.counters[STARTED] += 1


@inline_kernel
def _set_node(nodes: NDArray[np.uint32], top: int, node: tuple[int, int, int, int, int]) -> None:
    nodes[top, LEVEL], nodes[top, SIDE], nodes[top, SIZE] = node[LEVEL], node[SIDE], node[SIZE]
    nodes[top, SMALLEST], nodes[top, LARGEST] = node[SMALLEST], node[LARGEST]


@kernel
def _descend(ordered: OrderedGraph, walk: Traversal, allowance: int) -> bool:
    """Pop nodes and push the children that may hold a set below its limit, until a leaf pops."""
    starts, latest, owner, target, previous, _ = ordered.links
    weight, with_rows = walk.link_weights, len(walk.row_weights) > 0
    sides, pulls, nodes, values = walk.sides, walk.pulls, walk.nodes, walk.values
    prices, prefixes, prefix = ordered.prices, walk.prefixes, np.uint32(walk.counters[STARTED] - 1)
    depth, work, at_leaf = walk.counters[DEPTH], walk.counters[WORK], False
    while depth > 0:
        depth -= 1
        level, size = nodes[depth, LEVEL], nodes[depth, SIZE]
        smallest, largest = nodes[depth, SMALLEST], nodes[depth, LARGEST]
        sides[max(level - 1, 0)] = nodes[depth, SIDE]
        work += 1 + wide(largest - smallest) // (2 * WINDOW)
        if level == len(sides):
            at_leaf = True
            break
        if with_rows:
            if _is_skipped(ordered.rows, walk, level):
                continue
            _turn_links(ordered, walk, level, depth)

        slot = latest[level]
        pull = pulls[slot, sides[owner[slot]]]
        own = minimum(repeat(pull, PRICES), load(prices, level, 0, PRICES))
        inside = load(values, depth, 0, PRICES) - own
        outside, cost_outside = inside, wide(pull)
        for link in range(starts[level], starts[level + 1]):
            slot, price = previous[link], load(prices, target[link], 0, PRICES)
            before = pulls[slot, sides[owner[slot]]]
            pulls[link, INSIDE], pulls[link, OUTSIDE] = before + weight[link], before - weight[link]
            old = minimum(repeat(before, PRICES), price)
            inside = inside + minimum(repeat(before + weight[link], PRICES), price) - old
            outside = outside + minimum(repeat(before - weight[link], PRICES), price) - old
            cost_outside += weight[link]
        outside = outside + repeat(cost_outside, PRICES)

        for turn in range(2):  # the side that the vertex is pulled to goes on top
            side = turn if pull > 0 else 1 - turn
            store(values, depth, 0, inside if side == INSIDE else outside)
            taken = size + side * ordered.steps[level]
            low, high = _sizes_left(
                ordered, walk, depth, (level + 1, side, taken, smallest, largest)
            )
            _set_node(nodes, depth, (level + 1, side, taken, low, high))
            depth += (low <= high) & (prefixes[prefix, level] != 1 - side)
        if work >= allowance and prefixes[prefix, level] == FREE:  # never stop with nothing gained
            break
    walk.counters[DEPTH], walk.counters[WORK] = depth, work
    return at_leaf


@inline_kernel
def _is_skipped(rows: OrderedRows, walk: Traversal, level: int) -> bool:
    """Count the rows that end just before `level`, and say whether too many are cut."""
    sides, excess, worst = walk.sides, walk.excess, 0
    spent = wide(walk.spent[max(level - 1, 0)])
    for row in range(rows.closing[level], rows.closing[level + 1]):
        start, end, odd = rows.starts[row], rows.starts[row + 1], 0
        for entry in range(start, end):
            odd ^= sides[rows.level[entry]]
        for entry in range(start, end):
            excess[entry] = excess[rows.previous[entry]] + 2 * odd * walk.row_weights[row]
            worst = max(worst, excess[entry])
        spent += odd * walk.row_weights[row]
    walk.spent[level] = spent
    return worst > 0 or (spent > rows.early and walk.first == 0 and 2 * level <= len(sides))


@inline_kernel
def _turn_links(ordered: OrderedGraph, walk: Traversal, level: int, top: int) -> None:
    """Add hyperedges to a level's links, with the signs that their earlier levels ask."""
    rows, weights = ordered.rows, walk.link_weights
    for turn in range(rows.turning[level], rows.turning[level + 1]):
        weights[rows.turns[2 * turn + 1]] = ordered.links.weight[rows.turns[2 * turn + 1]]
    for turn in range(rows.turning[level], rows.turning[level + 1]):
        row, link, odd = rows.turns[2 * turn], rows.turns[2 * turn + 1], 0
        for entry in range(rows.starts[row], rows.starts[row + 1] - np.uint32(2)):
            odd ^= walk.sides[rows.level[entry]]
        weights[link] += walk.row_weights[row] * (1 - 2 * odd)
        charge = repeat(odd * walk.row_weights[row], PRICES)
        store(walk.values, top, 0, load(walk.values, top, 0, PRICES) + charge)


@inline_kernel
def _sizes_left(
    ordered: OrderedGraph, walk: Traversal, top: int, node: tuple[int, int, int, int, int]
) -> tuple[int, int]:
    """Narrow a node's range of final sizes to those where its bound is below the limit."""
    level, _, size, smallest, largest = node
    low, high, more = INFINITE, -1, max(smallest - size, 0)
    while size + more <= largest:
        ties = repeat(-INFINITE, WINDOW)
        for lane in range(PRICES):
            value = repeat(walk.values[np.uint32(top), lane], WINDOW)
            ties = maximum(ties, value - load(ordered.charges, lane, more, WINDOW))
        bound = ties + load(ordered.least, level, more, WINDOW)
        left = lanes_below(bound, load(walk.limits, 0, size + more, WINDOW))
        low = min(low, size + more + trailing_zeros(left) if left else INFINITE)
        high = size + more + 63 - leading_zeros(left) if left else high
        more += WINDOW
    return low, min(high, largest)
