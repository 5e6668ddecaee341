"""``cheeger constant``."""

from typing import Annotated

import typer

from cheeger.cli.demo import DemoFlag, OptionalGraphFile, file_or_demo
from cheeger.cli.incoming import Incoming
from cheeger.cli.inputs import ChecksFlag, Reading
from cheeger.cli.masses import MassesOption, masses_file, read_masses
from cheeger.cli.output import Output, Status, note
from cheeger.cli.scheduler import Scheduler, connected
from cheeger.cli.searching import Searching
from cheeger.cli.start import StartOption, read_start
from cheeger.cli.terminals import Terminals, terminal_file, terminal_names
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
    masses: MassesOption = None,
    failures: Annotated[
        int, typer.Option(min=0, metavar="COUNT", help="Let the worst so many edges fail first.")
    ] = 0,
    start: StartOption = None,
    checks: ChecksFlag = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="Read graph6 as a stream, even if it has one line.")
    ] = False,
    keep_all: Annotated[
        bool, typer.Option("--keep-all", help="With --at-least, report every graph of a stream.")
    ] = False,
    scheduler: Scheduler = None,
    demo: DemoFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Find the weakest cut, and prove that none is weaker.

    With --at-least, exits with 0 for yes, 1 for no and 3 if time ran out.

    Several lines of graph6 or sparse6 are a stream, with one result a line and a time limit for
    each graph. There --at-least is a filter, and -o takes .jsonl, .csv, .tsv, .parquet or .g6.
    """
    from cheeger import expansion
    from cheeger.cli.ahead import SEARCHED, compiling_ahead

    if profile and (at_least is not None or failures):
        raise InputError(
            f"give --profile or --{'failures' if failures else 'at-least'}, but not both"
        )
    if profile and (stream or scheduler or start):
        raise InputError("--profile takes one graph, and no scheduler or start")
    if checks and (profile or stream or demo):
        raise InputError("--checks takes one file, and no --profile")
    file = file_or_demo(file, demo)
    output.check(file, terminal_file(terminals), masses_file(masses), start)
    incoming, chosen = None if checks else Incoming(file, reading), terminal_names(terminals)
    if incoming and not profile and incoming.is_stream(stream, output.output):
        from cheeger.cli.batch import run_batch
        from cheeger.expansion.batches.stream import open_stream
        from cheeger.expansion.questions import Question

        if masses is not None or failures or start:
            raise InputError(
                "--masses, --failures and --start take one graph, and this is a stream"
            )
        question = Question.of(measure or "edge", chosen, at_least)
        with connected(scheduler) as client, searching.options() as options:
            options |= {"time_limit": searching.time_limit, "client": client}
            run_batch(incoming, *open_stream(question, **options), keep_all, output)
    output.require_json()
    graph = incoming.graph() if incoming else reading.graph(file, checks)
    given = read_masses(masses, graph, reading)
    if (
        not checks
        and chosen is None
        and given is None
        and graph.n_edges
        and (count := graph.components[0]) > 1
    ):
        note(f"The graph has {count:,} components; --largest-component keeps only the largest.")
    several_stages = graph.n_vertices > SEARCHED
    ahead = compiling_ahead(graph.n_vertices, searching.threads if several_stages else 1)
    with connected(scheduler) as client, searching.options() as options, ahead:
        if given is not None:
            options["masses"] = given
        if profile:
            output.finish(expansion.size_profile(graph, measure or "cut", chosen, **options))
        options |= {"client": client, "failures": failures, "start": read_start(start)}
        if at_least is None:
            output.finish(expansion.constant(graph, measure or "edge", chosen, **options))
        else:
            decision = expansion.at_least(graph, at_least, measure or "edge", chosen, **options)
            output.finish(decision, Status.of(decision.holds))
