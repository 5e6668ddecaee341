from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.community.sets.problem import pose_small_set
from cheeger.community.sets.subspace import Directions, directions
from cheeger.core.run import Run
from cheeger.linalg.hints import HINTS
from cheeger.proofs.leakage import SpectralBound
from cheeger.proofs.small_sets import DegreeBound
from tests.oracles import community as oracle
from tests.strategies import HUGE, graphs


@given(
    graphs(max_size=8) | graphs(max_size=6, weights=[HUGE]),
    st.integers(1, 8),
    st.booleans(),
    st.sampled_from(["auto", "walk", "subspace"]),
)
def test_the_least_conductance_lies_between_the_bound_and_the_set(graph, size, seeded, method):
    around = [0] if seeded else None
    least = oracle.least_conductance(graph, size, around or ())
    if least is None or (seeded and not graph.degree(0)):
        with pytest.raises(cheeger.InputError):
            cheeger.small_set(graph, size, around)
        return
    found = cheeger.small_set(graph, size, around, method=method)
    assert len(found.vertices) <= size
    assert found.vertices >= set(around or ())
    assert found.conductance == pytest.approx(oracle.conductance(graph, found.vertices), rel=1e-15)
    assert found.lower <= least
    assert found.exact or method != "auto"
    assert cheeger.verify(graph, found)


@given(graphs(max_size=8, connected=True), st.integers(1, 7), st.floats(0.01, 3))
def test_the_scalable_bounds_are_sound(graph, size, claimed_gap):
    problem = pose_small_set(cheeger.as_graph(graph), size, None)
    gap = 1 - oracle.walk_eigenvalues(graph)[-2]
    for certificate in (DegreeBound(), SpectralBound(gap), SpectralBound(claimed_gap)):
        assert certificate.check(problem, HINTS, Run()).value <= oracle.least_conductance(
            graph, size
        )


@pytest.fixture(scope="module")
def planted():
    return cheeger.as_graph(oracle.planted_set(2000, 60))


@pytest.mark.parametrize("options", [{}, {"around": 7}, {"method": "walk"}, {"method": "subspace"}])
def test_a_planted_set_is_recovered(planted, options):
    found = cheeger.small_set(planted, 200, bound=False, **options)
    assert found.vertices == set(range(60))


def test_the_bound_on_a_planted_set_is_close(planted):
    found = cheeger.small_set(planted, 200, method="walk")
    assert 0.7 * found.conductance < found.lower < found.conductance
    assert found.plot().lines[0].get_ydata()[-1] == float(found.conductance)


def test_a_local_search_does_not_hash_the_graph_or_find_its_components():
    graph = cheeger.as_graph(nx.ring_of_cliques(1000, 5))
    found = cheeger.small_set(graph, 5, around=[11, 12])
    assert (found.vertices, found.lower) == (set(range(10, 15)), 0)
    assert not {"fingerprint", "components"} & set(vars(graph))


def test_a_small_component_is_a_perfect_set():
    graph = nx.disjoint_union_all([nx.cycle_graph(40), nx.path_graph(3), nx.empty_graph(1)])
    found = cheeger.small_set(graph, 5)
    assert (found.vertices, found.conductance, found.exact) == ({40, 41, 42}, 0, True)


def test_a_label_that_is_a_tuple_is_one_vertex():
    found = cheeger.small_set(nx.grid_2d_graph(4, 4), 4, around=(0, 0))
    assert found.vertices == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_the_graphs_own_conductance_makes_a_set_exact(tmp_path):
    graph = nx.barbell_graph(10, 0)
    found = cheeger.small_set(graph)
    assert (found.conductance, found.exact) == (Fraction(1, 91), True)
    cheeger.save(found, tmp_path / "set.json")
    assert cheeger.verify(graph, tmp_path / "set.json")
    for change in ({"lower": Fraction(1, 90)}, {"vertices": frozenset({0})}, {"max_size": 9}):
        assert not cheeger.verify(graph, replace(found, **change))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_size": 0}, "max_size"),
        ({"around": "x"}, "no vertex 'x'"),
        ({"around": [1, 99]}, "no vertex 99"),
        ({"around": []}, "around"),
        ({"around": [1, 2], "max_size": 1}, "cannot hold"),
    ],
)
def test_bad_questions_are_refused(options, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.small_set(nx.path_graph(6), **options)


@pytest.mark.parametrize("rank", [1, 2, 3, 4])
def test_a_net_comes_near_every_direction(rank):
    rng = np.random.default_rng(0)
    net, how = directions(rank, 0.3, 1, rng)
    units = rng.standard_normal((2000, rank))
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    assert how is Directions.NET
    assert 2 - 2 * np.abs(units @ net.T).max(axis=1).min() <= 0.3**2


def test_too_large_a_net_is_replaced_and_says_so():
    assert directions(12, 0.3, 1, np.random.default_rng(0))[1] is Directions.RANDOM
