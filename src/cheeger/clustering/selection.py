"""Choosing among partitions by how well their clusters hold a short random walk."""

import math

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.coarsening import Level, renumber
from cheeger.linalg.diffusion import RandomWalk

_ESCAPE_STEPS = 10  # a longer walk heeds chance gaps less, and small clusters less too
_SMOOTHING_STEPS, _COLUMNS = 4, 32
_PRIOR_ESCAPES = 1.5  # in points: a small cluster cannot show that it is tight
_EQUAL_SIZES, _NEARLY_EQUAL = 0.45, 0.01  # the credit, and the loss of entropy that ends it
_INFORMATIVE = 0.75  # of the most that any partition says
_POWER = 0.25  # of the mean: at 1 the leakiest cluster decides, and toward 0 the tightest


class Escape:
    """The score of a partition: the logarithm of the mean chance of walking out of a cluster.

    It does not ask how large the clusters are, but for one case. Sizes that are all but equal
    seldom arise by chance, and often by design, so they earn a little credit.
    """

    def __init__(self, csr: Csr) -> None:
        self._walk, self._degrees = RandomWalk(csr, lazy=True), row_sums(csr)
        self._known: dict[bytes, float] = {}

    def __call__(self, labels: Indices) -> float:
        """Score a partition with no empty cluster. Lower is better."""
        renumber(labels := labels.astype(np.int32))
        if (key := labels.tobytes()) not in self._known:  # proposals often agree
            self._known[key] = self._score(labels)
        return self._known[key]

    def _score(self, labels: Indices) -> float:
        sizes, columns = np.bincount(labels), labels % _COLUMNS  # few neighbours share a column
        ends = self._walk.average(np.eye(min(len(sizes), _COLUMNS))[columns], _ESCAPE_STEPS)
        staying = np.bincount(labels, self._degrees * ends[np.arange(len(labels)), columns])
        escapes = 1 - staying / np.bincount(labels, self._degrees) + _PRIOR_ESCAPES / sizes
        unevenness = np.average(np.log(sizes / sizes.mean()), weights=sizes)
        credit = (
            _EQUAL_SIZES * (1 - 1 / len(sizes)) * math.exp(-((unevenness / _NEARLY_EQUAL) ** 2))
        )
        return math.log(np.mean(escapes**_POWER)) / _POWER - float(credit)


def only_prune(level: Level, partitions: list[Indices]) -> Mask:
    """Mark the partitions that only prune twigs, and so say little about where an edge leads."""
    said = np.array([_information(level.coarsened(labels)) for labels in partitions])
    return np.asarray(said < _INFORMATIVE * said.max())


def _information(clusters: Level) -> float:
    """Return the mutual information of the clusters at the two ends of a random edge."""
    inside = clusters.volumes - row_sums(clusters.csr)
    return 2 * _entropy(clusters.volumes) - _entropy(inside) - _entropy(clusters.csr.weights)


def _entropy(chances: Floats) -> float:
    return -float(chances[chances > 0] @ np.log(chances[chances > 0]))


def smoothed(csr: Csr, labels: Indices, run: Run) -> Indices:
    """Give each vertex the cluster that a short walk from it most often ends in."""
    walk, k = RandomWalk(csr, lazy=True), int(labels.max()) + 1
    found, highest = labels.copy(), np.zeros(len(labels))
    # Without this pull, large clusters would wear small ones away.
    pull = np.bincount(labels, row_sums(csr)) ** -0.5
    for first in range(0, k, _COLUMNS):
        if run.expired:
            return labels
        clusters = np.arange(first, min(first + _COLUMNS, k))
        chances = walk.average((labels[:, None] == clusters) * pull[clusters], _SMOOTHING_STEPS)
        likeliest = chances.argmax(axis=1)
        chance = chances[np.arange(len(labels)), likeliest]
        found = np.where(chance > highest, first + likeliest, found).astype(np.int32)
        highest = np.maximum(highest, chance)
    return found if np.bincount(found, minlength=k).all() else labels
