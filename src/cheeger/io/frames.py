"""Tables with typed columns: Parquet files, and pandas, Polars and Arrow data frames."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import as_floats
from cheeger.core.errors import InputError
from cheeger.core.types import Floats, Integers
from cheeger.io.columns import Column, Table
from cheeger.io.limits import check_size, check_swelling
from cheeger.io.text.names import Names
from cheeger.io.text.numbers import IGNORE_WEIGHTS, exact_number, not_a_number

PARQUET_MAGIC = b"PAR1"


class FrameTable(Table):
    """A table of pandas series or Arrow arrays, which `fetch` gives by position.

    With `as_text`, names are given as text, as they are from every file.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[Any],
        length: int,
        fetch: Callable[[int], Any],
        as_text: bool = False,
    ) -> None:
        self.name, self.notices = name, []
        self.has_header = list(columns) != list(range(len(columns)))
        self.columns = tuple(map(str, columns if self.has_header else range(1, len(columns) + 1)))
        self._length, self._fetch, self._as_text = length, cache(fetch), as_text

    def __len__(self) -> int:
        return self._length

    def line(self, row: int) -> int:  # noqa: D102
        return row + 1

    def where(self, row: int) -> str:  # noqa: D102
        return f"{self.name}, row {row + 1}"

    def text(self, column: Column, limit: int | None = None) -> list[str]:  # noqa: D102
        cells = self._fetch(self.index(column))
        values, codes = _factored(getattr(cells, "iloc", cells)[:limit])
        return list(map([*map(str, values), ""].__getitem__, codes.tolist()))

    def matrix(self, columns: Sequence[Column], empty: float | None = None) -> Floats:  # noqa: D102
        matrix = np.empty((len(columns), len(self)))
        for row, column in zip(matrix, columns, strict=True):
            row[:] = self._finite(self.index(column), empty, "")
        return np.ascontiguousarray(matrix.T)

    def weights(self, column: Column) -> NDArray[Any]:  # noqa: D102
        return self._finite(self.index(column), None, IGNORE_WEIGHTS)

    def names(self, columns: Sequence[Column]) -> Names:  # noqa: D102
        known: dict[Any, int] = {}
        codes = np.empty((len(self), len(columns)), np.int32)
        for at, position in enumerate(map(self.index, columns)):
            values, own = _factored(self._fetch(position))
            if (missing := own < 0).any():
                cell = self.where_cell(int(missing.argmax()), position)
                raise InputError(f"{cell}: a name is missing")
            labels = map(str, values) if self._as_text else values
            codes[:, at] = np.array([known.setdefault(name, len(known)) for name in labels])[own]
        first = np.full(len(known), codes.size)
        np.minimum.at(first, codes.ravel(), np.arange(codes.size))
        used = first.argsort()[: np.count_nonzero(first < codes.size)]
        renumbered = np.empty(len(known), np.int32)
        renumbered[used] = np.arange(len(used))
        return Names(list(map(list(known).__getitem__, used.tolist())), renumbered[codes.ravel()])

    def _finite(self, position: int, empty: float | None, hint: str) -> NDArray[Any]:
        cells = self._fetch(position)
        if _is_numeric(cells) and np.isfinite(numbers := np.asarray(cells)).all():
            return numbers
        values, codes = _factored(cells)
        parsed = [exact_number(str(v)) if not isinstance(v, bool) else v for v in values]
        choices = np.array([*parsed, empty], object)
        valid = np.array([not isinstance(v, str) for v in parsed] + [empty is not None])[codes]
        if not valid.all():
            row = int(valid.argmin())
            wrong = not_a_number(choices[codes[row]])
            raise InputError(f"{self.where_cell(row, position)}: {wrong}{hint}")
        floats = as_floats(choices)
        return (choices if int in set(map(type, parsed)) else floats)[codes]


def _is_numeric(cells: Any) -> bool:
    if hasattr(cells, "iloc"):
        return isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf"
    import pyarrow as pa

    numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    return numeric and not cells.null_count


def _factored(cells: Any) -> tuple[list[Any], Integers]:
    """Return a column's distinct values, and the position of each cell's: -1 if it is empty."""
    try:
        if hasattr(cells, "iloc"):
            codes, distinct = cells.factorize()
            return distinct.tolist(), codes
        encoded = cells.dictionary_encode().unify_dictionaries().combine_chunks()
        values = encoded.dictionary.to_pylist()
    except (TypeError, ValueError, NotImplementedError, OverflowError) as error:
        raise InputError(f"a column holds neither names nor numbers ({error})") from None
    codes = np.asarray(encoded.indices.cast("int64").fill_null(-1))
    absent = np.array([value is None or value != value for value in values] + [True])
    return values, np.where(absent[codes], -1, codes)


def frame_table(frame: Any) -> FrameTable:
    """View a pandas, Polars or Arrow data frame as a table."""
    if hasattr(frame, "iloc"):
        return FrameTable("the data frame", frame.columns, len(frame), lambda at: frame.iloc[:, at])
    import pyarrow as pa

    table = pa.table(frame.to_arrow() if hasattr(frame, "to_arrow") else frame)
    return FrameTable("the data frame", table.column_names, len(table), table.column)


def parquet_table(content: bytearray, name: str) -> FrameTable:
    """Read a Parquet file, keeping each repeated string once."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        meta, names = file.metadata, file.schema_arrow.names
        # Arrow aborts the process if asked for a damaged column's own metadata.
        groups = [meta.row_group(group) for group in range(meta.num_row_groups)]
        size = sum(
            max(4 * len(names) * group.num_rows, group.total_byte_size, 0) for group in groups
        )
        check_swelling(len(content), size)
        check_size(size)
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=file.schema.names).read()
        table.validate(full=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"the Parquet file is cut short or damaged ({error})") from None
    kept = [at for at, column in enumerate(names) if not column.startswith("__index_level_")]
    table = table.select(kept)
    return FrameTable(name, table.column_names, len(table), table.column, as_text=True)
