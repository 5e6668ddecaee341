"""The public neighbour graph, and AnnData wherever a graph or features go."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from cheeger import InputError, PResistanceClustering, as_graph, knn_graph, read

POINTS = np.random.default_rng(0).random((40, 3)) + np.repeat([0, 9], 20)[:, None]
NAMES = [f"cell{row}" for row in range(40)]


def edges_of(graph):
    return PResistanceClustering(1).fit(graph).affinity_matrix_.toarray()


def test_it_is_the_estimators_graph_with_a_vertex_for_every_row():
    points = np.vstack([POINTS, POINTS[:2]])
    graph = knn_graph(points)
    assert graph.labels == tuple(range(42))
    assert (edges_of(graph) == edges_of(points)).all()


def test_each_point_is_joined_to_its_nearest():
    distances, joined = cdist(POINTS, POINTS, "cityblock"), np.zeros((40, 40), bool)
    np.put_along_axis(joined, distances.argsort()[:, 1:4], True, 1)
    for graph in (knn_graph(POINTS, 3, "cityblock"), knn_graph(distances, 3, "precomputed")):
        assert ((edges_of(graph) > 0) == (joined | joined.T)).all()


def test_rows_keep_their_names():
    graph = knn_graph(pd.DataFrame(POINTS, NAMES))
    assert (graph.labels, graph.notices) == (tuple(NAMES), ())
    assert (edges_of(graph) == edges_of(POINTS)).all()
    with pytest.raises(InputError, match="both named a"):
        knn_graph(np.eye(3), labels="aba")
    with pytest.raises(InputError, match="2 labels for 3 rows"):
        knn_graph(np.eye(3), labels="ab")


@pytest.fixture
def cells():
    obs = pd.DataFrame({"kind": pd.Categorical(["a"] * 20 + ["b"] * 20)}, NAMES)
    return pytest.importorskip("anndata").AnnData(sparse.csr_matrix(POINTS), obs)


def test_anndata_gives_its_features(cells):
    assert knn_graph(cells).labels == tuple(NAMES)
    assert PResistanceClustering(2).fit(cells).notices_ == ("Read the features from .X.",)
    cells.obsm["X_pca"] = np.roll(POINTS, 10, axis=0)
    model = PResistanceClustering(2).fit(cells)
    assert "X_pca" in model.notices_[0]
    assert (model.labels_ == PResistanceClustering(2).fit_predict(cells.obsm["X_pca"])).all()
    assert (model.predict(cells) == model.labels_).all()


def test_anndata_gives_its_graph(cells, tmp_path):
    with pytest.raises(InputError, match="knn_graph builds one"):
        as_graph(cells)
    cells.obsp["connectivities"] = sparse.csr_matrix(expected := edges_of(POINTS))
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    (packed := tmp_path / "cells.h5ad.gz").write_bytes(gzip.compress(path.read_bytes()))
    for graph in (as_graph(cells), read(path), read(packed)):
        assert (graph.labels, len(graph.notices)) == (tuple(NAMES), 1)
        assert (edges_of(graph) == expected).all()
    assert "obsp" in PResistanceClustering(2, affinity="precomputed").fit(cells).notices_[0]
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("part", ["obsp/connectivities/indices", "obs/extra", "shape"])
def test_a_size_that_the_file_cannot_hold_is_refused_unread(cells, tmp_path, part):
    cells.obsp["connectivities"] = sparse.csr_matrix(edges_of(POINTS))
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    with pytest.importorskip("h5py").File(path, "r+") as store:
        if part == "shape":
            store["obsp/connectivities"].attrs["shape"] = [40, 10**8]
        else:
            store.pop(part, None)
            store.create_dataset(part, (10**8,), "i4", chunks=(1000,))
    with pytest.raises(InputError, match="past the limit"):
        read(path)
