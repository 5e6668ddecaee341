"""Communities, beside libreville, NetworKit, igraph and leidenalg.

Set GRAPHS to a comma-separated list of names to run only those rows, and SECONDS_EACH to change
the time limit of the table `best`. ITERATIONS is the number that leidenalg runs, or -1 to converge.
"""

import os
import random
import re
import signal
import statistics
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

import cheeger
from benchmarks.harness import (
    known_values,
    named_graph,
    print_table,
    process,
    run_tables,
    timed,
)
from cheeger.community.search.exact import best_partition
from cheeger.community.search.objective import posed
from cheeger.core.directions import arcs_of
from cheeger.proofs.modularity import ModularityProblem
from tests.oracles.community import partitions

SECONDS_EACH = float(os.environ.get("SECONDS_EACH", 60))
SECONDS_A_TOOL = float(os.environ.get("SECONDS_A_TOOL", 1))
ITERATIONS = int(os.environ.get("ITERATIONS", 2))
SOCIAL = ["PGPgiantcompo", "as-22july06", "facebook_combined", "astro-ph", "BlogCatalog"]


def chosen(names):
    wanted = os.environ.get("GRAPHS")
    return [name for name in names if not wanted or name in wanted.split(",")]


def symmetric(tails, heads, weights=None):
    n = max(tails.max(), heads.max()) + 1
    weights = np.ones(len(tails)) if weights is None else weights
    arcs = sparse.csr_array((weights, (tails.astype(np.int32), heads.astype(np.int32))), (n, n))
    return arcs.maximum(arcs.T).tocsr()


def neighbours(n, dimensions, k, spread, weighted):
    """Join each point of 30 Gaussian clouds to its k nearest. Weights fall with distance."""
    path = Path(tempfile.gettempdir()) / f"cheeger-neighbours-{n}.npz"
    if not path.exists():
        rng = np.random.default_rng(0)
        points = spread * rng.normal(size=(30, dimensions))[rng.integers(30, size=n)]
        tree = KDTree(points := points + rng.normal(size=points.shape))
        far, near = (found[:, 1:] for found in tree.query(points[tree.indices], k + 1))
        excess = far - far[:, :1]
        weights = np.exp(-excess / excess.mean(axis=1)[:, None]).ravel() if weighted else None
        sparse.save_npz(path, symmetric(tree.indices.repeat(k), near.ravel(), weights), False)
    return sparse.load_npz(path)


def fashion(data):
    near = np.load(data / "tables" / "fashion70k_pca50_knn10.npz")["ind"]
    return symmetric(np.arange(len(near)).repeat(10), near.ravel())


def pubmed_edges(data):
    return np.load(data / "clusters" / "network_pubmed.npz")["edges"]


def matrix(data, name):
    if name in SOCIAL:
        return named_graph(data, name).to_scipy()
    return {
        "PubMed": lambda: symmetric(*pubmed_edges(data).T),
        "15-NN-20k": lambda: neighbours(20_000, 10, 15, 1.5, weighted=True),
        "Fashion-70k": lambda: fashion(data),
        "10-NN-1M": lambda: neighbours(1_000_000, 4, 10, 3, weighted=False),
    }[name]()


def upper_edges(adjacency):
    upper = sparse.triu(adjacency, format="coo")
    return upper.row, upper.col, upper.data if (upper.data != 1).any() else None


def ours(effort):
    return lambda adjacency, seed: (
        cheeger.communities(adjacency, effort, seed=seed, time_limit=None).assignment
    )


def libreville(iterations):
    import cluster_libreville

    return lambda adjacency, seed: cluster_libreville.leiden(
        adjacency, seed=seed, n_iterations=iterations
    )


def plm(adjacency, seed):
    import networkit

    networkit.setSeed(seed, False)
    tails, heads, weights = upper_edges(adjacency)
    ends = tails.astype(np.uint64), heads.astype(np.uint64)
    graph = networkit.Graph(adjacency.shape[0], weighted=weights is not None)
    graph.addEdges(ends if weights is None else (weights, ends))
    return networkit.community.PLM(graph, True).run().getPartition().getVector()


