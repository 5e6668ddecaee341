"""Check matrices as arrays, rows of 0s and 1s, Matrix Market files and alists."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.checks import CheckGraph, CheckRows
from cheeger.core.errors import InputError
from cheeger.core.text import counted, excerpt
from cheeger.io.limits import check_vertices
from cheeger.io.options import Options
from cheeger.io.roles import is_number
from cheeger.io.source import Source, ending_of

_FORMATS = ("matrix", "mtx", "alist", "npz")
_SEPARATORS = {"txt": " ", "matrix": " ", "csv": ",", "tsv": "\t"}
_ALIST_START = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*?[\r\n]\s*\d+[ \t]+\d+\s*?[\r\n]\s*([\d \t]*)")


class Entries(NamedTuple):
    """The entries of a matrix that may not be 0, and how to `locate` one for a message."""

    shape: tuple[int, ...]
    rows: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]
    locate: Callable[[int], str] | None = None
    notices: Sequence[str] = ()

    def graph(self, name: str = "") -> CheckGraph:
        """Return the matrix, or name its first entry that is not 0 or 1."""
        (m, n), ones = self.shape, self.values == 1
        check_vertices(max(m, n))
        if (wrong := ~ones & (self.values != 0)).any():
            at = int(wrong.argmax())
            value = excerpt(f"{self.values[at]}".removesuffix(".0"))
            raise InputError(f"{self._where(at)}: a check matrix holds 0s and 1s, not {value}")
        codes = self.rows[ones].astype(np.int64) * n + self.columns[ones]
        codes, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
        if (counts > 1).any():
            at = int(np.flatnonzero(ones)[firsts[counts.argmax()]])
            raise InputError(f"{self._where(at)}: this entry is given again, so it is not 0 or 1")
        rows, columns = np.divmod(codes, max(n, 1))
        checks = CheckRows.of(np.bincount(rows, minlength=m), columns)
        return CheckGraph.of(n, checks, tuple(self.notices), name)

    def _where(self, at: int) -> str:
        return self.locate(at) if self.locate else f"entry ({self.rows[at]}, {self.columns[at]})"


def dense_entries(array: NDArray[Any]) -> Entries:
    """Return the entries of a NumPy array."""
    _require_two_axes(array.shape)
    if array.dtype.kind not in "biufcO":
        raise InputError(f"a check matrix holds the numbers 0 and 1, not {array.dtype}")
    try:
        rows, columns = np.nonzero(array != 0)
    except (TypeError, ValueError):  # pandas' NA, or an array as an entry
        raise InputError("an entry of the check matrix is missing, or is no number") from None
    return Entries(array.shape, rows, columns, array[rows, columns])


def sparse_entries(matrix: Any) -> Entries:
    """Return the entries of a SciPy array. Those for one place add, as SciPy means them."""
    _require_two_axes(matrix.shape)
    listed = matrix.tocoo(copy=True)
    listed.sum_duplicates()
    return Entries(matrix.shape, listed.row, listed.col, listed.data)


def read_entries(source: Source, options: Options) -> Entries:
    """Read a file in the format that is named, or else that its start or its ending shows."""
    from cheeger.io.formats import npz
    from cheeger.io.registry import find_format

    if not source.look_ahead().strip():
        raise InputError("the file is empty")
    if (format := options.format) is None:
        format = "alist" if _is_alist(source) else find_format(source).name
    elif format not in (*_FORMATS, "csv", "tsv", "excel"):
        raise InputError(f"a check matrix's format is one of {', '.join(_FORMATS)}, not {format!r}")
    if format == "npz":
        return sparse_entries(npz.load_matrix(source))
    return {"alist": _alist, "mtx": _matrix_market}.get(format, _table)(source, options)


def _require_two_axes(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"a check matrix has rows and columns, and this has shape {shape}")


def _table(source: Source, options: Options) -> Entries:
    """Read one row a line, whose digits may stand apart or together."""
    from cheeger.io.text.table import text_table

    table = text_table(source, options, lambda row, below: False)
    if not len(table):
        raise InputError("the matrix has no rows")
    if table.has_header and not options.header and any(map(is_number, table.columns)):
        raise InputError("the first row holds more than 0s and 1s; if it is a header, say --header")
    if table.has_header:
        table.notices.append("Skipped the header: the columns are numbered from 0.")
    texts = table.text(0) if len(table.columns) == 1 else []
    packed = bool(texts) and all(text.isascii() and text.isdigit() for text in texts)
    widths = np.array(list(map(len, texts))) if packed else table.rows.widths
    if (uneven := widths != (n := int(widths[0]))).any():
        row = int(uneven.argmax())
        entries = counted(int(widths[row]), "entry", "entries")
        raise InputError(f"{table.where(row)}: this row has {entries}, and the first has {n:,}")
    if packed:
        matrix = (np.frombuffer("".join(texts).encode(), np.uint8) - ord("0")).reshape(-1, n)
    else:
        matrix = table.numbers(range(len(table.columns)))
    found = dense_entries(matrix)
    return found._replace(
        locate=lambda at: f"{table.where(found.rows[at])}, entry {found.columns[at] + 1}",
        notices=table.notices,
    )


def _matrix_market(source: Source, options: Options) -> Entries:
    from cheeger.io.formats import mtx

    edges, shape = mtx.read_entries(source, options, square=False)
    rows, columns = np.asarray(edges.sources), np.asarray(edges.targets)
    values = np.ones(len(rows)) if edges.weights is None else edges.weights
    listed = np.arange(len(rows))
    if edges.directed is False:  # one triangle stands for both
        mirrored = np.flatnonzero(rows != columns)
        rows, columns = np.append(rows, columns[mirrored]), np.append(columns, rows[mirrored])
        listed = np.append(listed, mirrored)
    where = edges.locate or str
    return Entries(shape, rows, columns, values[listed], lambda at: where(listed[at]))


def _is_alist(source: Source) -> bool:
    """Say whether two lines of two numbers are followed by a weight for each column."""
    start = _ALIST_START.match(source.head)
    sized = start is not None and start[1] == b"%d" % len(start[3].split()) != b"0"
    return sized or source.ending == ".alist"


def _alist(source: Source, options: Options) -> Entries:
    """Read MacKay's format, which lists each 1 by column and again by row. Zeros are padding."""
    from cheeger.io.text import numbers
    from cheeger.io.text.cells import Document
    from cheeger.io.text.rows import split

    lines = split(Document(source.read(), source.name))
    cells = lines.without(lines.starting_with(b"#%")).flattened()[0]
    if len(cells) < 4 or not (sizes := numbers.counts(cells[:2].texts())):
        raise InputError("an alist starts with its numbers of columns and of rows")
    n, m = sizes
    weights = numbers.counts(cells[4 : 4 + min(n + m, len(cells))].texts())
    if weights is None or len(weights) != n + m:
        raise InputError(f"expected the weights of {n:,} columns and then of {m:,} rows")
    cells = cells[4 + n + m :]
    cells, ones = cells[numbers.floats(cells) != 0], sum(weights[:n])
    if not len(cells) == 2 * ones == 2 * sum(weights[n:]):
        raise InputError(
            f"the weights declare {sum(weights):,} places of 1s, half by column and half by row, "
            f"and {len(cells):,} are listed"
        )
    rows, columns = numbers.vertex_numbers(cells[:ones], m), np.arange(n).repeat(weights[:n])
    again = np.arange(m).repeat(weights[n:]) * n + numbers.vertex_numbers(cells[ones:], n)
    codes = rows.astype(np.int64) * n + columns
    if not (matched := np.isin(codes, again)).all():
        where = cells.where(int(matched.argmin()))
        raise InputError(f"{where}: this column lists a row that does not list it")
    return Entries((m, n), rows, columns, np.ones(ones), cells.where)


