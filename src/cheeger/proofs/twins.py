"""Merging vertices that have no mass and that the rest of the graph cannot tell apart.

Let the vertices of each group have the same weight to every group. Averaging a set's 0/1 vector
within the groups then adds nothing to Σ w·|xᵤ − xᵥ|, and some level set of the average costs no
more than that sum. It has the same mass, and parts no group.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.proofs.bound import Bound
from cheeger.proofs.contraction import MAX_GROUPS, quotient
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound, Nested
from cheeger.proofs.measures import edge_weights


@dataclass(frozen=True, eq=False)
class Merged(Nested):
    """A certificate for the graph in which each of the `groups` is one vertex."""

    kind, needs_connection = "merged", False

    groups: Indices
    inner: LowerBound

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return f"merging interchangeable vertices, and then {self.inner.argument}"

    def from_inner(self, problem: ExpansionProblem, inner: Bound) -> Bound:
        """Return what `check` does, given what that of `inner` returns on the `quotient`."""
        rounding = 0 if problem.graph.denominator else problem.graph.n_edges * Fraction(EPSILON)
        return self.as_bound(problem, Fraction(inner.value) * (1 - rounding))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        if not may_merge(problem, self.groups):
            raise InputError("the certificate merges vertices that are not interchangeable")
        inner = self.inner.check(quotient(problem, self.groups), hints, run)
        return Fraction(self.from_inner(problem, inner).value)


def may_merge(problem: ExpansionProblem, groups: Indices) -> bool:
    """Say whether each terminal is alone, and the vertices of a group have like edges to each."""
    csr, rows = problem.csr, row_of_entries(problem.csr)
    numbers, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    if groups.shape != problem.counted.shape or (numbers != np.arange(len(numbers))).any():
        return False
    if len(numbers) > MAX_GROUPS and not problem.whole_masses:
        return False
    model, lengths = first[groups], np.diff(csr.indptr)
    if (sizes[groups[problem.counted]] > 1).any() or (lengths[model] != lengths).any():
        return False
    weights = np.unique(edge_weights(problem.graph), return_inverse=True)[1]
    kinds = weights * len(numbers) + groups[csr.indices]
    kinds = kinds[np.lexsort((kinds, rows))]
    return bool(
        (kinds == kinds[np.arange(len(rows)) + (csr.indptr[model] - csr.indptr[:-1])[rows]]).all()
    )
