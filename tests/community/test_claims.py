"""What results say about their input and their run, and that `verify` checks what they print."""

import warnings
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.community.bounds import strategy
from cheeger.community.search.exact import best_partition
from cheeger.community.search.objective import posed
from cheeger.community.sets.search import SetSearch
from cheeger.core.result import Guarantee
from cheeger.core.run import FAILURE, Run
from cheeger.proofs import second_eigenvalue
from cheeger.proofs.modularity import ModularityProblem
from tests.oracles import community as oracle
from tests.strategies import HUGE, graphs

EXTREMES = [(1, 1e-300), (1, 5e-324), (1e150, 1e-300), (5e-324, 5e-324), (1e150, 1e150)]


@given(graphs(max_size=7, connected=True), st.sampled_from([1, 0.3, 2.5]), st.integers(0, 4))
def test_a_tiny_graph_gets_the_optimum_by_default(graph, resolution, most):
    found = cheeger.communities(graph, resolution=resolution, max_communities=most or None)
    best = oracle.best_modularity(graph, resolution, most)
    assert found.modularity == pytest.approx(best, abs=1e-12)


def test_an_optimum_that_local_moves_miss_is_found():
    edges = [(0, 4), (0, 7), (0, 2), (0, 3), (1, 4), (2, 5), (2, 3), (3, 5), (4, 7), (5, 6)]
    assert cheeger.communities(nx.Graph(edges)).modularity == pytest.approx(0.3)


@pytest.mark.parametrize("most", [None, 3])
def test_the_table_of_subsets_agrees_with_branch_and_cut(most):
    graph = cheeger.as_graph(nx.gnm_random_graph(13, 30, seed=1))
    problem = ModularityProblem(graph, max_communities=most)
    proved = cheeger.communities(graph, "fast", max_communities=most, bound=True, time_limit=None)
    assert proved.exact
    assert problem.exact_value(best_partition(*posed(problem))) == pytest.approx(proved.upper)


@given(graphs() | graphs(weights=[HUGE]) | graphs(weights=[st.floats(5e-324, 1e150)]), st.data())
def test_the_exact_modularity_has_no_rounding(graph, data):
    names = data.draw(st.lists(st.integers(0, 3), min_size=len(graph), max_size=len(graph)))
    parts, held = [{v for v in graph if names[v] == c} for c in range(4)], cheeger.as_graph(graph)
    community = np.array([names[v] for v in held.canonical_labels], np.int32)
    assert ModularityProblem(held).exact_value(community) == oracle.modularity(graph, parts)


def test_membership_follows_the_inputs_order(tmp_path):
    graph = nx.empty_graph("zaybxc")
    graph.add_edges_from(["zy", "yx", "xz", "ab", "bc", "ca", "ax"])
    found = cheeger.communities(graph)
    cheeger.save(found, tmp_path / "found.json")
    for result in (found, cheeger.load(tmp_path / "found.json")):
        assert list(result.membership) == list(result.to_dict()["membership"]) == list("zaybxc")
        assert list(result.membership.values()) == [1, 0] * 3


def test_a_series_is_matched_by_its_index():
    pd = pytest.importorskip("pandas")
    graph, names = nx.barbell_graph(3, 0), pd.Series(list("ababab"), index=[0, 3, 1, 4, 2, 5])
    for form in (names, names.to_frame(), names.groupby(names).groups.values()):
        assert cheeger.modularity(graph, form) == pytest.approx(5 / 14)
    with pytest.raises(cheeger.InputError, match="no community holds vertex 3, 4, 5"):
        cheeger.modularity(graph, names.where(names == "a"))
    with pytest.raises(cheeger.InputError, match="around"):
        cheeger.small_set(graph, around=pd.Series([1, 2], index=[4, 5]))


def test_values_beside_vertices_are_refused():
    graph = nx.barbell_graph(3, 0)
    with pytest.raises(cheeger.InputError, match="values would be lost"):
        cheeger.modularity(graph, [{0: 0.5, 1: 1, 2: 1}, {3: 1, 4: 1, 5: 1}])
    with pytest.raises(cheeger.InputError, match="values would be lost"):
        cheeger.small_set(graph, around={0: 2.5})


@pytest.mark.parametrize("ask", [cheeger.communities, cheeger.small_set, cheeger.modularity_gap])
def test_a_result_shows_its_notices_and_that_time_ran_out(ask):
    graph = cheeger.as_graph(nx.ring_of_cliques(9, 12)).noting("Something was merged.")
    hurried, whole = ask(graph, time_limit=0), ask(graph, time_limit=None)
    assert (hurried.timed_out, whole.timed_out) == (True, False)
    assert ("Time ran out" in str(hurried), "Time ran out" in str(whole)) == (True, False)
    assert "Something was merged." in str(whole)
    assert cheeger.verify(graph, hurried)


