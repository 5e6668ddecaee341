"""``cheeger constant``."""

from typing import Annotated

import typer

from cheeger.cli.demo import DemoFlag, OptionalGraphFile, file_or_demo
from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, Status
from cheeger.cli.searching import Searching
from cheeger.cli.terminals import Terminals, terminal_names
from cheeger.core.errors import InputError


def command(
    file: OptionalGraphFile = None,
    *,
    measure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="edge (the default), conductance or vertex."),
    ] = None,
    at_least: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="Only decide whether it reaches this, as 0.5 or 2/3."),
    ] = None,
    profile: Annotated[
        bool, typer.Option("--profile", help="Find the least cut, or measure, at every size.")
    ] = False,
    terminals: Terminals = None,
    demo: DemoFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Find the weakest cut, and prove that none is weaker.

    With --at-least, exits with 0 for yes, 1 for no and 3 if time ran out.
    """
    from cheeger import expansion

    if profile and at_least is not None:
        raise InputError("give --profile or --at-least, but not both")
    graph, chosen = reading.graph(file_or_demo(file, demo)), terminal_names(terminals)
    with searching.options() as options:
        if profile:
            output.finish(expansion.size_profile(graph, measure or "cut", chosen, **options))
        elif at_least is None:
            output.finish(expansion.constant(graph, measure or "edge", chosen, **options))
        else:
            decision = expansion.at_least(graph, at_least, measure or "edge", chosen, **options)
            output.finish(decision, Status.of(decision.holds))
