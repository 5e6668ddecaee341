import json
from contextlib import suppress
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cheeger import (
    CheegerError,
    InputError,
    as_graph,
    load,
    p_eigenpair,
    p_laplacian,
    p_resistance,
    save,
    verify,
)
from tests.oracles import clustering as oracle
from tests.strategies import INTEGERS, REALS, UNIT, graphs


@pytest.mark.parametrize(
    ("graph", "p", "value"),
    [
        *((nx.complete_graph(n), p, n - 2 + 2 ** (p - 1)) for n in (3, 8) for p in (2, 2.5, 4)),
        *((nx.cycle_graph(4), p, min(2, 2 ** (p - 1))) for p in (1, 1.2, 1.5, 2, 3, 10)),
        (nx.path_graph(4), 1.5, 0.621302),
        (nx.path_graph(4), 3, 0.427697),
        (nx.path_graph(2), 7, 2**6),
    ],
)
def test_closed_forms(graph, p, value):
    found = p_eigenpair(graph, p)
    assert found.value == pytest.approx(value, abs=1e-6)
    assert found.lower <= value <= found.upper + 1e-6


@settings(max_examples=25)
@given(
    graphs(max_size=7, weights=[UNIT, INTEGERS, REALS], connected=True),
    st.sampled_from([1, 1.5, 2, 3]),
    st.booleans(),
)
def test_the_p_cheeger_inequality(graph, p, normalized):
    found, h = p_eigenpair(graph, p, normalized), oracle.cheeger_constant(graph, normalized)
    assert found.value == pytest.approx(oracle.quotient(graph, found.vector, p, normalized))
    assert found.cut_ratio == pytest.approx(oracle.cut_ratio(graph, found.cut, normalized))
    assert found.value * (1 - 1e-12) <= found.upper <= found.value * (1 + 1e-8)
    assert h * (1 - 1e-12) <= found.cut_ratio <= found.cut_bound
    assert found.value <= 2 ** (p - 1) * found.cut_ratio * (1 + 1e-8)
    assert 0 < found.lower <= found.upper
    assert 0 < found.lower_from(h) <= found.upper
    assert verify(graph, found)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("p", [1.5, 2, 4, 30])
def test_the_vector_solves_the_eigenvalue_equation(p, normalized):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda v: f"member {99 - v}")
    found = p_eigenpair(graph, p, normalized)
    x, masses = found.vector, oracle.measure(graph, normalized)
    pull = found.value * masses * np.sign(x) * abs(x) ** (p - 1)
    assert abs(p_laplacian(graph, x, p) - pull).sum() < 1e-6 * abs(pull).sum()
    assert found.residual < 1e-6
    assert masses @ abs(x) ** p == pytest.approx(1)


def test_p_1_finds_the_cheeger_cut_of_a_lollipop():
    graph = nx.lollipop_graph(6, 5)
    found = p_eigenpair(graph, 1)
    assert (found.cut, found.cut_ratio) == (set(range(6, 11)), pytest.approx(0.2))
    assert found.residual < 1e-12


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("p", [1, 1.01, 3])
def test_a_disconnected_graph_has_eigenvalue_0(p, normalized):
    graph = nx.path_graph(3)
    graph.add_node(3)
    found = p_eigenpair(graph, p, normalized)
    assert (found.value, found.upper, found.cut_ratio, found.cut) == (0, 0, 0, {3})
    assert verify(graph, found)


def test_no_time_still_gives_true_bounds():
    found = p_eigenpair(nx.path_graph(4), 3, time_limit=0)
    assert found.lower <= 0.427697 <= found.upper
    assert found.timed_out
    assert verify(nx.path_graph(4), found)


def test_threads_change_nothing():
    first, second = (p_eigenpair(nx.petersen_graph(), 3, threads=threads) for threads in (1, 2))
    assert first.vector.tolist() == second.vector.tolist()


def test_the_result_speaks_and_draws():
    found = p_eigenpair(nx.barbell_graph(4, 0), 1.5)
    assert "edge expansion 0.25" in str(found)
    assert json.loads(json.dumps(found.to_dict()))["cut_ratio"] == 0.25
    assert [len(line.get_xdata()) for line in found.plot().lines] == [4, 4]


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="p must be a number at least 1"):
        p_eigenpair(nx.path_graph(3), 0.9)
    with pytest.raises(InputError, match="two vertices"):
        p_eigenpair(nx.empty_graph(1), 2)


@pytest.mark.parametrize("p", [1, 1.5, 2])
def test_a_stored_pair_verifies_until_it_is_edited(p, tmp_path):
    graph = as_graph(nx.relabel_nodes(nx.karate_club_graph(), lambda v: (-v, 0))).noting("Guessed.")
    save(p_eigenpair(graph, p, normalized=True), tmp_path / "pair.json")
    found = load(tmp_path / "pair.json")
    assert verify(graph, tmp_path / "pair.json")
    assert found.notices == ("Guessed.",)
    edits = {
        "p": p + 0.1,
        "normalized": False,
        "value": found.value * 0.999,
        "vector": found.vector[::-1],
        "residual": -1.0,
        "lower": found.lower * 1.001,
        "upper": found.upper * 0.999,
        "cut": frozenset(sorted(found.cut)[1:]),
        "cut_ratio": found.cut_ratio * 0.999,
        "tau": found.tau * 0.999,
        "vertices": found.vertices[::-1],
        "certificate": replace(found.certificate, estimate=100.0),
    }
    assert [name for name in edits if verify(graph, replace(found, **{name: edits[name]}))] == []
    for vector in (np.zeros(34), np.full(34, np.nan), found.vector + 1):
        assert not verify(graph, replace(found, vector=vector))


@pytest.mark.parametrize("p", [1, 1.5, 2, 30])
@pytest.mark.parametrize(
    ("inner", "bridge"),
    [(1, 1e-300), (1, 5e-324), (1e150, 1e-300), (1e-300, 1e150), (5e-324, 5e-324), (1e150, 1e150)],
)
def test_extreme_weights_give_an_answer_or_our_own_error(inner, bridge, p):
    matrix = nx.to_numpy_array(nx.barbell_graph(3, 0)) * inner
    matrix[2, 3] = matrix[3, 2] = bridge
    for normalized in (False, True):
        with suppress(CheegerError):
            assert verify(matrix, p_eigenpair(matrix, p, normalized))
    for ends, exact in (((), False), ((2, 3), False), ((2, 3), True)):
        with suppress(CheegerError):
            across = p_resistance(matrix, *ends, p=p, exact=exact)
            expected = -np.log(bridge) / (p - 1)
            assert np.log(across if ends else across[2, 3]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_cut_of_a_narrow_kernel_is_the_best_threshold(seed, normalized):
    points = np.random.default_rng(seed).standard_normal((11, 2))
    matrix = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 0.02) - np.eye(11)
    found, graph = p_eigenpair(matrix, 2, normalized), nx.from_numpy_array(matrix)
    order = np.argsort(-found.vector).tolist()
    best = min(oracle.cut_ratio(graph, set(order[:k]), normalized) for k in range(1, 11))
    assert found.cut_ratio == pytest.approx(best, rel=1e-9, abs=0)
    assert verify(matrix, found)
