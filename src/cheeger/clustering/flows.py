"""The approximate p-resistance: what the electrical flow costs at the exponent q = p/(p − 1).

A flow f costs Σ w^(1−q)|f|^q, and the cheapest unit flow between two vertices costs their metric.
The graphs here are connected.
"""

from typing import NamedTuple

import numpy as np

from cheeger.clustering.powers import power
from cheeger.core.adjacency import hops_from
from cheeger.core.edges import EdgeList
from cheeger.core.kernel import kernel, vector_kernel
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Floats, Indices
from cheeger.linalg.solver import LaplacianSolver

_EDGES_AT_ONCE = 1024
_ROWS_IN_A_TASK = 16


class HeaviestTree(NamedTuple):
    """A heaviest spanning tree. Entry i is about ``children[i]``, and parents come first.

    `edges` holds the edge to the parent, and `signs` is 1 where that edge points to the parent.
    """

    children: Indices
    parents: Indices
    edges: Indices
    signs: Floats


def heaviest_tree(edges: EdgeList) -> HeaviestTree:
    """Return a spanning tree of greatest weight, rooted at vertex 0."""
    heavy_first = np.argsort(-edges.weights, kind="stable")
    chosen = heavy_first[edges.only(heavy_first).forest()]
    depth = hops_from(edges.only(chosen).csr(), 0)
    chosen = chosen[(depth[edges.low[chosen]] + depth[edges.high[chosen]]).argsort(kind="stable")]
    _, low, high, _ = edges.only(chosen)
    upward = depth[low] > depth[high]
    children, parents = np.where(upward, low, high), np.where(upward, high, low)
    return HeaviestTree(children, parents, chosen.astype(np.int32), np.where(upward, 1.0, -1.0))


def repaired(edges: EdgeList, tree: HeaviestTree, flows: Floats, supplies: Floats) -> Floats:
    """Change each row of `flows` on the tree, so that it carries its row of `supplies` exactly."""
    flows = flows.copy()
    flows[:, tree.edges] = 0
    _drain(tree, supplies - edges.outflows(flows), flows)
    return flows


@kernel
def _drain(tree: HeaviestTree, excess: Floats, flows: Floats) -> None:
    for row in range(len(flows)):
        for i in range(len(tree.children) - 1, -1, -1):
            flows[row, tree.edges[i]] = tree.signs[i] * excess[row, tree.children[i]]
            excess[row, tree.parents[i]] += excess[row, tree.children[i]]


def electrical_flow(edges: EdgeList, supplies: Floats, run: Run) -> Floats:
    """Return the flow of least energy for each row of `supplies`."""
    potentials = LaplacianSolver(edges.csr(), run=run).solve(supplies.T, 1e-11).T
    return repaired(edges, heaviest_tree(edges), edges.weights * edges.drops(potentials), supplies)


def pairs_work(n: int, m: int) -> float:
    """Return how many powers `all_pairs` takes on n vertices and m edges."""
    return n * n / 2 * m


def all_pairs(edges: EdgeList, p: float, run: Run) -> Floats:
    """Return the cost of the electrical flow between every two vertices.

    The unknowns are the drops along a heaviest tree, not the potentials: in that basis the
    system is well conditioned however widely the weights differ.
    """
    n, q, tree = edges.n, p / (p - 1), heaviest_tree(edges)
    paths = np.zeros((n, n - 1))  # which edges of the tree lie between a vertex and the root
    for i, (child, parent) in enumerate(zip(tree.children, tree.parents, strict=True)):
        paths[child] = paths[parent]
        paths[child, i] = 1
    batches = [slice(at, at + _EDGES_AT_ONCE) for at in range(0, len(edges.low), _EDGES_AT_ONCE)]
    pacer, system = Pacer(run), np.zeros((n - 1, n - 1))
    for batch in batches:
        cycles = paths[edges.low[batch]] - paths[edges.high[batch]]
        system += cycles.T * edges.weights[batch] @ cycles
        pacer.spend(n * n * len(cycles) / 20)
    scale = system.diagonal() ** -0.5
    tree_drops = paths * scale @ np.linalg.inv(system * scale * scale[:, None]) * scale
    costs = np.zeros((n, n))
    for batch in batches:
        cycles = paths[edges.low[batch]] - paths[edges.high[batch]]
        _add_costs(tree_drops @ cycles.T * edges.weights[batch] ** (1 / q), q, costs, run)
    return costs + costs.T


def _add_costs(drops: Floats, q: float, costs: Floats, run: Run) -> None:
    pacer = Pacer(run)

    def add(first: int) -> None:
        _add_gaps(drops, q, first, min(first + _ROWS_IN_A_TASK, len(costs)), costs)
        pacer.spend(_ROWS_IN_A_TASK * first * drops.shape[1])

    run.map(add, range(0, len(costs), _ROWS_IN_A_TASK))


@vector_kernel
def _add_gaps(drops: Floats, q: float, first: int, last: int, costs: Floats) -> None:
    for j in range(last):
        for i in range(max(first, j + 1), last):
            total = 0.0
            for edge in range(drops.shape[1]):
                total += power(drops[i, edge] - drops[j, edge], q)
            costs[i, j] += total
