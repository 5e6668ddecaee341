"""Choosing how strongly to smooth, by Stein's unbiased estimate of the risk.

With H the smoother, m values and noise of variance σ², the squared error of Hy is
‖y − Hy‖² + 2σ²·tr H − mσ² in expectation. Random probes, smoothed beside y, give the trace.
"""

from itertools import count

import numpy as np

from cheeger.core.adjacency import row_sums, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.rounding import power_of_two
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.learning.regularised import STRONGEST, Regulariser
from cheeger.linalg.diffusion import RandomWalk
from cheeger.proofs.stability import RegularisedSystem

_FEWEST_VALUES = 20  # with fewer, noise cannot be told from signal
_MOST_SIGNALS = 8  # one strength serves all the columns, and a few show it
_PROBE_ENTRIES = 20_000  # more make the trace surer, and the solves slower
_WEAKEST, _STEP, _MOST_STEPS = 1 / 256, 3.0, 20  # of strength × mean degree
_CAUTION = 3  # more guards a rough signal better, and leaves more noise in a smooth one
_TOLERANCE = 1e-5


def choose_strength(system: RegularisedSystem, run: Run) -> float:
    """Return the strength with the least estimated error. The system's own is ignored."""
    degrees = row_sums(system.csr)
    known = system.observed & (degrees > 0)
    weakest = min(_WEAKEST / float(degrees[known].mean()), STRONGEST / 10) if known.any() else 0.0
    least = 0.0 if system.observed[degrees > 0].all() else weakest  # 0 would fill in nothing
    if (m := int(known.sum())) < _FEWEST_VALUES or np.ptp(system.y[known], axis=0).max() == 0:
        return least
    y = system.y[:, :: 1 + (system.y.shape[1] - 1) // _MOST_SIGNALS]
    y = y / power_of_two(max(abs(y).max(), 1e-300))
    signals = y.shape[1]
    probes = run.random().standard_normal((len(y), max(7, _PROBE_ENTRIES // m)))
    block = np.hstack([y - y[known].mean(axis=0), probes]) * known[:, None]
    system, regulariser = system._replace(y=block, observed=known), Regulariser(run)
    noise = _noise_variances(system._replace(penalty=least), signals, regulariser).sum()
    strengths, stein, validation = [least], [2 * noise * m], [np.inf]
    for step in count():
        if (strength := weakest * _STEP**step) >= STRONGEST / 10:
            raise InputError("the weights are too small to choose a strength by; scale them up")
        smoothed = regulariser.solution(system._replace(penalty=strength), _TOLERANCE)
        misfit = np.square((block - smoothed)[known, :signals]).sum()
        trace = (
            m * np.vdot(block[:, signals:], smoothed[:, signals:]) / np.square(probes[known]).sum()
        )
        strengths.append(strength)
        stein.append(misfit + 2 * noise * trace)
        # Cross-validation needs no σ, which must be very exact where the noise is strong.
        validation.append(misfit / (m - trace) ** 2 if trace < m / 2 else np.inf)
        best = int(np.argmin(stein))
        if smooths_much := validation[best] < np.inf:
            best = max(best, int(np.argmin(validation)))
        if best < len(stein) - 1 or step == _MOST_STEPS:
            break
    risks = stein if not smooths_much or best == np.argmin(stein) else validation
    return float(strengths[best] * _STEP ** _vertex(risks[best - 1 : best + 2] * (best > 1)))


def _noise_variances(system: RegularisedSystem, signals: int, regulariser: Regulariser) -> Floats:
    """Estimate σ² for each signal, on the low side. The other columns are noise of variance 1.

    Taking each value less its neighbours' mean, again and again, leaves less of a signal and all
    of the noise. What falls away between the first time and the third is signal, and some is left.
    """
    walk, known, block, sizes = RandomWalk(system.csr), system.observed, system.y, []
    for _ in range(3):
        filled = regulariser.solution(system._replace(y=block), _TOLERANCE**2)
        block = (filled - walk.average(filled)) * known[:, None]
        own, unit = abs(block[known, :signals]), abs(block[known, signals:])
        with np.errstate(all="ignore"):
            mean = np.square(own).mean(axis=0) / np.square(unit).mean()
            median = np.square(np.median(own, axis=0) / np.median(unit))
        sizes.append(np.nan_to_num(np.fmin(mean, 1.3 * median)))  # the median overlooks jumps
    variances = np.minimum(sizes[0], sizes[2]) - _CAUTION * np.maximum(sizes[0] - sizes[2], 0)
    # Two neighbours differ at least by their noise: for Gaussian noise, by 0.95σ in the median.
    low, high, weights = to_pairs(system.csr)
    close = known[low] & known[high] & (weights >= weights.mean())
    if close.any():
        gaps = abs(system.y[low[close], :signals] - system.y[high[close], :signals])
        variances = np.minimum(variances, 1.6 * np.square(np.median(gaps, axis=0)))
    return np.maximum(variances, 0)


def _vertex(risks: list[float]) -> float:
    """Return where a parabola through three risks, at −1, 0 and 1, is least; or else 0."""
    if len(risks) < 3 or not 0 < (curvature := risks[0] - 2 * risks[1] + risks[2]) < np.inf:
        return 0.0
    return float(np.clip((risks[0] - risks[2]) / (2 * curvature), -0.5, 0.5))
