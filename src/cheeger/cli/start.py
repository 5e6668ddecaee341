"""The option that gives a search a cut or a stored result to start from."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cheeger.cli.terminals import names_in

StartOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Go on from a stored .json result, or from a cut: one side's names, one a line.",
    ),
]


def read_start(file: Path | None) -> Any:
    """Return the result that the file holds, or the names that it lists."""
    if file is None:
        return None
    if ".json" in (suffix.lower() for suffix in file.suffixes):
        from cheeger.report.stored import load

        return load(file)
    return names_in(file, "a cut takes one name a line, in quotes if it holds a comma")
