"""Lowering the p-Rayleigh quotient Σ w|∇x|^p / min_c Σ m|x − c|^p on a connected graph."""

import math
from collections import deque
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cheeger.clustering.operators import Incidence
from cheeger.clustering.powers import powers, signed_powers
from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.flow import max_flow
from cheeger.cuts.sweep import cut_ratio
from cheeger.linalg.solver import LaplacianSolver

_MEMORY = 8
_STEPS_IN_A_ROUND = 10
_FLATTEST = 1e-8  # the preconditioner's conductances stay within this factor of the steepest edge's


class Point(NamedTuple):
    """A vector with c = 0, the logarithm of its quotient, and that logarithm's gradient.

    The `residual` is ‖Δₚx − λ·m·sign(x)|x|^(p−1)‖₁ over the norm of the second term.
    """

    x: Floats
    level: float
    gradient: Floats
    residual: float


class Quotient(NamedTuple):
    """The quotient at some p > 1."""

    edges: Incidence
    masses: Floats
    p: float

    def at(self, x: Floats) -> Point:
        """Centre `x` and measure it. Every power is of a number up to 1, so none overflows."""
        p, x = self.p, x - self._centre(x)
        drops = self.edges.drops(x)
        steepest, highest = np.abs(drops).max(), np.abs(x).max()
        flows = self.edges.weights * signed_powers(drops / steepest, p - 1)
        pulls = self.masses * signed_powers(x / highest, p - 1)
        energy, spread = flows @ drops, pulls @ x
        level = math.log(energy / spread) + (p - 1) * math.log(steepest / highest)
        imbalance = self.edges.outflows(flows) / energy - pulls / spread
        residual = np.abs(imbalance).sum() * spread / np.abs(pulls).sum()
        return Point(x, level, p * imbalance, float(residual))

    def descend(self, x: Floats, rounds: int, tol: float, run: Run) -> Point:
        """Take L-BFGS steps until the residual is within `tol`, or the quotient stops falling."""
        point = self.at(x / np.abs(x).max())
        with suppress(ConvergenceError):
            for _ in range(rounds):
                before, solver = point, self._curvature(point.x)
                history: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=_MEMORY)
                plain = solver.solve(point.gradient, 1e-2)
                for _ in range(_STEPS_IN_A_ROUND):
                    if point.residual <= tol or run.expired:
                        return point
                    if (lower := self._along(point, _direction(point, plain, history))) is None:
                        break
                    following = solver.solve(lower.gradient, 1e-2)
                    step, turn = lower.x - point.x, lower.gradient - point.gradient
                    if step @ turn > 0 and turn @ (following - plain) > 0:
                        history.append((step, turn, following - plain))
                    point, plain = lower, following
                if before.level - point.level <= tol**2 and point.residual > before.residual / 2:
                    break
        return point

    def _centre(self, x: Floats) -> float:
        from scipy.optimize import brentq

        def slope(c: float) -> float:
            return float(self.masses @ signed_powers((x - c) / max(high - c, c - low), self.p - 1))

        low, high = x.min(), x.max()
        return brentq(slope, low, high, xtol=1e-17 * (high - low), disp=False)

    def _curvature(self, x: Floats) -> LaplacianSolver:
        """Return a solver for the Hessian of the numerator's logarithm, kept well conditioned."""
        p, drops = self.p, np.abs(self.edges.drops(x))
        slopes = drops / drops.max()
        bends = np.maximum(slopes, _FLATTEST ** (1 / max(p - 2, 1))) ** (p - 2)
        energy = self.edges.weights @ powers(slopes, p) * drops.max() ** 2
        conductances = p * max(p - 1, 1) / energy * self.edges.weights * bends
        return LaplacianSolver(self.edges.adjacency(conductances), threads=1)

    def _along(self, point: Point, direction: Floats) -> Point | None:
        """Return the first point that is low enough as the step shrinks, if there is one."""
        slope = point.gradient @ direction
        length = min(1.0, np.ptp(point.x) / max(2 * np.ptp(direction), 1e-300))
        for _ in range(20 if slope < 0 else 0):
            trial = self.at(point.x + length * direction)
            if trial.level <= point.level + 1e-4 * length * slope + 1e-15:
                return trial
            length /= 3
        return None


def _direction(
    point: Point, plain: Floats, history: deque[tuple[Floats, Floats, Floats]]
) -> Floats:
    """Return the L-BFGS step. `plain` is the preconditioned gradient.

    `history` holds recent steps, with the changes that they made in the gradient and in `plain`.
    """
    gradient, direction, shares = point.gradient.copy(), plain.copy(), []
    for step, turn, plain_turn in reversed(history):
        shares.append(step @ gradient / (step @ turn))
        gradient -= shares[-1] * turn
        direction -= shares[-1] * plain_turn
    if history:
        step, turn, plain_turn = history[-1]
        direction *= step @ turn / (turn @ plain_turn)
    for (step, turn, _), share in zip(history, reversed(shares), strict=True):
        direction += (share - turn @ direction / (step @ turn)) * step
    return -direction


def stages(p: float) -> list[float]:
    """Return the exponents on the way from 2 to p: down by a tenth, or up by a half, at a time."""
    count = math.ceil(math.log(p / 2) / math.log(0.9 if p < 2 else 1.5))
    return [*np.geomspace(2, p, count + 1)[1:-1].tolist(), p]


def inverse_power(csr: Csr, masses: Floats, side: Mask, run: Run) -> tuple[Mask, float]:
    """Return a set whose indicator is an eigenvector at p = 1, with its residual.

    This is Hein and Bühler's method with its inner problem in the maximum norm, where it is a
    minimum cut. The residual is the share of λ·m·sign(x) that the edges cannot carry.
    """
    while True:
        side = side if masses[side].sum() <= masses[~side].sum() else ~side
        ratio = cut_ratio(csr, masses, side)
        supplies = ratio * masses * np.where(side, 1, -masses[side].sum() / masses[~side].sum())
        flow = max_flow(csr, supplies, run)
        if not (flow.complete and cut_ratio(csr, masses, flow.stranded) < ratio * (1 - 1e-13)):
            return side, float(np.abs(flow.excess).sum() / np.abs(supplies).sum())
        side = flow.stranded
