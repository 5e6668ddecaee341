"""Mending the last solution after a small change, in one call of a kernel.

On a sparsifier a step takes microseconds, so setting up the general solver would cost more than
the few steps that are needed.
"""

import numpy as np

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.types import Csr, Floats
from cheeger.linalg.laplacian import multiply

_MOST_STEPS, _MOST_ENTRIES, _MOST_COLUMNS = 100, 1_000_000, 3


def refined(csr: Csr, shift: Floats, b: Floats, start: Floats, tol: float) -> Floats | None:
    """Solve (L + diag(shift))x = b to the relative residual `tol`, or soon give up."""
    if len(csr.indices) > _MOST_ENTRIES or b.shape[1] > _MOST_COLUMNS:
        return None
    x = start.T.copy()
    pairs = zip(np.ascontiguousarray(b.T), x, strict=True)
    return x.T if all(_descend(csr, shift, *pair, tol) for pair in pairs) else None


@kernel
def _descend(csr: Csr, shift: Floats, b: Floats, x: Floats, tol: float) -> bool:
    """Move `x` by conjugate gradients, and say whether its true residual is small."""
    n, energy = len(x), np.zeros(1)
    inverse, residual, direction, image = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    goal = tol * tol * _dot(b, b)
    if _find_residual(csr, shift, b, x, residual, energy) < goal:
        return goal < np.inf
    for v in range(n):
        diagonal = shift[v] + csr.weights[csr.indptr[v] : csr.indptr[v + 1]].sum()
        inverse[v] = 1 / diagonal if diagonal > 0 else 0
    last = np.inf
    for _ in range(_MOST_STEPS):
        for v in range(n):
            image[v] = inverse[v] * residual[v]
        size = _dot(image, residual)
        for v in range(n):
            direction[v] = image[v] + size / last * direction[v]
        multiply(csr, shift, direction, image, energy, 0, n)
        if not (size > 0 and energy[0] > 0):
            break
        length, last = size / energy[0], size
        for v in range(n):
            x[v] += length * direction[v]
            residual[v] -= length * image[v]
        if _dot(residual, residual) < 0.9 * goal:
            break
    return _find_residual(csr, shift, b, x, residual, energy) < goal < np.inf


@kernel
def _find_residual(
    csr: Csr, shift: Floats, b: Floats, x: Floats, residual: Floats, energy: Floats
) -> float:
    multiply(csr, shift, x, residual, energy, 0, len(x))
    for v in range(len(x)):
        residual[v] = b[v] - residual[v]
    return _dot(residual, residual)


@vector_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for v in range(len(first)):
        total += first[v] * second[v]
    return total
