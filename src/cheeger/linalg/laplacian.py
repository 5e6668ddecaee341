"""The Laplacian L = D − A of a graph: as a matrix, and as an operator."""

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import power_of_two
from cheeger.core.types import Csr, Floats
from cheeger.linalg import panels
from cheeger.linalg.panels import load, store, zero


def apply_laplacian(csr: Csr, x: Floats) -> Floats:
    """Return Lx for a vector or an (n, k) block."""
    block = as_block(x, len(csr.indptr) - 1, "x")
    product, no_shift = np.empty(block.shape), np.zeros(len(block))
    for panel, image in panels.by_panels(block.T, product.T):
        multiply(csr, no_shift, panel, image, panels.one_row(panel), 0, len(panel))
    return product.reshape(np.shape(x))


def magnified(csr: Csr, largest: float = 0.0) -> tuple[Csr, float]:
    """Return the graph in a unit in which its squares do not underflow, and that exact unit.

    The unit is 1 unless every weight, and `largest`, is tiny.
    """
    largest = max(largest, csr.weights.max(initial=0))
    if not 0 < largest < 1e-30:
        return csr, 1.0
    unit = power_of_two(largest)
    return csr._replace(weights=csr.weights / unit), unit


def compact(csr: Csr) -> Csr:
    """Return the graph as `multiply` reads it fastest."""
    weights = csr.weights
    return csr._replace(weights=weights[:1]) if (weights == weights[:1]).all() else csr


def as_block(x: Floats, n: int, name: str) -> Floats:
    """View a vector or block with one row for each of n vertices as an (n, k) block."""
    x = np.asarray(x, np.float64)
    if x.ndim not in (1, 2) or len(x) != n:
        raise InputError(f"{name} needs one row for each of {n:,} vertices, not shape {x.shape}")
    return x[:, None] if x.ndim == 1 else x


@kernel
def multiply(
    csr: Csr, shift: Floats, x: Floats, image: Floats, energy: Floats, first: int, stop: int
) -> None:
    """Set some rows of `image` to (L + diag(shift))x, and `energy` to their part of xᵀ·image.

    It sums flows w·(x_v − x_u), which stay accurate where d·x_v − Σ w·x_u would cancel. If all
    weights are equal, `csr.weights` may hold just one, which spares most of the memory traffic.
    """
    indptr, indices, weights = csr
    mask = -1 if len(weights) > 1 else 0
    total, entry = zero(x), np.int64(load(indptr, first))
    for v in range(first, stop):
        here = load(x, v)
        outflow = load(shift, v) * here
        end = load(indptr, v + 1)
        while entry < end:
            outflow += load(weights, entry & mask) * (here - load(x, load(indices, entry)))
            entry += 1
        store(image, v, outflow)
        total += here * outflow
    store(energy, 0, total)
