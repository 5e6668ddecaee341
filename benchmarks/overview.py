"""Every public function from a file, NetworkX and SciPy; every command; and the whole report."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg
from sklearn.cluster import SpectralClustering
from sklearn.neighbors import kneighbors_graph

import cheeger
from benchmarks.harness import CHEEGER, print_table, process, run_tables, timed

LIMIT = {"time_limit": 1}


def sample(n: int) -> sparse.csr_array:
    """Groups of 20, each vertex with five edges in its group and one anywhere, and a short tail."""
    random, vertices = np.random.default_rng(n), np.arange(n - 8)
    near = (vertices // 20 * 20)[:, None] + random.integers(20, size=(n - 8, 5))
    heads = np.column_stack([near % (n - 8), random.integers(n - 8, size=n - 8)])
    rows = np.append(vertices.repeat(6), np.arange(n - 9, n - 1))
    columns = np.append(heads.ravel(), np.arange(n - 8, n))
    matrix = sparse.coo_array((rows != columns, (rows, columns)), shape=(n, n)).tocsr()
    matrix = ((matrix + matrix.T) > 0).astype(np.float64)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def saved(matrix: sparse.csr_array, folder: str) -> Path:
    path = Path(folder) / "graph.txt"
    np.savetxt(path, np.column_stack(sparse.triu(matrix).coords), "%d")
    return path


def calls(matrix: sparse.csr_array, graph: nx.Graph, path: Path) -> Iterator[tuple[Any, ...]]:
    """Yield a name, our call on any input, and the name and call of the fastest peer, if any."""
    n = len(graph)
    x = np.random.default_rng(0).normal(size=n)
    x -= x.mean()
    groups, some = [set(range(k, min(k + 20, n))) for k in range(0, n, 20)], set(range(n // 3))

    def conjugate_gradients(b: np.ndarray, shift: float = 0) -> np.ndarray:
        system = (csgraph.laplacian(matrix) + shift * sparse.eye_array(n)).tocsr()
        return linalg.cg(system, b, rtol=1e-8, M=sparse.diags_array(1 / system.diagonal()))[0]

    def lanczos(count: int) -> object:
        return linalg.eigsh(csgraph.laplacian(matrix).tocsr(), count, which="SA", tol=1e-6)

    def cluster(kind: type, given: object) -> object:
        return kind(4, affinity="precomputed").fit(given)

    def leiden() -> object:
        return igraph.Graph.from_networkx(graph).community_leiden("modularity", n_iterations=-1)

    points = np.random.default_rng(0).normal(size=(n, 8))
    neighbours = partial(kneighbors_graph, points, 10, mode="distance")
    spectral = SpectralClustering(4, affinity="precomputed", eigen_solver="lobpcg")
    cg, ends = "SciPy `cg`", np.append([1, -1], np.zeros(n - 2))
    yield (
        "as_graph",
        cheeger.as_graph,
        "igraph, file",
        lambda: igraph.Graph.Read_Edgelist(str(path), False),
    )
    yield (
        "write",
        lambda g: cheeger.write(g, path.with_name("a.txt")),
        "NetworkX",
        lambda: nx.write_edgelist(graph, path.with_name("b.txt"), data=False),
    )
    yield "constant", partial(cheeger.constant, **LIMIT)
    yield "constants", lambda g: list(cheeger.constants([g], **LIMIT))
    stored = cheeger.constant(matrix, **LIMIT)
    yield "verify", lambda g: cheeger.verify(g, stored)
    yield "at_least", lambda g: cheeger.at_least(g, 0.1, **LIMIT)
    yield (
        "set_expansion",
        lambda g: cheeger.set_expansion(g, some),
        "NetworkX",
        lambda: nx.edge_expansion(graph, some),
    )
    yield "size_profile", partial(cheeger.size_profile, **LIMIT)
    yield "strengthen", lambda g: cheeger.strengthen(g, 0.2, **LIMIT)
    yield "estimate", cheeger.estimate
    yield "classical_bounds", cheeger.classical_bounds
    yield "communities", cheeger.communities, "igraph, NetworkX input", leiden
    yield (
        "modularity",
        lambda g: cheeger.modularity(g, groups),
        "NetworkX",
        lambda: nx.community.modularity(graph, groups),
    )
    yield "modularity_gap", partial(cheeger.modularity_gap, **LIMIT)
    yield "threshold_rank", lambda g: cheeger.threshold_rank(g, 0.95)
    yield "small_set", lambda g: cheeger.small_set(g, 20, **LIMIT)
    yield (
        "PResistanceClustering",
        partial(cluster, cheeger.PResistanceClustering),
        "scikit-learn",
        lambda: spectral.fit(matrix),
    )
    yield "PSpectralClustering", partial(cluster, partial(cheeger.PSpectralClustering, **LIMIT))
    yield "p_resistance", lambda g: cheeger.p_resistance(g, 0, 1, 3)
    yield "p_eigenpair", lambda g: cheeger.p_eigenpair(g, 1.5, **LIMIT)
    yield "p_laplacian", lambda g: cheeger.p_laplacian(g, x, 1.5)
    yield "p_seminorm", lambda g: cheeger.p_seminorm(g, x, 1.5)
    yield "sparsify", partial(cheeger.sparsify, **LIMIT)
    yield "DynamicSparsifier", partial(cheeger.DynamicSparsifier, **LIMIT)
    yield "spanner", cheeger.spanner, "NetworkX", lambda: nx.spanner(graph, 3)
    yield "alpha_mst", cheeger.alpha_mst, "SciPy", lambda: csgraph.minimum_spanning_tree(matrix)
    yield "smooth", lambda g: cheeger.smooth(g, x, 1), cg, lambda: conjugate_gradients(x, 1)
    yield "propagate", lambda g: cheeger.propagate(g, {0: "a", 30: "b"})
    yield "solve", lambda g: cheeger.solve(g, x), cg, lambda: conjugate_gradients(x)
    yield "fiedler", cheeger.fiedler, "SciPy `eigsh`", lambda: lanczos(2)
    yield "spectrum", lambda g: cheeger.spectrum(g, 3), "SciPy `eigsh`", lambda: lanczos(4)
    yield (
        "resistance",
        lambda g: cheeger.resistance(g, [(0, 1)]),
        cg,
        lambda: conjugate_gradients(ends),
    )
    yield "Solver", lambda g: cheeger.Solver(g).solve(x), cg, lambda: conjugate_gradients(x)
    yield "bisection", partial(cheeger.bisection, **LIMIT)
    yield "sparsest_cut", lambda g: cheeger.sparsest_cut(g, {(0, 30): 1, (1, n - 1): 2}, **LIMIT)
    yield "hierarchy", cheeger.hierarchy
    yield "knn_graph", lambda _: cheeger.knn_graph(points), "scikit-learn", neighbours
    yield "read_all", lambda _: list(cheeger.read_all(path))
    yield "save", lambda _: cheeger.save(stored, path.with_name("a.json"))
    cheeger.save(stored, path.with_name("b.json"))
    yield "load", lambda _: cheeger.load(path.with_name("b.json"))
    examples = cheeger.dataset(12, 200)
    yield "train", lambda _: cheeger.train(examples)
    yield "estimate_from_spectrum", lambda _: cheeger.estimate_from_spectrum([8, 5], n)
    yield "analyze", partial(cheeger.analyze, **LIMIT)


def milliseconds(call: Callable[[], object]) -> float:
    """Time a call once if it is slow, and else take the least of three."""
    seconds = timed(call)[0]
    return 1000 * (seconds if seconds > 0.5 else min(timed(call)[0] for _ in range(3)))


def functions(n: int, data: Path) -> None:
    def row(name: str, ours: Any, peer: str = "–", theirs: Any = None) -> tuple[object, ...]:
        ours(matrix)
        times = [milliseconds(partial(ours, given)) for given in (path, graph, matrix)]
        return f"`{name}`", *times, peer, milliseconds(theirs) if theirs else "–"

    matrix = sample(n)
    graph = nx.empty_graph(n)
    graph.add_edges_from(np.column_stack(sparse.triu(matrix).coords).tolist())
    only = os.environ.get("ONLY")
    with tempfile.TemporaryDirectory() as folder:
        path = saved(matrix, folder)
        chosen = (
            call for call in calls(matrix, graph, path) if not only or call[0] in only.split()
        )
        header = [f"{n:,} vertices, ms", "file", "NetworkX", "SciPy", "peer", "peer, ms"]
        print_table(header, (row(*call) for call in chosen))


def small(data: Path) -> None:
    functions(60, data)


def large(data: Path) -> None:
    functions(5_000, data)


def tenfold(data: Path) -> None:
    functions(50_000, data)


def commands(data: Path) -> None:
    lines = [
        "info",
        "constant",
        "strengthen --max-edges 3",
        "estimate",
        "communities",
        "small-sets",
    ]
    lines += ["bisection", "hierarchy", "constant -o result.json", "verify result.json"]
    lines += ["cluster -k 4", "sparsify", "smooth values.csv", "propagate values.csv", "analyze"]

    def seconds(line: str, folder: str) -> float:
        name, *rest = line.split()
        command = (*CHEEGER, name, "graph.txt", *rest)
        limit = (
            ["--time-limit", 1]
            if name in ("strengthen", "small-sets", "sparsify", "analyze", "bisection")
            else []
        )
        return min(process(*command, *limit, cwd=folder).seconds for _ in range(2))

    with tempfile.TemporaryDirectory() as few, tempfile.TemporaryDirectory() as many:
        for n, folder in ((60, few), (5_000, many)):
            saved(sample(n), folder)
            rows = "".join(f"{vertex},{vertex // 20 % 2}\n" for vertex in range(n))
            Path(folder, "values.csv").write_text("vertex,value\n" + rows)
        rows = ((f"`{line}`", seconds(line, few), seconds(line, many)) for line in lines)
        print_table(["command", "60 vertices, s", "5,000 vertices, s"], rows)


def report(data: Path) -> None:
    def row(name: str, *arguments: object, **options: Any) -> tuple[object, ...]:
        page.unlink(missing_ok=True)
        run = process(*CHEEGER, "analyze", *arguments, **options)
        return name, run.seconds, run.megabytes, page.stat().st_size / 1e6 if page.exists() else "–"

    with tempfile.TemporaryDirectory() as folder:
        page, fresh = Path(folder) / "report.html", os.environ | {"NUMBA_CACHE_DIR": folder}
        facebook, million = (
            data / "graphs" / "facebook_combined.txt.gz",
            saved(sample(205_000), folder),
        )
        for warming in (facebook, million):
            process(*CHEEGER, "analyze", warming, "--time-limit", 3)
        rows = [
            row("`--demo`, first run", "--demo", env=fresh),
            row("`--demo`", "--demo", env=fresh),
            row("Facebook, with `--html`", facebook, "--html", page),
            row("a million edges, with `--html`", million, "--html", page),
        ]
        print_table(["`cheeger analyze`", "s", "MB of memory", "MB of page"], rows)


if __name__ == "__main__":
    run_tables(__doc__, small, large, tenfold, commands, report)
