"""``cheeger small-sets``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output
from cheeger.cli.searching import Searching


def command(
    file: GraphFile,
    reading: Reading,
    searching: Searching,
    output: Output,
    max_size: Annotated[
        int | None, typer.Option(min=1, help="Default: half of the vertices, and at most 1,000.")
    ] = None,
    around: Annotated[
        list[str] | None,
        typer.Option(metavar="VERTEX", help="A vertex that the set must hold; repeat for more."),
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="auto|walk|subspace", help="How to look for the set.")
    ] = "auto",
    bound: Annotated[
        bool | None,
        typer.Option(help="Seek a lower bound. Default: yes, except --around in a large graph."),
    ] = None,
) -> None:
    """Find a small set of vertices that few edges leave.

    -o writes its vertices to a .csv, .tsv or .parquet table. A .json file gets the whole result,
    for `cheeger verify`.
    """
    from cheeger.community import small_set
    from cheeger.io import write_table

    output.check(file)
    output.require_table()
    graph = reading.graph(file)
    with searching.options() as options:
        found = small_set(graph, max_size, around or None, method=method, bound=bound, **options)

    def store(path: Path) -> None:
        write_table(path, {"vertex": [label for label in graph.labels if label in found.vertices]})

    output.finish(found, store=store)