def leiden(adjacency, seed):
    import igraph

    random.seed(seed)
    tails, heads, weights = upper_edges(adjacency)
    graph = igraph.Graph(adjacency.shape[0], np.column_stack([tails, heads]))
    return graph.community_leiden("modularity", weights, n_iterations=-1).membership


def race(problems, tools, value=cheeger.modularity):
    """Yield our time and quality, then each peer's time over ours and its quality.

    Each tool runs with up to 9 seeds, and starts no more once it has used `SECONDS_A_TOOL`.
    """
    for name, problem in problems:
        row = [name]
        for tool in tools:
            runs = []
            while len(runs) < 9 and sum(seconds for seconds, _ in runs) < SECONDS_A_TOOL:
                runs.append(timed(tool, problem, len(runs)))
            seconds = 1000 * statistics.median(seconds for seconds, _ in runs)
            quality = statistics.mean(value(problem, np.array(found)) for _, found in runs)
            row += [
                seconds / row[1] if row[1:] else seconds,
                f"{quality:.5f}" if quality < 1 else quality,
            ]
        yield row


def race_on_matrices(data, tools):
    for tool in tools.values():
        tool(nx.to_scipy_sparse_array(nx.gnm_random_graph(3000, 12_000, 0), dtype=float), 0)
    for warming in (nx.path_graph(5), nx.path_graph(50), np.ones((1300, 1300))):
        cheeger.communities(warming)
    header = ["graph", "ms", "modularity"]
    header += [column for name in list(tools)[1:] for column in (f"{name}, times ours", "its")]
    names = chosen([*SOCIAL, "PubMed", "15-NN-20k", "Fashion-70k", "10-NN-1M"])
    print_table(header, race(((name, matrix(data, name)) for name in names), tools.values()))


def fast(data):
    race_on_matrices(data, {"": ours("fast"), "libreville": libreville(2), "PLM": plm})


def default(data):
    race_on_matrices(data, {"": ours("default"), "libreville": libreville(-1), "igraph": leiden})


def objectives(data):
    import igraph
    import leidenalg

    def search(problem, seed):
        return cheeger.communities(problem[0], **problem[1], seed=seed, time_limit=None).assignment

    def value(problem, found):
        return cheeger.modularity(problem[0], found, **problem[1])

    def peer(problem, seed):
        """Barber's modularity is directed modularity, with every edge leaving one side."""
        adjacency, terms = problem
        arcs = adjacency.tocoo() if terms.get("directed") else sparse.triu(adjacency, format="coo")
        potts = terms.get("objective") == "cpm"
        graph = igraph.Graph(adjacency.shape[0], np.column_stack([arcs.row, arcs.col]), not potts)
        kind = leidenalg.CPMVertexPartition if potts else leidenalg.ModularityVertexPartition
        options = {"resolution_parameter": terms["resolution"]} if potts else {}
        return leidenalg.find_partition(
            graph, kind, n_iterations=ITERATIONS, seed=seed, **options
        ).membership

    def arcs(tails, heads, n):
        return sparse.csr_array((np.ones(len(tails)), (tails, heads)), (n, n)), {"directed": True}

    def potts(name, resolution):
        return matrix(data, name), {"objective": "cpm", "resolution": resolution}

    messages = cheeger.read(data / "files" / "out.opsahl-ucsocial", weight=None)
    near = KDTree(points := np.random.default_rng(0).normal(size=(10_000, 5))).query(points, 9)[1]
    first, second = pubmed_edges(data).T
    n = max(first.max(), second.max()) + 1
    problems = {
        "PubMed, CPM at 0.001": potts("PubMed", 0.001),
        "astro-ph, CPM at 0.05": potts("astro-ph", 0.05),
        "messages, directed": arcs(*arcs_of(messages)[:2], messages.n_vertices),
        "8-NN-10k, directed": arcs(np.arange(10_000).repeat(8), near[:, 1:].ravel(), 10_000),
        "PubMed twice, bipartite": (symmetric(first, second + n), {"bipartite": range(n)}),
    }
    cheeger.communities(nx.gnm_random_graph(500, 2000, 0, directed=True), objective="cpm")
    header = ["graph", "ms", "quality", "leidenalg, times ours", "its"]
    print_table(header, race(problems.items(), [search, peer], value))


