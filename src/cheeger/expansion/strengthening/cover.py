"""Choosing new edges so that each known weak cut gets as many as it needs.

This is a set multicover whose rows are found on the way. A row that stays short gains weight, which
leads the search out of local optima (Gao, Yao, Weise and Li, 2015).
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.proofs.expansion import ExpansionProblem

Edge: TypeAlias = tuple[int, int]

_ENDS_TRIED = 24  # on each side of a cut
_ROWS_WEIGHED = 200  # in choosing an edge: the short ones, then the tightest


class Rules(NamedTuple):
    """Which edges may be added: any new pair unless `allowed` lists them, up to a degree."""

    weight: Fraction
    allowed: Indices | None
    max_degree: float


class Cover:
    """The edges chosen, and the cuts that have been met.

    `weak_cut(edges, goal)` returns a cut that is below the goal despite these edges, or None.
    """

    def __init__(
        self,
        problem: ExpansionProblem,
        rules: Rules,
        weak_cut: Callable[[list[Edge], Fraction], Mask | None],
        random: np.random.Generator,
    ) -> None:
        self._problem, self._rules, self._weak_cut = problem, rules, weak_cut
        self._random = random
        self.edges: list[Edge] = []
        self._degrees = np.diff(problem.csr.indptr)
        self._goal = Fraction(0)
        self._sides = np.zeros((len(problem.counted), 64), np.bool_)  # a column for each cut
        self._cuts: list[tuple[Fraction, Fraction]] = []  # cost and mass in the given graph
        self._lack = np.zeros(0, np.int64)  # edges that each still needs; spare ones count below 0
        self._urgency: Floats = np.zeros(0)

    def ceiling(self, most_edges: int) -> Fraction:
        """Return a value that the constant cannot pass with so many edges."""
        return min((cost + most_edges * self._rules.weight) / mass for cost, mass in self._cuts)

    def fewest_edges(self, goal: Fraction) -> int:
        """Return a number of edges that the goal surely needs: an edge helps two disjoint sets."""
        needs = np.array([self._need(cost, mass, goal) for cost, mass in self._cuts])
        used, total = np.zeros(len(self._sides), np.bool_), 0
        for row in np.argsort([int(mass) for _, mass in self._cuts], kind="stable"):
            if needs[row] > 0 and not (used & self._sides[:, row]).any():
                used |= self._sides[:, row]
                total += needs[row]
        return int(max(needs.max(), (total + 1) // 2))

    def reset(self, edges: list[Edge]) -> None:
        """Go back to an earlier choice of edges."""
        while self.edges:
            self._remove(-1)
        for edge in edges:
            self._add(edge)

    def reach(self, goal: Fraction, most_edges: int, swaps: int, run: Run) -> bool:
        """Try to leave no cut below `goal` with at most so many edges, in so many swaps."""
        for row, (cost, mass) in enumerate(self._cuts):
            self._lack[row] += self._need(cost, mass, goal) - self._need(cost, mass, self._goal)
        self._goal, self._urgency[:] = goal, 1
        while len(self.edges) > most_edges:
            self._remove(self._least_useful())
        removed = None
        while swaps >= 0 and not run.expired:
            short = np.flatnonzero(self._lack > 0)
            if not len(short):
                side = self._weak_cut(self.edges, goal)
                if side is None:
                    return not run.expired
                self.meet(side)
                continue
            row = int(self._random.choice(short))
            edge = self._best_edge(row, removed) if len(self.edges) < most_edges else None
            if edge is not None:
                self._add(edge)
                continue
            swaps -= 1
            self._urgency[short] += 1
            removed = self._remove(self._least_useful()) if self.edges else None
        return False

    def meet(self, side: Mask) -> None:
        """Keep a cut, given by its lighter side, among those to cover."""
        if len(self._cuts) == self._sides.shape[1]:
            self._sides = np.hstack([self._sides, np.zeros_like(self._sides)])
        self._sides[:, len(self._cuts)] = side
        self._cuts.append((self._problem.cost(side), self._problem.mass(side)))
        crossing = sum(side[u] != side[v] for u, v in self.edges)
        self._lack = np.append(self._lack, self._need(*self._cuts[-1], self._goal) - crossing)
        self._urgency = np.append(self._urgency, 1.0)

    def _need(self, cost: Fraction, mass: Fraction, goal: Fraction) -> int:
        return min(max(math.ceil((goal * mass - cost) / self._rules.weight), -(2**40)), 2**40)

    def _crosses(self, first: int | Indices, second: int | Indices) -> Mask:
        return (self._sides[first] != self._sides[second])[..., : len(self._cuts)]

    def _add(self, edge: Edge) -> None:
        self.edges.append(edge)
        self._degrees[list(edge)] += 1
        self._lack -= self._crosses(*edge)

    def _remove(self, place: int) -> Edge:
        edge = self.edges.pop(place)
        self._degrees[list(edge)] -= 1
        self._lack += self._crosses(*edge)
        return edge

    def _least_useful(self) -> int:
        """Return the edge whose loss hurts least: the oldest of equals, and never the newest."""
        ends = np.array(self.edges[:-1] or self.edges, np.int32)
        return int((self._crosses(*ends.T) @ (self._urgency * (self._lack >= 0))).argmin())

    def _best_edge(self, row: int, barred: Edge | None) -> Edge | None:
        """Return the edge across one cut that does most for all the short and the tight ones."""
        first, second = self._candidates(self._sides[:, row])
        rows = np.argsort(-self._lack, kind="stable")[:_ROWS_WEIGHED]
        lack = self._lack[rows]
        worth = np.where(
            lack > 0, self._urgency[rows], 0.1 * 0.3 ** np.abs(lack) / len(rows) ** 0.5
        )
        vertices, ends = np.unique(np.concatenate([first, second]), return_inverse=True)
        signs = np.where(self._sides[vertices][:, rows], 1.0, -1.0)
        one, other = ends.reshape(2, -1)
        scores = (worth.sum() - ((signs * worth) @ signs.T)[one, other]) / 2
        load = self._degrees[first] + self._degrees[second] + self._random.random(len(first))
        taken = {*self.edges, barred}
        for place in np.argsort(0.05 * load / (load.mean() if len(load) else 1) - scores):
            edge = (int(min(first[place], second[place])), int(max(first[place], second[place])))
            if edge not in taken and not self._adjacent(*edge):
                return edge
        return None

    def _candidates(self, side: Mask) -> tuple[Indices, Indices]:
        """Return the ends of some pairs across a cut that have room for one more edge."""
        has_room = self._degrees < self._rules.max_degree
        if self._rules.allowed is not None:
            first, second = self._rules.allowed.T
            usable = np.flatnonzero(
                (side[first] != side[second]) & has_room[first] & has_room[second]
            )
            usable = self._random.permutation(usable)[: 8 * _ENDS_TRIED]
            return first[usable], second[usable]
        inner, outer = (self._low_degree(part & has_room) for part in (side, ~side))
        return inner.repeat(len(outer)), np.tile(outer, len(inner))

    def _low_degree(self, marked: Mask) -> Indices:
        vertices = np.flatnonzero(marked).astype(np.int32)
        if len(vertices) <= _ENDS_TRIED:
            return vertices
        keys = (self._degrees[vertices] + 1) * (0.5 + self._random.random(len(vertices)))
        return vertices[np.argpartition(keys, _ENDS_TRIED)[:_ENDS_TRIED]]

    def _adjacent(self, u: int, v: int) -> bool:
        csr = self._problem.csr
        return v in csr.indices[csr.indptr[u] : csr.indptr[u + 1]]
