"""Finding few edges for a target, or the highest constant for a number of edges."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee
from cheeger.core.rounding import round_up
from cheeger.core.run import Run
from cheeger.core.types import Mask
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.expansion.results import Constant, conclude
from cheeger.expansion.strategy import narrow
from cheeger.expansion.strengthening.cover import Cover, Edge, Rules
from cheeger.expansion.strengthening.result import with_edges

_SWAPS = 300  # before a number of edges is taken to be too few
_RESOLUTION = Fraction(1, 1000)  # of the highest constant, relatively
_SEARCHABLE = 128  # vertices: in a larger graph, a proof may need the constant to have room
_PROOF_ROUNDS = 3
_LEAST_RAISE, _MOST_RAISE = 1.03, 1.25  # of the aim, after a proof has failed
_MOST_LEAP = 4  # of the goal in a bisection, since one that is out of reach is slow to fail


class Planner:
    """Steers a `Cover`, and finds it the cuts that are still weak."""

    def __init__(self, graph: Graph, question: Question, rules: Rules, run: Run) -> None:
        self._graph, self._question, self._rules, self._run = graph, question, rules, run
        self._problem, self._random = question.pose(graph, whole=True), run.random()
        self._cover = Cover(self._problem, rules, self._weak_cut, run.random())
        self._large = graph.n_vertices > _SEARCHABLE
        self._proof: Interval | None = None  # that the plan reaches its target
        self._met: set[bytes] = set()  # the weak cuts given to the cover

    def plan(self, target: Fraction | None, most: int) -> list[Edge]:
        """Return the edges to add."""
        run, cover = self._run, self._cover
        cover.meet(self._side_of(self._question.interval(self._graph, run)))
        if target is not None:
            exact = self._problem.denominators and (
                self._rules.weight.denominator == 1 or self._weak_cut([], target) is None
            )
            goal = target if exact else _as_float(target)
            if cover.reach(goal, most, _SWAPS, run):
                return self._provable(goal, most) if self._large else self._fewest(goal)
            if run.expired:
                return cover.edges
        return self._fewest(self._highest(target, most))

    def prove(self, stronger: Graph, target: Fraction | None, run: Run) -> Constant:
        """Enclose the new constant, making sure of the target first."""
        interval = self._question.interval(stronger, run)
        problem, known = interval.problem, self._proof
        if known and known.problem.graph.fingerprint == problem.graph.fingerprint:
            interval.merge(known)
        if target is not None:
            interval.threshold = target if problem.denominators else _as_float(target)
            narrow(interval)
        reached, proof = target is not None and self._proves(interval), interval.proof
        interval.threshold = None
        narrow(interval)
        if reached and interval.guarantee is not Guarantee.PROVED:  # though its bound is higher
            interval.proof = proof
        return conclude(stronger, interval)

    def _fewest(self, goal: Fraction) -> list[Edge]:
        """Take edges away from a cover that reaches the goal, for as long as it can recover."""
        cover = self._cover
        best = list(cover.edges)
        while len(best) > max(cover.fewest_edges(goal), 0) and cover.reach(
            goal, len(best) - 1, _SWAPS, self._run
        ):
            best = list(cover.edges)
        return best

    def _provable(self, goal: Fraction, most: int) -> list[Edge]:
        """From a cover that seems to reach the goal, aim ever higher until a bound proves that."""
        cover, aim, plain = self._cover, goal, list(self._cover.edges)
        while not self._proves(interval := self._attempt(goal)):
            shortfall = goal / interval.lower if interval.upper >= goal else 1
            aim *= Fraction(round(100 * min(max(shortfall, _LEAST_RAISE), _MOST_RAISE)), 100)
            if not cover.reach(aim, most, _SWAPS, self._run):
                return cover.edges if self._run.expired else plain
        best, step = list(cover.edges), math.ceil(len(cover.edges) / 10)
        while step and len(best) > cover.fewest_edges(goal) and not self._run.expired:
            fewer = cover.reach(aim, max(len(best) - step, 0), _SWAPS, self._run)
            if fewer and self._proves(self._attempt(goal)):
                best = list(cover.edges)
            else:
                step //= 2
                cover.reset(best)
        return best

    def _attempt(self, goal: Fraction) -> Interval:
        """Try to prove that the cover reaches the goal. A cut that refutes it joins the cover."""
        from cheeger.expansion.approximation.schedule import Approximation

        interval = self._interval(self._cover.edges, goal, 1.0)
        narrow(interval, exhaust=False)
        Approximation(interval).run(_PROOF_ROUNDS)
        if interval.upper < goal:
            self._cover.meet(self._side_of(interval))
        return interval

    def _proves(self, interval: Interval) -> bool:
        if proved := interval.settled and interval.upper >= interval.goal:
            self._proof = interval
        return proved

    def _highest(self, target: Fraction | None, most: int) -> Fraction:
        """Bisect for the highest goal that can be reached, and leave the cover reaching it."""
        cover, half = self._cover, int(self._problem.total_mass) // 2
        best: list[Edge] = []
        low, high = Fraction(0), cover.ceiling(most) * (1 + _RESOLUTION)
        high = high if target is None else min(high, target)
        least = Fraction(self._problem.csr.weights.min(initial=float(self._rules.weight))) / half
        while high - low > _RESOLUTION * high and not self._run.expired:
            goal = min((low + high) / 2, _MOST_LEAP * low or least)
            cover.reset(best)
            if cover.reach(goal, most, _SWAPS // 3, self._run):
                best = list(cover.edges)
                low = max(goal, self._searched(best, None).upper)
            elif low:
                high = goal
            else:
                break
            high = min(high, cover.ceiling(most))
        cover.reset(best)
        return low

    def _weak_cut(self, edges: list[Edge], goal: Fraction) -> Mask | None:
        interval = self._searched(edges, goal)
        side = self._side_of(interval)
        # Past 2**53, adding edges may round weights: a cut can then stay weak though it is covered.
        if interval.upper >= goal or (key := np.packbits(side).tobytes()) in self._met:
            return None
        self._met.add(key)
        return side

    def _searched(self, edges: list[Edge], threshold: Fraction | None) -> Interval:
        """Look for a weak cut with moderate effort, and in a large graph with no try at a proof."""
        interval = self._interval(edges, threshold, 0.3)
        if self._large:
            from cheeger.expansion.approximation.schedule import seek_cuts

            seek_cuts(interval, self._random)
        else:
            narrow(interval, exhaust=False)
        return interval

    def _interval(self, edges: list[Edge], threshold: Fraction | None, share: float) -> Interval:
        self._run.report(f"trying {len(edges):,} new edges")
        graph = with_edges(self._graph, edges, self._rules.weight)
        question = replace(self._question, threshold=threshold)
        return question.interval(graph, self._run.share(share, quiet=True))

    def _side_of(self, interval: Interval) -> Mask:
        """Return a cut among all the vertices, of which a problem with terminals may lack some."""
        graph = interval.problem.graph
        whole = graph.n_vertices == self._graph.n_vertices
        return interval.side if whole else self._graph.mask(graph.labels_of(interval.side))


def _as_float(target: Fraction) -> Fraction:
    """Return the goal for real weights, where the bound stated is a float that must reach it."""
    return Fraction(round_up(max(Fraction(0), target)))
