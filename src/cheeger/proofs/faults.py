"""The two sides of a sparsifier's claim, and what faults cost each: docs/proofs/sparsifiers.md."""

import math
from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from cheeger.core.edges import EdgeList
from cheeger.core.errors import one_of, whole_number
from cheeger.core.rounding import EPSILON, Direction
from cheeger.core.run import Run
from cheeger.core.types import Floats, Integers

LOWER, UPPER = 1, -1
"""The two sides of the claim (1 - ε)L_G ⪯ L_H ⪯ (1 + ε)L_G, as the sign of L_H in each."""

ALLOWANCE = 0.9999
"""What faults may cost in all. The rest of 1 covers the rounding of the costs."""


class FaultType(StrEnum):
    """What may fail."""

    EDGE = "edge"
    VERTEX = "vertex"


class Faults(NamedTuple):
    """Any `most` edges, or vertices, may fail together."""

    most: int = 0
    type: FaultType = FaultType.EDGE

    @classmethod
    def checked(cls, faults: object, fault_type: object) -> Self:
        """Read a user's arguments."""
        return cls(whole_number(faults, "faults"), one_of(FaultType, fault_type, "fault_type"))

    @property
    def of_vertices(self) -> bool:
        """Whether some vertex may fail."""
        return self.most > 0 and self.type is FaultType.VERTEX


class Sample(NamedTuple):
    """The edges of G, each with its weight in H divided by its weight in G: 0 if H drops it."""

    edges: EdgeList
    ratios: Floats

    @property
    def size(self) -> int:
        """The number of edges of H."""
        return int(np.count_nonzero(self.ratios))

    def kept(self) -> EdgeList:
        """Return H."""
        chosen = np.flatnonzero(self.ratios != 0)
        kept = self.edges.only(chosen)
        return kept.weighing(kept.weights * self.ratios[chosen])

    def edgewise_error(self) -> float:
        """Return the largest relative change of one weight: an error that survives any faults."""
        change = float(abs(self.ratios - 1).max(initial=0))
        return change and change + 8 * EPSILON * (1 + change)

    def open_sides(self, epsilon: float) -> list[int]:
        """Return the sides that do not hold edge by edge."""
        worst = {LOWER: self.ratios.min(initial=1), UPPER: self.ratios.max(initial=1)}
        return [side for side in worst if not _spare(worst[side], epsilon, side, "down") >= 0]

    def difference(self, epsilon: float, side: int, toward: Direction = "down") -> EdgeList:
        """Return the signed weights whose Laplacian M is semidefinite if a side holds."""
        return self.edges.weighing(_spare(self.ratios, epsilon, side, toward) * self.edges.weights)


def _spare(ratios: Floats, epsilon: float, side: int, toward: Direction) -> Floats:
    rounding = (4 if toward == "up" else -4) * EPSILON
    return ratios * (side + rounding) + (epsilon - side + rounding * (1 + epsilon))


class FaultCosts(ABC):
    """For a semidefinite M, shares of M that are at least what each fault removes from it."""

    def __init__(self, difference: EdgeList) -> None:
        self.loads = difference.weighing(np.maximum(difference.weights, 0))

    @abstractmethod
    def of_edges(self) -> Floats:
        """Return the cost of losing each edge."""

    @abstractmethod
    def of_vertices(self, run: Run) -> Floats:
        """Return the cost of losing each vertex."""

    @abstractmethod
    def of_set(self, lost: Integers, known: int, cost: float) -> float:
        """Return the cost of the `lost` edges together, given that of the first `known`."""

    def worst(self, faults: Faults, run: Run) -> float:
        """Return the share of the allowance that any set of one or more `faults` can take."""
        costs = self.of_vertices(run) if faults.of_vertices else self.of_edges()
        rest = max(0, len(costs) - faults.most)
        total = float(np.partition(costs, rest)[rest:].sum())
        return math.inf if math.isnan(total) else total / ALLOWANCE
