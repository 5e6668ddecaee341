"""The bound for a check matrix that needs no search: a set outside its null space costs a row."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.graph import Graph
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound


@dataclass(frozen=True)
class NullSpace(LowerBound):
    """No light set has an empty boundary, so each costs at least 1 for at most half the mass."""

    kind, argument = "null-space", "elimination mod 2"
    takes_hyperedges = True

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        if hyperedges_of(problem.graph) is None:
            return Fraction(0)
        # If the basis shows one set of terminals, besides none, then so does every sum of it.
        seen = None
        for side in null_space(problem.graph, run):
            if (terminals := side & problem.counted).any():
                seen = terminals if seen is None else seen
                if (terminals != seen).any() or 2 * problem.mass(side) <= problem.total_mass:
                    return Fraction(0)
        return 2 / problem.total_mass


def null_space(graph: Graph, run: Run) -> Iterator[Mask]:
    """Yield a basis of the sets that cost nothing. Each is a union of the edges' components."""
    count, component = graph.components
    hyperedges, columns = hyperedges_of(graph), [0] * count
    if hyperedges is not None:
        parts = component[hyperedges.indices].tolist()
        for row, (start, end) in enumerate(pairwise(hyperedges.indptr.tolist())):
            for part in parts[start:end]:
                columns[part] ^= 1 << row
            run.require_time()
    pivots: dict[int, tuple[int, int]] = {}  # by highest row: a sum of columns, and which they are
    for part, column in enumerate(columns):
        run.require_time()
        summed = 1 << part
        while pivot := pivots.get(column.bit_length()):
            column, summed = column ^ pivot[0], summed ^ pivot[1]
        if column:
            pivots[column.bit_length()] = column, summed
        else:
            packed = np.frombuffer(summed.to_bytes(count // 8 + 1, "little"), np.uint8)
            yield np.unpackbits(packed, bitorder="little")[component] == 1
