"""How fast files and objects become a `Graph`, beside NetworKit, igraph, NetworkX and pandas."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from scipy.sparse import random_array

import cheeger
from benchmarks.harness import Process, median_time, print_table, process, run_tables
from cheeger.io import read_table

# Each reader runs in a process of its own, which first reads a small file of the same kind.
_TIMED = """import sys, time
{setup}
read(sys.argv[1])
start = time.perf_counter()
graph = read(sys.argv[2])
print(time.perf_counter() - start)"""
_CHEEGER = "from cheeger import read"
_NETWORKIT = (
    "import networkit\n"
    "read = lambda path: networkit.graphio.EdgeListReader(' ', 0, '#', {}, False).read(path)"
)
_IGRAPH = "import igraph\nread = lambda path: igraph.Graph.Read_{}(path, directed=False)"


def edge_list(path: Path, rows: int, prefix: str = "", weighted: bool = False) -> Path:
    """Write `rows` random edges, in no order, among a tenth as many vertices."""
    random = np.random.default_rng(rows)
    ends = (pa.array(end).cast("string") for end in random.integers(rows // 10, size=(2, rows)))
    columns = [pc.binary_join_element_wise(prefix, end, "") for end in ends]
    columns += [pa.array(random.random(rows).round(6) + 1).cast("float32")] * weighted
    _write_columns(path, columns, " ")
    return path


def _write_columns(path: Path, columns: list[object], separator: str) -> None:
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none"
    )
    pyarrow.csv.write_csv(pa.table(columns, list(map(str, range(len(columns))))), path, options)


def _reading(setup: str, small: Path, large: Path, repeats: int = 1) -> Process:
    """Return the median run, with the seconds of the reading alone."""
    command = (sys.executable, "-c", _TIMED.format(setup=setup), small, large)
    runs = (process(*command) for _ in range(repeats))
    return sorted(run._replace(seconds=float(run.output)) for run in runs)[repeats // 2]


def _against(peers: dict[str, str], prefix: str = "", weighted: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, tenth, whole = (
            edge_list(Path(folder, f"{rows}.txt"), rows, prefix, weighted)
            for rows in (600_000, 10**6, 10**7)
        )
        ours = _reading(_CHEEGER, small, whole, repeats=3)

        def rows() -> Iterator[tuple[object, ...]]:
            yield "cheeger, a tenth of the rows", *_reading(_CHEEGER, small, tenth, 3)[:2], ""
            yield "cheeger", *ours[:2], ""
            tiny = edge_list(Path(folder, "tiny.txt"), 1000, prefix, weighted)
            for name, setup in peers.items():
                peer = _reading(setup, tiny, whole)
                yield name, *peer[:2], peer.seconds / ours.seconds

        print_table(["reader", "seconds", "peak MB", "times ours"], rows())


def integer_ids(data: Path) -> None:
    _against({"NetworKit": _NETWORKIT.format(True), "igraph": _IGRAPH.format("Edgelist")})


def weights(data: Path) -> None:
    _against({"NetworKit": _NETWORKIT.format(True)}, weighted=True)


def names_networkit(data: Path) -> None:
    _against({"NetworKit": _NETWORKIT.format(False)}, "protein_")


def names_igraph(data: Path) -> None:
    _against({"igraph": _IGRAPH.format("Ncol")}, "protein_")


def other_inputs(data: Path) -> None:
    import pandas as pd

    def rows(folder: Path) -> Iterator[tuple[object, ...]]:
        for degree in (3, 15):
            small = nx.random_regular_graph(degree, 30, seed=0)
            ours = median_time(lambda g=small: cheeger.as_graph(g), 999)
            peer = median_time(lambda g=small: nx.to_scipy_sparse_array(g), 99)
            yield f"NetworkX, 30 vertices of degree {degree}", ours, "to_scipy_sparse_array", peer
        large = nx.gnm_random_graph(50_000, 250_000, seed=0)
        ours = median_time(lambda: cheeger.as_graph(large))
        peer = median_time(lambda: nx.to_scipy_sparse_array(large))
        yield "NetworkX, 250,000 edges", ours, "to_scipy_sparse_array", peer

        half = random_array((10**6, 10**6), density=5e-6, rng=0, format="csr")
        matrix = half + half.T
        ours = median_time(lambda: cheeger.as_graph(matrix))
        peer = median_time(lambda: (matrix != matrix.T).nnz)
        yield "SciPy CSR, 5,000,000 edges", ours, "`A != A.T`", peer

        lines = folder / "graphs.g6"
        graphs = (nx.random_regular_graph(3, 24, seed=seed) for seed in range(100))
        lines.write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in graphs) * 50)
        ours = median_time(lambda: sum(1 for _ in cheeger.read_all(lines)))
        yield (
            "graph6, 5,000 of 24 vertices",
            ours,
            "NetworkX",
            median_time(lambda: nx.read_graph6(lines), 1),
        )

        medium = nx.gnm_random_graph(10_000, 50_000, seed=0)
        for kind in ("graphml", "gexf", "gml"):
            path = folder / f"graph.{kind}"
            getattr(nx, f"write_{kind}")(medium, path)
            ours = median_time(lambda path=path: cheeger.read(path))
            peer = median_time(lambda kind=kind, path=path: getattr(nx, f"read_{kind}")(path), 1)
            yield f"{kind}, 50,000 edges", ours, "NetworkX", peer

        table = folder / "features.csv"
        _write_columns(
            table, list(np.random.default_rng(0).normal(size=(384, 20_000)).astype("f4")), ","
        )
        ours = median_time(lambda: read_table(table).matrix(range(384)))
        peer = median_time(lambda: pd.read_csv(table, header=None).to_numpy())
        yield "CSV of 20,000 by 384 numbers", ours, "pandas", peer

    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["input", "cheeger, ms", "peer", "peer, ms", "times ours"],
            (
                (a, 1e3 * ours, b, 1e3 * peer, peer / ours)
                for a, ours, b, peer in rows(Path(folder))
            ),
        )


if __name__ == "__main__":
    run_tables(__doc__, integer_ids, weights, names_networkit, names_igraph, other_inputs)
