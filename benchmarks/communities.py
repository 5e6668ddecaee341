"""Communities, their bounds and small sets, beside NetworKit and igraph.

Set GRAPHS to a comma-separated list of names to run only those rows, and SECONDS_EACH to change
the time limit of the tables `best` and `bounds`.
"""

import os
import re
import signal
import statistics
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import cheeger
from benchmarks.harness import (
    known_values,
    median_time,
    named_graph,
    print_table,
    process,
    run_tables,
    timed,
)
from cheeger.core.adjacency import to_pairs
from cheeger.core.assemble import assemble
from cheeger.core.rounding import decimal_text
from tests.oracles.community import matched_cliques, planted_set

LFR = {"LFR-0.2M": 20_000, "LFR-2M": 200_000, "LFR-20M": 2_000_000}
LARGEST_GENERATED = 200_000  # NetworKit takes minutes beyond this
SECONDS_EACH = float(os.environ.get("SECONDS_EACH", 60))
PEER_SECONDS = 75  # on the largest graph, Leiden starts no iteration after this


def chosen(names):
    wanted = os.environ.get("GRAPHS")
    return [name for name in names if not wanted or name in wanted.split(",")]


def lfr_file(name):
    """Return a file of edges, generating it the first time."""
    path = Path(tempfile.gettempdir()) / f"cheeger-{name}.npy"
    if not path.exists():
        n = min(LFR[name], LARGEST_GENERATED)
        edges, community = lfr(n)
        np.save(path, edges if n == LFR[name] else enlarged(edges, community, LFR[name] // n))
    return path


def lfr(n):
    """Mean degree 20, communities of 20 to 1,000 vertices, and mixing 0.3."""
    import networkit

    threads = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(1)
    networkit.setSeed(1, False)
    generator = networkit.generators.LFRGenerator(n)
    generator.generatePowerlawDegreeSequence(20, 200, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 1000, -1)
    generator.setMu(0.3)
    edges = np.fromiter(generator.generate().iterEdges(), (np.int32, 2))
    networkit.setNumberOfThreads(threads)
    return edges, np.array(generator.getPartition().getVector())


def enlarged(edges, community, copies):
    """Copy the communities, pair all the ends between communities afresh, and shuffle the names."""
    n, rng = len(community), np.random.default_rng(0)
    inside = community[edges[:, 0]] == community[edges[:, 1]]
    kept, ends = (
        np.vstack([edges[part] + n * i for i in range(copies)]) for part in (inside, ~inside)
    )
    paired = rng.permutation(ends.ravel()).reshape(-1, 2)
    graph = from_edges(rng.permutation(n * copies)[np.vstack([kept, paired])])
    return np.column_stack(to_pairs(graph.csr)[:2])


def from_edges(edges):
    return assemble(range(edges.max() + 1), edges[:, 0], edges[:, 1])


def large_graphs(data):
    real = [
        name for name, row in known_values(data, "modularity").items() if int(row["edges"]) > 10_000
    ]
    for name in chosen([*real, *LFR]):
        if name in LFR:
            yield name, np.load(lfr_file(name))
        else:
            yield name, np.column_stack(named_graph(data, name).edge_arrays()[:2])


def plm(edges):
    import networkit

    graph = networkit.Graph(int(edges.max()) + 1)
    graph.addEdges(tuple(edges.T.astype(np.uint64, order="C")))

    def run():
        seconds, found = timed(lambda: networkit.community.PLM(graph, True).run().getPartition())
        return seconds, networkit.community.Modularity().getQuality(found, graph)

    return run


def leiden(edges):
    import igraph

    graph = igraph.Graph(int(edges.max()) + 1, edges)

    def run():
        if len(edges) < 10**7:
            seconds, found = timed(graph.community_leiden, "modularity", n_iterations=-1)
            return seconds, found.modularity
        # One iteration at a time, so that it can stop short of convergence.
        seconds, membership, values = 0, None, [-2, -1]
        while seconds < PEER_SECONDS and values[-1] > values[-2]:
            step, found = timed(
                graph.community_leiden, "modularity", initial_membership=membership, n_iterations=1
            )
            seconds, membership = seconds + step, found.membership
            values.append(found.modularity)
        print("Leiden's modularity after each iteration:", *values[2:], file=sys.stderr)
        return seconds, values[-1]

    return run


def race(data, effort, peer):
    cheeger.communities(nx.karate_club_graph(), effort)
    for name, edges in large_graphs(data):
        runs = 9 if len(edges) < 10**6 else 3 if len(edges) < 10**7 else 1
        graph, run, ours = from_edges(edges), peer(edges), []
        theirs = [run() for _ in range(runs if peer is plm or runs > 3 else 1)]
        for seed in range(runs):
            seconds, found = timed(cheeger.communities, graph, effort, seed=seed, time_limit=None)
            ours.append((seconds, found.modularity, timed(getattr, found, "communities")[0]))
        seconds, value, sets = map(statistics.median, zip(*ours, strict=True))
        their_seconds, their_value = map(statistics.median, zip(*theirs, strict=True))
        times = (1000 * seconds, 1000 * their_seconds, their_seconds / seconds)
        yield name, *times, f"{value:.6f}", f"{their_value:.6f}", 1000 * sets


def fast(data):
    header = ["graph", "ms", "PLM ms", "speed-up", "modularity", "PLM's", "sets, ms"]
    print_table(header, race(data, "fast", plm))


def default(data):
    header = ["graph", "ms", "Leiden ms", "speed-up", "modularity", "Leiden's", "sets, ms"]
    print_table(header, race(data, "default", leiden))


def memory(data):
    done = process(sys.executable, "-c", "import benchmarks.communities as c; c.print_peaks()")
    print(done.output, end="")


def print_peaks():
    """Linux only: it resets the process's peak memory before each stage."""

    def peak(stage, function):
        Path("/proc/self/clear_refs").write_text("5")
        seconds, _ = timed(function)
        kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        return stage, 1024 * kilobytes / graphs[0].n_edges, seconds

    graphs = []
    stages = {
        "building the graph": lambda: graphs.append(from_edges(np.load(lfr_file("LFR-20M")))),
        "holding it": lambda: None,
        "fast": lambda: cheeger.communities(graphs[0], "fast", time_limit=None),
        "default": lambda: cheeger.communities(graphs[0], time_limit=None),
        "default, limited to 2 s": lambda: cheeger.communities(graphs[0], time_limit=2),
    }
    print_table(["stage", "peak bytes an edge", "s"], (peak(*stage) for stage in stages.items()))


def best(data):
    def row(name, known):
        peer, target, steps = float(known["best_peer_run"]), float(known["modularity"]), []

        def watch(step):
            steps.append(step)
            if round(step.lower, 6) >= target and step.stage != "done":
                signal.raise_signal(signal.SIGINT)  # as Ctrl-C does, this ends the search

        found = cheeger.communities(
            named_graph(data, name), "best", time_limit=SECONDS_EACH, progress=watch
        )

        def reached(value):
            return next((step.elapsed for step in steps if round(step.lower, 6) >= value), "not")

        values = (f"{value:.6f}" for value in (peer, target, found.modularity))
        return name, next(values), reached(peer), next(values), reached(target), next(values)

    cheeger.communities(nx.karate_club_graph(), "best", time_limit=0.1)
    table = known_values(data, "modularity")
    header = ["graph", "best peer run", "reached, s", "best known", "reached, s", "ours"]
    print_table(header, (row(name, table[name]) for name in chosen(table)))


def bounds(data):
    def row(name):
        graph = named_graph(data, name)
        seconds, found = timed(cheeger.communities, graph, bound=True, time_limit=SECONDS_EACH)
        checking, verdict = timed(cheeger.verify, graph, found)
        assert verdict
        gap = "optimal" if found.exact else f"{found.upper / found.modularity - 1:.2%}"
        upper = "" if found.exact else decimal_text(found.upper, "up", 6)
        return name, graph.n_vertices, f"{found.modularity:.6f}", upper, gap, seconds, checking

    cheeger.communities(nx.les_miserables_graph(), bound=True)
    header = ["graph", "vertices", "modularity", "bound", "gap", "s", "verify, s"]
    print_table(header, map(row, chosen(known_values(data, "modularity"))))


def small_sets(data):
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
    print_table(header, (row(n, size) for n in (10_000, 100_000) for size in (50, 150, 500)))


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
    run_tables(__doc__, fast, default, memory, best, bounds, small_sets, gap)
