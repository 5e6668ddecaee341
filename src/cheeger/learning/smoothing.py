"""Laplacian-regularised estimation."""

import numpy as np

from cheeger.core.errors import InputError, number_from
from cheeger.core.types import Floats
from cheeger.io.values import VertexValues, numbers_by_vertex
from cheeger.learning.domain import Domain
from cheeger.learning.regularised import Regulariser
from cheeger.learning.rescaling import reached_from
from cheeger.learning.results import Smoothed, smoothing_system
from cheeger.learning.strength import choose_strength
from cheeger.linalg.eigen import energies
from cheeger.proofs.stability import RegularisedSystem

_MUCH_THE_SAME = 0.15  # the error is flat near the best strength, and choosing takes many solves


class Smoother(Regulariser):
    """Keeps the strength that it chose, while the graph and the values stay much the same."""

    _chosen: tuple[Floats, float] | None = None

    def strength_for(self, system: RegularisedSystem) -> float:
        """Return the strength to use. The system's own is ignored."""
        csr, observed, y, _ = system
        gaps = np.diff(csr.indptr)[~observed].any()
        with np.errstate(all="ignore"):
            scaled = y / max(abs(y).max(), 1e-300)
            roughness = energies(csr, scaled).sum() ** 0.5 * abs(y).max()
            traits = np.array([observed.sum(), gaps, csr.weights.sum(), roughness])
        if self._chosen is None or not np.allclose(traits, self._chosen[0], _MUCH_THE_SAME, 0):
            self._chosen = traits, choose_strength(system, self.run)
        return self._chosen[1]


def smooth_on(
    domain: Domain, y: VertexValues, strength: float | str, tol: float, smoother: Smoother
) -> Smoothed:
    """Smooth the user's signal. See `smooth`."""
    choosing = isinstance(strength, str) and strength.lower() == "auto"
    strength = 0.0 if choosing else number_from(0, strength, "strength")
    if np.ma.isMaskedArray(y):
        y = np.ma.filled(np.ma.array(y, np.float64), np.nan)
    if 0 in (given := numbers_by_vertex(domain.listing(), y, "y", np.nan)).shape[1:]:
        raise InputError("y has no columns")
    system = smoothing_system(domain.csr, domain.places, given, strength)
    if not (abs(system.y) < 1e200).all():
        raise InputError("y must be finite, or else NaN in the whole row of a vertex with no value")
    if choosing:
        system = system._replace(penalty=(strength := smoother.strength_for(system)))
    beta, bound = smoother.solve(system, tol, domain.epsilon)
    values = beta[domain.places].reshape(given.shape)
    if np.count_nonzero(system.observed) < len(given):
        reached = reached_from(system.observed, domain.csr) if strength else system.observed
        values[~reached[domain.places]] = np.nan
    return Smoothed(
        values=values, observed=given, strength=strength, bound=bound, **domain.fields()
    )
