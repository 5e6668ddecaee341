"""Figures of communities and small sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.rounding import decimal_text
from cheeger.core.types import Indices
from cheeger.views.figures import BOUND, MUTED, PALETTE, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 60


def plot_sizes(
    sizes: Sequence[int], objective: str, quality: float, upper: float | None, ax: Axes | None
) -> Axes:
    """Draw the sizes of communities, largest first: as bars if few, else on logarithmic axes."""
    from matplotlib.ticker import MaxNLocator

    ax = axes_for(ax)
    if len(sizes) <= _MOST_BARS:
        ax.bar(range(len(sizes)), sizes, color=WITNESS)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True))
        ax.set_xlabel("community")
    else:
        ax.loglog(np.arange(1, len(sizes) + 1), sizes, color=WITNESS, drawstyle="steps-post")
        ax.set_xlabel("rank of the community")
    title = f"{objective[0].upper()}{objective[1:]} {decimal_text(quality)}"
    if upper is not None:
        title += ", optimal" if upper == quality else f", of at most {decimal_text(upper, 'up')}"
    ax.set(ylabel="vertices", title=title)
    return ax


def plot_levels(levels: Sequence[Indices], names: Sequence[str], ax: Axes | None) -> Axes:
    """Draw nested partitions as rows of bars, in the colours of the coarsest that has several."""
    ax = axes_for(ax)
    order = np.lexsort(levels[::-1])
    colouring = next((level for level in levels if level.any()), levels[0])[order]
    for row, level in enumerate(levels):
        starts = np.flatnonzero(np.diff(level[order], prepend=-1))
        widths = np.diff(starts, append=len(order))
        colours = np.array(PALETTE[:-1])[colouring[starts] % (len(PALETTE) - 1)]
        ax.broken_barh(
            list(zip(starts.tolist(), widths.tolist(), strict=True)),
            (row - 0.45, 0.9),
            facecolors=colours.tolist() if level.any() else MUTED,
            edgecolor="white",
            linewidth=np.minimum(1, 100 * widths / len(order)).tolist(),
        )
    ax.set_yticks(range(len(levels)), names)
    ax.set(ylim=(len(levels) - 0.5, -0.5), xlabel="vertices", ylabel="resolution")
    ax.set_title("Nested communities")
    return ax


def plot_records(
    records: Sequence[tuple[int, float]], max_size: int, lower: float, title: str, ax: Axes | None
) -> Axes:
    """Draw the least conductance found among the sets up to each size."""
    ax = axes_for(ax)
    sizes, values = zip(*records, (max_size, records[-1][1]), strict=True)
    ax.step(sizes, values, where="post", color=WITNESS, label="best set found")
    ax.plot(*records[-1], "o", color=WITNESS)
    ax.axhline(lower, color=BOUND, linestyle="--", label="lower bound")
    ax.set(xscale="log" if max_size > 50 else "linear", title=title)
    ax.set(xlabel="most vertices allowed", ylabel="conductance")
    ax.legend(frameon=False)
    return ax


def plot_gap(lower: float, upper: float, epsilon: float, title: str, ax: Axes | None) -> Axes:
    """Draw what is known of the greatest modularity, between the low range and the high one."""
    ax = axes_for(ax)
    for start, name in ((0, "low"), (1 - epsilon, "high")):
        ax.axvspan(start, start + epsilon, color=MUTED, alpha=0.3, linewidth=0)
        ax.text(start + epsilon / 2, 0.8, name, horizontalalignment="center")
    ax.plot([lower, upper], [0, 0], color=MUTED)
    ax.plot(lower, 0, ">", color=WITNESS, markersize=10, label="partition found")
    ax.plot(upper, 0, "<", color=BOUND, markersize=10, label="upper bound")
    ax.set(ylim=(-1, 1), yticks=[], xlabel="greatest modularity", title=title)
    ax.spines["left"].set_visible(False)
    ax.legend(frameon=False, loc="lower center")
    return ax
