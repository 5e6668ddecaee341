"""Whether a sample of one piece is within an error, whichever faults occur."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.result import Guarantee
from cheeger.linalg.laplacian import dense_laplacian
from cheeger.sparsifiers import dense
from cheeger.sparsifiers.edges import LOWER, UPPER, EdgeList, Sample
from cheeger.sparsifiers.gauge import ALLOWANCE, Gauge
from cheeger.sparsifiers.goal import Faults, allow
from cheeger.sparsifiers.pencil import Network, Pencil
from cheeger.sparsifiers.sketch import Sketch, SketchedGauge

FAILURE_AN_EDGE = 1e-23
"""For each of a proof's three random events. Proving 10¹³ edges in all risks less than 10⁻⁹."""

_STEPS, _COLUMNS, _STRIDE = 72, 64, 8
_ALL_RATIOS = 200  # up to so many vertices, a dense eigensolver is quicker than Lanczos


def is_factored(edges: EdgeList) -> bool:
    """Whether the proofs about a piece are certain, or only probable."""
    return edges.n <= dense.MAX_VERTICES


def certainty(pieces: Iterable[EdgeList]) -> Guarantee:
    """Return the guarantee that proofs about all of some pieces give."""
    return Guarantee.PROVED if all(map(is_factored, pieces)) else Guarantee.PROBABLE


class Prover:
    """Proves errors of one sample.

    Parameters
    ----------
    effort
        Multiplies the work on a piece too large to factor. A check with fresh random numbers takes
        more than the search did, so that bad luck does not fail a true claim.
    """

    def __init__(self, sample: Sample, rng: np.random.Generator, effort: int = 1) -> None:
        self.sample, self._rng, self._effort = sample, rng, effort
        self._failure = FAILURE_AN_EDGE * sample.edges.size
        self._steps = 0

    def strain(self, epsilon: float, faults: Faults) -> float:
        """Return the share of the allowance that the worst faults take. At most 1 is a proof."""
        worst = 0.0
        for gauge in self.gauges(epsilon, tight=faults.most > 0):
            try:
                cost = math.inf if gauge is None else gauge.worst_cost(faults) / ALLOWANCE
            except ConvergenceError:
                return math.inf
            if not cost <= 1:
                return cost if cost > 1 else math.inf
            worst = max(worst, cost)
        return worst

    def gauges(self, epsilon: float, tight: bool = True) -> Iterator[Gauge | None]:
        """Yield a gauge for each side that needs one, or None for a side that is not proved.

        Unless `tight`, the gauges may have no room for faults.
        """
        edges = self.sample.edges
        for side in (LOWER, UPPER):
            spare = self.sample.spare(epsilon, side)
            if spare.min(initial=0) >= 0:  # the side holds edge by edge
                continue
            if is_factored(edges):
                spare *= edges.weights
                yield dense.dense_gauge(edges.weighing(spare))
            else:
                del spare
                yield self._sketched_gauge(epsilon, side, tight)

    def _sketched_gauge(self, epsilon: float, side: int, tight: bool) -> Gauge | None:
        if not self._connected:
            return None

        def slack(ratios: tuple[float, float]) -> float:
            """Return an s with M ⪰ s L_H, if the ratios enclose those of L_H to L_G."""
            if side == LOWER:
                return 1 - max(0.0, 1 - epsilon) / ratios[0] if ratios[0] > 0 else -math.inf
            return (1 + epsilon) / ratios[1] - 1

        try:
            if self._steps == 0:
                self._advance()
            while self._steps < _STEPS * self._effort and (seen := slack(self._pencil.seen())) > 0:
                wanted = seen * (1 - 0.1 / self._effort) if tight else 1e-9
                if slack(self._pencil.enclosure(self._failure)) > wanted:
                    break
                self._advance()
        except ConvergenceError:
            return None
        room = slack(self._pencil.enclosure(self._failure)) - 1e-12
        if not room > 0:
            return None
        # The room is that of the exact M, so no load may be below the exact one.
        edges, loads = self.sample.edges, np.maximum(self.sample.spare(epsilon, side, "up"), 0)
        loads *= edges.weights
        return SketchedGauge(edges.weighing(loads), self._sketch, room)

    def _advance(self) -> None:
        self._pencil.advance(_STRIDE)
        self._steps += _STRIDE

    @cached_property
    def _connected(self) -> bool:
        return self.sample.kept().components()[0] == 1

    @cached_property
    def _network(self) -> Network:
        return Network(self.sample.kept(), 1e-10)

    @cached_property
    def _pencil(self) -> Pencil:
        return Pencil(self.sample.edges, self._network, self._rng, careful=True)

    @cached_property
    def _sketch(self) -> Sketch:
        columns = _COLUMNS * self._effort
        return Sketch(self._network, self.sample.edges, columns, self._failure, self._rng)


def estimated_ratios(sample: Sample, rng: np.random.Generator) -> tuple[float, float]:
    """Estimate the least and greatest xᵀL_Hx / xᵀL_Gx, from within. This proves nothing."""
    from scipy.linalg import LinAlgError, eigvalsh

    kept = sample.kept()
    if kept.components()[0] > 1:
        return 0.0, 1.0
    try:
        if kept.n > _ALL_RATIOS:
            pencil = Pencil(sample.edges, Network(kept, 1e-4), rng)
            pencil.advance(24)
            return pencil.seen()
        allow()
        ratios = eigvalsh(*(dense_laplacian(part.csr())[1:, 1:] for part in (kept, sample.edges)))
    except (ConvergenceError, LinAlgError):
        return 0.0, 1.0
    return ratios[0], ratios[-1]


def coarse(value: float) -> float:
    """Round up to a multiple of 2⁻¹², so that the last bits of a solve steer nothing."""
    return math.ceil(value * 4096 + 1 / math.pi) / 4096


def ever_less_error(
    prover: Prover, faults: Faults, estimate: float, proved: float = math.inf
) -> Iterator[float]:
    """Search up from an `estimate` of the error with no fault, and yield each one proved."""
    proved = min(proved, prover.sample.edgewise_error())
    failed, step = max(estimate, 1e-3), 0.04 if faults.most else 0.015
    trial, near = failed * (1 + step), 1.01 + step
    while proved > near * failed and (trial := coarse(min(trial, (failed + proved) / 2))) < proved:
        strain = prover.strain(trial, faults)
        if strain <= 1:
            yield (proved := trial)
        else:
            failed, step = trial, 2 * step
            trial *= max(1 + step / 2, math.sqrt(strain)) if strain < 4 else 1 + step
    yield proved
