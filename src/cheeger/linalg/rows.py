"""Dense algebra on a few long vectors, kept in rows, over one range of their columns.

These passes are bound by memory, so each does all that it can with a tile while it is in cache.
Columns are counted in unsigned integers, which lets the compiler use vector instructions.
"""

import numpy as np

from cheeger.core.kernel import vector_kernel
from cheeger.core.types import Floats

TILE = 512


@vector_kernel
def combine(mix: Floats, rows: Floats, target: Floats, tile: Floats, first: int, stop: int) -> None:
    """Set the first rows of `target`, which may be `rows` itself, to ``mix @ rows``.

    `mix` is padded with zeros to a multiple of four columns, and the rows they meet are finite.
    """
    for start in range(first, stop, TILE):
        offset, width = np.uint64(start), np.uint64(min(TILE, stop - start))
        for i in range(len(mix)):
            for t in range(width):
                tile[i, t] = 0.0
            for j in range(0, mix.shape[1], 4):
                a, b, c, d = mix[i, j], mix[i, j + 1], mix[i, j + 2], mix[i, j + 3]
                for t in range(width):
                    v = offset + t
                    tile[i, t] += (
                        a * rows[j, v]
                        + b * rows[j + 1, v]
                        + c * rows[j + 2, v]
                        + d * rows[j + 3, v]
                    )
        for i in range(len(mix)):
            for t in range(width):
                target[i, offset + t] = tile[i, t]


def padded(mix: Floats) -> Floats:
    """Return the transpose of `mix` as `combine` takes it."""
    transposed = np.zeros((mix.shape[1], -(-len(mix) // 4) * 4))
    transposed[:, : len(mix)] = mix.T
    return transposed


@vector_kernel
def add_products(
    rows: Floats, images: Floats, masses: Floats, products: Floats, first: int, stop: int
) -> None:
    """Multiply every row by the last few: by their `images`, and by themselves times `masses`."""
    new = len(rows) - len(images)
    for start in range(first, stop, TILE):
        begin, end = np.uint64(start), np.uint64(min(start + TILE, stop))
        for i in range(len(images)):
            for j in range(new + i + 1):
                energy = mass = 0.0
                for v in range(begin, end):
                    energy += rows[j, v] * images[i, v]
                    mass += rows[j, v] * rows[new + i, v] * masses[v]
                products[0, i, j] += energy
                products[1, i, j] += mass


@vector_kernel
def finish_residuals(
    x: Floats,
    values: Floats,
    masses: Floats,
    degrees: Floats,
    residuals: Floats,
    sizes: Floats,
    first: int,
    stop: int,
) -> None:
    """Turn each row of `residuals` from Lx into Lx − λMx, and set `sizes` to xᵀDx."""
    for i in range(len(values)):
        value, total = values[i], 0.0
        for v in range(np.uint64(first), np.uint64(stop)):
            residuals[i, v] -= value * masses[v] * x[i, v]
            total += degrees[v] * x[i, v] * x[i, v]
        sizes[i] = total
