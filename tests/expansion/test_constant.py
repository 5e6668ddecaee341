import copy
import csv
import signal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.proofs.exhaustive import Exhaustive
from cheeger.proofs.expansion import pose
from cheeger.proofs.vertex_expansion import FromEdges, reweighted
from tests import strategies
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle
from tests.strategies import graphs, problems

MEASURES = ["edge", "conductance", "vertex"]


def assert_encloses(result, graph, measure, terminals, truth):
    value = oracle.ratio(graph, result.cut, measure, terminals)
    assert result.lower <= truth <= value <= result.upper
    assert result.upper == (value if isinstance(result.upper, Fraction) else pytest.approx(value))


@pytest.mark.parametrize("measure", MEASURES)
@given(problem=problems(max_size=8))
def test_agrees_with_brute_force(measure, problem):
    graph, terminals = problem
    result = cheeger.constant(graph, measure, terminals)
    truth = oracle.constant(graph, measure, terminals)
    assert_encloses(result, graph, measure, terminals, truth)
    assert result.exact
    assert result.lower >= truth * (1 - Fraction(1, 10**9))
    assert cheeger.verify(graph, result)
    assert cheeger.set_expansion(graph, result.cut, measure, terminals) == pytest.approx(truth)


@pytest.mark.parametrize("measure", ["edge", "conductance"])
@given(graph=graphs(max_size=7, weights=[strategies.HUGE]))
def test_huge_integer_weights_stay_exact(measure, graph):
    result = cheeger.constant(graph, measure)
    assert result.lower == result.upper == oracle.constant(graph, measure)


@given(problem=problems(max_size=8), measure=st.sampled_from(MEASURES), nudge=st.integers(-1, 1))
def test_at_least_is_sharp(problem, measure, nudge):
    graph, terminals = problem
    truth = oracle.constant(graph, measure, terminals)
    threshold = truth + nudge * Fraction(1, 10**30)
    result = cheeger.at_least(graph, threshold, measure, terminals)
    assert result.holds is (nudge <= 0)
    assert_encloses(result, graph, measure, terminals, truth)
    assert cheeger.verify(graph, result)


@given(problem=problems(max_size=8), measure=st.sampled_from(MEASURES), reports=st.integers(0, 3))
def test_stopped_at_any_point_it_encloses_the_truth(problem, measure, reports):
    graph, terminals = problem
    seen = []

    def stop(progress):
        seen.append(progress)
        if len(seen) == reports:
            signal.raise_signal(signal.SIGINT)

    limit = None if reports else 0
    result = cheeger.constant(graph, measure, terminals, progress=stop, time_limit=limit)
    truth = oracle.constant(graph, measure, terminals)
    assert_encloses(result, graph, measure, terminals, truth)
    assert all(progress.lower <= truth <= progress.upper for progress in seen)
    assert result.interrupted is (0 < reports <= len(seen))


@pytest.mark.parametrize(
    ("graph", "measure", "value"),
    [
        (nx.complete_graph(2), "edge", 1),
        (nx.complete_graph(41), "edge", 21),
        (nx.complete_graph(80), "conductance", Fraction(40, 79)),
        (nx.complete_graph(30), "vertex", 1),
        (nx.cycle_graph(101), "edge", Fraction(2, 50)),
        (nx.cycle_graph(70), "vertex", Fraction(2, 35)),
        (nx.path_graph(90), "edge", Fraction(1, 45)),
        (nx.path_graph(90), "conductance", Fraction(1, 89)),
        (nx.hypercube_graph(5), "edge", 1),
        (nx.hypercube_graph(6), "conductance", Fraction(1, 6)),
        (nx.hypercube_graph(5), "vertex", Fraction(10, 16)),  # Harper's theorem
        (nx.petersen_graph(), "edge", 1),
        (nx.petersen_graph(), "conductance", Fraction(1, 3)),
        (nx.petersen_graph(), "vertex", Fraction(4, 5)),
        (nx.complete_bipartite_graph(12, 12), "edge", 6),
        (nx.grid_2d_graph(8, 10), "edge", Fraction(8, 40)),
    ],
)
def test_closed_forms(graph, measure, value):
    result = cheeger.constant(graph, measure, time_limit=30)
    assert result.lower == result.upper == value


@pytest.mark.parametrize("weight", [0.1, 10**18 + 1, 1e-200])
def test_uniform_weights_scale_the_constant(weight):
    graph = nx.complete_graph(40)
    nx.set_edge_attributes(graph, weight, "weight")
    result = cheeger.constant(graph, time_limit=30)
    assert result.exact
    assert result.upper == pytest.approx(20 * weight, rel=1e-12, abs=0)


