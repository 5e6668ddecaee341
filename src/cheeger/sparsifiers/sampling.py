"""Drawing a sample by leverage, so that every vertex keeps its share of edges and its degree."""

from dataclasses import replace

import numpy as np

from cheeger.core.assemble import assemble
from cheeger.core.edges import EdgeList
from cheeger.core.graph import Graph
from cheeger.core.kernel import tiered_kernel
from cheeger.core.types import Floats, Mask
from cheeger.proofs.faults import Sample

_CANDIDATES = 4  # for each edge that is kept: enough to even out the vertices
_SCALINGS = 12
_LIGHTEST, _HEAVIEST = 1e-290, 1e135  # a multiple of any other weight may be out of range


def scalable(edges: EdgeList) -> Mask:
    """Mark the edges that a sample may drop or reweigh."""
    return (edges.weights > _LIGHTEST) & (edges.weights < _HEAVIEST)


def reweighted(graph: Graph, sample: Sample) -> Graph:
    """Return the graph that a `sample` of all its edges makes, with its loops and notices."""
    if (sample.ratios == 1).all():
        return graph
    sparse = replace(graph, csr=sample.kept().csr(), big=None, directions=None)
    if graph.big is None and sparse.csr.weights.sum() + 2 * sparse.loops.sum() < 2**52:
        return sparse
    # Integers this large are held exactly, and an unchanged edge or loop stays so.
    sources, targets, weights = graph.edge_arrays()
    weights, changed = weights.astype(object), np.flatnonzero(sample.ratios != 1)
    weights[changed] = sample.edges.weights[changed] * sample.ratios[changed]
    kept = weights != 0
    sparse = assemble(graph.labels, sources[kept], targets[kept], weights[kept], name=graph.name)
    return replace(sparse, notices=graph.notices)


def local_leverage(edges: EdgeList) -> Floats:
    """Return each edge's weight over the degree at each end, added: most of its leverage."""
    leverage = np.empty(edges.size)
    _over_degrees(edges, edges.degrees(), leverage)
    return leverage


@tiered_kernel()
def _over_degrees(edges: EdgeList, degrees: Floats, leverage: Floats) -> None:
    for edge, weight in enumerate(edges.weights):
        leverage[edge] = weight / degrees[edges.low[edge]] + weight / degrees[edges.high[edge]]


def chances(leverage: Floats, rate: float) -> Floats:
    """Return the chance of keeping each edge. About `rate` edges are kept for each vertex."""
    return np.minimum(leverage * rate, 1.0)


def rate_for(leverage: Floats, count: float) -> float:
    """Return the rate at which `count` edges are expected: fewer than there are."""
    rate = count / leverage.sum()
    for _ in range(30):  # Newton's method, from below
        uncertain = leverage * rate < 1
        slope = leverage.sum(where=uncertain)
        missing = count - (len(leverage) - np.count_nonzero(uncertain)) - rate * slope
        if missing < 0.5 or slope == 0:
            break
        rate += missing / slope
    return float(rate)


def rate_at(leverage: Floats, variance: float) -> float:
    """Return the rate at which the edges left to chance add about `variance` to a quadratic form.

    An edge of leverage ℓ adds ℓ(1/rate - ℓ), so a piece that keeps most edges needs a lower rate.
    """
    some = leverage[:: 1 + len(leverage) // 100_000]
    certain = variance + some.min()
    for _ in range(3):
        uncertain = some[some <= certain]
        certain = variance + np.square(uncertain).sum() / max(uncertain.sum(), 1e-300)
    return float(1 / certain)


def draw(edges: EdgeList, chance: Floats, rng: np.random.Generator) -> Sample:
    """Keep each edge with about its chance, and weigh the kept ones to restore the degrees."""
    chosen = np.flatnonzero(rng.random(edges.size) < _CANDIDATES * chance)
    chosen = rng.permutation(chosen)
    candidates = edges.weighing(np.maximum(chance, 1 / _CANDIDATES)).only(chosen)
    kept = np.zeros(len(chosen), np.bool_)
    _round_evenly(
        candidates,
        edges.weighing(chance).degrees(),
        candidates.degrees(),
        candidates.counts(),
        rng.random(len(chosen)),
        kept,
    )
    chosen = np.sort(chosen[kept])
    ratios = np.zeros(edges.size)
    ratios[chosen] = _restoring(edges.only(chosen), 1 / chance[chosen], edges.degrees())
    return Sample(edges, ratios)


@tiered_kernel()
def _round_evenly(
    candidates: EdgeList, wanted: Floats, expected: Floats, left: Floats, dice: Floats, kept: Mask
) -> None:
    """Decide the candidates in turn. Their weights are their chances.

    A vertex still wants `wanted` edges from its `left` candidates, which would give it `expected`.
    Each end tilts an edge's odds by the ratio of the odds that it needs to those that it has.
    """
    for edge in range(len(kept)):
        chance = candidates.weights[edge]
        yes, no = chance, 1 - chance
        for v in (candidates.low[edge], candidates.high[edge]):
            yes *= max(wanted[v], 1e-3) / max(expected[v], 1e-3)
            no *= max(left[v] - wanted[v], 1e-3) / max(left[v] - expected[v], 1e-3)
        kept[edge] = dice[edge] * (yes + no) < yes
        for v in (candidates.low[edge], candidates.high[edge]):
            wanted[v] -= kept[edge]
            expected[v] -= chance
            left[v] -= 1


def _restoring(kept: EdgeList, ratios: Floats, degrees: Floats) -> Floats:
    """Scale the ratios by a factor at each end, toward the given degrees (Sinkhorn)."""
    for _ in range(_SCALINGS):
        reached = kept.weighing(kept.weights * ratios).degrees()
        factors = np.sqrt(np.divide(degrees, reached, out=np.ones(kept.n), where=reached > 0))
        ratios *= factors[kept.low] * factors[kept.high]
    return ratios
