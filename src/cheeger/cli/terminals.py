"""The option that names the terminals."""

from pathlib import Path
from typing import Annotated

import typer

Terminals = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES",
        help="Only these vertices count toward a size: a,b,c or @FILE with one name a line.",
    ),
]


def terminal_names(option: str | None) -> list[str] | None:
    """Return the names that the option lists, or that its file does."""
    if option is None:
        return None
    if option.startswith("@"):
        from cheeger.io.table import read_table

        return read_table(Path(option[1:]), header=False).text(0)
    return [name.strip() for name in option.split(",") if name.strip()]
