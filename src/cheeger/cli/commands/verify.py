"""``cheeger verify``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import JsonFlag, Status, show


def command(
    file: GraphFile,
    result: Annotated[Path, typer.Argument(help="A result stored with -o.")],
    reading: Reading,
    as_json: JsonFlag = False,
) -> None:
    """Check a stored result against its graph.

    Exits with 0 if every claim stands, and with 1 if one does not.
    """
    from cheeger.report.verification import verify

    verdict = verify(reading.graph(file), result)
    show(verdict, as_json)
    raise typer.Exit(Status.DONE if verdict else Status.FALSE)
