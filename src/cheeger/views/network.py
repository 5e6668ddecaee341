"""A network with its communities and a cut. Shape and dashes repeat whatever colour says."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.adjacency import to_pairs
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.core.types import Floats, Indices, Mask
from cheeger.views.figures import MUTED, PALETTE, axes_for, plain_text
from cheeger.views.layout import place

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_VERTICES = 400
"""A larger graph is drawn as its communities."""

_MOST_NAMES, _NAME_LENGTH = 60, 18
_LETTER, _LINE = 0.011, 0.028  # the width and height of a letter, as shares of the axes
_MOST_EDGES = 4000
_MOST_COMMUNITIES = 40
_COLOURS = np.array(PALETTE[:7])
_MARKERS = "os^Dvp"


def draw_network(ax: Axes | None, graph: Graph, community: Indices, side: Mask) -> Axes:
    """Draw a graph, given its communities, numbered from the largest, and one side of a cut."""
    ax = axes_for(ax)
    if graph.n_vertices <= MOST_VERTICES:
        _draw_vertices(ax, graph, community, side)
    else:
        _draw_communities(ax, graph, community, side)
    ax.margins(0.08)
    ax.set_axis_off()
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False, fontsize="small")
    return ax


def _draw_vertices(ax: Axes, graph: Graph, community: Indices, side: Mask) -> None:
    n, (low, high, _) = graph.n_vertices, to_pairs(graph.csr)
    lengths = np.zeros((n, n))
    lengths[low, high] = np.where(community[low] == community[high], 1.0, 2.0)
    points, cut = place(lengths), side[low] != side[high]
    segments = np.stack([points[low], points[high]], axis=1)
    plain = segments[~cut][:: len(low) // _MOST_EDGES + 1]
    draw_lines(ax, plain, color=MUTED, linewidths=0.6, alpha=0.55)
    draw_lines(ax, segments[cut][:_MOST_EDGES], color="black", linewidths=1.6, linestyles="--")
    ax.plot([], [], "k--", label="edge of the weakest cut")
    area = float(np.clip(5000 / n, 22, 110))
    for number in range(community.max() + 1):
        members = community == number
        ax.scatter(
            points[members, 0],
            points[members, 1],
            s=area,
            color=_COLOURS[number % len(_COLOURS)],
            marker=_MARKERS[number % len(_MARKERS)],
            edgecolors=np.where(side[members], "black", "white").tolist(),
            linewidths=np.where(side[members], 1.5, 0.5).tolist(),
            label=f"community {number}" if number < 2 * len(_COLOURS) else None,
        )
    if n <= _MOST_NAMES:
        at_cut = np.isin(np.arange(n), [low[cut], high[cut]])
        name_vertices(ax, graph, points, np.lexsort((-graph.degrees, ~at_cut)))


def name_vertices(ax: Axes, graph: Graph, points: Floats, by_importance: Any) -> None:
    """Write each name above its vertex or else below, unless it would cover an earlier one."""
    spots = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(
        1e-9
    )  # in shares of the axes
    taken: list[tuple[float, float, float]] = []
    for vertex in by_importance.tolist():
        name = str(graph.canonical_labels[vertex])
        name = name if len(name) <= _NAME_LENGTH else name[:_NAME_LENGTH] + "…"
        (x, y), reach = spots[vertex], len(name) * _LETTER / 2
        for rise in (1, -1):
            level = y + rise * _LINE
            if all(abs(x - u) > reach + other or abs(level - v) > _LINE for u, v, other in taken):
                taken.append((x, level, reach))
                style: dict[str, Any] = {"ha": "center", "va": "center", "size": 7}
                ax.annotate(
                    plain_text(name),
                    points[vertex],
                    (0, 10 * rise),
                    textcoords="offset points",
                    **style,
                )
                break


def _draw_communities(ax: Axes, graph: Graph, community: Indices, side: Mask) -> None:
    sizes, in_cut = np.bincount(community), np.bincount(community, side).astype(int)
    shown, ties = community_ties(graph, community, side)
    strength = ties / (ties.max() or 1)
    ranks = ties.ravel().argsort().argsort().reshape(ties.shape) / ties.size
    points = place(np.where(ties > 0, 2.5 - 1.5 * ranks**4, 0))
    low, high = np.nonzero(np.triu(ties))
    widths = 0.3 + 5 * np.sqrt(strength[low, high])
    draw_lines(
        ax, np.stack([points[low], points[high]], axis=1), color=MUTED, linewidths=widths, alpha=0.4
    )
    areas = 150 + 1100 * sizes[shown] / sizes.max() * min(1, 20 / len(shown))
    for x, y in points[len(shown) :]:
        ax.scatter(x, y, s=300, color="0.85", zorder=2)
        ax.annotate("others", (x, y), ha="center", va="center", size=8)
    points = points[: len(shown)]
    x, y = points.T
    ax.scatter(x, y, s=areas, color=PALETTE[5], edgecolors="white", zorder=2)
    marked = in_cut[shown] > 0
    ring: dict[str, Any] = {"facecolors": "none", "edgecolors": "black", "linestyles": "--"}
    ax.scatter(x[marked], y[marked], s=areas[marked] * 1.5, linewidths=1.6, zorder=3, **ring)
    for number, point in zip(shown.tolist(), points.tolist(), strict=True):
        ax.annotate(str(number), point, ha="center", va="center", size=8)
    ax.scatter([], [], s=80, color=PALETTE[5], label="community, by size")
    ax.scatter([], [], s=80, label="holds vertices of the weakest cut", **ring)
    if len(shown) < len(sizes):
        ax.set_title(f"{len(shown)} of {counted(len(sizes), 'community', 'communities')}", size=10)


def community_ties(graph: Graph, community: Indices, side: Mask) -> tuple[Any, Floats]:
    """Choose the communities to draw, and return them with the weight between each two.

    If some are left out, a last row stands for them all, so that what they join stays joined.
    """
    count = int(community.max()) + 1
    shown = np.union1d(
        np.arange(min(count, _MOST_COMMUNITIES)), np.bincount(community, side).argmax()
    )
    number, rows = np.full(count, len(shown)), len(shown) + (len(shown) < count)
    number[shown] = np.arange(len(shown))
    low, high, weights = to_pairs(graph.csr)
    cells = number[community[low]] * rows + number[community[high]]
    ties = np.bincount(cells, weights, rows**2).reshape(rows, rows)
    return shown, (ties + ties.T) * (1 - np.eye(rows))


def draw_lines(ax: Axes, segments: Floats, **style: Any) -> None:
    """Draw segments beneath the vertices."""
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(segments), zorder=0, **style))
