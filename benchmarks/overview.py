"""Every public function, beside its fastest peer; every command; and the whole report.

Set ONLY to some names of functions, to time just those.
"""

import inspect
import os
import pkgutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg
from sklearn.cluster import SpectralClustering
from sklearn.neighbors import kneighbors_graph

import cheeger
import cheeger.cli.commands
from benchmarks.harness import CHEEGER, print_table, process, run_tables, timed

LIMIT = {"time_limit": 1}
SIZES = {"60 vertices": 60, "5,000": 5_000, "50,000": 50_000}
COMMANDS = (
    "info graph.txt",
    "constant graph.txt -o result.json",
    "verify graph.txt result.json",
    "bisection graph.txt --time-limit 1",
    "sparsest-cut graph.txt --demands demands.csv",
    "strengthen graph.txt --max-edges 3 --time-limit 1",
    "estimate graph.txt",
    "dataset --sizes 16 --count 200 -o data.parquet",
    "train data.parquet -o model.json",
    "communities graph.txt",
    "hierarchy graph.txt",
    "small-sets graph.txt --time-limit 1",
    "cluster graph.txt -k 4",
    "sparsify graph.txt --time-limit 1",
    "smooth graph.txt values.csv",
    "propagate graph.txt values.csv",
    "analyze graph.txt --time-limit 1",
)


