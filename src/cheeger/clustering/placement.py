"""Placing outliers in clusters, and filling the clusters that are too small."""

import heapq

import numpy as np

from cheeger.clustering.components import UNPLACED
from cheeger.core.adjacency import components, to_matrix
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.cuts.coarsening import renumber


def place_by_edges(csr: Csr, labels: Indices) -> None:
    """Give each unplaced vertex the cluster that it reaches along the heaviest edges, if any."""
    edges, placed = EdgeList.of(csr), np.flatnonzero(labels >= 0)
    loose = edges.only((labels[edges.low] == UNPLACED) | (labels[edges.high] == UNPLACED))
    loose = loose.only(np.argsort(-loose.weights, kind="stable"))
    count, tree = loose.only(loose.forest(roots=placed)).components()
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


def fill(csr: Csr, labels: Indices, counts: Integers, least: int) -> None:
    """Grow each cluster to `least` points, by the most closely tied that others can spare.

    Each vertex stands for `counts` points.
    """
    sizes, matrix = np.bincount(labels, counts), to_matrix(csr)
    for cluster in np.flatnonzero(sizes < least):
        while sizes[cluster] < least:
            ties, before = matrix @ (labels == cluster), sizes[cluster]
            spare = np.flatnonzero(sizes[labels] - counts >= least)
            tied = spare[np.argsort(-ties[spare], kind="stable")]
            for v in tied[: max(1, np.count_nonzero(ties[spare]) // 2)]:
                if sizes[cluster] < least <= sizes[labels[v]] - counts[v]:
                    sizes[labels[v]] -= counts[v]
                    sizes[cluster] += counts[v]
                    labels[v] = cluster
            if sizes[cluster] == before:
                raise InputError(
                    f"identical points stay together, which leaves no {len(sizes):,} clusters of "
                    f"{least:,} points that could be found: lower min_cluster_size"
                )
