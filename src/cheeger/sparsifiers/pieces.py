"""Setting aside the edges that must stay exact, and cutting the rest into pieces to sample.

Pieces share no edge, so their errors do not add. They come in an order in which each edge belongs
to the first piece that holds both of its ends, which is how a certificate names them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.types import Floats, Indices
from cheeger.sparsifiers.dense import dense_gauge
from cheeger.sparsifiers.edges import EdgeList, Piece
from cheeger.sparsifiers.goal import Faults, allow
from cheeger.sparsifiers.groups import loose_groups
from cheeger.sparsifiers.pencil import Network, step_rounding
from cheeger.sparsifiers.proof import is_factored
from cheeger.sparsifiers.sampling import chances, draw, rate_at
from cheeger.sparsifiers.sketch import local_leverage, remainders

SMALL = 256
"""A piece of up to so many vertices is not worth dividing."""

_WORST_CONDITION = 1e7
_FAINT = 1e-5  # of the largest weight
_PASSES = 4
_TOLERATED = 1.25  # times a limit, so that peeling comes to an end
_HUB = 6  # leverage at one vertex, thrice the mean: a sketch would price its fault too high
_PILOT_RATE, _PILOT_COLUMNS = 12, 16
_DOUBTFUL = 1e-7  # with more rounding in each of its steps, a probable proof may fail


class Limits(NamedTuple):
    """The most that an edge or a vertex of a piece may carry, and when a piece is worth a try."""

    leverage: float
    vertex_cost: float = np.inf
    variance: float = np.inf

    @classmethod
    def under(cls, faults: Faults, variance: float = np.inf) -> Limits:
        """Return limits that leave the certificate room for `faults`."""
        vertex_cost = 0.7 / faults.most if faults.of_vertices else np.inf
        return cls(1 / (2 + 1.5 * faults.most), vertex_cost, variance)


class Scored(NamedTuple):
    """A connected piece with the leverage of each of its edges."""

    piece: Piece
    leverage: Floats


def scored_pieces(edges: EdgeList, limits: Limits, rng: np.random.Generator) -> Iterator[Scored]:
    """Yield the pieces of a graph. An edge in none of them is to be kept exactly."""
    allow(edges.size * 2e-8)
    return _pieces(Piece.whole(edges).take(edges.scalable()), limits, rng, _PASSES)


def _pieces(
    piece: Piece, limits: Limits, rng: np.random.Generator, passes: int
) -> Iterator[Scored]:
    piece = _peeled(piece, limits)
    edges = piece.edges
    if edges.size <= edges.n:
        return
    group = loose_groups(edges) if edges.n > SMALL else edges.components()[1]
    if not np.ptp(group) and edges.n > SMALL:
        group = edges.components()[1]
    if not np.ptp(group):
        if not _promising(edges, limits.variance):
            return
        group = _firm_groups(edges)
        if (measured := _measure(edges, limits, rng, bool(np.ptp(group)))) is not None:
            leverage, excess = measured
            if passes and excess.max() > _TOLERATED:
                yield from _pieces(piece.take(excess <= 1), limits, rng, passes - 1)
            else:
                yield Scored(piece, leverage)
            return
    if np.ptp(group):
        for part in divided(piece, group):
            yield from _pieces(part, limits, rng, passes)


def _firm_groups(edges: EdgeList) -> Indices:
    """Number the parts of a connected piece that only faint edges join."""
    firm = edges.weights > _FAINT * edges.weights.max()
    return np.zeros(edges.n, np.int32) if firm.all() else edges.only(firm).components()[1]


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
    leverage = local_leverage(edges, edges.degrees())
    return bool(chances(leverage, rate_at(leverage, variance)).mean() < 0.9)


def _peeled(piece: Piece, limits: Limits) -> Piece:
    """Drop the edges that their ends' degrees alone show to be past the limits."""
    while piece.edges.size:
        edges = piece.edges
        allow(edges.size * 2e-8)
        within = local_leverage(edges, edges.degrees()) <= limits.leverage
        dropped = edges.size - np.count_nonzero(within)
        if dropped:
            piece = piece.take(within)
        if dropped <= edges.size // 500:
            break
    return piece


def _measure(
    edges: EdgeList, limits: Limits, rng: np.random.Generator, divisible: bool
) -> tuple[Floats, Floats] | None:
    """Return each edge's leverage, and its ratio to the limits.

    Return None if rounding forbids a proof, or puts one in doubt when the piece is `divisible`.
    """
    if is_factored(edges):
        gauge = dense_gauge(edges)
        if gauge is None or not gauge.condition <= _WORST_CONDITION:
            return None
        leverage = _coarse(gauge.edge_costs())
    elif (estimate := _sketched_leverage(edges, rng, divisible)) is not None:
        gauge, leverage = None, _coarse(estimate)
    else:
        return None
    excess = leverage / limits.leverage
    if limits.vertex_cost < np.inf:
        if gauge is None:
            shares = edges.weighing(leverage).degrees() / _HUB
        else:
            shares = _coarse(gauge.vertex_costs()) / limits.vertex_cost
        excess = np.maximum(excess, np.maximum(shares[edges.low], shares[edges.high]))
    return leverage, excess


def _coarse(values: Floats) -> Floats:
    """Keep seven bits, so that the last bits of a factorisation do not change the sample."""
    bits = np.clip(values, 1e-30, 1.0).view(np.int64)
    return ((bits + 0x123456789ABC) & -(1 << 45)).view(np.float64)


def _sketched_leverage(edges: EdgeList, rng: np.random.Generator, divisible: bool) -> Floats | None:
    """Estimate leverages by solving only in samples: one drawn by degree, then a better one."""
    leverage = local = local_leverage(edges, edges.degrees())
    for _ in range(2):
        pilot = draw(edges, chances(leverage, _PILOT_RATE), rng)
        count, component = pilot.kept().components()
        if count > 1:
            pilot.ratios[component[edges.low] != component[edges.high]] = 1
        try:
            network = Network(pilot.kept(), 1e-5)
            if divisible and not step_rounding(edges, network) < _DOUBTFUL:
                return None
            rest, error = remainders(network, edges, _PILOT_COLUMNS, rng)
        except ConvergenceError:
            return None
        if not error < 1000:  # the much finer solves of a proof would fall short too
            return None
        leverage = local + edges.weights * rest
        # The pilot leans on these edges, so their weight there hides their leverage.
        leverage[leverage * pilot.ratios > 0.5] = 1
    return leverage
