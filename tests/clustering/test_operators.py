import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, p_laplacian, p_seminorm
from cheeger.clustering.powers import powers
from tests.oracles.clustering import energy
from tests.strategies import graphs


@pytest.mark.parametrize("order", [0, 0.001, 0.5, 1, 1.111, 11])
def test_powers_match_the_library(order):
    values = np.append(10 ** np.linspace(-25, 25, 1001), [0, -3])
    np.testing.assert_allclose(powers(values, order), abs(values) ** order, rtol=1e-12)


def test_powers_underflow_to_zero():
    assert powers(np.array([0.1, 1e-320]), 1000).tolist() == [0, 0]


@given(graphs(), st.sampled_from([1, 1.1, 2, 3.5]))
def test_operators_follow_their_definitions(graph, p):
    x = np.random.default_rng(0).standard_normal(len(graph))
    assert p_seminorm(graph, x, p) ** p == pytest.approx(energy(graph, x, p))
    gaps, weights = x[:, None] - x, nx.to_numpy_array(graph)
    expected = (weights * np.sign(gaps) * abs(gaps) ** (p - 1)).sum(axis=1)
    np.testing.assert_allclose(p_laplacian(graph, x, p), expected, atol=1e-12 * weights.sum())


def test_values_follow_the_order_of_the_input():
    graph = nx.Graph([("z", "m"), ("m", "a")])
    assert p_laplacian(graph, [0, 1, 3], 2).tolist() == [-1, -1, 2]
    assert p_laplacian(graph, {"a": 3, "m": 1, "z": 0}, 2).tolist() == [-1, -1, 2]
    assert p_laplacian(graph, pd.Series({"a": 3, "m": 1, "z": 0}), 2).tolist() == [-1, -1, 2]
    with pytest.raises(InputError, match="no vertex 'b'"):
        p_seminorm(graph, {"a": 3, "m": 1, "z": 0, "b": 5}, 2)


def test_a_large_p_does_not_overflow_the_seminorm():
    assert p_seminorm(nx.path_graph(3), [0, 50, 51], 1000) == pytest.approx(50)
    with pytest.raises(InputError, match="overflows"):
        p_laplacian(nx.path_graph(3), [0, 50, 51], 1000)


@pytest.mark.parametrize(
    ("x", "p", "message"),
    [
        ([0, 1], 2, "each of 3 vertices"),
        ([0, np.nan, 1], 2, "vertex 1"),
        ({0: 1, 1: 2}, 2, "no finite value for vertex 2"),
        (["a", "b", "c"], 2, "must hold a real number"),
        ([0, 1, 2], 0.5, "p must be"),
    ],
)
def test_bad_arguments_are_named(x, p, message):
    with pytest.raises(InputError, match=message):
        p_seminorm(nx.path_graph(3), x, p)
