"""Sparsifiers: their error beside other methods', their cost, and the cost of following updates."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import scipy.linalg
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, cg, eigsh
from scipy.spatial.distance import pdist, squareform

import cheeger
from benchmarks.harness import named_graph, print_table, process, run_tables, timed
from cheeger.core.assemble import assemble


@cache
def kernel_graph() -> cheeger.Graph:
    """Return the Gaussian kernel of 2,000 points in four blobs, in five dimensions."""
    points = np.random.default_rng(0).standard_normal((2000, 5))
    points[np.arange(2000), np.arange(2000) % 4] += 4
    return cheeger.as_graph(squareform(np.exp(-pdist(points, "sqeuclidean") / 4.5)))


def block_graph(n: int = 50_000, draws: int = 10_280_000) -> cheeger.Graph:
    """Return a graph of ten equal blocks, in which about a fifth of the edges join two."""
    rng = np.random.default_rng(0)
    sources, inside = rng.integers(0, n, draws, np.int32), rng.random(draws) < 0.8
    steps = rng.integers(1, n // 10, draws, np.int32) * 10
    steps[~inside] = rng.integers(1, n, draws - inside.sum())
    return assemble(range(n), sources, (sources + steps) % n)


def both_graphs(data: Path) -> dict[str, cheeger.Graph]:
    """Return the two graphs, once the kernels are loaded."""
    for method in ("leverage", "spanner"):
        sparse = cheeger.DynamicSparsifier(np.ones((300, 300)), 0.9, faults=1, method=method)
        sparse.remove_edge(0, 1)
        sparse.smooth(np.arange(300))
    return {"Facebook": named_graph(data, "facebook_combined"), "kernel": kernel_graph()}


def laplacian(graph: cheeger.Graph):
    adjacency = graph.to_scipy()
    return (diags_array(adjacency.sum(axis=1)) - adjacency).tocsr()


class Yardstick:
    """Measures errors against one connected graph, with SciPy alone."""

    def __init__(self, graph: cheeger.Graph) -> None:
        self.graph = graph
        factor = scipy.linalg.cholesky(laplacian(graph).toarray()[1:, 1:], lower=True)
        self._root = scipy.linalg.lapack.dtrtri(factor, lower=True)[0]

    def error(self, sparse: cheeger.Graph) -> float:
        """Return the true spectral error, with no fault."""
        matrix, root = laplacian(sparse)[1:, 1:], self._root
        change = LinearOperator(root.shape, lambda x: root @ (matrix @ (root.T @ x)) - x)
        return abs(eigsh(change, 1, tol=1e-3, return_eigenvectors=False)[0])

    def resistance_sample(self, size: int) -> cheeger.Graph:
        """Keep each edge independently, by its leverage (Spielman and Srivastava)."""
        inverse = np.pad(self._root.T @ self._root, (1, 0))
        u, v, weights = self.graph.edge_arrays()
        leverage = weights * (inverse[u, u] + inverse[v, v] - 2 * inverse[u, v])
        rate = size / leverage.sum()
        for _ in range(30):
            rate *= size / np.minimum(rate * leverage, 1).sum()
        chance = np.minimum(rate * leverage, 1)
        kept = np.random.default_rng(0).random(len(u)) < chance
        return assemble(self.graph.labels, u[kept], v[kept], (weights / chance)[kept])


def errors(data: Path) -> None:
    """Compare the methods at the size that the paper's reaches within a limit on its edges."""

    def rows() -> Iterator[tuple[object, ...]]:
        for (name, graph), size in zip(both_graphs(data).items(), (42_700, 32_000), strict=True):
            yardstick = Yardstick(graph)
            for method, faults in (("spanner", 0), ("leverage", 0), ("leverage", 3)):
                options = {"method": method, "faults": faults, "time_limit": None}
                seconds, found = timed(cheeger.sparsify, graph, edges=size, **options)
                size, true = found.n_edges, yardstick.error(found.graph)
                yield name, method, faults, size, true, found.epsilon, seconds
            sample = yardstick.resistance_sample(size)
            yield name, "resistance sampling", 0, sample.n_edges, yardstick.error(sample), "", ""

    header = "graph", "method", "edge faults", "edges", "true, no fault", "stated", "seconds"
    print_table(header, rows())


def requests(data: Path) -> None:
    graphs = both_graphs(data)
    cases = [
        ("kernel", {"edges": 32_000, "faults": 3}),
        ("kernel", {"edges": 72_000, "faults": 1, "fault_type": "vertex"}),
        ("kernel", {"edges": 72_000, "faults": 3, "fault_type": "vertex"}),
        ("kernel", {"epsilon": 0.5}),
        ("Facebook", {"epsilon": 0.5}),
        ("Facebook", {"epsilon": 0.5, "faults": 1, "fault_type": "vertex"}),
    ]

    def rows() -> Iterator[tuple[object, ...]]:
        for name, options in cases:
            seconds, found = timed(cheeger.sparsify, graphs[name], time_limit=None, **options)
            checking, verdict = timed(cheeger.verify, graphs[name], found)
            assert verdict
            request = ", ".join(f"{key}={value}" for key, value in options.items())
            yield name, request, found.n_edges, found.epsilon, seconds, checking

    print_table(("graph", "request", "edges", "proved error", "seconds", "to verify"), rows())


