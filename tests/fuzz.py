"""Damage valid files, and report each that gives neither a result nor one of our errors.

    python -m tests.fuzz [--seconds N] [TARGET ...]

Each target runs in a process of its own, so a crash or a hang is reported too. One input for each
different fault is kept in the folder ``--keep``. The exit status is 1 if there was a fault.
"""
# ruff: noqa: T201

import argparse
import faulthandler
import io
import json
import multiprocessing
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import zipfile
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse

import cheeger
from cheeger.estimators import Dataset, Model
from cheeger.io import read_table
from cheeger.io.registry import FORMATS, find_format
from cheeger.io.source import opened
from tests.io.test_formats import FILES, WRITERS
from tests.io.test_reading import PIECES, TABLES

RELEASED = Path(__file__).parent / "released"
SLOW_SECONDS, HANG_SECONDS = 5, 120  # of the processor, and of the clock with any compiling
MOST_GROWTH, MOST_MEMORY = 2**29, 2**32  # bytes: reported past the first, denied past the second

NUMBERS = [0, -1, 1, 2, 2**31, 2**63, 10**6, 10**12, 10**400, 0.5, 1e-320, 1e308]
VALUES = [*NUMBERS, None, True, "", "x", "1/0", "\ud800", [], [[]], [None], {}, float("nan")]
OPTIONS = [{}, {}, {"weight": None}, {"min_weight": 0}, {"parallel": "max"}, {"weight": "value"}]


def read_graphs(path, chance, format):
    options = chance.choice(OPTIONS) | chance.choice([{}, {"format": format}])
    for graph in cheeger.read_all(path, **options):
        assert len(set(graph.labels)) == graph.n_vertices == len(graph.csr.indptr) - 1
        assert (graph.csr.weights > 0).all()
        assert graph.fingerprint


def read_columns(path):
    table = read_table(path)
    for column in range(len(table.columns)):
        _ = table.numbers([column]) if table.is_numeric(column) else table.text(column)


def load_result(path):
    result = cheeger.load(path)
    return str(result), result.to_dict()


# What opens each other kind of file, and where its valid files are.
LOADERS = {
    "columns": (read_columns, "*/graphs/[abr]*.csv"),
    "result": (load_result, "*/results/*.json"),
    "model": (lambda path: cheeger.estimate(nx.cycle_graph(12), Model.load(path)), "*/models/*"),
    "dataset": (lambda path: list(Dataset.load(path).graphs()), "*/dataset.parquet"),
    "state": (lambda path: cheeger.DynamicSparsifier.load(path, threads=1), "*/dynamic.npz"),
}
TARGETS = [format.name for format in FORMATS] + list(LOADERS)


def valid_files(target, folder):
    """Return some pairs of an ending and a valid content."""
    if target in LOADERS:
        return [(path.suffix, path.read_bytes()) for path in RELEASED.glob(LOADERS[target][1])]
    graph = nx.les_miserables_graph().subgraph(
        ["Valjean", "Javert", "Cosette", "Marius", "Toussaint"]
    )
    found = defaultdict(list)
    texts = [text for text, _ in FILES] + ["\n".join(write(graph)) for write in WRITERS.values()]
    for text in texts:
        with opened(io.StringIO(text)) as source:
            name = find_format(source).name
        found["metis" if name == "table" else name].append(text.encode())
    for name in ("edgelist", "csv", "tsv", "matrix"):
        found[name] += [text.encode() for text in TABLES]
    for name in {"edgelist", "csv", "tsv", "parquet", "graphml", "gexf"} & {target}:
        cheeger.write(graph, folder / "valid", name)
        found[name].append((folder / "valid").read_bytes())
    for layout in ("csr", "coo", "dia", "bsr"):
        sparse.save_npz(archive := io.BytesIO(), nx.to_scipy_sparse_array(graph, format=layout))
        found["npz"].append(archive.getvalue())
    if target == "h5ad":
        from anndata import AnnData

        links = {"connectivities": sparse.csr_matrix(nx.to_scipy_sparse_array(graph))}
        AnnData(sparse.eye(len(graph), format="csr"), obsp=links).write_h5ad(folder / "valid")
        found["h5ad"].append((folder / "valid").read_bytes())
    if target == "excel":
        for frame in (nx.to_pandas_edgelist(graph), nx.to_pandas_adjacency(graph)):
            frame.to_excel(book := io.BytesIO(), index="source" not in frame)
            found["excel"].append(book.getvalue())
    found["graph6"] = [nx.to_graph6_bytes(nx.cycle_graph(n)) * 2 for n in (5, 64)]
    found["sparse6"] = [nx.to_sparse6_bytes(nx.cycle_graph(n)) * 2 for n in (5, 64)]
    found["sif"] = [b"a pp b c\nd\n", b"a b\tpp\tc\nc\tpd\td\te\n"]
    endings = next(format.endings for format in FORMATS if format.name == target)
    return [("".join(endings[:1]), content) for content in found[target]]


