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


def terminal_file(option: str | None) -> Path | None:
    """Return the file that the option names, if it names one."""
    return Path(option[1:]) if option and option.startswith("@") else None


def terminal_names(option: str | None) -> list[str] | None:
    """Return the names that the option lists, or that its file does."""
    if option is None:
        return None
    if (file := terminal_file(option)) is not None:
        from cheeger.io.table import read_table

        return read_table(file, header=False).text(0)
    return [name.strip() for name in option.split(",") if name.strip()]
