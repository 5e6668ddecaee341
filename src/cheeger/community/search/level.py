"""A graph whose vertices stand for groups, and what a partition of it is worth."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cheeger.community.search.links import (
    Links,
    differs,
    fetch_ahead,
    gather_labels,
    new_links,
    unsigned,
)
from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Run
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Csr, Floats, Indices, Integers

_WAVE = 5_000_000  # entries
_ENTRIES_PER_THREAD = 60_000  # less work than this is not worth waking a thread for
_SCORED_AT_ONCE = 1 << 16  # vertices: fixed, so that rounding is the same on any thread count


class Level(NamedTuple):
    """The edges between groups of vertices, and the volume of each group."""

    csr: Csr
    volumes: Floats

    @property
    def size(self) -> int:
        """The number of groups."""
        return len(self.volumes)

    @property
    def entries(self) -> int:
        """Twice the number of edges."""
        return len(self.csr.indices)


class Objective(NamedTuple):
    """Which modularity to maximise. `total` is the graph's volume, and `limit` 0 means none."""

    total: float
    resolution: float
    limit: int = 0


def volumes_of(level: Level, labels: Indices, count: int = 0) -> Floats:
    """Return the volume of each label, and of at least `count` labels."""
    return np.asarray(np.bincount(labels, level.volumes, count), np.float64)


def score(level: Level, community: Indices, objective: Objective, threads: int = 1) -> float:
    """Return the modularity of a partition."""
    starts = range(0, level.size, _SCORED_AT_ONCE)
    cuts = run_tasks(
        lambda v: _cut(level.csr, community, v, min(v + _SCORED_AT_ONCE, level.size)),
        starts,
        threads,
    )
    shares = volumes_of(level, community) / objective.total
    return 1 - sum(cuts) / objective.total - objective.resolution * float(np.square(shares).sum())


@vector_kernel
def _cut(csr: Csr, community: Indices, start: int, stop: int) -> float:
    cut = 0.0
    for v in range(start, stop):
        leaving, own = 0.0, community[v]
        for entry in range(np.uint64(csr.indptr[v]), np.uint64(csr.indptr[v + 1])):
            leaving += csr.weights[entry] * differs(community[unsigned(csr.indices[entry])], own)
        cut += leaving
    return cut


def renumber(labels: Indices) -> int:
    """Rename `labels` in place to 0, 1, ... in order of first appearance, and count them."""
    return _renumber(labels, np.zeros(int(labels.max(initial=0)) + 1, np.int32))


@kernel
def _renumber(labels: Indices, successor: Indices) -> int:
    count = 0
    for v in range(len(labels)):
        if successor[labels[v]] == 0:
            count += 1
            successor[labels[v]] = count
        labels[v] = successor[labels[v]] - 1
    return count


class Members(NamedTuple):
    """Vertices sorted by label, with where each label's vertices and their edges start."""

    vertices: Indices
    starts: Indices
    entry_starts: Indices


def members_of(level: Level, labels: Indices, count: int, order: Indices) -> Members:
    """Sort the vertices by label, keeping `order` within each."""
    members = Members(np.empty_like(order), *np.zeros((2, count + 2), np.int32))
    _sort_by_label(level.csr.indptr, labels, order, members)
    return Members(members.vertices, members.starts[:-1], members.entry_starts[:-1])


@kernel
def _sort_by_label(indptr: Indices, labels: Indices, order: Indices, members: Members) -> None:
    vertices, starts, entry_starts = members
    for v in range(len(labels)):
        starts[labels[v] + 2] += 1
        entry_starts[labels[v] + 1] += indptr[v + 1] - indptr[v]
    for label in range(1, len(starts)):
        starts[label] += starts[label - 1]
        entry_starts[label] += entry_starts[label - 1]
    for v in order:
        vertices[starts[labels[v] + 1]] = v
        starts[labels[v] + 1] += 1


