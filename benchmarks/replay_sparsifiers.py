"""The Facebook experiment of Zhu and others (ICML 2019), with our dynamic sparsifier beside it."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cheeger
from benchmarks.harness import named_graph, print_table, run_tables
from cheeger.core.assemble import assemble
from cheeger.views.figures import PALETTE, axes_for, save_figure

FAULTS, NOISES = (1, 3, 5, 7), np.logspace(-3, 0, 7)
STRENGTH, PATHS, TIME_POINTS = 0.01, 2, 10
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "facebook-accuracy.png"


def visit_counts(graph: cheeger.Graph, rng: np.random.Generator) -> np.ndarray:
    """Return how often ten random walks visit each vertex, relative to the most visited."""
    adjacency, counts = graph.to_scipy(), np.zeros(graph.n_vertices)
    walkers = rng.choice(graph.n_vertices, 10, replace=False)
    for _ in range(1000):
        walkers = adjacency.indices[rng.integers(*adjacency.indptr[[walkers, walkers + 1]])]
        np.add.at(counts, walkers, 1)
    return counts / counts.max()


def without(graph: cheeger.Graph, lost: np.ndarray) -> cheeger.Graph:
    """Delete the pairs that are rows of `lost`, where the graph has them."""
    u, v, weights = graph.edge_arrays()
    kept = ~np.isin(u * graph.n_vertices + v, lost @ [graph.n_vertices, 1])
    return assemble(graph.labels, u[kept], v[kept], weights[kept])


def time_points(graph: cheeger.Graph, folder: Path) -> Iterator[tuple[str, int, cheeger.Graph]]:
    """Yield each method's graph at each time point, for each number of faults, EXACT first."""
    rng, pairs = np.random.default_rng(1), np.column_stack(graph.edge_arrays()[:2])
    theirs = {"method": "spanner", "paths": PATHS, "time_limit": None}
    tolerant = {f: cheeger.sparsify(graph, faults=f, **theirs).graph for f in FAULTS}
    for f in FAULTS:
        cheeger.DynamicSparsifier(graph, 0.5, faults=f, time_limit=None).save(folder / str(f))
    for _ in range(TIME_POINTS):
        lost = rng.choice(pairs, rng.integers(1, 101), replace=False)
        full = without(graph, lost)
        afresh = cheeger.sparsify(full, **theirs).graph
        for f in FAULTS:
            ours = cheeger.DynamicSparsifier.load(folder / str(f), time_limit=None)
            for u, v in lost:
                ours.remove_edge(graph.labels[u], graph.labels[v])
            yield "EXACT", f, full
            yield "SPA", f, afresh
            yield "FTSPA", f, without(tolerant[f], lost)
            yield "DynamicSparsifier", f, ours.graph


def facebook(data: Path) -> None:
    graph, rng = named_graph(data, "facebook_combined"), np.random.default_rng(0)
    signal = visit_counts(graph, rng)[:, None]
    y = signal + NOISES * rng.standard_normal((graph.n_vertices, len(NOISES)))
    errors, drifts, sizes = (defaultdict(list) for _ in range(3))
    with tempfile.TemporaryDirectory() as folder:
        for method, f, used in time_points(graph, Path(folder)):
            values = cheeger.smooth(used, y, STRENGTH).values
            if method == "EXACT":
                exact = values
            errors[method, f].append(np.linalg.norm(values - signal, axis=0))
            drifts[method, f].append(np.linalg.norm(values - exact, axis=0))
            sizes[method, f].append(used.n_edges)
    draw(errors, drifts, sizes)
    print_table(
        ("method", "f", "edges", "error, σ = 0.001", "σ = 1", "from EXACT, σ = 0.001", "σ = 1"),
        (
            (
                method,
                f if method not in ("EXACT", "SPA") else "",
                round(np.mean(sizes[method, f])),
                *np.mean(errors[method, f], axis=0)[[0, -1]].tolist(),
                *np.mean(drifts[method, f], axis=0)[[0, -1]].tolist(),
            )
            for method, f in sorted(errors)
            if f == FAULTS[0] or method not in ("EXACT", "SPA")
        ),
    )


def draw(errors: dict, drifts: dict, sizes: dict) -> None:
    figure = Figure((10, 5), layout="constrained")
    grid = figure.subplots(2, len(FAULTS), sharex=True, sharey="row")
    for method, f in errors:
        top, bottom = map(axes_for, grid[:, FAULTS.index(f)])
        rank = ("DynamicSparsifier", "FTSPA", "SPA", "EXACT").index(method)
        style = {"color": PALETTE[rank], "marker": "o"}
        # The upper curves coincide, so each is drawn thinner than the one beneath it.
        error = np.mean(errors[method, f], axis=0)
        top.loglog(NOISES, error, ms=3 + 2.5 * rank, lw=1 + rank, label=method, **style)
        if method != "EXACT":
            label = f"{np.mean(sizes[method, f]):,.0f} edges"
            bottom.loglog(NOISES, np.mean(drifts[method, f], axis=0), ms=3, label=label, **style)
    for top, bottom, f in zip(*grid, FAULTS, strict=True):
        top.set(title=f"f = {f}", ylim=(1, 100))
        bottom.set_xlabel("noise σ")
        bottom.legend(frameon=False, fontsize="small")
    grid[0, 0].set_ylabel("distance from the signal")
    grid[1, 0].set_ylabel("distance from EXACT")
    grid[0, 0].legend(frameon=False, fontsize="small")
    FIGURE.parent.mkdir(parents=True, exist_ok=True)
    save_figure(grid[0, 0], FIGURE)


if __name__ == "__main__":
    run_tables(__doc__, facebook)
