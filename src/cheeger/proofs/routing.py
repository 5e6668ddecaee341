"""The routing certificate: spanning trees, along which all mass travels to each tree's root."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON, TINY, lowered, raised
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.packing import unpack
from cheeger.proofs.sizes import BoundBySize, SizeBound

BATCH_ENTRIES = 2**20
"""The most entries that a batch of two or more trees may have."""


class Loads(NamedTuple):
    """What a routing comes to. Each number is a sum of terms of one sign.

    Attributes
    ----------
    carried
        What each entry carries out of its row.
    rooted, amount
        The amount of the flows to each vertex, and of all.
    lost
        The mass that reaches no root, times its amounts.
    on_the_way, in_adding
        How often a term may be rounded within one flow, and in adding the flows.
    """

    carried: Floats
    rooted: Floats
    amount: float
    lost: float
    on_the_way: int
    in_adding: int

    def plus(self, other: "Loads") -> "Loads":
        """Return the loads of two routings together."""
        with np.errstate(over="ignore"):
            arrays = self.carried + other.carried, self.rooted + other.rooted
        roundings = max(self.on_the_way, other.on_the_way), self.in_adding + other.in_adding
        return Loads(*arrays, self.amount + other.amount, self.lost + other.lost, *roundings)

    def bound(self, csr: Csr, masses: Floats, least_mass: Fraction = Fraction(0)) -> SizeBound:
        """Return what follows for the cuts with at least `least_mass` on each side."""
        congestion, roundings = edge_shares(csr, self.carried)[0], self.on_the_way + self.in_adding
        if not (congestion < np.inf and masses.any() and self.lost < np.inf):
            return SizeBound()
        most, half = raised(congestion, roundings), lowered(self.amount, roundings)
        if self.lost:
            lost = raised(self.lost, roundings + len(masses) * self.in_adding)
            kept = half - lost / least_mass if least_mass else Fraction(0)
            return SizeBound(max(kept, Fraction(0)) / most)
        with np.errstate(over="ignore"):
            spread = lowered((self.rooted[masses > 0] / masses[masses > 0]).min(), roundings)
            total = lowered(masses.sum(), roundings)
        return SizeBound(half / most, spread * total / most) if half else SizeBound()


@dataclass(frozen=True, eq=False)
class Routing(BoundBySize):
    """In each tree, every vertex sends its mass times the tree's amount to the root.

    Whichever side of a cut holds the root, the other side's mass must cross. So if no edge carries
    more than C times its weight, every cut has cut / mass >= (the sum of the amounts) / C.

    Attributes
    ----------
    batches
        Packed trees, some in each batch. A tree gives for each vertex the place of its parent among
        its neighbours, counted from 1, or 0 for the root, as a `place_type`.
    amounts
        One for each tree.
    """

    kind = "routing"
    argument = "routing along trees"
    needs_connection = False

    batches: tuple[str, ...]
    amounts: Floats

    def by_size(self, csr: Csr, masses: Floats, hints: Hints, run: Run) -> SizeBound:
        """Return what the loads show for the cuts of every size."""
        return self.loads(csr, masses, run).bound(csr, masses)

    def loads(self, csr: Csr, masses: Floats, run: Run) -> Loads:
        """Add up the load on every edge. The rows of `csr` must be sorted."""
        self._require_amounts()
        loads, rooted, pacer = np.full(len(csr.indices), TINY), np.zeros(len(masses)), Pacer(run)
        for trees, shares in self._unpacked(csr):
            pacer.spend(trees.size)
            if not _add_loads(csr, masses, trees, shares, loads, rooted):
                raise InputError("the routing holds something other than a spanning tree")
        with np.errstate(over="ignore"):
            amount = float(self.amounts.sum())
        return Loads(loads, rooted, amount, 0.0, len(masses) + 4, len(self.amounts))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        csr, masses = problem.csr, problem.masses
        bound = self.loads(csr, masses, run).bound(csr, masses, problem.least_mass)
        return Fraction(self.from_sizes(problem, bound).value)

    def _require_amounts(self) -> None:
        if self.amounts.ndim != 1 or not len(self.amounts) or not (self.amounts >= 0).all():
            raise InputError("a routing needs amounts of 0 or more")

    def _unpacked(self, csr: Csr) -> Iterator[tuple[Indices, Floats]]:
        n, dtype, used = len(csr.indptr) - 1, place_type(csr), 0
        for batch in self.batches:
            places = unpack(batch, dtype, max(n, BATCH_ENTRIES)).astype(np.int32)
            start, used = used, used + len(places) // n
            if len(places) % n or used > len(self.amounts):
                raise InputError("the routing's trees do not fit this graph and their amounts")
            yield places.reshape(-1, n), self.amounts[start:used]
        if used < len(self.amounts):
            raise InputError("the routing has more amounts than trees")


def edge_shares(csr: Csr, loads: Floats) -> tuple[float, Floats]:
    """Return the greatest congestion, and each entry's over that: at least its edge's share."""
    congestions = np.zeros(len(loads))
    greatest = _congestion(csr, loads, csr.indptr.copy(), congestions)
    congestions /= max(greatest, TINY)
    return greatest, congestions + 2 * EPSILON


def place_type(csr: Csr) -> np.dtype:
    """Return the narrowest unsigned type that can count any vertex's neighbours."""
    return np.min_scalar_type(np.diff(csr.indptr).max())


@kernel
def _add_loads(
    csr: Csr, masses: Floats, trees: Indices, amounts: Floats, loads: Floats, rooted: Floats
) -> bool:
    """Load the entry from each vertex to its parent. Return whether all the trees span."""
    n = len(masses)
    parent, children, carried = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n)
    for tree in range(len(trees)):
        for v in range(n):
            children[v], carried[v] = 0, masses[v]
        for v in range(n):
            place = trees[tree, v]
            if not 0 <= place <= csr.indptr[v + 1] - csr.indptr[v]:
                return False
            parent[v] = csr.indices[csr.indptr[v] + place - 1] if place else v
            children[parent[v]] += 1  # the root is its own child, so it never sends
            if place == 0:
                rooted[v] += amounts[tree]
        # A vertex sends once all its children have. A cycle or a second root leaves two unsent.
        sent = 0
        for leaf in range(n):
            v = leaf
            while children[v] == 0 and v <= leaf:
                loads[csr.indptr[v] + trees[tree, v] - 1] += amounts[tree] * carried[v]
                carried[parent[v]] += carried[v]
                children[parent[v]] -= 1
                sent += 1
                v = parent[v]
        if sent != n - 1:
            return False
    return True


@kernel
def _congestion(csr: Csr, loads: Floats, unpaired: Indices, each: Floats) -> float:
    """Return the greatest load over weight, counting both directions of each edge."""
    greatest = 0.0
    for u in range(len(unpaired) - 1):
        for entry in range(csr.indptr[u], csr.indptr[u + 1]):
            mirror = unpaired[csr.indices[entry]]  # rows are sorted, so mirrors come in order
            unpaired[csr.indices[entry]] += 1
            congestion = (loads[entry] + loads[mirror]) / csr.weights[entry]
            if csr.indices[mirror] != u or not congestion < np.inf:
                return np.inf
            each[entry], greatest = congestion, max(greatest, congestion)
    return greatest
