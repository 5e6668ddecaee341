"""What all figures share: colours, axes, plain-text labels and saving."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from cheeger.core.errors import InputError
from cheeger.core.text import printable
from cheeger.io.atomic import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""

WITNESS, BOUND = PALETTE[:2]
MUTED = "#999999"
_FORMATS = ("png", "svg", "pdf", "eps", "jpg", "jpeg", "tif", "tiff", "webp")


def axes_for(ax: Axes | None) -> Axes:
    """Return the axes that the caller gave, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain_text(name: object) -> str:
    """Return a user's name in a form that Matplotlib shows as it is, never as mathematics."""
    return printable(name).replace("$", r"\$")


def figure_format(path: str | os.PathLike[str]) -> str:
    """Return the format that a path's ending names, if figures can be saved in it."""
    if (ending := Path(path).suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"cannot draw to {path}: end the name in .png, .svg or .pdf")
    return ending


def save_figure(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write the figure that holds `ax`, in the format that the path's ending names."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    ending = figure_format(path)
    with atomic_write(path) as file:
        figure.savefig(file, format=ending, dpi=150)
