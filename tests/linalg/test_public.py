import json

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

from cheeger import InputError, as_graph, fiedler, resistance, solve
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
    assert not result.converged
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
        (lambda graph: solve(graph, ["a", "b", "c"]), "real numbers"),
        (lambda graph: solve(graph, [1j, 0, 0]), "real numbers"),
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
