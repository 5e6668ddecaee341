"""Directed and bipartite modularity and the Potts model, with and without constraints."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.community.search import leiden, local_moving
from tests.oracles import community as oracle

WEIGHTS = [st.just(1), st.integers(1, 5), st.floats(0.1, 3), st.fractions(1, 3, max_denominator=4)]


@st.composite
def questions(draw, min_size=1, max_size=6):
    """A graph of any kind, and the terms of an objective on it."""
    n, weights = draw(st.integers(min_size, max_size)), draw(st.sampled_from(WEIGHTS))
    kind = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiDiGraph, "bipartite"]))
    graph = nx.empty_graph(n, nx.Graph if kind == "bipartite" else kind)
    terms = {
        "objective": draw(st.sampled_from(["modularity", "cpm"])),
        "resolution": draw(st.sampled_from([0, 0.2, 0.5, 1, 2])),
        "bipartite": set(range(0, n, 2)) if kind == "bipartite" else None,
    }
    end = st.integers(0, n - 1)
    for u, v in draw(st.lists(st.tuples(end, end), max_size=3 * n)):
        if kind != "bipartite" or (u + v) % 2:
            graph.add_edge(u, v, weight=draw(weights))
    return graph, terms


@st.composite
def limits_on(draw, n):
    names = ["n_communities", "max_communities", "min_size", "max_size"]
    limits = {name: draw(st.integers(1, n + 1)) for name in draw(st.sets(st.sampled_from(names)))}
    fixed = st.dictionaries(st.integers(0, n - 1), st.sampled_from("abc"), max_size=5)
    return limits | {"fixed": draw(st.none() | fixed)}


@given(questions(), st.data(), st.sampled_from(["fast", "default"]))
def test_the_optimum_lies_between_the_partition_and_the_bound(question, data, effort):
    graph, terms = question
    limits = data.draw(st.just({}) | limits_on(len(graph)))
    if (best := oracle.best_quality(graph, terms, limits)) is None:
        with pytest.raises(cheeger.InputError, match=r"contradicts|no partition of"):
            cheeger.communities(graph, effort, **terms, **limits)
        return
    found = cheeger.communities(graph, effort, **terms, **limits, bound=True, time_limit=None)
    value = oracle.quality(graph, found.communities, **terms)
    assert oracle.keeps(found.communities, **limits)
    assert found.quality == pytest.approx(value, abs=1e-12)
    assert value <= best <= found.upper
    assert effort == "fast" or value == pytest.approx(best, abs=1e-12)
    assert cheeger.verify(graph, found)


@given(questions(15, 40), st.data(), st.sampled_from(["fast", "default"]), st.sampled_from([0, 9]))
def test_limits_that_some_partition_keeps_are_kept(question, data, effort, time_limit):
    (graph, terms), n = question, len(question[0])
    names = data.draw(st.lists(st.integers(0, 5), min_size=n, max_size=n))
    sizes = np.unique(names, return_counts=True)[1].tolist()
    tight = {
        "n_communities": len(sizes),
        "max_communities": len(sizes),
        "min_size": min(sizes),
        "max_size": max(sizes),
        "fixed": {v: names[v] for v in data.draw(st.sets(st.integers(0, n - 1)))},
    }
    limits = {name: tight[name] for name in data.draw(st.sets(st.sampled_from(sorted(tight))))}
    initial = data.draw(st.sampled_from([None, names, [0] * n, {}]))
    found = cheeger.communities(
        graph, effort, **terms, **limits, initial=initial, time_limit=time_limit
    )
    assert nx.community.is_partition(graph, found.communities)
    assert oracle.keeps(found.communities, **limits)
    assert found.quality == pytest.approx(oracle.quality(graph, found.communities, **terms))
    if initial is names:
        assert found.quality >= cheeger.modularity(graph, names, **terms) - 1e-9


@given(questions(2, 8), st.data())
def test_values_agree_with_networkx_and_leidenalg(question, data):
    igraph, leidenalg = pytest.importorskip("igraph"), pytest.importorskip("leidenalg")
    graph, gamma = question[0], question[1]["resolution"]
    graph.add_edge(0, 1, weight=1)
    names = data.draw(st.lists(st.integers(0, 1), min_size=len(graph), max_size=len(graph)))
    parts = [{v for v in graph if names[v] == name} for name in set(names)]
    for weight in ("weight", None):
        expected = nx.community.modularity(graph, parts, weight, gamma)
        assert cheeger.modularity(graph, names, gamma, weight=weight) == pytest.approx(expected)
    peer = leidenalg.CPMVertexPartition(
        igraph.Graph(len(graph), list(graph.edges()), graph.is_directed()),
        names,
        [float(weight) for *_, weight in graph.edges(data="weight")],
        resolution_parameter=gamma,
        correct_self_loops=False,
    )
    assert cheeger.modularity(graph, names, gamma, objective="cpm") == pytest.approx(peer.quality())


@pytest.fixture
def arcs():
    return nx.DiGraph(["ab", "ba", "bc", "ca", "cx", "xy", "yz", "zx", "zy", "az"])


def test_directions_count_if_the_input_declares_them_or_the_user_does(arcs, tmp_path):
    parts, order = [set("abc"), set("xyz")], list(arcs)
    directed, plain = (nx.community.modularity(g, parts) for g in (arcs, nx.Graph(arcs)))
    nx.write_graphml(arcs, tmp_path / "arcs.graphml")
    nx.write_edgelist(arcs, tmp_path / "arcs.txt", data=False)
    assert cheeger.modularity(tmp_path / "arcs.graphml", parts) == pytest.approx(directed)
    assert cheeger.modularity(arcs, parts, directed=False) == pytest.approx(plain)
    for silent in (tmp_path / "arcs.txt", nx.to_scipy_sparse_array(arcs)):
        labels = order if hasattr(silent, "shape") else cheeger.read(silent).labels
        names = [v in "abc" for v in labels]
        assert cheeger.modularity(silent, names) == pytest.approx(plain)
        assert cheeger.modularity(silent, names, directed=True) == pytest.approx(directed)
    assert cheeger.modularity(nx.Graph(arcs), parts, directed=True) == pytest.approx(plain)


def test_directions_follow_the_options_of_reading(tmp_path):
    (tmp_path / "arcs.txt").write_text("p q 2\na b 3\nb a 1\nb c 2\nc d 0.5\nc a 2\nd a 2\n")
    graph = cheeger.read(tmp_path / "arcs.txt", min_weight=1).largest_component()
    expected = nx.DiGraph()
    expected.add_weighted_edges_from(zip("abbcd", "bacaa", [3, 1, 2, 2, 2], strict=True))
    parts = [set("ab"), set("cd")]
    for weight in ("weight", None):
        value = cheeger.modularity(graph, parts, directed=True, weight=weight)
        assert value == pytest.approx(nx.community.modularity(expected, parts, weight))


def test_a_mixed_graph_has_its_edges_both_ways(tmp_path):
    (tmp_path / "mixed.net").write_text("*Vertices 4\n*Arcs\n1 2\n2 3\n*Edges\n3 4\n1 3\n")
    expected, parts = nx.DiGraph(["12", "23", "34", "43", "13", "31"]), [set("12"), set("34")]
    value = cheeger.modularity(tmp_path / "mixed.net", parts)
    assert value == pytest.approx(nx.community.modularity(expected, parts))


def test_a_directed_result_is_checked_against_the_directions(arcs, tmp_path):
    cheeger.save(cheeger.communities(arcs, bound=True), tmp_path / "found.json")
    found, turned = cheeger.load(tmp_path / "found.json"), arcs.copy()
    turned.remove_edge("a", "z")
    turned.add_edge("z", "a")
    assert cheeger.as_graph(turned).fingerprint == cheeger.as_graph(nx.Graph(arcs)).fingerprint
    assert "directed modularity" in cheeger.verify(arcs, found).statement
    assert [bool(cheeger.verify(g, found)) for g in (arcs, turned, nx.Graph(arcs))] == [1, 0, 0]
    assert not found.notices
    assert "Dropped the directions" in str(cheeger.communities(arcs, directed=False))


def test_a_sparsifier_does_not_inherit_the_arcs():
    sparse = cheeger.sparsify(nx.complete_graph(12, nx.DiGraph), edges=30).graph
    assert not cheeger.communities(sparse).directed


def test_editing_the_objective_or_a_limit_fails_the_audit():
    graph, terms = nx.ring_of_cliques(4, 3), {"objective": "cpm", "resolution": 0.25}
    found = cheeger.communities(graph, **terms, max_size=2, fixed={0: "a", 1: "b"}, bound=True)
    assert cheeger.verify(graph, found).statement.startswith(
        "The partition has 6 communities of CPM quality 9 (without weights, at resolution 1/4 = "
        "0.25), and no partition, even without the limits on size and fixed vertices, exceeds 18 "
    )
    for change in (
        {"objective": "modularity"},
        {"cpm": None},
        {"cpm": 10.0},
        {"modularity": 0.5},
        {"upper": 17.0},
        {"resolution": Fraction(1, 2)},
        {"bipartite": frozenset({0})},
        {"max_size": 1},
        {"min_size": 3},
        {"exact_count": True, "max_communities": 7},
        {"fixed": (frozenset({0, 1}),)},
        {"fixed": tuple(frozenset({v}) for v in found.communities[0])},
    ):
        assert not cheeger.verify(graph, replace(found, **change)), change


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_size": 3, "max_size": 2}, "min_size=3 contradicts max_size=2"),
        ({"n_communities": 3, "max_communities": 2}, "n_communities=3 contradicts max_comm"),
        ({"n_communities": 6}, "n_communities=6 needs 6 communities, and the graph allows 5"),
        ({"n_communities": 3, "min_size": 2}, "n_communities=3 needs 3 .* min_size=2 allows 2"),
        ({"max_communities": 2, "max_size": 2}, "max_size=2 needs 3 .* max_communities=2 allows 2"),
        ({"min_size": 2, "max_size": 2}, "max_size=2 needs 3 .* min_size=2 allows 2"),
        ({"fixed": {"a": 0, "e": 0}, "max_size": 1}, "fixed keeps 2 vertices with a.*max_size=1"),
        ({"fixed": {"a": 0, "b": 1}, "n_communities": 1}, "fixed needs 2 .* n_communities=1"),
        ({"fixed": ["a"]}, "fixed needs initial"),
        ({"fixed": ["a"], "initial": {"b": 0}}, "fixed names vertex a"),
        ({"initial": {"z": 0}}, "initial .* no vertex 'z'"),
        ({"initial": [{"a"}, {"z"}]}, "no vertex 'z'"),
        ({"bipartite": ["a", "c", "d"]}, r"edge \(c, d\) lies within one side"),
        ({"bipartite": ["a", "c"]}, r"edge \(d, e\) lies within one side"),
        ({"bipartite": ["b", "d"], "directed": True}, "directed=True contradicts bipartite"),
        ({"bipartite": True}, "vertices of one side"),
        ({"objective": "surprise"}, "objective must be one of modularity, cpm"),
        ({"directed": "no"}, "directed must be"),
        ({"min_size": 0}, "min_size"),
    ],
)
def test_what_cannot_be_done_is_named(options, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.communities(nx.path_graph("abcde"), **options)


@pytest.mark.parametrize(
    ("limits", "sizes"),
    [
        ({"n_communities": 6}, [10] * 6),
        ({"min_size": 8}, [10] * 6),
        ({"min_size": 15, "max_size": 15}, [15] * 4),
        ({"resolution": 0.1, "max_size": 7}, [5] * 12),
        ({"resolution": 0.1, "n_communities": 12}, [5] * 12),
    ],
)
def test_limits_cut_between_cliques(limits, sizes):
    found = cheeger.communities(nx.ring_of_cliques(12, 5), **limits)
    assert list(map(len, found.communities)) == sizes
    assert (found.assignment[::5] == found.assignment.reshape(12, 5).T).all()


def test_fixed_vertices_may_be_listed_marked_or_mapped():
    graph, initial = nx.barbell_graph(8, 0), [0, 1] * 8
    marks = np.arange(16) < 2
    for fixed in ([0, 1], marks, marks.tolist(), {0: True, 1: True}, {0: "x", 1: "y"}):
        found = cheeger.communities(graph, initial=initial, fixed=fixed)
        assert found.fixed == ({0}, {1})
        assert found.assignment[0] != found.assignment[1]


def test_a_start_is_kept_where_nothing_changed():
    graph = nx.random_geometric_graph(600, 0.07, seed=1)
    old = cheeger.communities(graph, seed=5)
    graph.add_edges_from([(0, 600), (1, 300)])
    new = cheeger.communities(graph, initial=old)
    assert len(set(new.communities) & set(old.communities)) >= old.n_communities - 4
    assert new.membership[600] == new.membership[0]


@pytest.mark.parametrize(
    "options",
    [{}, {"objective": "cpm", "resolution": 0.02}, {"n_communities": 5, "max_size": 130}],
)
def test_large_levels_give_one_answer_on_any_number_of_threads(monkeypatch, options):
    for module in (local_moving, leiden):
        monkeypatch.setattr(module, "SHARED", 1500)
    graph = cheeger.as_graph(nx.planted_partition_graph(6, 100, 0.06, 0.001, 1, directed=True))
    one, three = (cheeger.communities(graph, **options, threads=t) for t in (1, 3))
    assert (one.communities, one.quality) == (three.communities, three.quality)
    assert one.modularity > 0.5
    assert cheeger.verify(graph, three)
