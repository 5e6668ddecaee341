"""Traffic under demands: a flow bounds throughput and cuts from below, and lengths limit it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cheeger.core import adjacency
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.rounding import TINY, lowered, raised
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.proofs.bound import Bound, Certificate
from cheeger.proofs.hints import Hints
from cheeger.proofs.measures import cut_weight
from cheeger.proofs.packing import unpack
from cheeger.proofs.routing import BATCH_ENTRIES, edge_shares, place_type


@dataclass(frozen=True, eq=False)
class DemandProblem:
    """Minimise the capacity of a cut over the demand that it separates.

    Attributes
    ----------
    demands
        A graph on the same vertices in the same canonical order, with at least one edge.
    """

    graph: Graph
    demands: Graph

    @cached_property
    def pairs(self) -> Csr:
        """Each demand once, in the row of its lesser end, which is its root."""
        csr = self.demands.csr
        return adjacency.with_entries(csr, adjacency.row_of_entries(csr) < csr.indices)

    @cached_property
    def roots(self) -> Indices:
        """The vertices whose row of `pairs` is not empty."""
        return np.flatnonzero(np.diff(self.pairs.indptr)).astype(np.int32)

    @property
    def rational(self) -> bool:
        """Whether no capacity or demand is a float."""
        return bool(self.graph.denominator and self.demands.denominator)

    def value(self, side: Mask) -> Fraction | None:
        """Return the exact ratio of a cut, or None if it separates no demand."""
        separated = cut_weight(self.demands, side)
        return cut_weight(self.graph, side) / separated if separated else None


class Loading(NamedTuple):
    """A multiple of the demands that fits, and at most what share of each entry's edge it takes."""

    throughput: Fraction
    shares: Floats

    @property
    def bound(self) -> Bound:
        """Whatever a cut separates must cross it, so no ratio is below the throughput."""
        return Bound(self.throughput)


@dataclass(frozen=True, eq=False)
class ConcurrentFlow(Certificate):
    """In each tree, every demand of the root travels to it, times the tree's amount.

    Attributes
    ----------
    batches, counts
        Packed trees, and how many each batch holds. A tree is a walk toward the root from each of
        its partners in turn, which ends on meeting the root or an earlier walk. A step is the
        place of the next vertex among the neighbours, as in `Routing`.
    roots, amounts
        One for each tree.
    """

    kind = "concurrent-flow"

    batches: tuple[str, ...]
    counts: Indices
    roots: Indices
    amounts: Floats

    def check(self, problem: DemandProblem, hints: Hints, run: Run, /) -> Bound:
        """Return a lower bound on the throughput, and so on the ratio of every cut."""
        return self.loading(problem, run).bound

    def loading(self, problem: DemandProblem, run: Run) -> Loading:
        """Add up the load on every edge."""
        csr, n, amounts = problem.graph.csr, problem.graph.n_vertices, self.amounts
        sound = (self.counts >= 0).all() and self.roots.shape == amounts.shape == (
            self.counts.sum(),
        )
        if not (sound and (amounts >= 0).all() and ((self.roots >= 0) & (self.roots < n)).all()):
            raise InputError("a flow needs a root, and an amount of 0 or more, for each tree")
        loads, pacer, ends = np.full(len(csr.indices), TINY), Pacer(run), self.counts.cumsum()
        for batch, start, end in zip(self.batches, ends - self.counts, ends, strict=True):
            places = unpack(batch, place_type(csr), max(n, BATCH_ENTRIES)).astype(np.int32)
            pacer.spend(len(places) + n)
            trees = self.roots[start:end], amounts[start:end]
            if not _add_walks(csr, problem.pairs, places, *trees, loads):
                raise InputError("the flow holds a walk that does not lead to its root")
        greatest, shares = edge_shares(csr, loads)
        # Every load is a sum of terms of one sign, each rounded at most this often.
        roundings = n + len(amounts) + 8
        sent = lowered(np.bincount(self.roots, amounts, n)[problem.roots].min(), roundings)
        if not (sent and 0 < greatest < math.inf):
            return Loading(Fraction(0), np.zeros(len(loads)))
        return Loading(sent / raised(greatest, roundings), shares)


@kernel
def _add_walks(
    csr: Csr, pairs: Csr, places: Indices, roots: Indices, amounts: Floats, loads: Floats
) -> bool:
    """Load the entry of each step. Return whether the steps make just these trees."""
    n, used = len(csr.indptr) - 1, 0
    step_at, tails = np.full(n, -1, np.int64), np.empty(len(places), np.int32)
    starts, carried = np.empty(n + 1, np.int64), np.zeros(n)
    for tree in range(len(roots)):
        root = roots[tree]
        first, walks = pairs.indptr[root], pairs.indptr[root + 1] - pairs.indptr[root]
        starts[0] = used
        for walk in range(walks):
            v = pairs.indices[first + walk]
            while v != root and step_at[v] < starts[0]:
                if used == len(places) or not 0 < places[used] <= csr.indptr[v + 1] - csr.indptr[v]:
                    return False
                step_at[v], tails[used] = used, v
                v = csr.indices[csr.indptr[v] + places[used] - 1]
                used += 1
            if v != root and step_at[v] >= starts[walk]:
                return False  # it has met itself
            starts[walk + 1] = used
        for walk in range(walks - 1, -1, -1):  # a walk hands its load to an earlier one
            carried[pairs.indices[first + walk]] += pairs.weights[first + walk]
            for step in range(starts[walk], starts[walk + 1]):
                v = tails[step]
                entry = csr.indptr[v] + places[step] - 1
                loads[entry] += amounts[tree] * carried[v]
                carried[csr.indices[entry]] += carried[v]
                carried[v] = 0.0
        carried[root] = 0.0
    return used == len(places)


@dataclass(frozen=True, eq=False)
class Lengths(Certificate):
    """A length for each edge, in the order of the rows.

    Each unit of a demand takes up at least the distance between its ends, out of a total of
    capacity times length. That limits the throughput, often far below the ratio of any cut.
    """

    kind = "lengths"

    lengths: Floats

    def check(self, problem: DemandProblem, hints: Hints, run: Run, /) -> Bound:
        """Return an upper bound on the throughput."""
        from scipy.sparse.csgraph import dijkstra

        graph, pacer, travel = problem.graph, Pacer(run), 0.0
        low, high, capacities = adjacency.to_pairs(graph.csr)
        if self.lengths.shape != low.shape or not ((self.lengths > 0) & (self.lengths <= 1)).all():
            raise InputError("there must be a length above 0 and at most 1 for each edge")
        n, pairs = graph.n_vertices, adjacency.to_matrix(problem.pairs)
        metric = adjacency.to_matrix(adjacency.from_pairs(n, low, high, self.lengths))
        at_once = max(1, BATCH_ENTRIES // (n + len(low)))
        for start in range(0, len(problem.roots), at_once):
            roots = problem.roots[start : start + at_once]
            pacer.spend(8 * len(roots) * (n + len(low)))
            asked = pairs[roots].tocoo()
            travel += float(dijkstra(metric, indices=roots)[asked.row, asked.col] @ asked.data)
        # Underflow could add this much to each product, or take it away.
        roundings = n + len(low) + pairs.nnz + 8
        room = raised(float(capacities @ self.lengths) + TINY, roundings)
        least = lowered(travel - TINY, roundings)
        return Bound(room / least if least else math.inf)
