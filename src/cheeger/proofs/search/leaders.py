"""Lexicographic leaders: of the sets that symmetries map to one another, one is enough to visit.

Read a set as a word, with a 1 for each vertex, in some order, that is on its preferred side. The
leader of an orbit has the greatest word. A subtree holds no leader if its greatest word is less
than the least word of its image under some automorphism (Crawford, Ginsberg, Luks and Roy, 1996).
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import to_matrix
from cheeger.core.kernel import kernel
from cheeger.core.types import Indices, Integers, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.search.integers import LEVEL
from cheeger.proofs.symmetry import Permutations, automorphisms

_MOST_PRODUCTS = 2**15  # more drop a few more subtrees, and take longer to list and to try
_MOST_ENTRIES = 2**22
_MOST_STEPS = 2**14  # for one subtree: many products that move only late vertices would never end
_SORTED = 8  # levels by which the products are sorted, so that many can be passed over at once


class Leaders:
    """A test of subtrees, under products of automorphisms. Any order and preference are sound.

    If `mirrored`, a set also stands for its complement, and a leader lacks the first vertex.
    """

    def __init__(
        self, problem: ExpansionProblem, symmetries: Permutations, order: Indices, mirrored: bool
    ) -> None:
        generators = automorphisms(problem, symmetries)
        images = np.argsort(order).astype(np.int32)[_products(generators)[:, order]]
        self._images = images[np.lexsort(images[:, :_SORTED].T[::-1])]
        # At [k, i]: the next product that differs from the k-th at a level up to i.
        alike = np.logical_and.accumulate(np.diff(self._images[:, :_SORTED], axis=0) == 0, axis=1)
        following = np.arange(1, len(images) + 1, dtype=np.int32)[:, None]
        ends = np.where(np.vstack([alike, alike[:1] & False]), len(images), following)
        self._next = np.minimum.accumulate(ends[::-1])[::-1].astype(np.int32, order="C")
        self._mirrored, self._preferred = mirrored, np.ones(len(order), np.uint8)
        if not problem.by_vertex:  # a costly start is soon ruled out, and so is all that holds one
            weights, signs = to_matrix(problem.csr).toarray()[np.ix_(order, order)], 0.0 * order
            for level, row in enumerate(weights):
                signs[level] = 1 if row @ signs < 0 else -1
            self._preferred = (signs > 0).astype(np.uint8)

    def possible(self, subtrees: NDArray[np.uint8]) -> Mask:
        """Mark the rows that may hold a leader. By level, 0 is outside, 1 inside, and 2 is free."""
        kept, rows = np.ones(len(subtrees), np.bool_), np.ascontiguousarray(subtrees)
        for flip in range(1 + self._mirrored):
            _drop_beaten(self._images, self._next, self._preferred, flip, rows, kept)
        return kept


LeadersIn: TypeAlias = Callable[[Any, bool], Leaders]
"""Makes the test for a search's own order, and for whether it is mirrored."""


def sift(leaders: Leaders, nodes: Integers) -> Mask:
    """Mark the nodes that may hold a leader, where each has decided the levels before its own."""
    sides = nodes[:, :-3]
    decided = np.arange(sides.shape[1]) < nodes[:, LEVEL, None]
    return leaders.possible(np.where(decided, sides, 2).astype(np.uint8))


def _products(generators: Indices) -> Indices:
    """Return the shortest products of the generators: all of their group, unless it is large."""
    n = generators.shape[1]
    most, fresh = min(_MOST_PRODUCTS, _MOST_ENTRIES // n), np.arange(n, dtype=np.int32)[None]
    keys = np.random.default_rng(0).integers(2**40, size=n)
    found, seen = [fresh], fresh @ keys  # a clash of two sums only loses a product
    while len(fresh) and len(seen) < most:
        fresh = fresh[: 1 + 2 * most // len(generators)][:, generators].reshape(-1, n)
        sums, first = np.unique(fresh @ keys, return_index=True)
        new = ~np.isin(sums, seen, assume_unique=True)
        found.append(fresh := fresh[first[new]])
        seen = np.append(seen, sums[new])
    return np.concatenate(found)[:most]


@kernel
def _drop_beaten(
    images: Indices,
    following: Indices,
    preferred: NDArray[np.uint8],
    flip: int,
    subtrees: NDArray[np.uint8],
    kept: Mask,
) -> None:
    """Unmark each row in which every set has a lesser word than an image, or its complement."""
    for row in range(len(subtrees)):
        sides, k, steps = subtrees[row], 0, 0
        while k < len(images) and kept[row] and steps < _MOST_STEPS:
            level, own, image = -1, False, False
            while own == image and level + 1 < len(sides):
                level += 1
                own = sides[level] != 1 - preferred[level]
                image = sides[images[k, level]] == preferred[level] ^ flip
            kept[row], steps = own or not image, steps + level + 1
            k = following[k, level] if level < following.shape[1] else k + 1
