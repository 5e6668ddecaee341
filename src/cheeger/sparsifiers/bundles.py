"""Subgraphs that leave each omitted edge several disjoint paths, none with a longer edge.

Every function takes the edges shortest first, and marks those to keep. If time runs out, they mark
all that they have not yet ruled out, which is still correct.
"""

from typing import NamedTuple

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask
from cheeger.proofs.faults import Faults

_WORK_BETWEEN_LOOKS = 5_000_000
_EDGES_A_THREAD = 100_000  # fewer are sorted before a thread has started


def spanning_bundle(
    edges: EdgeList, stretch: int, paths: int, faults: Faults, rng: np.random.Generator, run: Run
) -> Mask:
    """Mark edges that leave each other one `paths` disjoint paths within the `stretch`."""
    stretch, paths = min(stretch, 2 * edges.n.bit_length() + 1), min(paths, edges.n)
    if faults.of_vertices:
        return greedy_paths(edges, stretch, paths, run)
    return disjoint_spanners(edges, stretch, paths, rng, run)


def heavy_bundle(edges: EdgeList, paths: int, faults: Faults, run: Run) -> Mask:
    """Mark edges that leave each other one `paths` disjoint paths, of any number of edges."""
    if faults.of_vertices:
        return greedy_paths(edges, edges.n, min(paths, edges.n), run)
    kept = np.zeros(edges.size, np.bool_)
    for _ in range(paths):  # peel off spanning forests, each the shortest of what is left
        if kept.all() or run.expired:
            return np.ones(edges.size, np.bool_)
        kept = edges.forest(kept)
    return kept


def disjoint_spanners(
    edges: EdgeList, stretch: int, count: int, rng: np.random.Generator, run: Run
) -> Mask:
    """Peel off `count` spanners of Baswana and Sen, one after another."""
    kept, phases = np.zeros(edges.size, np.bool_), (stretch + 1) // 2
    # Rows list their edges shortest first, and hold the edges' numbers in place of weights.
    csr = edges.weighing(np.arange(edges.size, dtype=np.float64)).csr()
    chance = max(edges.n, 1) ** (-1 / phases)
    for _ in range(count):
        undecided, cluster = ~kept, np.arange(edges.n, dtype=np.int32)
        if not undecided.any():
            break
        for phase in range(1, phases + 1):
            if run.expired:
                return np.ones(edges.size, np.bool_)
            sampled = rng.random(edges.n) < (chance if phase < phases else 0)
            cluster = _regroup(csr, cluster, sampled, undecided, kept)
    return kept


@kernel
def _regroup(csr: Csr, before: Indices, sampled: Mask, undecided: Mask, kept: Mask) -> Indices:
    """Run one phase. No edge from a vertex to its centre is longer than its undecided edges."""
    after = before.copy()
    reached_by = np.full(len(before), -1)  # the last vertex that had a kept path into each cluster
    for v in range(len(before)):
        if before[v] < 0 or sampled[before[v]]:
            continue
        reached_by[before[v]], after[v] = v, -1
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            cluster = before[csr.indices[entry]]
            if cluster < 0 or (after[v] >= 0 and reached_by[cluster] != v):
                continue
            edge = int(csr.weights[entry])
            if undecided[edge] and reached_by[cluster] != v:
                kept[edge], reached_by[cluster] = True, v
                if sampled[cluster]:
                    after[v] = cluster
            undecided[edge] = False
    return after


class _PathSearch(NamedTuple):
    """The subgraph so far, and the state of a search from both ends of an edge."""

    starts: Indices
    ends: Indices  # of the filled part of each row
    neighbours: Indices
    marks: Integers  # 2·search + side where a search has been
    banned: Integers  # the edge on one of whose paths a vertex lies
    parent: Indices
    queues: Indices  # one for each side
    counter: Integers  # of searches


def greedy_paths(edges: EdgeList, hops: int, count: int, run: Run) -> Mask:
    """Keep an edge unless `count` paths with no inner vertex in common already join its ends.

    The paths have at most `hops` edges, and are found one by one (Dinitz and Robelle).
    """
    n, degrees = edges.n, edges.counts()
    starts = (degrees.cumsum() - degrees).astype(np.int32)
    search = _PathSearch(
        starts,
        starts.copy(),
        np.empty(2 * edges.size, np.int32),
        np.full(n, -1),
        np.full(n, -1),
        np.empty(n, np.int32),
        np.empty((2, n), np.int32),
        np.zeros(1, np.int64),
    )
    kept, done = np.ones(edges.size, np.bool_), 0
    while done < edges.size and not run.expired:
        done = _scan(edges, search, hops, count, done, kept)
    return kept


@kernel
def _scan(
    edges: EdgeList, search: _PathSearch, hops: int, count: int, first: int, kept: Mask
) -> int:
    work, edge = 0, first
    while edge < len(kept) and work < _WORK_BETWEEN_LOOKS:
        u, v = edges.low[edge], edges.high[edge]
        found = 0
        while found < count:
            joined, spent = _ban_a_path(search, u, v, hops, edge)
            work += spent
            if not joined:
                break
            found += 1
        kept[edge] = found < count
        if kept[edge]:
            for near, far in ((u, v), (v, u)):
                search.neighbours[search.ends[near]] = far
                search.ends[near] += 1
        edge += 1
    return edge


@inline_kernel
def _ban_a_path(search: _PathSearch, u: int, v: int, hops: int, edge: int) -> tuple[bool, int]:
    """Grow a ball around each end in turn until they meet, and ban the path's inner vertices.

    The search in `core.adjacency` would read the whole subgraph for each edge.
    """
    starts, ends, neighbours, marks, banned, parent, queues, counter = search
    counter[0] += 2
    marks[u], marks[v], queues[0, 0], queues[1, 0] = counter[0], counter[0] + 1, u, v
    side, head, tail, other_head, other_tail, work = 0, 0, 1, 0, 1, 10
    for _ in range(hops):
        if tail - head > other_tail - other_head:
            side, head, tail, other_head, other_tail = 1 - side, other_head, other_tail, head, tail
        if head == tail:
            break
        first, head = head, tail
        for place in range(first, head):
            near = queues[side, place]
            work += ends[near] - starts[near]
            for entry in range(starts[near], ends[near]):
                far = neighbours[entry]
                if marks[far] == counter[0] + 1 - side:
                    for inner in (near, far):
                        while inner != u and inner != v:
                            banned[inner], inner = edge, parent[inner]
                    return True, work
                if marks[far] < counter[0] and banned[far] != edge:
                    marks[far], parent[far], queues[side, tail] = counter[0] + side, near, far
                    tail += 1
    return False, work


def shortest_first(lengths: Floats, rng: np.random.Generator, run: Run) -> Integers:
    """Order edges by length, with ties at random so that no vertex becomes a hub.

    Each thread sorts one range of lengths, so the order does not depend on their number.
    """
    shuffled = rng.permutation(len(lengths))
    keys, parts = lengths[shuffled], min(run.threads, len(lengths) // _EDGES_A_THREAD)
    if parts <= 1:
        return shuffled[keys.argsort(kind="stable")]
    limits = [-np.inf, *np.sort(keys[: 100 * parts])[100::100], np.inf]

    def sort(part: int) -> Integers:
        chosen = np.flatnonzero((keys > limits[part]) & (keys <= limits[part + 1]))
        return shuffled[chosen[keys[chosen].argsort(kind="stable")]]

    return np.concatenate(run.map(sort, range(parts)))
