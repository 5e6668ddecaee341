"""Finding a minimum bisection."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from cheeger.core.adjacency import breadth_first_order
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.rounding import as_written, decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.types import Label, Mask, Number, Weight
from cheeger.cuts.subset_sum import ALL_TRIED, most_even_split
from cheeger.expansion.bisections.result import Bisection, stated_ends
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.expansion.results import masses_of
from cheeger.expansion.start import Start, take_start
from cheeger.expansion.strategy import narrow
from cheeger.io.masses import MassesLike
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.bisection import BisectionProblem


def bisection(
    graph: GraphLike,
    imbalance: Number | str = 0,
    terminals: Iterable[Label] | None = None,
    *,
    masses: MassesLike = None,
    start: Start = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
    client: Any = None,
) -> Bisection:
    """Split a graph in two halves by cutting the least weight, and prove how little that can be.

    The other parameters are those of `constant`.

    Parameters
    ----------
    imbalance
        Neither side may have over (1 + imbalance)·⌈total / 2⌉ of the vertices, terminals or mass,
        and each must have some. The half is rounded up only if all masses are integers.

    Raises
    ------
    InputError
        If no split of the masses is found that meets the balance. It names one that can be met.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.bisection(nx.petersen_graph())
    >>> result.upper, result.exact, len(result.cut)
    (Fraction(5, 1), True, 5)

    References
    ----------
    P. Sanders and C. Schulz, Distributed evolutionary graph partitioning, ALENEX (2012).
    N. Sensen, Lower bounds and exact algorithms for the graph partitioning problem using
    multicommodity flows, ESA (2001).
    """
    with Run(time_limit, progress, seed, threads, client) as run:
        question = Question.of("edge", terminals, masses=masses)
        allowed = as_written(imbalance, "the imbalance")
        return find_bisection(as_graph(graph, weight), question, allowed, run, start)


def find_bisection(
    graph: Graph, question: Question, imbalance: Fraction, run: Run, start: Start = None
) -> Bisection:
    """Do the work of `bisection`."""
    problem = BisectionProblem.of(question.pose(graph), imbalance)
    interval = Interval(problem, first_bisection(problem), run)
    take_start(interval, graph, start)
    narrow(interval)
    assert interval.certificate is not None
    lower, upper = stated_ends(problem, interval.lower, interval.upper)
    ending = circumstances(run, graph.notices)
    ending["timed_out"] &= not interval.settled
    return Bisection(
        **ending,
        fingerprint=graph.fingerprint,
        imbalance=imbalance,
        lower=lower,
        upper=upper,
        cut=frozenset(problem.graph.labels_of(interval.side)),
        sizes=(float(mass := problem.mass(interval.side)), float(problem.total_mass - mass)),
        terminals=problem.terminals_in(graph),
        masses=masses_of(problem),
        weighted=graph.weighted,
        certificate=interval.certificate,
    )


def first_bisection(problem: BisectionProblem) -> Mask:
    """Return any set that meets the balance, or say why there is none."""
    order, side = breadth_first_order(problem.csr), np.zeros_like(problem.counted)
    held = problem.masses[order].cumsum()
    side[order[: np.abs(2 * held - held[-1]).argmin() + 1]] = True
    if problem.value(problem.lighter_side(side)) is not None:
        return side
    assert problem.given is not None
    numbers = problem.given.in_lowest_terms[0][problem.counted].tolist()
    side[problem.counted] = split = most_even_split(numbers)
    side = problem.lighter_side(side)
    if problem.value(side) is not None:
        return side
    gap = abs(sum(numbers) - 2 * sum(np.array(numbers, object)[split]))
    certain = len(numbers) <= ALL_TRIED or gap <= max(1, 2 * max(numbers) - sum(numbers))
    heavier = problem.total_mass - problem.mass(side)
    sides = " and ".join(decimal_text(mass, digits=12) for mass in (problem.mass(side), heavier))
    raise InputError(
        ("the masses cannot meet" if certain else "no split of the masses was found that meets")
        + f" an imbalance of {decimal_text(problem.imbalance)}: the most even"
        + f" {'split' if certain else 'one'} is {sides}, which needs an imbalance of"
        + f" {decimal_text(heavier / problem.half_mass - 1, 'up', 2)}"
    )
