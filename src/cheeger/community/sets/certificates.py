"""Lower bounds on the conductance of small sets. The proofs are in docs/proofs/communities.md."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.community.sets.question import Question
from cheeger.core.adjacency import row_of_entries, row_sums, to_matrix
from cheeger.core.errors import InputError
from cheeger.core.result import Certificate, Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Indices
from cheeger.expansion.results import Constant
from cheeger.linalg.bounds import spectral_gap_bound

LARGEST_ENUMERATED = 16
_EXACT_RATIOS = 2**26  # floats tell apart all fractions of integers below this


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
        """Audit the graph's conductance."""
        known = self.constant
        relevant = known.measure == "conductance" and known.terminals is None
        if not (relevant and all(check.passed for check in known.audit(question.graph))):
            raise InputError("the bound on the graph's conductance does not stand")
        return Floor(Fraction(known.lower), known.guarantee)


@dataclass(frozen=True)
class EnumerationBound(SetBound):
    """Every allowed set of a tiny graph was tried."""

    kind = "small-set-enumeration"

    def check(self, question: Question, /) -> Floor:
        """Try them all again."""
        least = question.conductance(best_of_all(question)) or Fraction(0)
        exact = question.graph.integral and question.graph.degrees.sum() < _EXACT_RATIOS
        return Floor(least if exact else least * (1 - Fraction(_rounding(question))))


def best_of_all(question: Question) -> Indices:
    """Return the allowed set of least conductance in floating point, by trying every one."""
    graph, n = question.graph, question.graph.n_vertices
    if n > LARGEST_ENUMERATED:
        raise InputError("the graph is too large to try every set")
    inside: Floats = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.float64)
    allowed = (inside.sum(axis=1) <= question.max_size) & inside[:, question.seeds].all(axis=1)
    inside = inside[allowed]
    smaller = np.minimum(inside @ graph.degrees, (1 - inside) @ graph.degrees)
    inside, smaller = inside[smaller > 0], smaller[smaller > 0]
    cuts = (inside @ to_matrix(graph.csr).toarray() * (1 - inside)).sum(axis=1)
    return np.flatnonzero(inside[(cuts / smaller).argmin()]).astype(np.int32)
