"""The first answer with an empty cache, a large report, and what ``cheeger compile`` misses."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import cheeger
from benchmarks.harness import CHEEGER, print_table, process, run_tables
from benchmarks.intervals import _generate
from cheeger.cli.workloads import WORKLOADS


def cold(data: Path) -> None:
    def row(*words):
        with tempfile.TemporaryDirectory() as cache:
            options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": data / "graphs"}
            return " ".join(words), *(
                process(*CHEEGER, *words, **options).seconds for _ in range(2)
            )

    commands = (
        "constant karate.txt.gz",
        "analyze --demo",
        "constant facebook_combined.txt.gz",
        "constant astro-ph.txt.gz --largest-component",
    )
    print_table(("command", "first, s", "second, s"), (row(*line.split()) for line in commands))


def page(data: Path) -> None:
    """``analyze --html`` on a million vertices, with the default limit of 10 s."""

    def row(family: str, edges: int) -> tuple[object, ...]:
        with tempfile.TemporaryDirectory() as folder:
            file, report = Path(folder, "graph.txt"), Path(folder, "report.html")
            cheeger.write(graph := cheeger.as_graph(_generate(family, edges)), file)
            process(*CHEEGER, "analyze", file)  # which compiles
            reading = process(sys.executable, "-c", f"import cheeger; cheeger.read({str(file)!r})")
            whole = process(*CHEEGER, "analyze", file, "--html", report)
        seconds = reading.seconds, whole.seconds - reading.seconds
        return family, graph.n_vertices, graph.n_edges, *seconds, whole.megabytes

    sizes = {"mesh": 2_000_000, "power law": 4_400_000, "expander": 3_000_000}
    header = ("graph", "vertices", "edges", "reading, s", "the rest, s", "MB")
    print_table(header, map(row, sizes, sizes.values()))


def missed(data: Path) -> None:
    for workload in WORKLOADS:
        workload()
    names = [module.name for module in pkgutil.walk_packages(cheeger.__path__, "cheeger.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    kernels = {v for module in modules for v in vars(module).values() if hasattr(v, "py_func")}
    reached = [kernel for kernel in kernels if kernel.overloads]
    for kernel in reached:  # the list grows by the callees of each
        function = kernel.py_func
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        named += [
            getattr(v, name, None)
            for v in named
            if ismodule(v)
            for name in function.__code__.co_names
        ]
        reached += {v for v in named if hasattr(v, "py_func")}.difference(reached)
    print(f"{len(reached)} of {len(kernels)} kernels are reached. The others:")
    print(
        *sorted(f"{k.py_func.__module__}.{k.__name__}" for k in kernels.difference(reached)),
        sep="\n",
    )


if __name__ == "__main__":
    run_tables(__doc__, cold, page, missed)
