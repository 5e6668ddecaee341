from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.expansion.profiles import finding
from cheeger.proofs.profiles import Quantity
from tests.oracles.profiles import ANY_WEIGHTS, least_by_size, value
from tests.strategies import problems

MEASURES = ["cut", "edge", "conductance", "vertex"]


def assert_encloses(profile, graph, measure, terminals):
    counted, truth = set(terminals or graph), least_by_size(graph, measure, terminals)
    assert list(profile.sizes) == list(range(1, len(counted) // 2 + 1))
    for entry in profile:
        own = value(graph, set(entry.cut), measure, terminals)
        assert len(entry.cut & counted) == entry.size
        assert entry.lower <= truth[entry.size] <= own <= entry.upper
        assert entry.upper == pytest.approx(float(own), rel=1e-9, abs=1e-320)
    assert cheeger.verify(graph, profile)


@pytest.mark.parametrize("measure", MEASURES)
@given(problem=problems(max_size=8, weights=ANY_WEIGHTS))
def test_agrees_with_brute_force(measure, problem):
    graph, terminals = problem
    profile = cheeger.size_profile(graph, measure, terminals)
    assert_encloses(profile, graph, measure, terminals)
    assert all(entry.exact or entry.upper < 1e-300 for entry in profile)  # floats end there


@given(problem=problems(max_size=8, weights=ANY_WEIGHTS), measure=st.sampled_from(MEASURES))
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


def test_a_cut_far_below_the_heaviest_edges_keeps_its_value():
    graph = nx.empty_graph(6)
    graph.add_weighted_edges_from(
        [(0, 4, 1e-53), (0, 5, 1e-54), (1, 3, 1e-26), (2, 3, 0.001), (3, 5, 0.001)]
    )
    for measure in MEASURES:
        profile = cheeger.size_profile(graph, measure)
        assert_encloses(profile, graph, measure, None)
        assert profile.exact


@pytest.mark.parametrize("seed", range(10))
def test_the_profile_of_a_narrow_gaussian_kernel_is_exact_and_verifies(seed):
    points = np.random.default_rng(seed).normal(size=(14, 2))
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 0.02) * (1 - np.eye(14))
    graph = nx.from_numpy_array(kernel)
    profile = cheeger.size_profile(graph, "conductance")
    assert profile.exact
    assert cheeger.verify(graph, profile)


@pytest.mark.parametrize(
    "edit",
    [
        {"measure": Quantity.EDGE},
        {"measure": Quantity.VERTEX},
        {"weighted": False},
        {"terminals": frozenset(range(1, 7))},
        {"searched": np.zeros(3, np.bool_)},
        {"lower": np.full(3, np.nan)},
        {"upper": np.full(3, np.inf)},
        {"lengths": np.ones(3, np.int32)},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_verify_catches_an_edited_field(edit):
    graph = nx.Graph((v, (v + 1) % 7, {"weight": 2 + v}) for v in range(7))
    profile = cheeger.size_profile(graph, "conductance")
    assert cheeger.verify(graph, replace(profile, **edit)).valid is False


def test_the_statement_names_the_measure_weights_and_terminals():
    graph = nx.Graph((v, v + 1, {"weight": 2 + v}) for v in range(5))
    assert cheeger.size_profile(graph, "edge", [0, 2, 3, 5]).statement() == (
        "The least weighted edge expansion of a set of 1 to 2 terminals (0, 2, 3, 5) is within the "
        "stated bounds, which meet at 2 sizes; at size 2 it is 2 (proved)."
    )


def test_terminals_with_values_are_refused():
    with pytest.raises(cheeger.InputError, match="values would be lost"):
        cheeger.size_profile(nx.path_graph(4), terminals={0: 5, 3: 1})


def test_a_profile_says_when_time_ran_out_and_carries_notices():
    graph = cheeger.as_graph(nx.grid_2d_graph(5, 6)).noting("Merged a row.")
    rushed, whole = (cheeger.size_profile(graph, time_limit=limit) for limit in (0, None))
    assert (rushed.timed_out, whole.timed_out) == (True, False)
    assert whole.notices == ("Merged a row.",)
    assert cheeger.verify(graph, rushed)