def damaged(content, chance):
    """Change a file a little. Mostly the change goes past any checksum or syntax, to the values."""
    if chance.random() < 0.8:
        try:
            if content.startswith(b"PK"):
                return damaged_archive(content, chance)
            if content.startswith(b"\x93NUMPY"):
                return damaged_array(np.load(io.BytesIO(content)), chance)
            return json.dumps(damaged_value(json.loads(content), chance)).encode()
        except (ValueError, OverflowError, EOFError, zipfile.BadZipFile):
            pass
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        at, other = (chance.randrange(len(content) + 1) for _ in range(2))
        if chance.random() < 0.3 and (number := re.compile(rb"\d+").search(content, at)):
            content[number.start() : number.end()] = str(chance.choice(NUMBERS)).encode()
        else:
            copied = content[other : other + chance.choice([1, 8, 60])] * chance.choice([1, 1, 300])
            piece = chance.choice([chance.choice(PIECES), chance.randbytes(1), copied])
            content[at : at + chance.choice([0, 1, 1, 1, 5, 40, len(content)])] = piece
    return bytes(content)


def damaged_archive(content, chance):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        chosen = chance.choice(old.namelist())
        for name in old.namelist():
            new.writestr(
                name, damaged(old.read(name), chance) if name == chosen else old.read(name)
            )
    return out.getvalue()


def damaged_array(array, chance):
    if array.ndim == 1 and array.dtype == np.uint8:  # text
        array = np.frombuffer(damaged(array.tobytes(), chance), np.uint8)
    elif array.size and chance.random() < 0.6:
        array.flat[chance.randrange(array.size)] = chance.choice([*NUMBERS, float("nan")])
    else:
        flat = array.ravel()
        array = chance.choice([flat[:-1], flat[::-1], flat[:0], array[None], flat.astype(str)])
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def damaged_value(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.05:
        return chance.choice(VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = damaged_value(value[key], chance)
    return value


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def fault_of(target, path, seed):
    """Return where opening a file goes wrong and what happens there, or None."""
    started, memory = time.process_time(), peak_memory()
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    try:
        if target in LOADERS:
            LOADERS[target][0](path)
        else:
            read_graphs(path, random.Random(seed), target)
    except cheeger.CheegerError:
        pass
    except BaseException as error:  # a panic in a library is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        return (
            f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}",
            f"{error!s:.150}",
        )
    if (growth := peak_memory() - memory) > MOST_GROWTH:
        return "memory", f"{growth / 1e6:.0f} MB more"
    seconds = time.process_time() - started
    return ("slow", f"{seconds:.0f} s") if seconds > SLOW_SECONDS else None


def fuzz(target, arguments, folder):
    """Try damaged files for a while, and exit with 2 if there was a fault."""
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    chance, files = random.Random(arguments.seed), valid_files(target, folder)
    faults, cases, end = set(), 0, float("inf")
    while time.monotonic() < end:
        warming = cases < len(files)  # the valid files come first, and compile the kernels
        ending, content = files[cases] if warming else chance.choice(files)
        path, cases = folder / f"input{ending}", cases + 1
        path.write_bytes(content if warming else damaged(content, chance))
        fault = fault_of(target, path, cases)
        if fault and fault[0] == "slow":  # perhaps it only compiled
            fault = fault_of(target, path, cases)
        if fault and fault[0] not in faults:
            faults.add(fault[0])
            print(
                f"{target}: {fault[0]}: {fault[1]!a} in {kept(path, target, arguments)}", flush=True
            )
        path.unlink()
        end = time.monotonic() + arguments.seconds if cases == len(files) else end
    print(f"{target}: {cases:,} inputs, {len(faults)} different faults", flush=True)
    sys.exit(2 * bool(faults))


def kept(path, target, arguments):
    arguments.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        prefix=f"{target}-", suffix=path.suffix, dir=arguments.keep, delete=False
    ) as file:
        file.write(path.read_bytes())
    return file.name


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=300, help="for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "cheeger-fuzz"))
    arguments, failed = parser.parse_args(), False
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"unknown targets: {', '.join(unknown)}")
    print(f"--seed {arguments.seed}", flush=True)
    for target in arguments.targets or TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            worker = multiprocessing.Process(target=fuzz, args=(target, arguments, Path(folder)))
            worker.start()
            worker.join()
            failed |= worker.exitcode != 0
            for path in Path(folder).glob("input*"):  # what it was reading as it died
                print(f"{target}: crash or hang in {kept(path, target, arguments)}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
