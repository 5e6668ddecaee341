"""Adjacency matrices in text, with or without names for the rows and columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.types import Floats
from cheeger.io.edges import Edges
from cheeger.io.formats.edgelist import edge_table
from cheeger.io.messages import excerpt
from cheeger.io.options import Options
from cheeger.io.roles import is_number
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.layout import sample_of
from cheeger.io.text.separators import separator_name
from cheeger.io.text.table import TextTable

_WIDEST_EDGE_LIST = 4  # without a header: two ends, a weight and a time
_CHOOSE = "choose with --format edgelist or --format matrix (format=)"


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an adjacency matrix."""
    table = edge_table(source, replace(options, source=None, target=None))
    yield matrix_edges(table)


def holds_matrix(table: TextTable) -> bool:
    """Say whether a table is an adjacency matrix, whole or not, and so no list of edges."""
    sample, width = sample_of(table.layout.body), len(table.columns)
    if not sample or (table.has_header and not table.layout.guessed and len(table) != width - 1):
        return False
    if not table.has_header and len(table) == width and _all_numbers(sample):
        return is_matrix(table.matrix(range(width), empty=0))
    top, names = _top_row(table), [row[0] for row in sample[1:]]
    if len(top) > 2 and names and _all_numbers([row[1:] for row in sample[1:]]):
        labelled = len(set(names)) == len(names) and set(names) <= set(top[1:])
        square = len(table.layout.body) == len(top) and len(set(top)) == len(top)
        if labelled and (table.has_header or (square and not is_number(top[0]) and len(top) > 3)):
            return True
    if table.has_header:
        return len(table) == width > 1 and _all_numbers(sample[1:]) and _is_square(table)
    numeric = _all_numbers([row[1:] for row in sample]) and len(set(map(len, sample))) == 1
    binary = width > 3 and {field for row in sample for field in row[1:]} <= {"0", "1"}
    if numeric and (width > _WIDEST_EDGE_LIST or binary):
        raise InputError(
            f"{len(table):,} rows of {width:,} numbers may be a list of edges or a matrix that is "
            f"not square; {_CHOOSE}"
        )
    return False


def is_matrix(square: Floats) -> bool:
    """Say whether a square of numbers is a matrix. A small one may be a few edges."""
    n, hollow = len(square), not square.diagonal().any()
    symmetric, binary = bool((square == square.T).all()), bool(np.isin(square, (0, 1)).all())
    if n == 3 and ((symmetric and hollow) or (binary and not square[:, 2].all())):
        raise InputError(f"3 rows of 3 numbers may be a list of edges or a matrix; {_CHOOSE}")
    return n > _WIDEST_EDGE_LIST or (n == _WIDEST_EDGE_LIST and (symmetric or hollow or binary))


def matrix_edges(table: TextTable) -> Edges:
    """Return the entries of a table that are not zero or empty."""
    if not len(table):
        raise InputError("the matrix has no rows")
    top = _top_row(table)
    if not table.has_header and not is_number(top[0]) and len(table) == len(top):
        table = TextTable(
            replace(table.layout, rows=table.rows[1:], header=top), table.separator, table.decimal
        )
    table.require_even()
    n, width = len(table), len(table.columns)
    first = table.rows.texts(0)[0]
    named_rows = not is_number(first) or (table.has_header and (width > n or not top[0]))
    if width - named_rows != n:
        raise InputError(
            f"the matrix has {n:,} rows and {width - named_rows:,} columns; it may be cut short"
        )
    labels = table.unguarded(list(table.columns[named_rows:])) if table.has_header else None
    if named_rows and labels is None:
        labels = table.text(0)
    if labels is not None and len(set(labels) - {""}) < n:
        raise InputError("the names of the matrix's vertices repeat, or one is missing")
    cells, where = table.cells(range(named_rows, width))
    values = numbers.weights(cells, table.mark_of(cells), empty=0, where=where)
    entries = np.flatnonzero(values)
    rows, columns = np.divmod(entries, n)
    if named_rows:
        rows = _row_positions(table, labels or [])[rows]
    edges = Edges.numbered(n, 0, rows, columns) if labels is None else Edges(labels, rows, columns)
    edges.weights, edges.matrix, edges.notices = values[entries], True, table.notices
    edges.locate = lambda at: where(int(entries[at]))
    edges.details.update(format="matrix", separator=separator_name(table.separator))
    return edges


def _top_row(table: TextTable) -> list[str]:
    return list(table.columns) if table.has_header else table.rows.texts(0)


def _all_numbers(rows: list[list[str]]) -> bool:
    return all(is_number(field) for row in rows for field in row if field)


def _is_square(table: TextTable) -> bool:
    square = table.matrix(range(len(table)), empty=0)
    return (
        len(table) > _WIDEST_EDGE_LIST or not square.diagonal().any() or (square == square.T).all()
    )


def _row_positions(table: TextTable, labels: list[str]) -> np.ndarray:
    """Match each row to the column of the same name."""
    unmatched = {label: position for position, label in enumerate(labels)}
    positions = np.empty(len(labels), np.intp)
    for row, name in enumerate(table.text(0)):
        if name not in unmatched:
            raise InputError(f"{table.where(row)}: no column is left for the row {excerpt(name)}")
        positions[row] = unmatched.pop(name)
    return positions
