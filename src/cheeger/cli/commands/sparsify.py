"""``cheeger sparsify``."""

from dataclasses import asdict
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output
from cheeger.cli.sampling import Surviving
from cheeger.cli.searching import Searching


def command(
    file: GraphFile,
    surviving: Surviving,
    reading: Reading,
    searching: Searching,
    output: Output,
    epsilon: Annotated[
        float | None, typer.Option(help="The relative error to stay within. Default: 0.5.")
    ] = None,
    edges: Annotated[int | None, typer.Option(min=0, help="Or the most edges to keep.")] = None,
    kind: Annotated[str, typer.Option(metavar="spectral|cut", help="What to keep.")] = "spectral",
    method: Annotated[
        str, typer.Option(metavar="leverage|spanner", help="How to choose the edges.")
    ] = "leverage",
    paths: Annotated[
        int | None, typer.Option(min=1, help="For the spanner method, t in place of a target.")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, help="For the spanner method, the rounds of sampling.")
    ] = None,
) -> None:
    """Keep few edges, reweighted, with a proved error that survives faults.

    With -o, a name ending in .json gets the result and its certificate, for `cheeger verify`.
    Any other name gets the sparse graph, in the format that its ending names.
    """
    import cheeger

    output.check(file)
    output.require_graph()
    graph = reading.graph(file)
    with searching.options() as options:
        result = cheeger.sparsify(
            graph,
            epsilon,
            edges=edges,
            kind=kind,
            method=method,
            paths=paths,
            rounds=rounds,
            **asdict(surviving),
            **options,
        )
    output.finish(result, store=lambda path: cheeger.write(result.graph, path))
