"""Laplacian-regularised estimation."""

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.values import VertexValues, numbers_by_vertex
from cheeger.learning.domain import Domain
from cheeger.learning.regularised import Regulariser
from cheeger.learning.rescaling import reached_from
from cheeger.learning.results import Smoothed, smoothing_system
from cheeger.sparsifiers.goal import number_from


def smooth_on(
    domain: Domain, y: VertexValues, strength: float, tol: float, regulariser: Regulariser
) -> Smoothed:
    """Smooth the user's signal. See `smooth`."""
    strength = number_from(0, strength, "strength")
    if np.ma.isMaskedArray(y):
        y = np.ma.filled(np.ma.array(y, np.float64), np.nan)
    if 0 in (given := numbers_by_vertex(domain.listing(), y, "y", np.nan)).shape[1:]:
        raise InputError("y has no columns")
    system = smoothing_system(domain.csr, domain.places, given, strength)
    if not (abs(system.y) < 1e200).all():
        raise InputError("y must be finite, or else NaN in the whole row of a vertex with no value")
    beta, bound = regulariser.solve(system, tol, domain.epsilon)
    values = beta[domain.places].reshape(given.shape)
    if np.count_nonzero(system.observed) < len(given):
        reached = reached_from(system.observed, domain.csr) if strength else system.observed
        values[~reached[domain.places]] = np.nan
    return Smoothed(
        values=values, observed=given, strength=strength, bound=bound, **domain.fields()
    )
