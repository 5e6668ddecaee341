import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, p_resistance
from tests.oracles import clustering as oracle
from tests.strategies import INTEGERS, REALS, UNIT, graphs

ORDERS = [1.1, 1.5, 2, 3, 10, 100, 1000]
MILD = graphs(max_size=7, weights=[UNIT, INTEGERS, REALS], connected=True)


@given(MILD, st.sampled_from(ORDERS))
def test_the_approximation_is_the_papers_formula(graph, p):
    expected = oracle.approximate_resistance(graph, 0, 1, p)
    assert p_resistance(graph, 0, 1, p) == pytest.approx(expected, rel=1e-8, abs=0)
    assert p_resistance(graph, p=p)[0, 1] == pytest.approx(expected, rel=1e-8, abs=0)


@given(MILD, st.sampled_from([1.5, 3, 5]))
def test_the_exact_value_is_the_minimum_of_the_definition(graph, p):
    expected = oracle.exact_resistance(graph, 0, 1, p)
    assert p_resistance(graph, 0, 1, p, exact=True) == pytest.approx(expected, rel=1e-4)


@given(graphs(connected=True), st.sampled_from(ORDERS))
def test_the_exact_value_is_a_metric_below_the_approximation(graph, p):
    rough, exact = (p_resistance(graph, p=p, exact=exact) for exact in (False, True))
    assert (rough >= exact * (1 - 1e-9)).all()
    assert (exact[:, :, None] <= (exact[:, None, :] + exact.T[None]) * (1 + 1e-6)).all()
    if p == 2:
        np.testing.assert_allclose(rough, exact, rtol=1e-9)


@pytest.mark.parametrize("p", ORDERS)
def test_both_are_exact_on_a_tree_with_weights_over_twelve_decades(p):
    tree, rng = nx.random_labeled_tree(12, seed=1), np.random.default_rng(0)
    nx.set_edge_attributes(tree, {edge: 10 ** rng.uniform(-6, 6) for edge in tree.edges}, "weight")
    expected = np.array([[oracle.tree_resistance(tree, u, v, p) for v in tree] for u in tree])
    for exact in (False, True):
        np.testing.assert_allclose(p_resistance(tree, p=p, exact=exact), expected, rtol=1e-9)
        assert p_resistance(tree, 3, 7, p, exact) == pytest.approx(expected[3, 7], 1e-9, abs=0)


@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize(("n", "apart"), [(4, 1), (9, 3), (450, 100)])
def test_the_arcs_of_a_cycle_conduct_in_parallel(p, n, apart):
    expected = apart * (1 + (apart / (n - apart)) ** (p - 1)) ** (-1 / (p - 1))
    assert p_resistance(nx.cycle_graph(n), 0, apart, p, True) == pytest.approx(expected, rel=1e-6)


def test_weights_break_the_bound_on_the_approximation_factor():
    triangle = nx.Graph([(0, 1), (0, 2, {"weight": 1000}), (2, 1, {"weight": 1000})])
    rough, exact = (p_resistance(triangle, 0, 1, 100, exact) for exact in (False, True))
    assert (rough, exact) == pytest.approx((1.86, 1), abs=0.005)
    assert (rough / exact) ** 0.99 > 3 ** (1 / 2 - 1 / 100)


def test_effective_resistances_at_p_2():
    assert p_resistance(nx.cycle_graph(4), 0, 1, 2) == pytest.approx(0.75)
    path = nx.Graph([(0, 1, {"weight": 4}), (1, 2, {"weight": 4})])
    assert p_resistance(path, 0, 1, 2) == pytest.approx(0.25)
    assert p_resistance(path, 0, 1, 2, weight=None) == pytest.approx(1)


@pytest.mark.parametrize("exact", [False, True])
def test_components_are_infinitely_far_apart_in_the_order_of_the_input(exact):
    graph = nx.Graph([("z", "a")])
    graph.add_node("m")
    expected = [[0, 1, math.inf], [1, 0, math.inf], [math.inf, math.inf, 0]]
    np.testing.assert_allclose(p_resistance(graph, p=3, exact=exact), expected)
    assert [p_resistance(graph, "z", v, 3, exact) for v in graph] == pytest.approx(expected[0])


@pytest.mark.parametrize("p", [1, 0, -2, math.inf, math.nan, "3"])
def test_p_out_of_range_is_refused(p):
    with pytest.raises(InputError, match="p must be"):
        p_resistance(nx.path_graph(3), 0, 1, p)


def test_what_cannot_be_answered_is_refused():
    with pytest.raises(InputError, match="both u and v"):
        p_resistance(nx.path_graph(3), 1)
    with pytest.raises(InputError, match="no vertex 7"):
        p_resistance(nx.path_graph(3), 0, 7)
    with pytest.raises(InputError, match="too long"):
        p_resistance(nx.path_graph(2000), p=3, exact=True)
    for ends in ((0, 1), ()):
        for weight in (1e-9, 1e9):
            with pytest.raises(InputError, match="range of floating point"):
                p_resistance(nx.Graph([(0, 1, {"weight": weight})]), *ends, p=1.01)
