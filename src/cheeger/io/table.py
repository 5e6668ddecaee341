"""Reading and writing tables of features, values and labels."""

import os
from collections.abc import Collection, Mapping, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.io.columns import Table
from cheeger.io.frames import PARQUET_MAGIC, parquet_table
from cheeger.io.options import Options
from cheeger.io.roles import is_number, plain_name
from cheeger.io.source import Readable, opened
from cheeger.io.table_writer import table_writer
from cheeger.io.text.layout import Sample
from cheeger.io.text.table import text_table

__all__ = ["Table", "read_by_vertex", "read_table", "table_writer", "write_table"]

_VERTEX_NAMES = ("vertex", "node", "id", "name")
_COMMON_NAMES = (*_VERTEX_NAMES, "label", "class", "value")


class VertexColumns(NamedTuple):
    """For each column that was read, the value of every vertex that has one; and the notices."""

    columns: list[dict[str, Any]]
    notices: list[str]


def read_table(
    source: Readable,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    decimal: str | None = None,
    names: Collection[str] = (),
) -> Table:
    r"""Read a table from text, a workbook or Parquet, perhaps compressed.

    Parameters
    ----------
    source
        A path, ``-`` for standard input, or an open file.
    encoding, separator, header, comments, decimal
        As for `read`. Each is worked out from the file if it is None.
    names
        Column names that show a row to be the header, beside such as ``vertex`` and ``label``.
        A first row of words above columns of numbers is a header too.

    Examples
    --------
    >>> from io import StringIO
    >>> table = read_table(StringIO("Vertex;Value\n007;1,5\nNA;2"))
    >>> table.text("vertex"), table.matrix([1]).tolist()
    (['007', 'NA'], [[1.5], [2.0]])
    """
    known = set(map(plain_name, (*_COMMON_NAMES, *names))) - {""}

    def is_header(row: list[str], below: Sample) -> bool:
        count = len(known.intersection(map(plain_name, row)))
        if count != 1 or any(map(is_number, row)):
            return count > 1
        return all(len(row) >= len(other) and set(row).isdisjoint(other) for other in below)

    options = Options(separator=separator, header=header, comments=comments, decimal=decimal)
    with opened(source, encoding) as file:
        if file.head.startswith(PARQUET_MAGIC + b"\x15") or file.ending == ".parquet":
            table: Table = parquet_table(file.read(), file.name)
        else:
            table = text_table(file, options, is_header)
        table.require_even()
        if not len(table):
            raise InputError("there are no rows of data")
        return table


def read_by_vertex(
    source: Readable,
    graph: Graph,
    names: Sequence[str],
    chosen: Sequence[str] = (),
    *,
    numeric: bool = True,
    complete: bool = False,
    option: str | None = None,
    skip_strangers: bool = False,
    **options: Any,
) -> VertexColumns:
    """Read a table with a column of vertices and one or more of their values. A cell may be empty.

    Parameters
    ----------
    names
        What the column to read may be called. If none is, the one beside the vertices is read.
    chosen
        The columns to read instead, by name or by number from 1.
    numeric
        Whether the values are numbers. Otherwise they are text.
    complete
        Whether every cell must hold a number. Integers then stay exact.
    option
        The option by which a user chooses. If there is none, the first of several columns is read.
    skip_strangers
        Whether a name that is no vertex gets a notice, and not a refusal.
    options
        Those of `read_table`.
    """
    table = read_table(source, names=(*names, *chosen), **options)
    columns = [*map(table.index, chosen)] or [at for at in [table.find(*names)] if at is not None]
    others = [at for at in range(len(table.columns)) if at not in columns]
    if (vertices := table.find(*_VERTEX_NAMES)) not in others:
        vertices = others[0] if others else 0
    columns = columns or [at for at in others if at != vertices]
    if not others or not columns:
        raise InputError(f"{table.name} needs a column of vertices and one of {names[0]}s")
    if len(columns) > 1 and not chosen and option:
        raise InputError(f"{table.name} has several columns; choose one with {option}")
    columns, labels = columns[: len(chosen) or 1], table.text(vertices)
    notices = table.notices + table.unused_notice([vertices, *columns])
    strangers = set(labels).difference(map(str, graph.labels))
    for row in (row for row, label in enumerate(labels) if label in strangers):
        if not skip_strangers:
            raise InputError(f"{table.where(row)}: {graph.name} has no vertex {labels[row]!r}")
        notices.append(f"{table.name} has {counted(len(strangers), 'name')} that the graph lacks.")
        break
    found: list[dict[str, Any]] = [{} for _ in columns]
    for values, at in zip(found, columns, strict=True):
        if numeric:
            cells = (table.numbers([at]) if complete else table.matrix([at], nan))[:, 0].tolist()
        else:
            cells = table.text(at)
        for row, (label, cell) in enumerate(zip(labels, cells, strict=True)):
            given = not (isnan(cell) if numeric else cell == "") and label not in strangers
            if given and values.setdefault(label, cell) != cell:
                raise InputError(f"{table.where(row)}: {label!r} has another {names[0]} above")
    return VertexColumns(found, notices)


def write_table(path: str | os.PathLike[str], columns: Mapping[str, Any]) -> None:
    """Write columns of equal length as CSV, TSV or Parquet, by the ending of `path`.

    The file is replaced whole or not at all. In CSV and TSV, text that a spreadsheet would run as a
    formula gets an apostrophe before it, which `read_table` takes off again.
    """
    with table_writer(path, list(columns)) as writer:
        writer.append_columns(list(columns.values()))
