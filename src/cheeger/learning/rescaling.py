"""Values at vertices that only very light edges tie to the observed ones, such as outliers.

A solve cannot see them: whatever their values, they add next to nothing to its residual. So they
are solved for again, with the other values fixed, each group in the unit of its own ties.
"""

import numpy as np

from cheeger.core.adjacency import components, induced, row_of_entries, to_matrix, with_entries
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.linalg.solver import LaplacianSolver

_VISIBLE = 1e4  # times the tolerance: a lighter tie, against the strongest, is weak
_RANGE = 1e-30, 1e9  # against a group's strongest tie, an edge past these is as if cut, or rigid


def reached_from(sources: Mask, csr: Csr, least: float = 0.0) -> Mask:
    """Mark the vertices that edges of weight `least` or more join to a source."""
    if least and not (heavy := csr.weights >= least).all():
        csr = with_entries(csr, heavy)
    count, component = components(csr)
    return (np.bincount(component[sources], minlength=count) > 0)[component]


def solve_weakly_tied(
    csr: Csr, observed: Mask, anchor: float, beta: Floats, tol: float, run: Run
) -> None:
    """Correct a solution `beta`, in which `anchor` ties each observed vertex to its value."""
    weak = _VISIBLE * min(tol, 1e-8)
    if csr.weights.min(initial=np.inf) >= weak * anchor:
        return
    if not (unsettled := ~reached_from(observed, csr, weak * anchor)).any():
        return
    unsettled &= reached_from(observed, csr)
    while len(vertices := np.flatnonzero(unsettled).astype(np.int32)):
        inner, ties = induced(csr, vertices), to_matrix(csr)[vertices][:, ~unsettled]
        count, group = components(inner)
        unit = np.zeros(count)
        np.maximum.at(unit, group, ties.sum(axis=1))
        ties.data = _relative(ties.data, unit[group].repeat(np.diff(ties.indptr)))
        inner = inner._replace(weights=_relative(inner.weights, unit[group[row_of_entries(inner)]]))
        solver = LaplacianSolver(inner, shift := ties.sum(axis=1), run=run)
        beta[vertices] = solver.solve(ties @ beta[~unsettled], tol)
        unsettled[vertices] = ~reached_from(shift >= weak, inner, weak)


def _relative(weights: Floats, units: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip(weights / units, *_RANGE)
