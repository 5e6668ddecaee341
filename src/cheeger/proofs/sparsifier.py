"""The error of a sparsifier under faults, piece by piece: see docs/proofs/sparsifiers.md."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import ConvergenceError, InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.proofs.bound import Bound, Certificate, weakest
from cheeger.proofs.dense_inverse import dense_costs, grounded_factor
from cheeger.proofs.faults import FaultCosts, Faults, Sample
from cheeger.proofs.hints import Hints
from cheeger.proofs.pencil import Pencil, SketchedCosts, slack
from cheeger.proofs.random_currents import sketch_factors

LARGEST_FACTORED = 3000
"""The most vertices of a piece whose bound is certain. A search factors it several times."""

_MOST_STEPS, _STRIDE = 256, 8  # more steps decide claims that lie closer to the truth
_COLUMNS = 64, 128, 256  # the sizes of sketch that are tried in turn


class Piece(NamedTuple):
    """Some edges of a graph, on their own ends, in a unit that makes the largest weight about 1.

    Vertex v and edge e of `edges` are ``vertices[v]`` and ``places[e]`` of the whole graph.
    """

    edges: EdgeList
    vertices: Indices
    places: Integers

    @classmethod
    def whole(cls, edges: EdgeList) -> Piece:
        """Return the graph itself, to `take` pieces from."""
        return cls(edges, np.arange(edges.n, dtype=np.int32), np.arange(edges.size))

    def take(self, chosen: Mask | Integers) -> Piece:
        """Return the piece that some edges make. Its unit is a power of two, and rounds nothing."""
        edges, ends = self.edges.only(chosen).compacted()
        lightest, heaviest = edges.weights.min(initial=1), edges.weights.max(initial=0)
        exact = min(0, sys.float_info.min_exp - math.frexp(lightest)[1])
        np.ldexp(edges.weights, max(exact, 1 - math.frexp(heaviest)[1]), out=edges.weights)
        return Piece(edges, self.vertices[ends], self.places[chosen])


def is_factored(edges: EdgeList) -> bool:
    """Whether the bounds on a piece are certain, or only probable."""
    return edges.n <= LARGEST_FACTORED


class PieceCheck:
    """Tests claims about one sample. They all rest on the same fresh random numbers, if on any."""

    def __init__(self, sample: Sample, hints: Hints, run: Run) -> None:
        self.sample, self._hints, self._run = sample, hints, run
        self._factored = is_factored(sample.edges)
        self._sketches: dict[int, Floats] = {}

    def check(self, epsilon: float, faults: Faults) -> tuple[Bound | None, float]:
        """Return `epsilon` as a bound if it is proved, and the worst cost: then at most 1."""
        if not 0 <= epsilon < 1e100:
            return None, math.inf
        worst, sides = 0.0, self.sample.open_sides(epsilon)
        try:
            for side in sides:
                if (worst := max(worst, self._worst_cost(epsilon, side, faults))) > 1:
                    return None, worst
        except ConvergenceError:
            self._run.require_time()
            return None, math.inf
        certain = self._factored or not sides
        return Bound(epsilon, Guarantee.PROVED if certain else Guarantee.PROBABLE), worst

    def costs(self, epsilon: float, side: int, level: int = 1) -> FaultCosts | None:
        """Prove one side and return its costs, or fail. A higher `level` sketches finer."""
        if self._factored:
            return dense_costs(self.sample.difference(epsilon, side), self._run)
        if not (room := self._slack(epsilon, side, 1 - 0.1 / 2**level)) > 0:
            return None
        remainders = self._remainders(_COLUMNS[level])
        difference = self.sample.difference(epsilon, side, "up")  # as the room is the exact M's
        return SketchedCosts(difference, self._pencil.degrees, remainders, room)

    def _worst_cost(self, epsilon: float, side: int, faults: Faults) -> float:
        if not faults.most and self._factored:
            return (
                0 if grounded_factor(self.sample.difference(epsilon, side), self._run) else math.inf
            )
        if not faults.most:
            return 0 if self._slack(epsilon, side, 0) > 0 else math.inf
        for level in range(1 if self._factored else len(_COLUMNS)):
            if (costs := self.costs(epsilon, side, level)) is None:
                return math.inf
            if (cost := costs.worst(faults, self._run)) <= 1:
                break
        return cost

    def _slack(self, epsilon: float, side: int, share: float) -> float:
        """Take steps until the proved slack exceeds a `share` of the most that it can be."""
        for steps in range(self._pencil.steps or _STRIDE, _MOST_STEPS + 1, _STRIDE):
            seen = slack(self._pencil.advance_to(steps), epsilon, side)
            proved = slack(self._pencil.enclosure(self._failure), epsilon, side)
            if seen <= 0 or proved > share * seen:
                break
        return proved

    def _remainders(self, columns: int) -> Floats:
        if columns not in self._sketches:
            values, error = self._pencil.remainders(columns)
            least = sketch_factors(columns, len(values), self._failure)[1] ** -0.5
            if not error < least / 2:
                raise ConvergenceError("the solves are too inexact")
            self._sketches[columns] = values / (least - error) ** 2
        return self._sketches[columns]

    @cached_property
    def _pencil(self) -> Pencil:
        return Pencil(self.sample, np.random.default_rng(), self._hints, self._run, rigorous=True)

    @cached_property
    def _failure(self) -> float:
        """The chance of each random event: the two ends of the spectrum, and each sketch."""
        return self._run.failure_share() / (2 + len(_COLUMNS))


def largest(bounds: Sequence[Bound]) -> Bound:
    """Return the error of a graph, given those of pieces that hold all of its changed edges."""
    return Bound(max((bound.value for bound in bounds), default=0.0), weakest(bounds))


@dataclass(frozen=True, eq=False)
class PieceErrors(Certificate):
    """A division of the edges into pieces, each of which is within its own error.

    An edge that is not `exact` belongs to the first piece whose `vertices` hold both its ends. The
    manual gives the numbering of both.
    """

    kind: ClassVar[str] = "piece-errors"

    exact: Integers
    vertices: tuple[Indices, ...]
    errors: tuple[float, ...]

    def check(self, problem: tuple[Graph, Graph, Faults], hints: Hints, run: Run, /) -> Bound:
        """Bound the error of the second graph against the first, under every set of the faults."""
        full, sparse, faults = problem
        if sparse.fingerprint == full.fingerprint:
            return Bound(0.0)
        edges, ratios = _matched(full, sparse)
        unproved, bounds = np.ones(edges.size, np.bool_), []
        for piece, error in self._pieces(edges, ratios):
            test = PieceCheck(Sample(piece.edges, ratios[piece.places]), hints, run)
            if (bound := test.check(error, faults)[0]) is not None:
                unproved[piece.places] = False
                bounds.append(bound)
        rest = Sample(edges, ratios[unproved]).edgewise_error()
        return largest([*bounds, Bound(max(rest, 2 * EPSILON))])

    def _pieces(self, edges: EdgeList, ratios: Floats) -> Iterator[tuple[Piece, float]]:
        kept, free = np.flatnonzero(ratios), np.ones(edges.size, np.bool_)
        if len(self.vertices) != len(self.errors):
            raise InputError("the certificate does not give one error for each piece")
        free[kept[_within(self.exact, len(kept))]] = False
        whole, starts = Piece.whole(edges), edges.low.searchsorted(np.arange(edges.n + 1))
        member = np.zeros(edges.n, np.bool_)
        for listed, error in zip(self.vertices, self.errors, strict=True):
            vertices = np.unique(_within(listed, edges.n))
            member[vertices], sizes = True, starts[vertices + 1] - starts[vertices]
            places = np.repeat(starts[vertices + 1] - sizes.cumsum(), sizes)
            places += np.arange(len(places))  # all the edges whose lower end is listed
            places = places[member[edges.high[places]] & free[places]]
            member[vertices] = free[places] = False
            if len(places):
                yield whole.take(places), error


def _within(numbers: Integers | Indices, end: int) -> Integers:
    if numbers.ndim != 1 or not ((numbers >= 0) & (numbers < end)).all():
        raise InputError("the certificate names an edge or a vertex that the graph does not have")
    return numbers.astype(np.int64)


def _matched(full: Graph, sparse: Graph) -> Sample:
    """Match each edge of the sparse graph with its own in the full one."""
    if list(map(str, sparse.canonical_labels)) != list(map(str, full.canonical_labels)):
        raise InputError("the sparsifier has other vertices than the graph")
    if not np.array_equal(sparse.loops, full.loops):
        raise InputError("the sparsifier has other loops than the graph")
    edges, kept = EdgeList.of(full.csr), EdgeList.of(sparse.csr)
    keys, wanted = (part.low.astype(np.int64) << 32 | part.high for part in (edges, kept))
    places, ratios = keys.searchsorted(wanted), np.zeros(edges.size)
    if not (np.append(keys, -1)[places] == wanted).all():
        raise InputError("the sparsifier has an edge that the graph does not have")
    with np.errstate(over="ignore"):
        ratios[places] = np.maximum(kept.weights / edges.weights[places], 1e-300)
    return Sample(edges, ratios)