def written_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Return the format that is named, or else the path's, or refuse one that we cannot write."""
    chosen = format or ending_of(path).lstrip(".") or "txt"
    if chosen not in (*_SEPARATORS, "mtx", "alist"):
        known = "txt, csv, tsv, mtx or alist"
        raise InputError(f"cannot write {path}: a check matrix is written as {known}")
    return chosen


def written_lines(graph: CheckGraph, format: str) -> Iterator[str]:
    """Yield the lines of a file that holds the matrix."""
    (indptr, indices), m, n = graph.rows, graph.rows.n_rows, graph.n_vertices
    rows = [indices[start:end] for start, end in pairwise(indptr)]
    if format == "mtx":
        yield from ("%%MatrixMarket matrix coordinate pattern general", f"{m} {n} {len(indices)}")
        yield from (f"{r + 1} {column + 1}" for r, row in enumerate(rows) for column in row)
    elif format == "alist":
        starts, holding = graph.rows.transposed(n)
        halves = [holding[start:end] for start, end in pairwise(starts)], rows
        widest = [max(map(len, half), default=0) for half in halves]
        yield from (f"{n} {m}", f"{widest[0]} {widest[1]}")
        yield from (" ".join(str(len(ones)) for ones in half) for half in halves)
        for half, width in zip(halves, widest, strict=True):
            yield from (
                " ".join(map(str, np.pad(ones + 1, (0, width - len(ones))))) for ones in half
            )
    else:
        for row in rows:
            yield _SEPARATORS[format].join(map(str, np.bincount(row, minlength=n).tolist()))
