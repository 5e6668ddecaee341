"""``cheeger verify``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import JsonFlag, Status, show
from cheeger.core.errors import InputError


def command(
    file: GraphFile,
    result: Annotated[Path, typer.Argument(help="A result stored with -o.")],
    reading: Reading,
    as_json: JsonFlag = False,
) -> None:
    """Check a stored result against its graph.

    Exits with 0 if every claim stands, and with 1 if one does not. Read the graph with the same
    options as when the result was made.
    """
    from cheeger.report.verification import verify

    try:
        verdict = verify(reading.graph(file), result)
    except InputError as error:
        if file.lower().endswith(".json") and result.suffix.lower() != ".json":
            raise InputError(f"{error}. The graph comes first, and then the result") from None
        raise
    show(verdict, as_json)
    raise typer.Exit(Status.DONE if verdict else Status.FALSE)
