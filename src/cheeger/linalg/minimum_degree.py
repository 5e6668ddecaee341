"""An order of elimination that keeps an exact Cholesky factor sparse: least degree first.

An eliminated vertex stands for the clique that it leaves among its neighbours, so the graph never
grows. Degrees are upper bounds that are cheap to update. A hub's long list is brought up to date
only now and then, since reading it for each of its neighbours would take quadratic time.

References
----------
P. Amestoy, T. Davis and I. Duff, An approximate minimum degree ordering algorithm, SIAM Journal on
Matrix Analysis and Applications 17 (1996).
"""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Indices, Integers
from cheeger.linalg.buckets import Buckets, buckets_for, move, pop_least
from cheeger.proofs.definite import DENSE_ADVANTAGE
from cheeger.proofs.hints import Ordering

_MOST_ENTRIES = 32_000_000
_VISITS_AT_ONCE = 2_000_000
_PRODUCTS_PER_VISIT = 8
_DENSE_FROM = 8  # dense code is quicker once a column holds one in so many of the vertices left
_PATIENCE = 64  # a list is read once it is at most so many times the cliques since it last was
_LIVE, _ABSORBED = -1, 0


class _Quotient(NamedTuple):
    """The graph during elimination.

    Vertex v touches the vertices and cliques ``items[indptr[v]:ends[v]]``. `sizes` is `_LIVE` for a
    vertex, and counts the members of a clique, which begin at ``members[firsts[v]]``. `seen` holds
    the last step that met an item, and `outside` how many of a clique's members that step missed.
    An absorbed clique names in `firsts` the one that took it in. `unread` adds up the cliques that
    a vertex has joined since its list was read. `listed` is all 0 between calls of `_catch_up`.
    """

    indptr: Indices
    ends: Indices
    items: Indices
    sizes: Indices
    firsts: Indices
    members: Indices
    seen: Indices
    outside: Indices
    unread: Indices
    listed: Indices


