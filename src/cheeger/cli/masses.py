"""The option that gives the vertices their masses."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cheeger.cli.inputs import Reading
from cheeger.cli.output import note

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

MassesOption = Annotated[
    str | None,
    typer.Option(
        "--masses",
        metavar="TABLE",
        help="What each vertex counts toward a size: a table of vertices and masses, TABLE:COLUMN, "
        "or an attribute of the vertices in the graph file.",
    ),
]

_COLUMN_NAMES = ("mass", "masses")


def masses_file(option: str | None) -> Path | None:
    """Return the table that the option names, if it names one."""
    names = () if option is None else (option, option.rpartition(":")[0])
    return next((Path(name) for name in names if _is_table(name)), None)


def read_masses(
    option: str | None, graph: "Graph", reading: Reading
) -> dict[Any, Any] | str | None:
    """Return the argument ``masses`` for the option: an attribute's name, or a table's values."""
    if option is None or option in graph.attributes:
        return option
    file = masses_file(option)
    if file is None and not Path(option).suffix:
        return option  # the error will list the attributes that there are
    from cheeger.io.table import read_by_vertex

    chosen = [] if file is None or _is_table(option) else [option.rpartition(":")[2]]
    found = read_by_vertex(
        file or option,
        graph,
        _COLUMN_NAMES,
        chosen,
        complete=True,
        option="--masses TABLE:COLUMN",
        skip_strangers=reading.largest_component,
    )
    for notice in found.notices:
        note(notice)
    return found.columns[0]


def _is_table(name: str) -> bool:
    return Path(name).exists() and not Path(name).is_dir()
