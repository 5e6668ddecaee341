"""Finding automorphisms by colour refinement and individualisation (McKay and Piperno, 2014).

Colours are 64-bit hashes. A clash can only hide a symmetry, since `cheeger.proofs` tests each one.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import to_matrix
from cheeger.core.checks import hyperedges_of
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.symmetry import Permutations, is_automorphism, orbit

Colours: TypeAlias = NDArray[np.uint64]

_MOST_GENERATORS = 64  # keeps a certificate small where there are many twins
_WALKS = 6  # edges in the walks that tell the vertices of a regular graph apart
_MOST_WALKING = 10_000_000  # vertices times entries
_MOST_TWIN_WORK = 10_000_000  # entries, over all rounds: on a large graph, few are made
_ROUNDS_A_VERTEX = 24  # of refinement: a graph that needs more keeps some symmetry unused


class Refinement:
    """Splits colours until like vertices have like edges to each colour: an equitable partition."""

    def __init__(self, problem: ExpansionProblem, rounds: int) -> None:
        self._csr, self.rounds_left = problem.csr, rounds
        weights = problem.csr.weights
        self._edges = _hashed(np.ones_like(weights) if problem.by_vertex else weights) | 1
        self.by_mass = _hashed(problem.masses)

    def refined(self, colours: Colours) -> Colours:
        """Return the coarsest equitable colours within these, unless the rounds run out."""
        count, sums = 0, np.zeros(len(self._edges) + 1, np.uint64)
        while self.rounds_left > 0 and count < (count := _count(colours)) < len(colours):
            self.rounds_left -= 1
            np.cumsum(colours[self._csr.indices] * self._edges, out=sums[1:])
            colours = _mixed(_mixed(colours) + np.diff(sums[self._csr.indptr]))
        return colours

    def individualised(self, colours: Colours, vertices: int | Mask) -> Colours:
        """Set some vertices apart from the rest of their colours, and refine."""
        colours = colours.copy()
        colours[vertices] = _mixed(colours)[vertices]
        return self.refined(colours)


def find_automorphisms(problem: ExpansionProblem, run: Run, *kept: Mask) -> Permutations:
    """Return generators of the automorphisms that map each set in `kept` to itself.

    The work is bounded, so they may generate only a subgroup.
    """
    if hyperedges_of(problem.graph):
        return ()
    n = len(problem.counted)
    refinement = Refinement(problem, _ROUNDS_A_VERTEX * n)
    path, base = [refinement.refined(refinement.by_mass)], []
    if 2 * _count(path[0]) < n and n * len(problem.csr.indices) <= _MOST_WALKING:
        path[0] = refinement.refined(path[0] + _by_walks(problem))
    for vertices in kept:
        path[0] = refinement.individualised(path[0], vertices)
    while refinement.rounds_left > 0 and not run.expired and _count(path[-1]) < n:
        _, first, sizes = np.unique(path[-1], return_index=True, return_counts=True)
        base.append(int(first[sizes.argmax()]))
        path.append(refinement.individualised(path[-1], base[-1]))

    generators = np.zeros((0, n), np.int32)
    for level in reversed(range(len(base))):  # those found so far fix the base before this level
        untried = (path[level] == path[level][base[level]]) & ~orbit(generators, base[level])
        while untried.any() and len(generators) < _MOST_GENERATORS and refinement.rounds_left > 0:
            target = int(untried.argmax())
            for images in _matchings(refinement, path[level:], base[level:], target, run):
                if is_automorphism(problem, images) and all((s[images] == s).all() for s in kept):
                    generators = np.vstack([generators, images])
                    break
            untried &= ~orbit(generators, target) & (not run.expired)
    return tuple(map(tuple, generators.tolist()))


def orbits(generators: Indices) -> Indices:
    """Number the orbits of some permutations, in the order of their least vertices."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, n = generators.shape
    moves = np.ones(count * n), (np.tile(np.arange(n), count), generators.ravel())
    return np.asarray(connected_components(coo_array(moves, (n, n)), directed=False)[1], np.int32)


def twin_groups(problem: ExpansionProblem) -> Indices:
    """Number the groups of vertices with no mass that no terminal, near or far, tells apart."""
    n = len(problem.counted)
    refinement = Refinement(problem, min(n, _MOST_TWIN_WORK // (len(problem.csr.indices) + 8 * n)))
    colours = refinement.refined(_hashed(np.arange(1.0, n + 1) * problem.counted))
    return np.unique(colours, return_inverse=True)[1].astype(np.int32)


def _matchings(
    refinement: Refinement, path: list[Colours], base: list[int], target: int, run: Run
) -> Iterator[Indices]:
    """Yield permutations that take ``base[0]`` to `target`, and keep the colours along `path`."""
    waiting = [(1, path[0], target)]
    while waiting and refinement.rounds_left > 0 and not run.expired:
        level, colours, vertex = waiting.pop()
        colours = refinement.individualised(colours, vertex)
        if colours.sum() == path[level].sum():
            images = np.empty(len(colours), np.int32)
            images[np.argsort(path[level], kind="stable")] = np.argsort(colours, kind="stable")
            yield images  # a guess until all colours differ, but among twins it is right
            if level < len(base):
                alike = np.flatnonzero(colours == path[level][base[level]])
                waiting.extend((level + 1, colours, int(v)) for v in alike[::-1])


def _by_walks(problem: ExpansionProblem) -> Colours:
    """Colour each vertex by how many walks join it to the others: far quicker than trying each."""
    adjacency = to_matrix(problem.csr).astype(np.bool_).astype(np.uint64)
    walks = adjacency.toarray()
    for _ in range(_WALKS - 1):
        walks = adjacency @ walks + walks
    return _mixed(walks).sum(axis=1)


def _count(colours: Colours) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(colours))))


def _hashed(values: Floats) -> Colours:
    return _mixed(np.ascontiguousarray(values + 0.0).view(np.uint64))


def _mixed(values: Colours) -> Colours:
    """Scramble each value, one to one."""
    for factor in (0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15):
        values = ((values ^ (values >> 32)) + 1) * np.uint64(factor)
    return np.bitwise_xor(values, values >> 29, dtype=np.uint64)
