"""Learned estimates against proved constants, and the paper's table and figures.

Labelled graphs are kept in build/estimators, so only the first run waits for them.
"""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import networkx as nx
import numpy as np

import cheeger
from benchmarks.harness import CHEEGER, print_table, process, run_tables, timed
from benchmarks.replay_estimators import PAPER_TABLE, reproduce
from cheeger.estimators import Dataset
from cheeger.estimators.features import ModelKind
from cheeger.estimators.models import as_model
from cheeger.estimators.shipped.__main__ import training_data

ROOT = Path(__file__).parents[1]
PAPER_COUNTS = {n: row[0] for n, row in PAPER_TABLE.items()}
TEST_COUNTS = dict.fromkeys(range(12, 31), 1000) | {
    35: 500, 40: 500, 45: 300, 50: 300, 55: 200, 60: 200,
}  # fmt: skip
READERS = {"graph": (ModelKind.GRAPH, None), "spectrum": (ModelKind.SPECTRUM, None)}
READERS["λ₀, λ₁"] = (ModelKind.SPECTRUM, 2)


def kept(name: str) -> Path:
    folder = ROOT / "build" / "estimators"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{name}.parquet"


def labelled(name: str, counts: Mapping[int, int], seed: int) -> Dataset:
    if kept(name).exists():
        return Dataset.load(kept(name))
    return cheeger.dataset(counts, counts, path=kept(name), time_limit=None, seed=seed)


def percent(values: np.ndarray, digits: int = 2) -> str:
    return f"{values.mean():.{digits}%}"


def dataset(_: Path) -> None:
    """Time the command on the paper's number of graphs at each size."""
    counts = ",".join(map(str, PAPER_COUNTS.values()))
    run = process(*CHEEGER, "dataset", "-o", kept("paper"), "--sizes", "12-30", "--count", counts)
    row = len(Dataset.load(kept("paper"))), run.seconds, run.megabytes
    print_table(["graphs", "seconds", "MB"], [row])


def paper(_: Path) -> None:
    """Reproduce the paper's table, and draw its figures in docs/figures."""
    reproduce(labelled("paper", PAPER_COUNTS, 0), ROOT / "docs" / "figures")


def small_to_large(_: Path) -> None:
    """Train on at most 24 vertices, and test on 29 and 30."""
    data = training_data(kept("shipped"))
    small, test = data[data["n"] <= 24], labelled("fresh", {29: 5000, 30: 5000}, 3)
    models = {kind: cheeger.train(small, kind) for kind in ModelKind}
    readers = READERS | {
        "paper's network": (ModelKind.NETWORK, None),
        "linear": (ModelKind.LINEAR, None),
    }
    errors = [
        np.abs(models[kind].predict(test, count).value / test["constant"] - 1)
        for kind, count in readers.values()
    ]
    degrees, gaps = test["degree"], np.array([row[0] - row[1] for row in test["spectrum"]])
    groups = {f"{n} vertices": test["n"] == n for n in (29, 30)}
    for low, high in ((3, 4), (5, 8), (9, 14), (15, 21), (22, 28)):
        groups[f"degree {low}–{high}"] = (low <= degrees) & (degrees <= high)
    for low, high in ((0, 1), (1, 4), (4, 10), (10, 20), (20, 30)):
        groups[f"gap {low}–{high}"] = (low <= gaps) & (gaps < high)
    print(f"Trained on {len(small):,} graphs.\n")
    print_table(
        ["test graphs", "count", *readers],
        (
            [name, int(rows.sum()), *(percent(error[rows]) for error in errors)]
            for name, rows in groups.items()
        ),
    )


def shipped(_: Path) -> None:
    """Measure the shipped models' errors, and their intervals' coverage and width, by size."""
    test = labelled("test", TEST_COUNTS, 2).without(training_data(kept("shipped")))

    def cells(part: Dataset) -> Iterator[str]:
        truth = part["constant"]
        for kind, count in READERS.values():
            found = as_model(None, kind).predict(part, count)
            covered = (found.low <= truth) & (truth <= found.high)
            yield percent(np.abs(found.value / truth - 1))
            yield f"{percent(covered, 1)} ({percent((found.high - found.low) / truth, 1)})"

    header = [title for name in READERS for title in (f"error: {name}", "covered (width)")]
    rows = ([int(part["n"][0]), len(part), *cells(part)] for _, part in test.by_size())
    print_table(["vertices", "graphs", *header], rows)


def large(_: Path) -> None:
    """Set estimates beside the certified interval that `constant` reaches in five seconds."""
    from scipy.sparse.linalg import eigsh

    def row(n: int, degree: int) -> list[object]:
        graph = cheeger.as_graph(nx.random_regular_graph(degree, n, seed=1))
        seconds, found = timed(cheeger.estimate, graph)
        top = eigsh(graph.to_scipy(), 2, which="LA", return_eigenvectors=False, tol=1e-9)
        values = found.value, cheeger.estimate_from_spectrum(top, n).value
        proved = cheeger.constant(graph, time_limit=5)
        lower, upper = float(proved.lower), float(proved.upper)
        interval = f"{math.floor(lower * 1e3) / 1e3} to {math.ceil(upper * 1e3) / 1e3}"
        cells = [f"{value:.3f} ({value / upper - 1:+.1%})" for value in values]
        return [n, degree, f"{interval} ({proved.guarantee})", *cells, seconds]

    cheeger.estimate(nx.random_regular_graph(3, 300, seed=1))  # loads the kernels
    header = ["vertices", "degree", "certified", "graph", "λ₀, λ₁", "seconds, graph"]
    print_table(header, (row(n, degree) for n in (1000, 10_000) for degree in (3, 8, 20)))


if __name__ == "__main__":
    run_tables(__doc__, dataset, paper, small_to_large, shipped, large)
