"""The scikit-learn estimators."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from cheeger.clustering import components, inputs
from cheeger.clustering.affinity import Affinity, Similarity, local_weights, repeats_of, with_copies
from cheeger.clustering.bisection import bisect
from cheeger.clustering.by_resistance import DistanceMethod, cluster
from cheeger.clustering.components import NEGLIGIBLE, UNPLACED, Splitter
from cheeger.clustering.neighbours import Points, nearest
from cheeger.clustering.powers import exponent
from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import thread_count
from cheeger.core.text import counted
from cheeger.core.types import Csr, Indices, Integers
from cheeger.io.objects import as_graph

_VOTERS = 10


class _GraphClustering(ClusterMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """What the estimators share: reading the input, placing outliers, and predicting."""

    @abstractmethod
    def _splitter(self) -> Splitter:
        """Check the method's own parameters, and return it."""

    def _keep_centres(self, rows: Integers) -> None:
        """Record the row that stands for each cluster, if the method gives it a meaning."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, or the vertices of a graph. `y` is ignored.

        Ctrl-C leaves the best clusters so far in `labels_`, and then raises as usual.
        """
        k, similarity = whole_number(self.n_clusters, "n_clusters", least=1), self._similarity()
        splitter = self._splitter()
        start = partial(Run, self.time_limit, self.progress, self._seed(), self._threads())
        csr, rows, vertices = self._read(X, similarity, k, start().unlimited())
        gaussian = similarity.gaussian and self._points is not None
        strong = components.strong_edges(csr, k, gaussian)
        with start() as run:
            labels, centres = components.split_main_part(
                strong, repeats_of(vertices), k, splitter, run
            )
        self._place_outliers(csr, labels, similarity, run.unlimited())
        # Clusters are numbered from the largest down, and ties go by their first vertices.
        firsts = np.unique(labels, return_index=True)[1]
        order = np.lexsort((firsts, -np.bincount(labels[vertices])))
        self._vertex_labels = order.argsort()[labels]
        self.labels_ = self._vertex_labels[vertices]
        self._keep_centres(rows[centres[order]].astype(np.int64))
        self._graph, self.timed_out_ = (csr, rows, vertices), run.timed_out
        if light := (len(csr.indices) - len(strong.indices)) // 2:
            edges = f"{counted(light, 'edge')} under {NEGLIGIBLE:g} of the heaviest weight"
            self.notices_ += (f"Used {edges} only to place outliers.",)
        if run.interrupted:
            raise KeyboardInterrupt
        if run.timed_out:
            message = "time ran out, so the clusters may be poor: raise time_limit"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Integers:
        """Give each new point the cluster that weighs most among its nearest fitted points.

        A point that was fitted keeps its own cluster. If a graph was fitted, each row of `X` holds
        a new vertex's affinities to the fitted ones, and a row of zeros gets cluster −1.
        """
        check_is_fitted(self)
        matrix, k = self._checked(X, reset=False)[0], self.labels_.max() + 1
        if self._points is None:
            affinities = sparse.csr_array(matrix)
            if (affinities.data < 0).any():
                entries = affinities.tocoo()
                at = entries.data.argmin()
                raise InputError(f"entry ({entries.row[at]}, {entries.col[at]}) is negative")
            ones, n = np.ones(len(self.labels_)), len(self.labels_)
            votes = affinities @ sparse.csr_array((ones, self.labels_, np.arange(n + 1)), (n, k))
            return np.where(votes.sum(axis=1) > 0, votes.argmax(axis=1), UNPLACED)
        if isinstance(self._points, np.ndarray) and not isinstance(matrix, np.ndarray):
            matrix = matrix.toarray()
        similarity, run = self._similarity(), Run(threads=self._threads())
        count = min(_VOTERS, similarity.count(self._points.shape[0]))
        distances, rows = nearest(self._points, matrix, count, similarity.metric, run)
        voters, weights = self._vertex_labels[rows], local_weights(distances)
        support = ((voters[:, :, None] == voters[:, None, :]) * weights[:, None, :]).sum(axis=2)
        gaps = distances[:, 0]
        if not similarity.precomputed:  # a computed distance may round away from 0
            gaps = np.asarray((self._points[rows[:, 0]] != matrix).sum(axis=1)).ravel()
        return voters[np.arange(len(voters)), np.where(gaps == 0, 0, support.argmax(axis=1))]

    @property
    def affinity_matrix_(self) -> sparse.csr_array:
        """The graph that was clustered, with a row for each row of the input.

        A repeated point has the edges of its first copy, and the heaviest weight to that copy.
        """
        check_is_fitted(self)
        return with_copies(*self._graph)

    def _read(
        self, X: Any, similarity: Similarity, k: int, run: Run
    ) -> tuple[Csr, Indices, Indices]:
        """Return the graph, the first row of each of its vertices, and the vertex of each row."""
        named = inputs.is_graph(X, similarity.affinity)
        source, notices = (X, ()) if named else self._checked(X, reset=True)
        if named or similarity.affinity is Affinity.PRECOMPUTED:
            graph = as_graph(source)
            _require_enough(k, graph.n_vertices, "vertex", "vertices")
            if named:
                self.n_features_in_ = graph.n_vertices
                self.__dict__.pop("feature_names_in_", None)
            self._points, self.notices_ = None, graph.notices
            return graph.csr, graph.order, graph.rank
        rows, vertices = similarity.distinct(source)
        _require_enough(k, len(vertices), "sample", "samples")
        _require_enough(k, len(rows), "distinct point", "distinct points")
        self._points, self.notices_ = source[rows], notices
        return similarity.graph(self._points, repeats_of(vertices), run), rows, vertices

    def _checked(self, X: Any, reset: bool) -> tuple[Points, tuple[str, ...]]:
        return inputs.feature_matrix(X, partial(validate_data, self, reset=reset))

    def _place_outliers(self, csr: Csr, labels: Indices, similarity: Similarity, run: Run) -> None:
        if (labels == UNPLACED).any():
            components.place_by_edges(csr, labels)
        if not (loose := labels == UNPLACED).any():
            return
        if self._points is None or (similarity.precomputed and sparse.issparse(self._points)):
            components.place_by_size(csr, labels)
            return
        points = self._points[:, ~loose] if similarity.precomputed else self._points
        distances, rows = nearest(points[~loose], points[loose], 1, similarity.metric, run)
        components.place_by_distance(csr, labels, distances[:, 0], labels[~loose][rows[:, 0]])

    def _similarity(self) -> Similarity:
        return Similarity.checked(self.affinity, self.n_neighbors, self.gamma, self.metric)

    def _threads(self) -> int | None:
        if isinstance(self.n_jobs, Integral) and int(self.n_jobs) < 0:
            return max(1, thread_count(None) + 1 + int(self.n_jobs))
        return None if self.n_jobs is None else whole_number(self.n_jobs, "n_jobs", least=1)

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        return whole_number(self.random_state, "random_state")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = "precomputed" in (
            str(self.affinity).partition("_")[0],
            self.metric,
        )
        return tags


