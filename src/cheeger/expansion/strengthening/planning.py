"""`strengthen`: checking the request, and stating the plan with its proof."""

import math
from collections.abc import Collection, Iterable, Mapping, Set
from fractions import Fraction
from typing import Any

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.rounding import as_written
from cheeger.core.run import Listener, Run
from cheeger.core.types import Indices, Label, Number, Weight
from cheeger.expansion.questions import Question
from cheeger.expansion.strengthening.cover import Rules
from cheeger.expansion.strengthening.planner import Planner
from cheeger.expansion.strengthening.result import Strengthened, reaches, with_edges
from cheeger.io.objects import GraphLike, as_graph

_PLANNING_SHARE = 0.75  # of the time; the rest is for the proof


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
        The pairs that may be joined. By default, all that are not joined yet. Each counts as one
        edge, so pairs that come with costs or weights are refused.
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
    with Run(time_limit, progress, seed, threads) as run:
        graph = as_graph(graph, weight)
        if target is None and max_edges is None:
            raise InputError("give a target (--to), a number of edges (--max-edges) or both")
        goal = None if target is None else as_written(target, "the target")
        most = graph.n_vertices**2 if max_edges is None else whole_number(max_edges, "max_edges")
        rules = _rules(graph, new_weight, allowed, max_degree)
        planner = Planner(graph, Question.of("edge", terminals), rules, run.share(_PLANNING_SHARE))
        edges = sorted(planner.plan(goal, most))
        stronger = with_edges(graph, edges, rules.weight)
        after = planner.prove(stronger, goal, run)
        return Strengthened(
            fingerprint=graph.fingerprint,
            added=tuple((graph.canonical_labels[u], graph.canonical_labels[v]) for u, v in edges),
            new_weight=rules.weight,
            target=goal,
            reached=reaches(after, goal),
            after=after,
            graph=stronger,
            **circumstances(run, graph.notices),
        )


def _rules(
    graph: Graph, weight: float, allowed: Iterable[tuple[Label, Label]] | None, degree: int | None
) -> Rules:
    exact = as_written(weight, "new_weight")
    if not 0 < float(exact) <= MAX_WEIGHT:
        raise InputError(f"new_weight must be a positive weight, not {weight!r}")
    pairs = None if allowed is None else _pairs(graph, allowed)
    limit = math.inf if degree is None else whole_number(degree, "max_degree")
    return Rules(exact if exact.denominator == 1 else Fraction(float(exact)), pairs, limit)


def _pairs(graph: Graph, allowed: Any) -> Indices:
    """Return the distinct pairs by canonical number. Refuse what holds more than their ends."""
    if isinstance(allowed, Graph) or hasattr(allowed, "edges"):
        raise InputError("allowed takes pairs alone, and not a graph, whose weights would be lost")
    # NetworkX's view of the edges is a mapping, but also the set of pairs that it is used as.
    if isinstance(allowed, Mapping) and not isinstance(allowed, Set):
        raise InputError("allowed takes pairs alone, so this mapping's values would be lost")
    if hasattr(allowed, "iloc") and allowed.ndim == 2:
        allowed = allowed.itertuples(index=False)
    ends: list[int] = []
    for pair in allowed if isinstance(allowed, Iterable) else [allowed]:
        if isinstance(pair, str | Mapping) or not isinstance(pair, Collection) or len(pair) != 2:
            raise InputError(f"allowed takes pairs of vertices, with no costs, not {pair!r}")
        ends.extend(map(graph.vertex, pair))
    return np.unique(np.sort(np.array(ends, np.int32).reshape(-1, 2), axis=1), axis=0)
