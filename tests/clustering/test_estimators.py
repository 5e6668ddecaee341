import os
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from cheeger import InputError, PResistanceClustering, PSpectralClustering, as_graph, p_resistance
from cheeger.clustering.summary import accuracy
from tests.oracles.clustering import best_swap_loss
from tests.strategies import graphs

both = pytest.mark.parametrize("model", [PResistanceClustering, PSpectralClustering])
CORNERS = [[0, 0], [20, 0], [0, 20]]


def blobs(n=90):
    return make_blobs(n, centers=CORNERS, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [PResistanceClustering(2), PSpectralClustering(2, p=1.8)])
def test_scikit_learns_own_checks(model):
    check_estimator(model)


@both
def test_a_pipeline_in_a_grid_search(model):
    pipeline = make_pipeline(StandardScaler(), model())
    grid = {f"{model.__name__.lower()}__n_clusters": [2, 3]}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2).fit(*blobs())
    assert (list(search.best_params_.values()), search.best_score_) == ([3], 1)


def test_digits_beat_the_best_peer():
    points, classes = load_digits(return_X_y=True)
    model = PResistanceClustering(10, affinity="precomputed").fit(kneighbors_graph(points, 10))
    assert accuracy(classes, model.labels_) > 0.888
    assert model.labels_[model.medoid_indices_].tolist() == list(range(10))


@pytest.mark.parametrize(
    ("load", "share", "gamma", "p", "error"),
    [(load_iris, 1.0, 0.01, 10, 0.079), (load_wine, 0.04, 0.001, 5, 0.287)],
)
def test_the_published_errors(load, share, gamma, p, error):
    points, classes = load(return_X_y=True)
    options = {"affinity": "gaussian", "n_neighbors": share, "gamma": gamma, "refine": False}
    assert (
        1 - accuracy(classes, PResistanceClustering(3, p=p, **options).fit_predict(points)) <= error
    )


def test_without_refinement_it_is_k_medoids_on_the_approximation():
    graph = nx.karate_club_graph()
    model = PResistanceClustering(3, p=5, refine=False).fit(graph)
    distances, medoids = p_resistance(graph, p=5), model.medoid_indices_.tolist()
    loss = distances[model.medoid_indices_[model.labels_], range(34)].sum()
    assert loss == pytest.approx(best_swap_loss(distances, medoids))


@pytest.mark.parametrize(
    ("points", "classes"),
    [
        make_moons((850, 150), noise=0.08, random_state=0),
        make_blobs([1000, 150, 60], centers=[[0, 0], [6, 0], [0, 6]], random_state=0),
        make_blobs([800, 80], n_features=30, cluster_std=7, random_state=1),
    ],
)
def test_uneven_clusters_are_not_evened_out(points, classes):
    assert accuracy(classes, PResistanceClustering(max(classes) + 1).fit_predict(points)) > 0.97


def test_rare_digits_do_not_split_the_common_ones():
    points, classes = load_digits(return_X_y=True)
    kept = (classes < 5) | (np.arange(len(classes)) % 5 == 0)
    assert accuracy(classes[kept], PResistanceClustering(10).fit_predict(points[kept])) > 0.78


@pytest.mark.parametrize("sizes", [[300, 300, 300], [900, 200]])
def test_planted_partitions_without_geometry(sizes):
    graph = nx.random_partition_graph(sizes, 0.045, 0.005, seed=0)
    classes = np.repeat(range(len(sizes)), sizes)
    assert accuracy(classes, PResistanceClustering(len(sizes)).fit_predict(graph)) > 0.95


@both
@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3)), [0, 0, 0, 1, 1, 1]),
        (nx.path_graph(4), [0, 0, 1, 1]),
        (nx.disjoint_union(nx.cycle_graph(3), nx.empty_graph(1)), [0, 0, 0, 1]),
        (nx.empty_graph(2), [0, 1]),
    ],
)
def test_tiny_graphs(model, graph, expected):
    for source in (graph, nx.to_numpy_array(graph), nx.to_scipy_sparse_array(graph)):
        assert model(2, affinity="precomputed").fit_predict(source).tolist() == expected


