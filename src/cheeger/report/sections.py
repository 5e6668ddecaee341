"""The parts of an analysis, and the sentences that tell them."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.community.results import Communities
from cheeger.core.adjacency import row_of_entries
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.text import counted, listed_edges, printable
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.expansion.profiles.result import SizeProfile
from cheeger.expansion.results import Constant
from cheeger.report.groups import Band, Leaks, Tightest, bands, tightest_sets
from cheeger.sparsifiers.result import Sparsifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH = 96
_HUBS, _EDGES = 3, 8  # named in a sentence
_SIDES = "the rest", "split off", "outside the analysed component"


class Part(StrEnum):
    """The parts of an analysis, in the order in which they are told."""

    INPUT = "the graph"
    CUT = "weakest cut"
    COMMUNITIES = "communities"
    GROUPS = "groups by size"
    EDGES = "spare edges"
    SPECTRUM = "spectrum"


def studied_part(graph: Graph) -> Graph:
    """Return the largest component, in which cuts are sought, unless that is a lone vertex."""
    return graph.largest_component() if graph.n_edges else graph


def is_studied(graph: Graph) -> Mask:
    """Mark the vertices of the `studied_part`."""
    component = graph.components[1]
    return (component == np.bincount(component).argmax()) | (not graph.n_edges)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sections(Certified):
    """The fields of an `Analysis`, which its page and its printed form both tell."""

    derived = ("n_vertices", "n_edges", "n_components", "bands")

    name: str
    constant: Constant
    communities: Communities
    profile: SizeProfile
    sparsifier: Sparsifier
    eigenvalues: Floats | None
    out_of_time: tuple[Part, ...]
    graph: Graph = evidence()

    @property
    def n_vertices(self) -> int:
        """The number of vertices."""
        return self.graph.n_vertices

    @property
    def n_edges(self) -> int:
        """The number of edges."""
        return self.graph.n_edges

    @property
    def n_components(self) -> int:
        """The number of components."""
        return self.graph.components[0]

    @cached_property
    def leaks(self) -> Leaks:
        """The size and conductance of each community."""
        return Leaks.of(self.graph, self.communities)

    @cached_property
    def tightest(self) -> dict[tuple[int, int], Tightest]:
        """The best set found in each range of sizes."""
        return tightest_sets(self.profile, list(map(self.graph.vertices, self.profile.orders)))

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        """The groups that stand out in each range of sizes."""
        return tuple(bands(self.graph, self.tightest, self.leaks, self.sides != 2))

    @cached_property
    def sides(self) -> Integers:
        """For each vertex: 1 if the weakest cut splits it off, 2 if it is outside the component."""
        return np.where(is_studied(self.graph), self.graph.mask(self.constant.cut), 2)

    @cached_property
    def cut_edges(self) -> tuple[Indices, Indices, Floats]:
        """The end that is split off, the other end and the weight of each edge, heaviest first."""
        csr, side = self.graph.csr, self.sides == 1
        rows = row_of_entries(csr)
        cut = np.flatnonzero(side[rows] & ~side[csr.indices])
        cut = cut[np.argsort(-csr.weights[cut], kind="stable")]
        return rows[cut], csr.indices[cut], csr.weights[cut]

    def membership_table(self) -> dict[str, Any]:
        """Return the columns of the page's table of vertices, in the input's order."""
        graph, rank = self.graph, self.graph.rank
        return {
            "vertex": list(map(str, graph.labels)),
            "community": self.leaks.community[rank],
            "degree": np.diff(graph.csr.indptr)[rank],
            "total_weight": graph.degrees[rank],
            "side": np.array(_SIDES)[self.sides[rank]].tolist(),
        }

    def headline(self) -> str:
        """Return the constant and the communities."""
        return f"{self.constant.headline()}; {self.communities.headline()}"

    def findings(self) -> dict[Part, list[str]]:
        """Return the sentences of each part."""
        return {part: list(sentences) for part, sentences in self._findings.items()}

    @cached_property
    def _findings(self) -> dict[Part, list[str]]:
        told = {
            Part.INPUT: [*self._tell_input(), *map(printable, self.notices)],
            Part.CUT: [*self.constant.describe().splitlines(), *self._tell_cut_edges()],
            Part.COMMUNITIES: self._tell_communities(),
            Part.GROUPS: list(self._tell_groups()),
            Part.EDGES: self._tell_edges(),
            Part.SPECTRUM: [self._tell_spectrum()],
        }
        stopped = "Time ran out here; a longer time limit may do better."
        if self.interrupted:
            stopped = "It was interrupted; a whole run may do better."
        for part in self.out_of_time:
            told[part].append(stopped)
        return told

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        wrap = textwrap.TextWrapper(_WIDTH, "  ", "    ", break_on_hyphens=False).fill
        return "\n\n".join(
            "\n".join([part.capitalize(), *map(wrap, sentences)])
            for part, sentences in self.findings().items()
        )

    def text(self, notices: bool = True) -> str:
        """Return the description, in which each part says for itself whether it was cut short."""
        return self.describe()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the network, or its communities if it is large, with the weakest cut marked."""
        from cheeger.views.network import draw_network

        side = self.graph.mask(self.constant.cut)
        return draw_network(ax, self.graph, self.leaks.community, side)

    def _tell_input(self) -> Iterator[str]:
        vertices = counted(self.n_vertices, "vertex", "vertices")
        edges = counted(self.n_edges, "weighted edge" if self.graph.weighted else "edge")
        yield f"The graph has {vertices} and {edges}."
        if self.n_components > 1 and self.n_edges:
            outside = int(np.count_nonzero(self.sides == 2))
            largest = counted(self.n_vertices - outside, "vertex", "vertices")
            yield (
                f"It is disconnected, in {self.n_components:,} components, so its constant is 0. "
                f"The cut, groups and spectrum below are those of the largest, with {largest}; "
                f"that leaves out {outside:,}."
            )

    def _tell_cut_edges(self) -> Iterator[str]:
        inner, outer = (self.graph.labels_of(ends[:_EDGES]) for ends in self.cut_edges[:2])
        if count := len(self.cut_edges[0]):
            named = listed_edges(list(zip(inner, outer, strict=True)), _EDGES)
            more = f" and {count - _EDGES:,} more" * (count > _EDGES)
            yield f"Its {'edge is' if count == 1 else 'edges are'} {named}{more}."

    def _tell_communities(self) -> list[str]:
        found = self.communities
        return [f"Found {found.headline()} ({found.terms()}).", found.bound_sentence()]

    def _hubs_first(self, vertices: Integers | Indices) -> str:
        """Name the heaviest of some vertices, as the page's tables do, and count the rest."""
        hubs = vertices[np.lexsort((vertices, -self.graph.degrees[vertices]))[:_HUBS]]
        names = ", ".join(map(printable, self.graph.labels_of(hubs.astype(np.int32))))
        return names if len(vertices) <= _HUBS else f"{names} and {len(vertices) - _HUBS:,} more"

    def _tell_groups(self) -> Iterator[str]:
        if not self.bands:
            yield "The graph is too small to have groups."
        for band in self.bands:
            sizes = " to ".join(dict.fromkeys((f"{band.smallest:,}", f"{band.largest:,}")))
            bound = f"none has under {decimal_text(band.lower, 'down', 3)}"
            if band.lower >= band.conductance * (1 - 1e-9):
                bound = "none has less"
            members = self._hubs_first(self.tightest[band.smallest, band.largest].vertices)
            sentence = (
                f"Of {sizes} vertices, the tightest set found has conductance "
                f"{decimal_text(band.conductance, digits=3)} ({members}); "
                f"{bound} ({self.profile.guarantee})."
            )
            if band.leak:
                members = self._hubs_first(np.flatnonzero(self.leaks.community == band.leakiest))
                leak = decimal_text(band.leak, digits=3)
                sentence += f" The leakiest community has {leak} ({members})."
            yield sentence

    def _tell_edges(self) -> list[str]:
        sparse = self.sparsifier
        spare = sparse.full_edges - sparse.n_edges
        if not spare:
            return ["No edge was shown to be spare, so all are kept, with no error."]
        share = f"{spare / sparse.full_edges:.0%}"
        share = {"0%": "under 1%", "100%": "over 99%"}.get(share, share)
        return [
            f"It can do without {spare:,} of its {counted(sparse.full_edges, 'edge')} "
            f"({share}): with new weights on the rest, no cut changes by "
            f"over {decimal_text(100 * Fraction(sparse.epsilon), 'up', 2)}% ({sparse.guarantee})."
        ]

    def _tell_spectrum(self) -> str:
        if self.eigenvalues is None:
            return "The eigenvalues did not converge."
        values = ", ".join(decimal_text(value, digits=3) for value in self.eigenvalues[:6].tolist())
        return f"After 0, the normalized Laplacian's least eigenvalues are {values} (measured)."
