"""The levels of a multilevel search: graphs whose vertices stand for groups of finer ones."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.contraction import contract


class Level(NamedTuple):
    """The edges between groups of vertices, and the volume (or any other mass) of each group."""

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
        return np.asarray(np.bincount(labels, self.volumes, count), np.float64)

    def coarsened(self, group: Indices, run: Run | None = None) -> "Level":
        """Merge each group, numbered without gaps, into one vertex. See `contract` for `run`."""
        volumes = self.volumes_of(group)
        return Level(contract(self.csr, group, len(volumes), run), volumes)


def renumber(labels: Indices) -> int:
    """Rename `labels` in place to 0, 1, ... in order of first appearance, and count them."""
    return _renumber(labels, np.zeros(int(labels.max(initial=0)) + 1, np.int32))


@kernel
def _renumber(labels: Indices, successor: Indices) -> int:
    count = 0
    for v in range(len(labels)):
        if successor[labels[v]] == 0:
            count += 1
            successor[labels[v]] = count
        labels[v] = successor[labels[v]] - 1
    return count


def overlay(partitions: list[Indices]) -> tuple[Indices, int]:
    """Return the groups of vertices that all `partitions` keep together, and their number."""
    group = partitions[0]
    for other in partitions[1:]:
        pairs = group.astype(np.int64) * (int(other.max()) + 1) + other
        group = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
    return group, int(group.max()) + 1


def project(labels: Indices, group: Indices, count: int) -> Indices:
    """Return a label for each of `count` groups: that of its last vertex."""
    coarse = np.empty(count, np.int32)
    coarse[group] = labels
    return coarse
