"""Figures of smoothed values and of propagated labels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.types import Floats
from cheeger.views.figures import MUTED, WITNESS, axes_for, plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 30


def plot_smoothed(observed: Floats, values: Floats, ax: Axes | None) -> Axes:
    """Draw one signal before and after smoothing, with the vertices in order of their estimates."""
    ax, order = axes_for(ax), values.argsort()
    ranks = np.arange(len(order))
    ax.scatter(ranks, observed[order], s=6, color=MUTED, rasterized=True, label="observed")
    ax.plot(ranks, values[order], color=WITNESS, label="smoothed")
    ax.set(xlabel="vertices, by smoothed value", ylabel="value")
    ax.legend(frameon=False)
    return ax


def plot_classes(sizes: Mapping[object, int], ax: Axes | None) -> Axes:
    """Draw the number of vertices in each of the largest classes."""
    ax = axes_for(ax)
    shown = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_BARS][::-1]
    names = [plain_text(name) for name in shown]
    ax.barh(range(len(shown)), [sizes[name] for name in shown], color=WITNESS, tick_label=names)
    ax.set(xlabel="vertices", ylabel="class")
    return ax
