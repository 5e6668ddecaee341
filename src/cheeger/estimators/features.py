"""What a model is shown of some graphs, and how its output becomes an edge expansion.

Our own models see nothing that grows with the size. Eigenvalues are standardised by their mean and
deviation, which the size and degree fix, and the output is a correction on the same scale.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.errors import InputError
from cheeger.core.types import Csr, Floats, Integers, Mask
from cheeger.cuts.sweep import prefix_cuts
from cheeger.estimators.bounds import from_gaps
from cheeger.estimators.networks import NeuralNetwork

if TYPE_CHECKING:
    from cheeger.estimators.datasets import Dataset

TRAITS = 5
"""How many of the first columns of `ModelInputs.marks` describe a kind of graph at any size."""

_ENTRIES = 1 << 21  # of the matrices that are held at once
_ENTROPY_SHARES = (0.35, 0.6, 1.0)


class ModelKind(StrEnum):
    """The kinds of model."""

    GRAPH = "graph"
    """Ours, on the lowest eigenpairs and the cuts that they give."""
    SPECTRUM = "spectrum"
    """Ours, on the eigenvalues and the size of a regular graph."""
    LINEAR = "linear"
    """A linear function of the largest eigenvalues."""
    NETWORK = "network"
    """A deep network on the largest eigenvalues."""

    @property
    def plain(self) -> bool:
        """Whether it maps the largest eigenvalues straight to the constant."""
        return self in (ModelKind.LINEAR, ModelKind.NETWORK)


class Sweeps(NamedTuple):
    """For each graph: the `ratios` of some cuts, the `best` cut, and its eigenvectors' 1-norms."""

    ratios: Floats
    best: Mask
    norms: Floats


class GraphSample(NamedTuple):
    """Connected simple graphs on `n` vertices, with their mean and largest degrees.

    A row of `gaps` holds the least positive Laplacian eigenvalues of one graph.
    """

    n: int
    degrees: Floats
    largest: Floats
    gaps: Floats
    sweeps: Sweeps | None = None

    @classmethod
    def of_spectra(cls, n: int, spectra: Floats) -> GraphSample:
        """Describe regular graphs by their largest adjacency eigenvalues, one graph a row."""
        degrees = np.rint(spectra[:, 0])
        return cls(n, degrees, degrees, degrees[:, None] - spectra[:, 1:])

    @classmethod
    def of_eigenpairs(cls, csr: Csr, values: Floats, vectors: Floats) -> GraphSample:
        """Describe graphs that lie side by side in `csr`, given a stack of their eigenvectors."""
        count, n, found = vectors.shape
        degrees, lowest = row_sums(csr).reshape(count, n), np.minimum(np.arange(3), found - 1)
        first, second = vectors[:, :, 0], vectors[:, :, lowest[1]]
        orders = np.argsort([first, first + second, first - second, degrees], kind="stable")
        lines = (orders + n * np.arange(count)[:, None]).astype(np.int32).reshape(len(orders), -1)
        cuts = np.array([prefix_cuts(csr, line) for line in lines]).reshape(orders.shape)
        ratios = cuts[:, :, :-1] / np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1))
        winners = ratios.min(axis=2).argmin(axis=0), np.arange(count)
        best = orders[winners].argsort() <= ratios[winners].argmin(axis=1)[:, None]
        norms = np.abs(vectors[:, :, lowest]).sum(axis=1) / math.sqrt(n)
        sweeps = Sweeps(ratios.min(axis=2).T, best, norms)
        return cls(n, degrees.mean(axis=1), degrees.max(axis=1), values, sweeps)


def samples(data: Dataset, kind: ModelKind) -> Iterator[tuple[Integers, GraphSample]]:
    """Yield a dataset in parts, each with the numbers of its rows."""
    from cheeger.expansion.batches.blocks import GraphBlock

    if kind is not ModelKind.GRAPH and (data["family"] != "regular").any():
        raise InputError(f"a {kind} model is for regular graphs only; use the kind graph")
    sizes = data["n"]
    for n in np.unique(sizes).tolist():
        same = np.flatnonzero(sizes == n)
        for rows in np.array_split(same, math.ceil(len(same) * n * n / _ENTRIES)):
            if kind is not ModelKind.GRAPH:
                yield rows, GraphSample.of_spectra(n, data[rows].spectra())
                continue
            matrices = data[rows].matrices()
            values, vectors = np.linalg.eigh(matrices.sum(axis=2)[:, None] * np.eye(n) - matrices)
            csr = GraphBlock.of_matrices(matrices).csr
            yield rows, GraphSample.of_eigenpairs(csr, values[:, 1:], vectors[:, :, 1:])


