"""Lowering the p-Rayleigh quotient Σ w|∇x|^p / min_c Σ m|x − c|^p on a connected graph."""

import math
from collections import deque
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cheeger.clustering.powers import powers, signed_powers
from cheeger.core.edges import EdgeList
from cheeger.core.errors import ConvergenceError
from cheeger.core.rounding import UNDERFLOW
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.cuts.flow import max_flow
from cheeger.cuts.sweep import cut_ratio, sweep_cut
from cheeger.linalg.solver import LaplacianSolver

_NEAR_ONE = 1.2  # where the inverse power method takes over, if p = 1
_STARTS, _LARGEST_FOR_RESTARTS = 5, 5000  # edges
_MEMORY = 8
_STEPS_IN_A_ROUND = 10
_FLATTEST = 1e-8  # the preconditioner's conductances stay within this factor of the steepest edge's


class Iterate(NamedTuple):
    """A vector with c = 0, the logarithm of its quotient, and that logarithm's gradient.

    The `residual` is ‖Δₚx − λ·m·sign(x)|x|^(p−1)‖₁ over the norm of the second term.
    """

    x: Floats
    level: float
    gradient: Floats
    residual: float


class Quotient(NamedTuple):
    """The quotient at some p > 1."""

    edges: EdgeList
    masses: Floats
    p: float

    def at(self, x: Floats) -> Iterate:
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
        return Iterate(x, level, p * imbalance, float(residual))

    def descend(self, x: Floats, rounds: int, tol: float, run: Run) -> Iterate:
        """Take L-BFGS steps until the residual is within `tol`, or the quotient stops falling."""
        point, run = self.at(x / np.abs(x).max()), run.share(threads=1)
        with suppress(ConvergenceError):
            for _ in range(rounds):
                before, solver = point, self._curvature(point.x, run)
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

    def _curvature(self, x: Floats, run: Run) -> LaplacianSolver:
        """Return a solver for the Hessian of the numerator's logarithm, kept well conditioned."""
        p, drops = self.p, np.abs(self.edges.drops(x))
        slopes = drops / drops.max()
        bends = np.maximum(slopes, _FLATTEST ** (1 / max(p - 2, 1))) ** (p - 2)
        energy = self.edges.weights @ powers(slopes, p) * drops.max() ** 2
        conductances = p * max(p - 1, 1) / energy * self.edges.weights * bends
        return LaplacianSolver(self.edges.weighing(conductances).csr(), run=run)

    def _along(self, point: Iterate, direction: Floats) -> Iterate | None:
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
    point: Iterate, plain: Floats, history: deque[tuple[Floats, Floats, Floats]]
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


def local_minimum(
    csr: Csr, masses: Floats, fiedler: Floats, p: float, run: Run, rough: bool = False
) -> Floats:
    """Return the lowest local minimum reached from a few starts, or a `rough` one from one."""
    edges, path = EdgeList.of(csr), _stages(p if p > 1 else _NEAR_ONE)
    rounds, tol = (2, 1e-2) if rough else (40, 1e-8)

    def follow(start: tuple[Floats, list[float]]) -> tuple[Floats, float]:
        x, exponents = start
        for stage in exponents[: -1 if p > 1 else None]:
            if not run.expired:
                x = Quotient(edges, masses, stage).descend(x, 1, 1e-2, run).x
        if p == 1:
            side = _inverse_power(csr, masses, sweep_cut(csr, masses, x).side, run)
            return side.astype(np.float64), math.log(max(cut_ratio(csr, masses, side), UNDERFLOW))
        return Quotient(edges, masses, p).descend(x, rounds, tol, run)[:2]

    # A little noise leads off the saddles that symmetry makes. At p = 2 there are none to leave.
    count = 1 if rough or p == 2 or len(edges.low) > _LARGEST_FOR_RESTARTS else _STARTS
    noise = run.random().standard_normal((count, len(masses))) * np.abs(fiedler).max() * (p != 2)
    starts = [(fiedler + 1e-3 * noise[0], path), *((x, path[-1:]) for x in noise[1:])]
    run.report("following the eigenvector")
    x, level = min(run.map(follow, starts), key=lambda found: round(found[1], 9))
    # By the inequality, the cut's own indicator may be lower still.
    if p > 1 and not run.expired:
        indicator = sweep_cut(csr, masses, x).side.astype(np.float64)
        if Quotient(edges, masses, p).at(indicator).level < level - 1e-9:
            return follow((indicator, [p]))[0]
    return x


def _stages(p: float) -> list[float]:
    """Return the exponents on the way from 2 to p: down by a tenth, or up by a half, at a time."""
    count = math.ceil(math.log(p / 2) / math.log(0.9 if p < 2 else 1.5))
    return [*np.geomspace(2, p, count + 1)[1:-1].tolist(), p]


def _inverse_power(csr: Csr, masses: Floats, side: Mask, run: Run) -> Mask:
    """Return a set whose indicator is an eigenvector at p = 1.

    This is Hein and Bühler's method with its inner problem in the maximum norm, where it is a
    minimum cut.
    """
    while True:
        side = side if masses[side].sum() <= masses[~side].sum() else ~side
        stranded = route(csr, masses, side, run)[0]
        if not cut_ratio(csr, masses, stranded) < cut_ratio(csr, masses, side) * (1 - 1e-13):
            return side
        side = stranded


def route(csr: Csr, masses: Floats, side: Mask, run: Run) -> tuple[Mask, float]:
    """Send λ·m·sign(x) for the indicator x of the lighter `side`, as far as the edges allow.

    Returns the vertices that are stranded, and the share that is not carried: the residual.
    """
    signs = np.where(side, 1, -masses[side].sum() / masses[~side].sum())
    flow = max_flow(csr, supplies := cut_ratio(csr, masses, side) * masses * signs, run)
    total = np.abs(supplies).sum()  # 0 only if a very light cut has rounded away
    residual = float(np.abs(flow.excess).sum() / total) if total else 1.0
    return flow.stranded if flow.complete else side, residual
