"""Finding a cheap plan for a goal, or the highest constant within the limits.

Methods take turns, with twice the effort in each round. Effort is work, never seconds.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from cheeger.core.rounding import number_text
from cheeger.core.run import Run
from cheeger.core.text import counted
from cheeger.core.types import Indices
from cheeger.expansion.interval import Interval
from cheeger.expansion.strengthening.branch_and_cut import BranchAndCut
from cheeger.expansion.strengthening.cover import Cover, best_parities
from cheeger.expansion.strengthening.exchange import exchange, trimmed
from cheeger.expansion.strengthening.growth import grow
from cheeger.expansion.strengthening.plans import COST_TOLERANCE, MOST_DENSE, NO_EDGES, affordable
from cheeger.expansion.strengthening.trials import SEARCHABLE, Trials, proves
from cheeger.proofs.spectral import Spectral

_IDLE_ROUNDS = 7  # with no gain, before a search ends; fewer, if the graph is tiny
_MOVES = 300  # of the cover, for each vertex and each unit of effort
_ROUTING_LOSS = 3  # how far above a goal a large graph's cuts are, before a proof is worth a try
_LEAST_RETRY, _MOST_RETRY = 1.1, 3  # how much a first plan grows between two tries
_MARGIN = Fraction(21, 20)  # by which the cover's aim rises when its plan cannot be proved
_NEAR = 0.85  # of the ceiling: a bound that is lower, and by more than an edge, gets no more effort
_MOST_SAVED = 0.25  # of the cost, in one step of a descent
_WAIT = 4  # how many times greater the effort is, when a cover that waited goes on
_HOPE = 0.025  # of the cost, that further exchanges may save beyond the slack in λ₂
_FAILURES = 3  # of a descent in one round


def _efforts(state: Callable[[], object], n: int, run: Run) -> Iterator[int]:
    """Yield 1, 2, 4, … for as long as there is time, and the state now and then changes."""
    effort, idle = 1, 0
    while idle < min(_IDLE_ROUNDS, 1 + n // 4) and not run.expired:
        before = state()
        yield effort
        effort, idle = 2 * effort, idle + 1 if state() == before else 0


class CheapestPlan:
    """The search for a plan that reaches a goal, and for a bound on the cost of any.

    Attributes
    ----------
    plan, proof
        The cheapest plan that is proved to reach the goal. Until there is a proof, the best try.
    """

    def __init__(self, trials: Trials, goal: Fraction, run: Run) -> None:
        self._trials, self._task, self._pool = trials, trials.task, trials.pool
        self.goal, self._aim, self._run = goal, goal, run
        self._random = run.random(*b"cheapest")
        self.plan, self.proof = NO_EDGES, None  # type: Indices, Interval | None
        self.bounding = BranchAndCut(self._task, goal, self._pool)
        self._share = _MOST_SAVED / 2  # what the next step of the descent tries to save
        self._covering = self._branching = 1  # the efforts of these two
        # The effort at which the cover has its next turn. It waits while its plans resist proof.
        self._next_covering = 0 if 2 * self._task.n <= SEARCHABLE else _WAIT
        self._shown = goal  # how near the last plan that failed came
        self._pool.aim_at(goal)

    @property
    def ceiling(self) -> float:
        """The most that a better plan may cost."""
        if self.proof is None:
            return affordable(self._task)
        cost = self._task.cost(self.plan)
        return cost - 1 if self._task.unit or not cost else cost * (1 - COST_TOLERANCE / 2)

    @property
    def settled(self) -> bool:
        """Whether there can be no better plan."""
        return self.bounding.estimate > self.ceiling

    def search(self) -> None:
        """Reach the goal, and then lower the cost until it meets the bound."""
        if not self._try(NO_EDGES, 1):
            self._pool.seed()
            if self._pool.needs.max() > self._task.most_edges:
                self._bound()
            if not self.settled:
                self._grow()
            if self.proof is None:
                self._bound()
        self.improve()

    def improve(self) -> None:
        """Lower the cost and raise the bound."""
        if self.settled:
            return
        for effort in _efforts(
            lambda: (self.ceiling, self.bounding.estimate), self._task.n, self._run
        ):
            if not self._pool.needs.any():  # no cut has shown that an edge is needed
                self._try(NO_EDGES, 2 * effort)
            for method in (self._descend, self._cover, lambda _: self._bound()):
                if not self.settled and not self._run.expired:
                    method(effort)
            if self.settled:
                return

    def _try(self, plan: Indices, effort: int) -> bool | None:
        """Keep a plan if it is proved. Return False if it is refuted, and None if neither."""
        if effort and len(plan) and self._pool.separate(plan):
            return False
        interval = self._trials.attempt(plan, self.goal, effort, self._run)
        if not proves(interval):
            self._shown = interval.upper if interval.settled else interval.lower
            return False if interval.settled else None
        if self._task.permits(plan) and self._task.cost(plan) <= self.ceiling:
            self.plan, self.proof = plan, interval
            self._run.report(f"reached with {counted(len(plan), 'edge')}")
            return True
        return None

    def _grow(self) -> None:
        self._run.report("adding edges")
        tried, due, goal = 0, 1.0, float(self.goal)
        surely = min(int(self._pool.needs.max()), self._task.most_edges)
        for plan, eigenvalue, cut in grow(self._task, self._run, surely):
            self.plan = plan
            if cut.ratio < goal:
                self._pool.add([cut.side], self.plan)
            routable = self._task.n > MOST_DENSE and cut.ratio >= _ROUTING_LOSS * goal
            if (eigenvalue >= 2 * goal or routable) and len(self.plan) >= due:
                tried = len(self.plan)
                if self._try(self._reshaped(self._task.cost(self.plan), 0), 1):
                    return
                shortfall = float(self.goal / max(self._shown, self.goal / _MOST_RETRY))
                due = tried * max(shortfall, _LEAST_RETRY)
        if len(self.plan) > tried:
            self._try(self.plan, 1)

    def _descend(self, effort: int) -> None:
        """Save a share of the cost while λ₂ stays high, or else a smaller share."""
        if self.proof is None:
            self.plan = self._reshaped(self.ceiling, effort)
            self._try(self.plan, effort)
        failures = 0
        while self.proof and failures < _FAILURES and not self.settled and not self._run.expired:
            if effort == 1 and self.goal > 0 and isinstance(self.proof.certificate, Spectral):
                # λ₂ is about proportional to the cost, so its slack tells what can go.
                self._share = min(self._share, float(1 - self.goal / self.proof.lower) + _HOPE)
            most = max(self.ceiling * (1 - self._share), self.bounding.estimate)
            most = math.ceil(most) if self._task.unit else most
            if not self._try(self._reshaped(most, effort), effort):
                failures, self._share = failures + 1, self._share / 2
                if most >= self.ceiling:
                    break
        self._share = min(_MOST_SAVED, 4 * self._share)

    def _reshaped(self, most_cost: float, effort: int) -> Indices:
        if self._task.n > MOST_DENSE:
            return trimmed(self._task, self.plan, most_cost)
        return exchange(self._task, self.plan, most_cost, 1 + effort, self._random, self._run)

    def _cover(self, effort: int) -> None:
        """Find ever cheaper plans in which no weak cut shows, and prove the cheapest possible."""
        task, plan, doubtful = self._task, self.plan, list[Indices]()
        if task.n > MOST_DENSE or (self.proof and effort < self._next_covering):
            return
        self._pool.aim_at(self._aim)
        moves, odd = _MOVES * task.n * self._covering, best_parities(task, self._aim)
        covers = [Cover(task, self._pool, moves, self._random)]
        covers += [] if odd is None else [Cover(task, self._pool, moves, self._random, odd)]
        most = self.ceiling
        while covers and most >= self.bounding.estimate:
            cover = covers[-1]
            if (
                found := cover.search(plan, most, self._run, self.bounding.promising(most))
            ) is None:
                covers.pop()
                continue
            plan, outcome = found, self._try(found, 0)
            cover.moves -= 20 * task.n
            if outcome is None:
                doubtful.append(plan)
                most = task.cost(plan) * (1 - 1 / (4 * task.n)) - 1e-300
            elif outcome:
                doubtful, most = [], self.ceiling
        self._pool.aim_at(self.goal)
        hard = False
        for step in range(_FAILURES):
            if doubtful and not self._run.expired:
                place = len(doubtful) // 2 if step else len(doubtful) - 1
                outcome = self._try(doubtful[place], effort)
                doubtful = doubtful[place + 1 :] if outcome else doubtful[:place]
                hard |= outcome is None
        if task.n > SEARCHABLE:  # only a plan with room to spare can be proved
            self._aim = self._aim * _MARGIN if hard else max(self.goal, self._aim / _MARGIN)
        self._covering *= 1 if hard else 2
        self._next_covering = _WAIT * effort if hard else 0

    def _bound(self) -> None:
        judge = lambda plan: self._try(plan, self._branching) is False  # noqa: E731
        self.bounding.advance(self._branching, lambda: self.ceiling, judge, self._run)
        aim = min(self.ceiling, self._task.cost(self.plan))
        near = self.bounding.estimate >= min(_NEAR * aim, aim * (1 - 2 / (len(self.plan) + 1)))
        self._branching *= 2 if near or self.proof is None else 1

    def bound_only(self, run: Run) -> None:
        """Raise the bound for one turn, and leave the plan as it is."""
        if not self.settled:
            self._pool.seed()
            self.bounding.advance(4, lambda: self.ceiling, lambda _: False, run)


class StrongestPlan:
    """The search for the highest constant within the limits.

    Attributes
    ----------
    plan, interval
        The best plan, and its constant.
    """

    def __init__(self, trials: Trials, run: Run) -> None:
        self._trials, self._task, self._run = trials, trials.task, run
        self._random = run.random(*b"strongest")
        run.report("adding edges")
        for plan, _, _ in grow(self._task, run):
            self.plan = plan
        self.interval = trials.attempt(self.plan, None, 1, run)
        self._bounding: tuple[Fraction, BranchAndCut] | None = None

    def search(self) -> None:
        """Raise the constant until the next value is ruled out, or nothing more is gained."""
        task, run = self._task, self._run
        if task.n > MOST_DENSE:
            return
        for effort in _efforts(lambda: self.interval, task.n, run):
            self._offer(
                exchange(task, self.plan, affordable(task), 2 * effort, self._random, run), effort
            )
            share = Fraction(1, 4)
            while not run.expired:
                goal = max(self._next_value(), self.interval.upper * (1 + share))
                if not self._cover(goal, effort):
                    if goal == self._next_value() or share < Fraction(1, 50):
                        break
                    share /= 4
            if not self._cover(self._next_value(), effort) and self._rules_out_more(effort):
                return

    def _next_value(self) -> Fraction:
        """Return the least constant that would count as higher."""
        upper, problem = self.interval.upper, self.interval.problem
        least = (
            Fraction(1, 10**9)
            * (1 if problem.by_vertex else self._task.weight)
            / (problem.total_mass or 1)
        )
        return problem.sharpen(upper * (1 + Fraction(COST_TOLERANCE)) or least)

    def _offer(self, plan: Indices, effort: int) -> Interval:
        """Keep a plan if it is better. Where the ends of an interval differ, both count."""
        new, old = self._trials.attempt(plan, None, effort, self._run), self.interval
        better = (
            new.upper > old.upper if old.settled else new.upper * new.lower > old.upper * old.lower
        )
        if better and new.lower >= old.lower * old.settled and self._task.permits(plan):
            self.plan, self.interval = plan, new
            self._run.report(f"a plan with a weakest cut of {number_text(float(new.upper))}")
        return new

    def _cover(self, goal: Fraction, effort: int) -> bool:
        task, plan, before = self._task, self.plan, self.interval
        self._trials.pool.aim_at(goal)
        cover = Cover(task, self._trials.pool, _MOVES * task.n * effort // 2, self._random)
        while (found := cover.search(plan, affordable(task), self._run)) is not None:
            plan = found
            cover.moves -= 10 * task.n
            refuted = self._trials.attempt(plan, goal, 0, self._run).upper < goal
            if not refuted and self._offer(plan, effort).upper >= goal:
                break
        return self.interval is not before

    def _rules_out_more(self, effort: int) -> bool:
        task, goal, before = self._task, self._next_value(), self.interval
        if self._bounding is None or self._bounding[0] != goal:
            self._bounding = goal, BranchAndCut(task, goal, self._trials.pool)
        bounding = self._bounding[1]
        judge = lambda plan: self._offer(plan, effort).upper < goal  # noqa: E731
        bounding.advance(effort, lambda: affordable(task), judge, self._run)
        return self.interval is before and bounding.estimate > affordable(task)
