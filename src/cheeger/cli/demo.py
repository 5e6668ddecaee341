"""The example graph that ships with cheeger: ferry routes between 44 invented harbours."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.core.errors import InputError

OptionalGraphFile = Annotated[
    str | None, typer.Argument(metavar="FILE", help="A graph file, or - to read a pipe.")
]
DemoFlag = Annotated[bool, typer.Option("--demo", help="Use the example graph in place of a file.")]


def file_or_demo(file: str | None, demo: bool) -> str:
    """Return the file that a command should read."""
    if (file is None) != demo:
        raise InputError("give either a graph file or --demo")
    return str(Path(__file__).with_name("harbours.csv")) if file is None else file
