"""Preconditioned conjugate gradients on a vector or a panel, checked by the true residual.

The names and the steps are those of Figure 2.5 in the reference. `_update_direction` and
`_update_solution` are its recurrences. `ConjugateGradients` drives them from Python, with any
preconditioner and on several threads. `refined` drives them from a kernel, for systems so small
that a call from Python costs more than a step.

References
----------
R. Barrett and others, Templates for the Solution of Linear Systems, SIAM, 1994.
"""

import math

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Csr, Floats
from cheeger.linalg import panels
from cheeger.linalg.laplacian import multiply
from cheeger.linalg.panels import load, store, zero
from cheeger.linalg.system import Preconditioner, System, divide_by_diagonal

_ROUNDS = 8
_DEEPEST_ROUND = 1e-20  # of the squared residual: further down, the recurrence drifts from it
_STEPS_BEFORE_FORECAST = 12
_EARLY = 30  # steps, in which a few outlying eigenvalues may stall an iteration that ends quickly

# Past any of these, `refined` saves too little beside the general solver to be worth a try.
_MOST_STEPS, _MOST_ENTRIES, _MOST_COLUMNS = 100, 1_000_000, 3


def _too_slow(excess: list[float], patience: float) -> bool:
    """Say whether an iteration will need more than `patience` steps, at its recent rate.

    ``excess[i]`` is the ratio of the error after step i to the error wanted.
    """
    steps = len(excess)
    if steps > patience or not math.isfinite(excess[-1]):
        return True
    if steps < max(_STEPS_BEFORE_FORECAST, patience / 20):
        return False
    since, now = 1 if steps < _EARLY else steps // 2, min(excess)
    rate = math.log(min(excess[:since]) / now) / (steps - since)
    return math.log(now) > rate * (patience - steps)


class ConjugateGradients:
    """Conjugate gradients with one preconditioner, which gives up if it is too slow."""

    def __init__(
        self, system: System, preconditioner: Preconditioner, patience: float, pacer: Pacer
    ) -> None:
        self._system, self._precondition = system, preconditioner.apply
        self._patience, self._pacer = patience, pacer
        self.steps = 0

    def solve(self, block: Floats, guess: Floats | None, tol: float) -> Floats | None:
        """Solve for the columns of one panel, or return None."""
        b = panels.to_panel(block)
        x = np.zeros_like(b) if guess is None else panels.to_panel(guess)
        # Powers of two bring each column near 1 exactly, so that its square cannot overflow.
        largest = panels.column_sizes(b)
        if not (np.isfinite(largest).all() and (guess is None or np.isfinite(x).all())):
            raise InputError("b and start must be finite")
        scale = np.ldexp(1.0, -np.frexp(largest)[1].clip(-1000, 1000))
        b *= scale
        self._system.centre(b)
        self._system.centre(b)  # the first pass leaves rounding error of the mean's size
        with np.errstate(all="ignore"):
            if guess is not None:
                x *= scale * (_squares(b)[0] > 0)
                self._system.centre(x)
            if not self._improve(b, x, tol):
                return None
            x /= scale
        return panels.columns_of(x, block.shape[1]) if np.isfinite(x).all() else None

    def _improve(self, b: Floats, x: Floats, tol: float) -> bool:
        """Move `x` toward the solution for a centred `b`, and say whether it is there.

        It is there when its true residual is at most tol·‖b‖. Where weights differ widely, no
        vector of floats has so small a residual; then it is there when solving for the residual
        changes it by at most tol·‖x‖.
        """
        target = tol**2 * _squares(b)
        r, settled = panels.empty_like(b), np.zeros(target.shape, np.bool_)
        for _ in range(_ROUNDS):
            self._residual(b, x, r)
            start = _squares(r)
            settled |= start <= target
            if settled.all():
                return True
            goal = np.where(settled, np.inf, np.maximum(target / 1.1, _DEEPEST_ROUND * start))
            correction, converged = self._iterate(r, goal)
            if not converged:
                return False
            self._system.centre(correction)
            x += correction
            small = max(tol, 4 * EPSILON) ** 2 * _squares(x)
            settled |= (_squares(correction) <= small) & (goal <= target) & np.isfinite(small)
        return bool(settled.all())

    def _residual(self, b: Floats, x: Floats, r: Floats) -> None:
        if x.any():
            self._system.multiply(x, r)
            np.subtract(b, r, out=r)
        else:
            r[:] = b
        self._system.centre(r)

    def _iterate(self, r: Floats, goal: Floats) -> tuple[Floats, bool]:
        """Solve for `r`, which becomes the residual, until its squared norms are within `goal`."""
        x, p, z = (panels.empty_like(r) for _ in range(3))
        x.fill(0)
        p.fill(0)
        q, rho, last_rho = z, panels.one_row(r), panels.one_row(r)  # z is used up before q is made
        squares, excess = _squares(r), []
        while True:
            self._precondition(r, z, rho)
            rho[squares <= goal] = 0  # a column that has converged stands still
            _update_direction(p, z, rho, last_rho)
            _update_solution(x, r, p, q, rho, self._system.multiply(p, q), squares)
            rho, last_rho = last_rho, rho
            self.steps += 1
            self._pacer.spend(2 * r.ndim * self._system.work)
            excess.append(float((squares / goal).max()))
            if excess[-1] <= 1 or _too_slow(excess, self._patience):
                return x, excess[-1] <= 1


