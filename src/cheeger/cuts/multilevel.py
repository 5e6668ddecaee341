"""Multilevel bisection: contract a graph until it is tiny, cut it, and refine on the way back."""

from collections.abc import Sequence

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.core.widening import unsigned
from cheeger.cuts.coarsening import Level, project
from cheeger.cuts.moves import ScoredCut, improve_by_moves

# Each search draws its coarsest size and its slack, since each choice favours some shapes of cut.
_COARSEST = (16, 48, 48, 300)
_STARTS = 4
_RUN = 256  # vertices are shuffled only within runs of this length, to keep them in the cache
_SLACKS = (0.0, 0.003, 0.01, 0.03, 0.1)  # of the mass: what a side may lack on the coarsest level


def multilevel_cut(
    csr: Csr,
    masses: Floats,
    random: np.random.Generator,
    least_mass: float = 0.0,
    parents: Sequence[Mask] | None = None,
    run: Run | None = None,
) -> Mask | None:
    """Return the side of `multilevel_search`, or None if the time ends too soon."""
    cut = multilevel_search(csr, masses, random, least_mass, parents or (), run)
    return None if cut is None else cut.side


def multilevel_search(
    csr: Csr,
    masses: Floats,
    random: np.random.Generator,
    least_mass: float,
    parents: Sequence[Mask],
    run: Run | None,
) -> ScoredCut | None:
    """Return a good cut, for the objective of `improve_by_moves`; None if the time ends too soon.

    Parameters
    ----------
    parents
        Cuts whose edges are not contracted. The search starts from the first, and so can take the
        best stretches of each.
    """
    labels = np.zeros(len(masses), np.int32)
    for bit, parent in enumerate(parents):
        labels |= parent << np.int32(bit)
    total, sizes = masses.sum(), np.ones(len(masses))
    coarsest = _COARSEST[random.integers(len(_COARSEST))]
    level, finer = Level(csr, masses), []
    while (n := level.size) > coarsest:
        if run is not None and run.expired:
            return None
        group, totals = np.full(n, -1, np.int32), np.empty((n, 2))
        noise, visits = random.random(n), np.arange(n, dtype=np.int32)
        count = _group(*level, sizes, labels, noise, visits, 2 * total / coarsest, group, totals)
        if count > 0.95 * n:
            break
        finer.append((level, group))
        level, labels = level.coarsened(group), project(labels, group, count)
        sizes = np.bincount(group, sizes).astype(np.float64)
    slack, seed = total * _SLACKS[random.integers(len(_SLACKS))], int(random.integers(2**20))

    def refine(level: Level, side: Mask, depth: int) -> ScoredCut:
        lacking = max(level.volumes.max() / 2, slack * depth / len(finer)) if depth else 0.0
        return improve_by_moves(*level, side, max(least_mass - lacking, least_mass / 2), run, seed)

    starts = [labels & 1 > 0]
    if not parents:
        seeds = level.volumes.cumsum().searchsorted(total * random.random(_STARTS))
        starts = [np.arange(level.size) == first for first in seeds]
    cut = min((refine(level, side, len(finer)) for side in starts), key=lambda cut: cut.score)
    while finer:
        level, group = finer.pop()
        cut = refine(level, cut.side[group], len(finer))
    return cut


@kernel
def _group(
    csr: Csr,
    masses: Floats,
    sizes: Floats,
    labels: Indices,
    noise: Floats,
    visits: Indices,
    heaviest: float,
    group: Indices,
    totals: Floats,
) -> int:
    """Join each lone vertex to the neighbour with the most weight for its group's size.

    `totals` holds the mass and the size of each group. Return the number of groups.
    """
    for v in range(len(visits)):
        other = v - int(noise[v] * (v % _RUN + 1))
        visits[v], visits[other] = visits[other], visits[v]
    count, isolated = 0, -1
    for v in visits:
        if group[v] >= 0:
            continue
        partner, best, room = v, 0.0, heaviest - masses[v]
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            u = unsigned(csr.indices[entry])
            mass, size = masses[u], sizes[u] * (1 + 0.3 * noise[u])
            if group[u] >= 0:
                mass, size = totals[unsigned(group[u]), 0], 2.3 * totals[unsigned(group[u]), 1]
            if csr.weights[entry] > best * size and labels[u] == labels[v] and mass <= room:
                partner, best = u, csr.weights[entry] / size
        if csr.indptr[v] == csr.indptr[v + 1]:  # vertices without edges pair with each other
            if isolated >= 0 and labels[isolated] == labels[v] and masses[isolated] <= room:
                partner = isolated
            isolated = v if partner == v else -1
        if group[partner] < 0:
            group[partner] = count
            totals[count, 0], totals[count, 1] = masses[partner], sizes[partner]
            count += 1
        if partner != v:
            group[v] = group[partner]
            totals[group[v], 0] += masses[v]
            totals[group[v], 1] += sizes[v]
    return count
