"""Clustering and p-resistance, beside scikit-learn and GraphLearning."""

import itertools
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import HDBSCAN, SpectralClustering
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table, process, run_tables
from cheeger import InputError, PResistanceClustering, PSpectralClustering, p_resistance
from cheeger.clustering.summary import accuracy

SEEDS = range(5)
GRID_P = (1.1, 1.4, 1.7, 2, 2.3, 2.6, 2.9, 5, 10, 100, 1000)
GRID_SHARE = (0.04, 0.06, 0.08, 0.1, 1.0)
GRID_GAMMA = (1e-3, 1e-2, 1e-1, 1, 10, 100)
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "error-by-p.png"


def table(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    rows = np.loadtxt(data / "tables" / f"{name}.csv", delimiter=",", skiprows=1)
    return rows[:, :-1], rows[:, -1]


def neighbour_graph(data: Path, name: str) -> tuple[Any, np.ndarray]:
    """Return the unweighted graph that joins each point to its 10 nearest, and the classes."""
    if name == "fashion":
        stored = np.load(data / "tables" / "fashion70k_pca50_knn10.npz")
        rows, classes = stored["ind"].ravel(), stored["label"]
        chosen = sparse.csr_matrix((np.ones(len(rows)), rows, np.arange(0, len(rows) + 1, 10)))
    else:
        points, classes = table(data, name)
        chosen = kneighbors_graph(points, 10)
    return chosen.maximum(chosen.T), classes


def ours(graph: Any, seed: int, **options: Any) -> np.ndarray:
    model = PResistanceClustering(10, affinity="precomputed", random_state=seed, **options)
    return model.fit_predict(graph)


def bisection(graph: Any, seed: int) -> np.ndarray:
    return PSpectralClustering(10, affinity="precomputed", random_state=seed).fit_predict(graph)


def scikit_learn(graph: Any, seed: int, solver: str = "lobpcg") -> np.ndarray:
    model = SpectralClustering(10, affinity="precomputed", eigen_solver=solver, random_state=seed)
    return model.fit_predict(graph)


def graphlearning(graph: Any, seed: int, method: str) -> np.ndarray | None:
    """Run a method of GraphLearning. INCRES fails, and gives None, if a cluster dies out."""
    from graphlearning import clustering

    np.random.seed(seed)  # noqa: NPY002
    try:
        return getattr(clustering, method)(graph, 10).fit_predict()
    except ValueError:
        return None


METHODS: dict[str, Callable[[Any, int], np.ndarray | None]] = {
    "scikit-learn": scikit_learn,
    "GraphLearning, spectral": partial(graphlearning, method="spectral"),
    "GraphLearning, INCRES": partial(graphlearning, method="incres"),
    "ours, p = 2, unrefined": partial(ours, p=2, refine=False),
    "ours, p = 10, unrefined": partial(ours, p=10, refine=False),
    "ours, p = 100, unrefined": partial(ours, refine=False),
    "ours, refined (default)": ours,
    "ours, PSpectralClustering": bisection,
}


def mean_accuracy(method: str, graph: Any, classes: np.ndarray) -> str:
    found = (METHODS[method](graph, seed) for seed in SEEDS)
    scores = [accuracy(classes, labels) for labels in found if labels is not None]
    failed = f", {len(SEEDS) - len(scores)} failed" if len(scores) < len(SEEDS) else ""
    return f"{np.mean(scores):.3f} ({min(scores):.3f}–{max(scores):.3f}{failed})"


def accuracies(data: Path) -> None:
    graphs = {name: neighbour_graph(data, name) for name in ("digits", "optdigits", "fashion")}
    rows = ([name, *(mean_accuracy(name, *graph) for graph in graphs.values())] for name in METHODS)
    print_table(["method", *graphs], rows)


def other_data(data: Path) -> None:
    def sets() -> Iterator[tuple[str, tuple[np.ndarray, np.ndarray]]]:
        for name in ("digits", "optdigits", "iris", "wine", "breast_cancer", "ionosphere"):
            points, classes = table(data, name)
            yield name, (points, classes)
            if name in ("wine", "breast_cancer"):
                yield f"{name}, standardized", (scale(points), classes)
            if name.endswith("digits"):
                rng = np.random.default_rng(0)
                shares = rng.permutation(np.geomspace(0.1, 1, 10))
                kept = rng.random(len(classes)) < shares[classes.astype(int)]
                yield f"{name}, classes thinned up to 10 times", (points[kept], classes[kept])
        yield "two noisy moons", make_moons(2000, noise=0.12, random_state=2)
        yield "two noisy circles", make_circles(2000, noise=0.09, factor=0.5, random_state=2)
        uneven = [3000, 1000, 300, 100]
        yield "4 uneven blobs", make_blobs(uneven, 20, cluster_std=5, random_state=2)
        yield "50 blobs", make_blobs(10_000, 10, centers=50, cluster_std=2.5, random_state=2)

    def row(name: str, points: np.ndarray, classes: np.ndarray) -> list[object]:
        cells: list[object] = [name, len(points)]
        peer = partial(SpectralClustering, affinity="nearest_neighbors")
        for model in (peer, PResistanceClustering):
            k = len(set(classes))
            runs = [model(k, random_state=seed).fit_predict(points) for seed in SEEDS]
            cells.append(f"{np.mean([accuracy(classes, labels) for labels in runs]):.3f}")
        return cells

    header = ["data", "points", "scikit-learn", "ours"]
    print_table(header, (row(name, *labelled) for name, labelled in sets()))


TUNED_ON = ("a3", "compound", "engytime", "mnist_imb", "spiral", "thy", "windows", "zoo")


def labelled_sets(data: Path, models: dict[str, Callable[..., Any]], seeds: range) -> None:
    """Print each model's adjusted Rand index, the mean over `seeds`, with noise unscored."""
    scores = {}
    for path in sorted((data / "clusters").glob("*.npz")):
        if "X" in (stored := np.load(path)):
            points, known = stored["X"], stored["y"] >= 0
            classes = stored["y"][known]
            k = len(set(classes))
            scores[path.stem] = [
                np.mean([adjusted_rand_score(classes, run(points, k, s)[known]) for s in seeds])
                for run in models.values()
            ]
    rows: list[list[object]] = []
    halves = {"tuned on": TUNED_ON, "held out": [name for name in scores if name not in TUNED_ON]}
    for half, names in (halves | {"all": list(scores)}).items():
        rows += [[name, *map("{:.3f}".format, scores[name])] for name in names if half != "all"]
        rows.append(
            [f"mean, {half}", *map("{:.3f}".format, np.mean([scores[n] for n in names], 0))]
        )
    print_table(["data", *models], rows)


def given_count(data: Path) -> None:
    def fitted(model: Any) -> Any:
        return lambda points, k, seed: model(k, random_state=seed).fit_predict(points)

    peer = partial(SpectralClustering, affinity="nearest_neighbors")
    labelled_sets(
        data, {"ours": fitted(PResistanceClustering), "scikit-learn": fitted(peer)}, SEEDS
    )


def unknown_count(data: Path) -> None:
    """The points that a peer leaves unlabelled count as one more cluster."""
    import igraph
    import leidenalg
    from evoc import EVoC

    def leiden(points: np.ndarray, k: int, seed: int) -> np.ndarray:
        graph = igraph.Graph(np.column_stack(kneighbors_graph(points, 10).nonzero()).tolist())
        kind = leidenalg.ModularityVertexPartition
        return np.array(leidenalg.find_partition(graph.simplify(), kind, seed=seed).membership)

    def evoc(points: np.ndarray, k: int, seed: int) -> np.ndarray:
        padded = np.pad(np.float32(points), [(0, 0), (0, max(0, 16 - points.shape[1]))])
        return EVoC(random_state=seed).fit_predict(padded)  # it fails on only a few columns

    def auto(points: np.ndarray, k: int, seed: int) -> np.ndarray:
        return PResistanceClustering("auto", random_state=seed).fit_predict(points)

    models = {
        "ours": auto,
        "HDBSCAN": lambda points, k, seed: HDBSCAN().fit_predict(points),
        "EVoC": evoc,
        "Leiden": leiden,
    }
    labelled_sets(data, models, SEEDS[:1])


def speed_by_size(data: Path, sizes: tuple[int, ...] = (60, 200, 1000, 5000, 20_000)) -> None:
    """Print scikit-learn's processor time over ours, on one thread, with its faster solver."""

    def ratio(n: int, width: int, k: int) -> str:
        spread, repeats = np.sqrt(width), 5 if n <= 1000 else 1 + (n <= 5000)
        points = make_blobs(n, width, centers=k, cluster_std=spread, random_state=0)[0]
        solvers = ["arpack"] * (width == 2 or n <= 1000) + ["lobpcg"] * (n >= 1000)
        peer = partial(SpectralClustering, k, affinity="nearest_neighbors", random_state=0)
        models = [
            PResistanceClustering(k, n_jobs=1),
            *(peer(eigen_solver=name) for name in solvers),
        ]
        timers = [timeit.Timer(partial(m.fit, points), timer=time.process_time) for m in models]
        with threadpool_limits(1):
            own, *peers = (min(timer.repeat(repeats, 1)) for timer in timers)
        return f"{min(peers) / own:.1f} ({1000 * own:,.0f} ms)"

    shapes = {
        "2 features, k = 3": (2, 3),
        "8 features, k = 5": (8, 5),
        "50 features, k = 10": (50, 10),
    }
    rows = ([n, *(ratio(n, *shape) for shape in shapes.values())] for n in sizes)
    print_table(["points", *shapes], rows)


def paper_errors(data: Path, name: str) -> np.ndarray:
    """Return the error of the published method, by p, share of neighbours and gamma.

    A graph that falls to dust counts as error 1: distance places its points, and p has no part.
    """
    points, classes = table(data, name)
    model = PResistanceClustering(3, affinity="gaussian", refine=False, method="pairs")

    def error(p: float, share: float, gamma: float) -> float:
        try:
            model.set_params(p=p, n_neighbors=share, gamma=gamma).fit(points)
        except InputError:
            return 1
        graph = model.affinity_matrix_
        sizes = np.bincount(connected_components(graph > 1e-10 * graph.max())[1])
        dust = np.sort(sizes)[-3:].sum() < 0.9 * len(points)
        return 1 if dust else 1 - accuracy(classes, model.labels_)

    errors = list(itertools.starmap(error, itertools.product(GRID_P, GRID_SHARE, GRID_GAMMA)))
    return np.reshape(errors, (len(GRID_P), len(GRID_SHARE), len(GRID_GAMMA)))


def report_paper(errors: dict[str, np.ndarray]) -> None:
    from matplotlib.figure import Figure

    from cheeger.views.figures import PALETTE, axes_for, save_figure

    published, rows = {"iris": 0.079, "wine": 0.287}, []
    ax = axes_for(Figure(figsize=(6, 3.4), layout="constrained").subplots())
    for (name, grid), colour in zip(errors.items(), PALETTE, strict=False):
        p, share, gamma = np.unravel_index(grid.argmin(), grid.shape)
        best = (GRID_P[p], GRID_SHARE[share], GRID_GAMMA[gamma])
        rows.append([name, published[name], grid.min().item(), *map("{:g}".format, best)])
        ax.semilogx(GRID_P, grid.min(axis=(1, 2)), "o-", color=colour, label=name)
        ax.axhline(published[name], color=colour, linestyle=":", label=f"{name}, the paper's best")
    ax.set(xlabel="p", ylabel="least error over the grid", ylim=(0, None))
    ax.legend(frameon=False)
    save_figure(ax, FIGURE)
    print_table(["data", "paper", "ours", "p", "n_neighbors", "gamma"], rows)


def paper(data: Path) -> None:
    report_paper({name: paper_errors(data, name) for name in ("iris", "wine")})


def approximation(data: Path) -> None:
    blobs = kneighbors_graph(make_blobs(40, centers=1, random_state=0)[0], 5)
    graphs = {
        "karate club": nx.karate_club_graph(),
        "6 × 6 grid": nx.grid_2d_graph(6, 6),
        "5 neighbours, 40 points": blobs,
        "tree": nx.random_labeled_tree(40, seed=0),
    }

    def ratios(graph: Any, p: float) -> str:
        rough, exact = (p_resistance(graph, p=p, exact=e, weight=None) for e in (False, True))
        ratio = rough[exact > 0] / exact[exact > 0]
        return f"{np.median(ratio):.2f} ({ratio.min():.2f}–{ratio.max():.2f})"

    orders = (1.1, 1.5, 2, 3, 10, 100, 1000)
    print_table(
        ["p", *graphs], ([f"{p:g}", *(ratios(g, p) for g in graphs.values())] for p in orders)
    )


_IN_A_PROCESS = """
import sys, warnings, numpy as np
from pathlib import Path
from benchmarks.clustering import *
from benchmarks.harness import timed
warnings.simplefilter("ignore")
{setup}
seconds, labels = timed(lambda: {call})
print(seconds, accuracy(classes, labels))
"""


def measured(setup: str, call: str) -> list[object]:
    """Return the seconds and accuracy of one call, and the peak memory of its whole process.

    A quick call runs in three fresh processes, and the middle one counts.
    """

    def once() -> tuple[float, float, str]:
        run = process(sys.executable, "-c", _IN_A_PROCESS.format(setup=setup, call=call))
        seconds, score = map(float, run.output.split())
        return seconds, run.megabytes, f"{score:.3f}"

    first = once()
    return list(first if first[0] > 5 else sorted([first, once(), once()])[1])


def fashion_speed(data: Path) -> None:
    setup = f"graph, classes = neighbour_graph(Path({str(data)!r}), 'fashion')"
    calls = {
        "ours": "ours(graph, 0)",
        "ours, unrefined": "ours(graph, 0, refine=False)",
        "scikit-learn, lobpcg": "scikit_learn(graph, 0)",
        "scikit-learn, amg": "scikit_learn(graph, 0, 'amg')",
        "GraphLearning, spectral": "graphlearning(graph, 0, 'spectral')",
        "GraphLearning, INCRES": "graphlearning(graph, 0, 'incres')",
    }
    rows = ([name, *measured(setup, call)] for name, call in calls.items())
    print_table(["method", "seconds", "MB", "accuracy"], rows)


def embeddings(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return ten overlapping clusters in 24 dimensions, mapped to 384 with noise in each."""
    rng = np.random.default_rng(0)
    centres, mapping = rng.standard_normal((10, 24)), rng.standard_normal((24, 384), np.float32)
    classes = rng.integers(10, size=n)
    hidden = (centres[classes] + rng.standard_normal((n, 24))).astype(np.float32)
    return hidden @ mapping + 2 * rng.standard_normal((n, 384), np.float32), classes


def features_speed(data: Path) -> None:
    peer = "SpectralClustering(10, affinity='nearest_neighbors', eigen_solver='lobpcg', n_jobs=-1)"
    models = {"ours": "PResistanceClustering(10)", "scikit-learn, lobpcg": peer}
    rows = (
        [name, n, *measured(f"points, classes = embeddings({n})", f"{model}.fit_predict(points)")]
        for name, model in models.items()
        for n in (10_000, 100_000)
    )
    print_table(["method", "points", "seconds", "MB", "accuracy"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_tables(
        __doc__,
        given_count,
        unknown_count,
        speed_by_size,
        accuracies,
        other_data,
        paper,
        approximation,
        fashion_speed,
        features_speed,
    )
