"""Learning on a sparsifier that follows its graph as edges and vertices come and go."""

from functools import cached_property

from cheeger.io.values import VertexValues
from cheeger.learning.domain import Domain
from cheeger.learning.propagation import propagate_on
from cheeger.learning.regularised import Regulariser
from cheeger.learning.results import Propagated, Smoothed
from cheeger.learning.smoothing import Smoother, smooth_on
from cheeger.sparsifiers.dynamic.sparsifier import ChangingSparsifier


class DynamicSparsifier(ChangingSparsifier):
    """A sparsifier that stays within `epsilon` of a changing graph, whatever the changes.

    An update only records the change, in constant time. The next look at the sparsifier charges the
    deletions to the budgets of their pieces, and first repairs any piece whose budget they exceed.
    So no graph or answer that you get is ever further off than `epsilon`. While vertices
    come and go, answers do not wait for repairs: they use all the edges of the pieces concerned.

    Parameters
    ----------
    epsilon, edges, faults, fault_type, kind, method
        As for `sparsify`. Each sample aims at 85% of `epsilon`, and keeps the rest for deletions.
        `edges` limits only the first sample, and so sets the error for all later ones.
    time_limit
        For each build or repair. What it does not reach in time keeps all of its edges.

    References
    ----------
    .. [1] Zhu, Storandt, Lam, Han and Bi, "Improved dynamic graph learning through fault-tolerant
       sparsification", ICML 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> sparse = DynamicSparsifier(nx.complete_graph(100), epsilon=0.5)
    >>> sparse.remove_vertex(0)
    >>> sparse.add_edge(1, "new", 2.5)
    >>> sparse.full_graph.n_edges, sparse.graph.n_edges < 1500, sparse.epsilon
    (4852, True, 0.5)
    """

    def smooth(
        self, y: VertexValues, strength: float | str = "auto", *, tol: float = 1e-8
    ) -> Smoothed:
        """Run `cheeger.smooth` on the sparsifier, from the last factor and solution."""
        return smooth_on(self._domain(), y, strength, tol, self._smoother)

    def propagate(
        self,
        labels: VertexValues,
        strength: float | None = None,
        *,
        method: str | None = None,
        tol: float | None = None,
    ) -> Propagated:
        """Run `cheeger.propagate` on the sparsifier, from the last factor and solution."""
        return propagate_on(self._domain(), labels, strength, method, tol, self._propagator)

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother(self._run)

    @cached_property
    def _propagator(self) -> Regulariser:
        return Regulariser(self._run)

    def _domain(self) -> Domain:
        graph = self._settled(for_answer=True)
        return Domain(
            graph.sparse_csr(),
            *graph.vertices.listed(),
            graph.vertices.slot,
            *self._error(),
            timed_out=self._timed_out,
            notices=self._notices,
        )
