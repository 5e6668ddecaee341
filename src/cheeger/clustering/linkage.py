"""Average linkage on a graph, which merges across bottlenecks last.

A cluster's *width* is the heaviest cut that any merge inside it has closed. Two clusters meet at a
*bottleneck* if the cut between them is lighter than the width of each: in a body with no gap, cuts
only grow as the parts do. Its *strength* is ln(width/cut) in units of its chance error, which is
one over the root of the width, counted in typical degrees.
"""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.core.widening import unsigned
from cheeger.cuts.coarsening import renumber

# A round makes every merge within this factor of the best one. Nearer to 1, it takes more rounds.
_BY_LINKAGE, _BY_STRENGTH = 0.85, 0.95
_ROUNDS_WORK = 1 << 20  # entries of the graph times rounds, between two looks at the time
_END, _LEAST_STRENGTH = -1, 1e-3


class Dendrogram(NamedTuple):
    """Merge i joins the cluster of vertex ``absorbed[i]`` to that of ``kept[i]``.

    `strengths` holds that of the bottleneck that it crossed, or 0.
    """

    n: int
    absorbed: Indices
    kept: Indices
    strengths: Floats

    def cut(self, k: int) -> Indices:
        """Return k clusters, or the components if those are more."""
        labels, merges = np.arange(self.n, dtype=np.int32), slice(self.n - k)
        _follow(self.absorbed[merges], self.kept[merges], labels)
        renumber(labels)
        return labels

    def strength(self, k: int) -> float:
        """Return that of the weakest bottleneck among k clusters: infinite if none is needed."""
        if self.n - k >= len(self.strengths):
            return math.inf
        return float(self.strengths[: max(self.n - k + 1, 0)].max(initial=0))

    def count(self, strength: float) -> int:
        """Return how many clusters are left once all weaker bottlenecks are closed."""
        return self.n - int(np.maximum.accumulate(self.strengths).searchsorted(strength))


class _Clusters(NamedTuple):
    """A union-find forest. A root's edges fill the rows of a chain of its members, up to `ends`."""

    parents: Indices
    following: Indices
    lasts: Indices
    ends: Indices
    sizes: Floats
    volumes: Floats
    widths: Floats
    priorities: Floats


def agglomerate(csr: Csr, least: float, allowance: float, run: Run) -> Dendrogram:
    """Merge vertices until each component is one cluster, or time ends.

    A cluster smaller than `least` has no bottleneck. Widths count exp(`allowance`) times.
    """
    n = len(csr.indptr) - 1
    own, edges = (
        np.arange(n, dtype=np.int32),
        Csr(csr.indptr, csr.indices.copy(), csr.weights.copy()),
    )
    links = own.copy(), np.full_like(own, _END), own.copy(), csr.indptr[1:].copy()
    clusters = _Clusters(*links, np.ones(n), row_sums(csr), np.zeros(n), np.empty(n))
    tree = Dendrogram(n, np.empty_like(own), np.empty_like(own), np.empty(n))
    scratch, merges = (np.zeros(n), np.empty_like(own)), 0
    for weakest_first in (False, True):
        clusters.priorities[:], bar = math.inf, math.inf
        rule = float(least), float(allowance), weakest_first
        while bar > 0 and not run.expired:
            roots = own[clusters.parents == own]
            rounds = 4 + _ROUNDS_WORK * n // (1 + len(roots) * len(csr.indices))
            merges, bar = _merge(edges, clusters, roots, rule, scratch, tree, merges, bar, rounds)
    return Dendrogram(n, tree.absorbed[:merges], tree.kept[:merges], tree.strengths[:merges])


@kernel
def _merge(
    edges: Csr,
    clusters: _Clusters,
    roots: Indices,
    rule: tuple[float, float, bool],
    scratch: tuple[Floats, Indices],
    tree: Dendrogram,
    merges: int,
    bar: float,
    rounds: int,
) -> tuple[int, float]:
    """In each round, make the merges whose priority reaches the `bar`, and then lower it."""
    parents, following, lasts, _, sizes, volumes, widths, priorities = clusters
    (least, allowance, weakest_first), (cuts, neighbours) = rule, scratch
    for _ in range(rounds):
        highest = 0.0
        for v in roots:
            if parents[v] != v:
                continue
            if priorities[v] >= bar:
                best, priorities[v], cut, strength = unsigned(v), 0.0, 0.0, 0.0
                for place in range(_gather(edges, clusters, v, cuts, neighbours)):
                    u = unsigned(neighbours[place])
                    priority, found = cuts[u] / (sizes[u] * sizes[v]), 0.0
                    if weakest_first or priority > priorities[v]:
                        w = u if widths[u] < widths[v] else v
                        ratio = widths[w] * math.exp(allowance) / cuts[u]
                        if ratio > 1 and min(sizes[u], sizes[v]) >= least:
                            found = math.log(ratio) * math.sqrt(widths[w] * sizes[w] / volumes[w])
                        if weakest_first:
                            priority = 1 / (found + _LEAST_STRENGTH)
                        if priority > priorities[v] and (weakest_first or found == 0):
                            best, priorities[v], cut, strength = u, priority, cuts[u], found
                    cuts[u] = 0
                if priorities[v] >= bar:
                    large, small = (v, best) if sizes[v] > sizes[best] else (best, v)
                    tree.absorbed[merges], tree.kept[merges] = small, large
                    tree.strengths[merges], merges = strength, merges + 1
                    parents[small], following[lasts[large]] = large, small
                    lasts[large], priorities[large] = lasts[small], math.inf
                    sizes[large] += sizes[small]
                    volumes[large] += volumes[small]
                    widths[large] = max(widths[large], widths[small], cut)
                    highest = bar
            highest = max(highest, min(priorities[v], bar))
        bar = highest * (_BY_STRENGTH if weakest_first else _BY_LINKAGE)
        if bar < 1e-300:
            return merges, 0.0
    return merges, bar


@inline_kernel
def _gather(edges: Csr, clusters: _Clusters, v: int, cuts: Floats, neighbours: Indices) -> int:
    """Add up the cut to each neighbour of a cluster, store those as its edges, and count them."""
    indptr, indices, weights = edges
    parents, following, ends = clusters.parents, clusters.following, clusters.ends
    count, member = 0, v
    while member != _END:
        for entry in range(unsigned(indptr[member]), unsigned(ends[member])):
            # Two steps nearly always reach the root, and cost less than a mispredicted branch.
            u = unsigned(parents[unsigned(parents[unsigned(indices[entry])])])
            while parents[u] != u:
                parents[u] = parents[parents[u]]
                u = unsigned(parents[u])
            neighbours[unsigned(count)] = u
            count += (cuts[u] == 0) & (u != v)
            cuts[u] += weights[entry]
        member = following[member]
    cuts[v] = 0  # what lies inside the cluster
    member, entry = v, indptr[v]
    for place in range(count):
        while entry == indptr[member + 1]:
            ends[member], member = entry, following[member]
            entry = indptr[member]
        u = unsigned(neighbours[place])
        indices[unsigned(entry)], weights[unsigned(entry)] = u, cuts[u]
        entry += 1
    ends[member], following[member], clusters.lasts[v] = entry, _END, member
    return count


@kernel
def _follow(absorbed: Indices, kept: Indices, labels: Indices) -> None:
    for merge in range(len(absorbed) - 1, -1, -1):
        labels[absorbed[merge]] = labels[kept[merge]]
