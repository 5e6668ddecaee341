"""Linear and semidefinite programs, solved by HiGHS and SCS within a run.

What a solver returns proves nothing. A bound comes from checking its dual vector: here for a linear
program, and through `least_eigenvalue_bound` for a semidefinite one.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_matrix, csr_array, hstack, vstack

from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.proofs.duality import checked_dual_bound, filled

# The operations in one call of SCS: fewer stop sooner when time is up, but restart more often.
_SLICE_WORK = 1e8

# SCS catches Ctrl-C itself, and looks for it after iterations 1, 26, 51, … A call ends on one of
# those, since it would forget a later signal. Calls of one iteration would not converge.
_BETWEEN_LOOKS = 25


class SolverStatus(StrEnum):
    """What a solver believes when it stops."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    STOPPED = "stopped"


class ConicSolution(NamedTuple):
    """The primal point `x`, the dual point `y` and the slack `s`, all finite."""

    x: Floats
    y: Floats
    s: Floats
    value: float
    status: SolverStatus
    iterations: int = 0
    scale: float = 0.1


def solve_conic(
    matrix: Any,
    b: Floats,
    c: Floats,
    cones: Mapping[str, Any],
    *,
    start: ConicSolution | None = None,
    tol: float = 1e-5,
    max_iterations: int = 100_000,
    run: Run,
    **settings: Any,
) -> ConicSolution:
    """Minimise cᵀx subject to ``matrix @ x + s = b`` with s in the `cones`, by SCS.

    The dual maximises −bᵀy subject to ``matrix.T @ y + c = 0`` with y in the dual cones. Rows come
    in SCS's order: ``cones["z"]`` equations, ``cones["l"]`` inequalities, then for each size in
    ``cones["s"]`` the lower triangle by columns, with off-diagonal entries times √2.

    To warm-start after adding rows, pass the last solution with its `y` and `s` padded by
    ``_replace``. When the run ends, the last point comes back as ``SolverStatus.STOPPED``.
    """
    import scs

    matrix = csc_matrix(matrix, dtype=np.float64)
    rows, columns = matrix.shape
    x, y, s = map(np.zeros, (columns, rows, rows))
    point = start or ConicSolution(x, y, s, 0.0, SolverStatus.STOPPED)
    point = point._replace(status=SolverStatus.STOPPED, iterations=0)
    if run.expired:
        return point
    work = 20 * (matrix.nnz + rows) + sum(k**3 + 100 * k**2 for k in cones.get("s", ()))
    options = {"eps_abs": tol, "eps_rel": tol, "scale": point.scale, "verbose": False} | settings
    slices = math.ceil(max_iterations * (work + 2000) / _SLICE_WORK)
    looks = max(1, round(max_iterations / slices / _BETWEEN_LOOKS))
    options["max_iters"] = 1 + _BETWEEN_LOOKS * looks
    data = {"A": matrix, "b": np.asarray(b, np.float64), "c": np.asarray(c, np.float64)}
    solver = scs.SCS(data, dict(cones), **options)
    while (
        point.status is SolverStatus.STOPPED
        and point.iterations < max_iterations
        and not run.expired
    ):
        point = _run_slice(solver, point, start is not None or point.iterations > 0, run)
    return point


def _run_slice(solver: Any, point: ConicSolution, warm: bool, run: Run) -> ConicSolution:
    """Run SCS for its few iterations. If it fails, the last point stands."""
    import scs

    found = solver.solve(warm, point.x, point.y, point.s)
    info = found["info"]
    if info["status_val"] == scs.SIGINT:
        run.interrupt()
    status = {
        scs.SOLVED: SolverStatus.OPTIMAL,
        scs.INFEASIBLE: SolverStatus.INFEASIBLE,
        scs.UNBOUNDED: SolverStatus.UNBOUNDED,
    }.get(info["status_val"], SolverStatus.STOPPED)
    iterations = point.iterations + max(1, info["iter"])
    if status is SolverStatus.STOPPED and not all(np.isfinite(found[name]).all() for name in "xys"):
        return point._replace(iterations=iterations)
    x, y, s = (np.nan_to_num(found[name]) for name in "xys")
    return ConicSolution(x, y, s, info["pobj"], status, iterations, info["scale"])


class LinearSolution(NamedTuple):
    """A point, and one dual for each row: positive at its lower limit, negative at its upper."""

    x: Floats
    duals: Floats
    value: float
    status: SolverStatus


