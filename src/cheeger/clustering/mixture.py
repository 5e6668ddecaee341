"""A mixture of Student distributions, which places the borders between round clusters best.

A cut follows the chance gaps among the few points on a border, where a mixture uses all of them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import overlay

_FREEDOM = 6  # fewer degrees heed outliers less, and use Gaussian data less well
_STEPS, _STEPS_A_PRIOR, _SETTLED = 15, 4, 2e-3  # the last in log-likelihood for each point
_MOST_FEATURES, _MOST_CLUSTERS = 32, 100
_SAMPLE, _SAMPLE_EACH = 1000, 40
_BLOCK_ENTRIES = 1 << 18
_PRIORS = np.array([0.5, 4, 32, 256])  # the weights tried for a prior, in points for each feature


class _Mixture(NamedTuple):
    """Each cluster's centre, the inverse root of its scale, and its log-density at the centre."""

    means: Floats
    whitening: Floats
    offsets: Floats

    def log_densities(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return that of each point in each cluster, and 1 + its squared distance ÷ freedom."""
        white = self.whitening @ (columns - self.means[:, :, None])
        stretches = 1 + np.einsum("cfp,cfp->cp", white, white) / _FREEDOM
        return self.offsets[:, None] - (_FREEDOM + len(columns)) / 2 * np.log(stretches), stretches


def affordable(points: Floats, k: int) -> bool:
    """Say whether there are enough points to fit k covariances, and few enough of those."""
    n, width = points.shape
    return width <= _MOST_FEATURES and k <= _MOST_CLUSTERS and n >= 2 * k * width


def likeliest(points: Floats, starts: list[Indices], run: Run) -> Indices:
    """Fit a mixture from each of some partitions, and return the clusters of the likeliest."""
    k, points = int(starts[0].max()) + 1, points - points[0].astype(np.float64)
    points /= np.abs(points).max() or 1
    drawn = run.random(2).permutation(len(points))[: max(_SAMPLE, _SAMPLE_EACH * k)]
    columns = points[drawn].T.copy()
    if len(starts) > 1 and overlay(starts)[1] == k:
        starts = starts[:1]
    fits = [_fit(columns, (labels[drawn] == np.arange(k)[:, None]) + 1e-9) for labels in starts]
    model = max(fits, key=lambda fit: fit[0])[1]
    blocks = np.array_split(points, 1 + points.size * k // _BLOCK_ENTRIES)
    found = [model.log_densities(rows.T.copy())[0].argmax(axis=0) for rows in blocks]
    return np.concatenate(found).astype(np.int32)


def _fit(columns: Floats, shares: Floats) -> tuple[float, _Mixture]:
    """Run EM from each cluster's `shares` of the points. Return the mean log-likelihood too."""
    weights, likelihood, width = shares, -np.inf, len(columns)
    for step in range(_STEPS):
        counts, means = shares.sum(axis=1), weights @ columns.T / weights.sum(axis=1)[:, None]
        centred = columns - means[:, :, None]
        scatters = centred * weights[:, None] @ centred.swapaxes(1, 2)
        variances = scatters.sum(axis=0).diagonal() / counts.sum()
        variances = variances + 1e-3 * variances.mean() + 1e-30
        if step % _STEPS_A_PRIOR == 0:
            prior = _prior_weight(scatters, counts, variances)
        covariances = (scatters + prior * np.diag(variances)) / (counts + prior)[:, None, None]
        roots = np.linalg.cholesky(covariances)
        offsets = np.log(counts) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        model = _Mixture(means, np.linalg.inv(roots), offsets)
        logs, stretches = model.log_densities(columns)
        highest = logs.max(axis=0)
        shares = np.exp(logs - highest) + 1e-9
        totals, before = shares.sum(axis=0), likelihood
        shares /= totals
        weights = shares * (1 + width / _FREEDOM) / stretches
        if (likelihood := float(np.mean(highest + np.log(totals)))) < before + _SETTLED:
            break
    return likelihood, model


def _prior_weight(scatters: Floats, counts: Floats, variances: Floats) -> float:
    """Return how many points' worth to draw each covariance toward the clusters' mean `variances`.

    The prior is inverse Wishart, and its weight is the one of greatest marginal likelihood.
    """
    width = len(variances)
    weights = _PRIORS[:, None] * width
    pooled = scatters + weights[:, :, None, None] * np.diag(variances)
    before = weights + width + 1
    after, steps = before + counts, np.arange(width)
    gammas = gammaln((after[..., None] - steps) / 2) - gammaln((before[..., None] - steps) / 2)
    evidence = 2 * gammas.sum(axis=2) - after * np.linalg.slogdet(pooled)[1]
    evidence += before * np.log(weights * variances).sum(axis=1, keepdims=True)
    return float(weights[evidence.sum(axis=1).argmax(), 0])
