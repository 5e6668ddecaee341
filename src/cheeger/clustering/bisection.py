"""Many clusters from the second p-eigenvector alone, by splitting one cluster at a time."""

from typing import NamedTuple

import numpy as np

from cheeger.clustering.components import Request, split_blindly
from cheeger.clustering.density import Observations
from cheeger.clustering.descent import local_minimum
from cheeger.core.adjacency import components, induced, induced_with_boundary, row_sums
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.sweep import prefix_cuts
from cheeger.linalg.eigen import lowest_eigenpairs


class _Bisection(NamedTuple):
    """The vertices that would leave a cluster. Splits that cut off outliers sort last."""

    outliers: bool
    rise: float
    leaving: Indices


def bisect(
    sample: Observations, request: Request, run: Run, *, p: float, normalized: bool
) -> tuple[Indices, Indices]:
    """Make the split that adds least to Σ cut/measure until there are k clusters.

    Returns the cluster of each vertex, and the first vertex of each cluster.
    """
    csr, k, floor = sample.csr, request.k, request.floor
    count, labels = components(csr)
    masses = row_sums(csr) if normalized else np.ones(len(labels))
    fresh, splits = list(range(count)), {}
    while count < k:
        run.report(f"making cluster {count + 1} of {k}")
        for cluster in fresh:
            if run.expired:
                return split_blindly(labels, k)
            if len(members := np.flatnonzero(labels == cluster).astype(np.int32)) > 1:
                splits[cluster] = _best_split(csr, members, masses[members], floor, p, run)
        cluster = min(splits, key=lambda cluster: splits[cluster][:2])
        labels[splits.pop(cluster).leaving] = count
        fresh, count = [cluster, count], count + 1
    return labels, np.unique(labels, return_index=True)[1].astype(np.int32)


def _best_split(
    csr: Csr, members: Indices, masses: Floats, floor: float, p: float, run: Run
) -> _Bisection:
    csr, outside = induced_with_boundary(csr, members)
    order = np.argsort(_scores(csr, masses, floor, p, run), kind="stable").astype(np.int32)
    cuts, sizes = prefix_cuts(csr, order)[:-1], np.arange(1, len(order))

    rises = np.full(len(cuts), -outside.sum() / masses.sum())
    for way in (1, -1):
        leaving, measure = (part[order[::way]].cumsum()[:-1][::way] for part in (outside, masses))
        rises += (cuts + leaving) / measure
    outliers = np.minimum(sizes, sizes[::-1]) < floor
    last = np.lexsort((rises, outliers))[0]
    return _Bisection(bool(outliers[last]), rises[last], members[order[last + 1 :]])


def _scores(csr: Csr, masses: Floats, floor: float, p: float, run: Run) -> Floats:
    """Return the p-eigenvector of a cluster, or of its main component if the rest are outliers."""
    component = components(csr)[1]
    sizes = np.bincount(component)
    main = np.flatnonzero(component == sizes.argmax()).astype(np.int32)
    if len(main) < 2 or len(masses) - len(main) >= floor:
        return np.argsort(np.argsort(-sizes, kind="stable"))[component].astype(np.float64)
    csr, scores = induced(csr, main), np.zeros(len(masses))
    fiedler = lowest_eigenpairs(csr, 1, masses[main], tol=1e-4, run=run).vectors[:, 0]
    scores[main] = local_minimum(csr, masses[main], fiedler, p, run, rough=True)
    return scores
