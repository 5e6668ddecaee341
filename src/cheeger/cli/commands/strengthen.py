"""``cheeger strengthen``."""

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output, Status, note
from cheeger.cli.searching import Searching
from cheeger.cli.terminals import Terminals, terminal_file, terminal_names
from cheeger.core.errors import InputError


def command(
    file: GraphFile,
    *,
    to: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The constant to reach, as 0.5 or 2/3.")
    ] = None,
    max_edges: Annotated[int | None, typer.Option(min=0, help="How many may be added.")] = None,
    allowed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A graph of the pairs that may be joined.")
    ] = None,
    max_degree: Annotated[
        int | None, typer.Option(min=0, help="For the ends of new edges.")
    ] = None,
    new_weight: Annotated[float, typer.Option(help="The weight of each new edge.")] = 1,
    terminals: Terminals = None,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Add few edges so that the edge expansion reaches a target, or rises most.

    Without --source, a number after --target is the constant to reach, as after --to.

    -o stores the result if the name ends in .json, and otherwise the new graph. Exits with 1 if a
    target is missed, and with 3 if time ran out before it was reached.
    """
    from cheeger.expansion import strengthen
    from cheeger.io import write

    if to is None and reading.source is None and re.fullmatch(r"[\d./]+", reading.target or ""):
        to, reading = reading.target, replace(reading, target=None)
    output.check(file, allowed, terminal_file(terminals))
    output.require_graph()
    graph = reading.graph(file)
    pairs = None if allowed is None else _allowed_pairs(allowed)
    with searching.options() as options:
        limits = (max_edges, pairs, max_degree, new_weight)
        result = strengthen(graph, to, *limits, terminals=terminal_names(terminals), **options)
    status = Status.DONE
    if result.target is not None and not result.reached:
        status = Status.FALSE if result.falls_short else Status.UNDECIDED
    output.finish(result, status, store=lambda path: write(result.graph, path))


def _allowed_pairs(file: Path) -> list[tuple[Hashable, Hashable]]:
    """Read the pairs. A value beside them shows as a weight, or in a notice about weights."""
    from cheeger.io import read

    graph = read(file)
    if graph.weighted or any("weight" in notice for notice in graph.notices):
        raise InputError(
            f"{file} gives its pairs costs or other values, which would be lost: --allowed takes "
            "pairs alone, and each counts as one edge"
        )
    for notice in graph.notices:
        note(f"{file}: {notice}")
    sources, targets, _ = graph.edge_arrays()
    return [(graph.labels[u], graph.labels[v]) for u, v in zip(sources, targets, strict=True)]
