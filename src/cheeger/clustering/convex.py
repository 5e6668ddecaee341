"""The exact p-resistance, by Newton's method on a batch of pairs.

With a = w^(1/p), any unit flow f and any potential x that falls by 1 between the pair,
1/‖a∇x‖_p ≤ metric^(1/q) ≤ ‖f/a‖_q. Newton's method moves x if p > 2 and f if p < 2, since the
norm with the exponent above 2 is the smooth one. Each step yields one of each, and so a gap.
"""

import math

import numpy as np

from cheeger.clustering.flows import heaviest_tree, repaired
from cheeger.clustering.powers import norms, powers
from cheeger.core.edges import EdgeList
from cheeger.core.errors import ConvergenceError
from cheeger.core.kernel import vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.linalg.solver import LaplacianSolver

ACCURACY = 1e-6
"""The widest relative gap between the two bounds on the metric that counts as exact."""

_AIM = 1e-9
_STAGE_STEPS, _LAST_STEPS = 12, 150
# Each system is solved once. Up to here, `_eliminate` is several times faster than the general
# solver on the wide conductances of a large p.
_LARGEST_ELIMINATED = 400


def cheapest_flows(edges: EdgeList, supplies: Floats, p: float, run: Run) -> Floats:
    """Return the least ‖f/a‖_q of a flow that carries each row of `supplies`, a pair's ±1."""
    q = p / (p - 1)
    newton = _Newton(edges, supplies, p, run)
    # Each doubling of the exponent starts near its optimum.
    for order in np.geomspace(2, max(p, q), math.ceil(math.log2(max(p, q))))[1:-1]:
        newton.improve(order, 0.01 / order, _STAGE_STEPS)
    upper, gap = newton.improve(max(p, q), _AIM / q, _LAST_STEPS)
    if not q * gap.max() <= ACCURACY:
        raise ConvergenceError(
            f"the p-resistance is known only to within {q * gap.max():.1e} of itself: "
            "bring p nearer to 2, or narrow the range of the weights"
        )
    return upper


class _Newton:
    """A unit flow and a potential for each pair. `improve` moves those of the smooth side."""

    def __init__(self, edges: EdgeList, supplies: Floats, p: float, run: Run) -> None:
        self._edges, self._supplies, self._tree = edges, supplies, heaviest_tree(edges)
        self._scale, self._on_flows, self._run = edges.weights ** (1 / p), p < 2, run
        conductances = np.tile(self._scale**2, (len(supplies), 1))
        self._potentials = _solve(edges, conductances, supplies, run)
        flows = conductances * edges.drops(self._potentials)
        self._flows = repaired(edges, self._tree, flows, supplies)

    def improve(self, order: float, aim: float, steps: int) -> tuple[Floats, Floats]:
        """Step until the relative gaps at the exponent `order` are within `aim`.

        Returns the upper bounds and the gaps.
        """
        conjugate = order / (order - 1)
        p, q = (conjugate, order) if self._on_flows else (order, conjugate)
        step = self._step_flows if self._on_flows else self._step_potentials
        rows = np.arange(len(self._supplies))
        lower, upper = np.zeros(len(rows)), np.full(len(rows), np.inf)
        for _ in range(steps + 1):
            x = self._potentials[rows]
            fall = (x * self._supplies[rows]).sum(axis=1)
            lower[rows] = np.fmax(lower[rows], fall / norms(self._scale * self._edges.drops(x), p))
            upper[rows] = np.fmin(upper[rows], norms(self._flows[rows] / self._scale, q))
            gap = 1 - lower / upper
            if not len(rows := np.flatnonzero(gap > aim)):
                break
            # A floor under the curvature, which falls with the gap, keeps idle edges in check.
            step(rows, order, (gap[rows, None] / len(self._scale)).clip(1e-14, 1e-3))
        return upper, gap

    def _step_potentials(self, rows: np.ndarray, p: float, floor: Floats) -> None:
        edges, scale, supplies = self._edges, self._scale, self._supplies[rows]
        x = self._potentials[rows]
        x /= np.abs(scale * edges.drops(x)).max(axis=1, keepdims=True)
        drops, fall = scale * edges.drops(x), (x * supplies).sum(axis=1, keepdims=True)
        curvature = powers(drops, p - 2)
        flows = scale * curvature * drops
        carried = (curvature * drops**2).sum(axis=1, keepdims=True) / fall
        conductances = (p - 1) * scale**2 * (curvature + floor)
        change = _solve(edges, conductances, carried * supplies - edges.outflows(flows), self._run)
        flows += conductances * edges.drops(change)
        self._flows[rows] = repaired(edges, self._tree, flows / carried, supplies)
        change -= x * (change * supplies).sum(axis=1, keepdims=True) / fall
        self._potentials[rows] = x + change * _length(drops, scale * edges.drops(change), p)

    def _step_flows(self, rows: np.ndarray, q: float, floor: Floats) -> None:
        edges, scale, flows = self._edges, self._scale, self._flows[rows]
        largest = np.abs(flows / scale).max(axis=1, keepdims=True)
        loads = flows / scale / largest
        curvature = powers(loads, q - 2)
        conductances = scale**2 / ((q - 1) * (curvature + floor))
        pull = conductances * curvature * loads / scale
        self._potentials[rows] = x = _solve(edges, conductances, edges.outflows(pull), self._run)
        change = repaired(edges, self._tree, conductances * edges.drops(x) - pull, np.zeros_like(x))
        self._flows[rows] = flows + largest * change * _length(loads, change / scale, q)


def _length(point: Floats, change: Floats, order: float) -> Floats:
    """Return the first of 2, 1, ½, … from which halving no longer lowers the norm, for each row."""
    lengths, rows = np.full((len(point), 1), 2.0), np.arange(len(point))
    reached = norms(point + 2 * change, order)
    for halvings in range(40):
        halved = norms(point[rows] + lengths[rows] / 2 * change[rows], order)
        # The full step wins a tie: near the optimum, the norm is too flat to tell them apart.
        better = halved < reached * (1 - 1e-14 if halvings else 1 + 1e-14)
        rows, reached = rows[better], halved[better]
        lengths[rows] /= 2
        if not len(rows):
            break
    return lengths


def _solve(edges: EdgeList, conductances: Floats, supplies: Floats, run: Run) -> Floats:
    """Return the potentials that each row of `supplies` sets up, with that row's conductances."""
    potentials = supplies.copy()
    for row, x in zip(conductances, potentials, strict=True):
        if edges.n > _LARGEST_ELIMINATED:
            x[:] = LaplacianSolver(edges.weighing(row).csr(), run=run).solve(x, 1e-9)
        else:
            matrix = np.zeros((edges.n, edges.n))
            matrix[edges.high, edges.low] = row
            _eliminate(matrix, x)
    return potentials


@vector_kernel
def _eliminate(matrix: Floats, x: Floats) -> None:
    """Turn supplies into potentials, given the conductances below the diagonal.

    Each pivot is a sum of conductances, so nothing cancels (Grassmann, Taksar and Heyman).
    """
    for v in range(len(x) - 1, 0, -1):
        for u in range(v):
            matrix[v, v] += matrix[v, u]
        for u in range(v):
            share = matrix[v, u] / matrix[v, v]
            if share:
                x[u] += share * x[v]
                for other in range(u):
                    matrix[u, other] += share * matrix[v, other]
    x[0] = 0
    for v in range(1, len(x)):
        for u in range(v):
            x[v] += matrix[v, u] * x[u]
        x[v] /= matrix[v, v]