def _switch(value: object, name: str) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _require_enough(k: int, n: int, noun: str, plural: str) -> None:
    if k > n:
        raise InputError(f"n_clusters (-k) is {k:,}, but the input has {counted(n, noun, plural)}")


class PResistanceClustering(_GraphClustering):
    """Clustering by k-medoids on the approximate p-resistance of a graph, then refinement.

    Parameters
    ----------
    n_clusters
        How many clusters to make. None of them is empty.
    p
        Above 1. Near 1 the distance follows the size of cuts, and at large p the length of paths.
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
        Whether to improve the medoids' clusters. Without it, this is the paper's method.
    method
        ``"pairs"`` computes every distance. ``"sketch"`` estimates them in linear memory, and
        needs p ≥ 2. ``"auto"`` sketches above 200 points where it can.
    random_state, n_jobs
        The seed, and the number of threads (by default all), which does not change the result.
    time_limit, progress
        Seconds to spend once the graph is built, and a function to tell of each stage.

    Attributes
    ----------
    labels_
        The cluster of each row or vertex, numbered from the largest down.
    medoid_indices_
        The row of each cluster's medoid.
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
        n_clusters: int = 8,
        *,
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

    def _splitter(self) -> Splitter:
        p, method = exponent(self.p), one_of(DistanceMethod, self.method, "method")
        return partial(cluster, p=p, method=method, refined=_switch(self.refine, "refine"))

    def _keep_centres(self, rows: Integers) -> None:
        self.medoid_indices_ = rows


class PSpectralClustering(_GraphClustering):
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

    The other parameters and attributes are those of `PResistanceClustering`, but for the medoids.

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
        n_clusters: int = 8,
        *,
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

    def _splitter(self) -> Splitter:
        p, normalized = exponent(self.p, one_allowed=True), _switch(self.normalized, "normalized")
        return partial(bisect, p=p, normalized=normalized)
