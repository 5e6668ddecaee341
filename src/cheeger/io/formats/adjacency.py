"""Adjacency matrices in text, with or without names for the rows and columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.types import Floats, Integers
from cheeger.io.edges import Edges
from cheeger.io.formats.edgelist import edge_table
from cheeger.io.messages import excerpt
from cheeger.io.options import Options
from cheeger.io.roles import directed_ends, is_number, weight_position
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.layout import Sample, sample_of
from cheeger.io.text.separators import separator_name
from cheeger.io.text.table import TextTable

_WIDEST_EDGE_LIST = 4  # without a header: two ends, a weight and a time
_CHOOSE = "choose with --format edgelist or --format matrix (format=)"


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an adjacency matrix."""
    yield matrix_edges(edge_table(source, replace(options, source=None, target=None)))


def holds_matrix(table: TextTable) -> bool:
    """Say whether a table is an adjacency matrix, sound or not, and so no list of edges."""
    sample, width = sample_of(table.rows), len(table.columns)
    if not sample:
        return False
    if table.has_header:
        ends = directed_ends(table.columns)
        if _name_column(list(table.columns), sample) is not None and 0 not in (ends or ()):
            return True
        edgy = ends or weight_position(table.columns) is not None
        if edgy or len(table) != width or width < 3 or not _are_numbers(sample):
            return False
        return width > _WIDEST_EDGE_LIST or not table.matrix(range(width), 0).diagonal().any()
    if _has_corner(table):
        return True
    if len(table) == width and _are_numbers(sample):
        return is_matrix(table.matrix(range(width), empty=0))
    entries = [row[1:] for row in sample]
    binary = width > 3 and {field for row in entries for field in row} <= {"0", "1"}
    if (width > _WIDEST_EDGE_LIST or binary) and _are_numbers(entries):
        raise InputError(
            f"{len(table):,} rows of up to {width:,} numbers may be a list of edges, or a matrix "
            f"or METIS graph that is cut short; {_CHOOSE}"
        )
    return False


def is_matrix(square: Floats) -> bool:
    """Say whether a square of numbers without names is a matrix. A small one may be a few edges."""
    n, binary = len(square), bool(np.isin(square, (0, 1)).all())
    symmetric, hollow = bool((square == square.T).all()), not square.diagonal().any()
    if n == 3 and ((symmetric and hollow) or (binary and not square[:, 2].all())):
        raise InputError(f"3 rows of 3 numbers may be a list of edges or a matrix; {_CHOOSE}")
    return n > _WIDEST_EDGE_LIST or (n == _WIDEST_EDGE_LIST and (symmetric or hollow or binary))


def matrix_edges(table: TextTable) -> Edges:
    """Return the entries of a table that are not zero or empty."""
    if not len(table):
        raise InputError("the matrix has no rows")
    table, name_column = _with_names(table)
    table.require_even()
    n, columns = len(table), [at for at in range(len(table.columns)) if at != name_column]
    if len(columns) != n:
        raise InputError(
            f"an adjacency matrix is square, and this has {n:,} rows and {len(columns):,} columns"
        )
    labels = None if name_column is None else table.text(name_column)
    heads = [table.columns[at] for at in columns] if table.has_header else None
    labels = labels or heads
    if labels is not None and len(set(labels) - {""}) < n:
        raise InputError("the names of the matrix's vertices repeat, or one is missing")
    cells, where = table.cells(columns)
    values = numbers.weights(cells, table.mark_of(cells), empty=0, where=where)
    entries = np.flatnonzero(values)
    sources, targets = np.divmod(entries, n)
    if labels is None:
        edges = Edges.numbered(n, 0, sources, targets)
    else:
        edges = Edges(labels, sources, _matched(heads or labels, labels)[targets])
    edges.weights, edges.matrix, edges.notices = values[entries], True, table.notices
    edges.locate = lambda at: where(int(entries[at]))
    edges.details.update(format="matrix", separator=separator_name(table.separator))
    return edges


def _are_numbers(rows: Sample) -> bool:
    """Say whether nearly all the fields are numbers. The others are faults to report."""
    fields = [field for row in rows for field in row if field]
    return 10 * sum(map(is_number, fields)) >= 9 * len(fields)


def _name_column(header: list[str], sample: Sample) -> int | None:
    """Return the first or last column, if it repeats the header beside mostly numbers."""
    heads, width = set(map(str.casefold, header)), max(map(len, [header, *sample]))
    for column in (0, width - 1):
        names = {row[column].casefold() for row in sample if column < len(row)} - {""}
        others = [field for row in sample for at, field in enumerate(row) if at != column and field]
        mostly_numbers = 3 * sum(map(is_number, others)) >= 2 * len(others)
        if width > 2 and 2 * len(names & heads) > max(2, len(sample)) and mostly_numbers:
            return column
    return None


def _has_corner(table: TextTable) -> bool:
    """Say whether a first row such as ``id,1,2,3`` is the header of a matrix."""
    top, *below = sample_of(table.rows)
    wide = len(top) > 3 and len(set(top)) == len(top) and not is_number(top[0])
    return wide and _are_numbers([top[1:]]) and _name_column(top, below) == 0


def _with_names(table: TextTable) -> tuple[TextTable, int | None]:
    """Return the table with its whole header, and the column that names the rows, if any."""
    if not table.has_header and _has_corner(table):
        table = table.with_header(table.rows.texts(0), table.rows[1:])
    sample, header = sample_of(table.rows), list(table.columns)
    column = _name_column(header, sample) if table.has_header else None
    if column == len(header):
        table = table.with_header([*header, ""], table.rows)
    named_rows = not is_number(sample[0][0] or 0) or not header[0]
    return table, 0 if column is None and named_rows else column


def _matched(heads: list[str], labels: list[str]) -> Integers:
    """Return the row of each column's name: as written, or else in any case."""
    form = str if set(heads) == set(labels) else str.casefold
    rows = {form(label): row for row, label in enumerate(labels)}
    positions = [rows.pop(form(head), None) for head in heads]
    if None in positions:
        raise InputError(
            f"no row of the matrix has the name {excerpt(heads[positions.index(None)])}"
        )
    return np.array(positions)
