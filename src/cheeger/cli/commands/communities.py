"""``cheeger communities``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output
from cheeger.cli.searching import Searching

_GRAPH_ENDINGS = {".graphml", ".gexf"}


def command(
    file: GraphFile,
    reading: Reading,
    searching: Searching,
    output: Output,
    effort: Annotated[
        str, typer.Option(metavar="fast|default|best", help="How hard to search.")
    ] = "default",
    resolution: Annotated[float, typer.Option(help="Above 1, communities get smaller.")] = 1,
    max_communities: Annotated[int | None, typer.Option(min=1, help="Allow only so many.")] = None,
    bound: Annotated[
        bool, typer.Option("--bound", help="Also bound the modularity of every partition.")
    ] = False,
) -> None:
    """Split a graph into communities of high modularity.

    -o writes each vertex's community to a .csv, .tsv or .parquet table, or as an attribute in a
    .graphml or .gexf graph. A .json file gets the whole result, for `cheeger verify`.
    """
    from cheeger.community import communities
    from cheeger.io import write, write_table
    from cheeger.io.source import ending_of

    output.check(file)
    as_attributes = output.output is not None and ending_of(output.output) in _GRAPH_ENDINGS
    if not as_attributes:
        output.require_table()
    graph = reading.graph(file)
    with searching.options() as options:
        found = communities(
            graph, effort, resolution, max_communities=max_communities, bound=bound, **options
        )

    def store(path: Path) -> None:
        if as_attributes:
            write(graph, path, attributes={"community": found.membership})
        else:
            write_table(
                path, {"vertex": graph.labels, "community": list(found.membership.values())}
            )

    output.finish(found, store=store)