@both
@settings(max_examples=30)
@given(graphs(), st.data())
def test_every_graph_gets_the_number_asked_for(model, graph, choices):
    k = choices.draw(st.integers(1, len(graph)))
    assert set(model(k).fit_predict(graph)) == set(range(k))


@both
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_identical_points_share_a_cluster(model, form):
    points = form([[0.0, 1.0]] * 6 + [[-0.0, 1.0]] * 6 + [[5.0, 5.0]] * 12)
    assert accuracy([0] * 12 + [1] * 12, model(2).fit_predict(points)) == 1
    with pytest.raises(InputError, match="2 distinct points"):
        model(3).fit(points)


@both
@pytest.mark.parametrize("repeated", [[[60, 60]], [[60, 60], [60, 61], [61, 60]]])
def test_much_repeated_points_are_no_outliers(model, repeated):
    points, classes = make_blobs(300, centers=[[0, 0], [8, 0]], random_state=0)
    copies = np.repeat(repeated, 90 // len(repeated), axis=0)
    labels = model(3).fit_predict(np.vstack([points, copies]))
    assert accuracy([*classes, *[2] * 90], labels) == 1
    labels = model(2).fit_predict(np.vstack([points, np.repeat(points[:1], 300, axis=0)]))
    assert accuracy(classes, labels[:300]) == 1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e10)])
def test_units_and_origin_change_nothing(form, scale, shift):
    points, classes = blobs()
    model = PResistanceClustering(3).fit(form(points * scale + shift))
    assert accuracy(classes, model.labels_) == 1
    assert accuracy(classes, model.predict(form((points + 0.1) * scale + shift))) == 1


def test_sparse_features_with_no_full_column():
    words = sparse.block_diag([np.random.default_rng(0).random((40, 8))] * 3, "csr")
    for metric in ("euclidean", "cosine"):
        labels = PResistanceClustering(3, metric=metric).fit_predict(words)
        assert accuracy(np.arange(120) // 40, labels) > 0.95


@pytest.mark.parametrize(
    "option", [{"metric": "precomputed"}, {"affinity": "precomputed_nearest_neighbors"}]
)
def test_distances_stand_for_their_points(option):
    points, classes = blobs(600)
    strays = make_blobs(12, centers=[[90, 0]], random_state=0)[0]
    points, classes = np.vstack([points, strays]), np.append(classes, [1] * 12)
    model = PResistanceClustering(3, **option).fit(euclidean_distances(points))
    assert accuracy(classes, model.labels_) == 1
    assert accuracy(classes, model.predict(euclidean_distances(points + 0.1, points))) == 1
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=10), model).fit(points)
    assert accuracy(classes[:600], pipeline.predict(points[:600] + 0.1)) == 1


@both
def test_outliers_use_up_no_cluster_and_join_the_nearest(model):
    points, classes = make_blobs(600, centers=[[0, 0], [5, 0]], random_state=0)
    strays = make_blobs(24, centers=[[-90, 0], [90, 0]], shuffle=False, random_state=0)
    labels = model(2).fit_predict(np.vstack([points, strays[0]]))
    assert accuracy(np.append(classes, strays[1]), labels) > 0.97
    graph = nx.disjoint_union(nx.barbell_graph(20, 0), nx.empty_graph(3))
    assert accuracy([0] * 20 + [1] * 20, model(2).fit_predict(graph)[:40]) == 1


@both
def test_negligible_weights_still_place_an_outlier(model):
    points, classes = blobs()
    affinities = rbf_kernel(np.vstack([points, [[0, 33]]]))
    labels = model(3, affinity="precomputed").fit_predict(affinities)
    assert accuracy([*classes, 2], labels) == 1


