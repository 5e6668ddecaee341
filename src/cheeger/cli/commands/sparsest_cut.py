"""``cheeger sparsest-cut``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output, note
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError


def command(
    file: GraphFile,
    *,
    demands: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The traffic: rows of source, target and demand, or any other graph file. Both "
            "directions of a pair add. Default: 1 between each pair.",
        ),
    ] = None,
    demand_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column or attribute of the demands.")
    ] = None,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Find the tightest bottleneck under some traffic, and how much of the traffic fits.

    An edge's weight is its capacity, which both directions share.
    """
    from cheeger.expansion import sparsest_cut
    from cheeger.io.demands import demand_graph

    if demands is None and demand_column is not None:
        raise InputError("--demand-column needs --demands")
    output.check(file, demands)
    output.require_json()
    graph = reading.graph(file)
    traffic = None if demands is None else demand_graph(graph, demands, demand_column or True)
    for notice in () if traffic is None else traffic.notices:
        note(notice)
    with searching.options() as options:
        output.finish(sparsest_cut(graph, traffic, **options))
