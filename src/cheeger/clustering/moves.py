"""Moving vertices between clusters to lower a cost."""

import math
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.kernel import inline_kernel, kernel
from cheeger.core.types import Csr, Floats, Indices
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


class _Choices(NamedTuple):
    """The weight from one vertex to each cluster (0 between visits), and the others it may join."""

    weights: Floats
    choices: Indices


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
    links = _Choices(np.zeros_like(clusters.volumes), np.empty_like(clusters.sizes))
    allowances = heat[..., None] * rng.standard_exponential((*heat.shape, len(order)))
    leaps = rng.integers(len(clusters.sizes), size=allowances.shape, dtype=np.int32)
    _cool(level, clusters, rules, links, order, allowances, leaps, best := labels.copy())
    return best


@kernel
def _cool(
    level: Level,
    clusters: Partition,
    rules: _MoveRules,
    links: _Choices,
    order: Indices,
    allowances: Floats,
    leaps: Indices,
    best: Indices,
) -> None:
    lowest = math.inf
    for cooling in range(len(allowances)):
        _move_all(level, clusters, rules, links, order, allowances[cooling], leaps[cooling])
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
    links: _Choices,
    order: Indices,
    allowances: Floats,
    leaps: Indices,
) -> None:
    """In a warm sweep the cost may rise by an allowance, and a vertex may leap to any cluster."""
    for sweep in range(len(allowances) + _COLD_SWEEPS):
        warm, moved = sweep < len(allowances), False
        for v in order:
            home = clusters.labels[v]
            if clusters.sizes[home] <= rules.kept:
                continue
            count, degree = _collect(level.csr, clusters.labels, rules.fences, v, links)
            if warm and leaps[sweep, v] != home and links.weights[leaps[sweep, v]] == 0:
                links.choices[count] = leaps[sweep, v]
                count += 1
            if count:
                allowance = allowances[sweep, v] if warm else -_NOISE
                moved |= _move(
                    clusters, rules.cost, links, count, v, level.volumes[v], degree, allowance
                )
            links.weights[home] = 0
        if not (warm or moved):
            return


@inline_kernel
def _collect(
    csr: Csr, labels: Indices, fences: Indices, v: int, links: _Choices
) -> tuple[int, float]:
    """Fill `links` for v. Return the number of its choices, and the weight of all its edges."""
    count, degree = 0, 0.0
    for entry in range(csr.indptr[v], csr.indptr[v + 1]):
        u = csr.indices[entry]
        degree += csr.weights[entry]
        if fences[u] == fences[v]:
            if labels[u] != labels[v] and links.weights[labels[u]] == 0:
                links.choices[count] = labels[u]
                count += 1
            links.weights[labels[u]] += csr.weights[entry]
    return count, degree


@inline_kernel
def _move(
    clusters: Partition,
    cost: Cost,
    links: _Choices,
    count: int,
    v: int,
    volume: float,
    degree: float,
    allowance: float,
) -> bool:
    """Move v to its cheapest choice if that raises the cost by less than `allowance`."""
    labels, boundaries, volumes, sizes = clusters
    best = home = labels[v]
    lost, gained = degree - 2 * links.weights[home], 0.0
    allowance -= _rise(cost, boundaries[home], volumes[home], -lost, -volume)
    for place in range(count):
        choice = links.choices[place]
        added = degree - 2 * links.weights[choice]
        rise = _rise(cost, boundaries[choice], volumes[choice], added, volume)
        if rise < allowance:
            best, allowance, gained = choice, rise, added
        links.weights[choice] = 0
    if best != home:
        labels[v] = best
        boundaries[home], boundaries[best] = boundaries[home] - lost, boundaries[best] + gained
        volumes[home], volumes[best] = volumes[home] - volume, volumes[best] + volume
        sizes[home], sizes[best] = sizes[home] - 1, sizes[best] + 1
    return bool(best != home)


@kernel
def _rise(cost: Cost, boundary: float, volume: float, more_boundary: float, more: float) -> float:
    return _price(cost, boundary + more_boundary, volume + more) - _price(cost, boundary, volume)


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
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            if labels[csr.indices[entry]] != labels[v]:
                clusters.boundaries[labels[v]] += csr.weights[entry]