@both
def test_row_order_and_threads_change_nothing(model):
    rng = np.random.default_rng(0)
    points, order = rng.random((300, 3)), rng.permutation(300)
    labels = model(4, n_jobs=1).fit_predict(points)
    assert model(4, n_jobs=2).fit_predict(points[order]).tolist() == labels[order].tolist()


@both
def test_predict(model):
    points, _ = blobs()
    fitted = model(4).fit(points)
    assert fitted.predict(points).tolist() == fitted.labels_.tolist()
    assert fitted.predict(sparse.csr_array(points)).tolist() == fitted.labels_.tolist()
    assert len(set(model(3).fit(points).predict(CORNERS))) == 3
    on_graph = model(2).fit(nx.barbell_graph(3, 0))
    assert on_graph.predict([[1, 0, 0, 0, 0, 3], [1, 1, 0, 0, 0, 0], [0] * 6]).tolist() == [
        1,
        0,
        -1,
    ]


def test_graphs_come_as_frames_and_files(tmp_path):
    graph = nx.relabel_nodes(nx.barbell_graph(3, 0), dict(enumerate("zyxcba")))
    edges = nx.to_pandas_edgelist(graph)
    edges.to_csv(tmp_path / "edges.csv", index=False)
    for source in (edges, nx.to_pandas_adjacency(graph), tmp_path / "edges.csv"):
        model = PResistanceClustering(2, affinity="precomputed").fit(source)
        assert accuracy([0, 0, 0, 1, 1, 1], model.labels_) == 1
        assert (model.affinity_matrix_.toarray() == nx.to_numpy_array(graph)).all()
    numbered = nx.to_pandas_edgelist(nx.barbell_graph(3, 0))
    assert PResistanceClustering(2).fit_predict(numbered).tolist() == [0, 0, 0, 1, 1, 1]


@both
def test_no_time_and_ctrl_c_still_give_k_clusters(model):
    points = np.random.default_rng(0).random((3000, 2))
    for k in (5, 2990):
        with pytest.warns(ConvergenceWarning, match="time ran out"):
            hurried = model(k, time_limit=0).fit(points)
        assert (set(hurried.labels_), hurried.timed_out_) == (set(range(k)), True)
    presses = iter([signal.SIGINT])
    stopped = model(5, progress=lambda _: list(map(signal.raise_signal, presses)))
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(points)
    assert (set(stopped.labels_), stopped.timed_out_) == (set(range(5)), True)


@both
def test_a_fit_keeps_the_notices_of_its_graph(model):
    graph = as_graph(nx.barbell_graph(3, 0)).noting("Merged 2 parallel edges.")
    fitted = model(2, time_limit=1000).fit(graph)
    assert (fitted.notices_, fitted.timed_out_) == (graph.notices, False)
    assert fitted.fit(blobs()[0]).notices_ == ()


def test_repeated_rows_keep_their_edges():
    points = np.random.default_rng(0).random((30, 2))
    matrix = (
        PResistanceClustering(2).fit(np.vstack([points, points[:2]])).affinity_matrix_.toarray()
    )
    plain = PResistanceClustering(2).fit(points).affinity_matrix_.toarray()
    assert (matrix == matrix.T).all()
    assert (matrix[:30, :30] == plain).all()
    assert (matrix[30, :30] == [plain.max(), *plain[0, 1:]]).all()


@both
@pytest.mark.parametrize("precomputed", [False, True])
def test_a_kernel_is_refused_before_its_underflow_can_choose_the_clusters(model, precomputed):
    points, classes = make_blobs(
        24, 5, centers=4, cluster_std=25, center_box=(-900, 900), random_state=0
    )

    def fitted(gamma):
        if precomputed:
            return model(4, affinity="precomputed").fit_predict(rbf_kernel(points, gamma=gamma))
        return model(4, affinity="rbf", gamma=gamma).fit_predict(points)

    assert accuracy(classes, fitted(1e-3)) == 1
    for gamma in (0.02, 0.05) if precomputed else (0.02, 0.05, 1, 1e300):
        with pytest.raises(InputError, match="too wide a range" if precomputed else "underflows"):
            fitted(gamma)


