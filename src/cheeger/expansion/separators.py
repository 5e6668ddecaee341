"""Sets with few outside neighbours in large graphs: take out a separator, and gather the pieces."""

from collections.abc import Iterator

import numpy as np

from cheeger.core.adjacency import components, induced, row_of_entries
from cheeger.core.types import Mask
from cheeger.expansion.problem import Problem

_HUBS = 4


def separated_sets(problem: Problem, side: Mask) -> Iterator[Mask]:
    """Yield sets behind the ends of a cut's edges, and behind the vertices of highest degree."""
    csr = problem.csr
    rows = row_of_entries(csr)
    crossing = side[rows] & ~side[csr.indices]
    inner, outer = rows[crossing], csr.indices[crossing]
    load = np.bincount(np.concatenate([inner, outer]), minlength=len(side))
    busier = np.where(load[inner] > load[outer], inner, outer)
    hubs = np.argsort(-np.diff(csr.indptr), kind="stable")[:_HUBS]
    for separator in (inner, outer, busier, *hubs[:, None]):
        kept = np.ones(len(side), np.bool_)
        kept[separator] = False
        yield _gather(problem, kept)


def _gather(problem: Problem, kept: Mask) -> Mask:
    """Join components of the kept vertices, the heaviest first, up to half of the mass."""
    vertices = np.flatnonzero(kept).astype(np.int32)
    count, component = components(induced(problem.csr, vertices))
    masses = np.bincount(component, problem.masses[vertices], count)
    taken, room = np.zeros(count, np.bool_), float(problem.total_mass) / 2
    for piece in np.argsort(-masses, kind="stable").tolist():
        if masses[piece] <= room:
            taken[piece], room = True, room - masses[piece]
    side = np.zeros_like(kept)
    side[vertices] = taken[component]
    return side
