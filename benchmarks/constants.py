"""Exact constants: beside SageMath, on symmetric graphs, confirmed, and in a loop."""

import csv
import math
import os
import statistics
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, triu
from scipy.sparse.linalg import eigsh

import cheeger
from benchmarks.harness import (
    known_values,
    named_graph,
    print_table,
    run_tables,
    timed,
)
from cheeger.core.adjacency import to_matrix
from cheeger.core.run import Run
from cheeger.cuts.symmetry import find_automorphisms
from cheeger.proofs.expansion import pose

RECIPE_EDGES = int(os.environ.get("RECIPE_EDGES", 200_000))
"""The largest graph on which the recipe is tried: its factorisation may take minutes."""

SAGE_GRAPHS = int(os.environ.get("SAGE_GRAPHS", 3))
"""How many graphs of each degree SageMath gets. It needs up to half a minute for each."""


def warm_up() -> None:
    cheeger.constant(nx.random_regular_graph(6, 56, seed=99))


def sage(data: Path) -> None:
    from sage.all__sagemath_graphs import Graph

    def row(degree: int) -> tuple[object, ...]:
        graphs = [nx.random_regular_graph(degree, 30, seed=seed) for seed in range(100)]
        ours = [timed(cheeger.constant, graph) for graph in graphs]
        theirs = [timed(Graph(graph).edge_isoperimetric_number) for graph in graphs[:SAGE_GRAPHS]]
        for (_, result), (_, value) in zip(ours, theirs, strict=False):
            assert result.lower == result.upper == Fraction(str(value))
        mean, peer = (statistics.mean(seconds for seconds, _ in runs) for runs in (ours, theirs))
        batch = timed(list, cheeger.constants(graphs))[0] / len(graphs)
        return degree, 1000 * mean, peer, peer / mean, 1000 * batch

    warm_up()
    list(cheeger.constants([nx.petersen_graph()]))
    print_table(
        ["degree", "cheeger, ms", "SageMath, s", "ratio", "in a batch, ms"], map(row, [3, 8, 15])
    )


def regular(data: Path) -> None:
    def row(size: int, degree: int, measure: str = "edge") -> tuple[object, ...]:
        graphs = (nx.random_regular_graph(degree, size, seed) for seed in range(5))
        runs = [(*timed(cheeger.constant, g, measure, time_limit=60), g) for g in graphs]
        runs.sort(key=lambda run: (not run[1].exact, run[0]))
        times = [seconds if result.exact else math.inf for seconds, result, _ in runs]
        seconds, result, graph = runs[2]
        checking, verdict = timed(cheeger.verify, graph, result)
        assert verdict.valid
        problem = pose(cheeger.as_graph(graph), measure)
        symmetry = timed(find_automorphisms, problem, Run())[0]
        return size, degree, measure, times[2], times[4], checking, 100 * symmetry / seconds

    warm_up()
    row(50, 3), row(50, 8), row(40, 4, "vertex")
    cases: list[tuple[Any, ...]] = [(80, 8), (100, 5), (150, 3), (70, 4, "vertex")]
    columns = ["vertices", "degree", "measure", "median, s", "worst, s", "verify, s", "symmetry, %"]
    print_table(columns, (row(*case) for case in cases))


def _proofs(graphs: dict[str, object]) -> Iterator[tuple[object, ...]]:
    for name, graph in graphs.items():
        seconds, result = timed(cheeger.constant, graph, time_limit=60)
        value = result.upper if result.exact else f"{float(result.lower):.4f} to {result.upper}"
        yield name, cheeger.as_graph(graph).n_vertices, str(value), result.argument, seconds


def named(data: Path) -> None:
    rows = known_values(data, "expansion")
    graphs = {
        name: named_graph(data, name).largest_component()
        for name, row in rows.items()
        if int(row["vertices"]) < 500 and name != "regular-8-80"
    }
    cheeger.constant(graphs["jazz"])
    warm_up()
    proofs = list(_proofs(graphs))
    for name, _, value, *_ in proofs:
        assert rows[name]["status"] != "proved" or value == rows[name]["edge_expansion"]
    print_table(["graph", "vertices", "edge expansion", "proved by", "s"], proofs)


def symmetric(data: Path) -> None:
    def row(name: str, question: str) -> tuple[object, ...]:
        path, terminals = data / "symmetric" / name, None
        graph = nx.paley_graph(53).to_undirected() if name == "Paley(53)" else cheeger.read(path)
        if question.endswith("terminals"):
            terminals = path.with_suffix(".terminals").read_text().split()
        ask: Callable[..., Any] = partial(cheeger.constant, measure=question)
        if question.startswith("bisection"):
            ask = partial(cheeger.bisection, terminals=terminals)
        seconds, result = timed(ask, graph, time_limit=60)
        checking, verdict = timed(cheeger.verify, graph, result)
        assert verdict.valid
        value = result.upper if result.exact else f"{result.lower} to {result.upper}"
        gap = 100 * float(result.upper / result.lower - 1)
        return name, question, str(value), gap, result.certificate.argument, seconds, checking

    with (data / "symmetric" / "intervals.tsv").open() as file:
        cases = [(row["file"], row["question"]) for row in csv.DictReader(file, delimiter="\t")]
    warm_up()
    row("hoffman_singleton.g6", "edge"), row("hoffman_singleton.g6", "vertex")
    columns = ["graph", "question", "answer", "gap, %", "proved by", "s", "verify, s"]
    print_table(columns, (row(*case) for case in [("Paley(53)", "edge"), *cases]))


