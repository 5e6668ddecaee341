"""A claim about cuts, restated in 64-bit integers so that no counterexample is lost."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.checks import hyperedges_of, is_symmetric
from cheeger.core.kernel import kernel
from cheeger.core.types import Indices, Integers
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import Measure
from cheeger.proofs.modularity import whole_weights

INFINITE = 2**60
LEVEL, SIZE, COST = -1, -2, -3
"""The end of a node's row. Before it stand each decided vertex's side (1 for inside the set),
and each free vertex's running sum."""

_RANGE = 2**55  # all weights and credits together: a few such sums stay far below INFINITE
_MOST_STEPS = 512  # more make a size tell a mass better, and every node slower
_SPARSE = 4  # neighbours, on average: with more, a test for dominance costs more than it saves


class IntegerGraph:
    """A graph for ratios of up to `ceiling`, with weights that are capped, scaled and rounded down.

    Attributes
    ----------
    weights
        The adjacency matrix. If most pairs have one weight, it is taken from every pair.
    hyperedges, hyperweight
        The vertices of each row of a check matrix that is no edge, and what each such row weighs.
    steps
        What each vertex adds to a set's size: about its mass in some unit, or else its count.
    even
        Whether a set costs what its complement does.
    symmetric
        Whether, besides, masses are exactly proportional to steps, so that no set needs credits.
    most, early
        Unless None: each vertex's degree plus `ceiling` times its mass, and half of the greatest
        cut that is sought, both rounded up. They serve only a search for sets of any size.
    slope
        With them: by how much the table of suffixes may change for each step. Any is sound.
    """

    hyperedges: Sequence[Indices] = ()
    even = True
    most: Integers | None = None
    slope: int | None = None
    early = INFINITE

    def __init__(self, problem: ExpansionProblem, ceiling: Fraction, by_count: bool) -> None:
        self._asked, problem = problem, problem.relaxation
        csr, n = problem.csr, len(problem.counted)
        edges, loops = (part.astype(object) for part in whole_weights(problem.graph))
        rows, degrees, self._unit = row_of_entries(csr), np.zeros(n, object), Fraction(1)
        self.even = is_symmetric(problem.graph)
        if checks := hyperedges_of(problem.graph):
            self.hyperedges = np.split(checks.indices, checks.indptr[1:-1])
            np.add.at(degrees, checks.indices, 1)
        else:
            divisor = math.gcd(*edges, *loops)
            edges, loops = edges // divisor, loops // divisor
            self._unit = Fraction((problem.graph.big or [csr.weights])[0][0]) / edges[0]
        np.add.at(degrees, rows, edges)
        masses = problem.counted.astype(np.int64).astype(object)
        if problem.measure is Measure.CONDUCTANCE:
            masses, self._unit = masses * (degrees + 2 * loops), Fraction(1)
        elif problem.given is not None:
            masses, unit = problem.given.in_lowest_terms
            self._unit /= unit
        if by_count:
            steps = problem.counts.astype(object)
        else:
            steps = masses // max(math.gcd(*masses), 1)
            if steps.sum() > (most := max(_MOST_STEPS, 4 * n)):
                steps = (2 * most * masses + masses.sum()) // (2 * masses.sum())
        self._masses, self.steps = masses, steps.astype(np.int64)
        self.symmetric = self.even and bool((masses * steps.sum() == steps * masses.sum()).all())
        self._least_mass = masses.sum() * problem.least_mass / (problem.total_mass or 1)
        # Inner edges count twice in a set's degrees, so its cut has the parity of their sum.
        self._parities = [c for c in (0, 1) if not ((degrees - c * steps) % 2).any()]

        # This is above every cut that is sought.
        reach = 1 + math.floor(ceiling / self._unit * masses.sum() + self._offset(Fraction(0)))
        edges = np.minimum(edges, np.array(reach, object))
        total = edges.sum() + len(self.hyperedges) + reach
        self._up, self._down = max(_RANGE // total, 1), -(-total // _RANGE)
        self.weights = np.zeros((n, n), np.int64)
        self.weights[rows, csr.indices] = self._scaled(edges)
        values, counts = np.unique(self.weights[rows, csr.indices], return_counts=True)
        dense = (steps == 1).all() and 2 * counts.max(initial=0) > n * (n - 1)
        self._common = int(values[counts.argmax()]) if dense else 0
        self.weights -= self._common * (1 - np.eye(n, dtype=np.int64))
        self.hyperweight = self._scaled(1)

        if self._asked.moves_are_free and not (by_count or dense) and len(rows) <= _SPARSE * n:
            top, bottom = (ceiling / self._unit).as_integer_ratio()
            most = -(self._scaled(-bottom * degrees - top * masses) // bottom)
            self.most = np.minimum(most, INFINITE).astype(np.int64)
            whole = self._scaled(top * masses.sum()) // bottom
            lightest = self._scaled(min(edges, default=1)) * int(np.count_nonzero(steps)) * 9 // 10
            self.early, self.slope = (
                whole // 4 + 1,
                min(max(whole, lightest), _RANGE) // steps.sum(),
            )

    def restate(self, ratio: Fraction, size: int | None) -> tuple[Integers, Integers]:
        """Return credits and limits for the cuts below `ratio`, with a side of `size` or any.

        Each such cut has a side S for which cut − credits(S) and cut − credits(the rest) are both
        at most ``limits[size of S]``. If the graph is `symmetric`, both of its sides are such.
        """
        ratio, offset = ratio / self._unit, self._offset(ratio)
        bottom = math.lcm(ratio.denominator, offset.denominator)
        top, extra = int(ratio * bottom), int(offset * bottom)
        total = int(self.steps.sum())
        largest = total if self.symmetric else total // 2
        if not self.even:  # S is the side of less mass, and steps may overstate that
            surplus = self.steps.astype(object) * self._masses.sum() - total * self._masses
            overstated = -(-np.maximum(surplus, 0).sum() // self._masses.sum())
            largest = min(total, largest + overstated)
        sizes = np.arange(largest + 1).astype(object)
        smaller = np.minimum(sizes, total - sizes)
        mass, least = self._masses.sum(), self._least_mass
        if self.symmetric or least:  # the greatest whole cut below ratio · mass + offset
            masses = 0 * smaller + least if least else mass // total * smaller
            cuts = (top * masses + extra * np.minimum(masses, 1) - 1) // bottom
            for parity in self._parities[:1]:
                cuts -= (cuts - parity * sizes) % 2
            credits, limits = 0 * self._masses, self._scaled(cuts)
        else:  # cut − ratio · mass − offset is a negative multiple of 1 / bottom
            credits = -(self._scaled(-top * self._masses) // bottom)
            limits = 0 * sizes + self._scaled(extra - 1) // bottom
        limits -= self._common * sizes * (total - sizes)
        if least:  # a size stands for a mass only up to half of the errors in all the steps
            error = abs(self._masses * total - mass * self.steps.astype(object)).sum()
            limits = np.where(2 * smaller * mass + error >= 2 * least * total, limits, -INFINITE)
        if size is not None:
            limits = np.where(smaller == size, limits, -INFINITE)
        return credits.astype(np.int64), limits.astype(np.int64)

    def _offset(self, ratio: Fraction) -> Fraction:
        """Return the problem's offset in the unit of the whole weights."""
        offset, masses = self._asked.offset(ratio), self._masses.sum()
        return offset and offset / self._unit * masses / self._asked.relaxation.total_mass

    def _scaled(self, values: Any) -> Any:
        return values * self._up // self._down


@kernel
def decide(node: Integers, child: Integers, side: int, row: Integers, step: int, cost: int) -> None:
    """Write the child with the next vertex on `side`. Its `row` is added outside, taken inside."""
    level = node[LEVEL]
    for v in range(len(row)):
        child[v] = node[v] - row[v] if side else node[v] + row[v]
    child[level], child[LEVEL] = side, level + 1
    child[SIZE], child[COST] = node[SIZE] + side * step, node[COST] + cost