class ModelInputs(NamedTuple):
    """Graphs as one model sees them.

    Attributes
    ----------
    marks
        The `TRAITS`, then the features: what must resemble the training data.
    offset, unit
        What an output of 0 stands for, and what each further 1 adds.
    lower, upper
        Bounds on the constant.
    sizes, degrees
        The degree of an irregular graph is given as 0.
    """

    marks: Floats
    offset: Floats
    unit: Floats
    lower: Floats
    upper: Floats
    sizes: Floats
    degrees: Floats

    @property
    def features(self) -> Floats:
        """The inputs of the networks."""
        return self.marks[:, TRAITS:]

    def guess(self, centre: NeuralNetwork) -> Floats:
        """Return the constants that a network's outputs stand for."""
        return self.offset + self.unit * centre(self.features)

    def likely_error(self, spread: NeuralNetwork) -> Floats:
        """Return the errors whose logarithms, in units, a network gives."""
        return self.unit * np.exp(spread(self.features).clip(-30, 30))


def read(sample: GraphSample, kind: ModelKind, eigenvalues: int | None) -> ModelInputs:
    """Show a sample to a model that takes so many of the largest eigenvalues, or all."""
    n, k, gaps = sample.n, sample.degrees, sample.gaps
    bounds = from_gaps(n, k, sample.largest, gaps[:, 0])
    lower, upper, zeros = bounds[0], bounds[1:].min(axis=0), np.zeros(len(k))
    others = np.maximum(n - 1 - k, 0.5)
    deviation = np.sqrt(k * others * (n / (n - 1) ** 2))
    scores = ((k * (n / (n - 1)))[:, None] - gaps) / deviation[:, None]
    top = scores[:, np.minimum(np.arange(4), gaps.shape[1] - 1)]
    repeated = (gaps.shape[1] > 1) & (top[:, 0] - top[:, 1] < 1e-7) & (others > 2)
    traits = [sample.largest / k, k < 3, repeated, np.log(lower / k + 1e-12), top[:, 0]]
    shape = zeros + n, k * (sample.largest == k)
    if kind.plain:
        marks = np.column_stack([*traits, k, k[:, None] - gaps[:, : (eigenvalues or n) - 1]])
        return ModelInputs(marks.astype(np.float64), zeros, zeros + 1, lower, upper, *shape)
    share = (n + 1) // 2 / n
    offset = lower = np.minimum(2 * share * lower, upper)
    unit = share * deviation
    features: list[Any] = [k**-0.5, others**-0.5, k / (n - 1), zeros + n % 2 / n, top[:, 0]]
    if kind is ModelKind.GRAPH and sample.sweeps is not None:
        cuts = np.sort(sample.sweeps.ratios)
        offset, upper = cuts[:, 0], np.minimum(upper, cuts[:, 0])
        rivals = np.column_stack([lower, cuts[:, 1:3], sample.sweeps.ratios[:, 0]])
        features += [top[:, :1] - top[:, 1:3], (rivals - cuts[:, :1]) / unit[:, None]]
        features += [sample.sweeps.norms, traits[0]]
    elif eigenvalues is None:
        moments = [scores[:, -1], (scores**3).mean(axis=1), (scores**4).mean(axis=1)]
        features += [top[:, :1] - top[:, 1:], *moments]
        features += [top[:, 0] - _best_of_many(scores, part) for part in _ENTROPY_SHARES]
    return ModelInputs(np.column_stack(traits + features), offset, unit, lower, upper, *shape)


def _best_of_many(scores: Floats, share: float) -> Floats:
    """Return the largest Rayleigh quotient to expect among B^share random unit vectors.

    B counts the bisections. With g the mean of 1/(z − score) for some z above the scores, a vector
    exceeds z − 1/g with a probability that falls at the rate of half the mean of log((z − score)g).
    """
    n = scores.shape[1] + 1
    bisections = math.lgamma(n + 1) - math.lgamma(n // 2 + 1) - math.lgamma(n - n // 2 + 1)
    rate = share * (bisections - math.log(2 - n % 2)) / (n - 1)
    below, height = scores[:, :1] - scores, np.full((len(scores), 1), -4.0)
    for halving in range(16):
        distances = below + np.exp(height)  # z lies exp(height) above the largest score
        mean = (1 / distances).mean(axis=1, keepdims=True)
        too_rare = np.log(distances * mean).mean(axis=1, keepdims=True) / 2 > rate
        height += np.where(too_rare, 4, -4) / 2**halving
    return scores[:, 0] + distances[:, 0] - 1 / mean[:, 0]
