"""Fitting a model to one part of a dataset, and calibrating its intervals on the rest."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.run import Listener, Run
from cheeger.core.types import Floats, Integers, Mask
from cheeger.estimators.candidates import Candidates, settle
from cheeger.estimators.datasets import Dataset
from cheeger.estimators.features import GraphSample, ModelInputs, ModelKind, read, samples
from cheeger.estimators.models import Model
from cheeger.estimators.networks import NeuralNetwork, TrainingPlan, fit_log_mean, fit_mean
from cheeger.estimators.predictors import COVERAGE, SLACK, Predictor

DatasetLike: TypeAlias = Dataset | str | os.PathLike[str]

_OURS = TrainingPlan((32, 32), epochs=30, decay=1e-3)
_PLANS = {
    ModelKind.GRAPH: _OURS,
    ModelKind.SPECTRUM: _OURS,
    ModelKind.LINEAR: TrainingPlan((), epochs=1),
    ModelKind.NETWORK: TrainingPlan((64, 64, 32, 16), epochs=50, raw=True),
}
_SPREAD = TrainingPlan((16,), epochs=10, decay=1e-3)
_CHOOSER = TrainingPlan((32, 32), epochs=20, decay=1e-4)
_FEWEST_GRAPHS = 20
_FEWEST_TO_CALIBRATE, _ENOUGH_TO_CALIBRATE = 50, 600
_NEAR = 0.15  # a size that lacks graphs to calibrate on borrows from those this near, relatively
_MARGIN = 0.1  # of the range of a mark, added at each end


def train(
    data: DatasetLike | Iterable[DatasetLike],
    kind: str = "graph",
    *,
    eigenvalues: int | None = None,
    epochs: int | None = None,
    restarts: int = 1,
    seed: int = 0,
    progress: Listener = None,
) -> Model:
    """Fit a model of the edge expansion to labelled graphs.

    A ``linear`` or ``network`` model learns from 40% of the graphs, and the others from 60%. The
    rest measure its error and calibrate its intervals.

    Parameters
    ----------
    data
        A `Dataset`, the path of one, or several. A graph that appears twice counts once.
    kind
        ``graph`` and ``spectrum`` are the kinds of the two shipped models. ``linear`` is a
        regression on the largest eigenvalues, and ``network`` is a deep network on them.
    eigenvalues
        How many of the largest a ``linear`` or ``network`` model takes. The default is 2.
    epochs
        Passes over the data. The default is 50 for a ``network``, and otherwise 30.
    restarts
        Train so many times, and keep the model with the least error on the graphs kept aside.
    seed, progress
        As for `constant`.

    Examples
    --------
    >>> import cheeger
    >>> model = cheeger.train(cheeger.dataset(16, 500), "linear")
    >>> model.coefficients[:2].round(1)
    array([ 0.5, -0.3])
    """
    kind, data = one_of(ModelKind, kind, "kind"), _joined(data)
    counts, plan = _eigenvalue_counts(kind, eigenvalues, data), _PLANS[kind]
    if epochs is not None:
        plan = plan._replace(epochs=whole_number(epochs, "epochs", 1))
    restarts = whole_number(restarts, "restarts", 1)
    run = Run(None, progress, seed)
    random = run.random()
    fitting, predictors = split(len(data), kind, seed), []
    with threadpool_limits(1):  # the matrices are small, and the sums must not depend on the cores
        run.report("reading the graphs")
        parts = list(samples(data, kind))
        for count in counts:
            lesson, centres = _Lesson.of(data, parts, kind, count, fitting), []
            for _ in range(restarts):
                run.report("fitting")
                centres.append(lesson.fit_centre(kind, plan, random))
            centre = min(centres, key=lambda network: lesson.errors(network)[1])
            chooser = None if kind.plain else lesson.fit_chooser(centre, random)
            run.report("calibrating")
            predictors.append(lesson.calibrated(count, centre, chooser, random))
    fitted, errors = int(fitting.sum()), lesson.errors(centre, chooser)
    return Model(kind, tuple(predictors), fitted, len(data) - fitted, *errors)


def split(count: int, kind: ModelKind, seed: int = 0) -> Mask:
    """Mark the graphs of a dataset that `train` fits a model to."""
    share = 0.4 if kind.plain else 0.6
    return np.random.default_rng([seed, count]).permutation(count) < count * share


def _joined(given: DatasetLike | Iterable[DatasetLike]) -> Dataset:
    parts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(part, Dataset | str | os.PathLike) for part in parts):
        raise InputError("a model is trained on datasets, or on the paths of their files")
    data = Dataset.joined(
        part if isinstance(part, Dataset) else Dataset.load(part) for part in parts
    )
    if len(data) < _FEWEST_GRAPHS:
        raise InputError(f"training needs at least {_FEWEST_GRAPHS} graphs, not {len(data)}")
    return data


def _eigenvalue_counts(kind: ModelKind, wanted: int | None, data: Dataset) -> list[int | None]:
    """Return how many eigenvalues each predictor of the model takes."""
    if not kind.plain:
        if wanted is not None:
            raise InputError("only a linear or network model takes a number of eigenvalues")
        return [2] if kind is ModelKind.GRAPH else [2, None]
    count, smallest = (
        whole_number(2 if wanted is None else wanted, "eigenvalues", 1),
        data["n"].min(),
    )
    if count > smallest:
        raise InputError(f"graphs on {smallest} vertices do not have {count} eigenvalues")
    return [count]


class _Lesson(NamedTuple):
    """Graphs as one predictor reads them, with their constants. Those not `fitting` test it."""

    reading: ModelInputs
    constants: Floats
    sizes: Integers
    fitting: Mask

    @classmethod
    def of(
        cls,
        data: Dataset,
        parts: list[tuple[Integers, GraphSample]],
        kind: ModelKind,
        eigenvalues: int | None,
        fitting: Mask,
    ) -> _Lesson:
        rows = np.concatenate([rows for rows, _ in parts])
        columns = zip(*(read(sample, kind, eigenvalues) for _, sample in parts), strict=True)
        reading = ModelInputs(*map(np.concatenate, columns))
        return cls(reading, data["constant"][rows], data["n"][rows], fitting[rows])

    @property
    def targets(self) -> Floats:
        return (self.constants - self.reading.offset) / self.reading.unit

    @property
    def weights(self) -> Floats:
        """Make relative errors count, and the sizes that have few graphs."""
        return self.reading.unit / self.constants / np.bincount(self.sizes)[self.sizes] ** 0.5

    def fit_centre(
        self, kind: ModelKind, plan: TrainingPlan, random: np.random.Generator
    ) -> NeuralNetwork:
        weights, rows = np.ones(len(self.sizes)) if kind.plain else self.weights, self.fitting
        features = self.reading.features[rows]
        return fit_mean(features, self.targets[rows], weights[rows], plan, random)

    def fit_chooser(
        self, centre: NeuralNetwork, random: np.random.Generator
    ) -> NeuralNetwork | None:
        candidates = Candidates.near(self.reading.guess(centre), self.reading)
        rows = candidates.possible & self.fitting
        if not rows.any():
            return None
        right = candidates.equal(self.constants).astype(np.float64)
        weights = self.weights[rows.nonzero()[1]]
        return fit_mean(candidates.inputs[rows], right[rows], weights, _CHOOSER, random)

    def errors(
        self, centre: NeuralNetwork, chooser: NeuralNetwork | None = None
    ) -> tuple[float, float]:
        """Return the mean relative errors on the graphs that were fitted, and on the others."""
        values = settle(self.reading.guess(centre), self.reading, chooser)
        errors = np.abs(values / self.constants - 1)
        return float(errors[self.fitting].mean()), float(errors[~self.fitting].mean())

    def calibrated(
        self,
        eigenvalues: int | None,
        centre: NeuralNetwork,
        chooser: NeuralNetwork | None,
        random: np.random.Generator,
    ) -> Predictor:
        """Learn the likely error, and find by split conformal prediction how many cover 90%."""
        reading, rows = self.reading, self.fitting
        raw = reading.guess(centre)
        misses = np.abs(self.constants - raw)
        residuals = (misses / reading.unit + 1e-6)[rows]
        spread = fit_log_mean(reading.features[rows], residuals, _SPREAD, random)
        # An interval always reaches from the raw guess to the value.
        ends = np.sort([raw, settle(raw, reading, chooser)], axis=0) * [[1 - SLACK], [1 + SLACK]]
        outside = (self.constants < ends[0]) | (self.constants > ends[1])
        scores = outside * misses / reading.likely_error(spread)
        sizes = np.unique(self.sizes)
        pools = [self._pool(n) for n in sizes]
        factors = np.array([_conformal(scores[pool & ~rows]) for pool in pools])
        least = np.array([reading.marks[pool].min(axis=0) for pool in pools])
        most = np.array([reading.marks[pool].max(axis=0) for pool in pools])
        margin = _MARGIN * (most - least) + 1e-4
        box = (least - margin).round(4), (most + margin).round(4)
        return Predictor(eigenvalues, centre, spread, chooser, sizes, factors, *box)

    def _pool(self, n: int) -> Mask:
        """Mark the graphs of one size, and of as few near sizes as are needed to calibrate."""
        for reach in range(int(_NEAR * n) + 1):
            pool = np.abs(self.sizes - n) <= reach
            if np.count_nonzero(pool & ~self.fitting) >= _ENOUGH_TO_CALIBRATE:
                break
        return pool


def _conformal(scores: Floats) -> float:
    if len(scores) < _FEWEST_TO_CALIBRATE:
        return -1.0
    return float(np.sort(scores)[math.ceil(COVERAGE * (len(scores) + 1)) - 1])
