import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from cheeger import (
    CheegerError,
    InputError,
    as_graph,
    fiedler,
    load,
    read,
    resistance,
    solve,
    verify,
)
from cheeger.core.result import Guarantee
from cheeger.linalg import Solver, spectra, spectrum


@pytest.fixture(scope="module")
def shuffled():
    """The weighted karate club, with its vertices out of order."""
    graph = nx.Graph()
    graph.add_nodes_from(np.random.default_rng(0).permutation(34).tolist())
    graph.update(nx.karate_club_graph())
    return graph


def test_arrays_follow_the_order_of_the_input(shuffled):
    matrix, (shift, b) = nx.laplacian_matrix(shuffled).toarray(), np.arange(68.0).reshape(2, 34)
    np.testing.assert_allclose(solve(shuffled, b), np.linalg.pinv(matrix, 1e-12) @ b)
    np.testing.assert_allclose((matrix + np.diag(shift)) @ solve(shuffled, b, shift=shift), b)
    inverse = Solver(shuffled, 2).solve(np.eye(34), start=np.ones((34, 34)))
    np.testing.assert_allclose(inverse, np.linalg.inv(matrix + 2 * np.eye(34)), atol=1e-12)
    result = fiedler(shuffled)
    np.testing.assert_allclose(matrix @ result.vector, result.value * result.vector, atol=1e-9)
    values, vectors = (getattr(spectrum(shuffled, 99), name) for name in ("values", "vectors"))
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-9)
    assert len(values) == 33


def test_values_may_be_given_by_label():
    x = solve(nx.path_graph("cab"), {"b": 1}, shift={"c": 1})
    np.testing.assert_allclose(x, [1, 2, 3])
    b, shift = (pd.Series(values, index=list("abc")) for values in ([0, 1, 0], [0, 0, 1]))
    np.testing.assert_allclose(solve(nx.path_graph("cab"), b, shift=shift), x)
    block = Solver(nx.path_graph("cab"), shift).solve(pd.DataFrame({"one": b, "two": 2 * b}))
    np.testing.assert_allclose(block, np.outer(x, [1, 2]))


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("weight", [True, None])
def test_an_edited_result_fails(shuffled, normalized, weight):
    options = {"normalized": normalized, "weight": weight}
    one, many = fiedler(shuffled, bound=True, **options), spectrum(shuffled, **options)
    both = {"normalized": not normalized, "weighted": not weight, "labels": one.labels[::-1]}
    of_one = {"value": 1.01 * one.value, "vector": one.vector[1:], "upper": one.lower}
    of_many = {"values": many.values[::-1], "vectors": many.vectors[:, [0] * 6]}
    for result, edits in ((one, of_one | {"lower": one.upper}), (many, of_many)):
        assert verify(shuffled, result)
        for name, value in (both | edits).items():
            assert not verify(shuffled, replace(result, **{name: value})), name
    for guarantee in Guarantee:
        third = {"value": many.values[1], "vector": many.vectors[:, 1], "upper": 99.0}
        false = replace(one, lower=0.999 * many.values[1], guarantee=guarantee, **third)
        assert not verify(shuffled, false)


def test_a_probable_bound_is_verified(monkeypatch):
    monkeypatch.setattr("cheeger.proofs.second_eigenvalue.LARGEST_DENSE", 0)
    graph = nx.random_regular_graph(5, 100, seed=1)
    result = fiedler(graph, bound=True)
    assert (result.guarantee, result.lower > 1.19) == ("probable", True)
    assert verify(graph, result)
    assert not verify(graph, replace(result, guarantee=Guarantee.PROVED))


@pytest.mark.parametrize("kind", ["fiedler", "spectrum"])
def test_a_file_that_names_no_graph_is_checked_on_the_one_given(kind):
    folder = Path(__file__).parents[1] / "released" / "1"
    for path in folder.glob(f"results/*.{kind}.json"):
        assert verify(read(folder / f"graphs/{path.name.partition('.')[0]}.csv"), path)
    assert not verify(nx.path_graph(9), load(folder / f"results/barbell.{kind}.json"))


