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
    values: Annotated[
        str | None, typer.Argument(help="A table of vertices and their values.")
    ] = None,
    *,
    learning: Learning,
    surviving: Surviving,
    reading: Reading,
    searching: Searching,
    output: Output,
    strength: Annotated[
        str, typer.Option(metavar="NUMBER|auto", help="The weight of smoothness, λ.")
    ] = "auto",
) -> None:
    """Smooth noisy values along the edges of a graph, or between similar rows of features.

    -o writes the values to a .csv, .tsv or .parquet table. A .json file gets the whole result.
    """
    from cheeger.core.records import to_plain
    from cheeger.core.rounding import as_written
    from cheeger.learning.tasks import smooth

    chosen = strength if strength.lower() == "auto" else float(as_written(strength, "--strength"))
    task = Task(
        ("value", "y", "signal"),
        True,
        lambda graph, known: smooth(graph, known, chosen, threads=searching.threads),
        lambda result: {"value": to_plain(result.values)},
    )
    learning.run(task, file, values, reading, surviving, searching, output)
