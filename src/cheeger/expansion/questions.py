"""What users ask about one graph's expansion."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

from cheeger.core.checks import is_symmetric
from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written
from cheeger.core.run import Listener, Run
from cheeger.core.types import Label, Mask, Number, Weight
from cheeger.expansion.interval import Interval
from cheeger.expansion.results import Constant, Decision, conclude
from cheeger.expansion.start import Start, take_start
from cheeger.expansion.strategy import first_cut, narrow
from cheeger.io.masses import MassesLike, masses_by_vertex
from cheeger.io.objects import GraphLike, graph_or_checks
from cheeger.io.values import vertex_set
from cheeger.proofs.expansion import ExpansionProblem, pose
from cheeger.proofs.failures import FailureProblem
from cheeger.proofs.measures import Measure


@dataclass(frozen=True, eq=False)
class Question:
    """What is asked of any graph: its constant, or whether that reaches a threshold."""

    measure: Measure = Measure.EDGE
    terminals: Iterable[Label] | None = None
    threshold: Fraction | None = None
    masses: MassesLike = None
    failures: int = 0

    @classmethod
    def of(
        cls,
        measure: str = "edge",
        terminals: Iterable[Label] | None = None,
        threshold: Number | str | None = None,
        masses: MassesLike = None,
        failures: int = 0,
    ) -> Question:
        """Return the question that a user's arguments put."""
        return cls(
            one_of(Measure, measure, "measure"),
            tuple(terminals) if isinstance(terminals, Iterator) else terminals,
            None if threshold is None else as_written(threshold, "the threshold"),
            masses,
            whole_number(failures, "the number of failures"),
        )

    def pose(self, graph: Graph, whole: bool = False) -> ExpansionProblem:
        """State the problem on one graph: if `whole`, with the components that play no part."""
        terminals = self.terminals
        if terminals is not None:
            terminals = graph.labels_of(vertex_set(graph, terminals, "terminals"))
        problem = pose(graph, self.measure, terminals, masses_by_vertex(graph, self.masses), whole)
        return FailureProblem.of(problem, self.failures)

    def interval(self, graph: Graph, run: Run, side: Mask | None = None) -> Interval:
        """Open the search on one graph, from a cut of the problem's own graph if one is known."""
        problem = self.pose(graph)
        return Interval(problem, first_cut(problem) if side is None else side, run, self.threshold)


def answer(graph: Graph, question: Question, run: Run, start: Start = None) -> Constant:
    """Return the constant, or a `Decision` if the question has a threshold."""
    interval = question.interval(graph, run)
    take_start(interval, graph, start)
    if question.failures:
        from cheeger.expansion.failures import narrow_after_failures

        narrow_after_failures(interval)
    else:
        narrow(interval)
    return conclude(graph, interval)


def constant(
    graph: GraphLike,
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    masses: MassesLike = None,
    failures: int = 0,
    start: Start = None,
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
        A `Graph`, a path, or anything else that `as_graph` takes; or a `CheckMatrix`.
    measure
        ``"edge"``: the weight that leaves S, for each vertex. ``"conductance"``: the same for each
        unit of volume. ``"vertex"``: the neighbours outside S, for each vertex.
    terminals
        If given, only these vertices count toward a size.
    masses
        What each vertex counts toward a size, in place of 1: a mapping or Series by label (0 if
        absent), an array in the input's order, or the name of an attribute of the vertices.
    failures
        Find the constant after the worst choice of so many edges has failed, each with all of its
        weight. The result names them in `failed`.
    start
        The vertices on one side of a known cut, or an earlier result for the same graph, to go on
        from. A result's cut is measured again and its certificate checked again.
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
    with Run(time_limit, progress, seed, threads, client) as run:
        return answer(
            graph_or_checks(graph, weight),
            Question.of(measure, terminals, None, masses, failures),
            run,
            start,
        )


def at_least(
    graph: GraphLike,
    threshold: Number | str,
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    masses: MassesLike = None,
    failures: int = 0,
    start: Start = None,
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
    with Run(time_limit, progress, seed, threads, client) as run:
        question = Question.of(
            measure, terminals, as_written(threshold, "the threshold"), masses, failures
        )
        return cast(Decision, answer(graph_or_checks(graph, weight), question, run, start))


def set_expansion(
    graph: GraphLike,
    vertices: Iterable[Label],
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    masses: MassesLike = None,
    weight: Weight = True,
) -> Number:
    """Return the value of one set: its cost, over the smaller of its size and that of the rest.

    Vertex expansion is not symmetric, so there the cost is over the set's own size. The value is a
    fraction unless weights or masses are floats. The parameters are those of `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.set_expansion(nx.cycle_graph(10), {0, 1, 2})
    Fraction(2, 3)
    """
    graph = graph_or_checks(graph, weight)
    problem = Question.of(measure, terminals, None, masses).pose(graph, whole=True)
    side = vertex_set(graph, vertices, "the set")
    if problem.by_vertex and (mass := problem.mass(side)) > 0:
        return problem.cost(side) / mass
    value = problem.value(problem.lighter_side(side))
    if value is not None and not is_symmetric(graph):  # the rest has another boundary
        lighter = problem.mass(problem.lighter_side(side))
        value = problem.cost(side) / lighter if lighter else None if problem.cost(side) else value
    if value is None:
        counting = "vertices" if terminals is None else "terminals"
        counting += " that have mass" * (masses is not None)
        raise InputError(f"the set must hold some of the {counting}, and leave some out")
    return value if problem.denominators else float(value)
