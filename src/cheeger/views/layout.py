"""Where to draw the vertices of a small graph."""

import math

import numpy as np

from cheeger.core.types import Floats

_ROUNDS = 80


def place(lengths: Floats) -> Floats:
    """Return points whose distances follow the paths in a matrix of edge lengths (0: no edge).

    Each component is laid out alone, and they are set in rows, largest first.
    """
    from scipy.sparse.csgraph import connected_components, shortest_path

    distances = shortest_path(lengths, directed=False)
    count, component = connected_components(lengths, directed=False)
    pieces = sorted((np.flatnonzero(component == c) for c in range(count)), key=len, reverse=True)
    points, gap = np.zeros((len(lengths), 2)), float(lengths.max(initial=1)) / 2
    for piece in pieces:
        points[piece] = _least_stress(distances[np.ix_(piece, piece)])
    extents = [points[piece].max(axis=0) + gap for piece in pieces]
    width = max(1.2 * math.sqrt(sum(extent.prod() for extent in extents)), extents[0][0])
    left = top = height = 0.0
    for piece, (across, down) in zip(pieces, extents, strict=True):
        if left + across > width:
            left, top, height = 0.0, top + height, 0.0
        points[piece] += (left, top)
        left, height = left + across, max(height, down)
    return points * (1, -1)


def _least_stress(distances: Floats) -> Floats:
    """Majorise stress from classical scaling (Gansner, Koren and North, 2004)."""
    n = len(distances)
    if n == 1:
        return np.zeros((1, 2))
    centred = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centred @ distances**2 @ centred / 2)
    points = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0))
    points += np.random.default_rng(0).normal(scale=0.05, size=(n, 2))  # parts twins
    weights = np.divide(1, distances**2, out=np.zeros((n, n)), where=distances > 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / n)
    for _ in range(_ROUNDS):
        plane = points @ (1, 1j)
        pulls = weights * distances / np.abs(plane[:, None] - plane).clip(1e-9)
        points = inverse @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    return points - points.min(axis=0)