def test_the_randomised_tests_of_all_components_share_one_chance(monkeypatch):
    spent, share = [], Run.failure_share
    monkeypatch.setattr(Run, "failure_share", lambda run: spent.append(share(run)) or spent[-1])
    monkeypatch.setattr(second_eigenvalue, "_by_factoring", lambda *_: 0.0)
    monkeypatch.setattr(strategy, "_TINY", 0)
    for stage in ("_ascent", "_semidefinite", "_branching"):
        monkeypatch.setattr(strategy._BlockSearch, stage, lambda _: None)
    graph = nx.disjoint_union_all(nx.random_regular_graph(8, 40, seed) for seed in range(20))
    found = cheeger.communities(graph, "fast", 3, bound=True, time_limit=None)
    assert found.guarantee is Guarantee.PROBABLE
    assert len(spent) >= 20
    assert sum(spent) < FAILURE
    assert cheeger.verify(graph, found)
    assert not cheeger.verify(graph, replace(found, guarantee=Guarantee.PROVED))


@pytest.mark.parametrize(("heavy", "light"), EXTREMES)
@pytest.mark.parametrize("size", [3, 9])
def test_any_accepted_weights_give_results_that_verify(heavy, light, size):
    graph = nx.barbell_graph(size, 0)
    for u, v in graph.edges:
        graph[u][v]["weight"] = heavy if v < size else light
    with warnings.catch_warnings(action="error"):
        found = cheeger.communities(graph, bound=True), cheeger.modularity_gap(graph)
        for result in (*found, cheeger.small_set(graph), cheeger.small_set(graph, 2, around=size)):
            assert cheeger.verify(graph, result)
        assert cheeger.threshold_rank(graph, 0.7) == 2
    assert found[0].modularity == pytest.approx(oracle.modularity(graph, found[0].communities))
    assert found[0].modularity > 0.3 or heavy != light


def test_a_wrong_enumeration_does_not_confirm_itself(monkeypatch):
    graph = nx.barbell_graph(4, 0)
    monkeypatch.setattr(SetSearch, "try_every_set", lambda _: None)
    monkeypatch.setattr(SetSearch, "walk_anywhere", lambda _: None)
    found = cheeger.small_set(graph)
    assert (found.conductance, float(found.lower)) == (1, pytest.approx(1 / 13))
    assert not cheeger.verify(graph, replace(found, lower=found.conductance))


def test_editing_what_a_partition_claims_fails_its_audit():
    graph = nx.ring_of_cliques(4, 3)
    found = cheeger.communities(graph, resolution=1.5, max_communities=2, bound=True)
    assert cheeger.verify(graph, found).statement == (
        "The partition has 2 communities of modularity 0.125 (without weights, at resolution "
        "3/2 = 1.5), and no partition into at most 2 is better (proved)."
    )
    first, second = found.communities
    for change in (
        {"resolution": Fraction(1)},
        {"max_communities": None},
        {"max_communities": 3},
        {"weighted": True},
        {"guarantee": Guarantee.MEASURED},
        {"modularity": np.inf},
        {"communities": [first | {str(min(first))}, second]},
    ):
        assert not cheeger.verify(graph, replace(found, **change)), change
    plain = cheeger.communities(graph)
    assert not cheeger.verify(graph, replace(plain, communities=[*plain.communities, frozenset()]))


def test_editing_what_a_small_set_claims_fails_its_audit():
    graph = nx.lollipop_graph(5, 4)
    found = cheeger.small_set(graph, 2, around=0)
    assert cheeger.verify(graph, found).statement == (
        "The set has 2 vertices of conductance 3/4 = 0.75 (without weights), and no set of at "
        "most 2 vertices that holds 0 has a lower one (proved)."
    )
    for change in (
        {"around": None},
        {"around": frozenset({8})},
        {"max_size": 3},
        {"max_size": 1},
        {"weighted": True},
        {"vertices": found.vertices | {"0"}},
        {"conductance": Fraction(1, 2)},
        {"certificate": None},
    ):
        assert not cheeger.verify(graph, replace(found, **change)), change


def test_editing_what_a_verdict_claims_fails_its_audit():
    graph = nx.barbell_graph(5, 0)
    gap = cheeger.modularity_gap(graph)
    assert cheeger.verify(graph, gap).statement.startswith("The verdict is between: without")
    for change in (
        {"epsilon": Fraction(3, 5)},
        {"lower": gap.lower + 0.01},
        {"split_modularity": gap.split_modularity - 0.01},
        {"side": frozenset({0})},
        {"partition": replace(gap.partition, weighted=True)},
        {"partition": cheeger.communities(graph, max_communities=2, bound=True)},
    ):
        assert not cheeger.verify(graph, replace(gap, **change)), change
