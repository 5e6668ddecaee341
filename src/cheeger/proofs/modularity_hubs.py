"""Flows to hubs: what a hub gathers either crosses the cut, or makes its community large.

The proof is in docs/proofs/communities.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON, TINY
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.bound import Bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock
from cheeger.proofs.packing import unpack

HALVING = 512
"""The stored length that halves an edge's affinity."""

_RANGE = 1e100  # potentials stay within this factor of 1, so that underflow does no harm
_MOST_PARTS, _MOST_LOADS = 8, 40_000_000  # fixed, so that sums are the same on any thread count


class Gathered(NamedTuple):
    """The `loads` on edges, and the `lengths` of the vertices' vectors before shrinking.

    `totals` has two rows: what each hub is sent, and a number that only the search needs, which is
    above 1 if the hub deserves more weight.
    """

    loads: Floats
    lengths: Floats
    totals: Floats


class HubNetwork:
    """A block as flows see it. Its edges are sorted by their lower ends, then their higher."""

    def __init__(self, block: ModularityBlock) -> None:
        self.block, csr = block, block.csr
        rows = row_of_entries(csr)
        pairs = np.minimum(rows, csr.indices).astype(np.int64) << 32 | np.maximum(rows, csr.indices)
        self.edge_of_entry = np.unique(pairs, return_inverse=True)[1]
        self.capacities = np.bincount(self.edge_of_entry, csr.weights / block.total)
        self.radii = math.sqrt(block.resolution) * block.shares

    def shrinking(self, lengths: Floats) -> Floats:
        """Return the factor that brings each vertex's vector within its radius."""
        return self.radii / np.maximum(np.maximum(lengths, self.radii), TINY)

    def gather(
        self,
        orders: Sequence[Indices],
        weights: Floats,
        affinities: Floats,
        sharpness: float,
        shrinking: Floats,
        run: Run,
    ) -> Gathered:
        """Send every hub's flow."""
        csr, n = self.block.csr._replace(weights=affinities[self.edge_of_entry]), self.block.size
        parts, totals = min(_MOST_PARTS, 1 + _MOST_LOADS // (len(csr.indices) + 1)), {}

        def gather_part(first: int) -> tuple[Floats, Floats]:
            loads, state, pacer = np.zeros(len(csr.indices)), np.zeros((3, n)), Pacer(run)
            for hub in range(first, len(orders), parts):
                totals[hub] = _send(
                    csr, orders[hub], weights[hub], sharpness, shrinking, state, loads
                )
                pacer.spend(4 * len(orders[hub]) * (1 + len(loads) / n))
            return loads, state[2]

        loads, squares = map(sum, zip(*run.map(gather_part, range(parts)), strict=True))
        sums = np.array([totals[hub] for hub in range(len(orders))]).reshape(-1, 2).T
        by_edge = np.asarray(np.bincount(self.edge_of_entry, loads), np.float64)
        return Gathered(by_edge, np.sqrt(squares), sums)

    def least_loss(self, weights: Floats, gathered: Gathered) -> float:
        """Return the bound that flows give, if no vertex's vector is longer than its radius."""
        sent, overload = gathered.totals[0].sum(), np.maximum(gathered.loads - self.capacities, 0)
        terms = len(self.edge_of_entry) + 2 * self.block.size + len(weights) + 16
        sizes = sent + weights.sum() + gathered.loads.sum() + self.radii.sum() ** 2
        error = 2 * terms * EPSILON * sizes + self.block.rounding + 1 / _RANGE
        return float(sent - weights.sum() / 4 - overload.sum() - error)


@dataclass(frozen=True, eq=False)
class HubProof(BlockProof):
    """For each hub, an order of some vertices, against which they send flow to the first.

    Attributes
    ----------
    orders, weights
        One for each hub. An order is packed, as an `order_type`.
    lengths
        Packed 16-bit integers, one for each edge. Its affinity is 2^(−length / `HALVING`).
    sharpness
        The logarithm of each hub's potential.
    """

    kind = "modularity-hubs"

    orders: tuple[str, ...]
    weights: Floats
    lengths: str
    sharpness: float

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Measure the vertices' vectors, and then send the flows with those shrunk to fit."""
        network, n, weights = HubNetwork(block), block.size, self.weights
        lengths = unpack(self.lengths, np.uint16, len(network.capacities))
        if lengths.shape != network.capacities.shape or weights.shape != (len(self.orders),):
            raise InputError("the certificate's flows do not fit the graph")
        if not ((weights >= 0) & (weights < _RANGE)).all() or not 1 <= self.sharpness <= 200:
            raise InputError("the certificate's flows have a number out of range")
        orders, place = [], np.zeros(n, np.int64)
        for packed in self.orders:
            order = unpack(packed, order_type(n), n)
            if order.max(initial=0) >= n:
                raise InputError("a flow names a vertex that its block lacks")
            place[order] = np.arange(len(order))
            if (place[order] != np.arange(len(order))).any():
                raise InputError("a flow names a vertex twice")
            orders.append(order.astype(np.int32))
        flows = orders, weights, np.exp2(lengths / -HALVING), float(self.sharpness)
        shrinking = network.shrinking(network.gather(*flows, np.zeros(n), run).lengths)
        least = network.least_loss(weights, network.gather(*flows, shrinking, run))
        return Bound(block.excess_over(least) if math.isfinite(least) else math.inf)


def order_type(n: int) -> np.dtype:
    """Return the narrowest unsigned type that can number `n` vertices."""
    return np.min_scalar_type(n - 1)


@kernel
def _send(
    csr: Csr,
    order: Indices,
    weight: float,
    sharpness: float,
    shrinking: Floats,
    state: Floats,
    loads: Floats,
) -> tuple[float, float]:
    """Add one hub's flow to `loads`, where the weights of `csr` are the affinities.

    A vertex splits what it carries among its earlier neighbours, by affinity times potential.
    Unsigned indices are faster.
    """
    potential, rate, squares = state[0], state[1], state[2]
    for place in range(len(order)):
        v = np.uint32(order[place])
        total = 0.0 if place else math.exp(sharpness)
        for entry in range(np.uint32(csr.indptr[v]), np.uint32(csr.indptr[v + 1])):
            total += csr.weights[entry] * potential[np.uint32(csr.indices[entry])]
        potential[v] = total if 1 / _RANGE < total < _RANGE else 0.0
    sent = pull = 0.0
    for place in range(len(order) - 1, -1, -1):
        v = np.uint32(order[place])
        own = potential[v]
        if own > 0:
            nearness = math.log(1 + own) / sharpness
            amount = weight * nearness / 2 * shrinking[v]
            squares[v] += weight * (nearness / 2) ** 2
            sent, pull = sent + amount, pull + nearness**2 * shrinking[v]
            total = amount / own  # will be all that v carries, over its potential
            for entry in range(np.uint32(csr.indptr[v]), np.uint32(csr.indptr[v + 1])):
                arriving = csr.weights[entry] * rate[np.uint32(csr.indices[entry])]
                loads[entry] += arriving * own
                total += arriving
            rate[v] = total
    for u in order:
        potential[u] = rate[u] = 0.0
    return sent, pull
