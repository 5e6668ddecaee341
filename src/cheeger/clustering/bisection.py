"""Many clusters from the second p-eigenvector alone, by splitting one cluster at a time."""

from typing import NamedTuple

import numpy as np

from cheeger.clustering.eigenpair import Effort, search
from cheeger.clustering.job import Job
from cheeger.core.adjacency import components, row_sums
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.improve import region
from cheeger.cuts.sweep import prefix_cuts
from cheeger.linalg.eigen import lowest_eigenpairs

_EFFORT = Effort(starts=1, rounds=2, tol=1e-2)


class _Split(NamedTuple):
    """The vertices that would leave a cluster. Splits that cut off outliers sort last."""

    outliers: bool
    rise: float
    leaving: Indices


def bisect(job: Job, p: float, normalized: bool) -> tuple[Indices, Indices]:
    """Make the split that adds least to Σ cut/measure until there are k clusters.

    Returns the cluster of each vertex, and the first vertex of each cluster.
    """
    masses = row_sums(job.csr) if normalized else np.ones(job.n)
    count, labels = components(job.csr)
    fresh, splits = list(range(count)), {}
    while count < job.k:
        job.run.report(f"making cluster {count + 1} of {job.k}")
        for cluster in fresh:
            if len(members := np.flatnonzero(labels == cluster).astype(np.int32)) > 1:
                splits[cluster] = _best_split(job, members, masses[members], p)
        cluster = min(splits, key=lambda cluster: splits[cluster][:2])
        labels[splits.pop(cluster).leaving] = count
        fresh, count = [cluster, count], count + 1
    return labels, np.unique(labels, return_index=True)[1].astype(np.int32)


def _best_split(job: Job, members: Indices, masses: Floats, p: float) -> _Split:
    if job.run.expired:  # neighbours have nearby numbers, so halves are rough clusters
        return _Split(False, -len(members), members[len(members) // 2 :])
    csr, outside = region(job.csr, members)
    order = np.argsort(_scores(job, csr, masses, p), kind="stable").astype(np.int32)
    cuts, sizes = prefix_cuts(csr, order)[:-1], np.arange(1, len(order))

    rises = np.full(len(cuts), -outside.sum() / masses.sum())
    for way in (1, -1):
        leaving, measure = (part[order[::way]].cumsum()[:-1][::way] for part in (outside, masses))
        rises += (cuts + leaving) / measure
    outliers = np.minimum(sizes, sizes[::-1]) < job.floor
    last = np.lexsort((rises, outliers))[0]
    return _Split(bool(outliers[last]), rises[last], members[order[last + 1 :]])


def _scores(job: Job, csr: Csr, masses: Floats, p: float) -> Floats:
    """Return the p-eigenvector of a cluster, or of its main component if the rest are outliers."""
    component = components(csr)[1]
    sizes = np.bincount(component)
    main = np.flatnonzero(component == sizes.argmax()).astype(np.int32)
    if len(main) < 2 or len(masses) - len(main) >= job.floor:
        return np.argsort(np.argsort(-sizes, kind="stable"))[component].astype(np.float64)
    csr, scores, seed = region(csr, main).csr, np.zeros(len(masses)), int(job.rng.integers(2**31))
    pairs = lowest_eigenpairs(csr, 1, masses[main], tol=1e-4, seed=seed, run=job.run)
    found = search(csr, masses[main], pairs.vectors[:, 0], p, _EFFORT, job.rng, 1, job.run)
    scores[main] = found.x
    return scores
