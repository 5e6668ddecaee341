"""``cheeger communities``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import Output, note
from cheeger.cli.partitions import Partitioning, by_vertex_writer
from cheeger.cli.searching import Searching

if TYPE_CHECKING:
    from cheeger.core.graph import Graph


def command(
    file: GraphFile,
    reading: Reading,
    searching: Searching,
    output: Output,
    partitioning: Partitioning,
    resolution: Annotated[float, typer.Option(help="If higher, communities get smaller.")] = 1,
    initial: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Start from these vertices' communities.")
    ] = None,
    fixed: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Keep these vertices' communities.")
    ] = None,
    n_communities: Annotated[int | None, typer.Option(min=1, help="Find exactly so many.")] = None,
    max_communities: Annotated[int | None, typer.Option(min=1, help="Allow only so many.")] = None,
    min_size: Annotated[int | None, typer.Option(min=1, help="The fewest vertices in one.")] = None,
    max_size: Annotated[int | None, typer.Option(min=1, help="The most vertices in one.")] = None,
    bound: Annotated[
        bool, typer.Option("--bound", help="Also bound the quality of every partition.")
    ] = False,
    stability: Annotated[
        bool,
        typer.Option(
            "--stability", help="Measure each vertex's confidence, and what chance gives."
        ),
    ] = False,
) -> None:
    """Split a graph into communities of high modularity.

    -o writes each vertex's community to a .csv, .tsv or .parquet table, or as an attribute in a
    .graphml or .gexf graph. A .json file gets the whole result, for `cheeger verify`.

    The tables of --initial and --fixed have a column of vertices and one of communities.
    """
    from cheeger.community import communities

    graph = partitioning.graph(file, reading, output, initial, fixed)
    given = {
        "initial": _read_communities(initial, graph, reading),
        "fixed": _read_communities(fixed, graph, reading),
        **partitioning.options(),
    }
    with searching.options() as options:
        found = communities(
            graph,
            resolution=resolution,
            n_communities=n_communities,
            max_communities=max_communities,
            min_size=min_size,
            max_size=max_size,
            bound=bound,
            stability=stability,
            **given | options,
        )
    columns = {"community": found.assignment, "confidence": found.confidence}
    output.finish(found, store=by_vertex_writer(graph, columns))


def _read_communities(table: Path | None, graph: "Graph", reading: Reading) -> object:
    from cheeger.io.table import read_by_vertex

    if table is None:
        return None
    names = ("community", "cluster", "membership", "label")
    read = read_by_vertex(table, graph, names, numeric=False, encoding=reading.encoding)
    for notice in read.notices:
        note(notice)
    return read.columns[0]