@pytest.mark.parametrize("measure", MEASURES)
def test_an_isolated_vertex_gives_zero(measure):
    graph = nx.complete_graph(3)
    graph.add_node("alone")
    result = cheeger.constant(graph, measure)
    assert (result.upper, result.exact, result.cut) == (0, True, {"alone"})
    assert cheeger.constant(nx.empty_graph(2), measure).upper == 0


def test_a_component_without_terminals_plays_no_part():
    graph = nx.disjoint_union(nx.cycle_graph(6), nx.path_graph(3))
    assert cheeger.constant(graph, terminals=[0, 1, 3, 4]).upper == 1
    assert cheeger.constant(graph, terminals=[0, 7]).upper == 0


def test_a_threshold_is_read_as_written():
    assert cheeger.at_least(nx.path_graph(20), 0.1).holds is True  # the float 0.1 exceeds 1/10
    assert cheeger.at_least(nx.path_graph(20), "11/100").holds is False


def test_an_open_question_has_no_truth_value():
    result = cheeger.at_least(nx.random_regular_graph(8, 60, seed=0), 2, time_limit=0)
    assert result.holds is None
    with pytest.raises(cheeger.UndecidedError):
        bool(result)


def test_row_order_and_threads_change_nothing():
    graph = nx.random_regular_graph(7, 56, seed=3)
    edges = [edge[::-1] for edge in graph.edges]
    np.random.default_rng(0).shuffle(edges)
    first = cheeger.constant(graph, threads=1, time_limit=None)
    second = cheeger.constant(nx.Graph(edges), threads=3, time_limit=None)
    assert first.to_dict() == second.to_dict()


def test_the_callers_graph_is_unchanged():
    graph = nx.karate_club_graph()
    before = copy.deepcopy(graph)
    assert cheeger.constant(graph, weight=None).upper == Fraction(10, 17)
    assert nx.utils.graphs_equal(graph, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: cheeger.constant(nx.empty_graph(1)), "1 vertex, and a cut needs at least two"),
        (lambda g: cheeger.constant(g, "volume"), "one of edge, conductance, vertex"),
        (lambda g: cheeger.constant(g, terminals=[0]), "at least two"),
        (lambda g: cheeger.constant(g, terminals=[0, "x"]), "no vertex 'x'"),
        (lambda g: cheeger.constant(g, time_limit=-1), "time limit"),
        (lambda g: cheeger.constant(g, threads=0), "threads"),
        (lambda g: cheeger.at_least(g, float("nan")), "threshold"),
        (lambda g: cheeger.set_expansion(g, []), "some of the vertices"),
        (lambda g: cheeger.set_expansion(g, g), "some of the vertices"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(cheeger.InputError, match=message):
        call(nx.petersen_graph())


def test_vertex_expansion_of_a_large_graph_finds_what_hangs_from_one_vertex():
    graph = nx.random_regular_graph(4, 2100, seed=0)
    graph.add_edges_from((7, 3000 + leaf) for leaf in range(25))
    result = cheeger.constant(graph, "vertex", time_limit=0)
    assert 0 < result.lower <= result.upper == Fraction(1, 25)
    assert cheeger.verify(graph, result)


@given(problem=problems(max_size=7, connected=True))
def test_the_bound_on_vertices_from_edges_holds(problem):
    graph, terminals = problem
    posed = pose(cheeger.as_graph(graph), "vertex", terminals)
    edges = oracle.constant(reweighted(posed).graph.to_networkx(), "edge", terminals)
    assert (
        0
        < checked(FromEdges(Exhaustive(edges)), posed)
        <= oracle.constant(graph, "vertex", terminals)
    )


def test_a_long_search_climbs_a_ladder_of_true_bounds(monkeypatch):
    monkeypatch.setattr("cheeger.expansion.exact._LESSER_FROM", 0)
    graph, seen = nx.random_regular_graph(6, 56, seed=0), []
    result = cheeger.constant(graph, progress=seen.append, time_limit=None)
    assert any(0 < progress.lower < result.lower for progress in seen)
    assert all(progress.lower <= result.upper for progress in seen)


def test_known_graphs(data):
    with (data / "graphs" / "expansion.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["status"] == "proved"]
    for row in rows:
        graph = cheeger.read(data / "graphs" / f"{row['graph']}.txt.gz").largest_component()
        result = cheeger.constant(graph, weight=None, time_limit=60)
        assert result.lower == result.upper == Fraction(row["edge_expansion"]), row["graph"]


def test_the_least_floats_are_weights_and_thresholds_like_any_other():
    graph = nx.cycle_graph(6)
    nx.set_edge_attributes(graph, 0.5, "weight")
    assert cheeger.at_least(graph, "1e-320").holds
    nx.set_edge_attributes(graph, 5e-324, "weight")
    assert cheeger.verify(graph, cheeger.constant(graph))
