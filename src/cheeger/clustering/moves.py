"""Moving vertices between clusters to lower a cost."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.core.widening import unsigned
from cheeger.cuts.coarsening import Level, renumber

_NOISE = 1e-13  # a gain below this is rounding error
_COLD_SWEEPS = 3
_NEARBY_BITS = 10  # a sweep shuffles only runs of 2¹⁰ vertices, which keeps their rows in cache


class Cost(NamedTuple):
    """What a cluster with boundary b and volume v costs; a partition costs the sum.

    The price is ``cut·b + conductance·b/v + square·v² + entropy·v·ln v``, plus 1 − v/floor for a
    cluster below the floor, and v for one above the ceiling.
    """

    cut: float = 0.0
    conductance: float = 0.0
    square: float = 0.0
    entropy: float = 0.0
    floor: float = 0.0
    ceiling: float = math.inf


class Partition(NamedTuple):
    """A partition, with the boundary, the volume and the number of vertices of each cluster."""

    labels: Indices
    boundaries: Floats
    volumes: Floats
    sizes: Indices


class _MoveRules(NamedTuple):
    """A vertex joins only neighbours with its own fence, and leaves at least `kept` behind."""

    cost: Cost
    fences: Indices
    kept: int


class _Buffers(NamedTuple):
    """What the sweeps keep beside the partition.

    Attributes
    ----------
    weights
        From one vertex to each other cluster, and 0 between visits.
    choices
        The clusters that this vertex may join.
    prices
        Of each cluster.
    stale
        Whether a vertex is due a visit: until it has had a cold one, and after a neighbour moves.
    """

    weights: Floats
    choices: Indices
    prices: Floats
    stale: Mask


def finest_level(csr: Csr) -> Level:
    """Return a graph with no isolated vertex as a level whose volumes add up to 1.

    Each weight is taken relative to the typical weights at its ends. Under a narrow kernel the
    few densest points would otherwise hold nearly all the volume.
    """
    typical = np.sqrt(row_sums(csr._replace(weights=csr.weights**2)) / row_sums(csr))
    csr = csr._replace(weights=csr.weights / (typical[row_of_entries(csr)] * typical[csr.indices]))
    degrees = row_sums(csr)
    return Level(csr._replace(weights=csr.weights / degrees.sum()), degrees / degrees.sum())


def tally(level: Level, labels: Indices) -> Partition:
    """Measure each cluster of a partition."""
    volumes, sizes = level.volumes_of(labels), np.bincount(labels).astype(np.int32)
    clusters = Partition(labels.copy(), np.zeros_like(volumes), volumes, sizes)
    _add_boundaries(level.csr, clusters)
    return clusters


def total_cost(level: Level, labels: Indices, cost: Cost) -> float:
    """Return what a partition costs."""
    return _add_prices(cost, tally(level, labels))


def settle(
    level: Level, labels: Indices, cost: Cost, heat: Floats, rng: np.random.Generator
) -> Indices:
    """Sweep once at each temperature in a row of `heat`, then make moves that pay.

    Each row goes on from the last, and the cheapest outcome is returned. No cluster empties.
    """
    return _sweep(
        level, labels, _MoveRules(cost, np.zeros_like(labels), 1), np.atleast_2d(heat), rng
    )


def gather(level: Level, fences: Indices, cost: Cost, rng: np.random.Generator) -> Indices:
    """Start from single vertices, and group those with the same fence into pieces."""
    alone = np.arange(len(fences), dtype=np.int32)
    renumber(pieces := _sweep(level, alone, _MoveRules(cost, fences, 0), np.zeros((1, 0)), rng))
    return pieces


def _sweep(
    level: Level, labels: Indices, rules: _MoveRules, heat: Floats, rng: np.random.Generator
) -> Indices:
    clusters, order = tally(level, labels), rng.permutation(len(labels)).astype(np.int32)
    if len(order) >> _NEARBY_BITS:
        order = order[np.argsort((order >> _NEARBY_BITS).astype(np.uint16), kind="stable")]
    k, stale = len(clusters.sizes), np.empty(len(order), np.bool_)
    work = _Buffers(np.zeros(k), np.empty(k, np.int32), np.empty(k), stale)
    allowances = heat[..., None] * rng.standard_exponential((*heat.shape, len(order)))
    leaps = rng.integers(k, size=allowances.shape, dtype=np.int32)
    _cool(level, clusters, rules, work, order, allowances, leaps, best := labels.copy())
    return best


@kernel
def _cool(
    level: Level,
    clusters: Partition,
    rules: _MoveRules,
    work: _Buffers,
    order: Indices,
    allowances: Floats,
    leaps: Indices,
    best: Indices,
) -> None:
    lowest = math.inf
    for cooling in range(len(allowances)):
        _move_all(level, clusters, rules, work, order, allowances[cooling], leaps[cooling])
        price = _add_prices(rules.cost, clusters)
        if price < lowest:
            lowest = price
            for v in range(len(best)):
                best[v] = clusters.labels[v]


@kernel
def _move_all(
    level: Level,
    clusters: Partition,
    rules: _MoveRules,
    work: _Buffers,
    order: Indices,
    allowances: Floats,
    leaps: Indices,
) -> None:
    """In a warm sweep the cost may rise by an allowance, and a vertex may leap to any cluster."""
    (indptr, indices, _), (labels, boundaries, volumes, sizes) = level.csr, clusters
    for cluster in range(len(sizes)):
        work.prices[cluster] = _price(rules.cost, boundaries[cluster], volumes[cluster])
    for sweep in range(len(allowances) + _COLD_SWEEPS):
        warm, moved = sweep < len(allowances), False
        for v in order:
            home = labels[v]
            work.stale[v] |= sweep <= len(allowances)
            if not work.stale[v] or sizes[home] <= rules.kept:
                continue
            work.stale[v] = False
            count, degree, inside = _collect(level.csr, labels, rules.fences, v, work)
            if warm and leaps[sweep, v] != home and work.weights[leaps[sweep, v]] == 0:
                work.choices[count] = leaps[sweep, v]
                count += 1
            allowance = allowances[sweep, v] if warm else -_NOISE
            vertex = v, level.volumes[v], degree, inside
            if count and _move(clusters, rules.cost, work, count, vertex, allowance):
                moved = True
                if not warm:
                    for entry in range(unsigned(indptr[v]), unsigned(indptr[v + 1])):
                        work.stale[unsigned(indices[entry])] = True
        if not (warm or moved):
            return


@kernel
def _collect(
    csr: Csr, labels: Indices, fences: Indices, v: int, work: _Buffers
) -> tuple[int, float, float]:
    """List the choices of v. Return their number, its degree, and its weight to its own cluster."""
    count, degree, inside, home, fence = 0, 0.0, 0.0, labels[v], fences[v]
    for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
        u, weight = unsigned(csr.indices[entry]), csr.weights[entry]
        degree += weight
        if labels[u] == home:
            inside += weight
        elif fences[u] == fence:
            label = unsigned(labels[u])
            if work.weights[label] == 0:
                work.choices[unsigned(count)] = label
                count += 1
            work.weights[label] += weight
    return count, degree, inside


@kernel
def _move(
    clusters: Partition,
    cost: Cost,
    work: _Buffers,
    count: int,
    vertex: tuple[int, float, float, float],
    allowance: float,
) -> bool:
    """Move a vertex to its cheapest choice if that raises the cost by less than `allowance`."""
    (labels, boundaries, volumes, sizes), (v, volume, degree, inside) = clusters, vertex
    best = home = unsigned(labels[v])
    lost, gained, best_price = degree - 2 * inside, 0.0, 0.0
    home_price = _price(cost, boundaries[home] - lost, volumes[home] - volume)
    allowance -= home_price - work.prices[home]
    for place in range(count):
        choice = unsigned(work.choices[place])
        added = degree - 2 * work.weights[choice]
        price = _price(cost, boundaries[choice] + added, volumes[choice] + volume)
        rise = price - work.prices[choice]
        if rise < allowance:
            best, allowance, gained, best_price = choice, rise, added, price
        work.weights[choice] = 0
    if best != home:
        labels[v], work.prices[home], work.prices[best] = best, home_price, best_price
        boundaries[home], boundaries[best] = boundaries[home] - lost, boundaries[best] + gained
        volumes[home], volumes[best] = volumes[home] - volume, volumes[best] + volume
        sizes[home], sizes[best] = sizes[home] - 1, sizes[best] + 1
    return bool(best != home)


@kernel
def _price(cost: Cost, boundary: float, volume: float) -> float:
    if volume <= 0:
        return 0.0
    price = cost.cut * boundary + cost.square * volume * volume
    if cost.conductance:
        price += cost.conductance * boundary / volume
    if cost.entropy:
        price += cost.entropy * volume * math.log(volume)
    if volume < cost.floor:
        price += 1 - volume / cost.floor
    return price + volume if volume > cost.ceiling else price


@kernel
def _add_prices(cost: Cost, clusters: Partition) -> float:
    total = 0.0
    for cluster in range(len(clusters.sizes)):
        total += _price(cost, clusters.boundaries[cluster], clusters.volumes[cluster])
    return total


@kernel
def _add_boundaries(csr: Csr, clusters: Partition) -> None:
    labels = clusters.labels
    for v in range(len(labels)):
        leaving = 0.0
        for entry in range(unsigned(csr.indptr[v]), unsigned(csr.indptr[v + 1])):
            leaving += csr.weights[entry] * (labels[unsigned(csr.indices[entry])] != labels[v])
        clusters.boundaries[labels[v]] += leaving
