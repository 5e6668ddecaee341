"""What a fault costs one side of a certificate. The side holds while the costs stay within 1."""

from abc import ABC, abstractmethod

import numpy as np

from cheeger.core.types import Floats, Integers
from cheeger.sparsifiers.edges import EdgeList
from cheeger.sparsifiers.goal import Faults

ALLOWANCE = 0.9999
"""What faults may cost in all. The rest of 1 covers the rounding of the costs."""


class Gauge(ABC):
    """Prices faults against a Laplacian M of signed weights, known to be positive semidefinite.

    A cost is a share of M that is at least what the fault removes from it.

    Attributes
    ----------
    loads
        The edges, with the positive parts of their weights in M.
    """

    loads: EdgeList

    @abstractmethod
    def edge_costs(self) -> Floats:
        """Return the cost of losing each edge."""

    @abstractmethod
    def vertex_costs(self) -> Floats:
        """Return the cost of losing each vertex."""

    @abstractmethod
    def joint_cost(self, lost: Integers, known: int, cost: float) -> float:
        """Return the cost of the `lost` edges together, given that of the first `known`."""

    def worst_cost(self, faults: Faults) -> float:
        """Return a bound on the cost of every set of `faults`."""
        if faults.most == 0:
            return 0.0
        costs = self.vertex_costs() if faults.of_vertices else self.edge_costs()
        costs = costs[costs != 0]
        rest = max(0, len(costs) - faults.most)
        return float((np.partition(costs, rest)[rest:] if rest else costs).sum())
