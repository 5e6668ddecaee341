"""Masses, failures and demands. Run ``python -m benchmarks.variants``."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
import topohub

import cheeger
from benchmarks.harness import print_table, run_tables, timed
from cheeger.io.table import read_by_vertex
from tests.oracles.demands import throughput


def grids(data: Path) -> None:
    """The weakest area of each grid, by load."""

    def rows() -> Iterator[tuple[object, ...]]:
        for name in ("case118", "case300", "case1354pegase"):
            grid = cheeger.read(data / "grids" / f"{name}.csv.gz")
            load = read_by_vertex(data / "grids" / f"{name}_load.csv", grid, ["mass"]).columns[0]
            cheeger.constant(grid, masses=load, time_limit=0.5)
            seconds, result = timed(cheeger.constant, grid, masses=load, time_limit=60)
            checking, verdict = timed(cheeger.verify, grid, result)
            yield name, result.upper, result.exact and verdict.valid, seconds, checking

    print_table(["grid", "lines ÷ load", "proved", "s", "verify, s"], rows())


def failures(data: Path) -> None:
    """Random regular graphs in 3 s, beside the interval of the intact graph."""

    def rows() -> Iterator[tuple[object, ...]]:
        for degree, n, count in ((4, 30, 2), (6, 50, 3), (16, 1000, 4)):
            graph = nx.random_regular_graph(degree, n, seed=1)
            cheeger.constant(graph, failures=count, time_limit=0.5)
            seconds, result = timed(cheeger.constant, graph, failures=count, time_limit=3)
            intact = cheeger.constant(graph, time_limit=3)
            gaps = (float(each.upper / each.lower) for each in (result, intact))
            yield f"{degree}-regular, {n:,}", count, seconds, *gaps

    print_table(["graph", "failures", "s", "upper ÷ lower", "the same, intact"], rows())


def sndlib(data: Path) -> None:
    """Every SNDlib network with unit capacities, beside HiGHS on the linear program alone."""
    names = sorted(Path(file.name).stem for file in (files(topohub) / "data/sndlib").iterdir())
    rows = []
    cheeger.sparsest_cut(nx.petersen_graph())
    for name in dict.fromkeys(names):
        network = topohub.get(f"sndlib/{name}")
        graph = nx.Graph((edge["source"], edge["target"]) for edge in network["edges"])
        nested = network["graph"]["demands"]
        seconds, result = timed(cheeger.sparsest_cut, graph, nested, time_limit=5)
        by_pair = {(u, v): demand for u, row in nested.items() for v, demand in row.items()}
        peer, optimum = timed(throughput, graph, by_pair)
        rows.append((result.exact, 100 * (1 - result.throughput / optimum), seconds, peer))
    proved, shortfalls, ours, peers = zip(*rows, strict=True)
    print_table(
        ["cuts proved", "worst shortfall, %", "median s", "most s", "HiGHS: median s", "most s"],
        [
            (
                f"{sum(proved)} of {len(rows)}",
                max(shortfalls),
                median(ours),
                max(ours),
                median(peers),
                max(peers),
            )
        ],
    )


def switches(data: Path) -> None:
    """Random topologies of 2,000 switches, with 24 links each, in 60 s."""
    graph = nx.random_regular_graph(24, 2000, seed=1)
    partners = np.random.default_rng(1).permutation(2000).tolist()
    cheeger.sparsest_cut(nx.petersen_graph())

    def rows() -> Iterator[tuple[object, ...]]:
        for name, demands in (
            ("all-to-all", None),
            ("permutation", dict.fromkeys(enumerate(partners), 1)),
        ):
            seconds, result = timed(cheeger.sparsest_cut, graph, demands, time_limit=60)
            gap = 100 * (1 - result.throughput / result.most_throughput)
            yield name, result.throughput, gap, float(result.upper), seconds

    print_table(
        ["traffic", "throughput", "below its limit, %", "sparsest cut found", "s"],
        rows(),
    )


if __name__ == "__main__":
    run_tables(__doc__, grids, failures, sndlib, switches)
