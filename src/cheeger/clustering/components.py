"""Disconnected graphs: which components are worth clusters, and where the rest belong."""

import heapq
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.sparse import csgraph, csr_array

from cheeger.clustering.job import Job
from cheeger.clustering.moves import renumber
from cheeger.core.adjacency import components, to_matrix, to_pairs, with_entries
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.cuts.improve import region

UNPLACED = -1
_NEGLIGIBLE = 1e-10  # of the heaviest weight

Splitter: TypeAlias = Callable[[Job], tuple[Indices, Indices]]
"""A method: it gives the cluster of each vertex, and one vertex that stands for each cluster."""


def split_main_part(
    csr: Csr,
    repeats: Floats,
    k: int,
    method: Splitter,
    rng: np.random.Generator,
    threads: int,
    run: Run,
) -> tuple[Indices, Indices]:
    """Run `method` on the components that are no outliers, and leave the others `UNPLACED`.

    Each vertex stands for `repeats` points.
    """
    strong, share = _without_negligible(csr), len(repeats) / k
    component, floor = components(strong)[1], min(share / 4, 1.5 * math.sqrt(share))
    whole, shared = _worth_clusters(component, repeats, k, floor)
    cluster_of = np.full(component.max() + 1, UNPLACED, np.int32)
    cluster_of[whole] = np.arange(len(whole))
    labels, commonest_first = cluster_of[component], np.argsort(-repeats, kind="stable")
    centres = commonest_first[np.unique(component[commonest_first], return_index=True)[1][whole]]
    if len(shared):
        # This order puts neighbours near each other in memory.
        order = csgraph.reverse_cuthill_mckee(to_matrix(strong), symmetric_mode=True)
        main = order[np.isin(component[order], shared)].astype(np.int32)
        found, chosen = method(
            Job(region(strong, main).csr, k - len(whole), floor, rng, threads, run)
        )
        labels[main], centres = found + len(whole), np.append(centres, main[chosen])
    return labels, centres.astype(np.int32)


def _worth_clusters(
    component: Indices, repeats: Floats, k: int, floor: float
) -> tuple[Integers, Integers]:
    """Return the components that are one cluster each, and those that share the other clusters."""
    vertices, points = np.bincount(component), np.bincount(component, repeats)
    largest_first = np.argsort(-points, kind="stable")
    kept = largest_first[: np.count_nonzero(points >= min(floor, points.max() / 4))][:k]
    if vertices[kept].sum() < k:
        kept = largest_first[: vertices[largest_first].cumsum().searchsorted(k) + 1]
    whole = (vertices[kept] == 1) | ((vertices[kept] < floor) & (points[kept] >= floor))
    if np.where(whole, 1, vertices[kept]).sum() < k:
        whole = vertices[kept] == 1
    return kept[whole], kept[~whole]


def _without_negligible(csr: Csr) -> Csr:
    """Scale the weights to at most 1, and drop those that no solve could feel."""
    scaled = csr._replace(weights=csr.weights / csr.weights.max(initial=np.finfo(float).tiny))
    kept = scaled.weights > _NEGLIGIBLE
    return scaled if kept.all() else with_entries(scaled, kept)


def place_by_edges(csr: Csr, labels: Indices) -> None:
    """Give each unplaced vertex the cluster that it reaches along the heaviest edges, if any."""
    n, (low, high, weights) = len(labels), to_pairs(csr)
    loose = np.flatnonzero((labels[low] == UNPLACED) | (labels[high] == UNPLACED))
    loose, placed = loose[np.argsort(-weights[loose], kind="stable")], np.flatnonzero(labels >= 0)
    # Tied to a further vertex first, no two placed vertices share a tree once that is removed.
    pairs = np.append(placed, low[loose]), np.append(np.full_like(placed, n), high[loose])
    ends = tuple(end.astype(np.int32) for end in pairs)  # older SciPy takes no other indices
    ranks: csr_array = csr_array((np.ones(len(ends[0])).cumsum(), ends), (n + 1, n + 1))
    forest = csgraph.minimum_spanning_tree(ranks)[:n, :n]
    count, tree = csgraph.connected_components(forest, directed=False)
    of_tree = np.full(count, UNPLACED)
    of_tree[tree[placed]] = labels[placed]
    labels[:] = of_tree[tree]


def place_by_distance(csr: Csr, labels: Indices, distances: Floats, clusters: Indices) -> None:
    """Put each unplaced component in the cluster that comes nearest to any of its vertices.

    `distances` and `clusters` give, for each unplaced vertex, its nearest placed one.
    """
    loose = labels == UNPLACED
    component = renumber(components(csr)[1][loose])
    near_first = np.argsort(distances, kind="stable")
    nearest = near_first[np.unique(component[near_first], return_index=True)[1]]
    labels[loose] = clusters[nearest][component]


def place_by_size(csr: Csr, labels: Indices) -> None:
    """Put each unplaced component, largest first, in the cluster that is smallest at the time."""
    loose = labels == UNPLACED
    component = renumber(components(csr)[1][loose])
    sizes = np.bincount(component)
    smallest = sorted((size, c) for c, size in enumerate(np.bincount(labels[~loose]).tolist()))
    homes = np.empty_like(sizes)
    for part in np.argsort(-sizes, kind="stable").tolist():
        size, homes[part] = smallest[0]
        heapq.heapreplace(smallest, (size + int(sizes[part]), smallest[0][1]))
    labels[loose] = homes[component]
