"""Figures of p-eigenvectors and clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.types import Floats, Integers
from cheeger.views.figures import MUTED, WITNESS, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_eigenvector(vector: Floats, cut_size: int, p: float, ax: Axes | None = None) -> Axes:
    """Draw a vector's entries from the highest down. The first `cut_size` make the cut."""
    ax, entries, ranks = axes_for(ax), np.sort(vector)[::-1], np.arange(1, len(vector) + 1)
    ax.plot(ranks[:cut_size], entries[:cut_size], ".", color=WITNESS, label="in the sweep cut")
    ax.plot(ranks[cut_size:], entries[cut_size:], ".", color=MUTED, label="the rest")
    ax.set(xlabel="vertices, by their entry", ylabel="entry", title=f"Eigenvector at p = {p:g}")
    ax.locator_params("x", integer=True)
    ax.legend(frameon=False)
    return ax


def plot_sizes(sizes: Integers, ax: Axes | None = None) -> Axes:
    """Draw one bar for each cluster."""
    ax = axes_for(ax)
    ax.bar(np.arange(len(sizes)), sizes, color=WITNESS)
    ax.set(xlabel="cluster", ylabel="points", title="Cluster sizes")
    ax.locator_params(integer=True)
    return ax
