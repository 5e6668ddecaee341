"""What the page's script is given: the tables, and the edges that it may draw."""

from typing import Any

import numpy as np

from cheeger.core.adjacency import hops_from, to_pairs
from cheeger.core.graph import Graph
from cheeger.core.rounding import decimal_text
from cheeger.core.text import printable
from cheeger.core.types import Indices, Integers, Mask
from cheeger.report.groups import doubling_ranges
from cheeger.report.sections import Sections
from cheeger.views.figures import PALETTE
from cheeger.views.network import MOST_VERTICES, community_ties

_MOST_DRAWN = 200_000  # vertices, and then edges, in all the communities together
_OF_A_COMMUNITY = 50, 600  # vertices drawn: the layout takes time quadratic in them


def page_data(analysis: Sections) -> dict[str, Any]:
    """Return plain data in which the vertices are numbered by falling weight."""
    graph, community, sides = analysis.graph, analysis.leaks.community, analysis.sides
    order = np.argsort(-graph.degrees, kind="stable").astype(np.int32)
    row = np.empty_like(order)
    row[order] = np.arange(len(order))
    low, high, _ = to_pairs(graph.csr)
    large = graph.n_vertices > MOST_VERTICES
    drawn, links, whole = np.ones(len(order), np.bool_), np.ones(len(low), np.bool_), True
    if large:
        drawn, links, whole = _near_hubs(graph, community, order, low, high)
    inner, outer, weights = analysis.cut_edges
    weighted = graph.weighted or bool(graph.loops.any())
    names = list(map(str, graph.labels_of(order)))
    return {
        "names": names if "".join(names).isprintable() else list(map(printable, names)),
        "community": community[order].tolist(),
        "degree": np.diff(graph.csr.indptr)[order].tolist(),
        "weight": _short(graph.degrees[order]) if weighted else None,
        "side": sides[order].tolist(),
        "conductance": analysis.leaks.conductance.tolist(),
        "cut": {
            "inner": row[inner].tolist(),
            "outer": row[outer].tolist(),
            "weight": _short(weights),
        },
        "sets": [_set(analysis, row, *sizes) for sizes in doubling_ranges(len(analysis.profile))],
        "drawn": np.flatnonzero(drawn[order]).tolist(),
        "links": np.stack([row[low[links]], row[high[links]]], axis=1).ravel().tolist(),
        "allLinks": whole,
        "overview": _overview(graph, community, sides == 1) if large else None,
        "palette": PALETTE[:7],
    }


def _short(values: Any) -> list[float]:
    """Return whole numbers as integers, which JSON writes briefly and quickly."""
    whole = (values < 2**53).all() and np.array_equal(values, np.rint(values))
    return (values.astype(np.int64) if whole else values).tolist()


def _set(analysis: Sections, row: Indices, smallest: int, largest: int) -> dict[str, Any]:
    vertices, conductance, lower = analysis.tightest[smallest, largest]
    return {
        "sizes": " to ".join(dict.fromkeys((f"{smallest:,}", f"{largest:,}"))),
        "members": np.sort(row[vertices]).tolist(),
        "conductance": conductance,
        "lower": "the same" if lower >= conductance * (1 - 1e-9) else decimal_text(lower, "down"),
    }


def _overview(graph: Graph, community: Indices, side: Mask) -> dict[str, Any]:
    shown, ties = community_ties(graph, community, side)
    pairs = np.argwhere(np.triu(ties))
    return {"shown": shown.tolist(), "ties": pairs[np.argsort(-ties[*pairs.T])].tolist()}


def _near_hubs(
    graph: Graph, community: Indices, by_weight: Indices, low: Indices, high: Indices
) -> tuple[Mask, Mask, bool]:
    """Choose the vertices nearest to each community's hub, and edges that keep them connected.

    Also say whether those are all the edges among them.
    """
    hops = hops_from(graph.csr, by_weight, community)
    order = by_weight[
        np.argsort((community.astype(np.int64) << 32 | hops)[by_weight], kind="stable")
    ]
    rank = np.empty_like(order)
    rank[order] = _places_in_runs(community[order])
    drawn = rank < np.clip(_MOST_DRAWN // (community.max() + 1), *_OF_A_COMMUNITY)
    links = drawn[low] & drawn[high] & (community[low] == community[high])
    if whole := bool(np.count_nonzero(links) <= _MOST_DRAWN):
        return drawn, links, whole
    # Each vertex keeps its edges to the earliest vertices, of which the first is nearer the hub.
    edges = np.flatnonzero(links)
    later = np.where(rank[low[edges]] > rank[high[edges]], low[edges], high[edges])
    turn = np.lexsort((np.minimum(rank[low[edges]], rank[high[edges]]), later))
    links[edges[turn]] = _places_in_runs(later[turn]) <= _MOST_DRAWN // np.count_nonzero(drawn)
    return drawn, links, whole


def _places_in_runs(values: Indices) -> Integers:
    """Number the equal values of a sorted array from 0."""
    return np.arange(len(values)) - values.searchsorted(values)