def recipe(data: Path) -> None:
    """Compare upper / lower with that of a Fiedler sweep over λ₂/2, where that fits the limit."""

    def swept(matrix: Any) -> float:
        laplacian, n = csgraph.laplacian(matrix).tocsc(), matrix.shape[0]
        values, vectors = eigsh(laplacian, 2, sigma=-1e-6 * laplacian.diagonal().mean(), tol=1e-6)
        order = vectors[:, 1].argsort()
        later = triu(matrix[order][:, order], 1)
        cuts, sizes = (later.sum(axis=1) - later.sum(axis=0)).cumsum()[:-1], np.arange(1, n)
        return (cuts / np.minimum(sizes, n - sizes)).min() / (values[1] / 2)

    def rows(path: Path) -> Iterator[tuple[object, ...]]:
        graph = cheeger.read(path).largest_component()
        if graph.n_edges > RECIPE_EDGES:
            return
        seconds, width = timed(swept, to_matrix(graph.csr))
        for limit in (limit for limit in (0.1, 1, 10) if 2 * seconds <= limit):
            result = cheeger.constant(graph, time_limit=limit)
            ours = float(result.upper / result.lower)
            yield path.name, limit, width, ours, "yes" if ours > width * (1 + 1e-9) else ""
            if ours <= width:  # more time only narrows it
                return

    warm_up()
    cheeger.constant(nx.random_regular_graph(4, 3000, seed=0), time_limit=1)
    paths = [
        p for name in ("graphs", "symmetric", "meshes") for p in sorted((data / name).iterdir())
    ]
    paths = [path for path in paths if path.suffix not in (".tsv", ".terminals", ".md")]
    columns = ["graph", "limit, s", "recipe", "cheeger", "wider"]
    print_table(columns, (row for path in paths for row in rows(path)))


def confirm(data: Path) -> None:
    def row(name: str, graph: object, ask: Callable[..., Any], measure: str) -> tuple[object, ...]:
        graph = cheeger.as_graph(graph).largest_component()
        tuned, result = timed(ask, graph, measure, time_limit=None)
        plain, verdict = timed(cheeger.verify, graph, result)
        assert result.exact
        assert verdict.valid
        what = f"{measure} profile" if ask is cheeger.size_profile else measure
        return name, graph.n_vertices, what, tuned, plain, plain / tuned

    def regular(degree: int, size: int) -> tuple[str, object]:
        graph = nx.random_regular_graph(min(degree, size - 1 - degree), size, seed=0)
        return f"random, degree {degree}", nx.complement(graph) if 2 * degree >= size else graph

    def known(name: str) -> tuple[str, object]:
        return name, named_graph(data, name)

    constant, profile = cheeger.constant, cheeger.size_profile
    cases = [
        *((*regular(degree, 50), constant, "edge") for degree in (3, 8, 16, 25, 32, 44)),
        (*regular(8, 60), constant, "edge"),
        ("Hoffman–Singleton", nx.hoffman_singleton_graph(), constant, "edge"),
        ("10 × 15 grid", nx.grid_2d_graph(10, 15), constant, "edge"),
        (*known("polbooks"), constant, "edge"),
        (*known("polbooks"), constant, "conductance"),
        (*regular(4, 40), constant, "vertex"),
        (*regular(6, 44), profile, "cut"),
        (*known("karate"), profile, "conductance"),
    ]
    warm_up()
    row("", nx.kneser_graph(8, 3), constant, "edge")
    row("", nx.petersen_graph(), profile, "vertex")
    row("", nx.petersen_graph(), profile, "cut")
    columns = ["graph", "vertices", "measure", "tuned, s", "verify, s", "ratio"]
    print_table(columns, (row(*case) for case in cases))


def loop(data: Path) -> None:
    def row(degree: int) -> tuple[object, ...]:
        graphs = [nx.random_regular_graph(degree, 24, seed=seed) for seed in range(1000)]
        seconds, answers = timed(lambda: [cheeger.at_least(graph, 1).holds for graph in graphs])
        return degree, sum(answers), seconds

    warm_up()
    print_table(["degree", "hold, of 1,000", "s"], map(row, [3, 4, 5, 8]))


if __name__ == "__main__":
    run_tables(__doc__, sage, regular, named, symmetric, recipe, confirm, loop)
