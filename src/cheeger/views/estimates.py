"""The figure of a learned estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cheeger.views.figures import BOUND, MUTED, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_estimate(
    ax: Axes | None, value: float, interval: tuple[float, float] | None, bounds: tuple[float, float]
) -> Axes:
    """Draw an estimate between the bounds, with its calibrated interval if it has one."""
    ax = axes_for(ax)
    ax.plot(bounds, [0, 0], "|:", color=BOUND, markersize=22, markeredgewidth=3, label="bounds")
    if interval is not None:
        ax.plot(interval, [0, 0], color=MUTED, linewidth=8, label="90% interval")
    ax.plot(value, 0, "D", color=WITNESS, markersize=9, label="estimate")
    ax.set(yticks=[], xlabel="edge expansion")
    ax.spines["left"].set_visible(False)
    ax.legend(frameon=False, ncols=3, loc="upper center", markerscale=0.6)
    return ax
