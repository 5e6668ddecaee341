"""Saito and Herbster's clustering: k-medoids on the approximate p-resistance."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cheeger.clustering.components import Request, split_blindly
from cheeger.clustering.density import Observations
from cheeger.clustering.flows import pairs_work
from cheeger.clustering.medoids import k_medoids
from cheeger.clustering.refinement import best_partition
from cheeger.clustering.resistance import MOST_PAIRS_WORK, resistance_matrix
from cheeger.clustering.sketch import estimates, sketch
from cheeger.core.adjacency import components
from cheeger.core.errors import InputError, OutOfTimeError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.definite import ALWAYS_DENSE

_SAMPLE, _MEDOID_SAMPLE = 1000, 128
_COLUMNS = 64
_SKETCH_ENTRIES = 1 << 25
_BLOCK_ENTRIES = 1 << 21

Distances: TypeAlias = Callable[[Indices, Indices], Floats]
"""Gives the distance from each of some vertices to each of some others in the same component."""


class DistanceMethod(StrEnum):
    """How the distances are found."""

    AUTO = "auto"
    PAIRS = "pairs"
    SKETCH = "sketch"


def _choose(method: DistanceMethod, p: float, n: int, m: int) -> DistanceMethod:
    """Settle on a method for n vertices and m edges, or say why there is none."""
    if method is DistanceMethod.AUTO:
        method = DistanceMethod.PAIRS if n <= ALWAYS_DENSE or p < 2 else DistanceMethod.SKETCH
    if method is DistanceMethod.SKETCH and p < 2:
        raise InputError(f"the sketch needs p of at least 2, not {p:g}")
    if method is DistanceMethod.PAIRS and pairs_work(n, m) > MOST_PAIRS_WORK:
        raise InputError(
            f"all pairs of {n:,} points would take too long: use the sketch, with p of at least 2"
        )
    return method


def cluster(
    sample: Observations,
    request: Request,
    run: Run,
    *,
    p: float,
    method: DistanceMethod,
    refined: bool,
) -> tuple[Indices, Indices]:
    """Return the cluster of each vertex, and a vertex of each: its medoid, unless `refined`."""
    csr, k, (count, component) = sample.csr, request.k, components(sample.csr)
    chosen, labels = _choose(method, p, sample.size, len(csr.indices) // 2), component
    try:
        starts = []
        if not refined or (k > count and method is not DistanceMethod.AUTO):
            labels, medoids = _around_medoids(csr, component, k, p, chosen, run)
            if not refined or run.expired:
                return labels, medoids
            starts = [labels]
        if k > count:
            labels = best_partition(sample, request, starts, run)
    except OutOfTimeError:
        return split_blindly(labels, k)
    return labels, np.unique(labels, return_index=True)[1].astype(np.int32)


def _around_medoids(
    csr: Csr, component: Indices, k: int, p: float, method: DistanceMethod, run: Run
) -> tuple[Indices, Indices]:
    rng = run.random()
    run.report("measuring p-resistances")
    distances = _distances(csr, p, method, rng, run)
    run.report("choosing medoids")
    if k == component.max() + 1:
        return component, _medoids(distances, component, component, rng)
    sample = len(component) if method is DistanceMethod.PAIRS else _SAMPLE
    medoids = _choose_medoids(distances, component, k, sample, rng, run)
    return _nearest(distances, medoids, component, run), medoids


class Medoids:
    """The medoids of some clusters, and the distances from them, each found when first needed."""

    def __init__(
        self, csr: Csr, labels: Indices, p: float, method: DistanceMethod, seed: int, threads: int
    ) -> None:
        self._csr, self._labels, self._p, self._method = csr, labels, p, method
        self._seed, self._threads = seed, threads

    @cached_property
    def vertices(self) -> Indices:
        """The most central vertex of each cluster."""
        return _medoids(self._measure(), self._labels, components(self._csr)[1], self._rng)

    @cached_property
    def distances(self) -> Floats:
        """The distance of each vertex from each medoid.

        Across components it is twice the greatest within one, since models take no infinity.
        """
        component = components(self._csr)[1]
        found = self._measure()(np.arange(len(component), dtype=np.int32), self.vertices)
        joined = component[:, None] == component[self.vertices]
        return np.where(joined, found, 2 * found.max(where=joined, initial=0) or 1)

    @property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def _measure(self) -> Distances:
        n, m = len(self._labels), len(self._csr.indices) // 2
        method, run = _choose(self._method, self._p, n, m), Run(threads=self._threads)
        return _distances(self._csr, self._p, method, self._rng, run)


def _distances(
    csr: Csr, p: float, method: DistanceMethod, rng: np.random.Generator, run: Run
) -> Distances:
    if method is DistanceMethod.PAIRS or not len(csr.indices):
        table = resistance_matrix(csr, p, False, run)
        return lambda first, second: table[np.ix_(first, second)]
    affordable = _SKETCH_ENTRIES // (len(csr.indices) * _COLUMNS)
    rows = sketch(csr, p, _COLUMNS * min(max(affordable, 1), 4), rng, run)
    return lambda first, second: estimates(rows[first], rows[second], p, run)


def _choose_medoids(
    distances: Distances, component: Indices, k: int, size: int, rng: np.random.Generator, run: Run
) -> Indices:
    """Run k-medoids on a sample of at least `size` vertices, which meets every component."""
    shuffled = rng.permutation(len(component)).astype(np.int32)
    firsts = np.unique(component[shuffled], return_index=True)[1]
    shuffled = np.append(shuffled[firsts], np.delete(shuffled, firsts))
    if run.expired or k > max(size, _SAMPLE):
        return shuffled[:k]
    sample = shuffled[: max(size, 3 * k)]
    among, apart = distances(sample, sample), component[sample, None] != component[sample]
    # So far apart, each component gets a medoid before any gets a second.
    among[apart] = 2 * len(sample) * among.max(where=~apart, initial=0)
    return sample[k_medoids(among, k, 10 if size == len(component) else 4, rng, run)]


def _nearest(distances: Distances, medoids: Indices, component: Indices, run: Run) -> Indices:
    labels = np.empty_like(component)
    everyone = np.arange(len(labels), dtype=np.int32)
    for block in np.array_split(everyone, 1 + len(labels) * len(medoids) // _BLOCK_ENTRIES):
        if len(medoids) > _COLUMNS:  # with fewer, this costs less than the distances did
            run.require_time()
        joined = component[block, None] == component[medoids]
        labels[block] = np.where(joined, distances(block, medoids), np.inf).argmin(axis=1)
    labels[medoids] = np.arange(len(medoids))
    return labels


def _medoids(
    distances: Distances, labels: Indices, component: Indices, rng: np.random.Generator
) -> Indices:
    """Return the most central vertex of each cluster, among a sample of its largest component."""
    shuffled = rng.permutation(len(labels)).astype(np.int32)
    by_cluster = shuffled[np.argsort(labels[shuffled], kind="stable")]
    starts = np.append(0, np.bincount(labels).cumsum())
    medoids = by_cluster[starts[:-1]]
    for cluster in np.flatnonzero(np.diff(starts) > 2):
        members = by_cluster[starts[cluster] : starts[cluster + 1]]
        main = members[component[members] == np.bincount(component[members]).argmax()]
        drawn = main[:_MEDOID_SAMPLE]
        medoids[cluster] = drawn[distances(drawn, drawn).sum(axis=1).argmin()]
    return medoids
