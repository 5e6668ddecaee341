"""A bound on modularity: that of one partition, plus the most that each block could gain on it.

The blocks are what is left by reductions that keep the optimum. The proofs are in
docs/proofs/communities.md.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, from_pairs, induced, row_of_entries, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.proofs.bound import Bound, Certificate, weakest
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity import ModularityProblem, whole_weights

_FINEST_STEP = 10**9  # weights with no common unit above this part of their sum count as real
_SAFELY = 1.001  # covers the rounding in the test of a reduction


class ModularityBlock(NamedTuple):
    """A part of the reduced graph that no community of some optimal partition leaves.

    Its share of the modularity is a constant plus ``coefficients() @ x``, where x has a 1 for each
    pair of vertices in one community. A proof bounds the *excess* of any partition over `anchor`.

    Attributes
    ----------
    total, resolution, limit
        The whole graph's volume, and the problem's terms.
    rounding
        At least the error that floats make in the difference of two partitions' modularities.
    step
        A number of which every such difference is a multiple, or 0.
    """

    csr: Csr
    volumes: Floats
    anchor: Indices
    total: float
    resolution: float
    limit: int
    rounding: float
    step: float

    @property
    def size(self) -> int:
        """The number of vertices."""
        return len(self.volumes)

    @property
    def shares(self) -> Floats:
        """Each vertex's part of the whole graph's volume."""
        return self.volumes / self.total

    def coefficients(self) -> Floats:
        """Return what each pair adds to the modularity if it shares a community."""
        gains = condensed(np.multiply.outer(-2 * self.resolution * self.shares, self.shares))
        low, high, weights = to_pairs(self.csr)
        gains[pair_number(low, high, self.size)] += 2 * (weights / self.total)
        return gains

    def together(self) -> Floats:
        """Return the x of the anchor."""
        return condensed(np.equal.outer(self.anchor, self.anchor)).astype(np.float64)


def pair_number(first: Indices, second: Indices, n: int) -> Integers:
    """Return the place of each pair of distinct vertices in the upper triangle, row by row."""
    low, high = np.minimum(first, second).astype(np.int64), np.maximum(first, second)
    return low * (2 * n - low - 3) // 2 + high - 1


def condensed(matrix: Floats) -> Floats:
    """Return the entries above the diagonal, row by row."""
    return matrix[~np.tri(len(matrix), dtype=np.bool_)]


def symmetric(pairs: Floats, n: int) -> Floats:
    """Return the matrix with a zero diagonal that `condensed` turns into `pairs`."""
    matrix = np.zeros((n, n), pairs.dtype)
    matrix[~np.tri(n, dtype=np.bool_)] = pairs
    return matrix + matrix.T


class Reduction:
    """A problem with its inseparable vertices merged, and the rest split into blocks.

    Attributes
    ----------
    group
        The reduced vertex of each of the graph's vertices.
    csr, volumes, block_of
        The reduced graph, and the block of each of its vertices.
    step
        A number of which the difference of two modularities is always a multiple, or 0.
    """

    def __init__(self, problem: ModularityProblem) -> None:
        graph, self.problem, self.resolution = problem.graph, problem, float(problem.resolution)
        self.total = float(graph.degrees.sum())
        _, first, label = np.unique(self._inseparable(), return_index=True, return_inverse=True)
        self.group = first.argsort().argsort().astype(np.int32)[label]
        self.volumes = np.asarray(np.bincount(self.group, graph.degrees), np.float64)
        # At most one vertex of a group has edges that leave it, so no two edges merge.
        low, high, weights = to_pairs(graph.csr)
        low, high = self.group[low], self.group[high]
        kept = low != high
        self.csr = from_pairs(len(first), low[kept], high[kept], weights[kept])
        self.block_of = np.zeros(len(first), np.int32) if problem.limit else components(self.csr)[1]
        self.sizes = np.bincount(self.block_of)
        self.step = _step(graph) / problem.resolution.denominator
        terms = self.sizes + np.bincount(self.block_of, np.diff(self.csr.indptr)) + 8
        if not graph.integral or graph.big is not None:  # then the degrees are rounded too
            terms += len(graph.csr.indices) + graph.n_vertices
        shares = np.bincount(self.block_of, self.volumes) / self.total
        self._rounding = 8 * EPSILON * terms * shares * (1 + self.resolution) + 1e-300

    def within_blocks(self, anchor: Indices) -> Indices:
        """Split the communities that span several blocks."""
        pairs = self.block_of.astype(np.int64) << 32 | anchor
        return np.unique(pairs, return_inverse=True)[1].astype(np.int32)

    def block(self, number: int, anchor: Indices) -> ModularityBlock:
        """Return one block, with its part of a partition of the reduced graph."""
        vertices = np.flatnonzero(self.block_of == number).astype(np.int32)
        own = np.unique(anchor[vertices], return_inverse=True)[1].astype(np.int32)
        terms = self.total, self.resolution, self.problem.limit
        errors = float(self._rounding[number]), float(self.step)
        csr, volumes = induced(self.csr, vertices), self.volumes[vertices]
        return ModularityBlock(csr, volumes, own, *terms, *errors)

    def plain_excess(self, anchor: Indices) -> Floats:
        """Bound each block's excess by taking every pair that gains, and no other."""
        csr, rows = self.csr, row_of_entries(self.csr)
        shares, weights = self.volumes / self.total, csr.weights / self.total
        gains = np.maximum(weights - self.resolution * shares[rows] * shares[csr.indices], 0)
        gains -= weights * (anchor[rows] == anchor[csr.indices])
        costs = self.resolution * shares * (np.bincount(anchor, shares)[anchor] - shares)
        excess = np.bincount(self.block_of, costs + np.bincount(rows, gains, len(shares)))
        return np.where(self.sizes > 1, excess + self._rounding, 0)

    def _inseparable(self) -> Indices:
        """Give the same label to vertices that some optimal partition keeps together."""
        graph = self.problem.graph
        csr, label = graph.csr, np.arange(graph.n_vertices, dtype=np.int32)
        if self.problem.resolution <= 1:  # a leaf with no loop joins its neighbour
            leaves = np.flatnonzero((np.diff(csr.indptr) == 1) & (graph.loops == 0))
            label[leaves] = csr.indices[csr.indptr[leaves]]
            mutual = label[label] == np.arange(len(label))
            label = np.where(mutual, np.minimum(label, label[label]), label)
        if self.problem.limit:  # a vertex of degree 0 may go anywhere
            label[graph.degrees == 0] = label[graph.degrees.argmax()]
            return label
        # A component stays whole if its lightest edge is worth more than any split could gain.
        count, component = graph.components
        lightest = np.full(count, np.inf)
        np.minimum.at(lightest, component[csr.indices], csr.weights)
        shares = np.bincount(component, graph.degrees) / self.total
        whole = lightest / self.total > _SAFELY * self.resolution * shares**2 / 4 + 1e-300
        return np.where(whole[component], len(label) + component, label).astype(np.int32)


