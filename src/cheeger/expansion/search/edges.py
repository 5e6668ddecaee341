"""The search for a cut below a given ratio, for edge expansion and conductance."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON, round_up
from cheeger.core.types import Indices, Mask
from cheeger.core.widening import wide
from cheeger.expansion.search.descent import WORK, next_leaf, open_prefixes, start_walk, whole_tree
from cheeger.expansion.search.layout import INFINITE, WINDOW, Layout, lay_out
from cheeger.expansion.search.subtrees import Prefixes, Workers
from cheeger.expansion.search.suffixes import SuffixTable
from cheeger.expansion.search.tree import Task, Tree
from cheeger.expansion.search.weighing import Weighing, weigh
from cheeger.proofs.expansion import Problem

ANY_SIZE = -1


class Target(NamedTuple):
    """The cuts sought: those with ``weight * bottom < top * mass`` on their lighter side.

    Every one of them is, in the layout's rounded terms, a set below its limit: see `Walk`.
    """

    top: float
    bottom: float
    tilt: Indices
    limits: Indices


class EdgeTree(Tree):
    """All the cuts of a graph, to be searched for ratios of up to `ceiling`."""

    def __init__(self, problem: Problem, ceiling: Fraction, by_count: bool = False) -> None:
        self.problem = problem
        self._weighing, self._grain = weigh(problem, by_count)
        reach = round_up(ceiling / self._grain) * float(self._weighing.masses.sum())
        self._layout = lay_out(self._weighing.csr, self._weighing.steps, reach)
        self._table = SuffixTable(self._layout)

    def root(self) -> Prefixes:
        """Return the whole tree, or half of it where a set and its complement stand alike."""
        return whole_tree(len(self._layout.order), 0 if self._weighing.proportional else -1)

    def prepare(self, allowance: int, workers: Workers) -> None:
        """Tabulate longer suffixes, which tightens the bound at every node."""
        self._table.extend(allowance, workers)

    def task(self, bound: Fraction, size: int | None) -> Task:
        """Return the task that looks in some subtrees for a cut below `bound`."""
        return partial(_hunt_in, self._layout, self._weighing, self.target(bound, size))

    def target(self, bound: Fraction, size: int | None) -> Target:
        """Return the cuts below `bound`, at one size or at any, in the layout's terms."""
        weighing, ratio = self._weighing, bound / self._grain
        if weighing.whole and ratio.denominator <= int(weighing.masses.sum()):
            top, bottom = float(ratio.numerator), float(ratio.denominator)
        else:  # allow for the rounding of every weight and every sum
            margin = (len(weighing.csr.weights) + len(weighing.masses) + 16) * EPSILON
            top, bottom = math.nextafter(round_up(ratio) * (1 + margin), math.inf), 1.0
        return aim(self._layout, weighing, top, bottom, ANY_SIZE if size is None else size)


def _hunt_in(
    layout: Layout, weighing: Weighing, target: Target, hand: tuple[Prefixes, int]
) -> tuple[Mask | None, Prefixes, int]:
    side = np.zeros(len(layout.order), np.bool_)
    found, left, work = hunt(layout, weighing, target, *hand, side)
    return side if found else None, left, work


@kernel
def aim(layout: Layout, weighing: Weighing, top: float, bottom: float, only: int) -> Target:
    """Translate a ratio into limits on the rounded cuts, at `only` one size or at `ANY_SIZE`."""
    n, total = len(layout.order), layout.least.shape[1] - WINDOW
    tilt, limits = np.zeros(n, np.int32), np.zeros((1, total + WINDOW), np.int32)
    # Where masses are not proportional to steps, the set is the light side, and each vertex is
    # credited with the mass that its step leaves out.
    heaviest = 0.0
    for level in range(0 if weighing.proportional else n):
        mass = weighing.masses[layout.order[level]]
        excess = mass - weighing.unit * layout.steps[level]
        tilt[level] = math.floor(-top / bottom * excess * layout.scale) - 1
        heaviest += mass / 2 + max(-excess, 0)
    parity = _parity_rule(weighing)
    for size in range(total + WINDOW):
        light = min(size, total - size) if weighing.proportional else size
        if only != ANY_SIZE:
            sought = light == only  # a set's own mass is never less than the lighter side's
        elif weighing.proportional:
            sought = light > 0
        else:
            sought = size <= min(total, heaviest / weighing.unit + 1e-6)
        largest = top * (weighing.unit * light) / bottom
        if weighing.whole and weighing.proportional:
            largest = math.ceil(largest) - 1
            largest -= parity >= 0 and (largest - parity * size) % 2 == 1
        limit = math.floor(largest * layout.scale) + 1 - layout.common * size * (total - size)
        limits[0, size] = limit if sought else -INFINITE
    return Target(top, bottom, tilt, limits)


@kernel
def _parity_rule(weighing: Weighing) -> int:
    """Return c if every cut has the parity of c times its size, for c = 0 or 1; else -1."""
    csr, even, as_size = weighing.csr, True, True
    for v in range(len(weighing.steps)):
        degree = 0.0
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            degree += csr.weights[entry]
        even &= degree % 2 == 0
        as_size &= degree % 2 == weighing.steps[v] % 2
    return 0 if even else 1 if as_size else -1


@kernel
def hunt(
    layout: Layout,
    weighing: Weighing,
    target: Target,
    pending: Prefixes,
    allowance: int,
    side: Mask,
) -> tuple[bool, Prefixes, int]:
    """Search subtrees until `side` is a cut sought.

    Return whether it is, the subtrees left and the work done.
    """
    walk, found = start_walk(layout, wide(0), pending, target.tilt, target.limits), False
    while not found and next_leaf(layout, walk, allowance):
        for level in range(len(side)):
            side[layout.order[level]] = walk.sides[level]
        weight, mass = weight_and_mass(weighing, side)
        found = weight * target.bottom < target.top * mass
        walk.counters[WORK] += len(weighing.csr.weights) // 64
    return found, open_prefixes(walk), walk.counters[WORK]


@kernel
def weight_and_mass(weighing: Weighing, side: Mask) -> tuple[float, float]:
    """Return a cut's weight and the mass of its lighter side. No sum has a negative term."""
    csr, weight, inside, outside = weighing.csr, 0.0, 0.0, 0.0
    for v in range(len(side)):
        if side[v]:
            inside += weighing.masses[v]
            for entry in range(csr.indptr[v], csr.indptr[v + 1]):
                weight += 0.0 if side[csr.indices[entry]] else csr.weights[entry]
        else:
            outside += weighing.masses[v]
    return weight, min(inside, outside)
