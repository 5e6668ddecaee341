"""Figures of eigenvalues and eigenvectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.types import Floats, Label
from cheeger.views.figures import MUTED, WITNESS, axes_for, plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES, _MOST_DOTS = 40, 2000


def plot_vector(vector: Floats, labels: Sequence[Label], title: str, ax: Axes | None) -> Axes:
    """Draw a vector's entries in rising order, with the vertices' names if they fit."""
    ax, rising = axes_for(ax), np.argsort(vector, kind="stable")
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.plot(vector[rising], "." if len(vector) <= _MOST_DOTS else "-", color=WITNESS)
    if len(vector) <= _MOST_NAMES:
        names = [plain_text(labels[place]) for place in rising]
        ax.set_xticks(range(len(names)), names, rotation=90, fontsize="small")
    ax.set(xlabel="vertices, in order of entry", ylabel="entry of the Fiedler vector", title=title)
    return ax


def plot_values(values: Floats, normalized: bool, ax: Axes | None) -> Axes:
    """Draw λ₁ = 0 and the eigenvalues that follow it."""
    ax = axes_for(ax)
    ax.plot(np.arange(1, len(values) + 2), np.append(0, values), "o", color=WITNESS)
    ax.locator_params("x", integer=True)
    ax.set(xlabel="k", ylabel=f"λₖ of the {'normalized ' * normalized}Laplacian")
    return ax
