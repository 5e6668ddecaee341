import pickle
import signal
from fractions import Fraction
from itertools import chain, repeat

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.community.search import ensemble, leiden, local_moving, regions
from cheeger.community.search.objective import posed
from cheeger.core.adjacency import components
from cheeger.core.run import Run
from cheeger.cuts import contraction
from cheeger.cuts.coarsening import renumber
from cheeger.proofs.modularity import ModularityProblem
from tests.oracles import community as oracle
from tests.strategies import graphs


@given(
    graphs(max_size=14),
    st.sampled_from(["fast", "default"]),
    st.sampled_from([0, 0.3, 1, 2.5]),
    st.sampled_from([None, None, 1, 2, 3]),
)
def test_the_result_is_a_partition_with_the_stated_modularity(graph, effort, resolution, most):
    found = cheeger.communities(graph, effort, resolution, max_communities=most)
    assert nx.community.is_partition(graph, found.communities)
    assert found.modularity == pytest.approx(
        oracle.modularity(graph, found.communities, resolution)
    )
    assert sorted(map(len, found.communities), reverse=True) == list(map(len, found.communities))
    assert all(v in found.communities[place] for v, place in found.membership.items())
    assert found.upper is None
    assert not found.exact
    if most is None:
        assert all(nx.is_connected(graph.subgraph(part)) for part in found.communities)
    else:
        assert found.n_communities <= most


@given(graphs(), st.data(), st.sampled_from([0.5, 1, 2]))
def test_modularity_agrees_with_networkx_in_every_form(graph, data, resolution):
    graph.add_edge(0, 1, weight=1)
    names = data.draw(st.lists(st.sampled_from("abc"), min_size=len(graph), max_size=len(graph)))
    parts = [{v for v in graph if names[v] == name} for name in set(names)]
    expected = nx.community.modularity(graph, parts, resolution=resolution)
    for form in (parts, iter(map(iter, parts)), dict(enumerate(names)), names, np.array(names)):
        assert cheeger.modularity(graph, form, resolution) == pytest.approx(expected, abs=1e-12)


