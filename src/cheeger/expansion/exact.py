"""Closing an interval by exhaustive search, a turn at a time."""

from fractions import Fraction

from cheeger.cuts.tabu import tabu_search
from cheeger.expansion.interval import Interval
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.subtrees import TASK_WORK
from cheeger.expansion.search.tree import SearchTree, ThresholdSearch, growing_allowances
from cheeger.expansion.search.two_ways import TwoWayTree
from cheeger.expansion.search.vertices import VertexTree
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace, on_trust
from cheeger.proofs.expansion import ExpansionProblem

_FIRST_MOVES = 8  # of tabu search, for each vertex
_MOST_TABU_WORK = 500_000  # in one call, which Ctrl-C must wait for
_TWO_WAYS_FROM = 20  # times n² in one turn: by then the search has cost more than a new order does
_LESSER_FROM = 1_000_000  # shorter turns are over before anyone would want an interval
_LESSER_STEPS = 4  # a lesser bound closes this part of the gap: more give it sooner, and weaker


def tree_of(
    problem: ExpansionProblem, ceiling: Fraction, by_count: bool = False, any_will_do: bool = False
) -> SearchTree:
    """Return the tree to search for ratios of up to `ceiling`, with the options of `EdgeTree`."""
    if problem.by_vertex:
        return VertexTree(problem)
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

    def run(self, most_work: float = float("inf")) -> None:
        """Take turns until the interval is settled, time is up or `most_work` has been spent."""
        interval = self._interval
        if self._search is None and not interval.finished:
            self._try_tabu(_FIRST_MOVES * len(interval.side))
        while most_work > 0 and not interval.finished:
            allowance = int(min(next(self._allowances), most_work // 2 + 1))
            most_work -= 2 * allowance
            if self._search is None:
                self._tree = tree_of(interval.problem, interval.aim, any_will_do=True)
                self._search = ThresholdSearch(self._tree, interval.aim)
            if allowance >= _TWO_WAYS_FROM * len(interval.side) ** 2:
                self._go_two_ways()
            if allowance >= TASK_WORK // 4:
                self._try_tabu(allowance // (8 * self._move_work))
                if interval.settled:
                    return
            self._tree.prepare(allowance, interval.run)
            if allowance >= _LESSER_FROM:
                self._prove_lesser_bounds(allowance // 3)
            self._advance(self._search, allowance)
            interval.report("exhaustive search")

    def run_near_eigenspace(self, most_work: float) -> None:
        """Settle the interval by the other search, if that is likely to end within `most_work`."""
        from cheeger.expansion.search.fincke_pohst import FinckePohstTree

        interval = self._interval
        if interval.finished or not FinckePohstTree.suits(interval.problem):
            return
        tree = FinckePohstTree(interval.problem, interval.aim)
        if tree.predicted_work(interval.aim) <= most_work:
            search, allowances = ThresholdSearch(tree, interval.aim), growing_allowances()
            while not interval.finished and not search.finished and most_work > 0:
                allowance = next(allowances)
                most_work -= allowance // 3  # a prediction may be somewhat low
                self._advance(search, allowance, NearEigenspace)
                interval.report("searching near the second eigenspace")

    def _go_two_ways(self) -> None:
        """Start again with a tree that takes longer to build, where that is far smaller."""
        interval, tree = self._interval, self._tree
        if isinstance(tree, EdgeTree) and tree.suits_two_ways:
            self._tree = TwoWayTree(
                interval.problem, interval.aim, tree.narrower_order(interval.run)
            )
            self._search, self._lesser = ThresholdSearch(self._tree, interval.aim), None

    def _try_tabu(self, moves: int) -> None:
        self._seed += 1
        moves = min(moves, _MOST_TABU_WORK // self._move_work)
        self._interval.offer_cut(tabu_search(self._interval.problem, moves, self._seed))

    def _advance(
        self, search: ThresholdSearch, allowance: int, kind: type[Exhaustive] = Exhaustive
    ) -> None:
        interval = self._interval
        search.lower_to(interval.aim)
        for side in search.advance(allowance, interval.run):
            if interval.offer_cut(side):
                if interval.settled:
                    return
                search.lower_to(interval.aim)
        if search.finished:
            claim = kind(search.bound, search.tree.order)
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
