import json
from contextlib import suppress
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import (
    CheegerError,
    DynamicSparsifier,
    InputError,
    as_graph,
    load,
    propagate,
    save,
    smooth,
    sparsify,
    verify,
)
from cheeger.core.errors import UndecidedError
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
    assert np.linalg.norm(result.values - exact) <= result.bound + 1e-12 <= 20 * tol + 1e-8
    assert verify(graph, result)


def test_values_follow_the_order_of_the_input():
    graph = nx.Graph([("z", "a"), ("a", "m")])
    for y in ([8, 0, 0], {"a": 0, "m": 0, "z": 8}, pd.Series({"m": 0, "z": 8, "a": 0})):
        assert smooth(graph, y, 1).values == pytest.approx([5, 2, 1])
    frame = pd.DataFrame({"y": [0, 8, 0]}, index=["m", "z", "a"])
    assert smooth(graph, frame, 1).values[:, 0] == pytest.approx([5, 2, 1])
    for y in ([0, np.nan, 4], np.ma.masked_equal([0, -9, 4], -9)):
        assert smooth(graph, y, 1).values == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    "labels",
    [
        [0, -1, -1, 1],
        np.array([0, -1, np.nan, 1]),
        np.ma.masked_equal([0, 7, 7, 1], 7),
        pd.Series([1, -1, -1, 0], index=[3, 2, 1, 0]),
        pd.Series([0, pd.NA, None, 1], dtype=object),
        dict(enumerate([0, -1, -1, 1])),
    ],
)
def test_minus_one_marks_an_unlabelled_vertex(labels):
    for graph in (nx.path_graph(4), DynamicSparsifier(nx.path_graph(4), 0)):
        assert propagate(graph, labels).labels == {0: 0, 1: 0, 2: 1, 3: 1}


def test_minus_one_is_a_class_where_it_was_chosen():
    graph = nx.path_graph(4)
    assert propagate(graph, {0: -1, 3: 1}).labels == {0: -1, 1: -1, 2: 1, 3: 1}
    assert propagate(graph, dict(enumerate([-1, -1, 1, 1]))).labels[0] == -1
    assert "Took -1 as a class" in str(propagate(graph, {0: -1, 1: 0, 3: 1}))
    assert propagate(graph, np.array(["a", -1, -1, "b"])).classes == ("a", "b")


def test_answers_carry_the_state_of_their_graph():
    graph = as_graph(oracle.blobs(90, 4)).noting("Guessed.")
    assert smooth(graph, {0: 1}).notices == propagate(graph, {0: 1}).notices == ("Guessed.",)
    hurried = replace(sparsify(graph, 0.5), timed_out=True, notices=graph.notices)
    for result in (smooth(hurried, {0: 1}), propagate(hurried, {0: 1})):
        assert (result.timed_out, result.notices) == (True, ("Guessed.",))


@pytest.mark.parametrize("stand_in", [lambda graph, _: graph, sparsify, DynamicSparsifier])
def test_stored_answers_verify_until_they_are_edited(stand_in, tmp_path):
    matrix, labels = oracle.blobs(90, 4), {v: v % 3 for v in range(9)}
    source, y = stand_in(matrix, 0.5), np.random.default_rng(0).standard_normal(90)
    answers = (
        smooth(source, y, 0.01),
        propagate(source, labels),
        propagate(source, labels, method="mincut"),
    )
    shuffle = np.random.default_rng(0).permutation(90)
    for result in answers:
        save(result, tmp_path / "answer.json")
        assert verify(matrix, tmp_path / "answer.json")
        result = load(tmp_path / "answer.json")
        edits = [{"vertices": result.vertices[:-1]}, {"bound": -1.0}]
        edits += [] if result.epsilon else [{"weighted": False}]
        for name in ("values", "observed", "scores", "chosen", "given"):
            edits += (
                [{name: np.array(getattr(result, name))[shuffle]}] if hasattr(result, name) else []
            )
        if not result.epsilon:
            edits += [{"vertices": tuple(shuffle.tolist())}]
        if result.bound is None:
            edits += [{"cut": result.cut * 3}, {"cut": None}, {"method": answers[1].method}]
        else:
            edits += [{"bound": result.bound / 1e7}, {"strength": result.strength * 1000}]
        assert [edit for edit in edits if verify(matrix, replace(result, **edit))] == []


def test_the_chosen_strength_is_the_same_in_any_unit_of_weight_or_is_refused():
    matrix = oracle.adjacency(nx.path_graph(40))
    y = np.arange(40) / 10 + np.random.default_rng(0).standard_normal(40)
    for unit in (1e-90, 1e149):
        assert smooth(matrix * unit, y).values == pytest.approx(smooth(matrix, y).values, abs=1e-6)
    for unit in (5e-324, 1e-200, 1e-100):
        with pytest.raises(InputError, match="scale them up"):
            smooth(matrix * unit, y)
        assert smooth(matrix * unit, {0: 1, 39: 1}).values == pytest.approx(np.ones(40))


