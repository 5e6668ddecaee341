"""How much each community leaks, and which groups stand out at each size."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cheeger.community.results import Communities
from cheeger.core.adjacency import row_of_entries
from cheeger.core.graph import Graph
from cheeger.core.types import Floats, Indices, Integers, Label, Mask
from cheeger.expansion.profiles.result import SizeProfile


class Leaks(NamedTuple):
    """Each vertex's community, and each community's size and conductance in its component."""

    community: Indices
    sizes: Integers
    conductance: Floats
    cuts: Floats

    @classmethod
    def of(cls, graph: Graph, found: Communities) -> Leaks:
        """Measure the communities of a graph."""
        community, count = np.zeros(graph.n_vertices, np.int32), found.n_communities
        in_order = found.labels is graph.labels
        community[graph.rank if in_order else graph.vertices(found.membership)] = found.assignment
        own = community[row_of_entries(graph.csr)]
        leaving = own != community[graph.csr.indices]
        cuts = np.bincount(own[leaving], graph.csr.weights[leaving], count).astype(np.float64)
        volumes = np.bincount(community, graph.degrees, count)
        home = np.zeros(count, np.int32)
        home[community] = graph.components[1]
        # The rest of a component is added up, since heavy edges would swamp a difference.
        major = 2 * volumes > np.bincount(home, volumes)[home]
        lighter = np.where(major, np.bincount(home, volumes * ~major)[home], volumes)
        conductance = np.divide(cuts, lighter, out=np.zeros(count), where=lighter > 0)
        return cls(community, np.bincount(community, minlength=count), conductance, cuts)

    def standouts(self, inside: Mask) -> Iterator[Mask]:
        """Yield the communities of a component that other searches should start from, within it.

        They are the tightest in each range of sizes, and the one of least edge expansion.
        """
        community, n = self.community[inside], int(np.count_nonzero(inside))
        smaller = np.minimum(self.sizes, n - self.sizes)
        smaller[np.bincount(community, minlength=len(smaller)) != self.sizes] = 0
        for smallest, largest in doubling_ranges(n // 2):
            if len(among := np.flatnonzero((smaller >= smallest) & (smaller <= largest))):
                yield community == among[self.conductance[among].argmin()]
        if len(among := np.flatnonzero(smaller > 0)):
            yield community == among[(self.cuts[among] / smaller[among]).argmin()]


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
        The community of these sizes in that component with the greatest conductance, if any, by
        its number; and that conductance.
    """

    smallest: int
    largest: int
    tightest: frozenset[Label]
    conductance: float
    lower: float
    leakiest: int | None
    leak: float | None


def decimal_ranges(most: int) -> list[tuple[int, int]]:
    """Return the sizes 2 to 9, 10 to 99, and so on up to `most`."""
    ranges = ((max(2, 10**power), min(10 ** (power + 1) - 1, most)) for power in range(10))
    return [(smallest, largest) for smallest, largest in ranges if smallest <= largest]


def doubling_ranges(most: int) -> list[tuple[int, int]]:
    """Return the sizes 1, 2 to 4, 5 to 9, 10 to 19, and so on: each within a decimal range."""
    firsts = [step * 10**power for power in range(10) for step in (1, 2, 5)]
    return [(first, min(after - 1, most)) for first, after in pairwise(firsts) if first <= most]


class Tightest(NamedTuple):
    """The best set found in a range of sizes, and a lower bound for all sets of those sizes."""

    vertices: Indices
    conductance: float
    lower: float


def tightest_sets(profile: SizeProfile, orders: list[Indices]) -> dict[tuple[int, int], Tightest]:
    """Return the best set in each doubling or decimal range, given a profile's orders by number."""
    sets = {}
    for smallest, largest in (*doubling_ranges(len(profile)), *decimal_ranges(len(profile))):
        best = smallest - 1 + int(profile.upper[smallest - 1 : largest].argmin())
        sets[smallest, largest] = Tightest(
            orders[profile.sources[best]][: profile.lengths[best]],
            float(profile.upper[best]),
            float(profile.lower[smallest - 1 : largest].min()),
        )
    return sets


def bands(
    graph: Graph, tightest: Mapping[tuple[int, int], Tightest], leaks: Leaks, inside: Mask
) -> Iterator[Band]:
    """Yield a band for each decimal range of sizes, in the component that `inside` marks."""
    sizes = np.bincount(leaks.community[inside], minlength=len(leaks.sizes))
    for smallest, largest in decimal_ranges(max((last for _, last in tightest), default=0)):
        vertices, conductance, lower = tightest[smallest, largest]
        best = frozenset(graph.labels_of(vertices))
        among = np.flatnonzero((sizes >= smallest) & (sizes <= largest))
        worst = int(among[leaks.conductance[among].argmax()]) if len(among) else None
        leak = None if worst is None else float(leaks.conductance[worst])
        yield Band(smallest, largest, best, conductance, lower, worst, leak)