def sample(n: int) -> sparse.csr_array:
    """Groups of 20, each vertex with five edges in its group and one anywhere, and a short tail."""
    random, vertices = np.random.default_rng(n), np.arange(n - 8)
    near = (vertices // 20 * 20)[:, None] + random.integers(20, size=(n - 8, 5))
    heads = np.column_stack([near % (n - 8), random.integers(n - 8, size=n - 8)])
    rows = np.append(vertices.repeat(6), np.arange(n - 9, n - 1))
    columns = np.append(heads.ravel(), np.arange(n - 8, n))
    return symmetric(n, rows, columns)


def planted(n: int) -> sparse.csr_array:
    """Five groups, each vertex with six edges in its group, and every fifth with one anywhere."""
    random, rows = np.random.default_rng(n), np.arange(n).repeat(6)
    inside = (rows + 5 * random.integers(n // 5, size=len(rows))) % n
    strays = random.integers(n, size=(2, n // 5))
    return symmetric(n, np.append(rows, strays[0]), np.append(inside, strays[1]))


def symmetric(n: int, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    matrix = sparse.coo_array((rows != columns, (rows, columns)), shape=(n, n)).tocsr()
    matrix = ((matrix + matrix.T) > 0).astype(np.float64)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def saved(matrix: sparse.csr_array, folder: str) -> Path:
    path = Path(folder) / "graph.txt"
    np.savetxt(path, np.column_stack(sparse.triu(matrix).coords), "%d")
    return path


class Row(NamedTuple):
    """A call of ours, and the same job by a peer. Both start from the peer's kind of input."""

    name: str
    ours: Callable[[], object]
    peer: str = ""
    theirs: Callable[[], object] | None = None


def input_and_output(matrix: sparse.csr_array, graph: nx.Graph, folder: str) -> Iterator[Row]:
    path, n = saved(matrix, folder), len(graph)
    named, ours, theirs, lines = (path.with_name(name) for name in ("n", "a.txt", "b.txt", "c.g6"))
    named.write_text("".join(f"gene{u} gene{v}\n" for u, v in graph.edges))
    cubic = (nx.random_regular_graph(3, 16, seed=seed) for seed in range(6))
    lines.write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in cubic) * (n // 60))

    def durably() -> None:
        with (draft := path.with_name("draft")).open("wb") as file:
            nx.write_edgelist(graph, file, data=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(theirs)

    read_edges, read_names = igraph.Graph.Read_Edgelist, igraph.Graph.Read_Ncol
    write, plainly = partial(cheeger.write, graph, ours), partial(nx.write_edgelist, data=False)
    yield Row("read", partial(cheeger.read, path), "igraph", lambda: read_edges(str(path), False))
    yield Row(
        "read",
        partial(cheeger.read, named),
        "igraph, with names",
        lambda: read_names(str(named), directed=False),
    )
    yield Row(
        "read_all",
        lambda: list(cheeger.read_all(lines)),
        "NetworkX, graph6",
        partial(nx.read_graph6, lines),
    )
    yield Row(
        "as_graph",
        partial(cheeger.as_graph, graph),
        "igraph, from NetworkX",
        partial(igraph.Graph.from_networkx, graph),
    )
    yield Row("write", write, "NetworkX", partial(plainly, graph, theirs))
    yield Row("write", write, "NetworkX, made atomic", durably)


def with_peer(matrix: sparse.csr_array, graph: nx.Graph, folder: str) -> Iterator[Row]:
    n, random = len(graph), np.random.default_rng(0)
    x, points, ends = random.normal(size=n), random.normal(size=(n, 8)), np.zeros(n)
    x -= x.mean()
    ends[:2] = 1, -1
    groups, some = [set(range(k, min(k + 20, n))) for k in range(0, n, 20)], set(range(n // 3))
    half = sparse.triu(matrix, format="csr")
    half.data = 1 + random.random(half.nnz)
    weighted = (half + half.T).tocsr()

    def cg(b: np.ndarray, shift: float = 0) -> tuple[str, Callable[[], object]]:
        def solve() -> object:
            system = (csgraph.laplacian(matrix) + shift * sparse.eye_array(n)).tocsr()
            return linalg.cg(system, b, rtol=1e-8, M=sparse.diags_array(1 / system.diagonal()))

        return "SciPy `cg`", solve

    def eigsh(count: int) -> tuple[str, Callable[[], object]]:
        lanczos = partial(linalg.eigsh, k=count, which="SA", tol=1e-6)
        return "SciPy `eigsh`", lambda: lanczos(csgraph.laplacian(matrix).tocsr())

    def leiden() -> object:
        return igraph.Graph.from_networkx(graph).community_leiden("modularity", n_iterations=-1)

    def row(ours: Any, peer: str, theirs: Any, *arguments: object) -> Row:
        return Row(ours.__name__, partial(ours, *arguments), peer, partial(theirs, *arguments))

    yield from input_and_output(matrix, graph, folder)
    yield row(cheeger.set_expansion, "NetworkX", nx.edge_expansion, graph, some)
    yield row(cheeger.modularity, "NetworkX", nx.community.modularity, graph, groups)
    yield Row("communities", partial(cheeger.communities, graph), "igraph, from NetworkX", leiden)
    yield Row(
        "PResistanceClustering",
        lambda: cheeger.PResistanceClustering(4, affinity="precomputed").fit(matrix),
        "scikit-learn",
        lambda: SpectralClustering(4, affinity="precomputed", eigen_solver="lobpcg").fit(matrix),
    )
    neighbours = partial(kneighbors_graph, mode="distance")
    yield row(cheeger.knn_graph, "scikit-learn", neighbours, points, 10)
    yield row(cheeger.spanner, "NetworkX", nx.spanner, graph, 3)
    yield row(cheeger.alpha_mst, "SciPy", csgraph.minimum_spanning_tree, matrix)
    yield row(cheeger.alpha_mst, "SciPy, with weights", csgraph.minimum_spanning_tree, weighted)
    yield Row("smooth", partial(cheeger.smooth, matrix, x, 1), *cg(x, 1))
    yield Row("solve", partial(cheeger.solve, matrix, x), *cg(x))
    yield Row("Solver", lambda: cheeger.Solver(matrix).solve(x), *cg(x))
    yield Row("resistance", partial(cheeger.resistance, matrix, [(0, 1)]), *cg(ends))
    yield Row("fiedler", partial(cheeger.fiedler, matrix), *eigsh(2))
    yield Row("spectrum", partial(cheeger.spectrum, matrix, 3), *eigsh(4))


def without_peer(matrix: sparse.csr_array, graph: nx.Graph, folder: str) -> Iterator[Row]:
    n, path = len(graph), Path(folder, "result.json")
    x, stored = np.random.default_rng(0).normal(size=n), cheeger.constant(matrix, **LIMIT)
    cheeger.save(stored, path)
    graphs = 200 + n // 10
    examples = cheeger.dataset(16, graphs)

    def row(function: Any, *arguments: object, **options: object) -> Row:
        return Row(function.__name__, partial(function, *arguments, **options))

    yield row(cheeger.constant, matrix, **LIMIT)
    yield Row("constants", lambda: list(cheeger.constants([matrix], **LIMIT)))
    yield row(cheeger.at_least, matrix, 0.1, **LIMIT)
    yield row(cheeger.bisection, matrix, **LIMIT)
    yield row(cheeger.size_profile, matrix, **LIMIT)
    yield row(cheeger.strengthen, matrix, 0.2, **LIMIT)
    yield row(cheeger.sparsest_cut, matrix, {(0, 30): 1, (1, n - 1): 2}, **LIMIT)
    yield row(cheeger.verify, matrix, stored)
    yield row(cheeger.analyze, matrix, **LIMIT)
    yield row(cheeger.save, stored, path)
    yield row(cheeger.load, path)
    yield row(cheeger.CheckMatrix, nx.incidence_matrix(graph).T)
    yield row(cheeger.estimate, matrix)
    yield row(cheeger.classical_bounds, matrix)
    yield row(cheeger.estimate_from_spectrum, [8, 5], n)
    yield row(cheeger.dataset, 16, graphs)
    yield row(cheeger.train, examples)
    yield row(cheeger.hierarchy, matrix)
    yield row(cheeger.small_set, matrix, 20, **LIMIT)
    yield row(cheeger.modularity_gap, matrix, **LIMIT)
    yield row(cheeger.threshold_rank, matrix, 0.95)
    spectral = cheeger.PSpectralClustering(4, affinity="precomputed", **LIMIT)
    yield Row("PSpectralClustering", partial(spectral.fit, matrix))
    yield row(cheeger.p_eigenpair, matrix, 1.5, **LIMIT)
    yield row(cheeger.p_resistance, matrix, 0, 1, 3)
    yield row(cheeger.p_laplacian, matrix, x, 1.5)
    yield row(cheeger.p_seminorm, matrix, x, 1.5)
    yield row(cheeger.sparsify, matrix, **LIMIT)
    yield row(cheeger.DynamicSparsifier, matrix, **LIMIT)
    yield row(cheeger.propagate, matrix, {0: "a", 30: "b"})
    yield row(cheeger.sketch_factors, 128, matrix.nnz // 2)


def milliseconds(call: Callable[[], object]) -> float:
    """Return the least time of one call if it is slow, and else of three or of many."""
    times = [timed(call)[0]]
    while sum(times) < (0.1 if len(times) > 2 else 1.5) and min(times) < 0.7:
        times.append(timed(call)[0])
    return 1000 * min(times)


def measured(rows: Any, matrices: Iterable[sparse.csr_array]) -> Iterator[tuple[str, ...]]:
    """Yield the name, the peer and the times on each graph. A peer that wins is in bold."""

    def cell(row: Row) -> str:
        ours, theirs = (call and milliseconds(call) for call in (row.ours, row.theirs))
        texts = [f"{t:,.0f}" if t >= 100 else f"{t:.3g}" for t in (ours, theirs) if t]
        return "/".join(texts) if not theirs or ours <= theirs else f"{texts[0]}/**{texts[1]}**"

    with tempfile.TemporaryDirectory() as top:
        columns = (rows(m, as_networkx(m), tempfile.mkdtemp(dir=top)) for m in matrices)
        for cells in zip(*columns, strict=True):
            if (name := cells[0].name) in os.environ.get("ONLY", name).split():
                cells[0].ours()
                yield f"`{name}`", cells[0].peer, *map(cell, cells)


def as_networkx(matrix: sparse.csr_array) -> nx.Graph:
    graph = nx.empty_graph(matrix.shape[0])
    graph.add_edges_from(np.column_stack(sparse.triu(matrix).coords).tolist())
    return graph


def peers(data: Path) -> None:
    print_table(["function", "peer", *SIZES], measured(with_peer, map(sample, SIZES.values())))


def planted_groups(data: Path) -> None:
    print_table(["function", "peer", "20,000 vertices"], measured(with_peer, [planted(20_000)]))


def others(data: Path) -> None:
    print_table(["function", "peer", *SIZES], measured(without_peer, map(sample, SIZES.values())))


def missing(data: Path) -> None:
    """List the functions and commands that no table times."""
    with tempfile.TemporaryDirectory() as folder:
        given = (matrix := sample(60)), as_networkx(matrix), folder
        names = {row.name for rows in (with_peer, without_peer) for row in rows(*given)}
    public = {name: getattr(cheeger, name) for name in dir(cheeger) if name[0] != "_"}
    working = {name for name, it in public.items() if inspect.isfunction(it) or hasattr(it, "fit")}
    every = {module.name for module in pkgutil.iter_modules(cheeger.cli.commands.__path__)}
    every -= {line.split()[0].replace("-", "_") for line in COMMANDS} | {"compile"}
    print(sorted((working - names) | every) or "None but `compile`, which takes minutes.")


def commands(data: Path) -> None:
    def seconds(line: str, folder: str) -> float:
        return min(process(*CHEEGER, *line.split(), cwd=folder).seconds for _ in range(2))

    with tempfile.TemporaryDirectory() as few, tempfile.TemporaryDirectory() as many:
        for n, folder in ((60, few), (5_000, many)):
            saved(sample(n), folder)
            rows = "".join(f"{vertex},{vertex // 20 % 2}\n" for vertex in range(n))
            Path(folder, "values.csv").write_text("vertex,value\n" + rows)
            Path(folder, "demands.csv").write_text(f"source,target,demand\n0,30,1\n1,{n - 1},2\n")
        rows = ((f"`{c.split()[0]}`", seconds(c, few), seconds(c, many)) for c in COMMANDS)
        print_table(["command", "60 vertices, s", "5,000"], rows)


def report(data: Path) -> None:
    def row(name: str, *arguments: object, **options: Any) -> tuple[object, ...]:
        page.unlink(missing_ok=True)
        run = process(*CHEEGER, "analyze", *arguments, **options)
        return name, run.seconds, run.megabytes, page.stat().st_size / 1e6 if page.exists() else "–"

    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        facebook, million = (
            data / "graphs" / "facebook_combined.txt.gz",
            saved(sample(205_000), folder),
        )
        for warming in (facebook, million):
            process(*CHEEGER, "analyze", warming, "--time-limit", 3)
        rows = [
            row("Facebook, with `--html`", facebook, "--html", page),
            row("a million edges, with `--html`", million, "--html", page),
        ]
        print_table(["`cheeger analyze`", "s", "MB of memory", "MB of page"], rows)


if __name__ == "__main__":
    run_tables(__doc__, peers, planted_groups, others, commands, missing, report)
