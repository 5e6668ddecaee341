"""A search for graphs whose spectral bound is near the constant, as in expanders.

Every cut that could beat the best one then lies close to the lowest eigenspaces: written with
signs ±1, it is inside a small ellipsoid. Fincke and Pohst's enumeration lists the points there.
"""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.expansion.search.edges import EdgeTree, weight_and_mass
from cheeger.expansion.search.ordering import OrderedGraph
from cheeger.expansion.search.scaling import ScaledGraph
from cheeger.expansion.search.subtrees import FREE, INSIDE, OUTSIDE, Prefixes
from cheeger.expansion.search.tree import Task
from cheeger.proofs.exhaustive import MAX_EIGENSPACE_VERTICES
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import Measure
from cheeger.proofs.search.fincke_pohst import suggest_form

_NODES_A_UNIT = 4  # of work
_SAMPLES = 300  # at each level, to predict the work


class Ellipsoid(NamedTuple):
    """The signs z with ``|z @ factor|² <= radius``. Column k depends on the levels up to k alone.

    Among them are all the cuts with ``weight * bottom < top * mass``.
    """

    order: Indices
    factor: Floats
    radius: float
    top: float
    bottom: float


class FinckePohstTree(EdgeTree):
    """All the cuts of a graph that `suits`, with a node ruled out once it leaves the ellipsoid."""

    def __init__(self, problem: ExpansionProblem, ceiling: Fraction) -> None:
        super().__init__(problem, ceiling)
        laplacian = _rounded_laplacian(self._ordered)
        n, scale = len(laplacian), np.abs(laplacian).sum(axis=1).max() + 1
        cut = float(self.target(ceiling, None).limits[0, n // 2])
        self._mu, diagonal = suggest_form(laplacian, cut)
        form, self._trace = laplacian + self._mu - np.diag(diagonal), math.fsum(diagonal)
        levels, self._factor = _sorted_factor(form, least_pivot=1e-9 * scale)
        self._order, self._mirrored = self._order[levels], True
        form = form[np.ix_(levels, levels)]
        size = np.abs(self._factor).sum(axis=0) @ np.abs(self._factor).sum(axis=0) + n * scale
        size += np.abs(diagonal).sum() + n * n * abs(self._mu)
        mismatch = np.abs(form - self._factor @ self._factor.T).sum()
        self._margin = 1.01 * mismatch + 16 * (n + 4) * EPSILON * size

    @staticmethod
    def suits(problem: ExpansionProblem) -> bool:
        """Say whether the graph is small, and every vertex has exactly the same mass."""
        masses, small = problem.masses, problem.graph.n_vertices <= MAX_EIGENSPACE_VERTICES
        plain = problem.measure is Measure.EDGE and problem.given is None
        exact = plain or (problem.integral and masses[0] < 2**17)
        by_edges = not (problem.by_vertex or problem.failures or hyperedges_of(problem.graph))
        return small and by_edges and bool(exact and (masses == masses[0]).all())

    def prepare(self, allowance: int, run: Run) -> None:
        """Do nothing: this search has no table."""

    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that looks in some subtrees for a cut below `bound`."""
        return partial(_search_subtrees, self._ellipsoid(bound, size), self._scaled)

    def predicted_work(self, bound: Fraction) -> float:
        """Estimate the work of a whole search, by following a sample of the nodes at each level."""
        radius, random = self._ellipsoid(bound, None).radius, np.random.default_rng(0)
        sums, width, nodes = -self._factor[:1], 1.0, 0.0
        for level, row in enumerate(self._factor[1:], 2):
            nodes += 2 * width
            children = np.concatenate([sums - row, sums + row])
            children = children[np.square(children[:, :level]).sum(axis=1) <= radius]
            if not len(children):
                break
            width *= len(children) / len(sums)
            sums = random.permutation(children)[:_SAMPLES]
        return nodes / _NODES_A_UNIT + width * len(self._scaled.csr.weights) / 64

    def _ellipsoid(self, bound: Fraction, size: int | None) -> Ellipsoid:
        target, n = self.target(bound, size), len(self._order)
        # A set of size s has the form 4·cut + μ(2s − n)² − tr D, and a cut below its limit.
        cuts, imbalance = target.limits[0, 1:n] - 1.0, 2.0 * np.arange(1, n) - n
        largest = (4 * cuts + self._mu * imbalance**2).max() - self._trace
        radius = largest + 8 * EPSILON * abs(largest) + self._margin
        return Ellipsoid(self._order, self._factor, float(radius), target.top, target.bottom)


def _rounded_laplacian(ordered: OrderedGraph) -> Floats:
    """Return the Laplacian of the ordered graph's whole weights, by level."""
    n, links = len(ordered.order), ordered.links
    weights = np.zeros((n, n))
    weights[links.owner[n:], links.target[n:]] = links.weight[n:]
    weights += weights.T
    return np.diag(weights.sum(axis=1)) - weights


def _sorted_factor(form: Floats, least_pivot: float) -> tuple[Indices, Floats]:
    """Return an order, and an upper triangle F with F·Fᵀ near the form in that order.

    The least pivots go last, so that the first levels of the tree prune most.
    """
    n, rest = len(form), form.copy()
    order, factor, left = np.zeros(n, np.int32), np.zeros((n, n)), np.ones(n, np.bool_)
    for level in reversed(range(n)):
        order[level] = vertex = np.where(left, rest.diagonal(), np.inf).argmin()
        factor[left, level] = rest[left, vertex] / np.sqrt(max(rest[vertex, vertex], least_pivot))
        rest -= np.outer(factor[:, level], factor[:, level])
        left[vertex] = False
    return order, factor[order]


def _search_subtrees(
    ellipsoid: Ellipsoid, scaled: ScaledGraph, hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    (pending, allowance), n = hand, len(ellipsoid.order)
    side, nodes, most = np.zeros(n, np.bool_), 0, allowance * _NODES_A_UNIT
    found = False
    while len(pending) and not found and nodes < most:
        sides, decided = pending[0].copy(), int(np.count_nonzero(pending[0] != FREE))
        found, level, visited = _walk(ellipsoid, scaled, sides, decided, most - nodes, side)
        nodes += visited + 50 * _NODES_A_UNIT
        pending = np.concatenate([_unvisited(sides, decided, level), pending[1:]])
    return side if found else None, pending, nodes // _NODES_A_UNIT


def _unvisited(sides: Prefixes, decided: int, level: int) -> Prefixes:
    """Return what is left of a subtree, whose walk was about to go inside at `level`."""
    turns = [at for at in range(level, decided - 1, -1) if at == level or sides[at] == OUTSIDE]
    rows = np.tile(sides, (len(turns), 1))
    for row, turn in zip(rows, turns, strict=True):
        row[turn], row[turn + 1 :] = INSIDE, FREE
    return rows


@kernel
def _walk(
    ellipsoid: Ellipsoid, scaled: ScaledGraph, sides: Prefixes, decided: int, most: int, side: Mask
) -> tuple[bool, int, int]:
    """Walk a subtree, outside first, until `side` is a cut sought or `most` nodes are visited.

    Return whether it is, the level reached (below `decided` at the end) and the nodes visited.
    """
    n, factor = len(sides), ellipsoid.factor
    sums, squares = np.zeros((n + 1, n)), np.zeros(n + 1)  # row k is of the levels before k
    level, nodes, found = 0, 0, False
    while True:
        nodes += 1
        if sides[level] == FREE:
            sides[level] = OUTSIDE
        sign = 2.0 * sides[level] - 1
        squares[level + 1] = (
            squares[level] + (sums[level, level] + sign * factor[level, level]) ** 2
        )
        if not squares[level + 1] > ellipsoid.radius:  # a NaN rules out nothing
            if level + 1 < n:
                for later in range(np.uint64(level + 1), np.uint64(n)):
                    sums[level + 1, later] = sums[level, later] + sign * factor[level, later]
                level += 1
                continue
            for at in range(n):
                side[ellipsoid.order[at]] = sides[at]
            weight, mass = weight_and_mass(scaled, side)
            found = weight * ellipsoid.bottom < ellipsoid.top * mass
            nodes += len(scaled.csr.weights) * _NODES_A_UNIT // 64
        while level >= decided and sides[level] == INSIDE:
            sides[level] = FREE
            level -= 1
        if level < decided or found or nodes >= most:
            return found, level, nodes
        sides[level] = INSIDE
