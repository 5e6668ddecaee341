"""Resistances in a piece too large to factor: an exact local part and a sketched remainder.

With b an edge's incidence vector and r = AD⁻¹b, its resistance is bᵀ(2D⁻¹ - D⁻¹LD⁻¹)b + rᵀL⁺r.
The second term is the smaller by about the degree, so its noise matters that much less.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.types import Floats, Integers
from cheeger.linalg.diffusion import RandomWalk
from cheeger.linalg.lanes import panel_slices
from cheeger.sparsifiers.edges import EdgeList
from cheeger.sparsifiers.gauge import Gauge
from cheeger.sparsifiers.goal import allow
from cheeger.sparsifiers.pencil import Network


def local_leverage(edges: EdgeList, degrees: Floats) -> Floats:
    """Return each edge's weight over the degree at each end, added."""
    leverage = np.empty(edges.size)
    _over_degrees(edges, degrees, leverage)
    return leverage


@kernel
def _over_degrees(edges: EdgeList, degrees: Floats, leverage: Floats) -> None:
    for edge in range(len(leverage)):
        weight = edges.weights[edge]
        near, far = degrees[edges.low[edge]], degrees[edges.high[edge]]
        leverage[edge] = weight / near + weight / far if near > 0 and far > 0 else np.inf


class Remainders(NamedTuple):
    """Unbiased estimates of rᵀL⁺r for some pairs, and the largest error of their solves."""

    values: Floats
    error: float


def remainders(
    network: Network, pairs: EdgeList, columns: int, rng: np.random.Generator
) -> Remainders:
    """Sketch the remainders of `pairs` in `network` with whole panels of Gaussian `columns`."""
    walk, points, error = RandomWalk(network.csr), np.empty((pairs.n, columns)), 0.0
    for part in panel_slices(columns):
        currents = network.noise(rng, panel=True)
        potentials = network.solve(currents)
        error = max(error, network.error(currents, potentials).max())
        points[:, part] = walk.average(potentials)
    allow(pairs.size * columns * 1e-9)
    values = np.empty(pairs.size)
    _mean_squares(pairs, points, values)
    return Remainders(values, error)


@vector_kernel
def _mean_squares(pairs: EdgeList, points: Floats, values: Floats) -> None:
    for edge in range(len(values)):
        u, v, total = pairs.low[edge], pairs.high[edge], 0.0
        for column in range(points.shape[1]):
            total += (points[u, column] - points[v, column]) ** 2
        values[edge] = total / points.shape[1]


class Sketch:
    """Upper bounds on the remainder of every pair, which fail together with chance `failure`."""

    def __init__(
        self,
        network: Network,
        pairs: EdgeList,
        columns: int,
        failure: float,
        rng: np.random.Generator,
    ) -> None:
        self._arguments, self._failure = (network, pairs, columns, rng), failure
        self.degrees = network.edges.degrees()

    @cached_property
    def bounds(self) -> Floats:
        """The bounds. An estimate is its remainder times a chi-squared variable over `columns`."""
        from scipy.special import gammaincinv

        _, pairs, columns, _ = self._arguments
        values, error = remainders(*self._arguments)
        least = math.sqrt(2 * gammaincinv(columns / 2, self._failure / pairs.size) / columns)
        return values / (least - error) ** 2 if error < least / 2 else np.full(pairs.size, np.inf)


class SketchedGauge(Gauge):
    """Prices faults with resistances in H, given that M is at least `slack` times L_H."""

    def __init__(self, loads: EdgeList, sketch: Sketch, slack: float) -> None:
        self.loads, self._sketch, self._slack = loads, sketch, slack

    def edge_costs(self) -> Floats:
        """Return each edge's load times a bound on its resistance in M."""
        return self._costs(self.loads, self._sketch.bounds)

    def vertex_costs(self) -> Floats:
        """Return twice a vertex's largest load relative to a neighbour, plus its remainders."""
        n, low, high, loads = self.loads
        largest, degrees = np.zeros(n), self._sketch.degrees
        np.maximum.at(largest, low, loads / degrees[high])
        np.maximum.at(largest, high, loads / degrees[low])
        remainder = self.loads.weighing(loads * self._sketch.bounds).degrees()
        return (2 * largest + remainder) / self._slack

    def joint_cost(self, lost: Integers, known: int, cost: float) -> float:
        """Return the sum of the costs."""
        new = lost[known:]
        return cost + float(self._costs(self.loads.only(new), self._sketch.bounds[new]).sum())

    def _costs(self, loads: EdgeList, bounds: Floats) -> Floats:
        return (local_leverage(loads, self._sketch.degrees) + loads.weights * bounds) / self._slack
