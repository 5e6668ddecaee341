"""The levels of a multilevel search: graphs whose vertices stand for groups of finer ones."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import tiered_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.core.widening import unsigned
from cheeger.cuts.contraction import contract


class Level(NamedTuple):
    """The edges between groups of vertices, and the volume (or any other mass) of each group.

    A group may have a row of several masses.
    """

    csr: Csr
    volumes: Floats

    @property
    def size(self) -> int:
        """The number of groups."""
        return len(self.volumes)

    @property
    def entries(self) -> int:
        """Twice the number of edges."""
        return len(self.csr.indices)

    def volumes_of(self, labels: Indices, count: int = 0) -> Floats:
        """Return the volume of each label, and of at least `count` labels."""
        if self.volumes.ndim == 1:
            return np.asarray(np.bincount(labels, self.volumes, count), np.float64)
        return add_by_label(self.volumes, labels, max(count, int(labels.max(initial=-1)) + 1))

    def coarsened(self, group: Indices, run: Run | None = None) -> "Level":
        """Merge each group, numbered without gaps, into one vertex. See `contract` for `run`."""
        volumes = self.volumes_of(group)
        return Level(contract(self.csr, group, len(volumes), run), volumes)


@tiered_kernel()
def add_by_label(rows: Floats, labels: Indices, count: int) -> Floats:
    """Return the sum of the rows with each of `count` labels."""
    sums = np.zeros((count, rows.shape[1]))
    for column in range(rows.shape[1]):
        for v in range(len(labels)):
            sums[unsigned(labels[v]), column] += rows[v, column]
    return sums


@tiered_kernel()
def renumber(labels: Indices) -> int:
    """Rename `labels` in place to 0, 1, ... in order of first appearance, and count them."""
    count = largest = 0
    for v in range(len(labels)):
        largest = max(largest, labels[v])
    successor = np.zeros(largest + 1, np.int32)
    for v in range(len(labels)):
        label = unsigned(labels[v])
        count += successor[label] == 0
        successor[label] = successor[label] or count
        labels[v] = successor[label] - 1
    return count


def overlay(partitions: list[Indices]) -> tuple[Indices, int]:
    """Return the groups of vertices that all `partitions` keep together, and their number."""
    group = partitions[0]
    for other in partitions[1:]:
        group = _split(group, int(group.max()) + 1, other, int(other.max()) + 1)
    return group, int(group.max()) + 1


@tiered_kernel()
def _split(first: Indices, count: int, second: Indices, other_count: int) -> Indices:
    """Number the distinct pairs of labels, going through the vertices of each `first` label."""
    head, following = np.zeros(count, np.int32), np.empty(len(first), np.int32)
    for v in range(len(first)):
        following[v], head[first[v]] = head[first[v]], v + 1
    latest, pair = np.zeros(other_count, np.int32), np.empty(len(first), np.int32)
    pairs = 0
    for label in range(count):
        earlier, v = pairs, head[label] - 1
        while v >= 0:
            if latest[second[v]] <= earlier:
                pairs += 1
                latest[second[v]] = pairs
            pair[v], v = latest[second[v]] - 1, following[v] - 1
    return pair


@tiered_kernel()
def project(labels: Indices, group: Indices, count: int) -> Indices:
    """Return a label for each of `count` groups: that of its last vertex."""
    coarse = np.empty(count, np.int32)
    for v in range(len(group)):
        coarse[group[v]] = labels[v]
    return coarse
