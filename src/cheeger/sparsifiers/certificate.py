"""The certificate of a sparsifier: its pieces, and the error that is claimed for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Certificate, Guarantee
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats, Indices, Integers, Mask
from cheeger.sparsifiers.edges import EdgeList, Piece, Proved, Sample
from cheeger.sparsifiers.goal import Faults
from cheeger.sparsifiers.proof import Prover, certainty


class Claim(NamedTuple):
    """That `sparse` stands in for `full` under any `faults`."""

    full: Graph
    sparse: Graph
    faults: Faults


def all_ratios(edges: EdgeList, pieces: Sequence[Proved]) -> Floats:
    """Return the ratio of each edge of the whole graph: 1 outside the pieces."""
    ratios = np.ones(edges.size)
    for proved in pieces:
        ratios[proved.piece.places] = proved.ratios
    return ratios


def overall(pieces: Sequence[Proved]) -> tuple[float, Guarantee]:
    """Return the error of a graph from those of its pieces, and how certain it is."""
    epsilon = max((proved.epsilon for proved in pieces), default=0.0)
    return epsilon, certainty(proved.piece.edges for proved in pieces)


@dataclass(frozen=True, eq=False)
class PieceErrors(Certificate):
    """A division of the edges into pieces, each of which is within its own error.

    Attributes
    ----------
    exact
        The edges of the sparsifier, numbered in canonical order, that are in no piece.
    vertices
        Those of each piece. Any other edge belongs to the first piece that has both its ends.
    errors
        The error claimed for each piece.
    """

    kind: ClassVar[str] = "piece-errors"

    exact: Integers
    vertices: tuple[Indices, ...]
    errors: tuple[float, ...]

    @classmethod
    def of(cls, ratios: Floats, pieces: Sequence[Proved]) -> PieceErrors:
        """Describe the `pieces`, which give the whole graph its `ratios`."""
        outside = np.full(len(ratios), bool(pieces))
        for proved in pieces:
            outside[proved.piece.places] = False
        return cls(
            np.flatnonzero(outside[ratios > 0]),
            tuple(proved.piece.vertices for proved in pieces),
            tuple(proved.epsilon for proved in pieces),
        )

    def check(self, claim: Claim, /) -> tuple[float, Guarantee]:
        """Return the error that holds under every set of faults, and how certain that is."""
        if claim.sparse.fingerprint == claim.full.fingerprint:
            return 0.0, Guarantee.PROVED
        edges = EdgeList.of(claim.full)
        ratios = _ratios(edges, claim)
        rng, free = np.random.default_rng(), np.ones(edges.size, np.bool_)
        checked = []
        for piece, error in self.pieces(edges, ratios):
            free[piece.places] = False
            sample = Sample(piece.edges, ratios[piece.places])
            if not (0 <= error < 1e100 and Prover(sample, rng, 2).strain(error, claim.faults) <= 1):
                error = sample.edgewise_error()
            checked.append(Proved(piece, sample.ratios, error))
        epsilon, guarantee = overall(checked)
        rest = Sample(edges, ratios[free]).edgewise_error()
        return max(epsilon, rest, 2 * EPSILON), guarantee

    def pieces(self, edges: EdgeList, ratios: Floats) -> Iterator[tuple[Piece, float]]:
        """Yield each piece of a graph with its claimed error."""
        kept, free = np.flatnonzero(ratios), np.ones(edges.size, np.bool_)
        if len(self.vertices) != len(self.errors):
            raise InputError("the certificate does not give one error for each piece")
        free[kept[_within(self.exact, len(kept))]] = False
        whole, starts = Piece.whole(edges), edges.low.searchsorted(np.arange(edges.n + 1))
        member = np.zeros(edges.n, np.bool_)
        for listed, error in zip(self.vertices, self.errors, strict=True):
            vertices = np.unique(_within(listed, edges.n))
            member[vertices] = True
            places = _ranges(starts[vertices], starts[vertices + 1])
            places = places[member[edges.high[places]] & free[places]]
            member[vertices] = free[places] = False
            if len(places):
                yield whole.take(places), error


def _within(numbers: Integers | Indices, end: int) -> Integers:
    if numbers.ndim != 1 or not ((numbers >= 0) & (numbers < end)).all():
        raise InputError("the certificate names an edge or a vertex that the graph does not have")
    return numbers.astype(np.int64)


def _ranges(starts: Integers, ends: Integers) -> Integers:
    """Join the ranges from each start to its end."""
    sizes = ends - starts
    return np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())


def _ratios(edges: EdgeList, claim: Claim) -> Floats:
    """Match each edge of the sparse graph with its own in the full one."""
    full, sparse, _ = claim
    if list(map(str, sparse.canonical_labels)) != list(map(str, full.canonical_labels)):
        raise InputError("the sparsifier has other vertices than the graph")
    if not np.array_equal(sparse.loops, full.loops):
        raise InputError("the sparsifier has other loops than the graph")
    kept = EdgeList.of(sparse)
    keys, wanted = (part.low.astype(np.int64) << 32 | part.high for part in (edges, kept))
    places = keys.searchsorted(wanted)
    found: Mask = np.append(keys, -1)[places] == wanted
    if not found.all():
        raise InputError("the sparsifier has an edge that the graph does not have")
    ratios = np.zeros(edges.size)
    with np.errstate(over="ignore"):
        ratios[places] = np.maximum(kept.weights / edges.weights[places], 1e-300)
    return ratios
