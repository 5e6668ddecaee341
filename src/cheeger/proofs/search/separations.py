"""The search for a cut whose capacity is below a ratio times the demand that it separates.

That is a cut of negative weight, once each demand times the ratio is taken from its pair. A flow
first shrinks the graph: such a cut has little capacity to spare, so it spares no roomy edge.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core import adjacency
from cheeger.core.graph import Graph
from cheeger.core.rounding import raised
from cheeger.core.run import Run
from cheeger.core.types import Indices, Integers, Mask
from cheeger.proofs.bound import Bound
from cheeger.proofs.contraction import joined_by_room
from cheeger.proofs.demands import DemandProblem, Loading
from cheeger.proofs.measures import edge_weights
from cheeger.proofs.modularity import whole_weights
from cheeger.proofs.search.integers import IntegerGraph
from cheeger.proofs.search.russian_doll import RussianDoll

MAX_GROUPS = 100
"""The most vertices that may be left to search: with many more, no search would end."""
MAX_UNIFORM = 400
"""The same, before contraction, where all pairs have one demand."""

_RANGE = 2**55


class _SignedGraph(IntegerGraph):
    """Exact weights of either sign and a limit for each size, capped, scaled and rounded down."""

    def __init__(self, weights: NDArray[Any], steps: Integers, limits: NDArray[Any]) -> None:
        reach = 2 + limits.max() - np.minimum(weights, 0).sum()
        weights = np.minimum(weights, np.array(reach, object))
        total = np.abs(weights).sum() + reach
        self._up, self._down = max(_RANGE // total, 1), -(-total // _RANGE)
        self.weights, self.limits = (self._scaled(x).astype(np.int64) for x in (weights, limits))
        self.steps, self.symmetric = steps, True


def search(
    problem: DemandProblem,
    ratio: Fraction,
    loading: Loading,
    run: Run,
    on_find: Callable[[Mask], object] = lambda side: None,
) -> Bound:
    """Return `ratio` if no cut is below it, and else the flow's bound. Report any such cut."""
    if ratio <= loading.throughput:
        return loading.bound
    count, group = _groups(problem, ratio, loading)
    if count == 1:
        return Bound(ratio)
    n, amounts = len(group), edge_weights(problem.demands)
    uniform = len(amounts) == n * (n - 1) and n <= MAX_UNIFORM and (amounts == amounts[0]).all()
    if count > MAX_GROUPS and not uniform:
        return loading.bound

    def is_below(chosen: Mask) -> bool:
        value = problem.value(chosen[group])
        if below := value is not None and value < ratio:
            on_find(chosen[group])
        return below

    capacities, capacity_unit = _between(problem.graph, count, group)
    demands, demand_unit = _between(problem.demands, count, group)
    top, bottom = (ratio * demand_unit / capacity_unit).as_integer_ratio()
    steps, each = np.bincount(group) * uniform, int(Fraction(amounts[0]) / demand_unit)
    if uniform:  # a cut's size tells its demand, and bounds far better than negative weights do
        demands = 0 * demands
    sizes = np.arange(steps.sum() + 1).astype(object)
    limits = top * each * sizes * (n - sizes) - 1
    graph = _SignedGraph(bottom * capacities - top * demands, steps, limits)
    found = RussianDoll(graph).finds(np.zeros(count, np.int64), graph.limits, is_below, run)
    return loading.bound if found else Bound(ratio)


def _groups(problem: DemandProblem, ratio: Fraction, loading: Loading) -> tuple[int, Indices]:
    """Group the vertices that no cut below `ratio` parts.

    The flow takes throughput · demand across such a cut, and so leaves it less to spare than
    (ratio − throughput) · demand. Only the demands between groups can be separated.
    """
    csr, pairs = problem.graph.csr, problem.pairs
    roots, group = (
        adjacency.row_of_entries(pairs),
        np.arange(problem.graph.n_vertices, dtype=np.int32),
    )
    while True:
        between = raised(pairs.weights[group[roots] != group[pairs.indices]].sum(), len(roots) + 2)
        merged = joined_by_room(csr, loading.shares, (ratio - loading.throughput) * between)
        if merged.max() == group.max():
            return int(merged.max()) + 1, merged
        group = merged


def _between(graph: Graph, count: int, group: Indices) -> tuple[NDArray[Any], Fraction]:
    """Return the weights between groups as integers, and their unit."""
    whole = whole_weights(graph)[0]
    sums = np.zeros((count, count), whole.dtype)
    np.add.at(sums, (group[adjacency.row_of_entries(graph.csr)], group[graph.csr.indices]), whole)
    np.fill_diagonal(sums, 0)
    return sums.astype(object), Fraction((graph.big or [graph.csr.weights])[0][0]) / int(whole[0])
