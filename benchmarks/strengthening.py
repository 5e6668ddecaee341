"""`strengthen` beside bridging the worst cut again and again, and beside the optimum."""

import random
import statistics
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import networkx as nx

import cheeger
from benchmarks.harness import print_table, run_tables, timed
from tests.oracles.expansion import fewest_edges


def bridging(graph: nx.Graph, target: Fraction) -> int:
    """Join the ends of least degree across the worst cut, until the target is met."""
    graph, added = graph.copy(), 0
    while (worst := cheeger.constant(graph)).upper < target:
        pairs = [(u, v) for u in worst.cut for v in set(graph) - worst.cut - set(graph[u])]
        graph.add_edge(*min(pairs, key=lambda pair: (sum(d for _, d in graph.degree(pair)), pair)))
        added += 1
    return added


def edges(data: Path) -> None:
    def row(name: str, make: Callable[[int], nx.Graph], target: Fraction) -> tuple[object, ...]:
        graphs = [make(seed) for seed in range(8)]
        runs = [timed(cheeger.strengthen, graph, target) for graph in graphs]
        assert all(result.reached for _, result in runs)
        ours = [len(result.added) for _, result in runs]
        bridged = [bridging(graph, target) for graph in graphs]
        excess = "–"
        if len(graphs[0]) <= 10:
            excess = max(k - fewest_edges(g, target) for k, g in zip(ours, graphs, strict=True))
        worse = sum(a > b for a, b in zip(ours, bridged, strict=True))
        means = (statistics.fmean(counts) for counts in (ours, bridged))
        return name, str(target), *means, worse, excess, statistics.median(s for s, _ in runs)

    def sparse(n: int) -> Callable[[int], nx.Graph]:
        return lambda seed: nx.gnm_random_graph(n, random.Random(seed).randint(n, 2 * n), seed)

    cheeger.strengthen(nx.path_graph(6), 1)
    cases = [
        ("random, 10 vertices", sparse(10), Fraction(3, 2)),
        ("tree, 10", lambda seed: nx.random_labeled_tree(10, seed=seed), Fraction(1)),
        ("random, 24", sparse(24), Fraction(1)),
        ("cubic, 30", lambda seed: nx.random_regular_graph(3, 30, seed), Fraction(1)),
        ("tree, 50", lambda seed: nx.random_labeled_tree(50, seed=seed), Fraction(1, 2)),
    ]
    header = [
        "graphs",
        "target",
        "our edges",
        "bridging",
        "times worse",
        "most over the optimum",
        "s",
    ]
    print_table(header, (row(*case) for case in cases))


if __name__ == "__main__":
    run_tables(__doc__, edges)
