"""``cheeger smooth``."""

from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.learning import Learning, Task
from cheeger.cli.output import Output
from cheeger.cli.sampling import Surviving
from cheeger.cli.searching import Searching


def command(
    file: GraphFile,
    values: Annotated[str, typer.Argument(help="A table of vertices and their values.")],
    learning: Learning,
    surviving: Surviving,
    reading: Reading,
    searching: Searching,
    output: Output,
    strength: Annotated[float, typer.Option(min=0, help="The weight of smoothness, λ.")] = 1.0,
) -> None:
    """Smooth noisy values along the edges of a graph.

    -o writes the values to a .csv, .tsv or .parquet table. A .json file gets the whole result.
    """
    from cheeger.core.records import to_plain
    from cheeger.learning.tasks import smooth

    task = Task(
        ("value", "y", "signal"),
        True,
        lambda graph, known: smooth(graph, known, strength, threads=searching.threads),
        lambda result: {"value": to_plain(result.values)},
    )
    learning.run(task, file, values, reading, surviving, searching, output)
