"""A guess with an interval: some networks, and the graphs on which they were validated."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cheeger.core.types import Floats, Integers, Mask
from cheeger.estimators.candidates import INPUTS, settle
from cheeger.estimators.features import TRAITS, GraphSample, ModelKind, Sweeps, read
from cheeger.estimators.networks import NeuralNetwork

COVERAGE = 0.9
SLACK = 1e-12
"""An interval is this much wider, relatively, so that it holds the fractions at its ends."""


class Prediction(NamedTuple):
    """Estimates of many graphs, as arrays.

    Attributes
    ----------
    value, low, high
        The estimate and its interval.
    calibrated
        Whether that is the 90% interval, or else the bounds.
    raw
        The model's output, before it is moved within the bounds.
    """

    value: Floats
    low: Floats
    high: Floats
    calibrated: Mask
    raw: Floats


@dataclass(frozen=True, eq=False)
class Predictor:
    """What a model does with so many of the largest `eigenvalues`, or with all if that is None.

    Attributes
    ----------
    centre, spread
        The networks for the guess, and for the logarithm of its likely error.
    chooser
        The network that weighs the fractions near the guess, if it is to be moved to one.
    sizes, factors
        The sizes in the training data. At each, an interval of this many likely errors held 90% of
        the graphs kept aside; the factor is negative where they were too few to tell.
    least, most
        For each size, the range of the marks of a familiar graph.
    """

    eigenvalues: int | None
    centre: NeuralNetwork
    spread: NeuralNetwork
    chooser: NeuralNetwork | None
    sizes: Integers
    factors: Floats
    least: Floats
    most: Floats

    def predict(self, sample: GraphSample, kind: ModelKind) -> Prediction:
        """Estimate the constants of a sample."""
        reading = read(sample, kind, self.eigenvalues)
        marks, least, most = reading.marks, self.least.min(axis=0), self.most.max(axis=0)
        if not kind.plain:  # a network is wild beyond its data
            reading = reading._replace(marks=marks.clip(least, most))
        raw, error = reading.guess(self.centre), reading.likely_error(self.spread)
        value = settle(raw, reading, self.chooser)
        if kind is ModelKind.GRAPH:  # for a stranger, the best cut is the better guess
            value = np.where(_within(marks, least, most, TRAITS), value, reading.upper)
        row = int(np.abs(self.sizes - sample.n).argmin())
        validated = self.sizes[row] == sample.n and self.factors[row] >= 0
        calibrated = validated & _within(marks, self.least[row], self.most[row])
        reach = np.where(calibrated, self.factors[row] * error, np.inf)
        low = np.maximum(np.minimum(raw - reach, value), reading.lower) * (1 - SLACK)
        high = np.minimum(np.maximum(raw + reach, value), reading.upper) * (1 + SLACK)
        return Prediction(value, low, high, calibrated, raw)

    def fits(self, kind: ModelKind) -> bool:
        """Say whether the arrays fit each other, and a model of this kind."""
        count = self.eigenvalues
        if not (kind is ModelKind.SPECTRUM if count is None else 1 <= count <= self.least.size):
            return False
        width = _width(kind, count)
        return (
            all(network.takes(width - TRAITS) for network in (self.centre, self.spread))
            and (self.chooser is None or (not kind.plain and self.chooser.takes(INPUTS)))
            and self.sizes.ndim == 1
            and len(self.sizes) > 0
            and self.factors.shape == self.sizes.shape
            and self.least.shape == self.most.shape == (len(self.sizes), width)
            and all((np.abs(part) < 1e20).all() for part in (self.factors, self.least, self.most))
        )


def _within(marks: Floats, least: Floats, most: Floats, columns: int | None = None) -> Mask:
    return np.asarray(((least <= marks) & (marks <= most))[:, :columns].all(axis=1))


def _width(kind: ModelKind, eigenvalues: int | None) -> int:
    """Count the marks that a model reads, by showing it an edge."""
    if kind.plain:
        return TRAITS + (eigenvalues or 0)
    one = np.ones(1)
    sweeps = Sweeps(np.ones((1, 4)), np.array([[True, False]]), np.ones((1, 3)))
    return read(GraphSample(2, one, one, 2 * one[None], sweeps), kind, eigenvalues).marks.shape[1]
