"""Writing a table batch by batch, as CSV, TSV or Parquet."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from numbers import Real
from typing import Any, BinaryIO

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.sink import created
from cheeger.io.source import ending_of
from cheeger.io.text.formulas import guarded

_SEPARATORS = {".csv": ",", "": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[ #%\ufeff]| $')
_ROWS_A_BATCH = 1 << 16


class TableWriter(ABC):
    """Takes the rows of a table, a batch at a time. None is an empty cell."""

    def __init__(self, file: BinaryIO, columns: Mapping[str, type | None]) -> None:
        self._file, self._columns = file, columns

    def append(self, rows: Iterable[Sequence[Any]]) -> None:
        """Add some rows."""
        if columns := list(zip(*rows, strict=True)):
            self.append_columns(columns)

    def append_columns(self, columns: Sequence[Any]) -> None:
        """Add some rows, given as one sequence or array for each column."""
        if len(columns) != len(self._columns) or len(set(map(len, columns))) != 1:
            raise InputError(f"expected {len(self._columns)} columns of equal length")
        for at in range(0, len(columns[0]), _ROWS_A_BATCH):
            self._write([column[at : at + _ROWS_A_BATCH] for column in columns])

    @abstractmethod
    def _write(self, columns: list[Any]) -> None: ...

    def close(self) -> None:  # noqa: B027
        """End the table."""


class TextWriter(TableWriter):
    """Writes CSV or TSV in which no text can become a formula."""

    def __init__(self, file: BinaryIO, columns: Mapping[str, type | None], separator: str) -> None:
        super().__init__(file, columns)
        self._separator = separator
        self._write([[name] for name in columns])

    def _write(self, columns: list[Any]) -> None:
        lines = map(self._separator.join, zip(*map(_fields, columns), strict=True))
        self._file.write(("\n".join(lines) + "\n").encode())


def _fields(column: Any) -> Iterable[str]:
    if isinstance(column, np.ndarray):
        return map(str if column.dtype.kind in "biuf" else csv_field, column.tolist())
    return map(csv_field, column)


def csv_field(value: Any) -> str:
    """Return a value as a field of a CSV or TSV file."""
    if type(value) is not str and (value is None or _is_plain_number(value)):
        return "" if value is None else str(value)
    text = str(value)
    if text.isalnum():
        return text
    if "\0" in text:
        raise InputError(f"a text file cannot hold the name {text!r}")
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _is_plain_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and not isinstance(value, Fraction)


class ParquetWriter(TableWriter):
    """Writes Parquet. A column of no stated type takes the type of its first batch."""

    _writer: Any = None

    def _write(self, columns: list[Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        named = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
        stated = [named.get(kind) for kind in self._columns.values()]  # type: ignore[arg-type]
        kinds = stated if self._writer is None else self._writer.schema.types
        batch = pa.table(list(map(_arrow_column, columns, kinds)), list(self._columns))
        if self._writer is None:
            self._writer = pq.ParquetWriter(self._file, batch.schema)
        self._writer.write_table(batch)

    def close(self) -> None:
        """Write the footer."""
        if self._writer is None:
            self._write([[] for _ in self._columns])
        self._writer.close()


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
                raise InputError(
                    f"a Parquet column of {kind} cannot hold a value ({error})"
                ) from None
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def table_ending(path: str | os.PathLike[str]) -> str:
    """Return the ending that tells a table's format, or refuse one that we cannot write."""
    if (ending := ending_of(path)) != ".parquet" and ending not in _SEPARATORS:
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
    ending = table_ending(path)
    with created(path) as file:
        parquet = ending == ".parquet"
        writer = (
            ParquetWriter(file, types) if parquet else TextWriter(file, types, _SEPARATORS[ending])
        )
        try:
            yield writer
        finally:
            writer.close()
