"""What the search can do once it knows each edge as a row: take hyperedges, and skip sets.

**Hyperedges.** When all but the last column of a row are decided, the row ties that column to the
one before, as an edge does. If the columns before those two hold an odd number of the set, the tie
costs where they agree: the row's weight, and an edge of the opposite weight.

**Dominance.** A set that minimises cost − α·mass gains nothing by moving one vertex. So no vertex
has more than half of its degree, and α/2 times its mass, in the cut. In a sparse graph most sets
near a weak cut break that rule. The table of suffixes can use it too, if it keeps only bounds that
change by at most a `slope` from one size to the next.
"""

import math

import numpy as np

from cheeger.core.adjacency import from_pairs, row_sums, to_pairs
from cheeger.core.checks import CheckRows
from cheeger.core.types import Csr, Indices, Integers
from cheeger.expansion.search.ordering import (
    INFINITE,
    ForwardEdges,
    OrderedGraph,
    OrderedRows,
    order_graph,
)
from cheeger.expansion.search.scaling import ScaledGraph

_ROOM = 1 + 1e-9  # for the rounding of a degree and a mass
_STEEPEST = 0.9  # of the lightest row: a slope below it keeps the table sharp, and skips as much


def order_rows(
    scaled: ScaledGraph,
    hyperedges: CheckRows | None,
    reach: float,
    ratio: float | None,
    one_way: Indices | None = None,
) -> OrderedGraph:
    """Prepare to search among the sets that cost less than `reach`.

    Given a `ratio`, the search skips sets that minimise cost − α·mass for no α up to it.
    Given the order of `one_way`, it also skips those that cost over `reach` / 4 in its first half.
    """
    n, (low, high, weights) = len(scaled.steps), to_pairs(scaled.csr)
    hyperedges = hyperedges or CheckRows.of([], [])
    hyperdegrees = np.bincount(hyperedges.indices, minlength=n).astype(np.int32)
    early_reach = math.inf if one_way is None else reach / 4 * _ROOM
    if hyperedges.n_rows:
        reach = max(reach, weights.sum() + hyperedges.n_rows)  # so that no weight is capped
        ordered = order_graph(_cliques(scaled.csr, hyperedges), scaled.steps, reach)
    else:
        ordered = order_graph(scaled.csr, scaled.steps, reach)
    if one_way is not None:
        moved = np.argsort(ordered.order)[one_way]
        ordered = ordered._replace(
            order=one_way, steps=ordered.steps[moved], prices=ordered.prices[moved]
        )
    rank = np.argsort(ordered.order)
    lengths = np.append(np.full(len(low), 2), hyperedges.weights)
    levels = rank[np.append(np.column_stack([low, high]), hyperedges.indices)]
    exact = np.append(np.minimum(weights, reach), np.ones(hyperedges.n_rows)) * ordered.scale

    row = np.arange(len(lengths)).repeat(lengths)
    last = np.maximum.reduceat(levels, lengths.cumsum() - lengths)
    by_last = np.argsort(last, kind="stable")
    rows = CheckRows.of(lengths[by_last], levels[np.lexsort((levels, row, last[row]))])
    costs = exact[by_last].astype(np.int32)

    symmetric = not (lengths % 2).any()
    most, slope = np.full(n, INFINITE, np.int32), INFINITE
    if ratio is not None:
        lightest = (
            _STEEPEST * float(costs.min()) * np.count_nonzero(scaled.steps) / scaled.steps.sum()
        )
        slope = math.ceil(min(max(ratio * scaled.unit * ordered.scale, lightest), INFINITE))
        if symmetric:  # otherwise a move could make the set the heavier side
            bounds = row_sums(scaled.csr) + hyperdegrees + ratio * scaled.masses
            most[rank] = np.minimum(bounds * _ROOM, INFINITE / ordered.scale) * ordered.scale + 1
    links, turning, turns = _links(n, rows, costs)
    table = OrderedRows(
        last[by_last].searchsorted(np.arange(-1, n + 1)).astype(np.uint32),
        (n + rows.indptr).astype(np.uint32),
        np.append(np.arange(n), rows.indices).astype(np.uint32),
        _previous(n, rows.indices).astype(np.uint32),
        costs,
        turning.astype(np.uint32),
        turns.astype(np.uint32),
        hyperdegrees,
        most,
        slope,
        int(min(early_reach * ordered.scale, INFINITE)),
        symmetric,
    )
    return ordered._replace(links=links, rows=table, common=0)


def _cliques(csr: Csr, hyperedges: CheckRows) -> Csr:
    """Return a graph that joins the columns of each row, to choose the order and the prices by."""
    n = len(csr.indptr) - 1
    low, high, weights = to_pairs(csr)
    matrix = np.zeros((n, n))
    matrix[low, high] = weights
    for columns in np.split(hyperedges.indices, hyperedges.indptr[1:-1]):
        matrix[np.ix_(columns, columns)] += 1 / max(len(columns) - 1, 1)
    low, high = (end.astype(np.int32) for end in np.triu(matrix, 1).nonzero())
    return from_pairs(n, low, high, matrix[low, high])


def _links(n: int, rows: CheckRows, costs: Indices) -> tuple[ForwardEdges, Integers, Integers]:
    """Link the last two levels of each row. Return the links, and `turning` and `turns`."""
    linked = np.flatnonzero(rows.weights > 1)
    ends = rows.indptr[linked + 1]
    pairs, link = np.unique(
        n * rows.indices[ends - 2] + rows.indices[ends - 1], return_inverse=True
    )
    (owner, target), edges = np.divmod(pairs, n), rows.weights[linked] == 2
    own, latest = np.zeros(n, np.int32), np.arange(n)
    np.maximum.at(latest, target, n + np.arange(len(pairs)))
    starts = n + owner.searchsorted(np.arange(n + 1))
    parts = starts, latest, np.append(own, owner), np.append(own, target), _previous(n, target)
    weight = np.bincount(n + link, costs[linked] * edges, n + len(pairs)).astype(np.int32)
    links = ForwardEdges._make([*(part.astype(np.uint32) for part in parts), weight])
    turns = np.column_stack([linked, n + link])[~edges][link[~edges].argsort(kind="stable")]
    return links, turns[:, 1].searchsorted(starts), turns.ravel()


def _previous(n: int, levels: Indices) -> Integers:
    """Return for each slot the one before it with the same level. Slots 0..n-1 start the chains."""
    slots = np.argsort(np.append(np.arange(n), levels), kind="stable")
    previous = np.empty_like(slots)
    previous[slots] = np.roll(slots, 1)
    return previous
