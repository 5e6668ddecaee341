"""Finding flows to hubs (see `proofs.modularity_hubs`).

Each edge has a length, and flow favours short paths as in Dial's logit assignment. A round sends
all the flows, lengthens the edges that are overloaded, and gives more weight to the hubs that are
near much volume. After some rounds more hubs join. A hub keeps the order that it joined with, since
loads jump when an order changes; a vertex may join again with another.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cheeger.community.bounds.race import Attempt
from cheeger.core.adjacency import row_of_entries, row_sums
from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import TINY
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.modularity_blocks import ModularityBlock
from cheeger.proofs.modularity_hubs import HALVING, Gathered, HubNetwork, HubProof, order_type
from cheeger.proofs.packing import pack

GROWTH = 1.5
"""How many times more hubs each attempt has than the last."""

_FIRST_HUBS, _FIRST_WORK = (64, 256), 30_000_000  # within these, hubs times the block's entries
_MOST_ENTRIES = 9_000_000  # in all the orders, which are most of the certificate
_ROUNDS = 25  # between changes of the hubs
# Sharper flows keep to shorter paths, and converge more slowly.
_FIRST_SHARPNESS, _SHARPENING, _MOST_SHARPNESS = 20.0, 1.2, 60.0
_FAINTEST = 1e-3  # the potential at which an order ends
_FIRST_LENGTHS = 0.05, 0.4  # inside the anchor's communities, and between them
_FIRST_STEP, _STEPS, _FASTER, _SLOWER, _MOMENTUM = 0.4, (0.1, 5.0), 1.15, 0.7, 0.5  # of lengths
_MEMORY = 0.95  # of the mean lengths, by which new hubs order the vertices
_WEIGHT_STEP, _EVENING = 0.6, 0.01  # without some evening, a few hubs take all the weight
_LEAST_WEIGHT, _NEW_WEIGHT = 0.02, 0.4  # of a usual hub's
_TRIED = 2  # vertices for each hub that joins


def gather_at_hubs(block: ModularityBlock, rng: Generator, run: Run) -> Iterator[Attempt]:
    """Yield the best flows so far, with more hubs each time."""
    if not len(block.csr.indices):  # under a limit, a block may be in many pieces
        return
    search = _HubSearch(block, rng, run)
    while True:
        yield search.balance()
        search.renew()


class _HubSearch:
    """The hubs with their orders and weights, and the lengths of the edges."""

    def __init__(self, block: ModularityBlock, rng: Generator, run: Run) -> None:
        self.block, self.rng, self.run, self.network = block, rng, run, HubNetwork(block)
        csr, anchor, capacities = block.csr, block.anchor, self.network.capacities
        self.ends = np.empty((2, len(capacities)), np.int32)
        self.ends[:, self.network.edge_of_entry] = row_of_entries(csr), csr.indices
        self.degrees = np.maximum(row_sums(csr) / block.total, 1e-90)
        # Between vertices of high degree there are many paths, so each counts for less.
        self.prior = np.sqrt(capacities / 2 / np.sqrt(self.degrees[self.ends].prod(axis=0)))
        self.lengths = np.where(np.equal(*anchor[self.ends]), *_FIRST_LENGTHS)
        self.mean_lengths, self.sharpness = self.lengths.copy(), _FIRST_SHARPNESS
        self.steps = np.full(len(capacities), _FIRST_STEP)
        self.slopes, self.moves = np.zeros((2, len(capacities)))
        # Begin with each community's heaviest vertices, and the weights that would suit the anchor.
        radii = np.asarray(np.bincount(anchor, self.network.radii)[anchor], np.float64)
        chances = self.degrees**3 / np.bincount(anchor, self.degrees**3)[anchor]
        count = int(np.clip(_FIRST_WORK // len(csr.indices), *_FIRST_HUBS))
        count = min(count, 1 + _MOST_ENTRIES // block.size)
        roots = self._drawn(count, chances * radii / radii.max())
        among = np.bincount(anchor[roots], self.degrees[roots])[anchor[roots]]
        self.weights = 4 * radii[roots] ** 2 * self.degrees[roots] / among
        self.orders, self.pulls = self._ordered(roots), np.ones(len(roots))
        self.shrinking = self.network.shrinking(radii)

    def balance(self) -> Attempt:
        """Adjust lengths and weights for some rounds, and return the best flows met."""
        best = self._round()
        with suppress(OutOfTimeError):
            for _ in range(_ROUNDS - 1):
                best = min(best, self._round(), key=lambda attempt: attempt.excess)
        return best

    def _round(self) -> Attempt:
        self.run.require_time()
        stored = -HALVING * np.log2(self._affinities(self.lengths) + TINY)
        stored = np.rint(stored).clip(0, 2**16 - 1).astype(np.uint16)
        flows = self.orders, self.weights, np.exp2(stored / -HALVING), self.sharpness
        gathered = self.network.gather(*flows, self.shrinking, self.run)
        # The vectors were shrunk by the lengths of the last round, so some are too long.
        over = np.maximum(gathered.lengths * self.shrinking - self.network.radii, 0)
        least = self.network.least_loss(self.weights, gathered) - 2 * float(over @ gathered.lengths)
        proof = partial(
            _as_proof, self.block.size, self.orders, self.weights, stored, self.sharpness
        )
        self._adjust(gathered)
        return Attempt(self.block.excess_over(least), proof)

    def renew(self) -> None:
        """Drop the hubs of no use, and add the most promising of some vertices on long edges."""
        n, count = self.block.size, len(self.orders)
        self.sharpness = min(_SHARPENING * self.sharpness, _MOST_SHARPNESS)
        useful = (self.weights > 2 * _LEAST_WEIGHT * self._even_weights()) | (self.pulls > 1)
        room = min(n, _MOST_ENTRIES * count // sum(map(len, self.orders)))
        wanted = max(0, min(math.ceil(GROWTH * count), room) - int(useful.sum()))
        costs = np.tile(self.network.capacities * self.mean_lengths, 2)
        chances = np.multiply(
            self.degrees, np.bincount(self.ends.ravel(), costs, n), dtype=np.float64
        )
        tried = self._ordered(self._drawn(_TRIED * wanted, chances))
        flows = tried, np.zeros(len(tried)), self._affinities(self.mean_lengths), self.sharpness
        pulls = self.network.gather(*flows, self.shrinking, self.run).totals[1]
        new = [tried[hub] for hub in (-pulls).argsort(kind="stable")[:wanted]]
        self.orders = [*compress(self.orders, useful), *new]
        usual = np.median(self.weights)
        self.weights = np.append(self.weights[useful], np.full(len(new), _NEW_WEIGHT * usual))

    def _adjust(self, gathered: Gathered) -> None:
        """Each edge's step grows while its load stays on one side of its capacity."""
        slopes = np.log((gathered.loads + TINY) / (self.network.capacities + TINY)).clip(-1, 2)
        steps = (self.steps * np.where(slopes * self.slopes > 0, _FASTER, _SLOWER)).clip(*_STEPS)
        self.steps, self.slopes = np.where(self.lengths > 0, steps, _FIRST_STEP), slopes
        moves = _MOMENTUM * self.moves + self.steps * slopes / self.sharpness
        self.moves = np.maximum(moves, -self.lengths)
        self.lengths += self.moves
        self.mean_lengths += (1 - _MEMORY) * (self.lengths - self.mean_lengths)
        self.shrinking, self.pulls = self.network.shrinking(gathered.lengths), gathered.totals[1]
        even, factors = self._even_weights(), (self.pulls**_WEIGHT_STEP).clip(0.7, 1.3)
        weights = factors * self.weights ** (1 - _EVENING) * even**_EVENING
        self.weights = np.maximum(weights, _LEAST_WEIGHT * even)

    def _even_weights(self) -> Floats:
        """Return the hubs' weight, shared out by their degrees."""
        degrees = self.degrees[[order[0] for order in self.orders]]
        return np.asarray(self.weights.sum() * degrees / degrees.sum())

    def _affinities(self, lengths: Floats) -> Floats:
        return np.asarray(self.prior * np.exp(-self.sharpness * lengths))

    def _drawn(self, count: int, chances: Floats) -> Indices:
        """Draw distinct vertices, among those with a chance."""
        possible = np.flatnonzero(chances > 1e-300).astype(np.int32)
        keys = self.rng.exponential(size=len(possible)) / chances[possible]
        return possible[keys.argsort(kind="stable")[:count]]

    def _ordered(self, roots: Indices) -> list[Indices]:
        """Return the vertices near each root, nearest first."""
        affinities = self._affinities(self.mean_lengths)[self.network.edge_of_entry]
        csr, n = self.block.csr._replace(weights=affinities), self.block.size

        def order_some(some: Indices) -> list[Indices]:
            potential, places, orders = np.zeros(n), np.full((3, n + 1), -1, np.int32), []
            for root in some.tolist():
                self.run.require_time()
                count = _nearest_first(
                    csr, root, math.exp(self.sharpness) / _FAINTEST, potential, places
                )
                orders.append(places[0, :count].copy())
            return orders

        parts = self.run.map(order_some, np.array_split(roots, 4 * self.run.threads))
        return [order for part in parts for order in part]


