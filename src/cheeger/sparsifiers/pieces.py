"""Setting aside the edges that must stay exact, and cutting the rest into pieces to sample.

Pieces share no edge, so their errors do not add. They come in an order in which each edge belongs
to the first piece that holds both of its ends, which is how a certificate names them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.linalg.hints import HINTS
from cheeger.proofs.definite import ALWAYS_DENSE
from cheeger.proofs.dense_inverse import dense_costs
from cheeger.proofs.faults import Faults
from cheeger.proofs.pencil import Pencil
from cheeger.proofs.sparsifier import Piece, is_factored
from cheeger.sparsifiers.label_propagation import loose_groups
from cheeger.sparsifiers.sampling import chances, draw, local_leverage, rate_at, scalable

_WORST_CONDITION = 1e7
_LIGHT = 1e-5  # of the largest weight: a cut of lighter edges may make a piece ill-conditioned
_PASSES = 4
_TOLERATED = 1.25  # times a limit, so that peeling comes to an end
_HUB = 6  # leverage at one vertex, thrice the mean: a sketch would overstate its cost
_PILOT_RATE, _PILOT_COLUMNS = 12, 16
_DOUBTFUL = 1e-7  # with more rounding in each of its steps, a probable proof may fail


class PieceLimits(NamedTuple):
    """The most that an edge or a vertex of a piece may carry, and when a piece is worth a try."""

    leverage: float
    vertex_cost: float = np.inf
    variance: float = np.inf

    @classmethod
    def under(cls, faults: Faults, variance: float = np.inf) -> PieceLimits:
        """Return limits that leave the certificate room for `faults`."""
        vertex_cost = 0.7 / faults.most if faults.of_vertices else np.inf
        return cls(1 / (2 + 1.5 * faults.most), vertex_cost, variance)


class ScoredPiece(NamedTuple):
    """A connected piece with the leverage of each of its edges."""

    piece: Piece
    leverage: Floats


def scored_pieces(
    edges: EdgeList, limits: PieceLimits, rng: np.random.Generator, run: Run
) -> Iterator[ScoredPiece]:
    """Yield the pieces of a graph. An edge in none of them is to be kept exactly."""
    run.require_time()
    return _pieces(Piece.whole(edges).take(scalable(edges)), limits, rng, run, _PASSES)


def _pieces(
    piece: Piece, limits: PieceLimits, rng: np.random.Generator, run: Run, passes: int
) -> Iterator[ScoredPiece]:
    piece = _peeled(piece, limits, run)
    edges = piece.edges
    if edges.size <= edges.n:
        return
    if edges.n <= ALWAYS_DENSE or not np.ptp(group := loose_groups(edges, run)):
        group = edges.components()[1]
    if not np.ptp(group):
        if not _promising(edges, limits.variance):
            return
        group = _heavy_components(edges)
        if (measured := _measure(edges, limits, rng, run, bool(np.ptp(group)))) is not None:
            leverage, excess = measured
            if passes and excess.max() > _TOLERATED:
                yield from _pieces(piece.take(excess <= 1), limits, rng, run, passes - 1)
            else:
                yield ScoredPiece(piece, leverage)
            return
    if np.ptp(group):
        for part in divided(piece, group):
            yield from _pieces(part, limits, rng, run, passes)


def _heavy_components(edges: EdgeList) -> Indices:
    """Number the parts of a connected piece that only light edges join."""
    heavy = edges.weights > _LIGHT * edges.weights.max()
    return np.zeros(edges.n, np.int32) if heavy.all() else edges.only(heavy).components()[1]


def divided(piece: Piece, group: Indices, least: int = 4) -> Iterator[Piece]:
    """Yield the edges within each group, and then those between, if they are at least `least`."""
    near, last = group[piece.edges.low], int(group.max()) + 1
    home = np.where(near == group[piece.edges.high], near, last)
    order, counts = home.argsort(kind="stable"), np.bincount(home)
    ends = counts.cumsum()
    for part in np.flatnonzero(counts >= least):
        yield piece.take(order[ends[part] - counts[part] : ends[part]])


def _promising(edges: EdgeList, variance: float) -> bool:
    """Whether a sample with this `variance` would drop enough edges to be worth a proof."""
    if is_factored(edges) or variance == np.inf:
        return True
    leverage = local_leverage(edges)
    return bool(chances(leverage, rate_at(leverage, variance)).mean() < 0.9)


def _peeled(piece: Piece, limits: PieceLimits, run: Run) -> Piece:
    """Drop the edges that their ends' degrees alone show to be past the limits."""
    while piece.edges.size:
        edges = piece.edges
        run.require_time()
        within = local_leverage(edges) <= limits.leverage
        dropped = edges.size - np.count_nonzero(within)
        if dropped:
            piece = piece.take(within)
        if dropped <= edges.size // 500:
            break
    return piece


def _measure(
    edges: EdgeList, limits: PieceLimits, rng: np.random.Generator, run: Run, divisible: bool
) -> tuple[Floats, Floats] | None:
    """Return each edge's leverage, and its ratio to the limits.

    Return None if rounding forbids a proof, or puts one in doubt when the piece is `divisible`.
    """
    costs = None
    if is_factored(edges):
        if (costs := dense_costs(edges, run, _WORST_CONDITION)) is None:
            return None
        leverage = _coarse(costs.of_edges())
    elif (estimate := _sketched_leverage(edges, rng, run, divisible)) is not None:
        leverage = _coarse(estimate)
    else:
        return None
    excess = leverage / limits.leverage
    if limits.vertex_cost < np.inf:
        if costs is None:
            shares = edges.weighing(leverage).degrees() / _HUB
        else:
            shares = _coarse(costs.of_vertices(run)) / limits.vertex_cost
        excess = np.maximum(excess, np.maximum(shares[edges.low], shares[edges.high]))
    return leverage, excess


def _coarse(values: Floats) -> Floats:
    """Keep seven bits, so that the last bits of a factorisation do not change the sample."""
    bits = np.clip(values, 1e-30, 1.0).view(np.int64)
    return ((bits + 0x123456789ABC) & -(1 << 45)).view(np.float64)


def _sketched_leverage(
    edges: EdgeList, rng: np.random.Generator, run: Run, divisible: bool
) -> Floats | None:
    """Estimate leverages by solving only in samples: one drawn by degree, then a better one."""
    leverage = local = local_leverage(edges)
    for _ in range(2):
        pilot = draw(edges, chances(leverage, _PILOT_RATE), rng)
        count, component = pilot.kept().components()
        if count > 1:
            pilot.ratios[component[edges.low] != component[edges.high]] = 1
        try:
            pencil = Pencil(pilot, rng, HINTS, run, rigorous=False)
            if divisible and not pencil.rounding < _DOUBTFUL:
                return None
            rest, error = pencil.remainders(_PILOT_COLUMNS)
        except ConvergenceError:
            run.require_time()
            return None
        if not error < 10_000:  # the much finer solves of a proof would fall short too
            return None
        leverage = local + edges.weights * rest
        # The pilot leans on these edges, so their weight there hides their leverage.
        leverage[leverage * pilot.ratios > 0.5] = 1
    return leverage
