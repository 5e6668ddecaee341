"""The answers of the learning tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Run
from cheeger.core.text import counted, printable
from cheeger.core.types import Csr, Floats, Indices, Label
from cheeger.learning.regularised import Regulariser
from cheeger.learning.rescaling import reached_from
from cheeger.proofs.stability import RegularisedSystem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_CLASS = -1
_SHOWN = 8


class Spread(StrEnum):
    """How labels spread."""

    CENTRED = "centred"
    LAPLACIAN = "laplacian"
    MINCUT = "mincut"


def smoothing_system(
    csr: Csr, places: Indices, given: Floats, strength: float
) -> RegularisedSystem:
    """Pose `smooth`, where vertex ``places[i]`` has row i of `given`, or NaN for no value."""
    block = given if given.ndim == 2 else given[:, None]
    y = np.full((len(csr.indptr) - 1, block.shape[1]), np.nan)
    y[places] = block
    y[missing := np.isnan(y).all(axis=1)] = 0
    return RegularisedSystem(csr, ~missing, y, strength)


def propagation_system(csr: Csr, given: Indices, count: int, strength: float) -> RegularisedSystem:
    """Pose `propagate`, where each vertex is given one of `count` classes, or `NO_CLASS`."""
    labelled, marks = given != NO_CLASS, given[:, None] == np.arange(count)
    return RegularisedSystem(
        csr, labelled, marks.astype(np.float64), strength * int(labelled.sum())
    )


def crossing_weight(csr: Csr, chosen: Indices) -> float:
    """Return the weight of the edges between different classes."""
    return float(csr.weights.sum(where=chosen[row_of_entries(csr)] != chosen[csr.indices])) / 2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Learned(Certified):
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
    weighted
        False if every weight was 1, or was taken as 1.
    fingerprint
        Empty unless a sparsifier brought one: hashing a graph can take as long as solving in it,
        and the check needs no hash.
    """

    bound: float | None
    epsilon: float
    guarantee: Guarantee
    vertices: tuple[Label, ...]
    weighted: bool = True
    fingerprint: str = ""

    def _stability(self, what: str) -> list[str]:
        if not self.epsilon:
            return []
        if self.bound is None:
            return ["Solved on a sparsifier, with no bound on the distance from the full graph's."]
        return [f"On a sparsifier, {what} {self._within()} the full graph's ({self.guarantee})."]

    def _within(self) -> str:
        distance = (
            "an unknown distance" if self.bound is None else decimal_text(self.bound, "up", 3)
        )
        return f"lie within {distance} of"

    def _weights(self) -> str:
        return "" if self.weighted else ", with every weight taken as 1"

    def _order(self, graph: Graph, *blocks: Any) -> Indices:
        """Return the row of each of the graph's vertices."""
        places = graph.vertices(self.vertices)
        if {len(places), len(set(places.tolist())), *map(len, blocks)} != {graph.n_vertices}:
            raise InputError("the answer does not have one row for each vertex")
        return places.argsort().astype(np.int32)

    def _check_bound(self, system: RegularisedSystem, beta: Floats, run: Run) -> Iterator[Check]:
        """Measure the distance on the full graph itself, so that no sparsifier need be trusted."""
        if self.bound is None:
            return
        distance = float(system.error(beta).value)
        if self.epsilon and not distance <= self.bound:
            hint = Regulariser(run).solve(system, 1e-11)[0]
            distance = min(distance, float(system.error_by_way_of(beta, hint).value))
        detail = f"the distance is at most {decimal_text(distance, 'up', 3)}"
        yield Check("bound", distance <= self.bound, detail)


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
        if not self.strength:
            lines.append("So the values are as given; set a strength to smooth them all the same.")
        if missing:
            lines.append(f"{missing:,} had no value, and took one from their neighbours, if any.")
        lines += self._stability("the values at the others" if missing else "the values")
        for vertex, row in zip(self.vertices[:_SHOWN], self.values, strict=False):
            lines.append(f"  {printable(vertex)}: {' '.join(f'{x:.6g}' for x in np.ravel(row))}")
        if len(self.vertices) > _SHOWN:
            lines.append(f"  and {len(self.vertices) - _SHOWN:,} more")
        return "\n".join(lines)

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        given = counted(int((~np.isnan(self._first(self.observed))).sum()), "vertex", "vertices")
        return (
            f"At the {given} given a value, the smoothed values {self._within()} "
            f"the exact ones at strength {self.strength:g}{self._weights()}."
        )

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Bound the distance from the exact answer again."""
        graph = graph if self.weighted else graph.unweighted()
        rows = self._order(graph, self.values, self.observed)
        system = smoothing_system(
            graph.csr, graph.vertices(self.vertices), self.observed, self.strength
        )
        beta = self.values[rows].reshape(system.y.shape)
        reached = reached_from(system.observed, graph.csr) if self.strength else system.observed
        defined = self.bound is None or (np.isnan(beta) != reached[:, None]).all()
        yield Check("values", bool(defined), "a vertex has one if a given value reaches it")
        yield from self._check_bound(system, np.where(reached[:, None], beta, 0), run)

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
    probabilities
        For the centred method, the like rows from which the classes are taken. Each sums to 1.
    confidence
        For each of `vertices`, the greatest of those, or else of its scores: a measured ranking of
        how sure its class is, and no promise. It is 0 where no label reaches.
    given, chosen
        For each of `vertices`, the place in `classes` of its label and of its class, or else -1.
    strength
        The λ that was used, or None for a minimum cut.
    cut
        For a minimum cut, the weight between different classes in the graph that was used.
    """

    derived = ("labels", "confidence")

    method: Spread
    strength: float | None
    cut: float | None
    classes: tuple[Label, ...]
    scores: Floats
    chosen: Indices = evidence()
    given: Indices | None = evidence(default=None)
    probabilities: Floats | None = evidence(default=None)

    @property
    def confidence(self) -> Floats:
        """How sure each vertex's class is, from 0 to 1."""
        return self._deciding.max(axis=1)

    @property
    def _deciding(self) -> Floats:
        return self.scores if self.probabilities is None else self.probabilities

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
        how = "the Laplacian" if self.probabilities is None else "centred Laplacian scores"
        how = how if self.cut is None else f"cuts of weight {self.cut:.6g} in all"
        lines = [f"Labelled {self.headline()}, by {how}."]
        if unreached := len(self.labels) - sizes.total():
            lines.append(f"No label reaches {counted(unreached, 'vertex', 'vertices')}.")
        lines += self._stability("the scores of the vertices that were given a label")
        if self.epsilon and self.bound is not None:
            lines.append("No bound covers the other vertices, or the classes.")
        lines += [f"  {printable(name)}: {size:,}" for name, size in sizes.most_common(_SHOWN)]
        if len(sizes) > _SHOWN:
            lines.append(f"  and {len(sizes) - _SHOWN:,} more")
        return "\n".join(lines)

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        if self.cut is not None:
            error = f", with a relative error of at most {self.epsilon:g}" if self.epsilon else ""
            cut = f"cut a weight of {self.cut:.6g}{error}{self._weights()}"
            return f"The classes keep the given labels, and {cut}."
        highest = "score" if self.probabilities is None else "probability"
        return (
            f"Each vertex has the class of its highest {highest}, and the labelled vertices' "
            f"scores {self._within()} the exact ones at strength {self.strength}{self._weights()}."
        )

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Check the classes against the scores, and the scores or the cut against the graph."""
        if self.given is None:
            raise UndecidedError("this answer was stored without its given labels: propagate again")
        graph = graph if self.weighted else graph.unweighted()
        rows, count = self._order(graph, self.given, self.chosen, self.scores), len(self.classes)
        given, chosen, scores = self.given[rows], self.chosen[rows], self.scores[rows]
        system = propagation_system(graph.csr, given, count, self.strength or 0.0)
        # A sparsifier with an error of 1 or more may have fallen apart.
        reached = reached_from(system.observed, graph.csr) if self.epsilon < 1 else chosen >= 0
        fits = scores.shape[1:] == (count,) and (system.y.any(axis=1) == system.observed).all()
        fits &= (self.cut is None) == (self.method is not Spread.MINCUT) == bool(self.strength)
        best = self._deciding[rows].argmax(axis=1)
        fits &= np.array_equal(chosen, np.where(reached, best, NO_CLASS))
        yield Check("classes", bool(fits), "each vertex has the class of its highest score")
        if self.cut is not None:
            cut, kept = crossing_weight(graph.csr, chosen), (chosen == given)[system.observed].all()
            near = abs(self.cut - cut) <= (self.epsilon + 1e-9) * cut
            yield Check("cut", bool(kept and near), f"the classes cut a weight of {cut:.6g}")
        yield from self._check_bound(system, scores, run)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the size of each class."""
        from cheeger.views.learning import plot_classes

        return plot_classes(dict(self._sizes().items()), ax)

    def _sizes(self) -> Counter[Label]:
        return Counter(name for name in self.labels.values() if name is not None)
