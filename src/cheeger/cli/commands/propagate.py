"""``cheeger propagate``."""

from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.learning import Learning, Task
from cheeger.cli.output import Output
from cheeger.cli.sampling import Surviving
from cheeger.cli.searching import Searching


def command(
    file: GraphFile,
    labels: Annotated[
        str | None, typer.Argument(help="A table of some vertices and their classes.")
    ] = None,
    *,
    learning: Learning,
    surviving: Surviving,
    reading: Reading,
    searching: Searching,
    output: Output,
    method: Annotated[
        str | None,
        typer.Option(metavar="centred|laplacian|mincut", help="Default: centred."),
    ] = None,
    strength: Annotated[
        float | None,
        typer.Option(min=0, help="λ. Without --method, it selects laplacian."),
    ] = None,
) -> None:
    """Give every vertex, or row of features, a class from the classes of a few.

    -o writes the classes to a .csv, .tsv or .parquet table. A .json file gets the whole result.
    """
    from cheeger.core.errors import one_of
    from cheeger.learning.results import Spread
    from cheeger.learning.tasks import propagate

    spread = None if method is None else one_of(Spread, method, "--method")
    task = Task(
        ("label", "class"),
        False,
        lambda graph, known: propagate(
            graph, known, strength, method=spread, threads=searching.threads
        ),
        lambda result: {
            "label": list(result.labels.values()),
            "score": result.scores.max(axis=1),
            "confidence": result.confidence,
        },
    )
    learning.run(task, file, labels, reading, surviving, searching, output)
