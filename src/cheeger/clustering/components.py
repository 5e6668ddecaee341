"""Disconnected graphs: which components are worth clusters, and how many clusters there are."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from cheeger.clustering.density import SMALLEST_GROUP, Gaps, Observations
from cheeger.clustering.linkage import Dendrogram
from cheeger.clustering.moves import Cost, finest_level, total_cost
from cheeger.core.adjacency import breadth_first_order, components, row_of_entries, with_entries
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.linalg.eigen import lowest_eigenpairs

UNPLACED = -1
NEGLIGIBLE = 1e-10  # of the heaviest weight
_MOST_SCATTERED = 0.5  # of the points: more are no outliers
_COUNTS_TRIED, _MOST_EIGENVALUES = 24, 50
_CLEAN_MODULARITY = 0.6  # linkage finds less than this in graphs that have no local structure
_POINTS_COMPARED = 500
_GROUP = 11  # so many points fill each other's usual neighbourhoods, and are no strays


class Request(NamedTuple):
    """How many clusters a method must make, and of how many vertices.

    A set of fewer than `floor` needs strong evidence, and none should have fewer than `least`.
    """

    k: int
    floor: float
    least: float


Splitter: TypeAlias = Callable[[Observations, Request, Run], tuple[Indices, Indices]]
"""A method: it gives the cluster of each vertex, and one vertex that stands for each cluster.

