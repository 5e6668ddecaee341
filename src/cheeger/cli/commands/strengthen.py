"""``cheeger strengthen``."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cheeger.cli.inputs import ChecksFlag, GraphFile, Reading
from cheeger.cli.masses import MassesOption, masses_file, read_masses
from cheeger.cli.output import Output, Status, note
from cheeger.cli.searching import Searching
from cheeger.cli.terminals import Terminals, terminal_file, terminal_names

if TYPE_CHECKING:
    from cheeger.core.graph import Graph


def command(
    file: GraphFile,
    *,
    to: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The constant to reach, as 0.5 or 2/3.")
    ] = None,
    max_edges: Annotated[int | None, typer.Option(min=0, help="How many may be added.")] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="COST", help="What they may cost in all.")
    ] = None,
    allowed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A graph of the pairs that may be joined.")
    ] = None,
    costs: Annotated[
        str | None,
        typer.Option(metavar="TABLE", help="Such pairs with their prices; or TABLE:COLUMN."),
    ] = None,
    double: Annotated[
        bool, typer.Option("--double", help="Also allow pairs that are joined already.")
    ] = False,
    max_degree: Annotated[
        str | None,
        typer.Option(metavar="N", help="For the ends of new edges; or a table of it by vertex."),
    ] = None,
    new_weight: Annotated[float, typer.Option(help="The weight of each new edge.")] = 1,
    measure: Annotated[
        str, typer.Option(metavar="NAME", help="edge, conductance or vertex.")
    ] = "edge",
    terminals: Terminals = None,
    masses: MassesOption = None,
    checks: ChecksFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Add edges so that the constant reaches a target cheaply, or rises most.

    Without --source, a number after --target is the constant to reach, as after --to.

    -o stores the result if the name ends in .json, and otherwise the new graph or matrix. Exits
    with 1 if the limits rule out the target, and with 3 if it is neither reached nor ruled out.
    """
    from cheeger.expansion import strengthen
    from cheeger.io import write
    from cheeger.io.formats.checks import written_format
    from cheeger.io.pairs import read_pairs, read_prices

    if to is None and reading.source is None and re.fullmatch(r"[\d./]+", reading.target or ""):
        to, reading = reading.target, replace(reading, target=None)
    degrees_file = None if re.fullmatch(r"[-+\d.]+", max_degree or "0") else max_degree
    costs_file = masses_file(costs) or costs
    output.check(
        file, allowed, costs_file, degrees_file, terminal_file(terminals), masses_file(masses)
    )
    if not checks:
        output.require_graph()
    elif output.output is not None and output.output.suffix.lower() != ".json":
        written_format(output.output)
    graph = reading.graph(file, checks)
    limits: dict[str, Any] = {"budget": budget, "double": double, "new_weight": new_weight}
    if allowed is not None:
        limits["allowed"], notices = read_pairs(allowed)
        for notice in notices:
            note(f"{allowed}: {notice}")
    if costs is not None:
        column = None if Path(costs) == Path(costs_file or "") else costs.rpartition(":")[2]
        limits["costs"] = read_prices(graph, costs_file, column)
    if max_degree is not None:
        limits["max_degree"] = (
            _degrees(degrees_file, graph, reading) if degrees_file else _whole(max_degree)
        )
    question: dict[str, Any] = {
        "terminals": terminal_names(terminals),
        "masses": read_masses(masses, graph, reading),
    }
    with searching.options() as options:
        result = strengthen(graph, to, max_edges, measure=measure, **limits, **question, **options)
    status = Status.DONE
    if result.reached is False:
        status = Status.FALSE if result.falls_short else Status.UNDECIDED
    output.finish(result, status, store=lambda path: write(result.graph, path))


def _whole(text: str) -> int | str:
    """Return a whole number, or else the text, for `strengthen` to refuse."""
    return int(text) if re.fullmatch(r"\+?\d{1,18}", text) else text


def _degrees(file: str, graph: "Graph", reading: Reading) -> dict[str, Any]:
    from cheeger.io.table import read_by_vertex

    names = ("max_degree", "degree", "ports")
    found = read_by_vertex(file, graph, names, skip_strangers=reading.largest_component)
    for notice in found.notices:
        note(notice)
    return found.columns[0]
