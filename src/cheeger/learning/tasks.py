"""The learning tasks, on a graph, a sparsifier or a dynamic sparsifier."""

from cheeger.core.run import Run
from cheeger.core.types import Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import VertexValues
from cheeger.learning.domain import INHERITED, Domain
from cheeger.learning.dynamic import DynamicSparsifier
from cheeger.learning.propagation import propagate_on
from cheeger.learning.regularised import Regulariser
from cheeger.learning.results import Propagated, Smoothed
from cheeger.learning.smoothing import Smoother, smooth_on
from cheeger.sparsifiers.result import Sparsifier


def smooth(
    graph: GraphLike,
    y: VertexValues,
    strength: float | str = "auto",
    *,
    tol: float = 1e-8,
    weight: Weight = True,
    threads: int | None = None,
) -> Smoothed:
    """Estimate a signal that varies little along edges: the β that minimises ‖β - y‖² + λβᵀLβ.

    Parameters
    ----------
    graph
        A graph; or a `Sparsifier` or `DynamicSparsifier`, for which `bound` says how far the answer
        can be from that on the full graph.
    y
        A value or a row of values for each vertex, in the graph's order, or by label in a mapping,
        Series or frame. A vertex that is left out, or has NaN, takes its value from its neighbours.
    strength
        λ. By default it is chosen from the data, for noise of one variance that is independent from
        vertex to vertex, and the result has it as `strength`.
    tol
        The relative residual of the solve.

    References
    ----------
    .. [1] Zhu, Storandt, Lam, Han and Bi, "Improved dynamic graph learning through fault-tolerant
       sparsification", ICML 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> smooth(nx.path_graph(3), [0, 8, 0], strength=1).values.round(6)
    array([2., 4., 2.])
    """
    if isinstance(graph, DynamicSparsifier):
        return graph.smooth(y, strength, tol=tol)
    return smooth_on(_domain(graph, weight), y, strength, tol, Smoother(Run(threads=threads)))


def propagate(
    graph: GraphLike,
    labels: VertexValues,
    strength: float | None = None,
    *,
    method: str | None = None,
    tol: float | None = None,
    weight: Weight = True,
    threads: int | None = None,
) -> Propagated:
    """Give every vertex a class, from the classes of a few.

    With l labels on the set S, the scores of a class are (λlL + I_S)⁻¹y, where y marks its labelled
    vertices. By default the scores are centred and then sharpened, which works from one label a
    class. Labelled vertices keep their classes, and each vertex gets a `confidence`.

    Parameters
    ----------
    graph
        A graph, a `Sparsifier` or a `DynamicSparsifier`.
    labels
        The classes of some vertices, in a mapping or Series by label; or an array in the graph's
        order, with -1, None or NaN for no label.
    strength
        λ. Given without a `method`, it selects ``"laplacian"``.
    method
        ``"centred"``; ``"laplacian"``, in which each vertex takes the class of its highest score;
        or ``"mincut"`` to separate the classes by as little weight as possible: exactly for two
        classes [1]_, and to within a factor 2 - 2/k for k.
    tol
        The relative residual of the solve: by default 1e-3 for ``"centred"``, and else 1e-10.

    References
    ----------
    .. [1] Blum and Chawla, "Learning from labeled and unlabeled data using graph mincuts", 2001.

    Examples
    --------
    >>> import networkx as nx
    >>> propagate(nx.path_graph(4), {0: "left", 3: "right"}).labels
    {0: 'left', 1: 'left', 2: 'right', 3: 'right'}
    """
    if isinstance(graph, DynamicSparsifier):
        return graph.propagate(labels, strength, method=method, tol=tol)
    return propagate_on(
        _domain(graph, weight), labels, strength, method, tol, Regulariser(Run(threads=threads))
    )


def _domain(source: GraphLike, weight: Weight) -> Domain:
    graph = source.graph if isinstance(source, Sparsifier) else as_graph(source, weight)
    domain = Domain(graph.csr, graph.labels, graph.rank, graph.vertex, notices=graph.notices)
    if not isinstance(source, Sparsifier):
        return domain._replace(weighted=graph.weighted)
    return domain._replace(**{name: getattr(source, name) for name in INHERITED})