def _as_proof(
    n: int,
    orders: Sequence[Indices],
    weights: Floats,
    lengths: NDArray[np.uint16],
    sharpness: float,
) -> HubProof:
    packed = tuple(pack(order.astype(order_type(n))) for order in orders)
    return HubProof(packed, weights, pack(lengths), sharpness)


@kernel
def _nearest_first(csr: Csr, root: int, top: float, potential: Floats, places: Indices) -> int:
    """List vertices by Dijkstra's method, while `top` times a path's affinities is above 1."""
    order, heap, slot_of = places[0], places[1], places[2]
    potential[root], heap[0], size, count = top, root, 1, 0
    while size:
        v, size = heap[0], size - 1
        order[count], count = v, count + 1
        last, slot = heap[size], 0
        while 2 * slot + 1 < size:
            child = 2 * slot + 1
            child += (child + 1 < size) & (potential[heap[child + 1]] > potential[heap[child]])
            if potential[heap[child]] <= potential[last]:
                break
            heap[slot] = heap[child]
            slot_of[heap[slot]], slot = slot, child
        heap[slot], slot_of[last] = last, slot
        own, potential[v] = potential[v], np.inf  # so that it never returns to the heap
        for entry in range(np.uint32(csr.indptr[v]), np.uint32(csr.indptr[v + 1])):
            u = np.uint32(csr.indices[entry])
            offer = own * csr.weights[entry]
            if offer > max(potential[u], 1.0):
                slot = slot_of[u] if potential[u] else size
                size += potential[u] == 0
                potential[u] = offer
                while slot and potential[heap[(slot - 1) >> 1]] < offer:
                    heap[slot] = heap[(slot - 1) >> 1]
                    slot_of[heap[slot]], slot = slot, (slot - 1) >> 1
                heap[slot], slot_of[u] = u, slot
    for place in range(count):
        potential[order[place]] = 0.0
    return count
