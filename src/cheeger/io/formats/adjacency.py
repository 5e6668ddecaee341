"""Adjacency matrices in tables, with or without names for the rows and columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import excerpt
from cheeger.io.columns import Table
from cheeger.io.edges import Edges
from cheeger.io.formats.edgelist import edge_table
from cheeger.io.options import Options
from cheeger.io.roles import CHECKS, directed_ends, weight_position
from cheeger.io.source import Source

_WIDEST_EDGE_LIST = 4  # without a header: two ends, a weight and a time
_SAMPLE = 12  # rows or columns: more would tell little more, and wide tables have thousands
_CHOOSE = "choose with --format edgelist or --format matrix (format=)"


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an adjacency matrix."""
    yield matrix_edges(edge_table(source, replace(options, source=None, target=None)))


def holds_matrix(table: Table) -> bool:
    """Say whether a table is an adjacency matrix, sound or not, and so no list of edges."""
    width = len(table.columns)
    if width < 3 or not len(table):
        return False
    if table.has_header:
        ends = directed_ends(table.columns)
        if 0 not in (ends or ()) and name_column(table) is not None:
            return True
        if ends or weight_position(table.columns) is not None:
            return False
    if len(table) == width and _has_numbers(table, range(width)):
        if width > _WIDEST_EDGE_LIST:
            return True
        try:
            square = table.matrix(range(width), empty=0)
        except InputError:
            return False
        hollow, symmetric = not square.diagonal().any(), bool((square == square.T).all())
        if table.has_header:
            return hollow
        binary = bool(np.isin(square, (0, 1)).all())
        if width == 3 and ((symmetric and hollow) or (binary and not square[:, 2].all())):
            raise InputError(f"3 rows of 3 numbers may be a list of edges or a matrix; {_CHOOSE}")
        return width > 3 and (symmetric or hollow or binary)
    if not table.has_header and width > 3 and _has_numbers(table, range(1, width)):
        entries = {cell for at in (1, 2, 3) for cell in table.text(at, _SAMPLE**2)}
        if width > _WIDEST_EDGE_LIST or entries <= {"0", "1", ""}:
            raise InputError(
                f"{len(table):,} rows of up to {width:,} numbers may be a list of edges, or a "
                f"matrix or METIS graph that is cut short; {_CHOOSE}{CHECKS}"
            )
    return False


def name_column(table: Table) -> int | None:
    """Return the first or last column, if it mostly repeats the header, beside numbers."""
    heads, width = set(map(str.casefold, table.columns)), len(table.columns)
    for column, others in ((0, range(1, width)), (width - 1, range(width - 1))):
        names = set(map(str.casefold, table.text(column, _SAMPLE))) - {""}
        repeats = table.has_header and 2 * len(names & heads) > max(2, min(_SAMPLE, len(table)))
        if repeats and _has_numbers(table, others, 2 / 3):
            return column
    return None


def matrix_edges(table: Table) -> Edges:
    """Return the entries of a table that are not zero or empty."""
    if not len(table):
        raise InputError("the matrix has no rows")
    table.require_even()
    if (named := name_column(table)) is None and not (
        table.columns[0] and _has_numbers(table, range(1))
    ):
        named = 0
    n, columns = len(table), [at for at in range(len(table.columns)) if at != named]
    if len(columns) != n:
        raise InputError(
            f"an adjacency matrix is square, and this has {n:,} rows and {len(columns):,} columns"
            + CHECKS
        )
    heads = [table.columns[at] for at in columns]
    labels = heads if named is None else table.names([named]).labels
    if len(set(labels) - {""}) < n:
        raise InputError("the names of the matrix's vertices repeat, or one is missing")
    values, where = table.numbers(columns, empty=0).ravel(), table.locator(columns)
    entries = np.flatnonzero(values)
    sources, targets = np.divmod(entries, n)
    if table.has_header:
        edges = Edges(labels, sources, _rows_of(heads, list(map(str, labels)))[targets])
    elif named is None and table.names_are_text:
        edges = Edges.numbered(n, 0, sources, targets)
    else:
        edges = Edges(range(n) if named is None else labels, sources, targets)
    edges.weights, edges.matrix, edges.notices = values[entries], True, table.notices
    edges.locate = lambda at: where(int(entries[at]))
    edges.details.update(table.details, format="matrix")
    return edges


def _has_numbers(table: Table, columns: range, share: float = 1) -> bool:
    """Say whether columns are empty or mostly numbers. Their other cells are faults to report."""
    found = [table.is_numeric(at) or not any(table.text(at)) for at in columns[:_SAMPLE]]
    return sum(found) >= share * len(found)


def _rows_of(heads: list[str], labels: list[str]) -> np.ndarray:
    """Return the row of each column's name: as written, or else in any case."""
    form = str if set(heads) == set(labels) else str.casefold
    rows = {form(label): row for row, label in enumerate(labels)}
    positions = [rows.pop(form(head), None) for head in heads]
    if None in positions:
        raise InputError(
            f"no row of the matrix has the name {excerpt(heads[positions.index(None)])}"
        )
    return np.array(positions)
