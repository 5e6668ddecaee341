"""The steps of clustering, one at a time."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from cheeger import as_graph, p_resistance
from cheeger.clustering import moves, neighbours
from cheeger.clustering.medoids import k_medoids
from cheeger.clustering.sketch import estimates, sketch, stable_noise
from cheeger.core.run import Run
from tests.oracles.clustering import best_swap_loss
from tests.strategies import graphs


def sketch_of(graph, p, columns):
    return sketch(as_graph(graph).csr, p, columns, np.random.default_rng(0), Run())


@pytest.mark.parametrize("p", [2, 3, 10, 1000])
def test_the_sketch_estimates_the_approximation(p):
    graph = nx.karate_club_graph()
    rows, pairs = sketch_of(graph, p, 4100), np.triu_indices(len(graph), 1)
    ratios = estimates(rows, rows, p, Run(threads=2))[pairs] / p_resistance(graph, p=p)[pairs]
    assert abs(ratios - 1).max() < 0.15


def test_flows_spread_over_many_edges_do_not_cancel_in_the_sketch():
    graph = as_graph(nx.random_regular_graph(30, 1200, seed=0))
    rows = sketch_of(graph, 100, 512)
    ratios = [
        estimates(rows[[u]], rows[[u + 1]], 100, Run()).item() / p_resistance(graph, u, u + 1, 100)
        for u in range(0, 20, 2)
    ]
    assert np.mean(ratios) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("q", [1.001, 1.5, 2])
def test_the_noise_is_stable(q):
    noise = stable_noise(q, (200_000,), np.random.default_rng(0)).astype(float)
    for t in (0.2, 1, 2):
        assert np.exp(1j * t * noise).mean() == pytest.approx(np.exp(-(t**q)), abs=0.01)


@given(st.integers(2, 5), st.integers(0, 1000))
def test_no_swap_improves_the_medoids(k, seed):
    points = np.random.default_rng(seed).random((15, 2))
    distances = cdist(points, points)
    medoids = k_medoids(distances, k, 1, np.random.default_rng(0), Run()).tolist()
    assert len(set(medoids)) == k
    assert distances[medoids].min(axis=0).sum() == pytest.approx(best_swap_loss(distances, medoids))


@given(graphs(min_size=3, connected=True, loops=False))
def test_moves_lower_the_cost_and_empty_no_cluster(graph):
    level, rng = moves.finest_level(as_graph(graph).csr), np.random.default_rng(0)
    labels = np.arange(len(graph), dtype=np.int32) % 3
    for cost in (moves.Cost(1.0, entropy=0.2), moves.Cost(conductance=1.0, floor=0.1)):
        settled = moves.settle(level, labels, cost, np.zeros(0), rng)
        assert set(settled) == {0, 1, 2}
        assert (
            moves.total_cost(level, settled, cost) <= moves.total_cost(level, labels, cost) + 1e-9
        )


def test_the_square_cost_is_modularity_on_every_level():
    graph = nx.karate_club_graph()
    level = moves.finest_level(as_graph(graph, weight=None).csr)
    pieces, cost = np.arange(34, dtype=np.int32) // 4, moves.Cost(cut=1.0, square=1.0)
    labels = np.arange(9, dtype=np.int32) % 2
    parts = [np.flatnonzero(labels[pieces] == c) for c in (0, 1)]
    expected = pytest.approx(1 - nx.community.modularity(graph, parts, weight=None))
    assert moves.total_cost(level, labels[pieces], cost) == expected
    assert moves.total_cost(level.coarsened(pieces), labels, cost) == expected


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("own", [False, True])
def test_approximate_neighbours_are_nearly_the_exact_ones(monkeypatch, metric, own):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((600, 4)) @ rng.standard_normal((4, 20))
    points += 0 if metric == "cosine" else 1e9
    queries = None if own else points[:50] + 0.01
    asked = cdist(points if own else queries, points, metric)
    expected = np.sort(asked, axis=1)[:, own : own + 5]
    for work in (0, np.inf):
        monkeypatch.setattr(neighbours, "_MOST_EXACT_WORK", work)
        distances, rows = neighbours.nearest(points, queries, 5, metric, Run(threads=2))
        assert np.isclose(distances, expected, 1e-3, 1e-6).mean() > 0.99
        assert np.allclose(np.take_along_axis(asked, rows, 1), distances, 1e-3, 1e-6)


@pytest.mark.parametrize("apart", [0, 1e5])
def test_screening_in_single_precision_loses_no_neighbour(monkeypatch, apart):
    monkeypatch.setattr(neighbours, "_SCREENED_FROM", 0)
    points = np.random.default_rng(0).standard_normal((300, 20))
    points[:100] += apart
    rows = neighbours.nearest(points, None, 5, "euclidean", Run())[1]
    assert (rows == cdist(points, points).argsort()[:, 1:6]).all()


def test_threads_do_not_change_the_approximate_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_EXACT_WORK", 0)
    points = np.random.default_rng(0).standard_normal((3000, 40))
    one, two = (
        neighbours.nearest(points, None, 10, "euclidean", Run(threads=n))[1] for n in (1, 2)
    )
    assert (one == two).all()


@pytest.mark.parametrize("own", [False, True])
def test_a_row_of_zeros_is_at_cosine_distance_1_from_all(monkeypatch, own):
    monkeypatch.setattr(neighbours, "_MOST_EXACT_WORK", 0)
    points = np.random.default_rng(0).standard_normal((200, 100))
    points[0], points[1] = 0, points[2] * 1e-60
    distances, rows = neighbours.nearest(points, None if own else points, 5, "cosine", Run())
    assert 0 not in rows[1:]
    assert distances[0, 1:] == pytest.approx(1)
    assert distances[1, 1 - own] == pytest.approx(0, abs=1e-6)
