"""Writing a table batch by batch, as CSV, TSV or Parquet."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.sink import created
from cheeger.io.source import ending_of
from cheeger.io.text.formulas import guarded

_SEPARATORS = {".csv": ",", "": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".parquet": None}
# In texts between NULs: what the csv module leaves bare, though a reader may trim or split it.
_NEEDS_QUOTES = re.compile(r"[,;|\t\r]|\0[ #%\ufeff]| \0")
_FORMULA_START = re.compile(r"\0['\s=+\-@]")
_PLAIN = (int, float, np.number, np.bool_, type(None))
_ROWS_A_BATCH = 1 << 16


class TableWriter:
    """Takes the rows of a table, a batch at a time. None is an empty cell.

    With no `separator` it writes Parquet, where a column of no stated type takes that of its first
    batch. In CSV and TSV, no text can become a formula.
    """

    def __init__(
        self, file: BinaryIO, columns: Mapping[str, type | None], separator: str | None
    ) -> None:
        self._file, self._columns, self._separator = file, columns, separator
        self._parquet: Any = None
        if separator:
            self._write_text([[name] for name in columns])

    def append(self, rows: Iterable[Sequence[Any]]) -> None:
        """Add some rows."""
        if columns := list(zip(*rows, strict=True)):
            self.append_columns(columns)

    def append_columns(self, columns: Sequence[Any]) -> None:
        """Add some rows, given as one sequence or array for each column."""
        if len(columns) != len(self._columns) or len(set(map(len, columns))) != 1:
            raise InputError(f"expected {len(self._columns)} columns of equal length")
        write = self._write_text if self._separator else self._write_parquet
        for at in range(0, len(columns[0]), _ROWS_A_BATCH):
            write([column[at : at + _ROWS_A_BATCH] for column in columns])

    def close(self) -> None:
        """End the table."""
        if not self._separator:
            if self._parquet is None:
                self._write_parquet([[] for _ in self._columns])
            self._parquet.close()

    def _write_text(self, columns: list[Any]) -> None:
        cells, quoted = zip(*map(_text_column, columns), strict=True)
        quoting: Any = csv.QUOTE_NONNUMERIC if any(quoted) else csv.QUOTE_MINIMAL
        text, separator = io.StringIO(), str(self._separator)
        writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
        writer.writerows(zip(*cells, strict=True))
        self._file.write(text.getvalue().encode())

    def _write_parquet(self, columns: list[Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        named = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
        stated = [named.get(kind) for kind in self._columns.values()]  # type: ignore[arg-type]
        kinds = stated if self._parquet is None else self._parquet.schema.types
        batch = pa.table(list(map(_arrow_column, columns, kinds)), list(self._columns))
        self._parquet = self._parquet or pq.ParquetWriter(self._file, batch.schema)
        self._parquet.write_table(batch)


def text_fields(texts: Sequence[str]) -> list[str]:
    """Return each text as a field of CSV or TSV, for a table in which it stands many times."""
    cells, quoted = _text_column(texts)
    if not quoted and not any(mark in "".join(cells) for mark in '"\n'):
        return list(cells)
    fields: list[str] = []
    sink = SimpleNamespace(write=fields.append)
    csv.writer(sink, lineterminator="", quoting=csv.QUOTE_ALL).writerows(zip(cells))
    return fields


def _text_column(column: Any) -> tuple[list[Any], bool]:
    """Return cells as numbers or as text that is no formula, and whether the text needs quotes."""
    cells = texts = column.tolist() if isinstance(column, np.ndarray) else column
    kinds = set(map(type, cells))
    if all(issubclass(kind, _PLAIN) for kind in kinds):
        return cells, False
    if kinds != {str}:
        cells = [cell if isinstance(cell, _PLAIN) else str(cell) for cell in cells]
        texts = [cell for cell in cells if isinstance(cell, str)]
    if "".join(texts).isalnum():
        return cells, False
    joined = "\0".join(["", *texts, ""])
    if joined.count("\0") > len(texts) + 1:
        name = next(text for text in texts if "\0" in text)
        raise InputError(f"a text file cannot hold the name {name!r}")
    if _FORMULA_START.search(joined):
        cells = [guarded(cell) if isinstance(cell, str) else cell for cell in cells]
    return cells, bool(_NEEDS_QUOTES.search(joined))


def _arrow_column(values: Any, kind: Any) -> Any:
    """Return values as Arrow's numbers or truth values if they all are such, else as text."""
    import pyarrow as pa

    if kind != pa.string():
        try:
            array = pa.array(values)
            if kind is not None:
                return array.cast(kind)
            if pa.types.is_primitive(array.type) and not pa.types.is_null(array.type):
                return array
        except (pa.ArrowException, OverflowError) as error:
            if kind is not None:
                raise InputError(f"a column of {kind} cannot hold a value ({error})") from None
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def table_ending(path: str | os.PathLike[str]) -> str:
    """Return the ending that tells a table's format, or refuse one that we cannot write."""
    if (ending := ending_of(path)) not in _SEPARATORS:
        raise InputError(f"cannot write a table to {path}: end it in .csv, .tsv or .parquet")
    return ending


@contextmanager
def table_writer(
    path: str | os.PathLike[str], columns: Sequence[str] | Mapping[str, type | None]
) -> Iterator[TableWriter]:
    """Open a table that replaces `path` when the block ends well.

    Parameters
    ----------
    path
        Ends in ``.csv``, ``.tsv`` or ``.parquet``, and perhaps ``.gz``, ``.bz2`` or ``.xz``.
    columns
        The names of the columns. For Parquet, a mapping can give each its type (`bool`, `int`,
        `float` or `str`), where the first batch might not show it.
    """
    types = columns if isinstance(columns, Mapping) else dict.fromkeys(columns)
    separator = _SEPARATORS[table_ending(path)]
    with created(path) as file, closing(TableWriter(file, types, separator)) as writer:
        yield writer
