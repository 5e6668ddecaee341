"""Lower bounds on the conductance of small sets. The proofs are in docs/proofs/communities.md."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.community.partitions import whole_weights
from cheeger.community.sets.question import Question
from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.errors import InputError
from cheeger.core.result import Certificate, Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.expansion.results import Constant
from cheeger.linalg.bounds import spectral_gap_bound

LARGEST_ENUMERATED = 16


class Floor(NamedTuple):
    """No allowed set has a conductance below `lower`."""

    lower: Fraction
    guarantee: Guarantee = Guarantee.PROVED


class SetBound(Certificate):
    """Evidence that every allowed set leaks."""

    @abstractmethod
    def check(self, question: Question, /) -> Floor:
        """Return the bound that this proves."""


def _rounding(question: Question) -> float:
    """Bound the relative error of a short formula in sums of weights."""
    return 8 * EPSILON * (len(question.graph.csr.indices) + question.graph.n_vertices)


@dataclass(frozen=True)
class DegreeBound(SetBound):
    """A vertex keeps only so many of its edges inside a small set."""

    kind = "small-set-degrees"

    def check(self, question: Question, /) -> Floor:
        """Return the least part of its degree that any vertex must send out."""
        graph = question.graph
        heaviest, live = np.zeros(graph.n_vertices), graph.degrees > 0
        np.maximum.at(heaviest, row_of_entries(graph.csr), graph.csr.weights)
        leaving = row_sums(graph.csr) - (question.max_size - 1) * heaviest
        least = (leaving[live] / graph.degrees[live]).min()
        return Floor(Fraction(max(0.0, least - _rounding(question))))


@dataclass(frozen=True)
class SpectralBound(SetBound):
    """A set with the part μ of the volume has conductance at least λ₂·max(μ, 1 − μ)."""

    kind = "small-set-spectral"

    gap: float

    def check(self, question: Question, /) -> Floor:
        """Bound the eigenvalue, and μ by the largest degrees."""
        graph = question.graph
        gap, guarantee = spectral_gap_bound(graph.csr, graph.degrees, self.gap)
        rest = np.sort(graph.degrees)[: -question.max_size].sum() / graph.degrees.sum()
        return Floor(Fraction(gap * max(rest, 0.5) * (1 - _rounding(question))), guarantee)


@dataclass(frozen=True, eq=False)
class ConstantBound(SetBound):
    """No set at all has a conductance below the graph's."""

    kind = "small-set-constant"

    constant: Constant

    def check(self, question: Question, /) -> Floor:
        """Audit the graph's conductance. An audit that fails, or runs out of time, proves 0."""
        known = self.constant
        relevant = known.measure == "conductance" and known.terminals is None
        if not (relevant and all(check.passed for check in known.audit(question.graph, Run()))):
            return Floor(Fraction(0))
        return Floor(Fraction(known.lower), known.guarantee)


@dataclass(frozen=True)
class EnumerationBound(SetBound):
    """Every allowed set of a tiny graph was tried."""

    kind = "small-set-enumeration"

    def check(self, question: Question, /) -> Floor:
        """Try them all again."""
        return Floor(question.conductance(best_of_all(question)) or Fraction(0))


def best_of_all(question: Question) -> Indices:
    """Return the allowed set of least conductance, by trying every one in exact arithmetic."""
    graph, n = question.graph, question.graph.n_vertices
    if n > LARGEST_ENUMERATED:
        raise InputError("the graph is too large to try every set")
    edges, loops = whole_weights(graph)
    matrix = np.zeros((n, n), object)
    matrix[row_of_entries(graph.csr), graph.csr.indices] = edges.tolist()
    # Entry s of each table is about the set whose members are the bits of s.
    cuts = np.zeros(1, object)
    for v, row in enumerate(matrix):
        cuts = np.append(cuts, cuts + row.sum() - 2 * _subset_sums(row[:v]))
    volumes = _subset_sums(matrix.sum(axis=1) + 2 * loops.astype(object))
    smaller, seeds = np.minimum(volumes, volumes[::-1]), int((1 << question.seeds).sum())
    fits = (_subset_sums(np.ones(n, np.int64)) <= question.max_size) & (smaller > 0)
    allowed = np.flatnonzero(fits & (np.arange(2**n) & seeds == seeds))
    # Unequal ratios differ by at least 1 / total², so this many digits keep their order.
    best = allowed[(cuts[allowed] * volumes[-1] ** 2 // smaller[allowed]).argmin()]
    return np.flatnonzero(best >> np.arange(n) & 1).astype(np.int32)


def _subset_sums(values: NDArray[Any]) -> NDArray[Any]:
    sums = np.zeros(1, values.dtype)
    for value in values:
        sums = np.append(sums, sums + value)
    return sums