class BlockProof(Certificate):
    """Evidence about one block."""

    @classmethod
    def import_members(cls) -> None:
        """Import every kind of proof, since a stored result may hold any."""
        from cheeger.proofs import leakage, modularity_linear, modularity_semidefinite  # noqa: F401

    @abstractmethod
    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Return by how much, at most, any partition of the block beats its anchor."""


@dataclass(frozen=True, eq=False)
class ModularityCertificate(Certificate):
    """A partition of the reduced graph, and proofs of how little some blocks can do better."""

    kind = "modularity"

    anchor: Indices
    proofs: tuple[tuple[int, BlockProof], ...]

    def check(self, problem: ModularityProblem, hints: Hints, run: Run, /) -> Bound:
        """Return a modularity that no partition exceeds."""
        if not problem.graph.degrees.any():
            return Bound(Fraction(0))
        reduction = Reduction(problem)
        if self.anchor.shape != reduction.block_of.shape or self.anchor.min() < 0:
            raise InputError("the certificate's partition does not fit the graph")
        if not all(0 <= number < len(reduction.sizes) for number, _ in self.proofs):
            raise InputError("the certificate names a block that the graph lacks")
        anchor = reduction.within_blocks(self.anchor)
        proved = {b: p.check(reduction.block(b, anchor), hints, run) for b, p in self.proofs}
        return total_bound(reduction, anchor, proved)


def total_bound(
    reduction: Reduction, anchor: Indices, proved: Mapping[int, Bound], margin: float = 0.0
) -> Bound:
    """Add to the anchor's modularity each block's excess: the plain one, or a lower `proved` one.

    Those that are proved are first raised by the share `margin`.
    """
    excess, used = reduction.plain_excess(anchor), []
    for number, bound in proved.items():
        if (raised := bound.value * (1 + margin)) < excess[number]:
            excess[number] = raised
            used.append(bound)
    amounts = [Fraction(amount) for amount in excess[excess > 0].tolist()]
    if step := reduction.step:
        amounts = [amount // step * step for amount in amounts]
    anchored = reduction.problem.exact_value(anchor[reduction.group])
    return Bound(anchored + sum(amounts), weakest(used))


def _step(graph: Graph) -> Fraction:
    """Return 2/T², with the volume T counted in the weights' common unit, or 0 if that is tiny."""
    if graph.denominator is None and len(np.unique(graph.csr.weights[:10_000])) > 1000:
        return Fraction(0)
    edges, loops = whole_weights(graph)
    unit = math.gcd(int(np.gcd.reduce(edges, initial=0)), int(np.gcd.reduce(loops, initial=0)))
    total = int(edges.sum() + 2 * loops.sum()) // unit
    return Fraction(2 * (total < _FINEST_STEP), total**2)
