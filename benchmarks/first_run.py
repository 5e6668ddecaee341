"""The first answer with an empty cache of kernels, and which kernels ``cheeger compile`` misses."""

import os
import pkgutil
import tempfile
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import cheeger
from benchmarks.harness import CHEEGER, print_table, process, run_tables
from cheeger.cli.workloads import WORKLOADS


def cold(data: Path) -> None:
    def row(*words):
        with tempfile.TemporaryDirectory() as cache:
            options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": data / "graphs"}
            return " ".join(words), *(
                process(*CHEEGER, *words, **options).seconds for _ in range(2)
            )

    commands = ("constant karate.txt.gz", "analyze --demo", "constant facebook_combined.txt.gz")
    print_table(("command", "first, s", "second, s"), (row(*line.split()) for line in commands))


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
    run_tables(__doc__, cold, missed)
