"""From a guess to a fraction that the constant can be.

In a k-regular graph, the edges that leave s vertices have the parity of ks, and the weakest cut of
a random one takes nearly half the vertices. So only a few fractions near a guess are likely. A
network gives each its chance, and the one with the least expected relative error is chosen.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cheeger.core.types import Floats, Mask
from cheeger.estimators.features import ModelInputs
from cheeger.estimators.networks import NeuralNetwork

INPUTS = 12
"""How many numbers describe a candidate."""

_SHORTFALLS = 3  # sets have half the vertices, or up to two fewer
_SAME = 1e-9


class Candidates(NamedTuple):
    """Values for the constant, a row for each candidate and a column for each graph."""

    values: Floats
    possible: Mask
    inputs: Floats

    @classmethod
    def near(cls, guess: Floats, reading: ModelInputs) -> Candidates:
        """List three fractions for each size of set, and the upper bound if that is among them."""
        n, k, unit = reading.sizes, reading.degrees, reading.unit
        half, root = n // 2, np.sqrt(n)
        shortfall, rung = np.divmod(np.arange(3 * _SHORTFALLS + 1)[:, None], 3)
        size = np.maximum(half - shortfall, 1)
        least, parity = reading.lower * (n - size) / (n - half), k * size % 2
        nearest = np.rint((np.maximum(guess, reading.lower) * size - parity) / 2)
        values = (2 * (nearest + rung - 1) + parity) / size
        possible = (np.maximum(least, _SAME) <= values) & (values <= reading.upper + _SAME)
        values[-1], possible[-1] = reading.upper, reading.upper <= values[2]
        for row in range(1, len(values)):
            repeats = possible[:row] & (np.abs(values[:row] - values[row]) < _SAME)
            possible[row] &= ~repeats.any(axis=0)
        distances = [(values - guess) * root / unit, (values - least) / unit, root / size / unit]
        kinds = [shortfall, shortfall / n, values > reading.upper - _SAME, n % 2]
        graph = [unit / np.maximum(guess, unit / 20), *reading.features.T[[0, 1, 2, 4]]]
        inputs = np.stack(np.broadcast_arrays(*distances, *kinds, *graph), axis=2)
        return cls(values, possible & (k > 0), inputs)

    def equal(self, constants: Floats) -> Mask:
        """Mark the candidates that are right."""
        return np.abs(self.values - constants) < _SAME


def settle(guess: Floats, reading: ModelInputs, chooser: NeuralNetwork | None) -> Floats:
    """Move each guess within the bounds, and to the best fraction if there is a `chooser`."""
    if chooser is not None:
        values, possible, inputs = Candidates.near(guess, reading)
        chances = np.array([chooser(row) for row in inputs]).clip(1e-4, 1) * possible
        weights = chances / np.where(possible, np.maximum(values, _SAME), 1)
        errors = np.array([(weights * np.abs(values - row)).sum(axis=0) for row in values])
        best = np.where(possible, errors, np.inf).argmin(axis=0)
        guess = np.where(possible.any(axis=0), values[best, np.arange(len(guess))], guess)
    return np.clip(guess, reading.lower, reading.upper)
