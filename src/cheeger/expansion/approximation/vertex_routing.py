"""Routing under capacities on the vertices: each tree avoids what earlier ones have loaded."""

import math
from collections.abc import Iterator

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices
from cheeger.cuts.flow import mirror_entries
from cheeger.expansion.approximation.routing_search import tree_work
from cheeger.expansion.approximation.shortest_paths import Metric, RootedTree, empty_tree, grow_tree
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.packing import pack
from cheeger.proofs.routing import BATCH_ENTRIES, Routing, place_type
from cheeger.proofs.vertex_expansion import WEIGHT_TYPE, FromEdges

_FIRST_TREES = 32
_MOST_ENTRIES = 2**23  # trees times vertices in one certificate, which takes about a byte for each
_BATCH_WORK = 500_000  # between two looks at the time
_CHEAPEST = 1e-12  # of the dearest vertex: anything less would vanish from a distance
_HOPELESS = 3  # times below the bound so far, after a few rounds: more trees would not catch up


def route_through_vertices(interval: Interval) -> Iterator[int]:
    """Offer routings with ever more trees and finer steps. Yield the work of each."""
    problem, run = interval.problem, interval.run
    csr, masses, n = problem.csr, problem.masses / problem.masses.sum(), len(problem.masses)
    metric = Metric(csr, mirror_entries(csr), masses, np.ones(len(csr.indices)))
    tree, prices, random = empty_tree(csr), np.ones(n), run.random(*b"vertices")
    sources, trees, best = np.flatnonzero(masses).astype(np.int32), _FIRST_TREES, 0.0
    each = max(1, min(BATCH_ENTRIES // n, _BATCH_WORK // tree_work(csr)))
    while trees * n <= _MOST_ENTRIES and (trees < 512 or _HOPELESS * best >= interval.lower):
        if trees >= len(sources):  # between all pairs, which proves more of small sets
            roots = random.permuted(np.tile(sources, (trees // len(sources), 1)), axis=1).ravel()
            amounts = masses[roots] / masses.max()
        else:
            roots, amounts = random.choice(n, trees, p=masses).astype(np.int32), np.ones(trees)
        loads, batches, step = np.zeros(len(csr.indices)), [], 8 / math.sqrt(trees)
        for start in range(0, len(roots), each):
            if run.expired:
                return
            some = slice(start, start + each)
            places = np.empty((len(roots[some]), n), np.int32)
            _route(metric, tree, prices, (roots[some], amounts[some], places), loads, step)
            batches.append(pack(places.astype(place_type(csr))))
        loads = (loads + loads[metric.mirror])[row_of_entries(csr) < csr.indices]
        weights = 1 + loads / loads.max() * (np.iinfo(WEIGHT_TYPE).max - 1)
        routing = FromEdges(Routing(tuple(batches), amounts), pack(weights.astype(WEIGHT_TYPE)))
        bound = routing.check(problem, HINTS, run.unlimited())
        interval.offer_bound(routing, bound)
        best = max(best, float(bound.value))
        yield len(roots) * tree_work(csr)
        trees *= 2


@kernel
def _route(
    metric: Metric,
    tree: RootedTree,
    prices: Floats,
    batch: tuple[Indices, Floats, Indices],
    loads: Floats,
    step: float,
) -> None:
    """Grow a tree from each root, record its places and loads, and raise the prices on its way."""
    (roots, amounts, places), csr, carried = batch, metric.csr, tree.carried
    for row in range(len(roots)):
        dearest = prices.max()
        for v in range(len(prices)):
            prices[v], carried[v] = max(prices[v] / dearest, _CHEAPEST), metric.masses[v]
        for v in range(len(prices)):
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                metric.lengths[entry] = prices[v] + prices[csr.indices[entry]]
        grow_tree(metric, tree, roots[row], roots[:0])
        for place in range(len(prices) - 1, 0, -1):
            v = tree.order[place]
            entry, sent = tree.up[v], amounts[row] * carried[v]
            parent, places[row, v] = csr.indices[entry], entry - csr.indptr[v] + 1
            carried[parent] += carried[v]
            loads[entry] += sent
            prices[v] *= 1 + step * sent
            prices[parent] *= 1 + step * sent
        places[row, roots[row]] = 0
