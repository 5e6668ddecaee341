"""Searching small regions of a partition afresh. Each keeps or drops its outcome by itself.

A search of the whole graph gains in some places and loses in others. A region is a few
neighbouring communities, and the objective is a sum over regions, so the gains can be taken alone.
"""

import numpy as np

from cheeger.community.search.objective import Objective, in_columns, inward
from cheeger.core.adjacency import components, from_pairs, row_of_entries, to_pairs, with_entries
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, renumber

_LINKS = (0.4, 0.9)  # the range of links kept for each community: below 1, regions stay small


def random_regions(level: Level, community: Indices, rng: np.random.Generator) -> Indices:
    """Return a region for each vertex. Communities join more often the closer they are tied."""
    coarse = level.coarsened(community)
    low, high, weights = to_pairs(coarse.csr)
    roots = np.sqrt(in_columns(coarse).volumes.sum(axis=1))
    ties = weights / roots[low] / roots[high]
    links = int(rng.uniform(*_LINKS) * np.count_nonzero(np.diff(coarse.csr.indptr))) + 1
    kept = (-ties * rng.exponential(size=len(ties)) ** 2).argsort(kind="stable")[:links]
    return components(from_pairs(coarse.size, low[kept], high[kept], weights[kept]))[1][community]


def separated(level: Level, region: Indices) -> Level:
    """Drop the edges between regions. Volumes stay, so a change inside one is worth the same."""
    kept = region[row_of_entries(level.csr)] == region[level.csr.indices]
    return Level(with_entries(level.csr, kept), level.volumes)


def better_by_region(
    level: Level, region: Indices, old: Indices, new: Indices, objective: Objective
) -> Indices:
    """Take `new` in each region where it is no worse. No community may span two regions."""
    level, rows = in_columns(level), row_of_entries(level.csr)

    def losses(community: Indices) -> Floats:
        cut = level.csr.weights * (community[rows] != community[level.csr.indices])
        into = level.volumes_of(community)[:, inward(level.volumes)] / objective.total
        null_term = level.volumes[:, 0] * into[community]
        by_vertex = np.bincount(rows, cut, level.size) + objective.resolution * null_term
        return np.asarray(np.bincount(region, by_vertex), np.float64)

    mixed = np.where((losses(new) <= losses(old))[region], new + level.size, old)
    renumber(mixed)
    return mixed
