"""A bound on modularity: that of one partition, plus the most that each block could gain on it.

The blocks are what is left by reductions that keep the optimum. The proofs are in
docs/proofs/communities.md.
"""

import math
import sys
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, from_pairs, induced, row_of_entries, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.proofs.bound import Bound, Certificate, weakest
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity import ModularityProblem

_SAFELY = 1.001  # covers the rounding in the test of a reduction


class ModularityBlock(NamedTuple):
    """A part of the reduced graph that no community of some optimal partition leaves.

    Its share of the modularity is a constant plus ``coefficients() @ x``, where x has a 1 for each
    pair of vertices in one community. A proof bounds the *excess* of any partition over `anchor`.

    Attributes
    ----------
    out, into, resolution, limit
        The problem's shares, its penalty, and the most communities.
    total, volumes
        The whole graph's volume, and that times the mean of each vertex's two shares. The volumes
        are 0 where `excess_over` could not allow for the difference of the shares.
    rounding
        At least the error that floats make in the difference of two partitions' modularities.
    step
        A number of which every such difference is a multiple, or 0.
    """

    csr: Csr
    volumes: Floats
    out: Floats
    into: Floats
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
        """Each vertex's part of the whole volume."""
        return self.volumes / self.total

    def coefficients(self) -> Floats:
        """Return what each pair adds to the modularity if it shares a community."""
        costs = np.multiply.outer(self.resolution * self.out, self.into)
        gains = -condensed(costs + costs.T)
        low, high, weights = to_pairs(self.csr)
        gains[pair_number(low, high, self.size)] += 2 * (weights / self.total)
        return gains

    def together(self) -> Floats:
        """Return the x of the anchor."""
        return condensed(np.equal.outer(self.anchor, self.anchor)).astype(np.float64)

    def excess_over(self, least: float) -> float:
        """Return the excess, given the `least` of cut + resolution·Σ share(C)² in any partition."""
        if least > 0:  # a community's two shares differ by at most its cut, and by their distance
            by_cut = 2 * least / (1 + math.sqrt(1 + 2 * self.resolution * least))
            distance = np.abs(self.out - self.into).sum()
            least = max(by_cut, least - self.resolution * distance**2 / 8)
        csr, anchor = self.csr, self.anchor
        cut = csr.weights[anchor[row_of_entries(csr)] != anchor[csr.indices]].sum() / self.total
        pairs = np.bincount(anchor, self.out) @ np.bincount(anchor, self.into)
        return float(cut + self.resolution * pairs - least + self.rounding)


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
    csr, volumes, out, into, block_of
        The reduced graph as a `ModularityBlock` has it, and the block of each of its vertices.
    step
        A number of which the difference of two modularities is always a multiple, or 0.
    """

    def __init__(self, problem: ModularityProblem) -> None:
        graph, self.problem, self.resolution = problem.graph, problem, float(problem.penalty)
        self.total = float(graph.degrees.sum())
        _, first, label = np.unique(self._inseparable(), return_index=True, return_inverse=True)
        self.group = first.argsort().argsort().astype(np.int32)[label]
        degrees = np.asarray(np.bincount(self.group, graph.degrees), np.float64)
        self.out = self.into = degrees / self.total
        if not problem.by_degree:
            self.out, self.into = (
                np.asarray(np.bincount(self.group, part), np.float64) for part in problem.shares
            )
        self.volumes = self.out * self.total * (problem.side is None) if problem.potts else degrees
        # At most one vertex of a group has edges that leave it, so no two edges merge.
        low, high, weights = to_pairs(graph.csr)
        low, high = self.group[low], self.group[high]
        kept = low != high
        self.csr = from_pairs(len(first), low[kept], high[kept], weights[kept])
        self.block_of = np.zeros(len(first), np.int32) if problem.limit else components(self.csr)[1]
        self.sizes = np.bincount(self.block_of)
        self.step = problem.step
        terms = self.sizes + np.bincount(self.block_of, np.diff(self.csr.indptr)) + 8
        if not (problem.by_degree and graph.integral and graph.big is None):  # sums are rounded too
            terms += len(graph.csr.indices) + graph.n_vertices
        sizes = degrees / self.total + self.resolution * ((self.out + self.into) / 2)
        self._rounding = 8 * EPSILON * terms * np.bincount(self.block_of, sizes) + 1e-300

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
        vectors = self.volumes[vertices], self.out[vertices], self.into[vertices]
        return ModularityBlock(induced(self.csr, vertices), *vectors, own, *terms, *errors)

    def plain_excess(self, anchor: Indices) -> Floats:
        """Bound each block's excess by taking every pair that gains, and no other."""
        csr, rows = self.csr, row_of_entries(self.csr)
        out, into, weights = self.resolution * self.out, self.into, csr.weights / self.total
        both_ways = out[rows] * into[csr.indices] + out[csr.indices] * into[rows]
        gains = np.maximum(weights - both_ways / 2, 0)
        gains -= weights * (anchor[rows] == anchor[csr.indices])
        costs = out * (np.bincount(anchor, into)[anchor] - into)
        excess = np.bincount(self.block_of, costs + np.bincount(rows, gains, len(out)))
        return np.where(self.sizes > 1, excess + self._rounding, 0)

    def _inseparable(self) -> Indices:
        """Give the same label to vertices that some optimal partition keeps together."""
        problem, graph = self.problem, self.problem.graph
        csr, label = graph.csr, np.arange(graph.n_vertices, dtype=np.int32)
        if problem.penalty <= 1 and not problem.potts:  # a leaf with no loop joins its neighbour
            leaves = np.flatnonzero((np.diff(csr.indptr) == 1) & (graph.loops == 0))
            label[leaves] = csr.indices[csr.indptr[leaves]]
            mutual = label[label] == np.arange(len(label))
            label = np.where(mutual, np.minimum(label, label[label]), label)
        if problem.limit:
            if not problem.potts:  # a vertex of degree 0 may go anywhere
                label[graph.degrees == 0] = label[graph.degrees.argmax()]
            return label
        # A component stays whole if its lightest edge is worth more than any split could gain.
        count, component = graph.components
        lightest = np.full(count, np.inf)
        np.minimum.at(lightest, component[csr.indices], csr.weights)
        out, into = (np.bincount(component, part) for part in problem.shares)
        parted = out * into / (4 if problem.shares[0] is problem.shares[1] else 2)
        whole = lightest / self.total > _SAFELY * self.resolution * parted + 1e-300
        return np.where(whole[component], len(label) + component, label).astype(np.int32)


