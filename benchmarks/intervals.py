"""Certified intervals on graphs that are too large to search."""

import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, save_npz
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg

import cheeger
from benchmarks.harness import (
    CHEEGER,
    known_values,
    named_graph,
    print_table,
    process,
    run_tables,
    timed,
)
from cheeger.core.records import to_record
from cheeger.cuts.sweep import sweep_cut

NETWORKS = (
    *("celegansneural", "facebook_combined", "as-22july06", "BlogCatalog"),
    *("email", "s838", "power", "PGPgiantcompo", "astro-ph"),
)

# Fresh processes, so that the peak memory is that of one graph. Each prints a row of figures.
_LOAD = """import json, signal, sys, time, scipy.sparse, cheeger
matrix, path = scipy.sparse.load_npz(sys.argv[1]), scipy.sparse.eye_array(5000, k=1)
cheeger.constant(path + path.T, time_limit=0)  # loads the kernels
start = time.perf_counter()
"""
_WHOLE_RUN = """result = cheeger.constant(matrix)
seconds = time.perf_counter() - start
assert cheeger.verify(matrix, result)
times = [seconds, time.perf_counter() - start - seconds]
print(json.dumps([float(result.lower), float(result.upper), result.guarantee, *times]))"""
_FIRST_INTERVAL = """def stop(progress):
    if progress.lower:
        signal.raise_signal(signal.SIGINT)
result = cheeger.constant(matrix, time_limit=None, progress=stop)
assert result.certificate.kind == "staged-routing"
print(json.dumps(time.perf_counter() - start))"""


def fiedler_ratio(graph: cheeger.Graph) -> float:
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
    cheeger.constant(named_graph(data, "email"))  # load the kernels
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
        seconds, ratio = timed(fiedler_ratio, named_graph(data, name).largest_component())
        row["known cut"] = known[name]["edge_expansion"]
        row["SciPy: sweep ÷ λ₂/2"], row["SciPy, s"] = float(ratio), seconds
    print_table(list(rows[0]), (list(row.values()) for row in rows))


def commands(data: Path) -> None:
    def row(name: str) -> list[object]:
        run = process(*CHEEGER, "constant", data / "graphs" / f"{name}.txt.gz", "--json")
        answer = json.loads(run.output)
        assert answer["exact"]
        return [name, answer["upper_fraction"], run.seconds, run.megabytes]

    print_table(["graph", "constant", "seconds", "MB"], map(row, NETWORKS[1:4]))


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


def _measured(family: str, edges: int, script: str, repeats: int = 1) -> tuple[Any, float]:
    """Return what a script prints and its peak memory, from the run that prints the median."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        save_npz(path, _generate(family, edges), compressed=False)
        runs = [process(sys.executable, "-c", _LOAD + script, path) for _ in range(repeats)]
    return sorted((json.loads(run.output), run.megabytes) for run in runs)[repeats // 2]


FAMILIES = ("mesh", "power law", "expander")


def million(data: Path) -> None:
    runs = ((family, *_measured(family, 10**6, _WHOLE_RUN)) for family in FAMILIES)
    print_table(
        ["graph", "lower", "upper", "guarantee", "seconds", "verify, s", "MB"],
        ([family, *figures, megabytes] for family, figures, megabytes in runs),
    )


def scaling(data: Path) -> None:
    def row(family: str) -> list[object]:
        (small, small_memory), (large, large_memory) = (
            _measured(family, edges, _FIRST_INTERVAL, 3) for edges in (10**6, 10**7)
        )
        times = [small, large, large / small]
        return [family, *times, small_memory, large_memory, large_memory / small_memory]

    header = ["graph", "10⁶ edges, s", "10⁷, s", "times", "10⁶, MB", "10⁷, MB", "times"]
    print_table(header, map(row, FAMILIES))


def limits(data: Path) -> None:
    asked = [("edge", 0.5), ("edge", 1), ("edge", 3), ("conductance", 1), ("vertex", 1)]
    sources = {name: named_graph(data, name) for name in ("s838", "power")}
    sources["expander, 13,000 edges"] = _generate("expander", 13_000)
    sources |= {f"{family}, 10⁶ edges": _generate(family, 10**6) for family in FAMILIES}

    def row(name: str) -> list[object]:
        graphs = (replace(cheeger.as_graph(sources[name])) for _ in asked)  # nothing cached
        runs = zip(graphs, asked, strict=True)
        return [name, *(timed(cheeger.constant, g, m, time_limit=t)[0] for g, (m, t) in runs)]

    for measure in ("edge", "vertex"):  # load the kernels
        cheeger.constant(sources["s838"], measure, time_limit=1)
    print_table(["seconds", *(f"{measure}, {t} s" for measure, t in asked)], map(row, sources))


if __name__ == "__main__":
    run_tables(__doc__, networks, commands, conductance, million, scaling, limits)