It takes a graph with no isolated vertex and at most k components.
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
    sample: Observations,
    gaps: Gaps | None,
    repeats: Floats,
    k: int | None,
    least: float | None,
    method: Splitter,
    run: Run,
) -> tuple[Indices, Indices]:
    """Run `method` on the components that are no outliers, and leave the others `UNPLACED`.

    Each vertex stands for `repeats` points, in which `least` is the size asked of a cluster.
    Without `k`, there are as many clusters as bottlenecks set apart. Returns as a `Splitter` does.
    """
    n = sample.size
    floor = least or (_floor(n, k) if k else min(_GROUP, math.sqrt(n)))
    if gaps is not None:
        part, rows, csr = gaps.part, row_of_entries(sample.csr), sample.csr
        part = np.where(np.bincount(part)[part] < floor, part, UNPLACED)
        sample = sample._replace(csr=with_entries(csr, part[rows] == part[csr.indices]))
    count, component = components(sample.csr)
    points = np.asarray(np.bincount(component, repeats), np.float64)
    if least and not k and points.max() < least:
        k = 1
    worthy = points >= min(floor, points.max() / (1 if least else 4))
    if k and sample.points is not None and np.count_nonzero(worthy) > k:
        worthy = _spread_out(sample.points, component, points * worthy, k, run)
    whole, shared = _worth_clusters(component, points, k or 0, floor, worthy)
    order = breadth_first_order(sample.csr)  # which puts neighbours near each other in memory
    main = order[np.isin(component[order], shared)]
    inner, smallest = sample.part(main), (least or 0) * n / repeats.sum()
    if k is None:
        wanted = len(shared) and _count(inner, len(shared), max(smallest, floor / 2, 2), run)
        if least:
            wanted = max(len(shared), min(wanted, int(repeats[main].sum() // least)))
    else:
        wanted = k - len(whole)
        worthy[whole] = worthy[shared] = True
        rare = _rare_groups(component, points, gaps, ~worthy)
        if len(rare) and not least and wanted > len(shared):
            tree = inner.dendrogram(SMALLEST_GROUP, run)
            kept = _groups_kept(points[rare], tree, wanted, wanted - len(shared))
            whole, wanted = np.append(whole, rare[:kept]), wanted - kept
    cluster_of = np.full(count, UNPLACED, np.int32)
    cluster_of[whole] = np.arange(len(whole))
    labels, commonest_first = cluster_of[component], np.argsort(-repeats, kind="stable")
    centres = commonest_first[np.unique(component[commonest_first], return_index=True)[1][whole]]
    if len(main):
        request = Request(
            wanted, smallest or (floor if k else min(floor, _floor(n, wanted))), smallest
        )
        found, chosen = method(inner, request, run)
        labels[main], centres = found + len(whole), np.append(centres, main[chosen])
    return labels, centres.astype(np.int32)


def _spread_out(points: Floats, component: Indices, sizes: Floats, k: int, run: Run) -> Mask:
    """Mark k components, in turn that of the greatest size times distance from those before."""
    firsts = np.unique(component, return_index=True)[1]
    drawn = np.union1d(firsts, run.random(3).permutation(len(points))[:_POINTS_COMPARED])
    drawn = drawn[sizes[component[drawn]] > 0]
    places, owners = points[drawn] - points[0].astype(np.float64), component[drawn]
    places /= np.abs(places).max()
    gaps, chosen = np.full(len(sizes), 2.0 * places.shape[1]), np.zeros(len(sizes), np.bool_)
    for _ in range(k):
        chosen[newest := np.where(chosen, -1, sizes * (gaps + 1e-300)).argmax()] = True
        np.minimum.at(gaps, owners, cdist(places, places[owners == newest]).min(axis=1))
    return chosen


def _count(sample: Observations, parts: int, least: float, run: Run) -> int:
    """Return how many clusters a graph of so many components has.

    Of a network, modularity says how many of its bottlenecks count. Where even the best clusters
    leak, linkage mixes them up, and the widest gap in the spectrum is the better guide.
    """
    tree = sample.dendrogram(least, run)
    if run.expired:
        return parts
    if sample.density is not None:
        return tree.count(1)
    level, most = finest_level(sample.csr), max(parts, int(sample.size / least))
    tried = np.geomspace(parts, most, _COUNTS_TRIED).round().astype(int).tolist()
    bottlenecks, modularity = tree.count(1), Cost(1.0, square=1.0)
    costs = {k: total_cost(level, tree.cut(k), modularity) for k in {*tried, bottlenecks}}
    if costs[best := min(costs, key=lambda k: (costs[k], k))] < 1 - _CLEAN_MODULARITY:
        return best if sample.has_twigs else bottlenecks
    wanted = min(most, _MOST_EIGENVALUES, 2 * best + parts)
    values = lowest_eigenpairs(level.csr, wanted, level.volumes, tol=1e-2, run=run).values
    return max(bottlenecks, 1 + int(np.diff(values, prepend=0).argmax()))


def _rare_groups(component: Indices, points: Floats, gaps: Gaps | None, small: Mask) -> Integers:
    """Return the `small` components that are no scattered strays, from the largest down."""
    sizes, tight = np.bincount(component), np.zeros_like(small)
    if gaps is not None:
        tight = np.bincount(component, gaps.clumps == sizes[component]) > sizes / 2
    groups = np.flatnonzero(small & ((points >= _GROUP) | (tight & (points >= SMALLEST_GROUP))))
    return groups[np.argsort(-points[groups], kind="stable")]


def _groups_kept(sizes: Floats, tree: Dendrogram, k: int, most: int) -> int:
    """Return how many of some rare groups to give a cluster, out of the k that `tree` would make.

    A group takes the place of the weakest split, if it is the stronger evidence of the two.
    Clumps of a few points do so only if k is just the number of them and of the other clusters.
    """
    groups, kept = sizes[sizes >= _GROUP][:most], 0
    while kept < len(groups) and tree.strength(k - kept) < math.sqrt(groups[kept] / _GROUP):
        kept += 1
    return len(sizes) if len(sizes) <= most and k - len(sizes) == tree.count(1) else kept


def _worth_clusters(
    component: Indices, points: Floats, k: int, floor: float, worthy: Mask
) -> tuple[Integers, Integers]:
    """Return the components that are one cluster each, and those that share the other clusters."""
    vertices, largest_first = np.bincount(component), np.argsort(-points, kind="stable")
    kept = largest_first[worthy[largest_first]][: k or None]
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
