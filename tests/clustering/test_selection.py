"""What the data decides: how unequal the clusters are, how many, and which groups are strays."""

import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as agreement
from sklearn.neighbors import kneighbors_graph

from cheeger import InputError, PResistanceClustering, PSpectralClustering, as_graph, p_resistance
from cheeger.clustering.linkage import agglomerate
from cheeger.clustering.selection import Escape
from cheeger.core.run import Run
from tests.strategies import graphs

both = pytest.mark.parametrize("model", [PResistanceClustering, PSpectralClustering])


def blobs(sizes, centres, spread=1):
    return make_blobs(sizes, centers=centres, cluster_std=spread, shuffle=False, random_state=0)


@both
def test_a_rare_distant_group_is_kept(model):
    points, classes = blobs([5000, 50], [[0, 0], [30, 0]])
    assert (model(2).fit_predict(points) == classes).all()
    graph = kneighbors_graph(points, 10)
    assert (model(2, affinity="precomputed").fit_predict(graph) == classes).all()


def test_a_rare_group_is_kept_beside_long_thin_clusters():
    points, classes = make_moons(2000, noise=0.07, random_state=0)
    points = np.vstack([points, blobs([25], [[9, 9]], 0.1)[0]])
    assert agreement([*classes, *[2] * 25], PResistanceClustering(3).fit_predict(points)) > 0.99


@both
def test_clumps_are_clusters_only_if_the_number_asked_for_counts_them(model):
    centres = [[0, 0], [6, 0], [40, 40], [-40, 40], [0, -50]]
    points, classes = blobs([300, 300, 4, 4, 4], centres, [1, 1, 0.2, 0.2, 0.2])
    assert agreement(classes, model(5).fit_predict(points)) > 0.98
    for k in (2, 3):
        assert np.bincount(model(k).fit_predict(points)).min() > 12


def test_scattered_strays_use_up_no_cluster():
    points, classes = blobs([300] * 3, np.eye(3, 5) * 4)
    strays = np.random.default_rng(0).normal(0, 30, (8, 5))
    labels = PResistanceClustering(3).fit_predict(np.vstack([points, strays]))
    assert agreement(classes, labels[:900]) > 0.95


def test_surplus_components_are_grouped_by_distance():
    points, classes = blobs([60, 59, 58, 40, 40], [[0, 0], [20, 0], [0, 20], [900, 0], [920, 0]])
    assert agreement(classes > 2, PResistanceClustering(2).fit_predict(points)) == 1


def test_density_tells_long_clusters_apart_through_background_noise():
    rng = np.random.default_rng(0)
    bands = rng.random((2000, 2)) * [20, 1] + np.outer(np.arange(2000) % 2, [0, 1.6])
    points = np.vstack([bands, rng.random((500, 2)) * [22, 5] - 1])
    labels = PResistanceClustering(2).fit_predict(points)
    assert agreement(np.arange(2000) % 2, labels[:2000]) > 0.95


def test_rings_are_followed_through_noise():
    points, classes = make_circles(1500, noise=0.07, factor=0.5, random_state=0)
    assert agreement(classes, PResistanceClustering(2).fit_predict(points)) > 0.95


def test_overlapping_blobs_come_near_the_best_possible():
    centres = np.array([[0, 0], [3.5, 0], [0, 3.5]])
    points, classes = blobs([600, 300, 150], centres)
    likeliest = (np.log([4, 2, 1]) - ((points[:, None] - centres) ** 2).sum(axis=2) / 2).argmax(1)
    found = PResistanceClustering(3).fit_predict(points)
    assert agreement(classes, found) > agreement(classes, likeliest) - 0.05


