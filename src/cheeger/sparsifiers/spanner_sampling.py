"""The spanner method: keep a fault-tolerant skeleton, keep a quarter of the rest, and repeat."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.proofs.faults import Sample
from cheeger.proofs.sparsifier import Piece
from cheeger.sparsifiers.bundles import heavy_bundle, shortest_first, spanning_bundle
from cheeger.sparsifiers.goal import Goal, SparsifierKind
from cheeger.sparsifiers.pieces import divided
from cheeger.sparsifiers.sampling import local_leverage, scalable
from cheeger.sparsifiers.screening import ProvedSample, ScreenedCheck, estimated_ratios

_MOST_ROUNDS = 16


class SpannerSamples:
    """The samples of one graph, for each t and each number of rounds."""

    def __init__(self, edges: EdgeList, goal: Goal, rng: np.random.Generator, run: Run) -> None:
        run.require_time()
        self.edges, self._goal, self._run = edges, goal, run
        self._order, self._seed = shortest_first(-edges.weights, rng, run), int(rng.integers(2**62))

    def rounds(self, paths: int) -> Iterator[Floats]:
        """Yield every edge's ratio after each round, as long as a round drops an edge."""
        edges, faults, order, run = self.edges, self._goal.faults, self._order, self._run
        rng, ratios = np.random.default_rng([self._seed, paths]), np.ones(edges.size)
        stretch, count = 2 * max(1, (edges.n - 1).bit_length()) - 1, faults.most + paths
        for _ in range(_MOST_ROUNDS):
            if self._goal.kind is SparsifierKind.CUT:
                kept = heavy_bundle(edges.only(order), count, faults, run)
            else:
                kept = spanning_bundle(edges.only(order), stretch, count, faults, rng, run)
            run.require_time()
            kept |= ~scalable(edges)[order]
            if kept.all():
                return
            ratios = ratios.copy()
            ratios[order[~kept]] *= 4 * (rng.random(np.count_nonzero(~kept)) < 1 / 4)
            yield ratios
            order = np.flatnonzero(ratios)
            order = order[shortest_first(-(edges.weights[order] * ratios[order]), rng, run)]

    def final(self, paths: int) -> Floats:
        """Return the ratios after the rounds asked for, or else while a round halves the edges."""
        last = np.ones(self.edges.size)
        for done, ratios in enumerate(islice(self.rounds(paths), self._goal.rounds)):
            halved = 2 * np.count_nonzero(ratios) <= np.count_nonzero(last)
            if done and not (halved or self._goal.rounds):
                break
            last = ratios
        return last

    def fitting(self, paths: int, most: int, rounds: int | None) -> tuple[int, Floats] | None:
        """Return the first round that leaves at most `most` edges, and its ratios."""
        for done, ratios in enumerate(islice(self.rounds(paths), rounds), 1):
            if np.count_nonzero(ratios) <= most:
                return done, ratios
        return None


def by_spanners(
    edges: EdgeList, goal: Goal, rng: np.random.Generator, run: Run
) -> Iterator[ProvedSample]:
    """Yield the proved pieces of the sample that the goal's t gives, or of the best t for it."""
    samples = SpannerSamples(edges, goal, rng, run)
    if goal.paths is not None:
        yield from _proved(edges, samples.final(goal.paths), goal, rng, run)
    elif goal.epsilon is not None:
        paths = 1
        while True:  # a large enough t keeps every edge, with no error
            run.report(f"trying {paths} paths")
            pieces = _proved(edges, samples.final(paths), goal, rng, run)
            if _error(pieces) <= goal.epsilon:
                yield from pieces
                return
            paths = max(paths + 1, paths * 3 // 2)
    else:
        run.report("searching for the most paths that fit")
        fitting = fitting_samples(samples, goal.edges or 0, goal.rounds)
        tries = [_proved(edges, ratios, goal, rng, run) for ratios in fitting]
        yield from min(tries, key=_error)


def fitting_samples(samples: SpannerSamples, most: int, rounds: int | None) -> Iterator[Floats]:
    """Yield the sample of the largest t that fits in the fewest rounds, and that in one more."""
    if (first := samples.fitting(1, most, rounds)) is None:
        raise InputError(f"the spanner method cannot come down to {most:,} edges on this graph")
    fits, best = 1, first[1]
    for allowed in (rounds,) if rounds else (first[0], first[0] + 1):
        fails = None
        while fails != fits + 1:
            paths = 2 * fits if fails is None else (fits + fails) // 2
            if (found := samples.fitting(paths, most, allowed)) is None:
                fails = paths
            else:
                fits, best = paths, found[1]
        yield best


def _error(pieces: list[ProvedSample]) -> float:
    return max((float(proved.bound.value) for proved in pieces), default=0.0)


def _proved(
    edges: EdgeList, ratios: Floats, goal: Goal, rng: np.random.Generator, run: Run
) -> list[ProvedSample]:
    """Prove what can be proved of a sample. Past the goal's error, an estimate settles it."""
    changed = ratios != 1
    if not changed.any():
        return []
    # An unchanged edge helps the proof, unless losing it would cost more than it gives.
    helpful = local_leverage(edges) * goal.faults.most <= 0.5
    pool, pieces = Piece.whole(edges).take(changed | helpful), []
    for piece in divided(pool, pool.edges.components()[1], least=1):
        sample = Sample(piece.edges, ratios[piece.places])
        if sample.size < piece.edges.size:  # else new weights would add error for nothing
            extremes = estimated_ratios(sample, rng, run)
            estimate = max(1 - extremes[0], extremes[1] - 1)
            if goal.epsilon is not None and estimate >= goal.epsilon:
                estimate = np.inf
            bounds = ScreenedCheck(sample, rng, run, extremes).ever_less_error(
                goal.faults, estimate
            )
            pieces.append(ProvedSample(piece, sample.ratios, min(bounds)))
    return pieces
