"""Certified intervals on graphs that are too large to search."""

import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, save_npz
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg

import cheeger
from benchmarks.harness import known_values, named_graph, print_table, process, run_tables, timed
from cheeger.core.records import to_record
from cheeger.cuts.sweep import sweep_cut

NETWORKS = (
    *("celegansneural", "facebook_combined", "as-22july06", "BlogCatalog"),
    *("email", "s838", "power", "PGPgiantcompo", "astro-ph"),
)

# A fresh process, so that its peak memory is that of one graph. It prints a row of figures.
_ONE_RUN = """import json, sys, time, scipy.sparse, cheeger
matrix = scipy.sparse.load_npz(sys.argv[1])
start = time.perf_counter()
result = cheeger.constant(matrix, time_limit=float(sys.argv[2]))
seconds = time.perf_counter() - start
print(json.dumps([float(result.lower), float(result.upper), result.guarantee, seconds]))"""


def _fiedler_ratio(graph: cheeger.Graph) -> float:
    """Return the sweep cut's ratio over λ₂/2, with an eigenvector from SciPy."""
    adjacency, n = graph.to_scipy(), graph.n_vertices
    degrees = adjacency.sum(axis=1)
    start = np.random.default_rng(0).normal(size=(n, 1))
    with warnings.catch_warnings(action="ignore"):
        values, vectors = lobpcg(
            diags_array(degrees) - adjacency,
            start,
            M=diags_array(1 / degrees),
            Y=np.ones((n, 1)),
            tol=1e-6,
            maxiter=5000,
            largest=False,
        )
    return sweep_cut(graph.csr, np.ones(n), vectors[graph.order, 0]).ratio / (values[0] / 2)


def _network_rows(data: Path, measure: str) -> Iterator[dict[str, object]]:
    for name in NETWORKS:
        graph = named_graph(data, name).largest_component()
        seconds, result = timed(cheeger.constant, graph, measure)
        checking, verdict = timed(cheeger.verify, graph, result)
        assert verdict
        yield {
            "graph": name,
            "edges": graph.n_edges,
            "cut": result.upper,
            "cut ÷ bound": "exact" if result.exact else f"{float(result.upper / result.lower):.3f}",
            "seconds": seconds,
            "verify, s": checking,
            "certificate, kB": len(json.dumps(to_record(result.certificate))) // 1000,
            "argument": result.argument,
        }


def networks(data: Path) -> None:
    known, rows = known_values(data, "expansion"), list(_network_rows(data, "edge"))
    for row, name in zip(rows, NETWORKS, strict=True):
        seconds, ratio = timed(_fiedler_ratio, named_graph(data, name).largest_component())
        row["known cut"] = known[name]["edge_expansion"]
        row["SciPy: sweep ÷ λ₂/2"], row["SciPy, s"] = float(ratio), seconds
    print_table(list(rows[0]), (list(row.values()) for row in rows))


def conductance(data: Path) -> None:
    rows = list(_network_rows(data, "conductance"))
    print_table(list(rows[0]), (list(row.values()) for row in rows))


def _generate(family: str, edges: int) -> csr_array:
    """Return the largest component of a graph with about so many edges."""
    random = np.random.default_rng(0)
    if family == "mesh":
        side = round((edges / 2) ** 0.5)
        cells = np.arange(side * side).reshape(side, side)
        ends = [np.append(cells[:-1], cells[:, :-1]), np.append(cells[1:], cells[:, 1:])]
    elif family == "power law":
        chances = np.arange(1, edges // 4) ** -0.7
        ends = list(random.choice(len(chances), (2, edges), p=chances / chances.sum()))
    else:
        tails = np.tile(np.arange(edges // 3), (3, 1))
        ends = [tails.ravel(), random.permuted(tails, axis=1).ravel()]
    n, ends = np.max(ends) + 1, [end[ends[0] != ends[1]].astype(np.int32) for end in ends]
    matrix = coo_array((np.ones(len(ends[0]), np.bool_), tuple(ends)), shape=(n, n)).tocsr()
    matrix += matrix.T
    component = connected_components(matrix)[1]
    kept = component == np.bincount(component).argmax()
    return matrix if kept.all() else matrix[kept][:, kept]


def _one_run(family: str, edges: int, time_limit: float) -> tuple[list[float], float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        save_npz(path, _generate(family, edges), compressed=False)
        run = process(sys.executable, "-c", _ONE_RUN, path, time_limit)
    return json.loads(run.output), run.megabytes


FAMILIES = ("mesh", "power law", "expander")


def million(data: Path) -> None:
    runs = ((family, *_one_run(family, 10**6, 10)) for family in FAMILIES)
    print_table(
        ["graph", "lower", "upper", "guarantee", "seconds", "MB"],
        ([family, *figures, megabytes] for family, figures, megabytes in runs),
    )


def scaling(data: Path) -> None:
    def row(family: str) -> list[object]:
        (small, small_memory), (large, large_memory) = (
            _one_run(family, edges, 0) for edges in (10**6, 10**7)
        )
        assert min(small[0], large[0]) > 0
        times = [small[-1], large[-1], large[-1] / small[-1]]
        return [family, *times, small_memory, large_memory, large_memory / small_memory]

    header = ["graph", "10⁶ edges, s", "10⁷, s", "times", "10⁶, MB", "10⁷, MB", "times"]
    print_table(header, map(row, FAMILIES))


if __name__ == "__main__":
    run_tables(__doc__, networks, conductance, million, scaling)
