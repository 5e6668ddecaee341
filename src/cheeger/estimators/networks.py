"""Small neural networks as plain arrays, and their training by Adam."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.types import Floats, Integers

_Slope: TypeAlias = Callable[[NDArray[Any], Integers], NDArray[Any]]
"""The derivative of a loss, given the outputs at some rows."""

_BATCH, _RATE = 128, 4e-3
_TINY = 1e-14  # keeps unused weights from decaying to subnormal numbers, which are very slow
_LEAST_STEPS = 20  # in an epoch, so that a small dataset is passed over several times


@dataclass(frozen=True, eq=False)
class NeuralNetwork:
    """Affine layers with ReLU between them, and one output. A layer's last row is its bias."""

    layers: tuple[Floats, ...]

    def __call__(self, inputs: Floats) -> Floats:
        """Return the output for each row of `inputs`."""
        return _activations(self.layers, inputs)[-1][:, 0]

    def takes(self, width: int) -> bool:
        """Say whether the layers are finite, fit each other, and take so many inputs."""
        for layer in self.layers:
            if layer.ndim != 2 or len(layer) != width + 1 or not (np.abs(layer) < 1e20).all():
                return False
            width = layer.shape[1]
        return bool(self.layers) and width == 1


class TrainingPlan(NamedTuple):
    """The widths of the hidden layers, the passes over the data, and the weight decay.

    A `raw` network sees its inputs and targets as they are, and any other sees them standardised.
    """

    hidden: tuple[int, ...]
    epochs: int
    decay: float = 0
    raw: bool = False


def fit_mean(
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    plan: TrainingPlan,
    random: np.random.Generator,
) -> NeuralNetwork:
    """Fit the targets by weighted least squares: directly, if the plan has no hidden layer."""
    if not plan.hidden:
        design = np.column_stack([inputs, np.ones(len(inputs))]) * np.sqrt(weights)[:, None]
        return NeuralNetwork((np.linalg.lstsq(design, (targets * np.sqrt(weights))[:, None])[0],))
    mean, scale = (0, 1) if plan.raw else (targets.mean(), targets.std() or 1)
    scaled, weights = (targets - mean) / scale, weights / weights.mean()
    layers = _adam(inputs, lambda out, rows: (out - scaled[rows]) * weights[rows], plan, random)
    layers[-1] *= scale
    layers[-1][-1] += mean
    return _shortened(layers)


def fit_log_mean(
    inputs: Floats, targets: Floats, plan: TrainingPlan, random: np.random.Generator
) -> NeuralNetwork:
    """Fit the logarithm of the mean of positive targets, by the likelihood of an exponential."""
    scaled = targets / targets.mean()
    layers = _adam(
        inputs, lambda out, rows: np.maximum(1 - scaled[rows] * np.exp(-out), -30), plan, random
    )
    layers[-1][-1] += math.log(targets.mean())
    return _shortened(layers)


def _adam(
    inputs: Floats, slope: _Slope, plan: TrainingPlan, random: np.random.Generator
) -> list[Floats]:
    """Train in single precision, at a rate that falls to nothing along a cosine."""
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0)
    if plan.raw:
        mean[:], scale[:] = 0, 1
    scale[scale < 1e-9] = np.inf  # a constant input teaches nothing, so it gets no say
    standard = ((inputs - mean) / scale).astype(np.float32)
    shapes = [(rows + 1, columns) for rows, columns in pairwise([len(mean), *plan.hidden, 1])]
    ends = np.cumsum([rows * columns for rows, columns in shapes])
    values, gradient, first, second = np.zeros((4, ends[-1]), np.float32)
    layers, gradients = (
        [part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes, strict=False)]
        for flat in (values, gradient)
    )
    for layer in layers[:-1]:
        layer[:-1] = random.normal(0, math.sqrt(1 / len(layer)), layer[:-1].shape)
    steps = plan.epochs * max(_LEAST_STEPS, len(inputs) // _BATCH)
    for step in range(1, steps + 1):
        rows = random.integers(len(inputs), size=_BATCH)
        signals = _activations(layers, standard[rows])
        errors = slope(signals[-1][:, 0], rows) / _BATCH
        _propagate_back(layers, signals, errors.astype(np.float32)[:, None], gradients)
        gradient += plan.decay * values + _TINY
        first += 0.1 * (gradient - first)
        second += 0.001 * (gradient**2 + 1e-16 - second)
        rate = _RATE * math.cos(math.pi / 2 * step / steps) ** 2
        values -= rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step) * first / np.sqrt(second)
    trained = [layer.astype(np.float64) for layer in layers]
    trained[0][:-1] /= scale[:, None]
    trained[0][-1] -= mean @ trained[0][:-1]
    return trained


def _activations(layers: Sequence[NDArray[Any]], inputs: NDArray[Any]) -> list[NDArray[Any]]:
    """Return what enters each layer, and then the output."""
    signals = [inputs]
    for depth, layer in enumerate(layers, 1):
        signal = signals[-1] @ layer[:-1] + layer[-1]
        signals.append(signal if depth == len(layers) else np.maximum(signal, 0))
    return signals


def _propagate_back(
    layers: list[NDArray[Any]],
    signals: list[NDArray[Any]],
    errors: NDArray[Any],
    gradients: list[NDArray[Any]],
) -> None:
    for depth in reversed(range(len(layers))):
        gradients[depth][:-1], gradients[depth][-1] = signals[depth].T @ errors, errors.sum(axis=0)
        if depth:
            errors = errors @ layers[depth][:-1].T * (signals[depth] > 0)


def _shortened(layers: list[Floats]) -> NeuralNetwork:
    """Keep six decimals, which is more than training has fixed, so that files stay small."""
    return NeuralNetwork(tuple(layer.round(6) for layer in layers))
