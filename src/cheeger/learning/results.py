"""The answers of the learning tasks."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.result import Guarantee, Result, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.text import counted, printable
from cheeger.core.types import Floats, Indices, Label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8


class Spread(StrEnum):
    """How labels spread."""

    LAPLACIAN = "laplacian"
    MINCUT = "mincut"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Learned(Result):
    """An answer for each vertex, from a graph or from its sparsifier.

    Attributes
    ----------
    bound
        The stability bound: over the vertices that were given a value or a class, the answer is at
        most this far, in Euclidean distance, from the exact one on the full graph.
    epsilon, guarantee
        The error of the sparsifier, 0 on a plain graph, and how certain it and `bound` are.
    vertices
        The labels of the vertices, in the order of the answer's rows.
    """

    bound: float | None
    epsilon: float
    guarantee: Guarantee
    vertices: tuple[Label, ...]

    def _stability(self, what: str) -> list[str]:
        if not self.epsilon:
            return []
        used = f"On a sparsifier with error at most {decimal_text(self.epsilon, 'up', 3)}"
        if self.bound is None:
            return [f"{used} ({self.guarantee})."]
        distance = decimal_text(self.bound, "up", 3)
        return [f"{used}, {what} lie within {distance} of the full graph's ({self.guarantee})."]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Smoothed(Learned):
    """A signal, smoothed along the edges.

    Attributes
    ----------
    values
        The estimate at each of `vertices`, or a row of them. NaN where no given value reaches.
    observed
        The values that were given, and NaN elsewhere.
    """

    strength: float
    values: Floats
    observed: Floats = evidence()

    def headline(self) -> str:
        """Say how many vertices were smoothed, and how strongly."""
        return f"{counted(len(self.vertices), 'vertex', 'vertices')} at strength {self.strength:g}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        missing = int(np.isnan(self._first(self.observed)).sum())
        lines = [f"Smoothed {self.headline()}."]
        if missing:
            lines.append(f"{missing:,} had no value, and took one from their neighbours, if any.")
        lines += self._stability("the values at the others" if missing else "the values")
        for vertex, row in zip(self.vertices[:_SHOWN], self.values, strict=False):
            lines.append(f"  {printable(vertex)}: {' '.join(f'{x:.6g}' for x in np.ravel(row))}")
        if len(self.vertices) > _SHOWN:
            lines.append(f"  and {len(self.vertices) - _SHOWN:,} more")
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the first signal, as observed and as smoothed."""
        from cheeger.views.learning import plot_smoothed

        return plot_smoothed(self._first(self.observed), self._first(self.values), ax)

    @staticmethod
    def _first(signals: Floats) -> Floats:
        return signals if signals.ndim == 1 else signals[:, 0]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Propagated(Learned):
    """A class for each vertex.

    Attributes
    ----------
    classes, scores
        The classes, and a row of scores for each of `vertices` with a column for each class.
    chosen
        For each of `vertices`, the place of its class in `classes`, or -1 if it has none.
    strength
        The λ that was used, or None for a minimum cut.
    cut
        For a minimum cut, the weight between different classes in the graph that was used.
    """

    derived = ("labels",)

    method: Spread
    strength: float | None
    cut: float | None
    classes: tuple[Label, ...]
    scores: Floats
    chosen: Indices = evidence()

    @cached_property
    def labels(self) -> dict[Label, Label | None]:
        """The class of each vertex, or None where no label reaches."""
        names = map((*self.classes, None).__getitem__, self.chosen.tolist())
        return dict(zip(self.vertices, names, strict=True))

    def headline(self) -> str:
        """Count the vertices and the classes."""
        vertices = counted(self._sizes().total(), "vertex", "vertices")
        return f"{vertices} in {counted(len(self.classes), 'class', 'classes')}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        sizes = self._sizes()
        how = "the Laplacian" if self.cut is None else f"cuts of weight {self.cut:.6g} in all"
        lines = [f"Labelled {self.headline()}, by {how}."]
        if unreached := len(self.labels) - sizes.total():
            lines.append(f"No label reaches {counted(unreached, 'vertex', 'vertices')}.")
        lines += self._stability("the labelled vertices' scores")
        lines += [f"  {printable(name)}: {size:,}" for name, size in sizes.most_common(_SHOWN)]
        if len(sizes) > _SHOWN:
            lines.append(f"  and {len(sizes) - _SHOWN:,} more")
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the size of each class."""
        from cheeger.views.learning import plot_classes

        return plot_classes(dict(self._sizes().items()), ax)

    def _sizes(self) -> Counter[Label]:
        return Counter(name for name in self.labels.values() if name is not None)
