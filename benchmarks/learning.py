"""Label propagation beside Poisson learning, the choice of a strength, and vertex updates."""

from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.sparse import coo_array, csr_matrix
from scipy.spatial.distance import cdist

import cheeger
from benchmarks.harness import print_table, run_tables, timed

DRAWS = 20


def labelled_graph(data: Path, name: str) -> tuple[csr_matrix, np.ndarray]:
    """Return the largest component, on which the peer is defined, and its classes."""
    stored = np.load(data / "clusters" / f"{name}.npz")
    if "edges" in stored:
        ends = stored["edges"].reshape(-1, 2).T
        graph = cheeger.as_graph(
            coo_array((np.ones(ends.shape[1]), ends), (len(stored["y"]),) * 2), None
        )
    else:
        graph = cheeger.knn_graph(stored["X"])
    graph = graph.largest_component()
    return csr_matrix(graph.to_scipy()), stored["y"][list(graph.labels)].astype(int)


def propagation(data: Path) -> None:
    from graphlearning.ssl import poisson

    def row(name, matrix, classes, each):
        outcomes = []
        for draw in range(DRAWS):
            rng, given = np.random.default_rng(draw), np.full(len(classes), -1)
            for kind in np.unique(classes):
                given[rng.choice(np.flatnonzero(classes == kind), each, replace=False)] = kind
            known = np.flatnonzero(given >= 0)
            seconds, ours = timed(cheeger.propagate, matrix, given)
            peer_seconds, peer = timed(
                lambda known=known: poisson(matrix).fit_predict(known, classes[known])
            )
            found = np.array(ours.classes)[ours.chosen]
            right = (100 * (guess == classes)[given < 0].mean() for guess in (found, peer))
            outcomes.append([*right, 1e3 * seconds, peer_seconds / seconds])
        return (
            name,
            each,
            *np.mean(outcomes, axis=0)[:2].tolist(),
            *np.median(outcomes, axis=0)[2:].tolist(),
        )

    graphs = {
        name: labelled_graph(data, name) for name in ("mnist5k", "network_cora", "network_pubmed")
    }
    print_table(
        ("graph", "labels a class", "cheeger, %", "Poisson, %", "ms", "times as fast"),
        (row(name, *graphs[name], each) for name, each in product(graphs, (1, 5, 20))),
    )


def signals() -> dict[str, tuple[cheeger.Graph, list[np.ndarray]]]:
    """Return graphs, each with a smooth signal and one that jumps."""
    rng, found = np.random.default_rng(7), {}
    plane, space = rng.random((2000, 2)), rng.standard_normal((2000, 4)) / 4
    lattice = np.indices((40, 40)).reshape(2, -1).T / 40
    for name, graph, points in (
        ("neighbours, 2-D", cheeger.knn_graph(plane), plane),
        ("neighbours, 4-D", cheeger.knn_graph(space), space + 0.5),
        ("grid", cheeger.as_graph(nx.grid_2d_graph(40, 40)), lattice),
        ("geometric", cheeger.as_graph(cdist(plane, plane) < 0.06), plane),
    ):
        x, y = points[:, 0], points[:, 1]
        found[name] = graph, [np.cos(5 * x) * y, 1.0 * (np.hypot(x, y) < 0.7)]
    for name, network in (
        ("blocks", nx.planted_partition_graph(4, 400, 0.03, 0.002, seed=7)),
        ("power law", nx.powerlaw_cluster_graph(1600, 4, 0.5, seed=7)),
    ):
        smooth = cheeger.spectrum(network, 3, normalized=True).vectors.sum(axis=1)
        found[name] = cheeger.as_graph(network), [smooth, np.sign(smooth)]
    return found


def smoothing(data: Path) -> None:
    def row(name, graph, truths):
        rng, outcomes = np.random.default_rng(0), []
        for truth, noise in product(truths, (0.01, 0.03, 0.1, 0.3, 1, 3)):
            y = truth + noise * truth.std() * rng.standard_normal(len(truth))
            seconds, chosen = timed(cheeger.smooth, graph, y)
            tried = [cheeger.smooth(graph, y, s).values for s in np.logspace(-4, 3, 29)]
            error, *others = np.linalg.norm(np.array([chosen.values, y, *tried]) - truth, axis=1)
            outcomes.append([error / others[0], error / min(others), 1e3 * seconds])
        given, best, ms = np.transpose(outcomes)
        return (
            name,
            given.max(),
            f"{(best <= 1.15).sum()} of {len(best)}",
            best.max(),
            np.median(ms),
        )

    print_table(
        ("graph", "worst error ÷ input's", "within 15% of the best", "worst ÷ best", "ms"),
        (row(name, *case) for name, case in signals().items()),
    )


def vertex_updates(data: Path) -> None:
    n, updates, rng = 1500, 200, np.random.default_rng(0)
    points = rng.standard_normal((n + updates, 5))
    points[np.arange(len(points)), np.arange(len(points)) % 4] += 4
    kernel, y = np.exp(-cdist(points, points, "sqeuclidean") / 4.5), points[:, 0]
    np.fill_diagonal(kernel, 0)

    def dense() -> np.ndarray:
        return np.linalg.solve(np.diag(1 + kernel[:n, :n].sum(axis=1)) - kernel[:n, :n], y[:n])

    def row(name, adding):
        live, seconds = cheeger.DynamicSparsifier(kernel[:n, :n], 0.5, time_limit=None), 0.0
        live.smooth(y[:n], 1.0)
        for step in range(updates):
            present = list(live.labels)
            if adding(step):
                row = dict(zip(present, kernel[n + step, present].tolist(), strict=True))
                seconds += timed(live.add_vertex, n + step, row)[0]
            else:
                seconds += timed(live.remove_vertex, present[rng.integers(len(present))])[0]
            seconds += timed(live.smooth, y[list(live.labels)], 1.0)[0]
        return name, 1e3 * seconds / updates, 1e3 * min(timed(dense)[0] for _ in range(3))

    kinds = {"add": lambda _: True, "remove": lambda _: False, "both": lambda step: step % 2}
    print_table(
        ("update", "with an answer, ms", "dense solve, ms"), (row(*kind) for kind in kinds.items())
    )


if __name__ == "__main__":
    run_tables(__doc__, propagation, smoothing, vertex_updates)
