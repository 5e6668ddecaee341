import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, propagate, smooth, sparsify
from tests.oracles import sparsifiers as oracle
from tests.strategies import INTEGERS, REALS, UNIT, graphs

GRAPHS = graphs(2, 8, weights=[UNIT, INTEGERS, REALS])
SOME_CLASSES = st.dictionaries(st.integers(0, 7), st.integers(0, 2)).map(lambda some: some | {0: 0})


@given(
    GRAPHS,
    st.sampled_from([0, 0.01, 1, 100]),
    st.sampled_from([(), (3,)]),
    st.sampled_from([1e-2, 1e-9]),
)
def test_smoothing_solves_its_system_to_within_its_bound(graph, strength, columns, tol):
    y = np.random.default_rng(0).standard_normal((len(graph), *columns))
    result = smooth(graph, y, strength, tol=tol)
    exact = oracle.regularised(oracle.adjacency(graph), np.ones(len(y), bool), y, strength)
    assert np.linalg.norm(result.values - exact) <= result.bound + 1e-12 <= 10 * tol + 1e-8


def test_values_follow_the_order_of_the_input():
    graph = nx.Graph([("z", "a"), ("a", "m")])
    for y in ([8, 0, 0], {"a": 0, "m": 0, "z": 8}, pd.Series({"m": 0, "z": 8, "a": 0})):
        assert smooth(graph, y).values == pytest.approx([5, 2, 1])


def test_a_vertex_without_a_value_takes_its_neighbours():
    result = smooth(nx.Graph([(0, 1), (1, 2), (3, 4)]), {0: 0, 2: 4})
    assert json.loads(json.dumps(result.to_dict()))["values"] == pytest.approx(
        [1, 2, 3, None, None]
    )
    assert "3 had no value" in str(result)


@pytest.mark.parametrize(("n", "gap"), [(90, 12), (90, 20), (300, 9), (300, 12)])
def test_a_faintly_tied_blob_takes_its_values_from_those_ties(n, gap):
    matrix, labels = oracle.blobs(n, gap), {0: 0, 1: 1, 3: 0, 4: 1}
    marks = np.array([[labels.get(v) == name for name in (0, 1)] for v in range(n)], float)
    result = propagate(matrix, labels)
    exact = oracle.eliminated(matrix, marks.any(axis=1), marks, 4 * result.strength)
    assert result.scores == pytest.approx(exact, abs=1e-5)
    exact = oracle.eliminated(matrix, marks.any(axis=1), marks[:, 1:], 1)
    assert smooth(matrix, labels).values == pytest.approx(exact[:, 0], abs=1e-5)


@given(graphs(3, 8, connected=True), st.integers(0, 999), st.sampled_from([1e-9, 1, 1e3]))
def test_missing_values_are_right_whatever_the_range_of_the_weights(graph, seed, strength):
    rng, n = np.random.default_rng(seed), len(graph)
    matrix = np.triu((oracle.adjacency(graph) > 0) * 10 ** -rng.exponential(20, (n, n)).clip(0, 99))
    matrix += matrix.T
    exact = oracle.eliminated(matrix, np.arange(n) < 2, 1 + np.eye(n, 1), strength)
    assert smooth(matrix, {0: 2, 1: 1}, strength).values == pytest.approx(exact[:, 0], abs=1e-3)


def test_a_huge_strength_gives_each_component_its_mean():
    result = smooth(nx.Graph([(0, 1), (1, 2), (3, 4)]), [1, 2, 6, 0, 1], 1e60)
    assert result.values == pytest.approx([3, 3, 3, 0.5, 0.5])


@pytest.mark.parametrize("unit", [1e-300, 1e-120, 1e140])
def test_the_default_strength_suits_any_unit_of_weight(unit):
    result = propagate(oracle.adjacency(nx.path_graph(4)) * unit, {0: "a", 3: "b"})
    assert result.scores[:, 0] == pytest.approx([1, 2 / 3, 1 / 3, 0], abs=0.01)


@pytest.mark.parametrize("strength", [0.001, 0.1, 10])
def test_answers_on_a_sparsifier_are_within_their_bounds(strength):
    matrix = oracle.blobs(90, 4)
    sparse, y = sparsify(matrix, 0.5), np.random.default_rng(0).standard_normal(90)
    result = smooth(sparse, y, strength)
    distance = np.linalg.norm(result.values - smooth(matrix, y, strength).values)
    assert result.bound / 100 < distance <= result.bound
    labels = {v: v % 3 for v in range(9)}
    result = propagate(sparse, labels, strength)
    distance = np.linalg.norm((result.scores - propagate(matrix, labels, strength).scores)[:9])
    assert 0 < distance <= result.bound
    assert "full graph's (proved)" in str(result)


@given(GRAPHS, SOME_CLASSES, st.sampled_from([None, 0.1]))
def test_propagation_solves_its_system(graph, some, strength):
    labels = {v: name for v, name in some.items() if v in graph}
    result = propagate(graph, labels, strength)
    marks = np.array([[labels.get(v) == name for name in result.classes] for v in graph], float)
    penalty = result.strength * len(labels)
    exact = oracle.regularised(oracle.adjacency(graph), marks.any(axis=1), marks, penalty)
    assert result.scores == pytest.approx(exact, abs=1e-6)
    for v, scores in zip(graph, exact, strict=True):
        name = result.labels[v]
        assert (name is None) == (not scores.any())
        assert name is None or scores[result.classes.index(name)] > scores.max() - 1e-6
    assert strength or labels.items() <= result.labels.items()


@given(GRAPHS, SOME_CLASSES)
def test_minimum_cuts_are_exact_for_two_classes_and_close_for_more(graph, some):
    labels = {v: name for v, name in some.items() if v in graph}
    result = propagate(graph, labels, method="mincut")
    assert labels.items() <= result.labels.items()
    for component in nx.connected_components(graph):
        present = {labels[v] for v in component if v in labels} or {None}
        assert {result.labels[v] for v in component} == present
    crossing = (w for u, v, w in graph.edges(data="weight") if result.labels[u] != result.labels[v])
    assert result.cut == pytest.approx(sum(crossing))
    least = oracle.least_separating_cut(oracle.adjacency(graph), labels)
    assert result.cut <= least * max(1, 2 - 2 / len(result.classes)) + 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: smooth(graph, [1, 2]), "each of 3 vertices"),
        (lambda graph: smooth(graph, [1, 2, np.nan]), "finite"),
        (lambda graph: smooth(graph, "abc"), "numbers"),
        (lambda graph: smooth(graph, {1: 1, "1": 2}), "two values"),
        (lambda graph: smooth(graph, [1, 2, 3], -1), "at least 0"),
        (lambda graph: propagate(graph, {}), "no vertex has a label"),
        (lambda graph: propagate(graph, [0, 1]), "must map"),
        (lambda graph: propagate(graph, {7: "a"}), "no vertex 7"),
        (lambda graph: propagate(graph, {0: "a"}, method="flow"), "laplacian, mincut"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(nx.path_graph(3))


def test_plots_show_the_answer_and_keep_names_as_text():
    graph = nx.path_graph(4)
    result = smooth(graph, [3, 2, 1, 0])
    assert result.plot().lines[0].get_ydata() == pytest.approx(result.values[::-1])
    names = propagate(graph, {0: "$x^$", 3: "b"}).plot().get_yticklabels()
    assert {name.get_text() for name in names} == {r"\$x^\$", "b"}
