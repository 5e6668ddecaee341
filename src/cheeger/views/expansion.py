"""Figures of intervals and size profiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.types import Floats
from cheeger.views.figures import BOUND, MUTED, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINEAR_SIZES = 60
_MOST_POINTS = 1000


def draw_interval(ax: Axes | None, witness: float, bound: float, quantity: str) -> Axes:
    """Draw the stretch in which an optimum lies, from its witness to its bound."""
    ax, reach = axes_for(ax), max(witness, bound) or 1
    _draw_ends(ax, 0, witness, bound)
    ax.set(xlim=(-0.08 * reach, 1.2 * reach), ylim=(-1, 1), yticks=[], xlabel=quantity)
    ax.locator_params("x", nbins=6)
    ax.spines["left"].set_visible(False)
    return ax


def draw_throughput(
    ax: Axes | None, ratio: tuple[float, float], throughput: tuple[float, float]
) -> Axes:
    """Draw the sparsest cut's interval below the throughput's, each as a witness and a bound."""
    ax = draw_interval(ax, *ratio, "multiple of the demands")
    _draw_ends(ax, 1, *throughput)
    ax.set(ylim=(-0.7, 1.7), yticks=[0, 1], yticklabels=["sparsest cut", "throughput"])
    return ax


def _draw_ends(ax: Axes, height: float, witness: float, bound: float) -> None:
    ax.plot([bound, witness], [height] * 2, color=MUTED, linewidth=8, solid_capstyle="butt")
    ax.plot(bound, height, "|", color=BOUND, markersize=22, markeredgewidth=3)
    ax.plot(witness, height, "o", color=WITNESS, markersize=10)
    for name, value, rise in (("bound", bound, 22), ("best found", witness, -22)):
        ax.annotate(
            name, (value, height), (0, rise), textcoords="offset points", ha="center", va="center"
        )


def draw_profile(
    ax: Axes | None,
    lower: Floats,
    upper: Floats,
    quantity: str,
    masses: Sequence[int] | None = None,
) -> Axes:
    """Draw the best value found at sizes 1, 2, ..., or at `masses`, above its lower bound."""
    ax, sizes = axes_for(ax), np.arange(1, len(upper) + 1)
    few = len(sizes) <= _LINEAR_SIZES
    if len(sizes) > _MOST_POINTS:  # each point is the least over the sizes up to the next
        sizes = np.unique(np.geomspace(1, len(sizes), _MOST_POINTS).astype(sizes.dtype))
        lower, upper = (np.minimum.reduceat(values, sizes - 1) for values in (lower, upper))
    sizes = sizes if masses is None else np.array(masses)[sizes - 1]
    ax.fill_between(sizes, lower, upper, color=MUTED, alpha=0.2, linewidth=0)
    ax.plot(sizes, upper, "o-" if few else "-", color=WITNESS, markersize=4, label="best set found")
    ax.plot(sizes, lower, "--", color=BOUND, label="lower bound")
    ax.set(xlabel="vertices in the set" if masses is None else "mass of the set", ylabel=quantity)
    if few:
        ax.set_ylim(bottom=0)
        ax.locator_params("x", integer=True)
    else:
        ax.set(xscale="log", yscale="log" if 0 < 20 * lower.min() < upper.max() else "linear")
    ax.legend(frameon=False)
    return ax
