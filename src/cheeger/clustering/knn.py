"""The nearest-neighbour graph of a table of features, for use beyond clustering."""

from typing import Any

from cheeger.clustering import inputs
from cheeger.clustering.affinity import Affinity, Similarity, repeats_of, with_copies
from cheeger.core.graph import Graph
from cheeger.core.run import Run
from cheeger.io import anndata
from cheeger.io.matrices import matrix_graph
from cheeger.io.options import Options


def knn_graph(
    X: Any,
    n_neighbors: int | float = 10,
    metric: Any = "euclidean",
    *,
    labels: Any = None,
    threads: int | None = None,
) -> Graph:
    """Return the graph that the estimators build from features, with a vertex for every row.

    Each point gives its neighbours a weight that falls from 1 to 1/e² at the farthest of them,
    and an edge weighs what its two ends give. A repeated point has the edges of its first copy,
    and the heaviest weight to that copy.

    Parameters
    ----------
    X
        One point a row: an array, a sparse matrix, a data frame or an AnnData object.
    n_neighbors
        How many neighbours each point is joined to; a float up to 1.0 is a share of the points.
    metric
        Any of scikit-learn's `NearestNeighbors`. With ``"precomputed"``, `X` holds distances.
    labels
        A distinct name for each row. By default they are the `obs_names` of an AnnData object, a
        pandas index without repeats, or else 0, 1, 2 and so on.
    threads
        How many to use; by default all. It does not change the graph.

    Examples
    --------
    >>> knn_graph([[0, 0], [0, 1], [9, 9], [9, 8]], n_neighbors=1)
    <Graph with 4 vertices and 2 weighted edges>
    """
    similarity = Similarity.checked(Affinity.NEAREST_NEIGHBORS, n_neighbors, 1.0, metric)
    matrix, notices = inputs.feature_matrix(X)
    if labels is None and anndata.is_anndata(X):
        labels, renamed = anndata.names(X)
        notices += tuple(renamed)
    elif labels is None and getattr(getattr(X, "index", None), "is_unique", False):
        labels = X.index
    if labels is not None:
        labels = inputs.row_names(labels, matrix.shape[0])
    rows, vertices = similarity.distinct(matrix)
    neighbours = similarity.neighbours_of(matrix[rows], Run(threads=threads))
    csr = similarity.graph(*neighbours, repeats_of(vertices))
    return matrix_graph(with_copies(csr, rows, vertices), Options(), labels).noting(*notices)
