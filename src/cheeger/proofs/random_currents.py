"""Random currents along the edges, whose potentials sketch the resistances of all pairs.

References
----------
D. Spielman and N. Srivastava, Graph sparsification by effective resistances, STOC 2008.
"""

import numpy as np

from cheeger.core.kernel import vector_kernel
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Floats, Indices

_COLUMNS, _EDGES = 8, 1 << 14  # drawn at once: one cache line wide, and all within the cache


def random_currents(
    n: int,
    low: Indices,
    high: Indices,
    scales: Floats,
    columns: int,
    random: np.random.Generator,
    run: Run,
    table: Floats | None = None,
) -> Floats:
    """Return what leaves each vertex, in each column, when each edge carries its scale times noise.

    The noise is independent and Gaussian. Noise that is dear to draw may come from a `table` of 8
    columns and at least a row for each edge, which each 8 columns read from their own start.
    """
    currents, pacer, firsts = np.empty((n, columns)), Pacer(run), range(0, columns, _COLUMNS)

    def fill(task: tuple[int, np.random.Generator]) -> None:
        first, stream = task
        panel = np.zeros((n, min(_COLUMNS, columns - first)))
        for start in range(0, len(low), _EDGES):
            edges = slice(start, start + _EDGES)
            shape = (len(low[edges]), panel.shape[1])
            noise = stream.standard_normal(shape) if table is None else table
            row = 0 if table is None else (start + len(table) * first // columns) % len(table)
            _inject(low[edges], high[edges], scales[edges], noise, row, panel)
            pacer.spend(shape[0] * shape[1])
        currents[:, first : first + _COLUMNS] = panel

    run.map(fill, zip(firsts, random.spawn(len(firsts)), strict=True))
    return currents


def mean_squared_gaps(points: Floats, first: Indices, second: Indices) -> Floats:
    """Return, for each pair of rows, the mean over the columns of their squared difference."""
    means = np.empty(len(first))
    _mean_squares(points, first, second, means)
    return means


def sketch_factors(columns: int, count: int, failure: float = 1e-10) -> tuple[float, float]:
    """Return (a, b) such that a·estimate ≤ resistance ≤ b·estimate for all of `count` pairs.

    An estimate from so many `columns` is its resistance times χ²/columns. The claim fails with
    chance at most `failure`.
    """
    from scipy.special import gammainccinv, gammaincinv

    half, tail = columns / 2, failure / (2 * max(count, 1))
    return half / float(gammainccinv(half, tail)), half / float(gammaincinv(half, tail))


@vector_kernel
def _inject(
    low: Indices, high: Indices, scales: Floats, noise: Floats, row: int, panel: Floats
) -> None:
    for edge in range(len(low)):
        u, v, scale = low[edge], high[edge], scales[edge]
        for column in range(panel.shape[1]):
            flow = scale * noise[row, column]
            panel[u, column] += flow
            panel[v, column] -= flow
        row = row + 1 if row + 1 < len(noise) else 0


@vector_kernel
def _mean_squares(points: Floats, first: Indices, second: Indices, means: Floats) -> None:
    for pair in range(len(means)):
        u, v, total = first[pair], second[pair], 0.0
        for column in range(points.shape[1]):
            total += (points[u, column] - points[v, column]) ** 2
        means[pair] = total / points.shape[1]