def test_results_carry_the_notices_of_their_graph():
    graph = as_graph(nx.path_graph(3)).noting("Something was merged.")
    assert fiedler(graph).notices == spectrum(graph).notices == graph.notices


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [6, 201])
@pytest.mark.parametrize(
    ("most", "one"),
    [
        (1, 1e-300),
        (1, 5e-324),
        (1e150, 1e-300),
        (1e-300, 1),
        *((w, w) for w in (5e-324, 1e-300, 1e150)),
    ],
)
def test_extreme_weights_give_an_answer_or_a_clear_error(n, most, one):
    graph = nx.path_graph(n)
    nx.set_edge_attributes(graph, most, "weight")
    graph.edges[2, 3]["weight"] = one
    weights = np.array([weight for *_, weight in graph.edges(data="weight")])
    calls = [
        lambda: verify(graph, fiedler(graph, bound=True)),
        lambda: verify(graph, fiedler(graph, bound=True, normalized=True)),
        lambda: verify(graph, spectrum(graph, 3, normalized=True)),
        lambda: np.allclose(
            -np.diff(solve(graph, {0: one, n - 1: -one})).sum(), sum(one / weights)
        ),
        lambda: one < 1e-300 or np.allclose(resistance(graph) * weights, 1),
        lambda: one < 1e-300 or np.allclose(resistance(graph, sketch=64) * weights, 1, atol=0.9),
    ]
    for number, call in enumerate(calls):
        try:
            assert call(), number
        except CheegerError:
            assert most != one or one < 1e-300, number


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("weight", ["weight", None])
def test_fiedler_agrees_with_networkx_and_bounds_it(shuffled, normalized, weight):
    spectrum_of = nx.normalized_laplacian_spectrum if normalized else nx.laplacian_spectrum
    expected = spectrum_of(shuffled, weight)[1]
    result = fiedler(shuffled, normalized=normalized, weight=weight, bound=True)
    assert result.lower < expected < result.upper < result.lower * (1 + 1e-7)
    assert result.value == pytest.approx(expected, rel=1e-12)
    assert "(proved)" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["value"] == result.value


def test_the_regular_graph_that_hangs_elsewhere():
    graph = nx.random_regular_graph(5, 100, seed=1)
    assert fiedler(graph).value == pytest.approx(1.194, abs=1e-3)


@pytest.mark.parametrize("normalized", [False, True])
def test_an_isolated_vertex_disconnects(normalized):
    graph = nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1))
    result = fiedler(graph, normalized=normalized, bound=True)
    assert result.value == result.lower == result.upper == 0
    assert result.vector[0] == result.vector[2] != result.vector[3]
    assert "disconnected" in str(result)


def test_out_of_time_still_gives_a_true_interval():
    result = fiedler(nx.grid_2d_graph(130, 130), bound=True, time_limit=0)
    assert (result.converged, result.timed_out) == (False, True)
    assert result.lower <= 2 - 2 * np.cos(np.pi / 130) <= result.upper
    assert "before it converged" in str(result)


def test_resistances_in_closed_form():
    np.testing.assert_allclose(resistance(nx.cycle_graph(4)), [0.75] * 4)
    graph = nx.Graph([("a", "b", {"weight": 4}), ("b", "c", {"weight": 4}), ("z", "z")])
    pairs = ["ab", "cb", "ca", "aa", "az"]
    expected = [0.25, 0.25, 0.5, 0, np.inf]
    np.testing.assert_allclose(resistance(graph, map(tuple, pairs)), expected)
    np.testing.assert_allclose(resistance(graph, map(list, pairs), sketch=2000), expected, 0.2)
    assert resistance(graph, []).shape == (0,)


def test_all_edges_come_in_the_order_of_edge_arrays(shuffled):
    graph = as_graph(shuffled)
    pairs = np.array(graph.labels)[np.column_stack(graph.edge_arrays()[:2])]
    table = nx.resistance_distance(shuffled, weight="weight", invert_weight=False)
    np.testing.assert_allclose(resistance(graph), [table[u][v] for u, v in pairs])
    np.testing.assert_allclose(resistance(graph), resistance(graph, pairs))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: solve(graph, [1, 2]), "one row for each of 3"),
        (lambda graph: solve(graph, ["a", "b", "c"]), "real number"),
        (lambda graph: solve(graph, [1j, 0, 0]), "real number"),
        (lambda graph: solve(graph, {7: 1}), "no vertex 7"),
        (lambda graph: solve(graph, [1, 0, 0], shift=-1), "shift must be"),
        (lambda graph: resistance(graph, (0, 1)), "list of pairs"),
        (lambda graph: resistance(graph, [(0, 1, 2)]), "list of pairs"),
        (lambda graph: resistance(graph, [(0, 9)]), "no vertex 9"),
        (lambda graph: resistance(graph, sketch=True), "sketch must be"),
        (lambda graph: spectrum(graph, 0), "count must be"),
        (lambda graph: fiedler(graph, tol=2), "tol must be"),
        (lambda graph: fiedler(graph.subgraph([0])), "two vertices"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(nx.path_graph(3))


def test_figures_show_the_numbers_and_keep_names_as_text():
    graph = nx.path_graph(["$a$", "b", "c"])
    ax = fiedler(graph).plot(Figure().subplots())
    assert r"\$a\$" in [tick.get_text() for tick in ax.get_xticklabels()]
    ax = spectrum(graph).plot(Figure().subplots())
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0, 1, 3])


def test_an_eigenvalue_that_rounds_to_zero_is_no_disconnection(monkeypatch):
    def rounded(*arguments, find=spectra._eigenpairs):
        return find(*arguments)._replace(values=np.zeros(1))

    monkeypatch.setattr(spectra, "_eigenpairs", rounded)
    found = fiedler(nx.path_graph(2))
    assert found.upper >= 2
    assert "disconnected" not in str(found)
