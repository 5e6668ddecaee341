"""Plans as the searches handle them: the graph that one makes, and the pairs to choose it from."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import from_pairs, to_pairs
from cheeger.core.assemble import assemble
from cheeger.core.checks import CheckGraph
from cheeger.core.graph import Graph
from cheeger.core.rounding import round_down
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.measures import Measure

MOST_DENSE = 600
"""Up to this many vertices, the local searches run. Their moves take time n or n²."""

COST_TOLERANCE = 1e-6
"""Costs that agree to this, relatively, have met."""

NO_EDGES = np.zeros((0, 2), np.int32)


class Choice(NamedTuple):
    """A plan among all the usable pairs, as kernels change it.

    Attributes
    ----------
    room
        How many more edges each vertex can take, beside the `chosen`.
    most_cost, most_edges
        What the plan is to keep to.
    """

    pairs: Indices
    prices: Floats
    chosen: Mask
    room: Floats
    most_cost: float
    most_edges: int

    @classmethod
    def of(
        cls, task: Augmentation, plan: Indices, most_cost: float, among: Mask | None = None
    ) -> "Choice":
        """Start from a plan, which may cost too much, and keep only to some of the pairs."""
        pairs = task.pairs if among is None else task.pairs[among]
        chosen = np.isin(task.keys(pairs), task.keys(plan))
        plan = pairs[chosen]
        room = task.room - np.bincount(plan.ravel(), minlength=task.n)
        return cls(pairs, task.prices(pairs), chosen, room, float(most_cost), task.most_edges)

    @property
    def plan(self) -> Indices:
        """The chosen pairs."""
        return self.pairs[self.chosen]


def affordable(task: Augmentation) -> float:
    """Return the most that a plan may cost, as a float."""
    return round_down(task.most_cost)


def with_edges(graph: Graph, plan: Indices, weight: Fraction) -> Graph:
    """Return a graph with further edges, whose ends are given by canonical number."""
    if isinstance(graph, CheckGraph):
        return graph.with_edges(*plan.T)
    sources, targets, weights = graph.edge_arrays()
    new = graph.order[plan]
    whole = weight.denominator == 1
    value = np.array(int(weight) if whole else float(weight), object if weight >= 2**63 else None)
    return assemble(
        graph.labels,
        np.concatenate([sources, new[:, 0]]),
        np.concatenate([targets, new[:, 1]]),
        np.concatenate([weights, value.repeat(len(new))]),
        parallel="sum",
        order=graph.order,
        name=graph.name,
    )


def rough_graph(task: Augmentation, plan: Indices) -> tuple[Csr, Floats]:
    """Return the edges and masses with a plan, in floats and in units of a new edge's weight."""
    problem = task.problem
    low, high, weights = to_pairs(problem.csr)
    weights = np.ones(len(low)) if problem.by_vertex else weights / float(task.weight)
    pairs = np.concatenate([np.column_stack([low, high]), plan])
    _, first, place = np.unique(task.keys(pairs), return_index=True, return_inverse=True)
    merged = np.bincount(place, np.append(weights, np.ones(len(plan))), len(first)).astype(float)
    csr = from_pairs(task.n, pairs[first, 0], pairs[first, 1], merged)
    masses = problem.masses / (1.0 if problem.by_vertex else float(task.weight))
    if problem.measure is Measure.CONDUCTANCE:  # an isolated vertex is about to have some volume
        masses = np.maximum(masses + np.bincount(plan.ravel(), minlength=task.n), 0.5)
    return csr, masses * problem.counted
