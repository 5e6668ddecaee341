"""Figures of intervals and size profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.types import Floats
from cheeger.views.figures import BOUND, MUTED, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINEAR_SIZES = 60


def draw_interval(ax: Axes | None, lower: float, upper: float, quantity: str, title: str) -> Axes:
    """Draw a minimum as the stretch from its bound to its witness, on an axis that starts at 0."""
    ax = axes_for(ax)
    ax.plot([lower, upper], [0, 0], color=MUTED, linewidth=8, solid_capstyle="butt")
    ax.plot(lower, 0, "|", color=BOUND, markersize=26, markeredgewidth=3, label="lower bound")
    ax.plot(upper, 0, "o", color=WITNESS, markersize=10, label="best cut found")
    ax.set(xlim=(-0.02 * (upper or 1), 1.25 * (upper or 1)), ylim=(-1, 2), yticks=[])
    ax.set(xlabel=quantity, title=title)
    ax.spines["left"].set_visible(False)
    ax.legend(loc="upper left", frameon=False, ncols=2, markerscale=0.7)
    return ax


def draw_profile(ax: Axes | None, lower: Floats, upper: Floats, quantity: str) -> Axes:
    """Draw the best value found at sizes 1, 2, ..., above its lower bound."""
    ax, sizes = axes_for(ax), np.arange(1, len(upper) + 1)
    few = len(sizes) <= _LINEAR_SIZES
    ax.fill_between(sizes, lower, upper, color=MUTED, alpha=0.2, linewidth=0, rasterized=not few)
    ax.plot(sizes, upper, "o-" if few else "-", color=WITNESS, markersize=4, label="best set found")
    ax.plot(sizes, lower, "--", color=BOUND, label="lower bound")
    ax.set(xlabel="vertices in the set", ylabel=quantity)
    if few:
        ax.set_ylim(bottom=0)
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    else:
        ax.set(xscale="log", yscale="log" if lower.min() > 0 else "linear")
    ax.legend(frameon=False)
    return ax
