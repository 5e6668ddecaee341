"""Streams of small graphs through the command line, on threads and on Dask workers."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

from benchmarks.harness import CHEEGER, print_table, process, run_tables, timed
from cheeger.estimators.families import Family, draw


def stream_of(path: Path, n: int, distinct: int, copies: int = 1) -> Path:
    """Write random regular graphs of every degree from 3 to n − 2."""
    degrees = 3 + np.arange(distinct) % (n - 4)
    graphs = map(nx.from_numpy_array, draw(Family.REGULAR, n, degrees, np.random.default_rng(n)))
    path.write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in graphs) * copies)
    return path


def streams(data: Path) -> None:
    def row(count: int, *options: str) -> tuple[object, ...]:
        path = Path(folder, "graphs.g6")
        path.write_bytes(lines * (count // 5_000))
        run = process(*CHEEGER, "constant", path, *options, cwd=folder)
        return f"`{' '.join(options)}`", count, count / run.seconds, run.megabytes

    with tempfile.TemporaryDirectory() as folder:
        lines = stream_of(Path(folder, "graphs.g6"), 16, 5_000).read_bytes()
        row(5_000, "--json")
        cases = [("--json",), ("--at-least", "3"), ("-o", "out.csv"), ("-o", "out.parquet")]
        rows = [row(100_000, *options) for options in cases] + [row(20_000, "--json")]
    print_table(["16 vertices", "graphs", "graphs a second", "MB"], rows)


def workers(data: Path) -> None:
    from distributed import Client, LocalCluster

    import cheeger

    def run(count: int) -> tuple[float, str]:
        options = {"n_workers": count, "threads_per_worker": 1, "dashboard_address": None}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            client.run(lambda: len(list(cheeger.constants([b"C~"]))))
            command = (*CHEEGER, "constant", path, "--scheduler", cluster.scheduler_address)
            seconds, done = timed(process, *command)
        return seconds, done.output

    with tempfile.TemporaryDirectory() as folder:
        path = stream_of(Path(folder, "graphs.g6"), 32, 2_000, copies=60)
        (one, answers), (two, same) = run(1), run(2)
    assert answers == same
    print_table(["one worker, s", "two workers, s", "ratio"], [(one, two, one / two)])


if __name__ == "__main__":
    run_tables(__doc__, streams, workers)
