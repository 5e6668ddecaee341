"""Low threshold rank: enumerate the directions in the span of the top eigenvectors.

A set of expansion ε lies within √(ε/η) of the span of the eigenvectors above 1 − η. So a net that
fine has a direction whose sweep passes close by the set (Arora, Barak and Steurer).
"""

import math
from collections.abc import Iterator
from enum import StrEnum
from itertools import product

import numpy as np

from cheeger.core.types import Floats, Indices

_MOST_DIRECTIONS, _LEAST_DIRECTIONS = 3000, 16
_MOST_WORK = 1e8  # entries read by all the sweeps together


class Directions(StrEnum):
    """How a subspace was searched. Only a net carries the guarantee."""

    NET = "net"
    PARTIAL = "part of a net"
    """The eigenvectors were too many or did not converge, or the time ran out."""
    RANDOM = "random directions"


def directions(
    rank: int, spacing: float, sweep_cost: int, rng: np.random.Generator
) -> tuple[Floats, Directions]:
    """Return rows within `spacing` of every unit vector or its negative, if that is affordable.

    The net is a grid on each face of a cube. Otherwise the rows are the axes and random ones.
    """
    affordable = int(np.clip(_MOST_WORK / max(sweep_cost, 1), _LEAST_DIRECTIONS, _MOST_DIRECTIONS))
    if rank <= 1:
        return np.eye(rank), Directions.NET
    cells = math.ceil(math.sqrt(rank - 1) / spacing)
    if math.log(rank) + (rank - 1) * math.log(cells) > math.log(affordable):
        rows = np.vstack([np.eye(rank), rng.standard_normal((affordable, rank))])
        return rows[:affordable], Directions.RANDOM
    face = np.array(list(product((2 * np.arange(cells) + 1) / cells - 1, repeat=rank - 1)))
    net = np.vstack([np.insert(face, axis, 1, axis=1) for axis in range(rank)])
    return net / np.linalg.norm(net, axis=1, keepdims=True), Directions.NET


def sweeps(vectors: Floats, rows: Floats) -> Iterator[Indices]:
    """Yield the vertices in order along each direction, and then in reverse."""
    for row in rows:
        order = (vectors @ row).argsort(kind="stable").astype(np.int32)
        yield order
        yield order[::-1].copy()
