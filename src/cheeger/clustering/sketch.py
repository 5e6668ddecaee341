"""A sketch of the approximate p-resistance, with a few numbers for each vertex.

The approximation is an ℓ_q distance, to the power q, between vectors with one entry for each
edge. A projection on q-stable noise has that distance as its scale (Indyk), and is the solution of
one Laplacian system. Such noise exists only for q ≤ 2, which is p ≥ 2.
"""

import math

import numpy as np

from cheeger.clustering.job import Job
from cheeger.clustering.operators import Incidence
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats, Integers
from cheeger.linalg import lanes
from cheeger.linalg.lanes import WIDTH, load, store
from cheeger.linalg.pacing import Pacer
from cheeger.linalg.solver import LaplacianSolver

_TOLERANCE = 1e-5
_FACTORS = 32  # so many gaps multiply without leaving the range of floats


def stable_noise(q: float, size: int, rng: np.random.Generator) -> Floats:
    """Draw numbers with characteristic function exp(−|t|^q) (Chambers, Mallows and Stuck)."""
    angles, waits = rng.uniform(-math.pi / 2, math.pi / 2, size), rng.standard_exponential(size)
    tilt = (np.cos((1 - q) * angles) / waits) ** ((1 - q) / q)
    return np.sin(q * angles) / np.cos(angles) ** (1 / q) * tilt


def sketch(job: Job, p: float, columns: int) -> Floats:
    """Return `columns` numbers for each vertex. Rows of different components do not compare."""
    edges, q = Incidence.of(job.csr), p / (p - 1)
    edges = edges._replace(weights=edges.weights ** (1 / q))
    # Drawing noise costs more than solving, so the edges pick rows from a pool of it.
    pool = stable_noise(q, WIDTH * max(len(edges.low) // 4, 1 << 12), job.rng).reshape(-1, WIDTH)
    supplies, pacer = np.empty((job.n, columns)), Pacer(job.budget)
    for part in lanes.panel_slices(columns):
        pacer.spend(WIDTH * len(edges.low))
        panel = np.zeros((job.n, WIDTH))
        _inject(edges, pool, job.rng.integers(len(pool), size=len(edges.low)), panel)
        supplies[:, part] = panel[:, : part.stop - part.start]
    solver = LaplacianSolver(job.csr, seed=int(job.rng.integers(2**31)), threads=job.threads)
    return solver.solve(supplies, _TOLERANCE)


def estimates(first: Floats, second: Floats, p: float, threads: int = 1) -> Floats:
    """Estimate the distance from each row of one sketch to each of another, on either side of it.

    The geometric mean of |stable noise|^q is exp(γ(1 − q)), with γ Euler's constant.
    """
    q, logarithms = p / (p - 1), np.empty((len(first), len(second)))
    step = 1 + len(first) // threads
    parts = [slice(at, at + step) for at in range(0, len(first), step)]
    run_tasks(lambda part: _log_gaps(first[part], second, logarithms[part]), parts, threads)
    return np.exp(q / first.shape[1] * logarithms - np.euler_gamma * (1 - q))


@kernel
def _inject(edges: Incidence, pool: Floats, picks: Integers, panel: Floats) -> None:
    for edge in range(len(picks)):
        flow = edges.weights[edge] * load(pool, picks[edge])
        store(panel, edges.low[edge], load(panel, edges.low[edge]) + flow)
        store(panel, edges.high[edge], load(panel, edges.high[edge]) - flow)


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
