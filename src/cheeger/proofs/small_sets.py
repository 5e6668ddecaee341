"""Lower bounds on the conductance of small sets. The proofs are in docs/proofs/communities.md."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.proofs.bound import Bound, Certificate
from cheeger.proofs.expansion import pose
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import subset_sums
from cheeger.proofs.modularity import whole_weights

LARGEST_ENUMERATED = 16


class SmallSetProblem(NamedTuple):
    """The sets of at most `max_size` vertices that hold all the `seeds`."""

    graph: Graph
    max_size: int
    seeds: Indices


class SetBound(Certificate):
    """Evidence that every allowed set leaks. The spectral kind is in `leakage`."""

    @abstractmethod
    def check(self, problem: SmallSetProblem, hints: Hints, run: Run, /) -> Bound:
        """Return a conductance that no allowed set is below."""


@dataclass(frozen=True)
class DegreeBound(SetBound):
    """A vertex keeps only so many of its edges inside a small set."""

    kind = "small-set-degrees"

    def check(self, problem: SmallSetProblem, hints: Hints, run: Run, /) -> Bound:
        """Return the least part of its degree that any vertex must send out."""
        graph = problem.graph
        heaviest, live = np.zeros(graph.n_vertices), graph.degrees > 0
        np.maximum.at(heaviest, row_of_entries(graph.csr), graph.csr.weights)
        leaving = row_sums(graph.csr) - (problem.max_size - 1) * heaviest
        least = (leaving[live] / graph.degrees[live]).min()
        return Bound(max(0.0, float(least - 7 * (len(graph.csr.indices) + len(live)) * EPSILON)))


@dataclass(frozen=True, eq=False)
class ConstantBound(SetBound):
    """No set at all has a conductance below the graph's."""

    kind = "small-set-constant"

    conductance: LowerBound

    def check(self, problem: SmallSetProblem, hints: Hints, run: Run, /) -> Bound:
        """Check the certificate of the graph's conductance."""
        return self.conductance.check(pose(problem.graph, "conductance"), hints, run)


@dataclass(frozen=True)
class EnumerationBound(SetBound):
    """A tiny graph's sets can all be tried."""

    kind = "small-set-enumeration"

    def check(self, problem: SmallSetProblem, hints: Hints, run: Run, /) -> Bound:
        """Return the least conductance of any allowed set, found in integers."""
        graph, n = problem.graph, problem.graph.n_vertices
        if n > LARGEST_ENUMERATED:
            raise InputError("the graph is too large to try every set")
        edges, loops = whole_weights(graph)
        matrix = np.zeros((n, n), object)
        matrix[row_of_entries(graph.csr), graph.csr.indices] = edges.tolist()
        # Entry s of each table is about the set whose members are the bits of s.
        cuts = np.zeros(1, object)
        for v, row in enumerate(matrix):
            cuts = np.append(cuts, cuts + row.sum() - 2 * subset_sums(row[:v]))
        volumes = subset_sums(matrix.sum(axis=1) + 2 * loops.astype(object))
        smaller, seeds = np.minimum(volumes, volumes[::-1]), int((1 << problem.seeds).sum())
        fits = (subset_sums(np.ones(n, np.int64)) <= problem.max_size) & (smaller > 0)
        allowed = np.flatnonzero(fits & (np.arange(2**n) & seeds == seeds))
        # Unequal ratios differ by at least 1 / total², so this many digits keep their order.
        best = allowed[(cuts[allowed] * volumes[-1] ** 2 // smaller[allowed]).argmin()]
        return Bound(Fraction(cuts[best], smaller[best]))
