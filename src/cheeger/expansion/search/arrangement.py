"""An order of the vertices in which few rows are open at once, by simulated annealing.

It lowers the sum over the rows of weight times span: the minimum linear arrangement. Each step
takes one vertex out, and puts it back at a place drawn by Boltzmann's weights.
"""

import math

import numpy as np

from cheeger.core.checks import CheckRows
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices

_SWEEPS = 400  # steps for each vertex: more give a slightly better order, later


def arrange(n: int, rows: CheckRows, weights: Floats, run: Run) -> Indices:
    """Return 0..n-1 in a better order, for rows that are given in those numbers."""
    place, random = np.arange(n, dtype=np.int32), run.random()
    columns = rows.transposed(n)
    first, last = rows.indices[rows.indptr[:-1]], rows.indices[rows.indptr[1:] - 1]
    changes = np.bincount(first + 1, weights, n + 1) - np.bincount(last + 1, weights, n + 1)
    widths = changes.cumsum(dtype=np.float64)
    for sweep in range(_SWEEPS):
        if run.expired:
            break
        temperature = widths.mean() * (1 - sweep / _SWEEPS)
        _sweep(rows, columns, weights, place, widths, temperature, random.random(n))
    return place.argsort().astype(np.int32)


@kernel
def _sweep(
    rows: CheckRows,
    columns: CheckRows,
    weights: Floats,
    place: Indices,
    widths: Floats,
    temperature: float,
    draws: Floats,
) -> None:
    """Move each vertex once. ``widths[k]`` is the weight of the rows that span the place k − ½."""
    n = len(place)
    gains, without, costs = np.zeros(n + 1), np.zeros(n), np.zeros(n)
    for v in range(n):
        # For the first k of the other vertices: their width, and what v would add to it.
        old = place[v]
        for u in range(n):
            place[u] -= place[u] > old
            gains[u] = 0
        for row in columns.indices[columns.indptr[v] : columns.indptr[v + 1]]:
            first, last = n, -1
            for u in rows.indices[rows.indptr[row] : rows.indptr[row + 1]]:
                if u != v:
                    first, last = min(first, place[u]), max(last, place[u])
            if last >= 0:
                gains[0] += weights[row]
                gains[first + 1] -= weights[row]
                gains[last + 1] -= weights[row]
        without[0] = costs[0] = least = 0.0
        for k in range(1, n):
            gains[k] += gains[k - 1]
            without[k] = widths[k] if k <= old else widths[k + 1] - gains[k]
            costs[k] = costs[k - 1] + without[k] - without[k - 1] - gains[k - 1]
            least = min(least, costs[k])

        total = 0.0
        for k in range(n):
            above = (costs[k] - least) / temperature
            total += math.exp(-above) if above < 10 else 0.0
            costs[k] = total
        new = 0
        while new < n - 1 and costs[new] <= draws[v] * total:
            new += 1
        for k in range(n):
            place[k] += place[k] >= new
            widths[k] = without[k] if k <= new else without[k - 1] + gains[k - 1]
        place[v] = new
