"""``cheeger bisection``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.demo import DemoFlag, OptionalGraphFile, file_or_demo
from cheeger.cli.inputs import Reading
from cheeger.cli.masses import MassesOption, masses_file, read_masses
from cheeger.cli.output import Output
from cheeger.cli.scheduler import Scheduler, connected
from cheeger.cli.searching import Searching
from cheeger.cli.start import StartOption, read_start
from cheeger.cli.terminals import Terminals, terminal_file, terminal_names


def command(
    file: OptionalGraphFile = None,
    *,
    imbalance: Annotated[
        str,
        typer.Option(metavar="SHARE", help="How far a side may exceed half: 0.03 allows 3% more."),
    ] = "0",
    terminals: Terminals = None,
    masses: MassesOption = None,
    start: StartOption = None,
    scheduler: Scheduler = None,
    demo: DemoFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Split a graph in two halves by the lightest cut, and bound how light one can be.

    -o writes the side of each vertex, 0 or 1, to a .csv, .tsv or .parquet table. A .json file gets
    the whole result, for `cheeger verify`.
    """
    from cheeger.expansion import bisection
    from cheeger.io import write_table

    file = file_or_demo(file, demo)
    output.check(file, terminal_file(terminals), masses_file(masses), start)
    output.require_table()
    graph = reading.graph(file)
    chosen, given = terminal_names(terminals), read_masses(masses, graph, reading)
    with connected(scheduler) as client, searching.options() as options:
        options["start"] = read_start(start)
        found = bisection(graph, imbalance, chosen, masses=given, client=client, **options)

    def store(path: Path) -> None:
        sides = [int(label not in found.cut) for label in graph.labels]
        write_table(path, {"vertex": list(graph.labels), "side": sides})

    output.finish(found, store=store)
