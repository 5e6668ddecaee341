"""Proposing partitions that each suit one kind of data, and keeping the one that holds best.

Linkage follows valleys of density, round clusters of any shape and size. Annealing moves whole
pieces of the graph, toward low conductance, toward the likeliest planted partition, and toward
equal volumes. Eigenvectors see through noise, and a mixture places the borders of round clusters.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.clustering import mixture
from cheeger.clustering.annealing import Annealer, Chain, lift, uncoarsen
from cheeger.clustering.components import Request
from cheeger.clustering.density import SMALLEST_GROUP, Observations
from cheeger.clustering.linkage import agglomerate
from cheeger.clustering.moves import Cost, finest_level, tally
from cheeger.clustering.selection import Escape, only_prune, smoothed
from cheeger.core.adjacency import components, row_sums
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, overlay
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.proofs.definite import ALWAYS_DENSE

# The coarsest level has about so many pieces: for each cluster, at least, and for each vertex.
_PIECES_EACH, _LEAST_PIECES, _PIECES_SHARE = 12, 60, 0.01
_LEAST_MOVES, _MOVES_EACH = 2000, 8  # of a search among the pieces: at least, and for each vertex
_MOVES_A_CHOICE = 120  # but few pieces and few clusters are searched through sooner
_EVENNESS = 3.0  # a resolution of modularity that all but forces equal volumes
_THREADED_FROM = 1000  # vertices: with fewer, threads only wait for the interpreter
_LEAKY = 0.2  # above this mean conductance, a neighbourhood says little about its cluster
_OVERFIT = 1.5  # times the mean conductance: annealing finds cuts in noise, the more so the leakier
_MOST_EIGENVECTORS, _ROUGH, _LLOYD_STEPS = 50, 1e-3, 10
_MIXTURE_ALLOWANCE = math.log(1.5)  # cuts were fitted to this very graph, and the mixture was not


class _Pieces(NamedTuple):
    """Ever coarser levels, and for each but the last, the piece of each of its vertices."""

    levels: list[Level]
    maps: list[Indices]


def best_partition(
    sample: Observations, request: Request, starts: list[Indices], run: Run
) -> Indices:
    """Return the clusters asked of a graph with fewer components. `starts` are proposals too."""
    fine, k = finest_level(sample.csr), request.k
    sample = sample._replace(csr=fine.csr)
    run = run if sample.size >= _THREADED_FROM else run.share(threads=1)
    run.report("merging")
    starts = starts + _linked(sample, request, run)
    if not starts:
        run.require_time()
    elif run.expired:
        return starts[0]
    run.report("annealing")
    annealer = Annealer(k, run.random(1), run)
    fences = overlay([components(fine.csr)[1], *starts])[0]
    size = max(_PIECES_EACH * k, _LEAST_PIECES, int(_PIECES_SHARE * fine.size))
    pieces = _Pieces(*annealer.coarsen(fine, fences, size))
    annealed = _annealed(annealer, pieces, starts, request.floor / fine.size)
    clusters = fine.coarsened(annealed[0])
    leak = float(np.mean(row_sums(clusters.csr) / clusters.volumes))
    spectral = _by_eigenvectors(pieces, leak > _LEAKY, request, run)
    if run.expired:
        return annealed[0]
    proposals, escape = annealed + starts + spectral, Escape(sample.weighted(2, 4))
    scores = np.array(run.map(escape, proposals))
    scores[: len(annealed)] += _OVERFIT * leak
    small = [np.bincount(labels).min() < request.least for labels in proposals]
    pruning = only_prune(fine, proposals) if sample.has_twigs else np.zeros(len(scores), np.bool_)
    best = smoothed(sample.weighted(0, 2), proposals[np.lexsort((scores, pruning, small))[0]], run)
    if sample.points is None or not mixture.affordable(sample.points, k) or run.expired:
        return best
    rival = mixture.likeliest(sample.points, [best, *spectral], run)
    smallest = max(1, request.least, min(request.floor, np.bincount(best).min() / 2))
    if np.bincount(rival, minlength=k).min() < smallest:
        return best
    if np.array_equal(rival, best):
        return best
    return rival if escape(rival) < escape(best) + _MIXTURE_ALLOWANCE else best


def _linked(sample: Observations, request: Request, run: Run) -> list[Indices]:
    """Return clusters by linkage, which heeds density a little and a lot.

    A cluster well below the floor must be set off by more than chance.
    """
    k, least = request.k, max(SMALLEST_GROUP, request.least)
    usual = max(least, request.floor / 2)
    tasks = [partial(sample.dendrogram, least, run)]
    if sample.density is not None:
        tasks.append(partial(agglomerate, sample.weighted(4, 4), usual, 0, run))
    trees = run.map(lambda task: task(), tasks)
    sure = trees[0].strength(k) > 1
    found = [(tree.cut(k), sure and tree is trees[0]) for tree in trees]
    return [x for x, kept in found if x.max() == k - 1 and (kept or np.bincount(x).min() >= usual)]


def _annealed(
    annealer: Annealer, pieces: _Pieces, starts: list[Indices], floor: float
) -> list[Indices]:
    """Return partitions of high likelihood, of low conductance, and from equal volumes.

    Those last are let go on the way to the finest level, so that only real equality lasts.
    """
    (k, rng, run), (levels, maps), top = annealer, pieces, pieces.levels[-1]
    moves = _LEAST_MOVES + min(_MOVES_EACH * levels[0].size, _MOVES_A_CHOICE * top.size * k)
    starts = [lift(maps, labels, k) for labels in starts]
    even = annealer.search(top, starts, Cost(1.0, square=_EVENNESS, floor=floor), moves)
    cut = max(float(tally(top, even).boundaries.sum()), 1e-3)
    contrast = max((1 - cut) * (k - 1) / cut, 1.05)
    planted = Cost(cut=1.0, entropy=1 / math.log(contrast), floor=floor)

    def propose(task: tuple[Cost, bool, np.random.Generator]) -> Chain:
        cost, searching, own = task[0], task[1], Annealer(k, task[2], run)
        found = own.search(top, [even, *starts], cost, moves) if searching else even
        return Chain(found, cost, own)

    costs = planted, Cost(conductance=1 / k, floor=floor), planted
    chains = run.map(propose, zip(costs, (True, True, False), rng.spawn(3), strict=True))
    return uncoarsen(levels, maps, chains, run)


def _by_eigenvectors(pieces: _Pieces, leaky: bool, request: Request, run: Run) -> list[Indices]:
    """Return the spectral partition, unless it is costly or finds only outliers.

    That of the pieces will do, unless the clusters are so `leaky` that pieces mix them up.
    """
    (levels, maps), k = pieces, request.k
    if k > _MOST_EIGENVECTORS or run.expired or not (leaky or levels[-1].size <= ALWAYS_DENSE):
        return []
    labels = _spectral(levels[0 if leaky else -1], k, run)
    for piece in [] if leaky else maps[::-1]:
        labels = labels[piece]
    return [labels] if np.bincount(labels, minlength=k).min() >= max(request.floor / 2, 1) else []


def _spectral(level: Level, k: int, run: Run) -> Indices:
    """Return k-means on the lowest eigenvectors, from the rows that a pivoted QR picks."""
    from scipy.linalg import qr

    rows = lowest_eigenpairs(level.csr, k - 1, level.volumes, tol=_ROUGH, run=run).vectors
    whole = np.column_stack([np.ones(level.size), rows])
    pivots = qr(whole.T * np.sqrt(level.volumes), mode="r", pivoting=True)[1][:k]
    left, _, right = np.linalg.svd(whole[pivots].T)
    labels = np.abs(whole @ (left @ right)).argmax(axis=1)
    for _ in range(_LLOYD_STEPS):
        members: Floats = (labels == np.arange(k)[:, None]) * level.volumes
        means = members @ rows / (members.sum(axis=1, keepdims=True) + 1e-300)
        before, labels = labels, ((means**2).sum(axis=1) - 2 * rows @ means.T).argmin(axis=1)
        if (before == labels).all():
            break
    return labels.astype(np.int32)
