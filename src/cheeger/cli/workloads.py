"""Small jobs that between them reach nearly every kernel, so that running them compiles those."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array, triu

import cheeger
from cheeger.cli.ahead import SEARCHED
from cheeger.core.kernel_interpreter import interpreting
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.proofs.exhaustive import NearEigenspace

_LIMIT: dict[str, Any] = {"time_limit": 1}


def _random(n: int, degree: int, weighted: bool = False) -> cheeger.Graph:
    """Return a connected random graph: a cycle, with chords."""
    rng, ring = np.random.default_rng(0), np.arange(n)
    ends = (
        np.tile(ring, degree // 2),
        np.append(np.roll(ring, 1), rng.integers(n, size=n * (degree // 2 - 1))),
    )
    matrix = coo_array((1 + weighted * rng.random(len(ends[0])), ends), (n, n))
    return cheeger.as_graph(matrix, weighted or None)


def _grid(side: int) -> cheeger.Graph:
    cells = np.arange(side * side).reshape(side, side)
    ends = np.append(cells[1:], cells[:, 1:]), np.append(cells[:-1], cells[:, :-1])
    return cheeger.as_graph(coo_array((np.ones(len(ends[0])), ends), (side * side,) * 2))


def _paley(prime: int) -> cheeger.Graph:
    gaps = np.subtract.outer(np.arange(prime), np.arange(prime)) % prime
    return cheeger.as_graph(np.isin(gaps, np.arange(1, prime) ** 2 % prime))


def _verified(graph: Any, result: Any) -> None:
    cheeger.verify(graph, result, **_LIMIT)


def small_constants() -> None:
    """The exhaustive searches, and the plain ones that confirm them."""
    for graph in (_random(30, 6), _paley(29)):
        for measure in ("edge", "vertex"):
            _verified(graph, cheeger.constant(graph, measure, **_LIMIT))
        cheeger.size_profile(graph, **_LIMIT)
        _verified(graph, cheeger.constant(graph, failures=1, **_LIMIT))
    for graph in (_paley(41), _random(110, 4), _random(90, 10)):
        _verified(graph, cheeger.constant(graph, **_LIMIT))
    _verified(
        _paley(13), replace(cheeger.constant(_paley(13)), certificate=NearEigenspace(Fraction(3)))
    )
    list(cheeger.constants([b"C~", b"Ch"]))
    cheeger.dataset(10, 5)


def large_constants() -> None:
    """Cuts, routings and flows."""
    for graph in (_grid(50), _random(3000, 4)):
        for measure in ("edge", "vertex"):
            _verified(graph, cheeger.constant(graph, measure, **_LIMIT))
        _verified(graph, cheeger.bisection(graph, **_LIMIT))
        cheeger.size_profile(graph, **_LIMIT)


def other_questions() -> None:
    """Check matrices, demands and strengthening."""
    rows = np.random.default_rng(0).permuted(np.tile(np.arange(24) < 4, (30, 1)), axis=1)
    for graph in (cheeger.CheckMatrix(rows), _grid(5)):
        _verified(graph, cheeger.constant(graph, **_LIMIT))
        _verified(graph, cheeger.strengthen(graph, 1, **_LIMIT))
    cheeger.strengthen(_grid(30), 0.2, **_LIMIT)
    for n in (12, 400):
        _verified(_random(n, 4), cheeger.sparsest_cut(_random(n, 4), _random(n, 20), **_LIMIT))


def communities() -> None:
    """Partitions, their bounds and small sets."""
    for graph in (_random(10, 4), _random(40, 4), _grid(20), _random(6000, 6), _random(150_000, 8)):
        _verified(graph, cheeger.communities(graph, bound=True, **_LIMIT))
    graph = _random(300, 6)
    cheeger.communities(graph, "best", min_size=20, max_size=60, stability=True, **_LIMIT)
    cheeger.communities(graph, n_communities=3, **_LIMIT)
    _verified(_grid(70), cheeger.communities(_grid(70), bound=True, time_limit=4))
    cheeger.communities(triu(graph.to_scipy()), directed=True)
    cheeger.small_set(graph, 10, **_LIMIT)
    cheeger.modularity_gap(graph, **_LIMIT)


def linear_algebra() -> None:
    """Solves, eigenpairs and resistances."""
    for graph in (_grid(12), _grid(100), _random(6000, 6, weighted=True), _random(150_000, 4)):
        cheeger.fiedler(graph, bound=True, **_LIMIT)
        cheeger.spectrum(graph, 10, **_LIMIT)
    cheeger.spectrum(_random(6000, 10), 3, **_LIMIT)
    for sketch in (None, 16):
        cheeger.resistance(_grid(60), sketch=sketch)
    cheeger.threshold_rank(_grid(80), 0.9, **_LIMIT)


def sparsifiers() -> None:
    """Sparsifiers, and learning on them."""
    dense = _random(200, 150, weighted=True)
    for fault_type in ("edge", "vertex"):
        for method in ("leverage", "spanner"):
            cheeger.sparsify(dense, faults=1, fault_type=fault_type, method=method)
        cheeger.sparsify(_random(3200, 100), faults=1, fault_type=fault_type)
        cheeger.alpha_mst(dense, faults=1, fault_type=fault_type)
        cheeger.spanner(dense, faults=1, fault_type=fault_type)
    live = cheeger.DynamicSparsifier(dense)
    for vertex in range(3):
        live.add_edge(vertex, vertex + 1, 9)
        live.smooth(np.arange(200))
        live.propagate({0: "a", 1: "b"})
    live.propagate({0: "a", 1: "b"}, method="mincut")


def clustering() -> None:
    """Both estimators, and the p-Laplacian."""
    for n in (100, 6000):
        points = np.random.default_rng(0).standard_normal((n, 3))
        cheeger.PResistanceClustering(3).fit(points).transform(points[:5])
        cheeger.PResistanceClustering("auto").fit(points).predict_proba(points[:5])
        cheeger.PSpectralClustering(3).fit(points)
    cheeger.PResistanceClustering(3, refine=False).fit(points[:100])
    cheeger.p_resistance(_grid(5), 0, 7, p=3, exact=True)
    cheeger.p_eigenpair(_grid(5), 1.5)


def files() -> None:
    """Readers and writers."""
    cheeger.read(io.StringIO('a,b,weight\n"a ""long"" name",Another name,1.5\n'), header=True)
    cheeger.read(io.StringIO(":Fa@x^\n"))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("a.csv", "a.mtx", "a.graph", "a.g6"):
            cheeger.write(_grid(5), Path(folder, name))
            cheeger.read(Path(folder, name))


def later_stages(n_vertices: int) -> None:
    """What a command on so many vertices comes to last, so that `cli.ahead` can begin with it."""
    if n_vertices <= SEARCHED:
        with interpreting():
            cheeger.constant(_random(max(n_vertices, 4), 4), threads=1, **_LIMIT)
        return
    graph = _random(3000, 4)
    multilevel_cut(graph.csr, np.ones(3000), np.random.default_rng(0))
    cheeger.fiedler(_grid(50), threads=1)
    cheeger.constant(graph, threads=1, **_LIMIT)


WORKLOADS: tuple[Callable[[], None], ...] = (
    small_constants,
    communities,
    large_constants,
    clustering,
    sparsifiers,
    other_questions,
    linear_algebra,
    files,
)
"""The longest first."""