def test_twigs_of_a_sparse_network_use_up_no_cluster():
    graph = nx.random_partition_graph([400, 400], 0.012, 0.0008, seed=0)
    for twig in range(4):
        nx.add_path(graph, [twig, *range(1000 + 40 * twig, 1040 + 40 * twig)])
    labels = PResistanceClustering(2).fit_predict(graph)
    assert agreement(np.arange(800) // 400, labels[:800]) > 0.7


@both
def test_auto_counts_clusters(model):
    points, classes = blobs([400, 200, 100, 30], np.eye(4, 5) * 7)
    fitted = model("auto").fit(points)
    assert (fitted.n_clusters_, agreement(classes, fitted.labels_)) == (4, 1)
    assert model("auto").fit(nx.ring_of_cliques(8, 5)).n_clusters_ == 8
    assert model("auto").fit(nx.random_partition_graph([60] * 4, 0.3, 0.02, 0)).n_clusters_ == 4


@pytest.mark.parametrize("width", [2, 3, 10])
def test_auto_finds_one_cluster_where_there_is_no_gap(width):
    rng = np.random.default_rng(0)
    for points in (rng.random((1000, width)), rng.normal(size=(1000, width))):
        assert PResistanceClustering("auto").fit(points).n_clusters_ == 1


def test_auto_does_not_cut_thin_clusters_at_chance_gaps():
    moons = make_moons(1000, noise=0.05, random_state=1)
    for points, classes in (moons, make_circles(1500, noise=0.05, factor=0.5, random_state=0)):
        assert agreement(classes, PResistanceClustering("auto").fit_predict(points)) > 0.99


def test_auto_on_digits():
    points, classes = load_digits(return_X_y=True)
    assert agreement(classes, PResistanceClustering("auto").fit_predict(points)) > 0.75


@both
def test_min_cluster_size_keeps_or_absorbs_a_group(model):
    points, classes = blobs([200, 200, 15], [[0, 0], [5, 0], [50, 0]])
    assert agreement(classes == 2, model(2, min_cluster_size=15).fit_predict(points)) == 1
    for k in (2, "auto"):
        assert agreement(classes > 0, model(k, min_cluster_size=16).fit_predict(points)) > 0.9
    with pytest.raises(InputError, match="415 points are too few for 3 clusters"):
        model(3, min_cluster_size=139).fit(points)


@both
@settings(max_examples=30)
@given(graphs(), st.data())
def test_no_cluster_is_below_min_cluster_size(model, graph, choices):
    k = choices.draw(st.integers(1, len(graph)))
    least = choices.draw(st.integers(1, len(graph) // k))
    sizes = np.bincount(model(k, min_cluster_size=least).fit_predict(graph))
    assert (len(sizes), sizes.min() >= least) == (k, True)
    assert np.bincount(model("auto", min_cluster_size=least).fit_predict(graph)).min() >= least


@settings(max_examples=40)
@given(st.integers(1, 40), st.integers(1, 3), st.integers(1, 12), st.integers(0, 99), st.data())
def test_any_points_get_clusters_shares_and_distances(n, width, neighbours, seed, choices):
    rng = np.random.default_rng(seed)
    points = (rng.standard_cauchy((n, width)) * choices.draw(st.sampled_from([1, 1000]))).round()
    k = choices.draw(st.just("auto") | st.integers(1, len(np.unique(points + 0.0, axis=0))))
    model = PResistanceClustering(k, n_neighbors=neighbours).fit(points)
    assert set(model.labels_) == set(range(model.n_clusters_ if k == "auto" else k))
    assert (model.predict_proba(points).argmax(axis=1) == model.labels_).all()
    assert (model.transform(points)[model.medoid_indices_].diagonal() == 0).all()


@pytest.mark.parametrize("k", [3, "auto"])
def test_row_order_and_threads_change_nothing_on_a_larger_input(k):
    points = blobs([700, 500, 100], [[0, 0], [5, 0], [0, 5]])[0]
    order = np.random.default_rng(0).permutation(len(points))
    labels = PResistanceClustering(k, n_jobs=1).fit_predict(points)
    assert (PResistanceClustering(k, n_jobs=2).fit_predict(points[order]) == labels[order]).all()


@both
def test_shares_show_the_border(model):
    fitted = model(2).fit(blobs([100, 100], [[0, 0], [6, 0]])[0])
    asked = np.column_stack([np.linspace(0, 6, 25), np.zeros(25)])
    shares = fitted.predict_proba(asked)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (shares.argmax(axis=1) == fitted.predict(asked)).all()
    assert shares[[0, -1]].max(axis=1).tolist() == [1, 1]
    assert shares.max(axis=1).min() < 0.8
    fitted.fit(graph := nx.barbell_graph(3, 0))
    assert (fitted.predict_proba(graph).max(axis=1) < 1).tolist() == [0, 0, 1, 1, 0, 0]
    assert fitted.predict_proba([[3, 0, 0, 0, 0, 1], [0] * 6]).tolist() == [[0.75, 0.25], [0.5] * 2]
    with pytest.raises(InputError, match="another graph"):
        fitted.predict_proba(nx.path_graph(6))


@pytest.mark.parametrize("refine", [False, True])
def test_transform_gives_p_resistances_from_the_medoids(refine):
    graph = nx.les_miserables_graph()
    model = pickle.loads(pickle.dumps(PResistanceClustering(3, p=5, refine=refine).fit(graph)))
    heaviest = max(weight for *_, weight in graph.edges(data="weight"))
    expected = p_resistance(nx.to_numpy_array(graph) / heaviest, p=5)[:, model.medoid_indices_]
    assert model.transform(graph) == pytest.approx(expected)
    between = sparse.csr_array(([1.0, 3.0], ([0, 0], [5, 9])), (1, len(graph)))
    assert model.transform(between)[0] == pytest.approx((expected[5] + 3 * expected[9]) / 4)


def test_transform_is_finite_between_components():
    points, _ = blobs([150, 150], [[0, 0], [50, 0]])
    model = PResistanceClustering(2)
    distances = model.fit_transform(points)
    assert np.isfinite(distances).all()
    assert (distances.argmin(axis=1) == model.labels_).all()


@given(graphs(loops=False))
def test_linkage_cuts_into_any_number_of_connected_clusters(graph):
    built = as_graph(graph)
    tree, parts = agglomerate(built.csr, 3, 0, Run()), nx.number_connected_components(graph)
    for k in range(parts, len(graph) + 1):
        labels = tree.cut(k)[built.rank]
        groups = [[v for v, c in zip(graph, labels, strict=True) if c == own] for own in range(k)]
        assert all(nx.is_connected(graph.subgraph(group)) for group in groups)


def test_the_score_follows_the_walk():
    graph, labels = nx.karate_club_graph(), (np.arange(34) > 9).astype(np.int32)
    weights = nx.to_numpy_array(graph)
    degrees = weights.sum(axis=1)
    flows = degrees[:, None] * np.linalg.matrix_power(
        (np.eye(34) + weights / degrees[:, None]) / 2, 10
    )
    sides = (labels == 0, labels == 1)
    escapes = [flows[s][:, ~s].sum() / degrees[s].sum() + 1.5 / s.sum() for s in sides]
    expected = 4 * np.log(np.mean(np.power(escapes, 0.25)))
    assert Escape(as_graph(graph).csr)(labels) == pytest.approx(expected, abs=2e-3)
