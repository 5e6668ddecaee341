"""The tightest small sets, by greedy growth from many vertices."""

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices

_LARGEST = 48
_WORK = 40_000_000  # some 50 ms
_WIDEST = 1000  # neighbours: a set with more has met a hub, and is no pocket


def pockets(csr: Csr, masses: Floats) -> list[Indices]:
    """Return short orders of vertices, whose prefixes have a low cut / mass for their size."""
    degrees, largest = row_sums(csr), min(_LARGEST, len(masses) // 2)
    seeds = np.argsort(np.diff(csr.indptr), kind="stable").astype(np.int32)
    orders, ratios = np.full((largest, largest), -1, np.int32), np.full(largest, np.inf)
    _grow_each(csr, degrees, masses, seeds, orders, ratios)
    longest = {int(order[0]): order[order >= 0] for order in orders if order[0] >= 0}
    return list(longest.values())


@kernel
def _grow_each(
    csr: Csr, degrees: Floats, masses: Floats, seeds: Indices, orders: Indices, ratios: Floats
) -> None:
    """Keep in ``orders[k]`` the set of k + 1 vertices with the least ratio met.

    `met` lists the set in its order, and then its neighbours. Only they have any `ties` to it.
    """
    ties, met, work = np.zeros(len(masses)), np.zeros(len(masses), np.int32), 0
    for seed in seeds:
        met[0], ties[seed], count = seed, 1e-300, 1
        cut = mass = 0.0
        for size in range(len(ratios)):
            if size == count or count > _WIDEST:
                break
            best, least = size, np.inf
            for at in range(size, count):
                ratio = (cut + degrees[met[at]] - 2 * ties[met[at]]) / (mass + masses[met[at]])
                if ratio < least:
                    best, least = at, ratio
            v, met[best] = met[best], met[size]
            met[size], cut, mass = v, cut + degrees[v] - 2 * ties[v], mass + masses[v]
            if least < ratios[size]:
                ratios[size] = least
                for at in range(size + 1):
                    orders[size, at] = met[at]
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                if ties[csr.indices[entry]] == 0:
                    met[count] = csr.indices[entry]
                    count += 1
                ties[csr.indices[entry]] += csr.weights[entry]
            work += count + 4 * (csr.indptr[v + 1] - csr.indptr[v])
        for at in range(count):
            ties[met[at]] = 0
        if work > _WORK:
            return
