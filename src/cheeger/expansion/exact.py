"""Closing an interval by exhaustive search, a turn at a time."""

from fractions import Fraction

from cheeger.cuts.tabu import tabu_search
from cheeger.expansion.interval import Interval
from cheeger.expansion.search.subtrees import TASK_WORK, Workers
from cheeger.expansion.search.tree import ThresholdSearch, growing_allowances
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace, on_trust, tree_of

_FIRST_MOVES = 8  # of tabu search, for each vertex
_MOST_TABU_WORK = 500_000  # in one call, which Ctrl-C must wait for
_LADDER_FROM = 1_000_000  # shorter turns are over before anyone would want an interval
_RUNGS = 4


class ExactSearch:
    """Searches for a cut below the interval's goal until one is found or none can exist.

    A long search proves nothing until it ends. So a second one proves a series of lesser bounds
    with a small share of the work, and the lower end rises meanwhile.
    """

    def __init__(self, interval: Interval, seed: int = 0, old: Workers | None = None) -> None:
        self._interval, self._run = interval, interval.run
        if old is not None:
            self._run = old.run.share(threads=old.threads)
            self._run.seed, self._run.client = seed, old.client
        self._seed = self._run.seed
        self._allowances = growing_allowances()
        problem = interval.problem
        scanned = problem.csr.indices if problem.by_vertex else problem.counted
        self._move_work = 1 + len(scanned) // 40
        self._search: ThresholdSearch | None = None
        self._rung: ThresholdSearch | None = None

    def run(self, most_work: float = float("inf")) -> None:
        """Take turns until the interval is settled, time is up or `most_work` has been spent."""
        interval, run = self._interval, self._run
        if self._search is None and not interval.finished:
            self._wander(_FIRST_MOVES * len(interval.side))
        while most_work > 0 and not interval.finished:
            allowance = int(min(next(self._allowances), most_work // 2 + 1))
            most_work -= 2 * allowance
            if self._search is None:
                self._tree = tree_of(interval.problem, self._aim())
                self._search = ThresholdSearch(self._tree, self._aim())
            if allowance >= TASK_WORK // 4:
                self._wander(allowance // (8 * self._move_work))
                if interval.settled:
                    return
            self._tree.prepare(allowance, run)
            if allowance >= _LADDER_FROM:
                self._climb(allowance // 3)
            self._advance(self._search, allowance)
            interval.report("exhaustive search")

    def run_near_eigenspace(self, most_work: float) -> None:
        """Settle the interval by the other search, if that is likely to end within `most_work`."""
        interval = self._interval
        if interval.finished:
            return
        from cheeger.expansion.search.fincke_pohst import FinckePohstTree

        if not FinckePohstTree.suits(interval.problem):
            return
        tree = FinckePohstTree(interval.problem, self._aim())
        if tree.predicted_work(self._aim()) <= most_work:
            search, allowances = ThresholdSearch(tree, self._aim()), growing_allowances()
            while not interval.finished and not search.finished and most_work > 0:
                allowance = next(allowances)
                most_work -= allowance // 3  # a prediction may be somewhat low
                self._advance(search, allowance, NearEigenspace)
                interval.report("searching near the second eigenspace")

    def _aim(self) -> Fraction:
        return self._interval.problem.sharpen(self._interval.goal)

    def _wander(self, moves: int) -> None:
        self._seed += 1
        moves = min(moves, _MOST_TABU_WORK // self._move_work)
        self._interval.offer_cut(tabu_search(self._interval.problem, moves, self._seed))

    def _advance(
        self, search: ThresholdSearch, allowance: int, claim: type[Exhaustive] = Exhaustive
    ) -> None:
        interval = self._interval
        search.lower_to(self._aim())
        for side in search.advance(allowance, self._run):
            if interval.offer_cut(side):
                if interval.settled:
                    return
                search.lower_to(self._aim())
        if search.finished:  # this search was the certificate's check
            found = claim(search.bound)
            interval.offer_bound(found, on_trust(found, interval.problem))

    def _climb(self, allowance: int) -> None:
        interval = self._interval
        for _ in range(_RUNGS):
            if self._rung is None or self._rung.finished or self._rung.bound <= interval.lower:
                step = (interval.goal - interval.lower) / _RUNGS
                bound = interval.problem.sharpen(Fraction(float(interval.lower + step)))
                if bound >= self._aim():
                    return
                self._rung = ThresholdSearch(self._tree, bound)
            self._advance(self._rung, allowance // _RUNGS)
