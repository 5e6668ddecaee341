"""Multilevel bisection: contract a graph until it is tiny, cut it, and refine on the way back."""

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.coarsening import Level
from cheeger.cuts.moves import improve_by_moves

_COARSEST = 48
_STARTS = 4
_RUN = 256  # vertices are shuffled only within runs of this length, to keep them in the cache


def multilevel_cut(
    csr: Csr,
    masses: Floats,
    random: np.random.Generator,
    least_mass: float = 0.0,
    start: Mask | None = None,
    run: Run | None = None,
) -> Mask | None:
    """Return a cut with a low cut / min(mass, rest), or None if the time ends too soon.

    Parameters
    ----------
    least_mass
        Sides lighter than this are penalised, as in `improve_by_moves`.
    start
        A cut to improve. None of its edges is contracted.
    """
    side = np.zeros(len(masses), np.bool_) if start is None else start
    sizes, heaviest = np.ones(len(masses)), 2 * masses.sum() / _COARSEST
    level, finer = Level(csr, masses), []
    while (n := level.size) > _COARSEST:
        if run is not None and run.expired:
            return None
        visits = (np.arange(n) // _RUN + random.random(n)).argsort().astype(np.int32)
        group, totals = np.full(n, -1, np.int32), np.empty((n, 2))
        own = np.column_stack([level.volumes, sizes * random.uniform(1, 1.3, n)])
        if _group(level.csr, own, side, visits, heaviest, group, totals) > 0.95 * n:
            break
        finer.append((level, group))
        level, side = level.coarsened(group), np.bincount(group, side) > 0
        sizes = np.bincount(group, sizes).astype(np.float64)
    starts = [side]
    if start is None:
        seeds = random.choice(level.size, _STARTS, p=level.volumes / level.volumes.sum())
        starts = [np.arange(level.size) == seed for seed in seeds]
    cuts = (improve_by_moves(*level, side, least_mass, run) for side in starts)
    side = min(cuts, key=lambda cut: cut.ratio).side
    for level, group in reversed(finer):
        side = side[group]
        if run is None or not run.expired:
            side = improve_by_moves(*level, side, least_mass, run).side
    return side


@kernel
def _group(
    csr: Csr,
    own: Floats,
    side: Mask,
    visits: Indices,
    heaviest: float,
    group: Indices,
    totals: Floats,
) -> int:
    """Join each lone vertex to the neighbour with the most weight for its group's size.

    `own` and `totals` hold the mass and the size of each vertex and group. Return the group count.
    """
    count = 0
    for v in visits:
        if group[v] >= 0:
            continue
        partner, best = v, 0.0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            u = csr.indices[entry]
            mass, size = own[u, 0], own[u, 1]
            if group[u] >= 0:
                mass, size = totals[group[u], 0], 2 * totals[group[u], 1]
            allowed = side[u] == side[v] and mass + own[v, 0] <= heaviest
            if allowed and csr.weights[entry] > best * size:
                partner, best = u, csr.weights[entry] / size
        if group[partner] < 0:
            group[partner], totals[count, 0], totals[count, 1] = (
                count,
                own[partner, 0],
                own[partner, 1],
            )
            count += 1
        if partner != v:
            group[v] = group[partner]
            totals[group[v], 0] += own[v, 0]
            totals[group[v], 1] += own[v, 1]
    return count
