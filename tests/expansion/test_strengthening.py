from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.expansion.strategy import narrow
from cheeger.expansion.strengthening.cover import Cover
from cheeger.expansion.strengthening.planner import Planner
from cheeger.proofs.spectral import Spectral
from tests.oracles import expansion as oracle
from tests.strategies import INTEGERS, UNIT, graphs


def with_edges(graph, edges):
    stronger = graph.copy()
    stronger.add_edges_from(edges)
    return stronger


@settings(max_examples=25)
@given(graph=graphs(min_size=4, max_size=8, weights=[UNIT, INTEGERS]), sixths=st.integers(1, 12))
def test_a_target_takes_the_fewest_edges(graph, sixths):
    target = Fraction(sixths, 6)
    result = cheeger.strengthen(graph, target)
    assert result.after.upper == oracle.constant(with_edges(graph, result.added))
    assert result.reached is (result.after.upper >= target)
    assert result.reached
    assert len(result.added) <= oracle.fewest_edges(graph, target) + 1
    assert not any(graph.has_edge(*edge) for edge in result.added)
    assert cheeger.verify(graph, result)


@settings(max_examples=15)
@given(graph=graphs(min_size=4, max_size=6, weights=[UNIT]), count=st.integers(0, 2))
def test_a_budget_raises_the_constant_most(graph, count):
    result = cheeger.strengthen(graph, max_edges=count)
    choices = combinations(nx.non_edges(graph), min(count, len(list(nx.non_edges(graph)))))
    assert result.after.upper == max(oracle.constant(with_edges(graph, e)) for e in choices)
    assert len(result.added) <= count
    assert result.reached is None


def test_only_allowed_pairs_and_degrees_are_used():
    graph = nx.path_graph(12)
    allowed = [(u, v) for u, v in combinations(graph, 2) if (u + v) % 2]
    result = cheeger.strengthen(graph, "2/3", allowed=allowed, max_degree=3)
    assert result.reached
    assert set(result.added) <= set(allowed)
    assert max(degree for _, degree in result.graph.to_networkx().degree) == 3


def test_a_target_out_of_reach_gives_the_best_found():
    result = cheeger.strengthen(nx.path_graph(8), 1, max_degree=2)
    assert (result.reached, result.added, result.after.upper) == (False, ((0, 7),), Fraction(1, 2))
    assert "falls short" in str(result)
    assert cheeger.strengthen(nx.path_graph(6), 100).after.upper == 3


def test_a_target_far_out_of_reach_gains_something_before_time_runs_out(monkeypatch):
    failures = []

    def slow_to_fail(cover, goal, most, swaps, run, reach=Cover.reach):
        if len(failures) == 2:
            run.cancel()  # the time for planning ends
        if not (reached := reach(cover, goal, most, swaps, run)):
            failures.append(goal)
        return reached

    monkeypatch.setattr(Cover, "reach", slow_to_fail)
    result = cheeger.strengthen(nx.path_graph(20), 1000, max_degree=3)
    assert result.after.lower >= Fraction(2, 5)  # from 1/10


def test_components_are_joined_with_real_weights_and_terminals():
    graph = nx.disjoint_union_all([nx.complete_graph(4)] * 3)
    result = cheeger.strengthen(graph, 0.1, new_weight=0.25, terminals=range(0, 12, 2))
    assert (result.reached, len(result.added)) == (True, 2)
    assert result.after.upper == 0.125


def test_a_component_with_no_terminal_is_no_cut():
    graph = nx.disjoint_union(nx.path_graph(4), nx.path_graph(2))
    result = cheeger.strengthen(graph, max_edges=1, terminals=range(4))
    assert (len(result.added), result.after.upper) == (1, 1)


def test_a_probable_bound_does_not_displace_the_proof_of_the_target(monkeypatch):
    def narrow_by_chance(interval, *arguments, **options):
        if interval.threshold is None:  # as in a large expander, where λ₂ = 2 is tested at random
            assert interval.offer_certificate(Spectral(1.99, proved=False))
        else:
            narrow(interval, *arguments, **options)

    monkeypatch.setattr("cheeger.expansion.strengthening.planner.narrow", narrow_by_chance)
    graph = nx.petersen_graph()
    result = cheeger.strengthen(graph, "1/2")
    assert (result.added, result.reached) == ((), True)
    assert cheeger.verify(graph, result)


def test_extreme_numbers_end_with_an_honest_answer():
    graph = nx.Graph([(0, 1, {"weight": 1.5}), (1, 2, {"weight": 1e17})])
    rounded = cheeger.strengthen(graph, 2**53 + 2, new_weight=2**53 + 1, time_limit=None)
    assert (rounded.added, rounded.reached) == (((0, 2),), False)
    assert cheeger.strengthen(graph, "1e300").added == ((0, 2),)
    assert cheeger.strengthen(graph, "-1e300").reached
    with pytest.raises(cheeger.InputError, match="beyond the range"):
        cheeger.strengthen(graph, "1e400")
    huge = cheeger.strengthen(nx.empty_graph(2), 10**19 + 1, new_weight=10**19 + 1)
    assert (huge.after.lower, huge.reached) == (10**19 + 1, True)


def test_a_target_that_is_met_exactly_needs_no_edge():
    result = cheeger.strengthen(nx.path_graph(6), "1/3", new_weight=0.5)
    assert (result.added, result.reached) == ((), True)


def test_verify_catches_a_changed_edge(tmp_path):
    graph = nx.cycle_graph(10)
    result = cheeger.strengthen(graph, 0.8)
    cheeger.save(result, tmp_path / "result.json")
    assert cheeger.verify(graph, tmp_path / "result.json")
    assert not cheeger.verify(graph, replace(result, added=result.added[1:]))
    assert not cheeger.verify(graph, replace(result, target=Fraction(5)))


@pytest.mark.parametrize(
    "options",
    [{}, {"max_edges": -1}, {"target": 1, "new_weight": 0}, {"target": 1, "allowed": [1, 2]}],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(cheeger.InputError):
        cheeger.strengthen(nx.path_graph(4), **options)


def proof_in_hand(planner, stronger, target, run, prove=Planner.prove):
    """State the constant with no time to narrow it further."""
    return prove(planner, stronger, target, run.share(1, 0))


@pytest.mark.parametrize(
    ("graph", "target"), [(nx.grid_2d_graph(12, 12), "1/5"), (nx.caveman_graph(14, 10), "1/20")]
)
def test_a_graph_too_large_to_search_reaches_its_target_with_a_proof(graph, target, monkeypatch):
    monkeypatch.setattr("cheeger.expansion.strengthening.planner._SWAPS", 20)
    monkeypatch.setattr(Planner, "prove", proof_in_hand)
    result = cheeger.strengthen(graph, target, time_limit=None)
    assert result.reached
    assert result.after.lower >= Fraction(target)
    assert cheeger.verify(graph, result)
