"""Contraction: merging groups of vertices, so that every cut between groups keeps its weight."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Indices
from cheeger.core.widening import unsigned, wide
from cheeger.cuts.tally import Tally, fetch_ahead, gather_labels, new_tally

_WAVE = 5_000_000  # entries merged between two looks at the time; a longer wave takes more memory
_ENTRIES_PER_THREAD = 60_000  # less work than this is not worth waking a thread for


class Members(NamedTuple):
    """Vertices sorted by label, with where each label's vertices and their edges start."""

    vertices: Indices
    starts: Indices
    entry_starts: Indices

    def of(self, label: int) -> Indices:
        """Return the vertices with one label."""
        return self.vertices[self.starts[label] : self.starts[label + 1]]

    def even_ranges(self, labels: range, most: int) -> list[range]:
        """Cut `labels` into at most so many ranges with about equally many edges, none few."""
        low, high = int(self.entry_starts[labels.start]), int(self.entry_starts[labels.stop])
        pieces = min(most, (high - low) // _ENTRIES_PER_THREAD)
        if pieces <= 1:
            return [labels]
        inner = self.entry_starts.searchsorted(low + (high - low) // pieces * np.arange(1, pieces))
        return [range(*ends) for ends in pairwise([labels.start, *inner.tolist(), labels.stop])]


def members_of(csr: Csr, labels: Indices, count: int, order: Indices | None = None) -> Members:
    """Sort the vertices by label, keeping `order` within each."""
    order = np.arange(len(labels), dtype=np.int32) if order is None else order
    return _counting_sort(csr.indptr, labels, count, order)


@tiered_kernel()
def _counting_sort(indptr: Indices, labels: Indices, count: int, order: Indices) -> Members:
    starts, entry_starts = np.zeros(count + 2, np.int32), np.zeros(count + 1, np.int32)
    vertices = np.empty(len(order), np.int32)
    for v in range(len(labels)):
        starts[labels[v] + 2] += 1
        entry_starts[labels[v] + 1] += indptr[v + 1] - indptr[v]
    for label in range(1, len(entry_starts)):
        starts[label + 1] += starts[label]
        entry_starts[label] += entry_starts[label - 1]
    for v in order:
        vertices[starts[labels[v] + 1]] = v
        starts[labels[v] + 1] += 1
    return Members(vertices, starts[:-1], entry_starts)


@kernel
def contract_at_once(csr: Csr, group: Indices, count: int) -> Csr:
    """Do as `contract` does, in a kernel. The result holds as much memory as `csr`."""
    entries, order = len(csr.indices), np.empty(len(group), np.int32)
    for v in range(len(group)):
        order[v] = v
    members = _counting_sort(csr.indptr, group, count, order)
    rows = Csr(np.zeros(count + 1, np.int32), np.empty(entries, np.int32), np.empty(entries))
    start = wide(0)
    end = _merge_rows(csr, group, members, start, count, new_tally(len(group)), rows, start)
    for own in range(count):
        rows.indptr[own + 1] += rows.indptr[own]
    return Csr(rows.indptr, rows.indices[:end], rows.weights[:end])


def contract(csr: Csr, group: Indices, count: int, run: Run | None = None) -> Csr:
    """Return the graph on the groups 0 to ``count - 1``, with unsorted rows.

    The edges between two groups add, and those inside a group vanish. Given a `run`, a large graph
    is shared among its threads, and raises `OutOfTimeError` if the time ends.

    Each thread writes where its rows would start if no edges merged, and the gaps are then closed.
    Pages never written cost nothing, so doing that in waves keeps memory near the result's size.
    """
    members, entries = members_of(csr, group, count), len(csr.indices)
    rows = Csr(np.zeros(count + 1, np.int32), np.empty(entries, np.int32), np.empty(entries))

    def merge(first: int, filled: int, own: range) -> tuple[int, int]:
        start = filled + int(members.entry_starts[own.start] - members.entry_starts[first])
        tally = new_tally(max(len(group), count))
        return start, _merge_rows(csr, group, members, own.start, own.stop, tally, rows, start)

    filled = 0
    if run is None or entries < _ENTRIES_PER_THREAD:
        filled = merge(0, 0, range(count))[1]
    else:
        for wave in members.even_ranges(range(count), 1 + entries // _WAVE):
            run.require_time()
            pieces = members.even_ranges(wave, run.threads)
            for start, end in run.map(partial(merge, wave.start, filled), pieces):
                for array in rows[1:] if start > filled else ():
                    array[filled : filled + end - start] = array[start:end]
                filled += end - start
    for array in rows[1:]:
        array.resize(filled, refcheck=False)
    np.add.accumulate(rows.indptr, out=rows.indptr)
    return rows


@kernel
def _merge_rows(
    csr: Csr,
    group: Indices,
    members: Members,
    first: int,
    stop: int,
    tally: Tally,
    rows: Csr,
    end: int,
) -> int:
    """Write the rows of some groups from `end` on, with each one's length in `rows.indptr`."""
    for own in range(first, stop):
        start = end
        tally.weight[own] = 1  # so it is never new: the edges inside a group are dropped
        for position in range(members.starts[own], members.starts[own + 1]):
            fetch_ahead(csr, members.vertices, position)
            v = members.vertices[position]
            row = csr.indptr[v]
            for slot in range(gather_labels(csr, v, group, tally)):
                # Writing always, and counting only a new label, leaves no branch to mispredict.
                far = unsigned(tally.labels[slot])
                before = tally.weight[far]
                tally.weight[far] = before + csr.weights[unsigned(row + slot)]
                rows.indices[unsigned(end)] = far
                end += before == 0
        tally.weight[own] = 0
        for entry in range(start, end):
            far = unsigned(rows.indices[entry])
            rows.weights[entry], tally.weight[far] = tally.weight[far], 0
        rows.indptr[own + 1] = end - start
    return end
