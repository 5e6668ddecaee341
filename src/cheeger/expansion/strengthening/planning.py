"""`strengthen`: checking the request, and stating the plan with its proofs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.rounding import as_written
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted, printable
from cheeger.core.types import Floats, Label, Number, Weight
from cheeger.expansion.questions import Question
from cheeger.expansion.strengthening.obstacles import find_obstacle
from cheeger.expansion.strengthening.planner import CheapestPlan, StrongestPlan
from cheeger.expansion.strengthening.plans import with_edges
from cheeger.expansion.strengthening.result import Strengthened, in_money, reaches, stored_form
from cheeger.expansion.strengthening.trials import Trials
from cheeger.io.masses import MassesLike
from cheeger.io.objects import GraphLike, graph_or_checks
from cheeger.io.pairs import plain_pairs, priced_pairs
from cheeger.io.values import numbers_by_vertex
from cheeger.linalg.blas import algebra_threads
from cheeger.linalg.hints import HINTS
from cheeger.proofs.augmentation import Augmentation, Limits

_PLANNING_SHARE = 0.88  # of the time; the rest is for the check of the bound, and the new constant
_RAISING_SHARE = 0.8  # of that, with no target in reach; the rest is for lowering the cost


def strengthen(
    graph: GraphLike,
    target: Number | str | None = None,
    max_edges: int | None = None,
    allowed: Iterable[tuple[Label, Label]] | None = None,
    max_degree: int | Mapping[Label, int] | None = None,
    new_weight: float = 1,
    *,
    costs: Any = None,
    budget: Number | str | None = None,
    double: bool = False,
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    masses: MassesLike = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Strengthened:
    """Add edges so that the constant reaches a target cheaply, or rises most within a budget.

    The new constant is proved, and so is a `least_cost` that no plan can go below.

    Parameters
    ----------
    graph
        Anything that `as_graph` takes, or a `CheckMatrix`, which gets rows of weight 2.
    target
        The constant to reach. If the limits rule that out, the highest one found is taken.
    max_edges, budget
        The most edges, and the most that they may cost. Give one of these, a target or several.
    allowed
        The pairs that may be joined, each once. By default, all.
    costs
        The pairs that may be joined, with their prices: a mapping or Series by pair, triples, or a
        data frame or file with two ends and a price in each row. By default each edge costs 1.
    double
        Whether a pair that is joined already may get one more edge, which adds to its weight.
    max_degree
        No new edge may take a vertex past this many edges, or a column past this many 1s. A
        mapping or Series sets a limit for each vertex that it names.
    new_weight
        The weight of each new edge.
    measure, terminals, masses, weight, time_limit, seed, threads, progress
        As for `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.strengthen(nx.path_graph(8), target=0.5)
    >>> len(result.added), result.reached, result.optimal
    (1, True, True)
    """
    with Run(time_limit, progress, seed, threads) as run:
        graph = graph_or_checks(graph, weight)
        if target is None and max_edges is None and budget is None:
            raise InputError(
                "give a target (--to), a number of edges (--max-edges) or a budget (--budget)"
            )
        goal = None if target is None else as_written(target, "the target")
        limits, notices = _pairs_and_prices(graph, allowed, costs)
        limits = replace(
            limits,
            max_degree=_degrees(graph, max_degree),
            double=bool(double),
            max_edges=None if max_edges is None else whole_number(max_edges, "max_edges"),
            budget=None if budget is None else as_written(budget, "the budget"),
        )
        if limits.budget is not None and limits.budget < 0:
            raise InputError(f"the budget must be at least 0, not {budget!r}")
        problem = Question.of(measure, terminals, masses=masses).pose(graph, whole=True)
        task = Augmentation(problem, _new_weight(graph, new_weight), limits)
        # Threads gain nothing on the many small dense products, and on a busy machine they lose.
        with algebra_threads(run.share(threads=1)):
            return find_plan(task, goal, run, (*graph.notices, *notices, *_unused_pairs(task)))


def find_plan(
    task: Augmentation, target: Fraction | None, run: Run, notices: Iterable[str] = ()
) -> Strengthened:
    """Return the cheapest plan found for the target, or else the strongest within the limits."""
    graph, trials, planning = task.problem.graph, Trials(task, run), run.share(_PLANNING_SHARE)
    obstacle = certificate = None
    if target is not None:
        search = CheapestPlan(trials, target, planning)
        search.search()
        if search.proof and not search.bounding.estimate:  # time ran out before its first turn
            search.bound_only(run.share(0.5))
        if search.proof is None and search.settled:
            obstacle, certificate = find_obstacle(
                task, target, search.bounding, trials.pool, planning
            )
        certificate = certificate or search.bounding.certificate()
    if target is None or obstacle or (search.proof is None and not planning.expired):
        search = _strongest(trials, planning)
    plan = search.plan[np.argsort(task.keys(search.plan))]
    stronger = with_edges(graph, plan, task.weight)
    after = trials.conclude(stronger, None if obstacle else target, search.proof, run)
    certificate = certificate or search.bounding.certificate()
    goal = Fraction(after.lower) if target is None else target
    bounded = replace(task, limits=task.limits.up_to(obstacle.limit)) if obstacle else task
    least = certificate.check((bounded, goal), HINTS, run.unlimited()).value
    if reaches(after, goal):  # where sums of weights round, the new graph may gain by that
        least = min(least, task.cost(plan))
    if reaches(after, target) and obstacle:
        least, obstacle = 0, None
    if least <= bounded.most_cost:  # the check has allowed more for rounding than the search
        obstacle = None
    result = Strengthened(
        fingerprint=graph.fingerprint,
        added=tuple((graph.canonical_labels[u], graph.canonical_labels[v]) for u, v in plan),
        new_weight=task.weight,
        cost=in_money(task, task.cost(plan)),
        least_cost=in_money(task, float(least)),
        target=target,
        reached=reaches(after, target),
        obstacle=obstacle,
        after=after,
        **stored_form(stronger),
        limits=task.limits,
        certificate=certificate,
        **circumstances(run, notices),
    )
    complete = target is not None and result.optimal and after.exact
    return replace(result, timed_out=False) if complete else result


def _strongest(trials: Trials, run: Run) -> CheapestPlan:
    """Raise the constant, and then look for a cheaper way to the same."""
    strongest = StrongestPlan(trials, run.share(_RAISING_SHARE))
    strongest.search()
    search = CheapestPlan(trials, strongest.interval.lower, run)
    search.plan, search.proof = strongest.plan, strongest.interval
    if strongest.interval.settled:
        search.improve()
    else:  # a cheaper plan with the same bound would likely have a weaker cut
        search.bound_only(run)
    return search


def _new_weight(graph: Graph, weight: float) -> Fraction:
    exact = as_written(weight, "new_weight")
    if not 0 < float(exact) <= MAX_WEIGHT:
        raise InputError(f"new_weight must be a positive weight, not {weight!r}")
    if isinstance(graph, CheckGraph) and exact != 1:
        raise InputError("the rows of a check matrix have no weights, so new_weight must be 1")
    return exact if exact.denominator == 1 else Fraction(float(exact))


def _pairs_and_prices(graph: Graph, allowed: Any, costs: Any) -> tuple[Limits, tuple[str, ...]]:
    pairs = None if allowed is None else plain_pairs(graph, allowed)
    if costs is None:
        return Limits(pairs), ()
    priced, prices, notices = priced_pairs(graph, costs)
    if pairs is None:
        return Limits(priced, prices), notices
    keys, known = (array @ [graph.n_vertices, 1] for array in (pairs, priced))
    if (unpriced := ~np.isin(keys, known)).any():
        u, v = map(printable, graph.labels_of(pairs[unpriced.argmax()]))
        raise InputError(f"the pair {u}–{v} is allowed, but costs gives it no price")
    return Limits(pairs, prices[known.searchsorted(keys)]), notices


def _degrees(graph: Graph, max_degree: Any) -> Floats | None:
    if max_degree is None:
        return None
    if isinstance(max_degree, Real | str):
        most = min(whole_number(max_degree, "max_degree"), 2**53)
        return np.full(graph.n_vertices, float(most))
    degrees = numbers_by_vertex(graph, max_degree, "max_degree", math.inf)
    if degrees.ndim != 1 or not ((degrees >= 0) & (np.floor(degrees) == degrees)).all():
        raise InputError("max_degree must give each vertex a whole number of at least 0")
    return degrees


def _unused_pairs(task: Augmentation) -> list[str]:
    """Return a notice if the user has priced pairs that only `double` would allow."""
    if task.limits.prices is None or task.limits.double or task.limits.pairs is None:
        return []
    joined = counted(count := int(task.joined(task.limits.pairs).sum()), "priced pair")
    return [f"Left out {joined} with an edge already; --double (double=) allows more."] * (
        count > 0
    )
