from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import cheeger
from cheeger import constant, read
from cheeger.core.run import Run
from cheeger.expansion.approximation.cores import hub_core, trimmed_core
from cheeger.expansion.approximation.routing_search import try_core
from cheeger.expansion.approximation.schedule import Approximation
from cheeger.expansion.interval import Interval
from cheeger.proofs.expansion import ExpansionProblem, pose
from cheeger.proofs.measures import Measure
from tests.expansion.checking import checked
from tests.expansion.test_certificates import EXTREME, cases, problem_on


def started(problem, threshold=None, run=None):
    run, first = run or Run(), np.arange(len(problem.masses)) == problem.counted.argmax()
    interval = Interval(problem, first, run, threshold)
    Approximation(interval).start()
    return interval


def narrowed(problem, threshold=None, rounds=None, threads=None):
    interval = started(problem, threshold, Run(threads=threads))
    Approximation(interval).run(rounds)
    if interval.certificate is not None:
        assert checked(interval.certificate, problem) == interval.lower
    return interval


def grid(*sides):
    return nx.convert_node_labels_to_integers(nx.grid_graph(sides))


def whiskered(weight=1):
    """An expander with no hub, from which a ring of 9 hangs by two edges."""
    graph = nx.random_regular_graph(6, 400, seed=1)
    nx.add_cycle(graph, range(400, 409))
    graph.add_weighted_edges_from([(0, 400, weight), (1, 404, 1)])
    return graph


@given(cases())
def test_the_interval_is_positive_and_encloses_the_constant(case):
    problem, truth, _ = case
    assert 0 < started(problem).lower <= truth
    interval = narrowed(problem, rounds=1)
    assert interval.lower <= truth <= interval.upper
    assert interval.upper <= 2 * interval.lower


@given(cases([EXTREME]))
def test_extreme_weights_do_no_harm(case):
    problem, truth, _ = case
    interval = narrowed(problem, rounds=1)
    assert interval.lower <= truth <= interval.upper


def test_an_eigensolver_that_overflows_ends_no_search():
    graph = nx.Graph([(0, 1), (1, 2), (3, 5), (4, 5)])
    graph.add_weighted_edges_from([(0, 4, 1e-299), (1, 3, 1e-298)])
    interval = narrowed(pose(cheeger.as_graph(graph), "edge"), rounds=1)
    assert interval.lower <= (Fraction(1e-299) + Fraction(1e-298)) / 3 <= interval.upper


@pytest.mark.parametrize("weight", [1, 0.37])
@pytest.mark.parametrize("measure", ["edge", "conductance"])
def test_a_small_set_costs_no_factor_of_two(weight, measure):
    interval = narrowed(problem_on(whiskered(weight), measure))
    assert interval.settled
    assert np.flatnonzero(interval.side).tolist() == list(range(400, 409))


def test_a_threshold_is_proved_or_refuted():
    problem = problem_on(grid(12, 12))
    assert narrowed(problem, Fraction(1, 7)).lower >= Fraction(1, 7)
    assert narrowed(problem, Fraction(1, 5)).upper < Fraction(1, 5)


def test_it_stops_by_itself():
    interval = narrowed(problem_on(nx.random_regular_graph(12, 50, seed=2)))
    assert interval.lower < interval.upper < 1.5 * interval.lower


def test_threads_do_not_change_the_answer():
    problem = problem_on(nx.random_regular_graph(4, 600, seed=2))
    one, two = (narrowed(problem, threads=threads, rounds=2) for threads in (1, 2))
    assert not one.settled
    assert (one.lower, one.side.tolist()) == (two.lower, two.side.tolist())


def test_a_spent_budget_still_gives_a_first_bound():
    interval = started(problem_on(grid(9, 9)), run=Run(0))
    lower = interval.lower
    Approximation(interval).run()
    assert interval.lower == lower > 0


def test_a_large_graph_starts_no_step_once_the_time_is_spent(monkeypatch):
    monkeypatch.setattr("cheeger.expansion.approximation.schedule._SMALL", 0)
    result = constant(grid(50, 50), time_limit=0)
    assert result.timed_out
    assert (result.argument, result.lower) == ("connectivity", Fraction(1, 1250))


@pytest.mark.parametrize(
    ("graph", "choose", "share"),
    [
        (nx.barabasi_albert_graph(1500, 9, seed=0), lambda at: hub_core(at, 0.3), 1),
        (whiskered(), lambda at: trimmed_core(at, np.arange(414) > 300, 1.3), 1),
    ],
)
def test_each_kind_of_core_proves_its_share(graph, choose, share):
    nx.add_path(graph, [5, *range(len(graph), len(graph) + 5)])
    interval = started(problem_on(graph))
    interval.proof = None
    try_core(interval, choose(interval), 10**7, np.random.default_rng(0))
    assert interval.certificate.kind == "draining"
    assert interval.lower >= share * interval.upper


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("facebook_combined", "7/206"),
        ("as-22july06", "52/661"),
        ("BlogCatalog", "1"),
        ("celegansneural", "1"),
        ("email", "1/2"),
        ("astro-ph", "1/13"),
    ],
)
def test_real_networks_are_settled(data, name, expected):
    graph = read(data / "graphs" / f"{name}.txt.gz", weight=None).largest_component()
    interval = narrowed(ExpansionProblem(graph, Measure.EDGE, np.ones(graph.n_vertices, np.bool_)))
    assert interval.lower == interval.upper == Fraction(expected)
