"""The scikit-learn estimators."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from cheeger.clustering.base import GraphClustering
from cheeger.clustering.bisection import bisect
from cheeger.clustering.by_resistance import DistanceMethod, Medoids, cluster
from cheeger.clustering.components import Splitter
from cheeger.clustering.powers import exponent
from cheeger.core.errors import InputError, one_of
from cheeger.core.run import Listener, Run
from cheeger.core.types import Csr, Floats, Indices, Integers


def _switch(value: object, name: str) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


class PResistanceClustering(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GraphClustering):  # type: ignore[misc]
    """Clustering on a graph, around medoids under its approximate p-resistance.

    By default several methods propose clusters, and those that best hold a random walk are kept.
    With ``refine=False`` they are those of k-medoids.

    Parameters
    ----------
    n_clusters
        How many clusters to make, or ``"auto"`` for as many as bottlenecks set apart.
    min_cluster_size
        The fewest points in a cluster. By default a small group needs more evidence than a large.
    p
        Above 1. Near 1 the distance follows the size of cuts, and at large p the length of paths.
        It sets the medoids and `transform`. It sets the clusters too unless they are refined.
    n_neighbors
        How many neighbours each point is joined to; a float up to 1.0 is a share of the points.
    metric
        Any metric of scikit-learn's `NearestNeighbors`. ``"precomputed"`` takes a matrix of
        distances, as does ``affinity="precomputed_nearest_neighbors"``.
    affinity
        ``"nearest_neighbors"`` weighs the edges by each point's own scale. ``"gaussian"``, the
        paper's graph, weighs them exp(−gamma·distance²), and ``"rbf"`` does so for all pairs.
        ``"precomputed"`` takes an adjacency matrix or a data frame of edges. A graph object, a
        path or a frame of just sources, targets and weights is always taken as a graph.
    gamma
        See `affinity`.
    refine
        Whether to search for better clusters than the medoids'. False gives the paper's method.
    method
        ``"pairs"`` computes every distance. ``"sketch"`` estimates them in linear memory, and
        needs p ≥ 2. ``"auto"`` sketches above 200 points where it can. It also spares
        a refined fit the distances, where the other two add the medoids' clusters as a proposal.
    random_state, n_jobs
        The seed, and the number of threads (by default all), which does not change the result.
    time_limit, progress
        Seconds to spend once the graph is built, and a function to tell of each stage.

    Attributes
    ----------
    labels_
        The cluster of each row or vertex, numbered from the largest down.
    n_clusters_
        How many there are.
    medoid_indices_
        The row of each cluster's medoid, found when first asked for.
    affinity_matrix_
        The graph that was clustered.
    timed_out_
        Whether the limit or Ctrl-C cut the fit short. The limit also gives a `ConvergenceWarning`.
    notices_
        Each merge, drop or guess that was made in reading the input.

    Examples
    --------
    >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
    >>> model = PResistanceClustering(n_clusters=2).fit(points)
    >>> model.labels_, model.predict([[8, 8]])
    (array([0, 0, 0, 1, 1]), array([1]))

    References
    ----------
    S. Saito and M. Herbster, Multi-class graph clustering via approximated effective
    p-resistance, ICML 2023.
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        min_cluster_size: int | None = None,
        p: float = 100,
        n_neighbors: int | float = 10,
        metric: Any = "euclidean",
        affinity: str = "nearest_neighbors",
        gamma: float = 1.0,
        refine: bool = True,
        method: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: Listener = None,
    ) -> None:
        self.n_clusters, self.p, self.refine, self.method = n_clusters, p, refine, method
        self.n_neighbors, self.metric, self.affinity = n_neighbors, metric, affinity
        self.gamma, self.random_state, self.n_jobs = gamma, random_state, n_jobs
        self.time_limit, self.progress = time_limit, progress
        self.min_cluster_size = min_cluster_size

    def _splitter(self) -> Splitter:
        p, method = exponent(self.p), one_of(DistanceMethod, self.method, "method")
        return partial(cluster, p=p, method=method, refined=_switch(self.refine, "refine"))

    def _keep_centres(self, csr: Csr, centres: Indices, run: Run) -> None:
        method, labels = one_of(DistanceMethod, self.method, "method"), self._vertex_labels
        self._medoids = Medoids(csr, labels, float(self.p), method, run.seed, run.threads)
        self._n_features_out = self.n_clusters_
        if not self.refine and (labels[centres] == np.arange(len(centres))).all():
            self._medoids.vertices = centres

    @property
    def medoid_indices_(self) -> Integers:
        """The row of each cluster's medoid."""
        check_is_fitted(self)
        return self._graph[1][self._medoids.vertices].astype(np.int64)

    def transform(self, X: Any) -> Floats:
        """Return the approximate p-resistance metric from each point to each cluster's medoid.

        A new point takes the weighted mean of its nearest fitted points. Where no path leads to a
        medoid, the distance is twice the greatest along any path. `X` is as for `predict`.
        """
        shares, own = self._attach(X)
        table = self._medoids.distances
        found = np.where(shares.sum(axis=1)[:, None] > 0, shares @ table, table.max())
        return np.where(own[:, None] >= 0, table[own], found)


class PSpectralClustering(GraphClustering):
    """Clustering by recursive bisection with the second eigenvector of the p-Laplacian.

    This is a workaround. Many clusters call for the higher eigenvectors, which nobody knows how to
    compute, so each split sees only one cluster and no split is ever undone.
    `PResistanceClustering` has no such limit.

    Parameters
    ----------
    p
        At least 1. The nearer to 1, the more closely each split follows the Cheeger cut.
    normalized
        Whether a cluster's measure is the sum of its degrees, or its number of vertices.

    The other parameters and attributes are those of `PResistanceClustering`, but for the medoids
    and `transform`.

    Examples
    --------
    >>> import networkx as nx
    >>> PSpectralClustering(n_clusters=2).fit_predict(nx.barbell_graph(3, 0))
    array([0, 0, 0, 1, 1, 1])

    References
    ----------
    T. Bühler and M. Hein, Spectral clustering based on the graph p-Laplacian, ICML 2009.
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        min_cluster_size: int | None = None,
        p: float = 1.2,
        n_neighbors: int | float = 10,
        metric: Any = "euclidean",
        affinity: str = "nearest_neighbors",
        gamma: float = 1.0,
        normalized: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: Listener = None,
    ) -> None:
        self.n_clusters, self.p, self.normalized = n_clusters, p, normalized
        self.n_neighbors, self.metric, self.affinity = n_neighbors, metric, affinity
        self.gamma, self.random_state, self.n_jobs = gamma, random_state, n_jobs
        self.time_limit, self.progress = time_limit, progress
        self.min_cluster_size = min_cluster_size

    def _splitter(self) -> Splitter:
        p, normalized = exponent(self.p, one_allowed=True), _switch(self.normalized, "normalized")
        return partial(bisect, p=p, normalized=normalized)