_LARGE = """import cheeger, sys
from benchmarks.sparsifiers import block_graph, timed
graph = block_graph()
seconds, found = timed(cheeger.sparsify, graph, 0.5, faults=int(sys.argv[1]), time_limit=None)
print(graph.n_edges, found.n_edges, found.epsilon, found.guarantee, f"{seconds:.1f}")"""


def large(data: Path) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for faults in (0, 3):
            run = process(sys.executable, "-c", _LARGE, faults)
            full, kept, *rest = run.output.split()
            yield faults, int(full), int(kept), *rest, run.megabytes

    print_table(("edge faults", "edges", "kept", "error", "guarantee", "seconds", "MB"), rows())


def mixed_updates(graph: cheeger.Graph, count: int) -> list[tuple[object, object, float]]:
    """Return updates that in turn delete a random edge, and put back one deleted long before."""
    rng, (u, v, weights) = np.random.default_rng(0), graph.edge_arrays()
    present, absent, updates = rng.permutation(len(u)).tolist(), [], []
    for step, dice in enumerate(rng.random(count).tolist()):
        inserting = step >= count // 50 and step % 2
        source, target = (absent, present) if inserting else (present, absent)
        place = int(dice * len(source))
        source[place], source[-1] = source[-1], source[place]
        target.append(edge := source.pop())
        ends = graph.labels[u[edge]], graph.labels[v[edge]]
        updates.append((*ends, float(weights[edge]) if inserting else 0.0))
    return updates


def follow(sparse: cheeger.DynamicSparsifier, changes: list, every: int) -> float:
    """Return the mean seconds of an update, with the error brought up to date at intervals."""
    start = time.perf_counter()
    for step, (u, v, weight) in enumerate(changes, 1):
        if weight:
            sparse.add_edge(u, v, weight)
        else:
            sparse.remove_edge(u, v)
        if step % every == 0:
            assert sparse.epsilon <= 0.5
    return (time.perf_counter() - start) / len(changes)


def _update_rows(data: Path, name: str) -> None:
    graph = both_graphs(data)[name]
    changes = mixed_updates(graph, 100_000)

    def rows() -> Iterator[tuple[object, ...]]:
        for every, looks in ((10**9, "never"), (10_000, "every 10,000"), (1, "after each")):
            building, sparse = timed(cheeger.DynamicSparsifier, graph, 0.5, time_limit=None)
            before, mean = sparse.graph.n_edges, follow(sparse, changes, every)
            work = (sparse.repairs, sparse.rebuilds) if looks != "never" else (0, 0)
            yield name, building, before, looks, mean * 1e6, building / mean, *work

    header = (
        "graph",
        "build, s",
        "edges",
        "looks",
        "µs an update",
        "speed-up",
        "repairs",
        "rebuilds",
    )
    print_table(header, rows())


def kernel_updates(data: Path) -> None:
    _update_rows(data, "kernel")


def facebook_updates(data: Path) -> None:
    _update_rows(data, "Facebook")


def scipy_answers(graph: cheeger.Graph, y: np.ndarray, strength: float, dense: bool) -> Callable:
    """Return a function that changes one weight of I + λL in place, and solves from the last β."""
    matrix = (diags_array(np.ones(len(y))) + strength * laplacian(graph)).tocsr()
    diagonal, index = matrix.diagonal(), {label: i for i, label in enumerate(graph.labels)}
    system = matrix = matrix.toarray(order="F") if dense else matrix
    if dense:
        system = LinearOperator(matrix.shape, lambda x: scipy.linalg.blas.dsymv(1.0, matrix, x))
    jacobi = LinearOperator(matrix.shape, lambda x: x / diagonal)
    beta = cg(system, y, rtol=1e-8, M=jacobi)[0]

    def answer(u: object, v: object, weight: float) -> None:
        i, j = index[u], index[v]
        change = strength * weight + matrix[i, j]
        matrix[i, j] = matrix[j, i] = -strength * weight
        diagonal[[i, j]] += change
        matrix[i, i], matrix[j, j] = diagonal[[i, j]]
        beta[:] = cg(system, y, beta, rtol=1e-8, M=jacobi)[0]

    return answer


def answers(data: Path) -> None:
    """Time an update and a `smooth`, with its repairs and its stability bound, beside SciPy."""

    def mean_ms(answer: Callable, changes: list) -> float:
        return 1e3 * timed(lambda: [answer(*change) for change in changes])[0] / len(changes)

    def rows() -> Iterator[tuple[object, ...]]:
        for name, graph in both_graphs(data).items():
            y = np.random.default_rng(0).standard_normal(graph.n_vertices)
            changes = mixed_updates(graph, 3000)
            for strength in (0.01, 1.0):
                sparse = cheeger.DynamicSparsifier(graph, 0.5, time_limit=None)
                sparse.smooth(y, strength)

                def ours(*change: object, sparse=sparse, strength=strength, y=y) -> None:
                    sparse.add_edge(*change)
                    sparse.smooth(y, strength)

                own = mean_ms(ours, changes)
                peers = [
                    mean_ms(scipy_answers(graph, y, strength, dense), changes[30:90])
                    for dense in ((False, True) if name == "kernel" else (False,))
                ]
                yield (
                    name,
                    strength,
                    own,
                    *(f"{ms:.3g} ({ms / own:.2g}×)" for ms in peers),
                    *[""] * (2 - len(peers)),
                )

    print_table(("graph", "λ", "cheeger, ms", "SciPy, sparse", "SciPy, dense"), rows())


if __name__ == "__main__":
    run_tables(__doc__, errors, requests, large, kernel_updates, facebook_updates, answers)
