"""The objective to be maximised over the partitions of a graph, and its exact value for one.

Modularity, its directed and bipartite kinds and the constant Potts model all come to

    value = 1 − (weight between communities) / (all weight) − penalty · Σ out(C) · in(C),

summed over the communities C, for two vectors of shares over the vertices. Searches and bounds work
with this value. It is the modularity itself, and `quality` rescales it for the Potts model.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import row_of_entries
from cheeger.core.directions import Arcs, arcs_of, summed
from cheeger.core.graph import Graph
from cheeger.core.types import Floats, Indices, Mask

_LEAST_POWER = -1074  # every float is a multiple of 2 to this
_DIGIT = 22  # bits: 2³¹ such digits add up in a float without rounding
_FINEST_STEP = 10**9  # weights with no common unit above this part of their sum count as real


@dataclass(frozen=True, eq=False)
class ModularityProblem:
    """A graph with the objective to maximise on it: by default, undirected modularity.

    Attributes
    ----------
    resolution
        As the user means it, and at least 0.
    potts
        Whether shares go by the number of vertices (the constant Potts model), or by weight.
    directed
        Whether the directions of `source` count.
    side
        One side of a bipartite graph. Each edge counts as an arc that leaves it.
    """

    source: Graph
    resolution: Fraction = Fraction(1)
    max_communities: int | None = None
    potts: bool = False
    directed: bool = False
    side: Mask | None = None

    @cached_property
    def graph(self) -> Graph:
        """The undirected graph whose cuts count. A sum of two real weights is rounded in it."""
        return summed(self.source) if self.directed else self.source

    @property
    def limit(self) -> int:
        """The most communities allowed, or 0 if every partition is."""
        most = self.max_communities or 0
        return most if most < self.source.n_vertices else 0

    @property
    def by_degree(self) -> bool:
        """Whether both shares are those of the degrees, as in undirected modularity."""
        return not (self.potts or self.directed) and self.side is None

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        """The vectors out and in, rounded. Each adds up to 1, and equal ones are one object."""
        n = self.source.n_vertices
        masses: list[NDArray[Any]]
        if self.directed and not self.potts:
            tails, heads, weights = self._arcs
            masses = [np.bincount(end, weights.astype(np.float64), n) for end in (tails, heads)]
        else:
            mass = np.ones(n) if self.potts else self.graph.degrees
            masses = [mass] if self.side is None else [mass * self.side, mass * ~self.side]
        shares = [np.asarray(mass / (mass.sum() or 1), np.float64) for mass in masses]
        return shares[0], shares[-1]

    @cached_property
    def penalty(self) -> Fraction:
        """The factor before Σ out(C) · in(C). For modularity, it is the resolution."""
        if not self.potts:
            return self.resolution
        out, into = self._counts(np.zeros(self.source.n_vertices, np.int32), 1)
        return self.resolution * int(out[0]) * int(into[0]) / (self._total or 1)

    def exact_value(self, community: Indices) -> Fraction:
        """Return the value of a partition, with no rounding. With no edge, modularity is 0."""
        count, (tails, heads, weights) = int(community.max(initial=0)) + 1, self._arcs
        own, other = community[tails], community[heads]
        sums, unit = _exact_sums(weights, 2 * own + (own != other), 2 * count)
        inside, leaving = sums.reshape(count, 2).T
        total = sums.sum()
        if self.potts:
            out, into = self._counts(community, count)
            pairs = self.resolution * int(out @ into)
            return Fraction(inside.sum() * unit - pairs) / (total * unit or 1)
        out = inside + leaving
        into = out if self.by_degree else _exact_sums(weights, other, count)[0]
        return Fraction(inside.sum() * total - self.resolution * (out @ into)) / (total**2 or 1)

    def quality(self, value: Fraction) -> Fraction:
        """Return a value in the user's terms. The Potts model pairs no vertex with itself."""
        if not self.potts:
            return value
        selves = self.source.n_vertices if self.side is None else 0
        return value * (self._total or 1) + self.resolution * selves

    @cached_property
    def step(self) -> Fraction:
        """A number of which the difference of two values is a multiple, or 0 if that is tiny."""
        weights = self._arcs.weights
        if not len(weights) or (_is_real(weights) and len(np.unique(weights[:10_000])) > 1000):
            return Fraction(0)
        whole = _in_proportion(weights)
        total = int(whole.sum()) // int(np.gcd.reduce(whole))
        if total >= _FINEST_STEP:
            return Fraction(0)
        # Without directions or sides, a pair of vertices counts once each way.
        ways = 1 if self.directed or self.side is not None else 2
        if self.potts:  # the multiples of two fractions add up to multiples of this one
            ratio = self.resolution * total / self._total
            return Fraction(ways, total * ratio.denominator)
        return Fraction(ways, total**2 * self.resolution.denominator)

    @cached_property
    def _arcs(self) -> Arcs:
        """What counts, exactly. An undirected edge or loop is an arc each way."""
        if self.directed:
            return arcs_of(self.source)
        graph = self.source
        edges, loops = graph.big or (graph.csr.weights, graph.loops)
        tails, heads = row_of_entries(graph.csr), graph.csr.indices
        if self.side is not None:
            leaving = self.side[tails]
            return Arcs(tails[leaving], heads[leaving], edges[leaving])
        if not len(at := np.flatnonzero(loops).astype(np.int32)):
            return Arcs(tails, heads, edges)
        return Arcs(np.append(tails, at), np.append(heads, at), np.append(edges, 2 * loops[at]))

    @cached_property
    def _total(self) -> Fraction:
        weights = self._arcs.weights
        sums, unit = _exact_sums(weights, np.zeros(len(weights), np.int32), 1)
        return Fraction(sums[0] * unit)

    def _counts(self, community: Indices, count: int) -> list[NDArray[Any]]:
        """Count each community's vertices, on each side if there are two."""
        parts = (
            [community] * 2 if self.side is None else [community[self.side], community[~self.side]]
        )
        return [np.bincount(part, minlength=count) for part in parts]


