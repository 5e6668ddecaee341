"""Figures of a sparsifier."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cheeger.core.types import Indices
from cheeger.views.figures import MUTED, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_kept(before: Indices, after: Indices, title: str, ax: Axes | None) -> Axes:
    """Draw the number of edges that each vertex keeps against the number that it had."""
    ax = axes_for(ax)
    most = max(2, int(before.max(initial=0)))
    ax.plot([1, most], [1, most], color=MUTED, linewidth=1, label="every edge kept")
    ax.scatter(before, after, s=8, color=WITNESS, alpha=0.4, rasterized=True, label="a vertex")
    ax.set(xscale="log", yscale="log", xlabel="edges in the graph", ylabel="edges kept")
    ax.set_title(title)
    ax.legend(frameon=False)
    return ax
