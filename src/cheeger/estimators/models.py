"""A trained model, and the file that stores it."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.records import from_record, to_record
from cheeger.core.text import counted
from cheeger.core.types import Floats
from cheeger.estimators.features import GraphSample, ModelKind, samples
from cheeger.estimators.predictors import Prediction, Predictor
from cheeger.io.versioned import StoredFormat

if TYPE_CHECKING:
    from cheeger.estimators.datasets import Dataset

MODEL_FORMAT = StoredFormat("cheeger-model", 1)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` returns, and `estimate` takes.

    Attributes
    ----------
    kind
        ``graph``, ``spectrum``, ``linear`` or ``network``.
    predictors
        One for each number of eigenvalues that it can use, the fewest first.
    fitted, held_out
        How many graphs it learned from, and how many were kept aside to calibrate its intervals.
    fitted_error, held_out_error
        Its mean relative error on each.
    """

    kind: ModelKind
    predictors: tuple[Predictor, ...]
    fitted: int
    held_out: int
    fitted_error: float
    held_out_error: float

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Read a model. The file is JSON, and nothing in it is run."""
        stored = MODEL_FORMAT.read_json(path)
        record = {name: stored[name] for name in stored if name not in MODEL_FORMAT.header}
        try:
            if record.pop("checksum", None) != _checksum(record):
                raise ValueError("its checksum is wrong")
            model = from_record(cls, record)
            if not (model.predictors and all(part.fits(model.kind) for part in model.predictors)):
                raise ValueError("its arrays do not fit each other")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged: {error}") from error
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON."""
        record = to_record(self)
        MODEL_FORMAT.write_json(path, record | {"checksum": _checksum(record)})

    @property
    def sizes(self) -> list[int]:
        """The numbers of vertices at which its intervals are calibrated."""
        best = self.predictors[-1]
        return best.sizes[best.factors >= 0].tolist()

    @property
    def coefficients(self) -> Floats:
        """Of a linear model: one for each eigenvalue from the largest down, then the intercept."""
        if self.kind is not ModelKind.LINEAR:
            raise AttributeError(f"a {self.kind} model has no coefficients")
        return self.predictors[0].centre.layers[0][:, 0].copy()

    def predict(self, data: Dataset, eigenvalues: int | None = None) -> Prediction:
        """Estimate every graph of a dataset, from all its `eigenvalues` or only the largest."""
        columns = Prediction(*(np.zeros(len(data), kind) for kind in "ddd?d"))
        for rows, sample in samples(data, self.kind):
            if eigenvalues is not None:
                sample = sample._replace(gaps=sample.gaps[:, : max(eigenvalues, 2) - 1])
            for column, part in zip(columns, self.apply(sample), strict=True):
                column[rows] = part
        return columns

    def apply(self, sample: GraphSample) -> Prediction:
        """Estimate a sample, from as many of its eigenvalues as the model can use."""
        known = sample.gaps.shape[1] + 1
        for predictor in reversed(self.predictors):
            if known >= (predictor.eigenvalues or sample.n):
                return predictor.predict(sample, self.kind)
        needed = self.predictors[0].eigenvalues or sample.n
        raise InputError(f"this model takes the largest {needed} eigenvalues, not {known}")

    def summary(self) -> dict[str, Any]:
        """Return what is known of the model as JSON data, without its networks."""
        names = ("kind", "fitted", "held_out", "fitted_error", "held_out_error", "sizes")
        linear = (
            {"coefficients": self.coefficients.tolist()} if self.kind is ModelKind.LINEAR else {}
        )
        return {name: getattr(self, name) for name in names} | linear

    def __str__(self) -> str:
        sizes = self.sizes
        lines = [
            f"A {self.kind} model, fitted to {counted(self.fitted, 'graph')}. Its mean error is "
            f"{self.fitted_error:.2%} on those, and {self.held_out_error:.2%} on "
            f"{self.held_out:,} kept aside.",
            f"Its intervals are calibrated at {counted(len(sizes), 'size')}, "
            f"from {sizes[0]} to {sizes[-1]} vertices."
            if sizes
            else "No size has enough graphs to calibrate an interval.",
        ]
        if self.kind is ModelKind.LINEAR:
            *slopes, intercept = self.coefficients
            terms = " ".join(f"{slope:+.4f} λ{index}" for index, slope in enumerate(slopes))
            lines.append(f"The estimate is {terms} {intercept:+.4f}.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Model: {self.kind}, with a mean error of {self.held_out_error:.2%}>"


def shipped_path(kind: ModelKind) -> Path:
    """Return the file of a model that comes with cheeger."""
    return Path(__file__).with_name("shipped") / f"{kind}.json"


def as_model(given: Model | str | os.PathLike[str] | None, default: ModelKind) -> Model:
    """Return the model that a user names, or else a shipped one."""
    if given is None:
        return _shipped(default)
    if not isinstance(given, Model | str | os.PathLike):
        raise InputError(f"model must be a Model or a path, not {type(given).__name__}")
    return given if isinstance(given, Model) else Model.load(given)


@cache
def _shipped(kind: ModelKind) -> Model:
    return Model.load(shipped_path(kind))


def _checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