def restart(data):
    from sklearn.metrics import adjusted_rand_score

    def row(seed):
        rng, edges = np.random.default_rng(seed), pubmed_edges(data).copy()
        old = cheeger.communities(symmetric(*edges.T), seed=seed)
        moved = rng.choice(len(edges), len(edges) // 100, replace=False)
        edges[moved] = rng.integers(edges.max() + 1, size=(len(moved), 2))
        changed = symmetric(*edges.T)
        seconds, found = zip(
            *(
                timed(cheeger.communities, changed, initial=start, seed=seed)
                for start in (old, None)
            ),
            strict=True,
        )
        alike = (adjusted_rand_score(old.assignment, new.assignment) for new in found)
        return seed, seconds[0] / seconds[1], *alike, *(f"{new.modularity:.5f}" for new in found)

    row(0)
    header = ["seed", "time over afresh", "ARI", "afresh", "modularity", "afresh"]
    print_table(header, map(row, range(5)))


def small(data):
    def row(name, graphs):
        matrices = [nx.to_scipy_sparse_array(graph, dtype=float) for graph in graphs]
        cells = [name]
        for tool in (ours("default"), ours("fast"), leiden):
            tool(matrices[0], 0)
            seconds, found = zip(*(timed(tool, each, 0) for each in matrices), strict=True)
            value = statistics.mean(map(cheeger.modularity, matrices, found))
            cells += [1e6 * statistics.median(seconds), f"{value:.4f}"]
        return cells

    families = {
        "60, random": [nx.gnm_random_graph(60, 90 + seed, seed) for seed in range(150)],
        "60, planted": [nx.planted_partition_graph(4, 15, 0.35, 0.04, s) for s in range(150)],
    }
    header = ["vertices", "default, µs", "modularity", "fast, µs", "its", "igraph, µs", "its"]
    print_table(header, (row(*family) for family in families.items()))


def connected_graphs(most):
    """Yield every connected graph up to a size. Each is a smaller one with a further vertex."""
    import igraph

    graphs = [()]
    for n in range(2, most + 1):
        larger = set()
        for edges, bits in product(graphs, range(1, 2 ** (n - 1))):
            edges = [*edges, *((v, n - 1) for v in range(n - 1) if bits >> v & 1)]
            graph = igraph.Graph(n, edges)
            larger.add(
                tuple(sorted(graph.permute_vertices(graph.canonical_permutation()).get_edgelist()))
            )
        graphs = sorted(larger)
        yield from map(nx.Graph, graphs)


def optimum(data):
    @cache
    def together(n):
        homes = [
            [next(k for k, part in enumerate(p) if v in part) for v in range(n)]
            for p in partitions(range(n))
        ]
        return np.array([np.equal.outer(home, home).ravel() for home in homes], float)

    def by_enumeration(graph):
        return (together(len(graph)) @ np.ravel(nx.modularity_matrix(graph))).max() / (
            2 * graph.size()
        )

    def by_subsets(graph):
        problem = ModularityProblem(cheeger.as_graph(graph))
        return problem.exact_value(best_partition(*posed(problem)))

    def row(name, graphs, best):
        missed = [cheeger.communities(g).modularity < best(g) - 1e-12 for g in graphs]
        return name, len(missed), sum(missed)

    drawn = (nx.gnm_random_graph(14 + seed % 3, 18 + seed % 37, seed) for seed in range(300))
    rows = [
        ("all connected, 2 to 8", connected_graphs(8), by_enumeration),
        ("random, 14 to 16", drawn, by_subsets),
    ]
    print_table(["vertices", "graphs", "optimum missed"], (row(*each) for each in rows))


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
        "building the graph": lambda: graphs.append(cheeger.as_graph(matrix(None, "10-NN-1M"))),
        "holding it": lambda: None,
        "fast": lambda: cheeger.communities(graphs[0], "fast", time_limit=None),
        "default": lambda: cheeger.communities(graphs[0], time_limit=None),
        "default, limited to 1 s": lambda: cheeger.communities(graphs[0], time_limit=1),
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


if __name__ == "__main__":
    run_tables(__doc__, fast, default, objectives, restart, small, optimum, memory, best)
