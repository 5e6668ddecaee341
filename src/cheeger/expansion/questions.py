"""What users ask about one graph's expansion."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, cast

from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import thread_count
from cheeger.core.types import Label, Number, Weight
from cheeger.expansion.interval import Interval
from cheeger.expansion.results import Constant, Decision, conclude
from cheeger.expansion.search.subtrees import Workers
from cheeger.expansion.strategy import close, first_cut
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.expansion import Problem, pose


def constant(
    graph: GraphLike,
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
    client: Any = None,
) -> Constant:
    """Find the weakest cut of a graph, and prove how weak a cut can be.

    The constant is the least cost(S) / size(S) over the sets S with at most half of the total size.

    Parameters
    ----------
    graph
        A `Graph`, a path, or anything else that `as_graph` takes.
    measure
        ``"edge"``: the weight that leaves S, for each vertex. ``"conductance"``: the same for each
        unit of volume. ``"vertex"``: the neighbours outside S, for each vertex.
    terminals
        If given, only these vertices count toward a size.
    weight
        The name of the weights, or None to ignore them.
    time_limit
        Seconds, compiling apart, or None for no limit. When they run out, or on Ctrl-C, the result
        is the interval reached.
    seed, threads
        A search that ends within its limit gives the same answer on any number of threads.
    progress
        A function that is told the interval as it closes.
    client
        A Dask client, whose workers share a long exhaustive search.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.constant(nx.barbell_graph(5, 0))
    >>> result.upper, result.exact, len(result.cut)
    (Fraction(1, 5), True, 5)

    References
    ----------
    B. Mohar, Isoperimetric numbers of graphs, J. Combinatorial Theory B 47 (1989).
    """
    with Run(time_limit, progress) as run:
        graph = as_graph(graph, weight)
        return settle(
            graph, pose(graph, measure, terminals), None, seed, Workers(run, threads, client)
        )


def at_least(
    graph: GraphLike,
    threshold: Number | str,
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
    client: Any = None,
) -> Decision:
    """Prove that a graph's constant reaches a threshold, or find a cut below it.

    This is often much quicker than `constant`, whose other parameters it shares. The threshold is
    read as it is written: 0.1 is exactly one tenth, and ``"2/3"`` is two thirds.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> bool(cheeger.at_least(nx.petersen_graph(), 1))
    True
    >>> cheeger.at_least(nx.cycle_graph(10), 0.5)
    <Decision: the edge expansion is below 1/2 = 0.5>
    """
    with Run(time_limit, progress) as run:
        graph, level = as_graph(graph, weight), as_written(threshold, "the threshold")
        workers = Workers(run, threads, client)
        return cast(Decision, settle(graph, pose(graph, measure, terminals), level, seed, workers))


def settle(
    graph: Graph, problem: Problem, threshold: Fraction | None, seed: int, workers: Workers
) -> Constant:
    """Answer a problem that was posed on `graph`, within the workers' budget."""
    thread_count(workers.threads)
    interval = Interval(problem, first_cut(problem), workers.run, threshold)
    close(interval, whole_number(seed, "the seed"), workers)
    return conclude(graph, interval)


def set_expansion(
    graph: GraphLike,
    vertices: Iterable[Label],
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    weight: Weight = True,
) -> Number:
    """Return the value of one set: its cost, over the smaller of its size and that of the rest.

    Vertex expansion is not symmetric, so there the cost is over the set's own size. The value is a
    fraction where weights are integers. The parameters are those of `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.set_expansion(nx.cycle_graph(10), {0, 1, 2})
    Fraction(2, 3)
    """
    graph = as_graph(graph, weight)
    problem, side = pose(graph, measure, terminals).on(graph), graph.mask(vertices)
    if problem.by_vertex and (mass := problem.mass(side)) > 0:
        return problem.cost(side) / mass
    value = problem.value(problem.lighter_side(side))
    if value is None:
        counting = "vertices" if terminals is None else "terminals"
        raise InputError(f"the set must hold some of the {counting}, and leave some out")
    return value if problem.integral else float(value)