@pytest.mark.parametrize(
    ("inner", "bridge"),
    [(1, 1e-300), (1, 5e-324), (1e150, 1e-300), (1e-300, 1e150), (5e-324, 5e-324), (1e150, 1e150)],
)
def test_extreme_weights_give_an_answer_or_our_own_error(inner, bridge):
    matrix = oracle.adjacency(nx.barbell_graph(3, 0)) * inner
    matrix[2, 3] = matrix[3, 2] = bridge
    for task in (smooth, propagate, lambda *given: propagate(*given, method="mincut")):
        for known in ({0: 1, 5: 2}, {0: 1, 1: 2}, range(6)):
            with suppress(CheegerError):
                assert verify(matrix, task(matrix, known))


def test_a_vertex_without_a_value_takes_its_neighbours():
    result = smooth(nx.Graph([(0, 1), (1, 2), (3, 4)]), {0: 0, 2: 4}, 1)
    assert json.loads(json.dumps(result.to_dict()))["values"] == pytest.approx(
        [1, 2, 3, None, None]
    )
    assert "3 had no value" in str(result)


@pytest.mark.parametrize(("n", "gap"), [(90, 12), (90, 20), (300, 9), (300, 12)])
def test_a_weakly_tied_blob_takes_its_values_from_those_ties(n, gap):
    matrix, labels = oracle.blobs(n, gap), {0: 0, 1: 1, 3: 0, 4: 1}
    marks = np.array([[labels.get(v) == name for name in (0, 1)] for v in range(n)], float)
    for method, error in (("laplacian", 1e-5), ("centred", 1e-3)):  # the latter solves to 1e-3
        result = propagate(matrix, labels, method=method)
        exact = oracle.eliminated(matrix, marks.any(axis=1), marks, 4 * result.strength)
        assert result.scores == pytest.approx(exact, abs=error)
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
    graph = oracle.adjacency(nx.path_graph(4)) * unit
    assert list(propagate(graph, {0: "a", 3: "b"}).labels.values()) == [*"aabb"]
    assert smooth(graph, {0: 0, 3: 3}).values == pytest.approx([0, 1, 2, 3], abs=0.01)
    result = propagate(graph, {0: "a", 3: "b"}, method="laplacian")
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
    default = propagate(graph, labels)
    assert labels.items() <= default.labels.items()
    assert verify(graph, default)
    result = propagate(graph, labels, strength, method="laplacian")
    marks = np.array([[labels.get(v) == name for name in result.classes] for v in graph], float)
    penalty = result.strength * len(labels)
    exact = oracle.regularised(oracle.adjacency(graph), marks.any(axis=1), marks, penalty)
    assert result.scores == pytest.approx(exact, abs=1e-6)
    for v, scores in zip(graph, exact, strict=True):
        name = result.labels[v]
        assert (name is None) == (not scores.any())
        assert name is None or scores[result.classes.index(name)] > scores.max() - 1e-6
    assert strength or labels.items() <= result.labels.items()
    assert verify(graph, result)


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
    assert verify(graph, result)
    least = oracle.least_separating_cut(oracle.adjacency(graph), labels)
    assert result.cut <= least * max(1, 2 - 2 / len(result.classes)) + 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: smooth(graph, [1, 2]), "each of 3 vertices"),
        (lambda graph: smooth(graph, [1, 2, np.inf]), "finite"),
        (lambda graph: smooth(graph, list("abc")), "real number"),
        (lambda graph: smooth(graph, {1: 1, "1": 2}), "more than one value"),
        (lambda graph: smooth(graph, [1, 2, 3], -1), "at least 0"),
        (lambda graph: propagate(graph, {}), "no vertex has a label"),
        (lambda graph: propagate(graph, [0, 1]), "each of 3 vertices"),
        (lambda graph: propagate(graph, np.eye(3)), "one class"),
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


def test_an_answer_stored_without_its_labels_says_so():
    graph = nx.path_graph(4)
    with pytest.raises(UndecidedError, match="stored without its given labels"):
        verify(graph, replace(propagate(graph, {0: "a"}), given=None))


def test_an_answer_is_checked_with_the_weights_that_it_used():
    graph, y = nx.karate_club_graph(), np.arange(34)
    assert "every weight taken as 1" in verify(graph, smooth(graph, y, weight=None)).statement
    assert verify(graph, smooth(graph, y, weight=None))
    assert not verify(nx.path_graph(34), smooth(graph, y))
