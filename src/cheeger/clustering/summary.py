"""Clusters as a result, scored against known classes if there are any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import adjusted_rand_score, contingency_matrix

from cheeger.core.errors import InputError
from cheeger.core.result import Result
from cheeger.core.text import counted, printable
from cheeger.core.types import Integers, Label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHOWN = 20


def accuracy(truth: Any, labels: Any) -> float:
    """Return the share of points that are right, once clusters are best matched to classes.

    >>> accuracy(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.75
    """
    counts = contingency_matrix(truth, labels)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def scores(truth: Sequence[str], labels: Integers) -> dict[str, float]:
    """Score the points whose class is not empty."""
    known = np.flatnonzero(np.array(truth, object) != "")
    if not len(known):
        raise InputError("--truth gives no point a class")
    classes = np.unique(np.array(truth, object)[known], return_inverse=True)[1]
    return {
        "accuracy": accuracy(classes, labels[known]),
        "adjusted_rand": float(adjusted_rand_score(classes, labels[known])),
    }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Clustering(Result):
    """The cluster of each point or vertex, as ``cheeger cluster`` reports it.

    Attributes
    ----------
    ids, labels
        The points in the input's order, and their clusters, numbered from the largest down.
    medoids
        The id of each cluster's medoid, if the method has medoids.
    accuracy, adjusted_rand
        Agreement with the known classes, if there are any.
    """

    derived = ("sizes",)

    method: str
    p: float
    ids: tuple[Label, ...]
    labels: Integers
    medoids: tuple[Label, ...] = ()
    accuracy: float | None = None
    adjusted_rand: float | None = None

    @property
    def sizes(self) -> Integers:
        """How many points each cluster has."""
        if self.labels.max(initial=0) >= len(self.labels):
            raise ValueError("there are more clusters than points")
        return np.bincount(self.labels)

    def headline(self) -> str:
        """Count the points and the clusters."""
        return f"{counted(len(self.ids), 'point')} in {counted(len(self.sizes), 'cluster')}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lines = [f"{self.headline()}, by p-{self.method} clustering at p = {self.p:g}."]
        for cluster, size in enumerate(self.sizes[:_MOST_SHOWN].tolist()):
            medoid = f", around {printable(self.medoids[cluster])}" if self.medoids else ""
            lines.append(f"  cluster {cluster}: {counted(size, 'point')}{medoid}")
        if len(self.sizes) > _MOST_SHOWN:
            lines.append(f"  and {len(self.sizes) - _MOST_SHOWN:,} more")
        if self.accuracy is not None:
            lines.append(
                f"Against the known classes: accuracy {self.accuracy:.3f}, "
                f"adjusted Rand index {self.adjusted_rand:.3f}."
            )
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the size of each cluster."""
        from cheeger.views.clustering import plot_sizes

        return plot_sizes(self.sizes, ax)
