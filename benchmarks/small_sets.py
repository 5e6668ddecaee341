"""Small sets that barely leak, and telling high modularity from low."""

import networkx as nx

import cheeger
from benchmarks.harness import median_time, print_table, run_tables, timed
from cheeger.core.rounding import decimal_text
from tests.oracles.community import matched_cliques, planted_set


def small_sets(data):
    """Plant a set with one edge out from each vertex. With no hint, the time includes the bound."""

    def row(n, size):
        graph, planted = cheeger.as_graph(planted_set(n, size)), set(range(size))
        first, near = timed(cheeger.small_set, graph, 2 * size, around=0)
        local = median_time(lambda: cheeger.small_set(graph, 2 * size, around=1))
        seconds, found = timed(cheeger.small_set, graph)
        recovered = "yes" if found.vertices == near.vertices == planted else "no"
        interval = float(found.conductance), decimal_text(found.lower, "down", 3)
        return n, size, recovered, *interval, seconds, 1000 * first, 1000 * local

    cheeger.small_set(planted_set(5000, 50))
    header = ["vertices", "planted", "recovered", "conductance", "bound"]
    header += ["no hint, s", "around, first call, ms", "later, ms"]
    print_table(header, (row(n, size) for n in (10_000, 100_000) for size in (50, 500)))


def gap(data):
    def row(name, graph, epsilon):
        seconds, found = timed(cheeger.modularity_gap, cheeger.as_graph(graph), epsilon)
        interval = f"{decimal_text(found.lower, 'down')} to {decimal_text(found.upper, 'up')}"
        verdict = found.verdict, found.decided_by, found.split_modularity
        return name, epsilon, *verdict, interval, seconds

    families = [
        ("10,000 cliques of 5", nx.caveman_graph(10_000, 5), 0.001),
        ("2,000 cliques of 20, matched", matched_cliques(2000, 20), 0.01),
        ("4 cliques of 200, matched", matched_cliques(4, 200), 0.26),
        (
            "2 cliques of 300 and 100 of 5",
            nx.disjoint_union(nx.caveman_graph(2, 300), nx.caveman_graph(100, 5)),
            0.49,
        ),
        (
            "complement of a cubic graph on 1,000",
            nx.complement(nx.random_regular_graph(3, 1000, 1)),
            0.01,
        ),
    ]
    for warming in (nx.caveman_graph(300, 5), nx.barbell_graph(600, 0)):
        cheeger.modularity_gap(warming, time_limit=1)
    header = ["graph", "ε", "verdict", "decided by", "split", "optimum", "s"]
    print_table(header, (row(*family) for family in families))


if __name__ == "__main__":
    run_tables(__doc__, small_sets, gap)
