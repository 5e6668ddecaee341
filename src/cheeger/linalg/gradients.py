"""Preconditioned conjugate gradients on a vector or a panel, checked by the true residual."""

import math

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Floats
from cheeger.linalg import lanes
from cheeger.linalg.lanes import load, store, zero
from cheeger.linalg.system import Preconditioner, System, reciprocal

_ROUNDS = 8
_DEEPEST_ROUND = 1e-20  # of the squared residual: further down, the recurrence drifts from it
_STEPS_BEFORE_FORECAST = 12


def too_slow(excess: list[float], patience: float) -> bool:
    """Say whether an iteration will need more than `patience` steps, at its recent rate.

    ``excess[i]`` is the ratio of the error after step i to the error wanted.
    """
    steps = len(excess)
    if steps > patience or not math.isfinite(excess[-1]):
        return True
    if steps < max(_STEPS_BEFORE_FORECAST, patience / 20):
        return False
    earlier, now = min(excess[: steps // 2]), min(excess)
    rate = math.log(earlier / now) / (steps - steps // 2)
    return math.log(now) > rate * (patience - steps)


class Iteration:
    """Conjugate gradients with one preconditioner, which gives up if it is too slow."""

    def __init__(
        self, system: System, preconditioner: Preconditioner, patience: float, pacer: Pacer
    ) -> None:
        self._system, self._precondition = system, preconditioner.apply
        self._patience, self._pacer = patience, pacer
        self.steps = 0

    def solve(self, block: Floats, guess: Floats | None, tol: float) -> Floats | None:
        """Solve for the columns of one panel, or return None."""
        b = lanes.to_panel(block)
        x = np.zeros_like(b) if guess is None else lanes.to_panel(guess)
        # Powers of two bring each column near 1 exactly, so that its square cannot overflow.
        largest = lanes.column_sizes(b)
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
        return lanes.columns_of(x, block.shape[1]) if np.isfinite(x).all() else None

    def _improve(self, b: Floats, x: Floats, tol: float) -> bool:
        """Move `x` toward the solution for a centred `b`, and say whether it is there.

        It is there when its true residual is at most tol·‖b‖. Where weights differ widely, no
        vector of floats has so small a residual; then it is there when solving for the residual
        changes it by at most tol·‖x‖.
        """
        target = tol**2 * _squares(b)
        r, settled = lanes.empty_like(b), np.zeros(target.shape, np.bool_)
        for _ in range(_ROUNDS):
            self._residual(b, x, r)
            start = _squares(r)
            settled |= start <= target
            if settled.all():
                return True
            goal = np.where(settled, np.inf, np.maximum(target / 1.1, _DEEPEST_ROUND * start))
            correction, converged = self._descend(r, goal)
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

    def _descend(self, r: Floats, goal: Floats) -> tuple[Floats, bool]:
        """Solve for `r`, which becomes the residual, until its squared norms are within `goal`."""
        system = self._system
        x, direction, z = (lanes.empty_like(r) for _ in range(3))
        x.fill(0)
        direction.fill(0)
        energy, last_energy = lanes.one_row(r), lanes.one_row(r)
        squares, excess = _squares(r), []
        while True:
            self._precondition(r, z, energy)
            energy[squares <= goal] = 0  # a column that has converged stands still
            _turn(direction, z, energy * reciprocal(last_energy))
            curvature = system.multiply(direction, z)
            _advance(x, r, direction, z, energy * reciprocal(curvature), squares)
            energy, last_energy = last_energy, energy
            self.steps += 1
            self._pacer.spend(2 * r.ndim * system.work)
            excess.append(float((squares / goal).max()))
            if excess[-1] <= 1 or too_slow(excess, self._patience):
                return x, excess[-1] <= 1


def _squares(x: Floats) -> Floats:
    squares = lanes.one_row(x)
    _add_squares(x, squares)
    return squares


@kernel
def _add_squares(x: Floats, squares: Floats) -> None:
    total = zero(x)
    for v in range(len(x)):
        total += load(x, v) * load(x, v)
    store(squares, 0, total)


@kernel
def _turn(direction: Floats, z: Floats, memory: Floats) -> None:
    kept = load(memory, 0)
    for v in range(len(z)):
        store(direction, v, load(z, v) + kept * load(direction, v))


@kernel
def _advance(
    x: Floats, r: Floats, direction: Floats, image: Floats, lengths: Floats, squares: Floats
) -> None:
    length, total = load(lengths, 0), zero(x)
    for v in range(len(x)):
        store(x, v, load(x, v) + length * load(direction, v))
        left = load(r, v) - length * load(image, v)
        store(r, v, left)
        total += left * left
    store(squares, 0, total)