def test_modularity_takes_the_partitions_of_other_tools():
    igraph = pytest.importorskip("igraph")
    graph = igraph.Graph.Famous("Zachary")
    clustering = graph.community_fastgreedy().as_clustering()
    assert cheeger.modularity(graph, clustering) == pytest.approx(clustering.modularity)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([{"a", "b"}, {"b", "c"}], "vertex b is in more than one"),
        ([{"a"}, {"b"}], "no community holds vertex c"),
        ([{"a", "b"}, {"c", "z"}], "no vertex 'z'"),
        ({"a": 0, "b": 0}, "no community holds vertex c"),
        ([0, 1], "each of 3 vertices, not 2"),
        (7, "sets of vertices"),
    ],
)
def test_a_faulty_partition_is_refused_by_name(parts, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.modularity(nx.path_graph("abc"), parts)


@pytest.mark.parametrize(
    "option",
    [{"effort": "slow"}, {"resolution": -1}, {"resolution": np.nan}, {"max_communities": 0}],
)
def test_bad_options_are_refused(option):
    with pytest.raises(cheeger.InputError, match=next(iter(option))):
        cheeger.communities(nx.path_graph(3), **option)


def test_karate_says_whether_weights_counted():
    weighted, plain = (cheeger.communities(nx.karate_club_graph(), weight=w) for w in (True, None))
    assert (round(weighted.modularity, 4), round(plain.modularity, 4)) == (0.4449, 0.4198)
    assert "with weights" in str(weighted)
    assert "without weights" in str(plain)


@pytest.mark.parametrize("graph", [nx.empty_graph(2), nx.Graph([(0, 1, {"weight": 0})])])
def test_without_edges_every_vertex_is_alone(graph):
    found = cheeger.communities(graph, bound=True)
    assert (found.communities, found.modularity, found.exact) == ([{0}, {1}], 0, True)
    assert cheeger.verify(graph, found)


def test_a_loop_counts_twice_in_a_degree():
    assert cheeger.modularity(nx.Graph([(0, 0), (0, 1)]), [{0}, {1}]) == pytest.approx(-0.125)


def test_ties_do_not_keep_vertices_moving():
    graph = nx.graph_atlas(674)
    found = cheeger.communities(graph, time_limit=None)
    assert found.modularity == pytest.approx(oracle.best_modularity(graph))


def test_the_order_of_vertices_changes_nothing():
    other = nx.Graph([(3, 2), (1, 2), (0, 3), (1, 0)])
    for seed in range(5):
        first, second = (cheeger.communities(g, seed=seed) for g in (nx.cycle_graph(4), other))
        assert first.communities == second.communities


@pytest.mark.parametrize("shared", [2000, 10**9])
@pytest.mark.parametrize("most", [None, 4])
def test_the_thread_count_changes_nothing(monkeypatch, shared, most):
    for module in (local_moving, leiden, ensemble):
        monkeypatch.setattr(module, "SHARED", shared)
    monkeypatch.setattr(contraction, "_ENTRIES_PER_THREAD", 500)
    monkeypatch.setattr(ensemble, "_THREADED", 500)
    monkeypatch.setattr(contraction, "_WAVE", 4000)
    monkeypatch.setattr(leiden, "_LARGEST_KEPT", 4000)
    graph = nx.powerlaw_cluster_graph(1500, 4, 0.4, seed=1)
    nx.set_edge_attributes(graph, {(u, v): 1 + u * v % 7 / 10 for u, v in graph.edges}, "weight")
    graph = cheeger.as_graph(graph)
    one, three = (cheeger.communities(graph, max_communities=most, threads=t) for t in (1, 3))
    assert (one.communities, one.modularity) == (three.communities, three.modularity)
    assert one.modularity > 0.3
    assert cheeger.verify(graph, three)


def test_spare_threads_change_nothing_where_a_few_partitions_agree(monkeypatch):
    monkeypatch.setattr(ensemble, "_THREADED", 500)
    graph = cheeger.as_graph(nx.ring_of_cliques(100, 4))
    one, four = (cheeger.communities(graph, threads=t) for t in (1, 4))
    assert one.communities == four.communities


def test_planted_communities_are_recovered():
    graph = nx.planted_partition_graph(8, 40, 0.4, 0.01, seed=2)
    expected = set(map(frozenset, graph.graph["partition"]))
    assert set(cheeger.communities(graph, "fast").communities) == expected


def test_a_limit_packs_whole_cliques_evenly():
    found = cheeger.communities(nx.caveman_graph(12, 4), max_communities=3)
    assert found.modularity == pytest.approx(2 / 3)


@given(graphs(max_size=12, connected=True), st.integers(0, 99))
def test_each_region_keeps_the_better_of_two_partitions(graph, seed):
    problem, rng = ModularityProblem(cheeger.as_graph(graph)), np.random.default_rng(seed)
    level, objective = posed(problem)
    old, new = rng.integers(5, size=(2, len(graph)), dtype=np.int32)
    renumber(old)
    region = regions.random_regions(level, old, rng)
    apart = regions.separated(level, region)
    new = components(apart.csr, new)[1]
    mixed = regions.better_by_region(apart, region, old, new, objective)
    gains = (
        problem.exact_value(np.where(region == number, new + 5, old)) - problem.exact_value(old)
        for number in set(region)
    )
    expected = problem.exact_value(old) + sum(max(gain, 0) for gain in gains)
    assert problem.exact_value(mixed) == pytest.approx(expected, abs=1e-12)


def test_best_improves_on_default_and_answers_ctrl_c():
    graph, steps = cheeger.as_graph(nx.random_regular_graph(4, 200, seed=1)), []

    def progress(step):
        steps.append(step)
        if len(steps) == 5:
            signal.raise_signal(signal.SIGINT)

    best = cheeger.communities(graph, "best", time_limit=None, progress=progress)
    assert best.interrupted
    assert best.modularity > cheeger.communities(graph).modularity


def test_best_ends_without_a_time_limit():
    found = cheeger.communities(nx.barbell_graph(8, 0), "best", time_limit=None)
    assert found.modularity == pytest.approx(Fraction(56, 57) - Fraction(1, 2))


def test_no_time_still_gives_a_valid_answer():
    graph = nx.les_miserables_graph()
    assert cheeger.verify(graph, cheeger.communities(graph, bound=True, time_limit=0))


@pytest.mark.parametrize("most", [None, 3])
def test_time_may_run_out_at_any_step(monkeypatch, most):
    monkeypatch.setattr(contraction, "_ENTRIES_PER_THREAD", 200)
    monkeypatch.setattr(contraction, "_WAVE", 500)
    monkeypatch.setattr(leiden, "_LARGEST_KEPT", 500)
    for module in (local_moving, leiden):
        monkeypatch.setattr(module, "SHARED", 300)
    original = nx.powerlaw_cluster_graph(300, 3, 0.4, seed=1)
    graph, values = cheeger.as_graph(original), set()
    for steps in [*range(40), *range(40, 300, 13)]:
        answers = chain(repeat(False, steps), repeat(True))
        monkeypatch.setattr(
            Run,
            "expired",
            property(lambda run, answers=answers: run.remaining < np.inf and next(answers)),
        )
        found = cheeger.communities(graph, max_communities=most, threads=1)
        assert found.n_communities <= (most or 300)
        assert found.modularity == pytest.approx(
            nx.community.modularity(original, found.communities)
        )
        values.add(found.modularity)
    assert len(values) > 3


def test_a_result_can_be_pickled_and_drawn():
    found = cheeger.communities(nx.ring_of_cliques(4, 4))
    assert pickle.loads(pickle.dumps(found)).communities == found.communities
    assert [bar.get_height() for bar in found.plot().patches] == [4] * 4
