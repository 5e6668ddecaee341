"""With no options, both tasks do well on data of their usual kinds."""

import csv

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import load_digits

import cheeger
from tests.oracles import sparsifiers as oracle

POINTS = np.random.default_rng(0).random((500, 2))


@pytest.fixture(scope="module")
def neighbours():
    return cheeger.knn_graph(POINTS)


def test_one_label_a_class_is_enough_and_confidence_ranks_the_errors():
    features, classes = load_digits(return_X_y=True)
    given, graph = np.where(np.arange(len(classes)) < 10, classes, -1), cheeger.knn_graph(features)
    found = cheeger.propagate(graph, given)
    right, doubtful = found.chosen == classes, found.confidence < np.median(found.confidence)
    assert right.mean() > 0.8
    assert right[doubtful].mean() < right[~doubtful].mean()
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    assert cheeger.verify(graph, found)


def test_a_labelled_hub_does_not_take_the_whole_graph():
    graph = nx.disjoint_union(*(nx.barabasi_albert_graph(300, 3, seed) for seed in (1, 2)))
    graph.add_edges_from(np.random.default_rng(0).integers([0, 300], [300, 600], (150, 2)).tolist())
    hub, labels = max(range(300), key=graph.degree), {}
    labels[hub], labels[599] = 0, 1
    truth = np.arange(600) // 300
    assert (cheeger.propagate(graph, labels).chosen == truth).mean() > 0.85
    assert (cheeger.propagate(graph, labels, method="laplacian").chosen == truth).mean() < 0.6


def test_each_component_gets_only_its_own_classes():
    graph = nx.disjoint_union_all([nx.path_graph(4), nx.path_graph(3), nx.empty_graph(2)])
    found = cheeger.propagate(graph, {0: "a", 3: "b", 4: "c", 7: "a"})
    assert list(found.labels.values()) == [*"aabbccca", None]
    assert found.confidence[4:].tolist() == [1, 1, 1, 1, 0]


def test_a_strength_keeps_the_papers_estimator():
    assert cheeger.propagate(nx.path_graph(4), {0: 0, 3: 1}, 0.1).method == "laplacian"


@pytest.mark.parametrize("noise", [0, 0.03, 0.3, 2])
@pytest.mark.parametrize("scale", [1, 1e-30])
def test_the_chosen_strength_never_hurts_and_is_near_the_best(neighbours, noise, scale):
    truth = scale * (np.sin(4 * POINTS[:, 0]) + (POINTS[:, 1] > 0.5))
    y = truth + scale * noise * np.random.default_rng(1).standard_normal(len(truth))
    error = np.linalg.norm(cheeger.smooth(neighbours, y).values - truth)
    matrix, everywhere = neighbours.to_scipy().toarray(), np.ones(len(y), bool)
    others = [oracle.regularised(matrix, everywhere, y, s) for s in np.logspace(-3, 2, 11)]
    assert error <= 1.02 * np.linalg.norm(y - truth)
    assert error <= 1.3 * np.linalg.norm(others - truth, axis=1).min()


def test_missing_values_are_filled_while_the_noise_is_smoothed(neighbours):
    rng, truth = np.random.default_rng(2), np.sin(4 * POINTS[:, 0])
    y = np.where(rng.random(500) < 0.5, np.nan, truth + 0.5 * rng.standard_normal(500))
    found = cheeger.smooth(neighbours, y)
    assert np.std(found.values - truth) < 0.25
    assert cheeger.verify(neighbours, found)
    few = cheeger.smooth(nx.path_graph(3), {0: 0, 2: 2})
    assert few.values == pytest.approx([0, 1, 2], abs=0.01)


def test_vertex_updates_cost_no_repair_until_they_stop():
    kernel = nx.to_numpy_array(oracle.dense_graph(130))
    y = np.random.default_rng(0).standard_normal(130)
    live = cheeger.DynamicSparsifier(kernel[:120, :120], 0.5)
    for step in range(10):
        live.remove_vertex(step)
        live.add_vertex(120 + step, {v: kernel[120 + step, v] for v in live.labels})
        present = list(live.labels)
        found = live.smooth(y[present], 0.1)
        full = kernel[np.ix_(present, present)]
        exact = oracle.regularised(full, np.ones(120, bool), y[present], 0.1)
        assert found.epsilon == 0
        assert found.values == pytest.approx(exact, abs=1e-6)
    assert [live.smooth(y[present], 0.1).epsilon for _ in range(25)][-1] == 0.5
    assert live.repairs + live.rebuilds == 1
    assert oracle.spectral_error(full, live.graph.to_scipy().toarray()) <= 0.5


def test_the_commands_take_a_table_of_features(cli, tmp_path):
    points, output = tmp_path / "points.csv", tmp_path / "out.csv"
    rows = [
        f"p{i},{x + 9 * (i % 2)},{y},{'ab'[i] if i < 2 else ''}"
        for i, (x, y) in enumerate(POINTS[:40])
    ]
    points.write_text("\n".join(["name,x,y,kind", *rows]))
    assert cli("propagate", points, "--column", "kind", "--id", "name", "-o", output).status == 0
    assert [row["label"] for row in csv.DictReader(output.read_text().splitlines())] == [*"ab"] * 20
    (tmp_path / "values.csv").write_text("vertex,value\np0,1\np1,5\n")
    options = "--features", "--id", "name", "--ignore", "kind", "-o", output
    assert cli("smooth", points, tmp_path / "values.csv", *options).status == 0
    values = [float(row["value"]) for row in csv.DictReader(output.read_text().splitlines())]
    assert values == pytest.approx([1, 5] * 20)
    assert "--column" in cli("smooth", points).err
