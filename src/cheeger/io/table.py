"""Reading and writing tables of features, values and labels."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from cheeger.core.errors import InputError
from cheeger.io.columns import Table
from cheeger.io.frames import PARQUET_MAGIC, parquet_table
from cheeger.io.options import Options
from cheeger.io.roles import is_number, plain_name
from cheeger.io.source import Readable, opened
from cheeger.io.table_writer import table_writer
from cheeger.io.text.cells import Document
from cheeger.io.text.layout import Headers
from cheeger.io.text.table import text_table

__all__ = ["Table", "read_table", "table_writer", "write_table"]

_COMMON_NAMES = ("vertex", "node", "id", "name", "label", "class", "value")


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
    r"""Read a table from text or Parquet, perhaps compressed.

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
    >>> table.text("vertex"), table.numbers(1).tolist(), table.line(1)
    (['007', 'NA'], [1.5, 2.0], 3)
    """
    known = set(map(plain_name, (*_COMMON_NAMES, *names))) - {""}

    def count_known(row: list[str]) -> int:
        return len(known.intersection(map(plain_name, row)))

    def is_likely(row: list[str], below: list[list[str]]) -> bool:
        recurs = any(set(row).intersection(other) for other in below)
        return count_known(row) > 0 and not recurs and not any(map(is_number, row))

    headers = Headers(lambda row: count_known(row) > 1, is_likely)
    options = Options(separator=separator, header=header, comments=comments, decimal=decimal)
    with opened(source, encoding) as file:
        if file.head.startswith(PARQUET_MAGIC + b"\x15") or file.ending == ".parquet":
            table: Table = parquet_table(file.read(), file.name)
        else:
            table = text = text_table(
                Document(file.read(), file.name), file.ending, options, headers
            )
            text.require_even()
        if not len(table):
            raise InputError("there are no rows of data")
        return table


def write_table(path: str | os.PathLike[str], columns: Mapping[str, Any]) -> None:
    """Write columns of equal length as CSV, TSV or Parquet, by the ending of `path`.

    The file is replaced whole or not at all. In CSV and TSV, text that a spreadsheet would run as a
    formula gets an apostrophe before it, which `read_table` takes off again.
    """
    with table_writer(path, list(columns)) as writer:
        writer.append_columns(list(columns.values()))
