"""Simulated annealing for a set of columns that violates few checks.

A hyperedge costs nothing when two of its columns cross together, so the weak sets of a check matrix
lie far apart, behind barriers that a tabu search does not cross.
"""

import math

import numpy as np

from cheeger.core.checks import CheckGraph, CheckRows
from cheeger.core.congruential import next_random
from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Mask

_HOT, _COLD = 0.25, 0.06  # times the mean weight of a column: from nearly disordered to frozen
_SWEEPS_PER_COLUMN = 10  # in one run, before it starts afresh


def anneal_columns(checks: CheckGraph, masses: Floats, sweeps: int, seed: int) -> Mask:
    """Return the best light set that so many sweeps over the columns meet, or the empty set."""
    n, best = len(masses), np.zeros(len(masses), np.bool_)
    run = np.linspace(_HOT, _COLD, min(sweeps, _SWEEPS_PER_COLUMN * n)) * checks.degrees.mean()
    temperatures, columns = np.resize(run, sweeps), checks.rows.transposed(n)
    _anneal(checks.rows, columns, masses, checks.symmetric, temperatures, seed % 2**62, best)
    return best


@kernel
def _anneal(
    rows: CheckRows,
    columns: CheckRows,
    masses: Floats,
    symmetric: bool,
    temperatures: Floats,
    seed: int,
    best: Mask,
) -> None:
    """Lower cost − ratio · (the lighter side's mass), for the least ratio so far, by Metropolis."""
    n, total, least = len(masses), 0.0, math.inf
    side, odd, gains = np.zeros(n, np.bool_), np.zeros(len(rows.indptr), np.bool_), np.zeros(n)
    for v in range(n):
        total += masses[v]
        gains[v] = columns.indptr[v + 1] - columns.indptr[v]
    cost = mass = price = 0.0
    for temperature in temperatures:
        for v in range(n):
            seed = next_random(seed)
            moved = mass - masses[v] if side[v] else mass + masses[v]
            light = min(moved, total - moved)
            rise = (gains[v] - price * (light - min(mass, total - mass))) / temperature
            # Until a set has a ratio there is no price, and every move is taken.
            if least < math.inf and rise > 0 and (rise > 10 or seed > 2**62 * math.exp(-rise)):
                continue
            cost, mass, side[v] = cost + gains[v], moved, not side[v]
            for row in columns.indices[columns.indptr[v] : columns.indptr[v + 1]]:
                odd[row] = not odd[row]
                for entry in range(rows.indptr[row], rows.indptr[row + 1]):
                    gains[rows.indices[entry]] += -2 if odd[row] else 2
            if light > total * 1e-14 and cost < least * light and (symmetric or mass == light):
                least = price = cost / light
                for u in range(n):
                    best[u] = side[u]
