import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import cheeger
from cheeger.estimators.features import ModelKind
from cheeger.estimators.models import as_model


@pytest.fixture(scope="module")
def unseen():
    return cheeger.dataset([25, 30], 500, seed=14)


@pytest.mark.parametrize(
    ("kind", "count", "most"),
    [("graph", None, 0.01), ("spectrum", None, 0.017), ("spectrum", 2, 0.018)],
)
def test_the_shipped_models_are_close_and_calibrated(unseen, kind, count, most):
    found, truth = as_model(None, ModelKind(kind)).predict(unseen, count), unseen["constant"]
    assert np.abs(found.value / truth - 1).mean() < most
    assert found.calibrated.mean() > 0.98
    assert 0.85 < ((found.low <= truth) & (truth <= found.high)).mean() < 0.95


def test_an_estimate_is_a_fraction_that_a_cut_can_have(unseen):
    values = as_model(None, ModelKind.SPECTRUM).predict(unseen).value
    sizes = unseen["n"] // 2 - np.arange(3)[:, None]
    halves = (values - unseen["degree"]) * sizes / 2  # minus the edges inside the set
    assert np.isclose(halves, halves.round()).any(axis=0).mean() > 0.99


def test_one_graph_gets_what_it_would_in_a_dataset(unseen):
    data = unseen[np.flatnonzero(unseen["degree"] < 20)[::40]]
    by_graph, by_spectrum = (as_model(None, kind).predict(data) for kind in list(ModelKind)[:2])
    for row, (graph, spectrum) in enumerate(zip(data.graphs(), data["spectrum"], strict=True)):
        bounds = cheeger.classical_bounds(graph)
        for result, found in [
            (cheeger.estimate(graph), by_graph),
            (cheeger.estimate_from_spectrum(spectrum[::-1], len(spectrum)), by_spectrum),
            (cheeger.estimate(graph, as_model(None, ModelKind.SPECTRUM)), by_spectrum),
        ]:
            low, high = result.interval
            assert (result.value, low, high) == pytest.approx([part[row] for part in found[:3]])
            assert bounds.lower - 1e-8 <= low <= result.value <= high <= bounds.upper + 1e-8


def weighted(graph, weight):
    nx.set_edge_attributes(graph, weight, "weight")
    return graph


def bottleneck():
    graph = nx.disjoint_union(*(nx.random_regular_graph(6, 15, seed) for seed in (1, 2)))
    (a, b), (c, d) = next(iter(graph.edges(0))), next(iter(graph.edges(15)))
    graph.remove_edges_from([(a, b), (c, d)])
    graph.add_edges_from([(a, c), (b, d)])
    return graph


@pytest.mark.parametrize(
    "graph",
    [
        nx.barabasi_albert_graph(30, 3, seed=1),
        nx.karate_club_graph(),
        weighted(nx.random_regular_graph(4, 30, seed=1), 2.5),
        weighted(nx.random_regular_graph(4, 20, seed=1), 1e-140),
        nx.cycle_graph(30),
        nx.hypercube_graph(5),
        nx.complete_graph(20),
        nx.path_graph(2),
        bottleneck(),
    ],
)
def test_a_stranger_gets_the_proved_bounds(graph, line):
    truth = cheeger.constant(graph)
    for result in (cheeger.estimate(graph), cheeger.estimate(graph, line)):
        assert not result.calibrated
        assert result.interval == result.bounds
        assert result.bounds[0] <= truth.upper <= result.bounds[1]
        assert "not validated" in str(result)
    assert cheeger.estimate(graph).value == pytest.approx(float(truth.upper), rel=0.35)


def test_a_far_larger_graph_gets_the_proved_bounds():
    graph = nx.random_regular_graph(6, 400, seed=1)
    from_graph = cheeger.estimate(graph)
    from_spectrum = cheeger.estimate_from_spectrum(nx.adjacency_spectrum(graph), 400)
    for result in (from_graph, from_spectrum, cheeger.estimate_from_spectrum([6, 4.47], 10**9)):
        assert not result.calibrated
        assert result.interval == result.bounds
        assert result.bounds[0] < result.value < result.bounds[1]
        assert result.value == pytest.approx(from_graph.value, rel=0.15)


def test_with_no_time_the_bounds_still_hold():
    result = cheeger.estimate(nx.cycle_graph(1500), time_limit=0)
    assert result.bounds[0] <= Fraction(2, 750) <= result.bounds[1]


def test_a_disconnected_graph_has_constant_zero():
    graph = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4))
    assert cheeger.estimate(graph).interval == (0, 0)
    assert cheeger.estimate_from_spectrum(nx.adjacency_spectrum(graph), 8).value == 0
    with pytest.raises(cheeger.InputError, match="at least two"):
        cheeger.estimate(nx.empty_graph(1))


def test_the_order_of_the_rows_does_not_matter():
    edges = list(nx.random_regular_graph(5, 24, seed=1).edges)
    forward, backward = (cheeger.estimate(nx.Graph(rows)) for rows in (edges, edges[::-1]))
    assert forward.to_dict() == backward.to_dict()


def test_it_is_called_an_estimate_and_only_its_bounds_are_verified(tmp_path):
    graph = nx.random_regular_graph(5, 24, seed=1)
    result = cheeger.estimate(graph)
    assert "estimate" in str(result)
    assert "estimate" in repr(result)
    assert result.guarantee == "measured"
    assert result.plot().get_legend_handles_labels()[1] == ["bounds", "90% interval", "estimate"]
    cheeger.save(result, tmp_path / "result.json")
    assert cheeger.load(tmp_path / "result.json").to_dict() == result.to_dict()
    assert "between" in cheeger.verify(graph, tmp_path / "result.json").statement
    truth = float(cheeger.constant(graph).upper)
    for false in ((truth + 0.1, 9), (0, truth - 0.1)):
        edited = replace(result, bounds=false, interval=false, value=false[0])
        assert cheeger.verify(graph, edited).valid is False
    with pytest.raises(cheeger.UndecidedError, match="no evidence"):
        cheeger.verify(graph, cheeger.estimate_from_spectrum([5, 3], 24))


def test_a_model_must_suit_its_input(graphs):
    with pytest.raises(cheeger.InputError, match="needs the graph"):
        cheeger.estimate_from_spectrum([3, 1], 10, as_model(None, ModelKind.GRAPH))
    with pytest.raises(cheeger.InputError, match="largest 4 eigenvalues, not 2"):
        cheeger.estimate_from_spectrum([3, 1], 10, cheeger.train(graphs, "linear", eigenvalues=4))
    with pytest.raises(cheeger.InputError, match="Model or a path"):
        cheeger.estimate(nx.petersen_graph(), 3)


def test_predicting_does_not_import_scikit_learn():
    script = """import sys, cheeger, numpy
cheeger.estimate(1 - numpy.eye(5)), cheeger.estimate_from_spectrum([8, 4.1], 30)
sys.exit("sklearn" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
