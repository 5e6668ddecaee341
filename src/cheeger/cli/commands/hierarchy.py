"""``cheeger hierarchy``."""

from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output
from cheeger.cli.partitions import Partitioning, by_vertex_writer
from cheeger.cli.searching import Searching


def command(
    file: GraphFile,
    reading: Reading,
    searching: Searching,
    output: Output,
    partitioning: Partitioning,
    resolutions: Annotated[
        str | None, typer.Option(metavar="NUMBERS", help="One for each level, such as 0.5,1,2.")
    ] = None,
) -> None:
    """Find communities within communities.

    -o writes each vertex's community at each level, from coarse to fine, to a .csv, .tsv or
    .parquet table, or as attributes in a .graphml or .gexf graph. A .json file gets it all.
    """
    from cheeger.community import hierarchy

    graph, given = partitioning.graph(file, reading, output), partitioning.options()
    if resolutions is not None:
        given["resolutions"] = resolutions.split(",")
    with searching.options() as options:
        found = hierarchy(graph, **given | options)
    columns = {f"level_{number}": level.assignment for number, level in enumerate(found.levels)}
    output.finish(found, store=by_vertex_writer(graph, columns))