class BlockProof(Certificate):
    """Evidence about one block."""

    @classmethod
    def import_members(cls) -> None:
        """Import every kind of proof, since a stored result may hold any."""
        from cheeger.proofs import (  # noqa: F401
            leakage,
            modularity_hubs,
            modularity_linear,
            modularity_low_rank,
            modularity_semidefinite,
        )

    @abstractmethod
    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Return by how much, at most, any partition of the block beats its anchor."""


@dataclass(frozen=True, eq=False)
class ModularityCertificate(Certificate):
    """A partition of the reduced graph, and proofs of how little some blocks can do better.

    With no partition, it says only that communities hold at most all of the weight.
    """

    kind = "modularity"

    anchor: Indices
    proofs: tuple[tuple[int, BlockProof], ...]

    def check(self, problem: ModularityProblem, hints: Hints, run: Run, /) -> Bound:
        """Return a modularity that no partition exceeds."""
        if (bound := bound_without_blocks(problem)) is not None:
            return bound
        if not (self.anchor.size or self.proofs) and problem.resolution >= 0:
            return Bound(Fraction(1))
        reduction = Reduction(problem)
        if self.anchor.shape != reduction.block_of.shape or self.anchor.min() < 0:
            raise InputError("the certificate's partition does not fit the graph")
        if not all(0 <= number < len(reduction.sizes) for number, _ in self.proofs):
            raise InputError("the certificate names a block that the graph lacks")
        anchor = reduction.within_blocks(self.anchor)
        proved: dict[int, Bound] = {}
        for number, proof in self.proofs:
            bound = proof.check(reduction.block(number, anchor), hints, run)
            proved[number] = min(proved.get(number, bound), bound, key=lambda one: one.value)
        return total_bound(reduction, anchor, proved)


def bound_without_blocks(problem: ModularityProblem) -> Bound | None:
    """Bound a problem with no edge, or with a penalty beyond floats: pairs gain only the edges."""
    graph = problem.graph
    if graph.degrees.any() and problem.penalty < sys.float_info.max / 2:
        return None
    alone = problem.exact_value(np.arange(graph.n_vertices, dtype=np.int32))
    return Bound(alone + bool(graph.degrees.any()))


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
