"""Saito and Herbster's clustering: k-medoids on the approximate p-resistance."""

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias

import numpy as np

from cheeger.clustering.flows import all_pairs, pairs_work
from cheeger.clustering.job import Job
from cheeger.clustering.medoids import k_medoids
from cheeger.clustering.operators import Incidence
from cheeger.clustering.refinement import refine
from cheeger.clustering.resistance import MOST_PAIRS_WORK, representable
from cheeger.clustering.sketch import estimates, sketch
from cheeger.core.adjacency import components
from cheeger.core.errors import InputError, OutOfTimeError
from cheeger.core.types import Floats, Indices
from cheeger.cuts.improve import region

_LARGEST_FOR_PAIRS = 200
_SAMPLE, _MEDOID_SAMPLE = 1000, 128
_COLUMNS = 64
_SKETCH_ENTRIES = 1 << 25
_BLOCK_ENTRIES = 1 << 21

Distances: TypeAlias = Callable[[Indices, Indices], Floats]
"""Gives the distance from each of some vertices to each of some others in the same component."""


class Method(StrEnum):
    """How the distances are found."""

    AUTO = "auto"
    PAIRS = "pairs"
    SKETCH = "sketch"


def _choose(method: Method, p: float, n: int, m: int) -> Method:
    """Settle on a method for n vertices and m edges, or say why there is none."""
    if method is Method.AUTO:
        method = Method.PAIRS if n <= _LARGEST_FOR_PAIRS or p < 2 else Method.SKETCH
    if method is Method.SKETCH and p < 2:
        raise InputError(f"the sketch needs p of at least 2, not {p:g}")
    if method is Method.PAIRS and pairs_work(n, m) > MOST_PAIRS_WORK:
        raise InputError(
            f"all pairs of {n:,} points would take too long: use the sketch, with p of at least 2"
        )
    return method


def cluster(job: Job, p: float, method: Method, refined: bool) -> tuple[Indices, Indices]:
    """Return the cluster of each vertex, and the medoid of each cluster."""
    method = _choose(method, p, job.n, len(job.csr.indices) // 2)
    count, component = components(job.csr)
    job.run.report("measuring p-resistances")
    try:
        if method is Method.PAIRS:
            distances = _tabulated(job, p, component)
        else:
            distances = _sketched(job, p, refined)
    except OutOfTimeError:  # neighbours have nearby numbers, so runs of them make rough clusters
        medoids = (np.arange(job.k) * job.n // job.k).astype(np.int32)
        return np.repeat(np.arange(job.k, dtype=np.int32), np.diff([*medoids, job.n])), medoids
    job.run.report("choosing medoids")
    if job.k == count:
        return component, _medoids(distances, component, component, job)
    medoids = _choose_medoids(job, distances, component, method is Method.PAIRS, refined)
    labels = _nearest(distances, medoids, component)
    if not refined or job.run.expired:
        return labels, medoids
    labels = refine(job, labels)
    return labels, _medoids(distances, labels, component, job)


def _tabulated(job: Job, p: float, component: Indices) -> Distances:
    table = np.zeros((job.n, job.n))
    for part in range(component.max() + 1):
        members = np.flatnonzero(component == part).astype(np.int32)
        if len(members) > 1:
            block = all_pairs(Incidence.of(region(job.csr, members).csr), p, job.threads)
            representable(block[np.triu_indices_from(block, 1)], p)
            table[np.ix_(members, members)] = block
    return lambda first, second: table[np.ix_(first, second)]


def _sketched(job: Job, p: float, refined: bool) -> Distances:
    """More columns give better medoids, which matters only if nothing refines their clusters."""
    affordable = _SKETCH_ENTRIES // (len(job.csr.indices) * _COLUMNS)
    rows = sketch(job, p, _COLUMNS * (1 if refined else min(max(affordable, 1), 4)))
    return lambda first, second: estimates(rows[first], rows[second], p, job.threads)


def _choose_medoids(
    job: Job, distances: Distances, component: Indices, everyone: bool, refined: bool
) -> Indices:
    """Run k-medoids on all the vertices or on a sample, which meets every component."""
    shuffled = job.rng.permutation(job.n).astype(np.int32)
    firsts = np.unique(component[shuffled], return_index=True)[1]
    shuffled = np.append(shuffled[firsts], np.delete(shuffled, firsts))
    if job.run.expired or (job.k > _SAMPLE and not everyone):
        return shuffled[: job.k]
    sample = shuffled if everyone else shuffled[: max(_SAMPLE // (2 if refined else 1), 3 * job.k)]
    among = distances(sample, sample)
    # So far apart, each component gets a medoid before any gets a second.
    among[component[sample, None] != component[sample]] = 2 * len(sample) * among.max()
    return sample[k_medoids(among, 10 if everyone else 4, job)]


def _nearest(distances: Distances, medoids: Indices, component: Indices) -> Indices:
    labels = np.empty_like(component)
    everyone = np.arange(len(labels), dtype=np.int32)
    for block in np.array_split(everyone, 1 + len(labels) * len(medoids) // _BLOCK_ENTRIES):
        joined = component[block, None] == component[medoids]
        labels[block] = np.where(joined, distances(block, medoids), np.inf).argmin(axis=1)
    labels[medoids] = np.arange(len(medoids))
    return labels


def _medoids(distances: Distances, labels: Indices, component: Indices, job: Job) -> Indices:
    """Return the most central vertex of each cluster, among a sample of its largest component."""
    shuffled = job.rng.permutation(job.n).astype(np.int32)
    by_cluster = shuffled[np.argsort(labels[shuffled], kind="stable")]
    medoids = []
    for members in np.split(by_cluster, np.bincount(labels).cumsum()[:-1]):
        main = members[component[members] == np.bincount(component[members]).argmax()]
        drawn = main[:_MEDOID_SAMPLE]
        medoids.append(drawn[distances(drawn, drawn).sum(axis=1).argmin()])
    return np.array(medoids, np.int32)
