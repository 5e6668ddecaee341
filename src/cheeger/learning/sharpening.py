"""From the Laplacian's scores to classes, when the labels are few.

With few labels the scores are flat but for spikes, so the class with the highest level takes
nearly every vertex. Less their means, they are close to Poisson learning (Calder, Cook, Thorpe and
Slepčev, ICML 2020). Rounds of diffusion and soft thresholding, as in the scheme of Merriman, Bence
and Osher, then move the borders between classes to where few edges cross.
"""

import numpy as np

from cheeger.core.adjacency import components, row_sums
from cheeger.core.types import Csr, Floats, Indices
from cheeger.linalg.diffusion import RandomWalk

_ROUNDS, _STEPS = 3, 3  # more of either smooths borders further, and wears small classes away
_SHARPNESS = 14  # of the threshold on the neighbours' classes
_TRUST = 1.5  # in the scores, against the neighbours


def class_probabilities(csr: Csr, given: Indices, scores: Floats) -> Floats:
    """Return a row for each vertex that sums to 1, or to 0 if no label reaches it."""
    labelled, (count, component) = np.flatnonzero(given >= 0), components(csr)
    present = np.zeros((count, scores.shape[1]), np.bool_)
    present[component[labelled], given[labelled]] = True
    reached, degrees = np.asarray(present.any(axis=1))[component], row_sums(csr)
    volumes = np.bincount(component, degrees, count)
    shares = degrees / np.where(volumes > 0, volumes, 1)[component]
    means = np.array([np.bincount(component, shares * column, count) for column in scores.T])
    # Rows are classes here, since NumPy is slow along short rows.
    centred = np.ascontiguousarray(scores.T) - means.take(component, axis=1)
    field = centred / max(float(np.median(centred.max(axis=0)[reached])), 1e-300)
    absent = np.where(present.T, 0, -1e9).take(component, axis=1)
    walk, prior = RandomWalk(csr, 1.25 * degrees), _TRUST * field.clip(-3, 3) + absent

    def diffused(logits: Floats) -> Floats:
        weights = np.exp(logits - logits.max(axis=0))
        weights[:, labelled] = np.arange(len(weights))[:, None] == given[labelled]
        return walk.average((weights / weights.sum(axis=0)).T, _STEPS).T.copy()

    around = soft = diffused(2 * field.clip(-1e6, 1e6) + absent)
    for _ in range(_ROUNDS - 1):
        around = diffused(_SHARPNESS * around + prior)
    logits = _SHARPNESS * around + prior
    # The rounds end nearly certain everywhere, so the first, soft one sets the temperature.
    weights = np.exp((logits - logits.max(axis=0)) * (soft.max(axis=0) ** 2 / 4))
    weights[:, labelled] = np.arange(len(weights))[:, None] == given[labelled]
    return (weights / weights.sum(axis=0) * reached).T
