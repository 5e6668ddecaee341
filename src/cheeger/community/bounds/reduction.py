"""Reductions that keep the optimum, and the independent blocks that they leave."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cheeger.community.partitions import Problem, whole_weights
from cheeger.community.search.objective import Objective
from cheeger.core.adjacency import components, row_of_entries, to_pairs
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Indices, Integers
from cheeger.cuts.coarsening import Level, project, renumber
from cheeger.cuts.contraction import members_of
from cheeger.cuts.improve import region

_FINEST_STEP = 10**9  # weights with no common unit above this part of their sum count as real
_SAFELY = 1.001  # covers the rounding in the test of a reduction


class Block(NamedTuple):
    """A part of the reduced graph that no community of some optimal partition leaves.

    Its share of the modularity is a constant plus ``coefficients() @ x``, where x has a 1 for each
    pair of vertices in one community. A proof bounds the *excess* of any partition over `anchor`.

    Attributes
    ----------
    rounding
        At least the error that floats make in the difference of two partitions' modularities.
    step
        A number of which every such difference is a multiple, or 0.
    """

    level: Level
    objective: Objective
    anchor: Indices
    rounding: float
    step: float

    @property
    def size(self) -> int:
        """The number of vertices."""
        return self.level.size

    @property
    def shares(self) -> Floats:
        """Each vertex's part of the whole graph's volume."""
        return self.level.volumes / self.objective.total

    def coefficients(self) -> Floats:
        """Return what each pair adds to the modularity if it shares a community."""
        gains = condensed(
            np.multiply.outer(-2 * self.objective.resolution * self.shares, self.shares)
        )
        low, high, weights = to_pairs(self.level.csr)
        gains[pair_number(low, high, self.size)] += 2 * (weights / self.objective.total)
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
    block_of
        The block of each reduced vertex.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.objective = problem, problem.objective
        self.group = _inseparable(problem)
        renumber(self.group)
        self.level = problem.level.coarsened(self.group)
        if problem.limit:
            self.n_blocks, self.block_of = 1, np.zeros(self.level.size, np.int32)
        else:
            self.n_blocks, self.block_of = components(self.level.csr)
        everyone = np.arange(self.level.size, dtype=np.int32)
        self._members = members_of(self.level.csr, self.block_of, self.n_blocks, everyone)

    def restrict(self, community: Indices) -> Indices:
        """Return the reduced partition in which each group follows its heaviest vertex."""
        order = self.problem.graph.degrees.argsort(kind="stable")
        return project(community[order], self.group[order], self.level.size)

    def within_blocks(self, anchor: Indices) -> Indices:
        """Split the communities that span several blocks."""
        pairs = self.block_of.astype(np.int64) << 32 | anchor
        return np.unique(pairs, return_inverse=True)[1].astype(np.int32)

    def vertices(self, number: int) -> Indices:
        """Return the reduced vertices of one block."""
        return self._members.vertices[slice(*self._members.starts[number : number + 2])]

    def block(self, number: int, anchor: Indices) -> Block:
        """Return one block, with its part of a partition of the reduced graph."""
        vertices = self.vertices(number)
        level = Level(region(self.level.csr, vertices).csr, self.level.volumes[vertices])
        own = np.unique(anchor[vertices], return_inverse=True)[1].astype(np.int32)
        return Block(level, self.objective, own, float(self._rounding[number]), float(self.step))

    def plain_excess(self, anchor: Indices) -> Floats:
        """Bound each block's excess by taking every pair that gains, and no other."""
        csr, gamma = self.level.csr, self.objective.resolution
        shares, rows = self.level.volumes / self.objective.total, row_of_entries(csr)
        weights = csr.weights / self.objective.total
        gains = np.maximum(weights - gamma * shares[rows] * shares[csr.indices], 0)
        gains -= weights * (anchor[rows] == anchor[csr.indices])
        costs = gamma * shares * (np.bincount(anchor, shares)[anchor] - shares)
        excess = np.bincount(self.block_of, costs + np.bincount(rows, gains, len(shares)))
        return np.where(np.diff(self._members.starts) > 1, excess + self._rounding, 0)

    @cached_property
    def step(self) -> Fraction:
        """A number of which the difference of two modularities is always a multiple, or 0."""
        graph = self.problem.graph
        if not graph.integral and len(np.unique(graph.csr.weights[:10_000])) > 1000:
            return Fraction(0)
        edges, loops = whole_weights(graph)
        unit = math.gcd(int(np.gcd.reduce(edges, initial=0)), int(np.gcd.reduce(loops, initial=0)))
        total = int(edges.sum() + 2 * loops.sum()) // unit
        return Fraction(2 * (total < _FINEST_STEP), self.problem.resolution.denominator * total**2)

    @cached_property
    def _rounding(self) -> Floats:
        graph, members = self.problem.graph, self._members
        terms = np.diff(members.starts) + np.diff(members.entry_starts) + 8.0
        if not graph.integral or graph.big is not None:  # then the degrees are rounded too
            terms += self.problem.level.entries + graph.n_vertices
        shares = np.bincount(self.block_of, self.level.volumes) / self.objective.total
        return 8 * EPSILON * terms * shares * (1 + self.objective.resolution) + 1e-300


def _inseparable(problem: Problem) -> Indices:
    """Give the same label to vertices that some optimal partition keeps together."""
    graph, objective = problem.graph, problem.objective
    csr, group = graph.csr, np.arange(graph.n_vertices, dtype=np.int32)
    if problem.resolution <= 1:  # a leaf with no loop joins its neighbour
        leaves = np.flatnonzero((np.diff(csr.indptr) == 1) & (graph.loops == 0))
        group[leaves] = csr.indices[csr.indptr[leaves]]
        group = np.where(
            group[group] == np.arange(len(group)), np.minimum(group, group[group]), group
        )
    if problem.limit:  # a vertex of degree 0 may go anywhere
        group[graph.degrees == 0] = group[graph.degrees.argmax()]
        return group
    # A component stays whole if its lightest edge is worth more than any split could gain.
    count, component = graph.components
    lightest = np.full(count, np.inf)
    np.minimum.at(lightest, component[csr.indices], csr.weights)
    shares = np.bincount(component, graph.degrees) / objective.total
    whole = lightest / objective.total > _SAFELY * objective.resolution * shares**2 / 4 + 1e-300
    return np.where(whole[component], len(group) + component, group).astype(np.int32)
