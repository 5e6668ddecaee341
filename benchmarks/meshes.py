"""Bisections and constants of engineering meshes, beside KaHIP and the published cuts."""

import csv
import statistics
import time
from pathlib import Path

import numpy as np

import cheeger
from benchmarks.harness import print_table, run_tables, timed
from benchmarks.intervals import fiedler_ratio
from cheeger.expansion import Bisection, Constant

WIDE = 1.3
"""A mesh whose cut is more than this times its bound also gets a longer run."""


def _meshes(data: Path) -> dict[str, tuple[cheeger.Graph, int]]:
    """Return each mesh, and its published bisection."""
    with (data / "meshes" / "meshes.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    meshes = {
        row["graph"]: (
            cheeger.read(data / "meshes" / f"{row['graph']}.graph.gz"),
            int(row["published_bisection_unchecked"]),
        )
        for row in rows
    }
    for search in (cheeger.constant, cheeger.bisection):  # load the kernels
        search(meshes["add20"][0], time_limit=0.5)
    return meshes


def kahip_cut(graph: cheeger.Graph, seconds: float, published: int) -> int | None:
    """Return the best exact bisection among the strong runs that start within the time.

    It counts processor time, and stops on reaching the published cut.
    """
    import kahip

    n, (indptr, indices, weights) = graph.n_vertices, graph.csr
    arrays = [1] * n, indptr.tolist(), weights.astype(int).tolist(), indices.tolist()
    cuts, end, seed = [], time.process_time() + seconds, 0
    while time.process_time() < end and published not in cuts:
        cut, sides = kahip.kaffpa(*arrays, 2, 0.0, True, seed := seed + 1, 2)
        cuts += [cut] if np.bincount(sides).max() <= (n + 1) // 2 else []
    return min(cuts, default=None)


def _ratio(result: Constant | Bisection) -> str:
    return "exact" if result.exact else f"{float(result.upper / result.lower):.3f}"


def bisections(data: Path) -> None:
    def row(name: str, graph: cheeger.Graph, published: int) -> list[object]:
        quick, result = (cheeger.bisection(graph, time_limit=limit) for limit in (1, 10))
        assert cheeger.verify(graph, result)
        peers = [kahip_cut(graph, limit, published) for limit in (1, 10)]
        cuts = [int(quick.upper), peers[0], int(result.upper), peers[1]]
        return [name, graph.n_edges, published, *cuts, _ratio(result)]

    header = ["graph", "edges", "published", "1 s", "KaHIP", "10 s", "KaHIP", "cut ÷ bound"]
    print_table(header, (row(name, *mesh) for name, mesh in _meshes(data).items()))


def constants(data: Path) -> None:
    ratios = []

    def row(name: str, graph: cheeger.Graph) -> list[object]:
        seconds, result = timed(cheeger.constant, graph)
        checking, verdict = timed(cheeger.verify, graph, result)
        assert verdict
        ratios.append(float(result.upper / result.lower))
        longer = _ratio(cheeger.constant(graph, time_limit=60)) if ratios[-1] > WIDE else ""
        return [name, result.upper, _ratio(result), seconds, checking, longer]

    header = ["graph", "cut", "cut ÷ bound", "seconds", "verify, s", "in 60 s"]
    print_table(header, (row(name, graph) for name, (graph, _) in _meshes(data).items()))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.3f}")


def short_limits(data: Path) -> None:
    def row(name: str, graph: cheeger.Graph) -> list[object]:
        seconds, ratio = timed(fiedler_ratio, graph)
        ours = [_ratio(cheeger.constant(graph, time_limit=limit)) for limit in (0.1, 1)]
        return [name, *ours, float(ratio), seconds]

    header = ["graph", "0.1 s", "1 s", "SciPy: sweep ÷ λ₂/2", "SciPy, s"]
    print_table(header, (row(name, graph) for name, (graph, _) in _meshes(data).items()))


if __name__ == "__main__":
    run_tables(__doc__, bisections, constants, short_limits)
