"""High threshold rank: some random walk stays concentrated, and its sweep finds a small set.

That is the second algorithm of Arora, Barak and Steurer. A walk here keeps only its densest
vertices, so its cost follows the size of the set and not that of the graph.
"""

from collections.abc import Iterator

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.cuts.coarsening import Level
from cheeger.linalg.diffusion import RandomWalk

_SKETCHES = 8
_SKETCHED_STEPS = (8, 24)  # one stretch after the other
_SWEPT_AT = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64)
_ROOM = 3  # a walk keeps this many times as many vertices as the set may have


def concentrated_starts(level: Level, rng: np.random.Generator, run: Run) -> Indices:
    """Order the vertices of positive degree by how little a walk from each of them spreads.

    Walking from random signs estimates the collision probabilities of all the starts at once. The
    orders after a short and a long walk are interleaved.
    """
    live = np.flatnonzero(level.volumes).astype(np.int32)
    relative = level.volumes / level.volumes.max() + 1e-200  # a ratio of weights can underflow
    values = np.zeros((level.size, _SKETCHES))
    values[live] = rng.choice((-1.0, 1.0), (len(live), _SKETCHES)) / np.sqrt(relative[live, None])
    values -= relative @ values / relative.sum()
    walk, orders = RandomWalk(level.csr, level.volumes, lazy=True), []
    for steps in _SKETCHED_STEPS:
        for _ in range(steps // 4):
            values = values if run.expired else walk.average(values, 4)
        collisions = np.square(values[live]).sum(axis=1)
        orders.append(live[(-collisions).argsort(kind="stable")])
    return np.column_stack(orders[::-1]).ravel()


def walk_orders(level: Level, start: Indices, size: int, run: Run) -> Iterator[Indices]:
    """Walk lazily from `start`, and now and then yield the vertices reached, densest first."""
    support, density = start, np.ones(len(start))
    for step in range(1, _SWEPT_AT[-1] + 1):
        support, density = spread(level, support, density, moving=0.5)
        support, density = support[: _ROOM * size], density[: _ROOM * size]
        if step in _SWEPT_AT:
            yield support
        if run.expired:
            return


def spread(
    level: Level, support: Indices, density: Floats, moving: float
) -> tuple[Indices, Floats]:
    """Take one step, in which the part `moving` of the mass follows an edge or a loop.

    Returns the vertices reached, densest first, and the mass of each over its degree.
    """
    entries, source = entries_of(level.csr, support)
    weights = moving * level.csr.weights[entries]
    staying = np.maximum(level.volumes[support] - np.bincount(source, weights, len(support)), 0)
    reached, place = np.unique(np.append(support, level.csr.indices[entries]), return_inverse=True)
    mass = np.bincount(place, np.append(staying * density, weights * density[source]))
    following = mass / np.where(mass > 0, level.volumes[reached], 1)
    order = (-following).argsort(kind="stable")
    return reached[order], following[order]


def entries_of(csr: Csr, vertices: Indices) -> tuple[Integers, Integers]:
    """Return the entries in the rows of `vertices`, and the place of each one's row among them."""
    lengths = csr.indptr[vertices + 1] - csr.indptr[vertices]
    source = np.arange(len(vertices)).repeat(lengths)
    return np.arange(len(source)) + (csr.indptr[vertices + 1] - lengths.cumsum())[source], source
