"""The leverage method: the sparsest proved sample within an error, or the best within a size.

Each search yields every improvement of a piece at once, so that none is lost if time runs out.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.proofs.definite import ALWAYS_DENSE
from cheeger.proofs.faults import Faults, Sample
from cheeger.proofs.sparsifier import is_factored
from cheeger.sparsifiers.bundles import shortest_first
from cheeger.sparsifiers.pieces import PieceLimits, ScoredPiece, scored_pieces
from cheeger.sparsifiers.sampling import chances, draw, rate_at, rate_for
from cheeger.sparsifiers.screening import ProvedSample, ScreenedCheck, coarse, estimated_ratios

_ATTEMPTS = 14
_CERTAIN = 1e30  # a leverage that any rate keeps


def within_error(
    edges: EdgeList, epsilon: float, faults: Faults, rng: np.random.Generator, run: Run
) -> Iterator[ProvedSample]:
    """Yield a sample of each piece that can do without some edges at the error `epsilon`."""
    limits = PieceLimits.under(faults, _first_variance(epsilon, faults))
    for scored in scored_pieces(edges, limits, rng, run):
        run.report(f"sampling a piece of {scored.piece.edges.n:,} vertices")
        yield from _ever_sparser(scored, epsilon, faults, rng, run)


def _first_variance(epsilon: float, faults: Faults) -> float:
    """Guess the variance that `epsilon` allows. Degree d has 2/d, and errs by 2/√d at best."""
    return epsilon**2 / max(2.2, (3 if faults.of_vertices else 1.5) * faults.most * epsilon)


def _ever_sparser(
    scored: ScoredPiece, epsilon: float, faults: Faults, rng: np.random.Generator, run: Run
) -> Iterator[ProvedSample]:
    """Steer the variance toward the most that `epsilon` allows, and yield each improvement."""
    (piece, leverage), variance = scored, _first_variance(epsilon, faults)
    edges, size = piece.edges, piece.edges.size
    # A probable proof needs room, and is too slow to repeat for a small gain.
    aim, content, patience = (0.985, 0.95, 3) if is_factored(edges) else (0.93, 0.8, 1)
    patience *= 2 if edges.n <= ALWAYS_DENSE else 1
    for attempt in range(_ATTEMPTS):
        chance = chances(leverage, rate_at(leverage, variance))
        if chance.sum() > edges.size - 0.5:
            return
        run.require_time()
        test, estimate = _centred(draw(edges, chance, rng), rng, run)
        tightness, sample = estimate / (aim * epsilon), test.sample
        if tightness <= 1 and sample.size < size:
            bound, cost = test.check(epsilon, faults)
            tightness = max(tightness, coarse(cost**0.5) if cost < np.inf else 1.03)
            if bound:
                size = sample.size
                yield ProvedSample(piece, sample.ratios, bound)
                if tightness >= content:
                    return
                if tightness < 0.8 and edges.n <= ALWAYS_DENSE:
                    for bound in test.ever_less_error(faults, estimate, epsilon):
                        yield ProvedSample(piece, sample.ratios, bound)
        if attempt >= patience and size < edges.size:
            return
        variance /= min(max((tightness / 0.98) ** 2, 0.5), 2.0)


def _centred(sample: Sample, rng: np.random.Generator, run: Run) -> tuple[ScreenedCheck, float]:
    """Scale a sample so that it errs as much above as below, and estimate that error."""
    ratios = estimated_ratios(sample, rng, run)
    if ratios[0] < 0.01:
        return ScreenedCheck(sample, rng, run, ratios), 1.0
    least, greatest = map(coarse, ratios)
    np.multiply(sample.ratios, scale := 2 / (least + greatest), out=sample.ratios)
    test = ScreenedCheck(sample, rng, run, (scale * ratios[0], scale * ratios[1]))
    return test, (greatest - least) / (greatest + least)


def within_size(
    edges: EdgeList, most: int, faults: Faults, rng: np.random.Generator, run: Run
) -> Iterator[ProvedSample]:
    """Yield samples that leave at most `most` edges in all, each with the least error proved."""
    pieces, room = _pieces_with_room(edges, most, faults, rng, run)
    leverage = np.concatenate([scored.leverage for scored in pieces])
    wanted = float(room)
    while True:
        run.require_time()
        rate = rate_for(leverage, wanted)
        samples = [draw(piece.edges, chances(scores, rate), rng) for piece, scores in pieces]
        if (excess := sum(sample.size for sample in samples) - room) <= 0:
            break
        wanted = max(wanted - excess - room / 2000, wanted / 2)
    for (piece, _), drawn in zip(pieces, samples, strict=True):
        if drawn.size < piece.edges.size:
            run.report(f"proving a piece of {piece.edges.n:,} vertices")
            test, estimate = _centred(drawn, rng, run)
            for bound in test.ever_less_error(faults, estimate):
                yield ProvedSample(piece, drawn.ratios, bound)


def _pieces_with_room(
    edges: EdgeList, most: int, faults: Faults, rng: np.random.Generator, run: Run
) -> tuple[list[ScoredPiece], int]:
    """Find pieces, and the edges that they may keep, setting fewer edges aside if they must."""
    for limits in (PieceLimits.under(faults), PieceLimits.under(Faults()), PieceLimits(np.inf)):
        pieces = list(scored_pieces(edges, limits, rng, run))
        room = most - edges.size + sum(scored.piece.edges.size for scored in pieces)
        forest = sum(scored.piece.edges.n - 1 for scored in pieces)
        if pieces and room >= 3 * forest:
            return pieces, room
    if pieces and room >= forest:
        for piece, leverage in pieces:  # so sparse a sample would fall apart without a tree
            order = shortest_first(-piece.edges.weights, rng, run)
            leverage[order[piece.edges.only(order).forest()]] = _CERTAIN
        return pieces, room
    raise InputError(
        f"{most:,} edges are too few to hold this graph together; ask for at least "
        f"{most - room + forest:,}"
    )
