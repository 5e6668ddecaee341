"""Tables with typed columns: Parquet files, and pandas, Polars and Arrow data frames."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import as_floats
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.types import Integers
from cheeger.io.columns import Column, Table
from cheeger.io.formats.adjacency import matrix_edges
from cheeger.io.formats.table import any_edges
from cheeger.io.limits import check_size, check_swelling
from cheeger.io.options import Options
from cheeger.io.roles import cell_text
from cheeger.io.text.names import Names
from cheeger.io.text.numbers import exact_number, not_a_number

PARQUET_MAGIC = b"PAR1"


class FrameTable(Table):
    """A table of pandas series or Arrow arrays, which `fetch` gives by position."""

    def __init__(
        self, name: str, columns: Sequence[Any], length: int, fetch: Callable[[int], Any]
    ) -> None:
        self.name, self.notices, self.details, self.names_are_text = name, [], {}, False
        self.has_header = list(columns) != list(range(len(columns)))
        self.columns = tuple(map(str, columns if self.has_header else range(1, len(columns) + 1)))
        self._length, self._fetch = length, cache(fetch)

    def __len__(self) -> int:
        return self._length

    def where(self, row: int) -> str:  # noqa: D102
        return f"{self.name}, row {row + 1}"

    def text(self, column: Column, limit: int | None = None) -> list[str]:  # noqa: D102
        cells = self._fetch(self.index(column))
        values, codes = _factored(getattr(cells, "iloc", cells)[:limit])
        return list(map([*map(cell_text, values), ""].__getitem__, codes.tolist()))

    def numbers(  # noqa: D102
        self, columns: Sequence[Column], empty: float | None = None, hint: str = ""
    ) -> NDArray[Any]:
        return np.array([self._finite(self.index(at), empty, hint) for at in columns]).T

    def names(self, columns: Sequence[Column]) -> Names:  # noqa: D102
        known: dict[Any, int] = {}
        codes = np.empty((len(self), len(columns)), np.int32)
        for at, position in enumerate(map(self.index, columns)):
            values, own = _factored(self._fetch(position))
            if (missing := own < 0).any():
                cell = self.locator([position])(int(missing.argmax()))
                raise InputError(f"{cell}: a name is missing")
            labels = map(cell_text, values) if self.names_are_text else values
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
        parsed = [v if _is_exact(v) else exact_number(str(v)) for v in values]
        choices = np.array([*parsed, empty], object)
        valid = np.array([not isinstance(v, str) for v in parsed] + [empty is not None])[codes]
        if not valid.all():
            row = int(valid.argmin())
            wrong = not_a_number(choices[codes[row]])
            raise InputError(f"{self.locator([position])(row)}: {wrong}{hint}")
        return (choices if any(map(_is_exact, parsed)) else as_floats(choices))[codes]


def _is_exact(value: Any) -> bool:
    return isinstance(value, Rational)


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


def frame_graph(frame: Any, options: Options) -> Graph:
    """Return the graph of a data frame that is a list of edges or an adjacency matrix."""
    if not hasattr(frame, "iloc"):
        return any_edges(_arrow_table(frame), options).graph(options)
    index, heads = frame.index, list(frame.columns)
    square = len(index) == len(heads) > 0 and set(map(cell_text, index)) == set(
        map(cell_text, heads)
    )
    numbered = heads == list(range(len(heads)))
    if square and not numbered:
        table = _with_index(frame, [index.to_flat_index()], [""])
        return matrix_edges(table).graph(options)
    if not numbered and (any(index.names) or index.dtype.kind not in "iu"):
        levels = map(index.get_level_values, range(index.nlevels))
        table = _with_index(frame, list(levels), [level or "" for level in index.names])
    else:  # the index only counts the rows
        frame = frame.sort_index() if square else frame
        table = FrameTable("the data frame", heads, len(frame), lambda at: frame.iloc[:, at])
    return any_edges(table, options).graph(options)


def frame_table(frame: Any) -> FrameTable:
    """View any data frame as a table. An index of pairs comes first."""
    if not hasattr(frame, "iloc"):
        return _arrow_table(frame)
    levels = range(frame.index.nlevels if frame.index.nlevels > 1 else 0)
    names = [frame.index.names[level] or "" for level in levels]
    return _with_index(frame, list(map(frame.index.get_level_values, levels)), names)


def _with_index(frame: Any, levels: list[Any], names: list[Any]) -> FrameTable:
    """View a pandas data frame as a table that starts with the levels of its index."""
    cells = [*(level.to_series() for level in levels), *(column for _, column in frame.items())]
    columns = [*names, *map(cell_text, frame.columns)]
    return FrameTable("the data frame", columns, len(frame), cells.__getitem__)


def _arrow_table(frame: Any) -> FrameTable:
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
        for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
            # pandas stores an index that only counts as its range, and no column.
            if isinstance(index, dict) and (index["name"] or index["start"]):
                counting = range(index["start"], index["stop"], index["step"])[: len(table)]
                table = table.append_column(str(index["name"] or ""), pa.array(counting))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"the Parquet file is cut short or damaged ({error})") from None
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    found = FrameTable(name, names, len(table), table.column)
    found.names_are_text = True
    return found
