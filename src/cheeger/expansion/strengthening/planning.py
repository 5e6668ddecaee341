"""Finding few edges for a target, or the highest constant for a number of edges."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.budget import Budget, Listener
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written, round_up
from cheeger.core.types import Indices, Label, Mask, Number, Weight
from cheeger.expansion.interval import Interval
from cheeger.expansion.problem import pose
from cheeger.expansion.results import Constant, conclude
from cheeger.expansion.search.subtrees import Workers
from cheeger.expansion.strategy import close, first_cut
from cheeger.expansion.strengthening.cover import Cover, Edge, Rules
from cheeger.expansion.strengthening.result import Strengthened, reaches, with_edges
from cheeger.io.objects import GraphLike, as_graph

_SWAPS = 300  # before a number of edges is taken to be too few
_PLANNING_SHARE = 0.75  # of the time; the rest is for the proof
_RESOLUTION = Fraction(1, 1000)  # of the highest constant, relatively


def strengthen(
    graph: GraphLike,
    target: Number | str | None = None,
    max_edges: int | None = None,
    allowed: Iterable[tuple[Label, Label]] | None = None,
    max_degree: int | None = None,
    new_weight: float = 1,
    *,
    terminals: Iterable[Label] | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Strengthened:
    """Add few edges so that the edge expansion reaches a target, or rises as far as it can.

    The new constant is proved. The number of edges is the fewest found, with no proof.

    Parameters
    ----------
    target
        The constant to reach. If the other limits forbid that, the highest one found is taken.
    max_edges
        How many edges may be added. Give this, a target or both.
    allowed
        The pairs that may be joined. By default, all that are not joined yet.
    max_degree
        No new edge may take a vertex past this many neighbours.
    new_weight
        The weight of each new edge.
    terminals, weight, time_limit, seed, threads, progress
        As for `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.strengthen(nx.path_graph(8), target=0.5)
    >>> len(result.added), result.reached
    (1, True)
    """
    with Budget(time_limit, progress) as budget:
        graph = as_graph(graph, weight)
        if target is None and max_edges is None:
            raise InputError("give a target (--to), a number of edges (--max-edges) or both")
        goal = None if target is None else as_written(target, "the target")
        most = graph.n_vertices**2 if max_edges is None else whole_number(max_edges, "max_edges")
        rules = _rules(graph, new_weight, allowed, max_degree)
        terminals = None if terminals is None else list(terminals)
        planner = _Planner(graph, terminals, rules, whole_number(seed, "the seed"), threads)
        edges = sorted(planner.plan(goal, most, budget.share(_PLANNING_SHARE)))
        stronger = with_edges(graph, edges, rules.weight)
        after = planner.prove(stronger, goal, budget)
        return Strengthened(
            fingerprint=graph.fingerprint,
            interrupted=budget.interrupted,
            added=tuple((graph.canonical_labels[u], graph.canonical_labels[v]) for u, v in edges),
            new_weight=rules.weight,
            target=goal,
            reached=reaches(after, goal),
            after=after,
            graph=stronger,
        )


def _rules(
    graph: Graph, weight: float, allowed: Iterable[tuple[Label, Label]] | None, degree: int | None
) -> Rules:
    exact = as_written(weight, "new_weight")
    if not 1 / MAX_WEIGHT <= exact <= MAX_WEIGHT:
        raise InputError(f"new_weight must be a positive weight, not {weight!r}")
    pairs: Indices | None = None
    if allowed is not None:
        try:
            pairs = np.array([(graph.vertex(u), graph.vertex(v)) for u, v in allowed], np.int32)
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputError("allowed must hold pairs of vertices") from None
        pairs = np.unique(np.sort(pairs.reshape(-1, 2), axis=1), axis=0)
    limit = math.inf if degree is None else whole_number(degree, "max_degree")
    return Rules(exact if exact.denominator == 1 else Fraction(float(exact)), pairs, limit)


class _Planner:
    """Steers a `Cover`, and finds it the cuts that are still weak."""

    def __init__(
        self,
        graph: Graph,
        terminals: list[Label] | None,
        rules: Rules,
        seed: int,
        threads: int | None,
    ) -> None:
        self._graph, self._terminals, self._rules = graph, terminals, rules
        self._seed, self._threads = seed, threads
        self._problem = pose(graph, "edge", terminals).on(graph)
        self._cover = Cover(self._problem, rules, self._weak_cut, seed)
        self._budget = Budget()

    def plan(self, target: Fraction | None, most: int, budget: Budget) -> list[Edge]:
        """Return the edges to add."""
        self._budget, cover = budget, self._cover
        cover.meet(self._problem.lighter_side(first_cut(self._problem)))
        if target is not None:
            # With real weights the stated bound is a float, which must itself reach the target.
            whole = self._problem.integral and self._rules.weight.denominator == 1
            goal = target if whole else Fraction(round_up(target))
            if cover.reach(goal, most, _SWAPS, budget):
                return self._fewest(goal)
            if budget.expired:
                return cover.edges
        return self._fewest(self._highest(target, most))

    def prove(self, stronger: Graph, target: Fraction | None, budget: Budget) -> Constant:
        """Enclose the new constant, making sure of the target first."""
        problem = pose(stronger, "edge", self._terminals)
        interval = Interval(problem, first_cut(problem), budget)
        if target is not None:
            interval.threshold = target if problem.integral else Fraction(round_up(target))
            close(interval, self._seed, Workers(budget, self._threads))
        interval.threshold = None
        close(interval, self._seed, Workers(budget, self._threads))
        return conclude(stronger, interval)

    def _fewest(self, goal: Fraction) -> list[Edge]:
        """Take edges away from a cover that reaches the goal, for as long as it can recover."""
        cover = self._cover
        best = list(cover.edges)
        while len(best) > max(cover.fewest_edges(goal), 0) and cover.reach(
            goal, len(best) - 1, _SWAPS, self._budget
        ):
            best = list(cover.edges)
        return best

    def _highest(self, target: Fraction | None, most: int) -> Fraction:
        """Bisect for the highest goal that can be reached, and leave the cover reaching it."""
        cover, half = self._cover, int(self._problem.total_mass) // 2
        best: list[Edge] = []
        low, high = Fraction(0), cover.ceiling(most) * (1 + _RESOLUTION)
        high = high if target is None else min(high, target)
        least = min(self._rules.weight, self._problem.csr.weights.min(initial=math.inf)) / half
        while high - low > _RESOLUTION * high and not self._budget.expired:
            goal = (low + high) / 2 if low else min(Fraction(least), high / 2)
            cover.reset(best)
            if cover.reach(goal, most, _SWAPS // 3, self._budget):
                best = list(cover.edges)
                low = max(goal, self._interval(best, None).upper)
            elif low:
                high = goal
            else:
                break
            high = min(high, cover.ceiling(most))
        cover.reset(best)
        return low

    def _weak_cut(self, edges: list[Edge], goal: Fraction) -> Mask | None:
        interval = self._interval(edges, goal)
        if interval.upper >= goal:
            return None
        return self._graph.mask(interval.problem.graph.labels_of(interval.side))

    def _interval(self, edges: list[Edge], threshold: Fraction | None) -> Interval:
        """Look for a weak cut with moderate effort. The proof comes at the end."""
        self._budget.report(f"trying {len(edges):,} new edges")
        problem = pose(with_edges(self._graph, edges, self._rules.weight), "edge", self._terminals)
        budget = self._budget.share(0.3, quiet=True)
        interval = Interval(problem, first_cut(problem), budget, threshold)
        close(interval, self._seed, Workers(budget, self._threads), exhaust=False)
        return interval
