"""A first plan: greedily join vertices that lie far apart in the low end of the spectrum."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from cheeger.core.errors import ConvergenceError, InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.cuts.sweep import Cut, sweep_cut
from cheeger.expansion.strengthening.plans import NO_EDGES, affordable, rough_graph
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.solver import LaplacianSolver
from cheeger.proofs.augmentation import Augmentation

_DIMENSIONS = 16  # of the embedding
_GROWTH = 0.15  # of the plan in one batch: less follows the spectrum better, with more solves
_WORTH_THREADS = 20_000  # vertices
_CANDIDATES = 2000  # pairs that are compared for a batch, at least
_COMPARED_AFRESH = 64  # times in a batch


def grow(task: Augmentation, run: Run, surely: int = 0) -> Iterator[tuple[Indices, float, Cut]]:
    """Yield ever longer plans, until the limits allow no more or the time is up.

    With each come an estimate of λ₂ from above, and a sweep cut. If so many edges are `surely`
    wanted, the first batches are larger.
    """
    random, plan = run.random(*b"growth"), NO_EDGES
    run = run.share(threads=1) if task.n < _WORTH_THREADS else run
    vectors = random.standard_normal((task.n, min(_DIMENSIONS, task.n - 1)))
    values = np.ones(vectors.shape[1])
    while True:
        with np.errstate(all="ignore"):
            csr, masses = rough_graph(task, plan)
            # With extreme weights, or no time left, the last vectors will have to do.
            with suppress(ConvergenceError, InputError, np.linalg.LinAlgError):
                for _ in range(1 if len(plan) else 2):
                    values, vectors = _inverse_iteration(csr, masses, vectors, random, run)
            cut = sweep_cut(csr, masses, vectors[:, 0])
        yield plan, float(values[0]), cut
        if run.expired:
            return
        with np.errstate(all="ignore"):
            # Distances to a barrier just under the spectrum: the lowest eigenvalues count most.
            gaps = values - values[0] + 0.3 * values.mean() + 1e-6 / task.n**2
            count = min(1 + int(_GROWTH * max(len(plan), surely)), task.most_edges - len(plan))
            batch = _batch(task, plan, count, np.nan_to_num(vectors / np.sqrt(gaps)), gaps, random)
        if not len(batch):
            return
        plan = np.concatenate([plan, batch])


def _inverse_iteration(
    csr: Csr, masses: Floats, vectors: Floats, random: np.random.Generator, run: Run
) -> tuple[Floats, Floats]:
    """Take one step on a block of vectors, and return its Ritz pairs, by eigenvalue."""
    scale = masses.mean()
    masses = masses / scale
    shares = masses / masses.sum()
    # The noise brings in any direction that the block has lost, such as a further component.
    vectors = vectors + 0.3 * vectors.std(axis=0) * random.standard_normal(vectors.shape)
    shift = (masses + 1e-3) / len(masses) ** 2
    loads = masses[:, None] * (vectors - shares @ vectors)
    block = LaplacianSolver(csr, shift, run=run).solve(loads, tol=1e-3)
    block -= shares @ block
    sizes, axes = np.linalg.eigh(block.T * masses @ block)
    kept = sizes > 1e-13 * sizes[-1]
    block = block @ (axes[:, kept] / np.sqrt(sizes[kept]))
    values, axes = np.linalg.eigh(block.T @ apply_laplacian(csr, block))
    if not (len(values) and np.isfinite(values).all()):
        raise np.linalg.LinAlgError
    repeated = np.arange(vectors.shape[1]) % len(values)  # to keep the block's width
    return values.clip(0)[repeated] / scale, (block @ axes)[:, repeated] / np.sqrt(scale)


def _batch(
    task: Augmentation,
    plan: Indices,
    count: int,
    points: Floats,
    gaps: Floats,
    random: np.random.Generator,
) -> Indices:
    """Choose edges with distinct ends, by what each takes from the trace of the inverse."""
    room = task.room - np.bincount(plan.ravel(), minlength=task.n)
    money = affordable(task) - task.cost(plan)
    pairs = _candidates(task, plan, points, room, _CANDIDATES + 4 * count, random)
    prices = task.prices(pairs)
    kept = np.flatnonzero(prices <= money)
    if len(kept) > (most := _CANDIDATES + 4 * count):  # the far ones, and others for later picks
        lengths = sum((axis[pairs[kept, 0]] - axis[pairs[kept, 1]]) ** 2 for axis in points.T)
        worth = lengths / (1 + lengths) / (prices[kept] + 1e-300) * random.random(len(kept))
        kept = kept[np.argpartition(-np.nan_to_num(worth), most)[:most]]
    pairs, prices = pairs[kept], prices[kept]
    spans = points[pairs[:, 0]] - points[pairs[:, 1]]
    inverse, free, chosen = np.eye(len(gaps)), np.ones(task.n, np.bool_), list[int]()
    while len(chosen) < count:
        open_ = np.flatnonzero(free[pairs].all(axis=1) & (prices <= money))
        if not len(open_):
            break
        images = spans[open_] @ inverse
        gains = images**2 @ (1 / gaps) / (2 + (images * spans[open_]).sum(axis=1))
        ranked = open_[np.argsort(-gains / (prices[open_] + 1e-300), kind="stable")]
        for best in ranked[: min(1 + count // _COMPARED_AFRESH, count - len(chosen))]:
            if free[pairs[best]].all() and prices[best] <= money:
                image = inverse @ spans[best]
                inverse -= np.outer(image, image) / (2 + image @ spans[best])
                free[pairs[best]], money = False, money - prices[best]
                chosen.append(best)
    return pairs[chosen]


def _candidates(
    task: Augmentation,
    plan: Indices,
    points: Floats,
    room: Floats,
    count: int,
    random: np.random.Generator,
) -> Indices:
    """Return pairs that could be added: all, or a sample that favours outlying vertices."""
    roomy = np.flatnonzero(room > 0).astype(np.int32)
    if task.limits.pairs is not None:
        pairs = task.pairs[(room[task.pairs] > 0).all(axis=1)]
    elif len(roomy) ** 2 <= 8 * count:
        pairs = roomy[np.column_stack(np.triu_indices(len(roomy), 1))]
    else:
        odds = (points[roomy] ** 2).sum(axis=1)
        odds = np.nan_to_num(odds / odds.mean(), posinf=0) ** 2 + 0.1
        pairs = np.sort(random.choice(roomy, (2 * count, 2), p=odds / odds.sum()), axis=1)
    if task.limits.pairs is None:
        pairs = pairs[task.usable(pairs)]
    return pairs[~np.isin(task.keys(pairs), task.keys(plan))]
