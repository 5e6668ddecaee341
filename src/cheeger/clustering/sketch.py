"""A sketch of the approximate p-resistance, with a few numbers for each vertex.

The approximation is an ℓ_q distance, to the power q, between vectors with one entry for each
edge. A projection on q-stable noise has that distance as its scale (Indyk), and is the solution of
one Laplacian system. Such noise exists only for q ≤ 2, which is p ≥ 2.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import to_pairs
from cheeger.core.kernel import vector_kernel
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats
from cheeger.linalg.panels import WIDTH
from cheeger.linalg.solver import LaplacianSolver
from cheeger.proofs.random_currents import random_currents

_TOLERANCE = 1e-5  # the tails are so heavy that a few draws make up the norm of a column
_FACTORS = 32  # so many gaps multiply without leaving the range of floats
_CHEAP_ROWS, _ROWS_AT_ONCE = 1 << 19, 1 << 14  # of noise


def stable_noise(q: float, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float32]:
    """Draw numbers with characteristic function exp(−|t|^q) (Chambers, Mallows and Stuck).

    Single precision is far faster. Each cosine is taken as a sine, which stays above 0.
    """
    right_angles = 2 * rng.random(shape, np.float32) - 1 + 2.0**-24  # exact, and inside (−1, 1)
    waits, right = rng.standard_exponential(shape, np.float32), math.pi / 2
    cosine, slower = (np.sin(right * (1 - rate * np.abs(right_angles))) for rate in (1, q - 1))
    noise = np.sin(q * right * right_angles) / cosine ** (1 / q) * (waits / slower) ** (1 - 1 / q)
    return noise.astype(np.float32, copy=False)


def sketch(csr: Csr, p: float, columns: int, rng: np.random.Generator, run: Run) -> Floats:
    """Return `columns` numbers for each vertex. Rows of different components do not compare.

    Drawing noise costs as much as solving, so on a large graph the columns share one table of it.
    """
    q, (low, high, weights), pacer = p / (p - 1), to_pairs(csr), Pacer(run)
    noise = np.empty((max(len(low), min(len(low) * -(-columns // WIDTH), _CHEAP_ROWS)), WIDTH))
    blocks = np.array_split(noise, 1 + len(noise) // _ROWS_AT_ONCE)

    def draw(task: tuple[Floats, np.random.Generator]) -> None:
        block, stream = task
        pacer.spend(10 * block.size)
        block[:] = stable_noise(q, block.shape, stream)

    run.map(draw, zip(blocks, rng.spawn(len(blocks)), strict=True))
    n, scales = len(csr.indptr) - 1, weights ** (1 / q)
    supplies = random_currents(n, low, high, scales, columns, rng, run, noise)
    del noise, blocks  # before the solve needs the memory
    return LaplacianSolver(csr, run=run).solve(supplies, _TOLERANCE)


def estimates(first: Floats, second: Floats, p: float, run: Run) -> Floats:
    """Estimate the distance from each row of one sketch to each of another, on either side of it.

    The geometric mean of |stable noise|^q is exp(γ(1 − q)), with γ Euler's constant.
    """
    q, logarithms = p / (p - 1), np.empty((len(first), len(second)))
    step = 1 + len(first) // run.threads
    parts = [slice(at, at + step) for at in range(0, len(first), step)]
    run.map(lambda part: _log_gaps(first[part], second, logarithms[part]), parts)
    return np.exp(q / first.shape[1] * logarithms - np.euler_gamma * (1 - q))


@vector_kernel
def _log_gaps(first: Floats, second: Floats, logarithms: Floats) -> None:
    for i in range(len(first)):
        for j in range(len(second)):
            total = 0.0
            for start in range(0, first.shape[1], _FACTORS):
                product = 1.0
                for column in range(
                    np.uint64(start), np.uint64(min(start + _FACTORS, first.shape[1]))
                ):
                    product *= first[i, column] - second[j, column]
                total += math.log(abs(product))
            logarithms[i, j] = total
