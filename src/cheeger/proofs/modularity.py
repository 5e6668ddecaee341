"""The modularity to be maximised on a graph, and its exact value for a partition."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.graph import Graph
from cheeger.core.types import Indices

_LEAST_POWER = -1074  # every float is a multiple of 2 to this
_DIGIT = 22  # bits: 2³¹ such digits add up in a float without rounding


class ModularityProblem(NamedTuple):
    """A graph with the modularity to maximise on it. The resolution is at least 0."""

    graph: Graph
    resolution: Fraction = Fraction(1)
    max_communities: int | None = None

    @property
    def limit(self) -> int:
        """The most communities allowed, or 0 if every partition is."""
        most = self.max_communities or 0
        return most if most < self.graph.n_vertices else 0

    def exact_value(self, community: Indices) -> Fraction:
        """Return the modularity of a partition, with no rounding. With no edge at all, it is 0."""
        graph, count = self.graph, int(community.max(initial=0)) + 1
        edges, loops = graph.big or (graph.csr.weights, graph.loops)
        own = community.repeat(np.diff(graph.csr.indptr))
        kind = 2 * own + (own != community[graph.csr.indices])
        inside, leaving = _exact_sums(graph, edges, kind, 2 * count).reshape(count, 2).T
        volumes = inside + leaving + 2 * _exact_sums(graph, loops, community, count)
        if not (total := volumes.sum()):
            return Fraction(0)
        squares = Fraction((volumes**2).sum(), total**2)
        return 1 - Fraction(leaving.sum(), total) - self.resolution * squares


def _exact_sums(graph: Graph, weights: NDArray[Any], labels: Indices, count: int) -> NDArray[Any]:
    """Add weights by label. Real ones are added digit by digit, in units of the least float."""
    sums = np.zeros(count, object)
    if graph.big is not None:
        np.add.at(sums, labels, weights)
        return sums
    if graph.integral:
        return np.bincount(labels, weights, count).astype(np.int64).astype(object)
    while largest := weights.max(initial=0):
        power = max(math.frexp(largest)[1] - _DIGIT, _LEAST_POWER)
        digits = np.floor(weights / math.ldexp(1, power))
        weights = weights - digits * math.ldexp(1, power)
        added = np.bincount(labels, digits, count).astype(np.int64).astype(object)
        sums += added << (power - _LEAST_POWER)
    return sums


def whole_weights(graph: Graph) -> list[NDArray[Any]]:
    """Return integers in exactly the proportions of the weights of the edges and of the loops."""
    if graph.big is not None:
        return [part * graph.denominator // 1 for part in graph.big]
    if graph.integral:
        return [graph.csr.weights.astype(np.int64), graph.loops.astype(np.int64)]
    mantissas, exponents = np.frexp(np.concatenate([graph.csr.weights, graph.loops]))
    digits = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    whole = digits << (exponents - exponents.min()).astype(object)
    return np.split(whole, [len(graph.csr.weights)])
