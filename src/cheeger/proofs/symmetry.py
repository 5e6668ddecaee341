"""Automorphisms: permutations of the vertices that leave the value of every set as it is."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.checks import hyperedges_of
from cheeger.core.errors import InputError
from cheeger.core.types import Indices, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import Measure

Permutations: TypeAlias = tuple[tuple[int, ...], ...]
"""Each gives the image of every vertex, in canonical order."""


def is_automorphism(problem: ExpansionProblem, images: Indices) -> bool:
    """Say whether `images` is a permutation that keeps every edge, weight and mass exactly."""
    graph, n = problem.graph, len(problem.counted)
    if hyperedges_of(graph) or not np.array_equal(np.sort(images), np.arange(n)):
        return False
    rows, columns = row_of_entries(graph.csr).astype(np.int64), graph.csr.indices
    moved = n * images[rows].astype(np.int64) + images[columns]
    entries = np.argsort(moved)  # the rows are sorted, so these go to entries 0, 1, ...
    weights, loops = graph.big or (graph.csr.weights, graph.loops)
    masses = problem.counted if problem.given is None else problem.given.values
    return bool(
        (moved[entries] == n * rows + columns).all()
        and (problem.by_vertex or (weights[entries] == weights).all())
        and (problem.measure is not Measure.CONDUCTANCE or (loops[images] == loops).all())
        and (masses[images] == masses).all()
    )


def automorphisms(problem: ExpansionProblem, permutations: Sequence[Sequence[int]]) -> Indices:
    """Return the permutations as the rows of an array, and refuse any that is no automorphism."""
    if not all(is_automorphism(problem, np.array(images)) for images in permutations):
        raise InputError("a permutation in the certificate is no symmetry of this problem")
    return np.array(permutations, np.int32).reshape(len(permutations), len(problem.counted))


def orbit(generators: Indices, vertex: int) -> Mask:
    """Return the vertices to which products of the generators take `vertex`."""
    reached, fresh = np.zeros(generators.shape[1], np.bool_), np.array([vertex])
    while len(fresh):
        reached[fresh] = True
        fresh = np.unique(generators[:, fresh])
        fresh = fresh[~reached[fresh]]
    return reached
