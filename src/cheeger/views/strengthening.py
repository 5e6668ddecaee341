"""The figure of a plan of new edges."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.adjacency import to_pairs
from cheeger.core.graph import Graph
from cheeger.core.types import Label
from cheeger.views.expansion import draw_interval
from cheeger.views.figures import BOUND, MUTED, WITNESS, axes_for, plain_text
from cheeger.views.layout import place
from cheeger.views.network import MOST_VERTICES, draw_lines, name_vertices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 60
_NEW_LENGTH = 4.0  # in old edges: long, so that the graph keeps the shape that it had


def draw_plan(
    ax: Axes | None,
    graph: Graph,
    added: Sequence[tuple[Label, Label]],
    cut: Collection[Label],
    costs: tuple[float, float],
    title: str,
) -> Axes:
    """Draw a graph with the edges that were added to it, or for a large one its cost and bound."""
    n, (cost, least) = graph.n_vertices, costs
    if n > MOST_VERTICES:
        ax = draw_interval(ax, cost, least if least < math.inf else 0, "cost")
    else:
        ax, new = (
            axes_for(ax),
            np.sort(graph.vertices(v for edge in added for v in edge).reshape(-1, 2)),
        )
        old, lengths = np.column_stack(to_pairs(graph.csr)[:2]), np.zeros((n, n))
        lengths[tuple(old.T)] = 1
        lengths[tuple(new.T)] = _NEW_LENGTH
        points, side = place(lengths), graph.mask(cut)
        draw_lines(ax, points[old[lengths[tuple(old.T)] == 1]], color=MUTED, linewidths=0.8)
        draw_lines(ax, points[new], color=BOUND, linewidths=1.8, linestyles="--", label="new edge")
        area = float(np.clip(3000 / n, 14, 70))
        ax.scatter(
            points[side, 0],
            points[side, 1],
            s=area,
            color=WITNESS,
            marker="s",
            label="weakest cut left",
        )
        ax.scatter(
            points[~side, 0],
            points[~side, 1],
            s=area,
            color="white",
            edgecolors="black",
            linewidths=0.8,
        )
        if n <= _MOST_NAMES:
            name_vertices(ax, graph, points, np.argsort(~np.isin(np.arange(n), new), kind="stable"))
        ax.margins(0.08)
        ax.set_axis_off()
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    ax.set_title(plain_text(title), size=10)
    return ax
