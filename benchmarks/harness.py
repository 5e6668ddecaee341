"""What the benchmarks share: arguments, timing, memory and Markdown tables."""

import argparse
import compileall
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cheeger

CHEEGER = (sys.executable, "-m", "cheeger")


def run_tables(description: str | None, *tables: Callable[[Path], None]) -> None:
    """Run the tables named on the command line, or all. Each is given the data folder."""
    by_name = {table.__name__.replace("_", "-"): table for table in tables}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(by_name))
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("CHEEGER_DATA", "../shared/data")
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(by_name):
        parser.error(f"no table named {', '.join(unknown)}")
    compileall.compile_dir(Path(cheeger.__file__).parent, quiet=1)
    for name in arguments.tables or by_name:
        print(f"\n## {name}\n")
        by_name[name](arguments.data)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """Return the seconds that one call takes, and its outcome."""
    start = time.perf_counter()
    outcome = function(*arguments, **options)
    return time.perf_counter() - start, outcome


def median_time(function: Callable[[], Any], repeats: int = 3) -> float:
    """Return the median seconds of several calls."""
    return statistics.median(timed(function)[0] for _ in range(repeats))


class Process(NamedTuple):
    """What a whole process cost, and what it printed."""

    seconds: float
    megabytes: float
    output: str


# A child's peak memory starts at its parent's, so a fresh, small parent does the measuring.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{seconds} {usage.ru_maxrss / 1024}")
sys.exit(status)"""


def process(*command: object, **options: Any) -> Process:
    """Run a command to its end, and measure its time and peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        measuring = [sys.executable, "-c", _MEASURE, report.name, *map(str, command)]
        done = subprocess.run(measuring, stdout=subprocess.PIPE, text=True, check=True, **options)
        seconds, megabytes = map(float, report.read().split())
    return Process(seconds, megabytes, done.stdout)


def known_values(data: Path, table: str) -> dict[str, dict[str, str]]:
    """Return the rows of ``graphs/<table>.tsv`` by graph name."""
    with (data / "graphs" / f"{table}.tsv").open() as file:
        return {row["graph"]: row for row in csv.DictReader(file, delimiter="\t")}


def named_graph(data: Path, name: str) -> cheeger.Graph:
    """Read one of the benchmark graphs, without weights."""
    return cheeger.read(data / "graphs" / f"{name}.txt.gz", weight=None)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)
