"""A sketch of the approximate p-resistance, with a few numbers for each vertex.

The approximation is an ℓ_q distance, to the power q, between vectors with one entry for each
edge. A projection on q-stable noise has that distance as its scale (Indyk), and is the solution of
one Laplacian system. Such noise exists only for q ≤ 2, which is p ≥ 2.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cheeger.clustering.job import Job
from cheeger.clustering.operators import Incidence
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Pacer
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats
from cheeger.linalg import lanes
from cheeger.linalg.lanes import WIDTH, load, store
from cheeger.linalg.solver import LaplacianSolver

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


def sketch(job: Job, p: float, columns: int) -> Floats:
    """Return `columns` numbers for each vertex. Rows of different components do not compare."""
    supplies = _supplies(job, p / (p - 1), columns)
    solver = LaplacianSolver(job.csr, seed=int(job.rng.integers(2**31)), threads=job.threads)
    return solver.solve(supplies, _TOLERANCE)


def _supplies(job: Job, q: float, columns: int) -> Floats:
    """Return what leaves each vertex when each edge carries noise, times its weight^(1/q).

    Drawing noise costs as much as solving, so on a large graph the panels share rows of it, each
    from its own start. Within a column no two edges share a draw: their flows would cancel.
    """
    edges = Incidence.of(job.csr)
    edges = edges._replace(weights=edges.weights ** (1 / q))
    m, parts, pacer = len(edges.low), lanes.panel_slices(columns), Pacer(job.run)
    noise = np.empty((max(m, min(m * len(parts), _CHEAP_ROWS)), WIDTH))
    blocks = np.array_split(noise, 1 + len(noise) // _ROWS_AT_ONCE)
    supplies = np.empty((job.n, columns))

    def draw(task: tuple[Floats, np.random.Generator]) -> None:
        block, rng = task
        pacer.spend(10 * block.size)
        block[:] = stable_noise(q, block.shape, rng)

    def fill(part: slice) -> None:
        pacer.spend(WIDTH * m)
        panel = np.zeros((job.n, WIDTH))
        _inject(edges, noise, len(noise) * part.start // columns, panel)
        supplies[:, part] = panel[:, : part.stop - part.start]

    run_tasks(draw, zip(blocks, job.rng.spawn(len(blocks)), strict=True), job.threads)
    run_tasks(fill, parts, job.threads)
    return supplies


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
def _inject(edges: Incidence, noise: Floats, row: int, panel: Floats) -> None:
    for edge in range(len(edges.low)):
        row = row + 1 if row + 1 < len(noise) else 0
        flow = edges.weights[edge] * load(noise, row)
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