def _is_real(weights: NDArray[Any]) -> bool:
    """Whether the weights are floats that may not add exactly."""
    return weights.dtype != object and (
        weights.sum() >= 2**53 or (np.rint(weights) != weights).any()
    )


def _exact_sums(
    weights: NDArray[Any], labels: Indices, count: int
) -> tuple[NDArray[Any], Fraction]:
    """Add weights by label, and give the unit of the sums. Real ones are added digit by digit."""
    sums = np.zeros(count, object)
    if weights.dtype == object:
        np.add.at(sums, labels, weights)
        return sums, Fraction(1)
    if not _is_real(weights):
        return np.bincount(labels, weights, count).astype(np.int64).astype(object), Fraction(1)
    while largest := weights.max(initial=0):
        power = max(math.frexp(largest)[1] - _DIGIT, _LEAST_POWER)
        digits = np.floor(weights / math.ldexp(1, power))
        weights = weights - digits * math.ldexp(1, power)
        added = np.bincount(labels, digits, count).astype(np.int64).astype(object)
        sums += added << (power - _LEAST_POWER)
    return sums, Fraction(2) ** _LEAST_POWER


def _in_proportion(weights: NDArray[Any]) -> NDArray[Any]:
    """Return integers in exactly the proportions of the weights."""
    if weights.dtype == object:
        return np.asarray(weights * math.lcm(*{weight.denominator for weight in weights}) // 1)
    if not _is_real(weights):
        return weights.astype(np.int64)
    mantissas, exponents = np.frexp(weights)
    digits = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    return np.asarray(digits << (exponents - exponents.min()).astype(object))


def whole_weights(graph: Graph) -> list[NDArray[Any]]:
    """Return integers in exactly the proportions of the weights of the edges and of the loops."""
    edges, loops = graph.big or (graph.csr.weights, graph.loops)
    if graph.big is None and graph.integral:
        return [edges.astype(np.int64), loops.astype(np.int64)]
    return np.split(_in_proportion(np.concatenate([edges, loops])).astype(object), [len(edges)])
