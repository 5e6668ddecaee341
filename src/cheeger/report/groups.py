"""How much each community leaks, and which groups stand out at each size."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cheeger.community.results import Communities
from cheeger.core.adjacency import row_of_entries
from cheeger.core.graph import Graph
from cheeger.core.types import Floats, Indices, Integers, Label
from cheeger.expansion.profiles.result import SizeProfile


class Leaks(NamedTuple):
    """Each vertex's community, and each community's size and conductance."""

    community: Indices
    sizes: Integers
    conductance: Floats

    @classmethod
    def of(cls, graph: Graph, found: Communities) -> Leaks:
        """Measure the communities of a graph."""
        community, count = np.zeros(graph.n_vertices, np.int32), found.n_communities
        community[graph.vertices(found.membership)] = list(found.membership.values())
        own = community[row_of_entries(graph.csr)]
        leaving = own != community[graph.csr.indices]
        cuts = np.bincount(own[leaving], graph.csr.weights[leaving], count)
        volumes = np.bincount(community, graph.degrees, count)
        lighter = np.minimum(volumes, volumes.sum() - volumes)
        conductance = np.divide(cuts, lighter, out=np.zeros(count), where=lighter > 0)
        return cls(community, np.bincount(community, minlength=count), conductance)


@dataclass(frozen=True)
class Band:
    """The groups that stand out among those of `smallest` to `largest` vertices.

    Attributes
    ----------
    tightest, conductance
        The set of least conductance found in the largest component, and that conductance.
    lower
        No set of these sizes in that component has less.
    leakiest, leak
        The number of the community of these sizes with the greatest conductance, if any, and that.
    """

    smallest: int
    largest: int
    tightest: frozenset[Label]
    conductance: float
    lower: float
    leakiest: int | None
    leak: float | None


def bands(profile: SizeProfile, leaks: Leaks) -> Iterator[Band]:
    """Yield a band for the sizes 2 to 9, 10 to 99, and so on."""
    smallest = 2
    while smallest <= len(profile):
        largest = min(10 ** len(str(smallest)) - 1, len(profile))
        best = profile[smallest + int(profile.upper[smallest - 1 : largest].argmin())]
        lower = float(profile.lower[smallest - 1 : largest].min())
        among = np.flatnonzero((leaks.sizes >= smallest) & (leaks.sizes <= largest))
        worst = int(among[leaks.conductance[among].argmax()]) if len(among) else None
        leak = None if worst is None else float(leaks.conductance[worst])
        yield Band(smallest, largest, best.cut, best.upper, lower, worst, leak)
        smallest = largest + 1
