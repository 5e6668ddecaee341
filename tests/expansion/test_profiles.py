from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.expansion.profiles import finding
from tests.oracles import expansion as oracle
from tests.strategies import problems

MEASURES = ["cut", "edge", "conductance", "vertex"]


def value(graph, side, measure, terminals):
    cost = oracle.cost(graph, side, measure)
    if measure == "cut":
        return cost
    lighter = min(
        oracle.mass(graph, part, measure, terminals) for part in (side, set(graph) - side)
    )
    return cost / lighter if lighter else Fraction(0)


def assert_encloses(profile, graph, measure, terminals):
    counted = set(terminals or graph)
    truth = {}
    for side in oracle.subsets(list(graph)):
        truth.setdefault(len(side & counted), []).append(value(graph, side, measure, terminals))
    assert list(profile.sizes) == list(range(1, len(counted) // 2 + 1))
    for entry in profile:
        own = value(graph, set(entry.cut), measure, terminals)
        assert len(entry.cut & counted) == entry.size
        assert entry.lower <= min(truth[entry.size]) <= own <= entry.upper
        assert entry.upper == pytest.approx(own, rel=1e-9)
    assert cheeger.verify(graph, profile)


@pytest.mark.parametrize("measure", MEASURES)
@given(problem=problems(max_size=8))
def test_agrees_with_brute_force(measure, problem):
    graph, terminals = problem
    profile = cheeger.size_profile(graph, measure, terminals)
    assert_encloses(profile, graph, measure, terminals)
    assert profile.exact


@given(problem=problems(max_size=8), measure=st.sampled_from(MEASURES))
def test_the_bounds_for_large_graphs_hold(problem, measure):
    graph, terminals = problem
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_SMALL", "MAX_VERTICES", "_MOST_RESTARTS"):
            patch.setattr(finding, name, 1)
        profile = cheeger.size_profile(graph, measure, terminals)
    assert not profile.searched.any()
    assert_encloses(profile, graph, measure, terminals)


def test_the_hypercube_follows_harpers_formula():
    profile = cheeger.size_profile(nx.hypercube_graph(5))
    inner = np.cumsum([number.bit_count() for number in range(16)])
    assert profile.upper.tolist() == (5 * np.arange(1, 17) - 2 * inner).tolist()
    assert profile.exact
    assert "The bisection width is 16." in str(profile)


def test_a_large_grid_gets_a_close_interval_for_its_bisection():
    width = cheeger.size_profile(nx.grid_2d_graph(20, 30), time_limit=None).bisection
    assert 17 <= width.lower <= 20 == width.upper
    assert len(width.cut) == 300


def test_verify_catches_a_raised_bound_and_a_lowered_value(tmp_path):
    graph = nx.petersen_graph()
    profile = cheeger.size_profile(graph)
    cheeger.save(profile, tmp_path / "profile.json")
    assert cheeger.verify(graph, tmp_path / "profile.json")
    assert not cheeger.verify(graph, replace(profile, lower=profile.lower + 1))
    assert not cheeger.verify(graph, replace(profile, upper=profile.upper - 1))


def test_small_pockets_of_a_large_graph_are_found():
    graph = nx.random_regular_graph(6, 2400, seed=0)
    for size in (3, 4, 5):  # a clique that hangs by one edge has conductance 1 / (s(s − 1) + 1)
        clique = [f"{size}-{member}" for member in range(size)]
        graph.add_edges_from([*nx.complete_graph(clique).edges, (clique[0], size)])
    profile = cheeger.size_profile(graph, "conductance", time_limit=1)
    assert profile.upper[2:5] == pytest.approx([1 / 7, 1 / 13, 1 / 21])


def test_a_true_bound_verifies_however_near_its_set_and_a_false_one_does_not():
    graph = nx.Graph((v, (v + 1) % 6, {"weight": 1.1 + v}) for v in range(6))
    profile = cheeger.size_profile(graph, "edge")
    assert cheeger.verify(graph, replace(profile, lower=profile.upper * (1 - 1e-12)))
    assert not cheeger.verify(graph, replace(profile, lower=profile.upper * (1 + 1e-12)))
