"""Choosing which errors to claim, so that a check with fresh random numbers changes no answer.

On a piece too large to factor, seeded estimates with a margin steer the search. The check sees only
the claims that they expect it to accept, and it only accepts or rejects.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import ALWAYS_DENSE, dense_laplacian
from cheeger.proofs.faults import FaultCosts, Faults, Sample
from cheeger.proofs.pencil import Pencil, SketchedCosts, slack
from cheeger.proofs.sparsifier import Piece, PieceCheck, is_factored

_STEPS, _COLUMNS = 24, 32

# Wider margins keep more edges, and narrower ones make the check work longer, or reject.
_WIDENING = 0.007  # of the spectrum, at each end: about twice what the steps fall short by
_WIDEST = 0.03  # of the greatest ratio: past it, twice the steps earn a quarter of the widening
_INFLATION = 8  # of a remainder: about that of the check's first sketch, and twice its second's


class ProvedSample(NamedTuple):
    """The ratios of a piece's edges, with the error that the check returned for them."""

    piece: Piece
    ratios: Floats
    bound: Bound


def estimated_ratios(
    sample: Sample, rng: np.random.Generator, run: Run, steps: int = _STEPS
) -> tuple[float, float]:
    """Estimate the least and greatest xᵀL_Hx / xᵀL_Gx, from within. This proves nothing."""
    from scipy.linalg import LinAlgError, eigvalsh

    try:
        if sample.edges.n > ALWAYS_DENSE:
            return Pencil(sample, rng, HINTS, run, rigorous=False).advance_to(steps)
        forms = (dense_laplacian(part.csr())[1:, 1:] for part in (sample.kept(), sample.edges))
        ratios = eigvalsh(*forms)
    except (ConvergenceError, LinAlgError):
        run.require_time()
        return 0.0, 1.0
    return (ratios[0], ratios[-1]) if 0 < ratios[0] <= ratios[-1] < math.inf else (0.0, 1.0)


def coarse(value: float) -> float:
    """Round up to a multiple of 2⁻¹², so that the last bits of a solve steer nothing."""
    return math.ceil(value * 4096 + 1 / math.pi) / 4096


class ScreenedCheck:
    """The check of one sample, behind the seeded estimates. `ratios` are the estimated extremes."""

    def __init__(
        self, sample: Sample, rng: np.random.Generator, run: Run, ratios: tuple[float, float] | None
    ) -> None:
        self.sample, self._rng, self._run, self._ratios = sample, rng, run, ratios
        self._check = PieceCheck(sample, HINTS, run)

    def check(self, epsilon: float, faults: Faults) -> tuple[Bound | None, float]:
        """Return the check's bound, if any, and a worst cost that depends on the seed alone."""
        if is_factored(self.sample.edges):
            return self._check.check(epsilon, faults)
        cost = 0.0
        for side in self.sample.open_sides(epsilon):
            if not slack(self._widened, epsilon, side) > 0:
                return None, math.inf
            if faults.most:
                costs = self._estimated_costs(epsilon, side)
                cost = max(cost, costs.worst(faults, self._run) if costs else math.inf)
            if cost > 1:
                return None, cost
        bound = self._check.check(epsilon, faults)[0]
        return bound, cost if bound else math.inf

    def costs(self, epsilon: float) -> Iterator[FaultCosts | None]:
        """Yield each side's proved costs and, if those are random, higher ones that are not."""
        for side in self.sample.open_sides(epsilon):
            if not is_factored(self.sample.edges):
                yield self._estimated_costs(epsilon, side)
            yield self._check.costs(epsilon, side)

    def ever_less_error(
        self, faults: Faults, estimate: float, proved: float = math.inf
    ) -> Iterator[Bound]:
        """Search up from an `estimate` of the error with no fault, and yield each one proved."""
        edgewise = self.sample.edgewise_error() * (1 + 1e-12)  # so that it holds for stored weights
        proved, failed = min(proved, edgewise), max(estimate, 1e-3)
        step = 0.04 if faults.most else 0.015
        trial, near = failed * (1 + step), 1.01 + step
        while proved > near * failed:
            if (trial := coarse(min(trial, (failed + proved) / 2))) >= proved:
                break
            bound, cost = self.check(trial, faults)
            if bound:
                proved = trial
                yield bound
            else:
                failed, step = trial, 2 * step
                trial *= max(1 + step / 2, math.sqrt(cost)) if cost < 4 else 1 + step
        if proved == edgewise and (bound := self.check(edgewise, faults)[0]):
            yield bound

    def _estimated_costs(self, epsilon: float, side: int) -> FaultCosts | None:
        if not (room := slack(self._widened, epsilon, side)) > 0 or self._sketch is None:
            return None
        return SketchedCosts(self.sample.difference(epsilon, side), *self._sketch, room)

    @cached_property
    def _widened(self) -> tuple[float, float]:
        least, greatest = self._ratios or estimated_ratios(self.sample, self._rng, self._run)
        widening = _WIDENING
        if 0 < _WIDEST * least < widening * (greatest - least):
            least, greatest = estimated_ratios(self.sample, self._rng, self._run, 2 * _STEPS)
            widening /= 4
        if not least > 0:
            return 0.0, math.inf
        spread = widening * (greatest - least) / least  # the spectrum is that of the reciprocals
        return least / (1 + spread * least / greatest), greatest / max(1 - spread, 1e-100)

    @cached_property
    def _sketch(self) -> tuple[Floats, Floats] | None:
        try:
            pencil = Pencil(self.sample, self._rng, HINTS, self._run, rigorous=False)
            return pencil.degrees, _INFLATION * pencil.remainders(_COLUMNS)[0]
        except ConvergenceError:
            self._run.require_time()
            return None
