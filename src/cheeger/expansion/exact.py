"""Closing an interval by exhaustive search, a turn at a time."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from cheeger.cuts.tabu import tabu_search
from cheeger.expansion.interval import Interval
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.subtrees import TASK_WORK
from cheeger.expansion.search.tree import SearchTree, ThresholdSearch, growing_allowances
from cheeger.expansion.search.two_ways import TwoWayTree
from cheeger.expansion.search.vertices import VertexTree
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace, on_trust
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.symmetry import Permutations

_FIRST_MOVES = 8  # of tabu search, for each vertex: fewer on a small graph, where a search is quick
_HEAD_START = 750  # of a turn's work, moved from the table to the search, which may end without it
_MOST_TABU_WORK = 500_000  # in one call, which Ctrl-C must wait for
_SHRINKING_FROM = 120  # times n², in all: by then the search has cost more than a new order does
_LONG_ORBIT = 8  # with shorter ones, searching from both ends saves more than symmetry
_TURN = 8_000_000  # near the eigenspace, between two reports
_PRIORITY = 4  # times the work, for a search near the eigenspace that would close the interval
_PATIENCE = 16  # times the work so far: a search that is predicted to end by then is begun
_LESSER_FROM = 1_000_000  # shorter turns are over before anyone would want an interval
_LESSER_STEPS = 4  # a lesser bound closes this part of the gap: more give it sooner, and weaker


def tree_of(
    problem: ExpansionProblem, ceiling: Fraction, by_count: bool = False, any_will_do: bool = False
) -> SearchTree:
    """Return the tree to search for ratios of up to `ceiling`, with the options of `EdgeTree`."""
    if problem.by_vertex:
        return VertexTree(problem, ceiling)
    return EdgeTree(problem, ceiling, by_count, any_will_do)


class ExactSearch:
    """Searches for a cut below the interval's goal until one is found or none can exist.

    A long search proves nothing until it ends. So a second one proves a series of lesser bounds
    with a small share of the work, and the lower end rises meanwhile.
    """

    def __init__(self, interval: Interval) -> None:
        self._interval, self._seed = interval, interval.run.seed
        self._allowances = growing_allowances()
        problem = interval.problem
        scanned = problem.csr.indices if problem.by_vertex else problem.counted
        self._move_work = 1 + len(scanned) // 40
        self._search: ThresholdSearch | None = None
        self._lesser: ThresholdSearch | None = None
        self._near: ThresholdSearch | None = None
        self._planned_for, self._planned_aim = 0, Fraction(0)
        self._until_shrinking: float = _SHRINKING_FROM * max(len(interval.side), 50) ** 2

    def run(self, most_work: float = float("inf")) -> None:
        """Take turns until the interval is settled, time is up or `most_work` has been spent."""
        interval = self._interval
        if self._search is None and not interval.finished:
            self._try_tabu(min(_FIRST_MOVES, 1 + len(interval.side) // 12) * len(interval.side))
        while most_work > 0 and not interval.finished:
            allowance = int(min(next(self._allowances), most_work // 2 + 1))
            most_work -= 2 * allowance
            if self._search is None:
                self._tree = tree_of(interval.problem, interval.aim, any_will_do=True)
                self._search = ThresholdSearch(self._tree, interval.aim)
            self._until_shrinking -= 2 * allowance
            if self._until_shrinking < 0:
                self._until_shrinking = math.inf
                self._shrink_tree()
                self._try_symmetric_cuts()
            if allowance >= TASK_WORK // 4:
                self._try_tabu(allowance // (8 * self._move_work))
                if interval.settled:
                    return
            self._tree.prepare(allowance - _HEAD_START, interval.run)
            if allowance >= _LESSER_FROM:
                self._prove_lesser_bounds(allowance // 3)
            self._advance(self._search, allowance + _HEAD_START)
            interval.report("exhaustive search")

    def run_near_eigenspace(self, work: int) -> None:
        """Give `work` to the other search if it is likely to end soon, or to a lesser bound."""
        from cheeger.expansion.search.fincke_pohst import FinckePohstTree

        interval = self._interval
        if interval.finished or not FinckePohstTree.suits(interval.problem):
            return
        search = self._near
        if search is None or search.finished or search.bound < interval.aim:
            search = self._near = self._plan_near_eigenspace(work) or search
        work *= _PRIORITY if search and search.bound >= interval.aim else 1
        while search and work > 0 and not (interval.finished or search.finished):
            self._advance(search, allowance := min(work, _TURN), NearEigenspace)
            work -= allowance
            interval.report("searching near the second eigenspace")

    def _plan_near_eigenspace(self, work: int) -> ThresholdSearch | None:
        """Open a search for the aim, or the best bound that `work` affords, if it is time to."""
        from cheeger.expansion.search.fincke_pohst import FinckePohstTree

        interval, bound = self._interval, self._interval.aim
        if work < 2 * self._planned_for and bound == self._planned_aim:
            return None
        self._planned_for, self._planned_aim = work, bound
        affordable = work * math.sqrt(self._symmetries[1])  # about what leaders save
        tree = FinckePohstTree(interval.problem, bound)
        if tree.predicted_work(bound) > _PATIENCE * affordable:
            low, high, bound = interval.lower, bound, Fraction(0)
            for _ in range(_LESSER_STEPS if work >= _TURN else 0):
                middle = interval.problem.sharpen(Fraction(float(low + high) / 2))
                fitted = FinckePohstTree(interval.problem, middle)  # a shape suits only one bound
                if fitted.predicted_work(middle) <= affordable / 2:
                    low, bound, tree = middle, middle, fitted
                else:
                    high = middle
        if bound <= interval.lower:
            return None
        if self._symmetries[0]:
            tree.break_symmetry(self._symmetries[0])
        return ThresholdSearch(tree, bound)

    @cached_property
    def _symmetries(self) -> tuple[Permutations, int]:
        """Automorphisms, if they move most of the vertices, and the median length of an orbit."""
        from cheeger.cuts.symmetry import find_automorphisms, orbits

        found = find_automorphisms(self._interval.problem, self._interval.run)
        if not found:
            return (), 1
        orbit = orbits(np.array(found))
        length = int(np.median(np.bincount(orbit)[orbit]))
        return found if length > 1 else (), length

    def _shrink_tree(self) -> None:
        """Make the tree smaller, in ways that cost more than a short search does."""
        interval, tree, (symmetries, length) = self._interval, self._tree, self._symmetries
        if isinstance(tree, EdgeTree) and tree.suits_two_ways and length < _LONG_ORBIT:
            order = tree.narrower_order(interval.run)
            self._tree = TwoWayTree(interval.problem, interval.aim, order)
            self._search, self._lesser = ThresholdSearch(self._tree, interval.aim), None
        elif symmetries:
            tree.break_symmetry(symmetries)

    def _try_symmetric_cuts(self) -> None:
        from cheeger.cuts.symmetric_cuts import symmetric_cuts

        interval, (symmetries, length) = self._interval, self._symmetries
        problem = interval.problem
        if symmetries and length >= _LONG_ORBIT and not (problem.by_vertex or problem.failures):
            for side in symmetric_cuts(problem, symmetries, interval.run.random(*b"cycles")):
                interval.offer_cut(side)
                if interval.finished:
                    return

    def _try_tabu(self, moves: int) -> None:
        self._seed += 1
        moves = min(moves, _MOST_TABU_WORK // self._move_work)
        self._interval.offer_cut(tabu_search(self._interval.problem, moves, self._seed))

    def _advance(
        self, search: ThresholdSearch, allowance: int, kind: type[Exhaustive] = Exhaustive
    ) -> None:
        interval = self._interval
        if interval.settled:  # a cut below a threshold leaves the aim as it was, and refutes it
            return
        search.lower_to(interval.aim)
        for side in search.advance(allowance, interval.run):
            if interval.offer_cut(side):
                if interval.settled:
                    return
                search.lower_to(interval.aim)
        if search.finished:
            claim = kind(search.bound, search.tree.order, search.tree.symmetries)
            interval.offer_bound(claim, on_trust(claim, interval.problem))

    def _prove_lesser_bounds(self, allowance: int) -> None:
        interval = self._interval
        for _ in range(_LESSER_STEPS):
            lesser = self._lesser
            if lesser is None or lesser.finished or lesser.bound <= interval.lower:
                step = (interval.goal - interval.lower) / _LESSER_STEPS
                bound = interval.problem.sharpen(Fraction(float(interval.lower + step)))
                if bound >= interval.aim:
                    return
                lesser = self._lesser = ThresholdSearch(self._tree, bound)
            self._advance(lesser, allowance // _LESSER_STEPS)
