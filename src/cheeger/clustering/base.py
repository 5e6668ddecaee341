"""What the estimators share: reading the input, placing outliers, and predicting."""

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

from cheeger.clustering import components, inputs, placement
from cheeger.clustering.affinity import Affinity, Similarity, local_weights, repeats_of, with_copies
from cheeger.clustering.components import NEGLIGIBLE, UNPLACED, Splitter
from cheeger.clustering.density import Density, Gaps, Observations
from cheeger.clustering.neighbours import EUCLIDEAN, Points, nearest
from cheeger.core.adjacency import to_matrix
from cheeger.core.errors import InputError, whole_number
from cheeger.core.run import Run
from cheeger.core.tasks import thread_count
from cheeger.core.text import counted
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.io.objects import as_graph

_VOTERS = 10
_OWN_VOTE = 1.25  # of a fitted point, against 1 for all its neighbours


class GraphClustering(ClusterMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """An estimator that builds or takes a graph, and has a method split it."""

    _points: Any
    """The distinct points, or None if a graph was fitted."""

    @abstractmethod
    def _splitter(self) -> Splitter:
        """Check the method's own parameters, and return it."""

    def _keep_centres(self, csr: Csr, centres: Indices, run: Run) -> None:
        """Record the vertex that stands for each cluster, if the method gives it a meaning."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, or the vertices of a graph. `y` is ignored.

        Ctrl-C leaves the best clusters so far in `labels_`, and then raises as usual.
        """
        (k, least), similarity, splitter = self._sizes(), self._similarity(), self._splitter()
        start = partial(Run, self.time_limit, self.progress, self._seed(), self._threads())
        sample, gaps, rows, vertices = self._read(X, similarity, k, start().unlimited())
        if least and least * (k or 1) > len(vertices):
            wanted = f"{counted(k or 1, 'cluster')} of min_cluster_size {least:,}"
            raise InputError(f"{len(vertices):,} points are too few for {wanted}")
        csr, counts = sample.csr, np.bincount(vertices)
        strong = components.strong_edges(csr, k or 1, similarity.gaussian and not self._fingerprint)
        with start() as run:
            repeats = counts.astype(np.float64) if least else repeats_of(vertices)
            labels, centres = components.split_main_part(
                sample._replace(csr=strong), gaps, repeats, k, least, splitter, run
            )
        self._place_outliers(csr, labels, similarity, run.unlimited())
        if least:
            placement.fill(csr, labels, counts, least)
        # Clusters are numbered from the largest down, and ties go by their first vertices.
        order = np.lexsort((np.unique(labels, return_index=True)[1], -np.bincount(labels, counts)))
        self._vertex_labels = order.argsort().astype(np.int32)[labels]
        self.labels_, self.n_clusters_ = self._vertex_labels[vertices].astype(np.int64), len(order)
        self._graph, self.timed_out_ = (csr, rows, vertices), run.timed_out
        self._keep_centres(strong, centres[order], run)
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

        A point that was fitted keeps its own cluster. If a graph was fitted, `X` is that graph, or
        each of its rows holds a new vertex's affinities to the fitted ones. A row of zeros gets
        cluster −1.
        """
        votes = self._votes(X)
        return np.where(votes.sum(axis=1) > 0, votes.argmax(axis=1), UNPLACED).astype(np.int64)

    def predict_proba(self, X: Any) -> Floats:
        """Return each cluster's share of the vote that `predict` takes, a row for each point.

        A fitted point outvotes its neighbours, and a row of zeros gets equal shares. The shares
        show which points lie on a border. They are not calibrated chances.

        Features must be dense here, even if sparse ones were fitted: given sparse ones,
        scikit-learn's checks take any estimator with this method for a classifier.
        """
        if sparse.issparse(X) and not self.__sklearn_tags__().input_tags.pairwise:
            check_is_fitted(self)
            if not self._fingerprint:
                raise InputError("predict_proba takes no sparse features: give X.toarray()")
        votes: Floats = self._votes(X).toarray()
        votes[~votes.any(axis=1)] = 1
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    @property
    def affinity_matrix_(self) -> sparse.csr_array:
        """The graph that was clustered, with a row for each row of the input.

        A repeated point has the edges of its first copy, and the heaviest weight to that copy.
        """
        check_is_fitted(self)
        return with_copies(*self._graph)

    def _votes(self, X: Any) -> sparse.csr_array:
        (shares, own), n = self._attach(X), len(self._vertex_labels)
        members = sparse.csr_array((np.ones(n), self._vertex_labels, np.arange(n + 1)))
        votes = shares @ members + sparse.diags_array(_OWN_VOTE * (own >= 0)) @ members[own]
        return sparse.csr_array(votes).sorted_indices()

    def _attach(self, X: Any) -> tuple[sparse.csr_array, Indices]:
        """Return each row's shares among the fitted vertices, and the one that it is, or −1."""
        check_is_fitted(self)
        attach = self._attach_vertices if self._fingerprint else self._attach_points
        ties, own = attach(X)
        totals = np.repeat(ties.sum(axis=1), np.diff(ties.indptr))
        ties.data = ties.data / np.where(totals > 0, totals, 1)
        return ties, own

    def _attach_vertices(self, X: Any) -> tuple[sparse.csr_array, Indices]:
        csr, rows, _ = self._graph
        named = inputs.is_graph(X, self._similarity().affinity, square=False)
        if not named:
            X = sparse.csr_array(self._checked(X, reset=False)[0], dtype=np.float64)
            if (X.data < 0).any():
                entries = X.tocoo()
                at = entries.data.argmin()
                raise InputError(f"entry ({entries.row[at]}, {entries.col[at]}) is negative")
        if named or X.shape[0] == X.shape[1]:
            if (graph := as_graph(X)).fingerprint == self._fingerprint:
                return to_matrix(csr)[graph.rank], graph.rank
            if named:
                raise InputError("this is another graph than was fitted; give rows of affinities")
        return X[:, rows], np.full(X.shape[0], UNPLACED, np.int32)

    def _attach_points(self, X: Any) -> tuple[sparse.csr_array, Indices]:
        matrix, n = self._checked(X, reset=False)[0], self._points.shape[0]
        if isinstance(self._points, np.ndarray) and not isinstance(matrix, np.ndarray):
            matrix = matrix.toarray()
        similarity, run = self._similarity(), Run(threads=self._threads())
        count = min(_VOTERS, similarity.count(n))
        distances, rows = nearest(self._points, matrix, count, similarity.metric, run)
        gaps, starts = distances[:, 0], np.arange(len(rows) + 1) * count
        if not similarity.precomputed:  # a computed distance may round away from 0
            gaps = np.asarray((self._points[rows[:, 0]] != matrix).sum(axis=1)).ravel()
        own, weights = np.where(gaps == 0, rows[:, 0], UNPLACED), local_weights(distances).ravel()
        return sparse.csr_array((weights, rows.ravel(), starts), (len(rows), n)), own

    def _read(
        self, X: Any, similarity: Similarity, k: int | None, run: Run
    ) -> tuple[Observations, Gaps | None, Indices, Indices]:
        """Return the graph, its gaps, the first row of each vertex, and the vertex of each row."""
        named = inputs.is_graph(X, similarity.affinity)
        source, notices = (X, ()) if named else self._checked(X, reset=True)
        if named or similarity.affinity is Affinity.PRECOMPUTED:
            graph = as_graph(source)
            _require_enough(k, graph.n_vertices, "vertex", "vertices")
            if named:
                self.n_features_in_ = graph.n_vertices
                self.__dict__.pop("feature_names_in_", None)
            self._points, self._fingerprint, self.notices_ = None, graph.fingerprint, graph.notices
            return Observations(graph.csr), None, graph.order, graph.rank
        rows, vertices = similarity.distinct(source)
        _require_enough(k, len(vertices), "sample", "samples")
        _require_enough(k, len(rows), "distinct point", "distinct points")
        self._points, self._fingerprint, self.notices_ = source[rows], "", notices
        distances, neighbours = similarity.neighbours_of(self._points, run)
        if k is None and similarity.leaves_chance_gaps(distances, neighbours):
            wider = similarity._replace(neighbours=2 * distances.shape[1])
            distances, neighbours = wider.neighbours_of(self._points, run)
        csr = similarity.graph(distances, neighbours, repeats_of(vertices))
        if similarity.gaussian or len(rows) == 1:  # a kernel is the user's own account of density
            return Observations(csr), None, rows, vertices
        lengths = similarity.lengths(distances), neighbours
        euclidean = isinstance(source, np.ndarray) and similarity.metric in EUCLIDEAN
        sample = Observations(csr, Density.of(*lengths), self._points if euclidean else None)
        return sample, Gaps.of(*lengths), rows, vertices

    def _checked(self, X: Any, reset: bool) -> tuple[Points, tuple[str, ...]]:
        return inputs.feature_matrix(X, partial(validate_data, self, reset=reset))

    def _place_outliers(self, csr: Csr, labels: Indices, similarity: Similarity, run: Run) -> None:
        if (labels == UNPLACED).any():
            placement.place_by_edges(csr, labels)
        if not (loose := labels == UNPLACED).any():
            return
        if self._points is None or (similarity.precomputed and sparse.issparse(self._points)):
            placement.place_by_size(csr, labels)
            return
        points = self._points[:, ~loose] if similarity.precomputed else self._points
        distances, rows = nearest(points[~loose], points[loose], 1, similarity.metric, run)
        placement.place_by_distance(csr, labels, distances[:, 0], labels[~loose][rows[:, 0]])

    def _sizes(self) -> tuple[int | None, int | None]:
        """Return the number of clusters and their least size, or None where the data decides."""
        k, least = self.n_clusters, self.min_cluster_size
        if isinstance(k, str) and k != "auto":
            raise InputError(f'n_clusters must be a whole number or "auto", not {k!r}')
        return (
            None if isinstance(k, str) else whole_number(k, "n_clusters", least=1),
            None if least is None else whole_number(least, "min_cluster_size", least=1),
        )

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


def _require_enough(k: int | None, n: int, noun: str, plural: str) -> None:
    if k is not None and k > n:
        raise InputError(f"n_clusters (-k) is {k:,}, but the input has {counted(n, noun, plural)}")
