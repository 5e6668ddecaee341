import os
import signal
from fractions import Fraction
from itertools import count, islice

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.expansion.search import subtrees
from tests import strategies
from tests.oracles import expansion as oracle

MIXED = st.lists(
    strategies.graphs(max_size=8, weights=[strategies.UNIT] * 4 + [strategies.INTEGERS]),
    max_size=8,
)
MEASURES = st.sampled_from(["edge", "conductance", "vertex"])


def regular_graphs(how_many, n=18):
    return [nx.random_regular_graph(3 + seed % 6, n, seed) for seed in range(how_many)]


def answers(results):
    return [(result.lower, result.upper, result.cut) for result in results]


@given(MIXED, MEASURES)
def test_each_graph_gets_its_own_constant_in_order(graphs, measure):
    for graph, result in zip(graphs, cheeger.constants(graphs, measure), strict=True):
        assert result.lower == result.upper == oracle.constant(graph, measure)
        assert oracle.ratio(graph, result.cut, measure) == result.upper
        assert cheeger.verify(graph, result)


@given(MIXED, MEASURES, st.fractions(0, 3, max_denominator=12))
def test_each_decision_is_right_and_verifies(graphs, measure, threshold):
    decisions = cheeger.constants(graphs, measure, at_least=threshold)
    for graph, decision in zip(graphs, decisions, strict=True):
        truth = oracle.constant(graph, measure)
        assert decision.holds is (truth >= threshold)
        assert decision.lower <= truth <= decision.upper
        assert cheeger.verify(graph, decision)


@pytest.mark.parametrize("measure", ["edge", "conductance"])
def test_blocks_agree_with_single_searches_past_brute_force(measure):
    graphs = [nx.gnp_random_graph(14 + seed, 0.3, seed) for seed in range(24)]
    alone = [cheeger.constant(graph, measure).upper for graph in graphs]
    assert [result.lower for result in cheeger.constants(graphs, measure)] == alone


def test_an_endless_stream_is_read_only_a_little_ahead():
    sizes = count(3)
    results = cheeger.constants((nx.cycle_graph(n) for n in sizes), threads=2)
    assert [result.upper for result in islice(results, 4)] == [2, 1, 1, Fraction(2, 3)]
    assert next(sizes) < 200


def test_a_bad_graph_loses_no_other_result(tmp_path):
    path, errors = tmp_path / "graphs.g6", []
    path.write_text("C~\n\nnot a graph\n@\nCh\n")
    results = cheeger.constants(path, on_error=errors.append)
    assert [result.upper for result in results] == [2, Fraction(1, 2)]
    assert sorted("line 3" in str(error) for error in errors) == [False, True]
    assert sorted("line 4" in str(error) for error in errors) == [False, True]
    results = cheeger.constants(path)
    assert next(results).upper == 2
    with pytest.raises(cheeger.InputError, match="line 3"):
        next(results)


def test_one_graph_is_not_mistaken_for_a_stream():
    with pytest.raises(cheeger.InputError, match="see constant"):
        cheeger.constants(nx.path_graph(3))


def test_a_cluster_gives_the_same_answers_even_if_a_worker_is_killed(client):
    graphs = regular_graphs(300)
    expected = answers(cheeger.constants(graphs, threads=1))
    results = cheeger.constants(graphs, client=client)
    first = list(islice(results, 5))
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
    assert answers([*first, *results]) == expected


def test_a_cluster_shares_the_subtrees_of_one_search(client, monkeypatch):
    graph, submit, sent = nx.random_regular_graph(16, 50, 0), client.submit, []
    monkeypatch.setattr(subtrees, "_REMOTE_TASK_WORK", 5_000)
    monkeypatch.setattr(client, "submit", lambda *a, **k: sent.append(1) or submit(*a, **k))
    result = cheeger.constant(graph, client=client, time_limit=None)
    assert sent
    assert result.lower == result.upper == cheeger.constant(graph).upper


def test_a_weighted_neighbour_does_not_move_the_threshold():
    graph, neighbour = nx.from_graph6_bytes(b"MPOOK??@WsGWoGIG?"), nx.path_graph(14)
    nx.set_edge_attributes(neighbour, 0.5, "weight")
    *_, found = cheeger.constants([neighbour, neighbour, graph], at_least=5 / 7)
    assert found.lower <= Fraction(5, 7)
    assert found.holds is cheeger.at_least(graph, 5 / 7).holds is False


@settings(max_examples=25)
@given(
    graphs=st.lists(strategies.graphs(min_size=5, max_size=6), min_size=4, max_size=8),
    measure=st.sampled_from(["edge", "conductance"]),
    nudge=st.sampled_from([-1e-16, 0, 1e-16, 0.1]),
)
def test_no_answer_depends_on_the_rest_of_a_mixed_batch(graphs, measure, nudge):
    graphs = [each for graph in graphs for each in (graph, nx.Graph(list(graph.edges)) or graph)]
    graphs = [graph for graph in graphs if len(graph) > 1]
    threshold = Fraction(oracle.constant(graphs[-1], measure)) + Fraction(nudge)
    for graph, found in zip(
        graphs, cheeger.constants(graphs, measure, at_least=threshold), strict=True
    ):
        assert found.lower <= oracle.constant(graph, measure) <= found.upper
        assert found.holds is cheeger.at_least(graph, threshold, measure).holds
