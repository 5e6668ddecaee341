"""Separation: finding the stars (see `proofs.modularity_linear`) that a point violates."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import tiered_kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers, Mask

WIDTH = 7
"""A centre and the most leaves that the search gives it."""

_CLIQUES_PER_VERTEX = 6
_STARS_PER_CENTRE = 300


def star_keys(stars: Indices) -> Integers:
    """Hash each star, whatever the order of its leaves. A collision only loses an inequality."""
    codes = np.random.default_rng(0).integers(2**62, size=stars.max(initial=0) + 2)
    return codes[stars] @ np.append(3, np.ones(stars.shape[1] - 1, np.int64))


class _GrownStars(NamedTuple):
    stars: Indices
    violations: Floats
    most_leaves: int


def violated_stars(
    x: Floats, eligible: Mask, least: float, leaves: int, run: Run
) -> tuple[Indices, Floats]:
    """Return stars that the symmetric matrix `x` violates by over `least`, and by how much.

    Each has at most so many `leaves`, and all but the first are `eligible` for its centre.
    """
    n = len(x)
    found, gains = _GrownStars(np.full((n, WIDTH), -1, np.int32), np.empty(n), leaves), np.empty(n)
    stars, violations = [np.empty((0, WIDTH), np.int32)], [np.empty(0)]
    for centre in range(n):
        near = x[centre] > least
        candidates = np.flatnonzero(near & eligible[centre]).astype(np.int32)
        count = _grow_stars(x, centre, candidates, least, gains, found)
        worst = np.arange(count)
        if count > _STARS_PER_CENTRE:
            worst = (-found.violations[:count]).argsort(kind="stable")[:_STARS_PER_CENTRE]
        stars.append(found.stars[worst])
        violations.append(found.violations[worst])
        if run.expired:
            break
    return np.concatenate(stars), np.concatenate(violations)


@tiered_kernel(lambda x, _, candidates, *__: len(x) + 4 * len(candidates) ** 2)
def _grow_stars(
    x: Floats, centre: int, candidates: Indices, least: float, gains: Floats, found: _GrownStars
) -> int:
    """From each first leaf, add the leaf that raises the left side most, while one does."""
    count = 0
    for first in range(len(x)):
        if x[centre, first] <= least:
            continue
        for slot in range(len(candidates)):
            gains[slot] = x[centre, candidates[slot]]
        found.stars[count, 0] = centre
        leaf, gain, side = first, x[centre, first], 0.0
        for place in range(1, found.most_leaves + 1):
            found.stars[count, place] = leaf
            if leaf < 0:
                continue
            side += gain
            last, leaf, gain = leaf, -1, least
            for slot in range(len(candidates)):
                gains[slot] -= 1.0 if candidates[slot] == last else x[last, candidates[slot]]
                if gains[slot] > gain:
                    leaf, gain = candidates[slot], gains[slot]
        found.violations[count] = side - 1
        count += side - 1 > least
    return count


def violated_cliques(x: Floats, most_communities: int, least: float) -> tuple[Indices, Floats]:
    """Return stars with no centre: one vertex more than there are communities, all nearly apart."""
    n, choices = len(x), min(_CLIQUES_PER_VERTEX, len(x) - 1)
    apart = x + np.diag(np.full(n, np.inf))
    stars = np.full((n * choices, max(WIDTH, most_communities + 2)), -1, np.int32)
    stars[:, 1] = np.arange(n).repeat(choices)
    stars[:, 2] = apart.argsort(axis=1, kind="stable")[:, :choices].ravel()
    load, inside = apart[stars[:, 1]], x[stars[:, 1], stars[:, 2]]
    for place in range(3, most_communities + 2):
        load += apart[stars[:, place - 1]]
        stars[:, place] = load.argmin(axis=1)
        inside += load.min(axis=1)
    violated = inside < 1 - least
    return stars[violated], 1 - inside[violated]


def fresh(stars: Indices, violations: Floats, known: Indices, most: int) -> Indices:
    """Return the `most` violated of the distinct stars that are not `known`."""
    both = np.vstack([known, stars])
    firsts = np.unique(star_keys(both), return_index=True)[1] - len(known)
    firsts = np.sort(firsts[firsts >= 0])
    if len(firsts) <= most:
        return stars[firsts]
    leaves = (stars[firsts, 1:] >= 0).sum(axis=1)
    return stars[np.sort(firsts[(-violations[firsts] / leaves).argsort(kind="stable")[:most]])]
