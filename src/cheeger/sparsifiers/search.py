"""The leverage method: the sparsest proved sample within an error, or the best within a size."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.sparsifiers.bundles import disjoint_forests, shortest_first
from cheeger.sparsifiers.edges import EdgeList, Proved, Sample
from cheeger.sparsifiers.goal import Faults, TimeUpError
from cheeger.sparsifiers.pieces import SMALL, Limits, Scored, scored_pieces
from cheeger.sparsifiers.proof import Prover, coarse, estimated_ratios, ever_less_error, is_factored
from cheeger.sparsifiers.sampling import chances, draw, rate_at, rate_for

_ATTEMPTS = 14
_CERTAIN = 1e30  # a leverage that any rate keeps


def within_error(
    edges: EdgeList, epsilon: float, faults: Faults, rng: np.random.Generator, run: Run
) -> Iterator[Proved]:
    """Yield a sample of each piece that can do without some edges at the error `epsilon`."""
    variance = _first_variance(epsilon, faults)
    for scored in scored_pieces(edges, Limits.under(faults, variance), rng):
        run.report(f"sampling a piece of {scored.piece.edges.n:,} vertices")
        yield from _last(_ever_sparser(scored, variance, epsilon, faults, rng))


def _last(improvements: Iterable[Proved]) -> Iterator[Proved]:
    """Yield the last improvement, if there is one, even when time runs out before the next."""
    last: deque[Proved] = deque(maxlen=1)
    try:
        last.extend(improvements)
    except TimeUpError:
        yield from last
        raise
    yield from last


def _first_variance(epsilon: float, faults: Faults) -> float:
    """Guess the variance that `epsilon` allows. Degree d has 2/d, and errs by 2/√d at best."""
    return epsilon**2 / max(2.2, (3 if faults.of_vertices else 1.5) * faults.most * epsilon)


def _ever_sparser(
    scored: Scored, variance: float, epsilon: float, faults: Faults, rng: np.random.Generator
) -> Iterator[Proved]:
    """Steer the variance toward the most that `epsilon` allows, and yield each improvement."""
    piece, leverage = scored
    edges, size = piece.edges, piece.edges.size
    # A probable proof needs room, and is too slow to repeat for a small gain.
    aim, content, patience = (0.985, 0.95, 3) if is_factored(edges) else (0.93, 0.8, 1)
    patience *= 2 if edges.n <= SMALL else 1
    for attempt in range(_ATTEMPTS):
        chance = chances(leverage, rate_at(leverage, variance))
        if chance.sum() > edges.size - 0.5:
            return
        sample, estimate = _centred(draw(edges, chance, rng), rng)
        tightness = estimate / (aim * epsilon)
        if tightness <= 1 and sample.size < size:
            prover = Prover(sample, rng)
            strain = prover.strain(epsilon, faults)
            tightness = max(tightness, coarse(strain**0.5) if strain < np.inf else 1.03)
            if strain <= 1:
                size = sample.size
                yield Proved(piece, sample.ratios, epsilon)
                if tightness >= content:
                    return
                if tightness < 0.8 and edges.n <= SMALL:
                    for error in ever_less_error(prover, faults, estimate, epsilon):
                        yield Proved(piece, sample.ratios, error)
        if attempt >= patience and size < edges.size:
            return
        variance /= min(max((tightness / 0.98) ** 2, 0.5), 2.0)


def _centred(sample: Sample, rng: np.random.Generator) -> tuple[Sample, float]:
    """Scale a sample so that it errs as much above as below, and estimate that error."""
    least, greatest = map(coarse, estimated_ratios(sample, rng))
    if least < 0.01:
        return sample, 1.0
    np.multiply(sample.ratios, 2 / (least + greatest), out=sample.ratios)
    return sample, (greatest - least) / (greatest + least)


def within_size(
    edges: EdgeList, most: int, faults: Faults, rng: np.random.Generator, run: Run
) -> Iterator[Proved]:
    """Yield samples that leave at most `most` edges in all, each with the least error proved."""
    pieces, room = _pieces_with_room(edges, most, faults, rng)
    leverage = np.concatenate([scored.leverage for scored in pieces])
    wanted = float(room)
    while True:
        rate = rate_for(leverage, wanted)
        samples = [draw(piece.edges, chances(scores, rate), rng) for piece, scores in pieces]
        if (excess := sum(sample.size for sample in samples) - room) <= 0:
            break
        wanted = max(wanted - excess - room / 2000, wanted / 2)
    for (piece, _), drawn in zip(pieces, samples, strict=True):
        if drawn.size < piece.edges.size:
            run.report(f"proving a piece of {piece.edges.n:,} vertices")
            sample, estimate = _centred(drawn, rng)
            errors = ever_less_error(Prover(sample, rng), faults, estimate)
            yield from _last(Proved(piece, sample.ratios, error) for error in errors)


def _pieces_with_room(
    edges: EdgeList, most: int, faults: Faults, rng: np.random.Generator
) -> tuple[list[Scored], int]:
    """Find pieces, and the edges that they may keep, setting fewer edges aside if they must."""
    for limits in (Limits.under(faults), Limits.under(Faults()), Limits(np.inf)):
        pieces = list(scored_pieces(edges, limits, rng))
        room = most - edges.size + sum(scored.piece.edges.size for scored in pieces)
        forest = sum(scored.piece.edges.n - 1 for scored in pieces)
        if pieces and room >= 3 * forest:
            return pieces, room
    if pieces and room >= forest:
        for piece, leverage in pieces:  # so sparse a sample would fall apart without a tree
            order = shortest_first(-piece.edges.weights, rng)
            leverage[order[disjoint_forests(piece.edges.only(order), 1)]] = _CERTAIN
        return pieces, room
    raise InputError(
        f"{most:,} edges are too few to hold this graph together; ask for at least "
        f"{most - room + forest:,}"
    )
