"""Laplacian-regularised estimation."""

from typing import Any

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.types import Floats, Indices
from cheeger.learning.faint import reached_from
from cheeger.learning.regularised import Domain, Regulariser
from cheeger.learning.results import Smoothed
from cheeger.sparsifiers.goal import number_from


def smooth_on(
    domain: Domain, y: Any, strength: float, tol: float, regulariser: Regulariser
) -> Smoothed:
    """Smooth the user's signal. See `smooth`."""
    strength = number_from(0, strength, "strength")
    places, given = _signal(domain, y)
    observed, block = np.zeros(domain.n, np.bool_), np.zeros((domain.n, *given.shape[1:]))
    observed[places], block[places] = True, given
    if np.count_nonzero(observed) < len(places):
        raise InputError("a vertex is given two values")
    columns = block if block.ndim == 2 else block[:, None]
    beta, bound = regulariser.solve(domain, observed, columns, strength, tol)
    values, given = beta.reshape(block.shape)[domain.places], block[domain.places]
    if len(places) < len(domain.labels):
        reached = reached_from(observed, domain.csr) if strength else observed
        values[~reached[domain.places]] = np.nan
        given[~observed[domain.places]] = np.nan
    return Smoothed(
        values=values,
        observed=given,
        strength=strength,
        bound=bound,
        epsilon=domain.epsilon,
        guarantee=domain.guarantee,
        vertices=domain.labels,
    )


def _signal(domain: Domain, y: Any) -> tuple[Indices, Floats]:
    """Return the vertices that have a value, and the values."""
    places = domain.places
    if hasattr(y, "items") and getattr(y, "ndim", 1) == 1:  # a mapping, or a pandas series
        pairs = list(y.items())
        places = np.array([domain.place(vertex) for vertex, _ in pairs], np.int32)
        y = [value for _, value in pairs]
    try:
        values = np.asarray(y, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "y must hold numbers: one for each vertex, or equal rows of them"
        ) from None
    if values.ndim not in (1, 2) or len(values) != len(places) or 0 in values.shape[1:]:
        raise InputError(f"y needs a row for each of {len(places):,} vertices, not {values.shape}")
    if not (abs(values) < 1e200).all():
        raise InputError("y must be finite; to leave vertices without a value, give a mapping")
    return places, values