@both
@pytest.mark.parametrize("unit", [5e-324, 1e-300, 1e150])
def test_the_unit_of_weight_changes_nothing(model, unit):
    matrix = nx.to_numpy_array(nx.barbell_graph(3, 0)) * unit
    assert model(2, affinity="precomputed").fit_predict(matrix).tolist() == [0, 0, 0, 1, 1, 1]


def test_a_container_whose_rows_are_containers_is_refused():
    class Dataset:
        shape = (50, 4)

        def __len__(self):
            return 50

        def __getitem__(self, index):
            raise AssertionError("NumPy would never stop slicing it")

    with pytest.raises(InputError, match="Dataset is no table"):
        PResistanceClustering(2).fit(Dataset())


FORKED = """
import os, signal, numpy as np
from cheeger.clustering import neighbours
from cheeger import PResistanceClustering
points = np.random.default_rng(0).random((1200, 20))
def fit():
    for neighbours._MOST_EXACT_WORK in (0, np.inf):
        PResistanceClustering(2, n_jobs=2).fit(points).predict(points)
fit()
if not os.fork():
    signal.alarm(60)
    fit()
    os._exit(0)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_forked_child_can_fit_after_its_parent_has():
    assert subprocess.run([sys.executable, "-c", FORKED], check=False).returncode == 0


@both
@pytest.mark.parametrize(
    ("options", "source", "message"),
    [
        ({}, [[0, 1], [2, np.nan], [3, 3]], "row 1, column 1 is missing"),
        ({}, pd.DataFrame({"a": [0, 1], "b": [1, None]}), "row 1, column b is missing"),
        ({}, pd.DataFrame({"a": [0, 1], "kind": ["x", "y"]}), "row 0, column kind holds the text"),
        ({}, pd.DataFrame({"a": [0, 1], "on": pd.date_range("2020", periods=2)}), "column on"),
        ({}, np.ma.masked_equal([[0, 1], [-9, 2]], -9), "row 1, column 0 is missing"),
        ({}, sparse.csr_array([[0, 1], [np.inf, 0]]), "row 1, column 0 is infinite"),
        ({"affinity": "precomputed"}, [[0, -1], [-1, 0]], r"entry \(0, 1\)"),
        ({"affinity": "precomputed"}, np.ones((2, 3)), "square"),
        ({"n_clusters": 4}, np.eye(3), "n_clusters .* is 4, but the input has 3 samples"),
        ({"n_clusters": 0}, np.eye(3), "n_clusters must be"),
        ({"p": 0.5}, np.eye(3), "p must be"),
        ({"n_neighbors": 2.5}, np.eye(3), "n_neighbors must be"),
        ({"gamma": -1}, np.eye(3), "gamma must be"),
        ({"affinity": "near"}, np.eye(3), "affinity must be one of"),
        ({"metric": "far"}, np.eye(3), "metric 'far'"),
        ({"metric": "seuclidean"}, np.eye(30, 3).cumsum(axis=0), "metric 'seuclidean'"),
    ],
)
def test_errors_name_the_cell_or_the_option(model, options, source, message):
    with pytest.raises(InputError, match=message):
        model(**{"n_clusters": 2} | options).fit(source)


def test_a_switch_is_true_or_false():
    with pytest.raises(InputError, match="refine must be True or False"):
        PResistanceClustering(2, refine="no").fit(np.eye(3))


def test_the_sketch_refuses_p_below_2():
    with pytest.raises(InputError, match="p of at least 2"):
        PResistanceClustering(2, p=1.5, method="sketch").fit(nx.path_graph(5))
    with pytest.raises(InputError, match="p of at least 2"):
        PResistanceClustering(2, p=1.5).fit(nx.path_graph(10_000))
