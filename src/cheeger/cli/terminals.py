"""The option that names the terminals."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.core.errors import InputError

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
    if (file := terminal_file(option)) is None:
        return [name.strip() for name in option.split(",") if name.strip()]
    advice = "terminals take one name a line, in quotes if it holds a comma; --masses takes values"
    return names_in(file, advice)


def names_in(file: Path, advice: str) -> list[str]:
    """Return the names in a file with one a line, or refuse any more with this `advice`."""
    from cheeger.io.table import read_table

    table = read_table(file, header=False, separator=",")  # so that a name may hold spaces
    names = table.text(0)
    if len(table.columns) > 1 or any("\t" in name for name in names):
        raise InputError(f"{file} has a second column, whose values would be lost: {advice}")
    return names
