"""Disconnected graphs: which components are worth clusters, and where the rest belong."""

import heapq
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.sparse import csgraph, csr_array

from cheeger.core.adjacency import components, induced, to_matrix, to_pairs, with_entries
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.cuts.coarsening import renumber

UNPLACED = -1
NEGLIGIBLE = 1e-10  # of the heaviest weight
_MOST_SCATTERED = 0.5  # of the points: more are no outliers

Splitter: TypeAlias = Callable[[Csr, int, float, Run], tuple[Indices, Indices]]
"""A method: it gives the cluster of each vertex, and one vertex that stands for each cluster.

It takes a graph with no isolated vertex and at most k components, the number k, and a floor: a set
of fewer vertices than that is a group of outliers, and no cluster.
"""


def strong_edges(csr: Csr, k: int, gaussian: bool) -> Csr:
    """Scale the weights to at most 1, and drop those that no solve could feel.

    Refuse a graph that this scatters, or that the underflow of a `gaussian` kernel has scattered:
    the sizes of its fragments would choose the clusters, and not its weights.
    """
    strong = csr._replace(weights=csr.weights / (csr.weights.max(initial=0) or 1))
    if not (kept := strong.weights > NEGLIGIBLE).all():
        strong = with_entries(strong, kept)
    elif not gaussian:
        return strong
    n, (count, component) = len(csr.indptr) - 1, components(strong)
    fragment = np.bincount(component)[component] <= max(_floor(n, k), 2)
    if not gaussian:  # the input's own small components are no fault of its weights
        whole = components(csr)[1]
        fragment &= np.bincount(whole)[whole] > np.bincount(component)[component]
    if count > k and fragment.mean() > _MOST_SCATTERED:
        cause = "the kernel underflows" if gaussian else "the weights span too wide a range"
        advice = (
            "lower gamma, or scale the features" if gaussian else "narrow it, or widen the kernel"
        )
        raise InputError(
            f"{cause}: {fragment.sum():,} of {n:,} points are tied to the rest by under "
            f"{NEGLIGIBLE:g} of the heaviest weight; {advice}"
        )
    return strong


def split_main_part(
    strong: Csr, repeats: Floats, k: int, method: Splitter, run: Run
) -> tuple[Indices, Indices]:
    """Run `method` on the components that are no outliers, and leave the others `UNPLACED`.

    Each vertex stands for `repeats` points.
    """
    component, floor = components(strong)[1], _floor(len(repeats), k)
    whole, shared = _worth_clusters(component, repeats, k, floor)
    cluster_of = np.full(component.max() + 1, UNPLACED, np.int32)
    cluster_of[whole] = np.arange(len(whole))
    labels, commonest_first = cluster_of[component], np.argsort(-repeats, kind="stable")
    centres = commonest_first[np.unique(component[commonest_first], return_index=True)[1][whole]]
    if len(shared):
        # This order puts neighbours near each other in memory.
        order = csgraph.reverse_cuthill_mckee(to_matrix(strong), symmetric_mode=True)
        main = order[np.isin(component[order], shared)].astype(np.int32)
        found, chosen = method(induced(strong, main), k - len(whole), floor, run)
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


def _floor(n: int, k: int) -> float:
    return min(n / k / 4, 1.5 * math.sqrt(n / k))


def split_blindly(labels: Indices, k: int) -> tuple[Indices, Indices]:
    """Cut some clusters into k runs, at once, for lack of time. Return them as a `Splitter` does.

    Neighbours have nearby numbers, so runs make rough clusters.
    """
    order = np.argsort(labels, kind="stable").astype(np.int32)
    first = np.diff(labels[order], prepend=-1) != 0
    inner, more = np.flatnonzero(~first), k - np.count_nonzero(first)
    first[inner[np.arange(1, more + 1) * len(inner) // (more + 1)]] = True
    runs = np.empty_like(order)
    runs[order] = first.cumsum() - 1
    return runs, order[first]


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
    renumber(component := components(csr)[1][loose])
    near_first = np.argsort(distances, kind="stable")
    nearest = near_first[np.unique(component[near_first], return_index=True)[1]]
    labels[loose] = clusters[nearest][component]


def place_by_size(csr: Csr, labels: Indices) -> None:
    """Put each unplaced component, largest first, in the cluster that is smallest at the time."""
    loose = labels == UNPLACED
    renumber(component := components(csr)[1][loose])
    sizes = np.bincount(component)
    smallest = sorted((size, c) for c, size in enumerate(np.bincount(labels[~loose]).tolist()))
    homes = np.empty_like(sizes)
    for part in np.argsort(-sizes, kind="stable").tolist():
        size, homes[part] = smallest[0]
        heapq.heapreplace(smallest, (size + int(sizes[part]), smallest[0][1]))
    labels[loose] = homes[component]