def minimum_degree(
    csr: Csr, most_products: float, run: Run, most_dense: int = 0
) -> Ordering | None:
    """Order the vertices, or give up once the factor would cost over `most_products`.

    Up to `most_dense` vertices are left over, once dense code would do better on them.
    """
    n = len(csr.indptr) - 1
    sizes, firsts, seen, outside = (np.full(n, _LIVE, np.int32) for _ in range(4))
    members = np.empty(min(n * n // 2, _MOST_ENTRIES) + _VISITS_AT_ONCE + n, np.int32)
    lists = csr.indptr, csr.indptr[1:].copy(), csr.indices.copy()
    graph = _Quotient(*lists, sizes, firsts, members, seen, outside, *np.zeros((2, n), np.int32))
    queue = buckets_for(np.diff(csr.indptr))
    order, starts = np.empty(n, np.int32), np.zeros(n + 1, np.int64)
    step, visits, products = 0, 0, 0.0
    while step < n:
        before, step = step, _eliminate(graph, queue, order, starts, step)
        columns = np.diff(starts[before : step + 1]).astype(np.float64)
        products += float(columns @ columns) / 2
        visits += _VISITS_AT_ONCE
        still_to_come = max(n - step - most_dense, 0) * columns.min() ** 2 / 6
        cost = max(products + still_to_come, _PRODUCTS_PER_VISIT * visits * (step < n))
        if cost > most_products or starts[step] > _MOST_ENTRIES:
            return None
        if step < n and visits > _VISITS_AT_ONCE:
            run.require_time()
        if n - step <= min(most_dense, _DENSE_FROM * columns[-1]):
            break
    order[step:] = np.flatnonzero(sizes == _LIVE)
    return Ordering(order, starts[: step + 1], products + (n - step) ** 3 / DENSE_ADVANTAGE)


@kernel
def _eliminate(
    graph: _Quotient, queue: Buckets, order: Indices, starts: Integers, step: int
) -> int:
    """Eliminate vertices from `step` on for a short while, and return the next step."""
    visits = 0
    while step < len(order) and visits < _VISITS_AT_ONCE:
        pivot = pop_least(queue)
        first = starts[step]
        if graph.unread[pivot]:
            _catch_up(graph, pivot)
        stop = _form_clique(graph, pivot, first, step)
        for v in graph.members[first:stop]:
            if _PATIENCE * (graph.unread[v] + stop - first) < graph.ends[v] - graph.indptr[v]:
                graph.unread[v] += stop - first
                continue
            if graph.unread[v]:
                _catch_up(graph, v)
            visits += _count_outside(graph, v, step)
        for v in graph.members[first:stop]:
            if not graph.unread[v]:
                degree = stop - first - 1 + _prune(graph, v, pivot, step)
                move(queue, v, np.int32(min(degree, len(order) - step)))
        order[step], starts[step + 1] = pivot, stop
        step += 1
    return step


@kernel
def _catch_up(graph: _Quotient, v: int) -> None:
    """Replace each absorbed clique at `v` by the one that now holds it, and list that once."""
    kept = graph.indptr[v]
    for entry in range(graph.indptr[v], graph.ends[v]):
        item = graph.items[entry]
        while graph.sizes[item] == _ABSORBED:
            holder = graph.firsts[item]
            if graph.sizes[holder] == _ABSORBED:  # shorten the path for the next reader
                graph.firsts[item] = graph.firsts[holder]
            item = graph.firsts[item]
        if not graph.listed[item]:
            graph.items[kept], graph.listed[item] = item, 1
            kept += 1
    for entry in range(graph.indptr[v], kept):
        graph.listed[graph.items[entry]] = 0
    graph.ends[v], graph.unread[v] = kept, 0


@kernel
def _form_clique(graph: _Quotient, pivot: int, first: int, step: int) -> int:
    """List all that `pivot` reaches, absorb its cliques, and return where the list stops."""
    stop, graph.seen[pivot] = first, step
    for entry in range(graph.indptr[pivot], graph.ends[pivot]):
        item = graph.items[entry]
        live = graph.sizes[item] == _LIVE
        for offset in range(1 if live else graph.sizes[item]):
            v = item if live else graph.members[graph.firsts[item] + offset]
            if graph.seen[v] != step:
                graph.seen[v], graph.members[stop] = step, v
                stop += 1
        if not live:
            graph.sizes[item], graph.firsts[item] = _ABSORBED, pivot
    graph.firsts[pivot], graph.sizes[pivot] = first, stop - first
    graph.outside[pivot] = 0
    return stop


@kernel
def _count_outside(graph: _Quotient, v: int, step: int) -> int:
    """Count `v` as inside the new clique for each older one, and return the work done."""
    for entry in range(graph.indptr[v], graph.ends[v]):
        item = graph.items[entry]
        if graph.sizes[item] > 0:
            if graph.seen[item] != step:
                graph.seen[item], graph.outside[item] = step, graph.sizes[item]
            graph.outside[item] -= 1
    return 1 + graph.ends[v] - graph.indptr[v]


@kernel
def _prune(graph: _Quotient, v: int, pivot: int, step: int) -> int:
    """Replace by `pivot` all that its clique covers at `v`, and count what `v` reaches beyond."""
    kept, beyond = graph.indptr[v], 0
    for entry in range(graph.indptr[v], graph.ends[v]):
        item = graph.items[entry]
        if graph.sizes[item] == _LIVE:
            reach = int(graph.seen[item] != step)
        else:
            reach = graph.outside[item] if graph.sizes[item] > 0 else 0
        if reach > 0:
            graph.items[kept] = item
            kept += 1
            beyond += reach
    # There is room: v touched the pivot itself, or a clique that the pivot absorbed.
    graph.items[kept], graph.ends[v] = pivot, kept + 1
    return beyond