def refined(csr: Csr, shift: Floats, b: Floats, start: Floats, tol: float) -> Floats | None:
    """Solve (L + diag(shift))x = b for a block, from a near `start`, or soon give up."""
    if len(csr.indices) > _MOST_ENTRIES or b.shape[1] > _MOST_COLUMNS:
        return None
    x = start.T.copy()
    columns = zip(np.ascontiguousarray(b.T), x, strict=True)
    return x.T if all(_refine(csr, shift, *column, tol) for column in columns) else None


@kernel
def _refine(csr: Csr, shift: Floats, b: Floats, x: Floats, tol: float) -> bool:
    """Move `x` by Jacobi's preconditioner, and say whether its true residual is within `tol`."""
    n, rho, last_rho, pq, squares = len(x), np.zeros(1), np.zeros(1), np.zeros(1), np.zeros(1)
    inverse, r, p, z = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    _add_squares(b, squares)
    goal, q = tol * tol * squares[0], z
    if _squared_residual(csr, shift, b, x, r) < goal:
        return goal < np.inf
    for v in range(n):
        diagonal = shift[v] + csr.weights[csr.indptr[v] : csr.indptr[v + 1]].sum()
        inverse[v] = 1 / diagonal if diagonal > 0 else 0
    for _ in range(_MOST_STEPS):
        divide_by_diagonal(inverse, r, z, rho)
        _update_direction(p, z, rho, last_rho)
        multiply(csr, shift, p, q, pq, 0, n)
        _update_solution(x, r, p, q, rho, pq, squares)
        last_rho[0] = rho[0]
        if not squares[0] >= 0.9 * goal:
            break
    return _squared_residual(csr, shift, b, x, r) < goal < np.inf


@kernel
def _squared_residual(csr: Csr, shift: Floats, b: Floats, x: Floats, r: Floats) -> float:
    total = np.zeros(1)
    multiply(csr, shift, x, r, total, 0, len(x))
    for v in range(len(x)):
        r[v] = b[v] - r[v]
    _add_squares(r, total)
    return float(total[0])


def _squares(x: Floats) -> Floats:
    squares = panels.one_row(x)
    _add_squares(x, squares)
    return squares


@vector_kernel
def _add_squares(x: Floats, squares: Floats) -> None:
    total = zero(x)
    for v in range(len(x)):
        total += load(x, v) * load(x, v)
    store(squares, 0, total)


@kernel
def _ratios(top: Floats, bottom: Floats) -> Floats:
    """Divide column by column, and give 0 where a column stands still."""
    ratios = np.empty_like(top)
    for i in range(top.size):
        ratios.flat[i] = top.flat[i] / bottom.flat[i] if bottom.flat[i] > 0 else 0.0
    return ratios


@kernel
def _update_direction(p: Floats, z: Floats, rho: Floats, last_rho: Floats) -> None:
    """Set p to z + βp."""
    beta = load(_ratios(rho, last_rho), 0)
    for v in range(len(z)):
        store(p, v, load(z, v) + beta * load(p, v))


@vector_kernel
def _update_solution(
    x: Floats, r: Floats, p: Floats, q: Floats, rho: Floats, pq: Floats, squares: Floats
) -> None:
    """Add αp to x and take αq from r, where q is the matrix times p. Set `squares` to rᵀr."""
    alpha, total = load(_ratios(rho, pq), 0), zero(x)
    for v in range(len(x)):
        store(x, v, load(x, v) + alpha * load(p, v))
        left = load(r, v) - alpha * load(q, v)
        store(r, v, left)
        total += left * left
    store(squares, 0, total)