class LinearProgram:
    """Minimise costᵀx over a box, subject to rows that may change between warm solves."""

    def __init__(self, cost: Floats, lower: ArrayLike, upper: ArrayLike, **options: Any) -> None:
        import highspy

        self.cost, n = np.array(cost, np.float64), len(cost)
        self.lower, self.upper = filled(lower, n), filled(upper, n)
        self.matrix, self.row_lower, self.row_upper = csr_array((0, n)), np.empty(0), np.empty(0)
        self._highs = highspy.Highs()
        for name, value in ({"output_flag": False, "presolve": "off"} | options).items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(n, self.lower, self.upper)
        self._highs.changeColsCost(n, np.arange(n, dtype=np.int32), self.cost)

    def add_rows(
        self, matrix: Any, lower: ArrayLike = -math.inf, upper: ArrayLike = math.inf
    ) -> None:
        """Require ``lower <= matrix @ x <= upper``."""
        rows = csr_array(matrix, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        count = rows.shape[0]
        low, high = filled(lower, count), filled(upper, count)
        self.matrix = csr_array(vstack([self.matrix, rows], format="csr"))
        self.row_lower = np.concatenate([self.row_lower, low])
        self.row_upper = np.concatenate([self.row_upper, high])
        self._highs.addRows(count, low, high, rows.nnz, rows.indptr[:-1], rows.indices, rows.data)

    def add_columns(self, matrix: Any, cost: Floats, lower: ArrayLike, upper: ArrayLike) -> None:
        """Add variables, with their entries in the present rows."""
        columns, count = csc_matrix(matrix, dtype=np.float64), len(cost)
        low, high = filled(lower, count), filled(upper, count)
        self.matrix = csr_array(hstack([self.matrix, columns.tocsr()], format="csr"))
        self.cost = np.concatenate([self.cost, cost])
        self.lower, self.upper = np.append(self.lower, low), np.append(self.upper, high)
        entries = columns.nnz, columns.indptr[:-1], columns.indices, columns.data
        self._highs.addCols(count, cost, low, high, *entries)

    def remove_rows(self, rows: ArrayLike) -> None:
        """Drop some rows, given by number or marked. The others keep their order."""
        kept = np.ones(len(self.row_lower), np.bool_)
        kept[np.asarray(rows)] = False
        dropped = np.flatnonzero(~kept).astype(np.int32)
        self._highs.deleteRows(len(dropped), dropped)
        self.matrix = self.matrix[np.flatnonzero(kept)]
        self.row_lower, self.row_upper = self.row_lower[kept], self.row_upper[kept]

    def set_bounds(self, columns: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """Change the box at some variables, given by number."""
        numbers = np.atleast_1d(np.asarray(columns, np.int32))
        self.lower[numbers], self.upper[numbers] = lower, upper
        numbers = np.unique(numbers)
        self._highs.changeColsBounds(
            len(numbers), numbers, self.lower[numbers], self.upper[numbers]
        )

    def set_row_bounds(self, rows: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """Change the limits of some rows, given by number."""
        numbers = np.atleast_1d(np.asarray(rows, np.int32))
        self.row_lower[numbers], self.row_upper[numbers] = lower, upper
        for row in numbers.tolist():
            self._highs.changeRowBounds(row, self.row_lower[row], self.row_upper[row])

    def solve(self, run: Run) -> LinearSolution:
        """Solve from the last basis, until the run ends.

        If the program is infeasible, the duals are a ray, scaled so that `bound` is huge.
        """
        highs = self._highs

        def stop_if_spent(event: Any) -> None:
            event.interrupt(run.expired)

        hooks = (highs.cbSimplexInterrupt, highs.cbIpmInterrupt)
        for hook in hooks:
            hook.subscribe(stop_if_spent)
        highs.run()
        for hook in hooks:
            hook.unsubscribe(stop_if_spent)
        status = {
            "kOptimal": SolverStatus.OPTIMAL,
            "kInfeasible": SolverStatus.INFEASIBLE,
            "kUnbounded": SolverStatus.UNBOUNDED,
        }.get(highs.getModelStatus().name, SolverStatus.STOPPED)
        found = highs.getSolution()
        x, duals = np.array(found.col_value), np.array(found.row_dual)
        if len(x) != len(self.cost) or len(duals) != len(self.row_lower):
            x, duals = np.clip(0.0, self.lower, self.upper), np.zeros(len(self.row_lower))
        if status is SolverStatus.INFEASIBLE:
            ray = np.array(highs.getDualRay()[2])
            if not self.matrix.nnz:  # HiGHS then solves by inspection, and gives none
                ray = 1.0 * (self.row_lower > 0) - (self.row_upper < 0)
            ray *= 1e9 * (1 + np.abs(self.cost).sum())
            return LinearSolution(x, max(duals, ray, -ray, key=self.bound), math.inf, status)
        return LinearSolution(x, duals, float(self.cost @ x), status)

    def bound(self, duals: Floats) -> float:
        """Return the lower bound that `duals` prove on this program as it stands."""
        return checked_dual_bound(
            self.cost, self.matrix, self.row_lower, self.row_upper, self.lower, self.upper, duals
        )