def even_ranges(members: Members, labels: range, most: int) -> list[range]:
    """Cut `labels` into at most so many ranges with about equally many edges, none of them few."""
    low, high = int(members.entry_starts[labels.start]), int(members.entry_starts[labels.stop])
    pieces = min(most, (high - low) // _ENTRIES_PER_THREAD)
    if pieces <= 1:
        return [labels]
    inner = members.entry_starts.searchsorted(low + np.arange(1, pieces) * ((high - low) // pieces))
    return [range(*ends) for ends in pairwise([labels.start, *inner.tolist(), labels.stop])]


def contract(
    level: Level, group: Indices, count: int, threads: int = 1, run: Run | None = None
) -> Level:
    """Merge each of `count` groups into one vertex. A partition keeps its modularity.

    Each thread writes where its rows would start if no edges merged, and the gaps are then closed.
    Pages never written cost nothing, so doing that in waves keeps memory near the result's size.
    Between waves, a spent `run` raises `OutOfTimeError`.
    """
    members = members_of(level, group, count, np.arange(level.size, dtype=np.int32))
    rows = Csr(
        np.zeros(count + 1, np.int32), np.empty(level.entries, np.int32), np.empty(level.entries)
    )

    def merge(wave: range, filled: int, own: range) -> tuple[int, int]:
        start = filled + int(members.entry_starts[own.start] - members.entry_starts[wave.start])
        links = new_links(level.size)
        return start, _merge_rows(
            level.csr, group, members, own.start, own.stop, links, rows, start
        )

    filled = 0
    for wave in even_ranges(members, range(count), 1 + level.entries // _WAVE):
        if run is not None and run.expired:
            raise OutOfTimeError
        pieces = even_ranges(members, wave, threads)
        for start, end in run_tasks(partial(merge, wave, filled), pieces, threads):
            for array in rows[1:] if start > filled else ():
                array[filled : filled + end - start] = array[start:end]
            filled += end - start
    for array in rows[1:]:
        array.resize(filled, refcheck=False)
    np.cumsum(rows.indptr, out=rows.indptr)
    return Level(rows, volumes_of(level, group, count))


@kernel
def _merge_rows(
    csr: Csr,
    group: Indices,
    members: Members,
    first: int,
    stop: int,
    links: Links,
    rows: Csr,
    end: int,
) -> int:
    """Write the rows of some groups from `end` on, with each one's length in `rows.indptr`."""
    for own in range(first, stop):
        start = end
        links.weight[own] = 1  # so it is never new: the edges inside a group are dropped
        for position in range(members.starts[own], members.starts[own + 1]):
            fetch_ahead(csr, members.vertices, position)
            v = members.vertices[position]
            row = csr.indptr[v]
            for slot in range(gather_labels(csr, v, group, links)):
                # Writing always, and counting only a new label, leaves no branch to mispredict.
                far = unsigned(links.labels[slot])
                before = links.weight[far]
                links.weight[far] = before + csr.weights[unsigned(row + slot)]
                rows.indices[unsigned(end)] = far
                end += before == 0
        links.weight[own] = 0
        for entry in range(start, end):
            far = unsigned(rows.indices[entry])
            rows.weights[entry], links.weight[far] = links.weight[far], 0
        rows.indptr[own + 1] = end - start
    return end


def connected_parts(level: Level, community: Indices) -> Indices:
    """Split each community into its components, which never lowers modularity."""
    part = np.empty_like(community)
    _flood_communities(level.csr, community.copy(), np.bincount(community), part, part.copy())
    return part


@kernel
def _flood_communities(
    csr: Csr, waiting: Indices, left: Integers, part: Indices, queue: Indices
) -> None:
    # waiting[v] is the community of v until v is reached, and then -1. Once a community has no
    # vertex `left` to reach, its remaining rows need no reading.
    count = head = tail = 0
    for root in range(len(waiting)):
        own = waiting[root]
        if own < 0:
            continue
        waiting[root], queue[tail] = -1, root
        tail += 1
        left[own] -= 1
        while head < tail:
            fetch_ahead(csr, queue[:tail], head)
            v = queue[head]
            part[v] = count
            head += 1
            if left[own] == 0:
                continue
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                u = unsigned(csr.indices[unsigned(entry)])
                if waiting[u] == own:
                    waiting[u], queue[tail] = -1, u
                    tail += 1
                    left[own] -= 1
        count += 1


def overlay(partitions: list[Indices]) -> tuple[Indices, int]:
    """Return the groups of vertices that all `partitions` keep together, and their number."""
    group = partitions[0]
    for other in partitions[1:]:
        pairs = group.astype(np.int64) * (int(other.max()) + 1) + other
        group = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
    return group, int(group.max()) + 1


def project(community: Indices, group: Indices, count: int) -> Indices:
    """Return the community of each group: that of one of its vertices."""
    coarse = np.empty(count, np.int32)
    coarse[group] = community
    return coarse
