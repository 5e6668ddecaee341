"""Simulated annealing, for cuts so large that contraction cannot tell where they lie."""

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Integers, Mask
from cheeger.core.widening import unsigned
from cheeger.cuts.moves import rises_of

_TEMPERATURES, _SWEEPS = 20, 16  # at each: slower cooling ends lower
_HOTTEST = (0.5, 3.0)  # of a vertex's typical pull: from keeping a cut's shape to melting it
_COLDEST = 0.2  # of the mean weight
_STIFFNESS = 0.1  # of the temperature: the cost of lacking one vertex, which grows as the square


def anneal(
    csr: Csr,
    masses: Floats,
    side: Mask,
    least_mass: float,
    random: np.random.Generator,
    run: Run | None,
) -> Mask:
    """Heat a cut and let it cool, with a penalty on a side below `least_mass` (Johnson et al.)."""
    n, side, rises, weight = len(side), side.copy(), rises_of(csr, side), csr.weights.mean()
    pull = weight * np.sqrt(np.square(csr.weights / weight).sum() / n)
    hottest = pull * np.exp(random.uniform(*np.log(_HOTTEST)))
    noise, unit = random.exponential(size=2 * n + 1024), masses[masses > 0].mean()
    for temperature in np.geomspace(hottest, _COLDEST * weight, _TEMPERATURES):
        if run is not None and run.expired:
            break
        shifts = random.integers(n + 1024, size=_SWEEPS)
        _sweep(csr, masses / unit, side, rises, least_mass / unit, temperature, noise, shifts)
    return side


@kernel
def _sweep(
    csr: Csr,
    masses: Floats,
    side: Mask,
    rises: Floats,
    least_mass: float,
    temperature: float,
    noise: Floats,
    shifts: Integers,
) -> None:
    """For each shift of the noise, move each vertex whose cost is below its noise (Metropolis)."""
    inside = total = 0.0
    for v in range(len(side)):
        inside, total = inside + masses[v] * side[v], total + masses[v]
    penalty = _STIFFNESS * max(least_mass - min(inside, total - inside), 0.0) ** 2
    for shift in shifts:
        for v in range(len(side)):
            allowed = noise[unsigned(v + shift)] + penalty
            if rises[v] >= temperature * allowed:
                continue
            moved = inside - masses[v] if side[v] else inside + masses[v]
            after = _STIFFNESS * max(least_mass - min(moved, total - moved), 0.0) ** 2
            if rises[v] < temperature * (allowed - after):
                side[v], rises[v], inside, penalty = not side[v], -rises[v], moved, after
                for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
                    u = unsigned(csr.indices[entry])
                    rises[u] += csr.weights[entry] * (4 * (side[u] == side[v]) - 2)
