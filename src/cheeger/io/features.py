"""Tables of features: telling one from a graph, and choosing its columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import printable
from cheeger.core.types import Floats
from cheeger.io import anndata
from cheeger.io.columns import Table
from cheeger.io.formats.adjacency import name_column
from cheeger.io.frames import FrameTable
from cheeger.io.roles import directed_ends, numbered_ends, plain_name, weight_position

_ID_NAMES = ("", "id", "name", "index", "unnamed0", "sample", "sampleid")
_CLASS_NAMES = ("label", "class", "target", "cluster")
_LEAST_SUMMED = 12


class Features(NamedTuple):
    """The rows of a table: their numbers, the heading and text of their ids, and what is known.

    `truth` holds classes, with ``""`` for none; or else values, with NaN for none.
    """

    matrix: Any
    heading: str
    ids: Sequence[str | int]
    truth: list[Any] | None
    notices: list[str]


def holds_graph(table: Table) -> bool:
    """Say whether a table is a list of edges or an adjacency matrix, and no table of features."""
    width = len(table.columns)
    if width < 2:
        return False
    if directed_ends(table.columns) or _is_adjacency(table):
        return True
    if ends := numbered_ends(table.columns):  # V1, V2, V3 and so on are features, if numbers
        second = plain_name(table.columns[ends[1]])
        pair = table.find(second[:-1] + chr(ord(second[-1]) + 1)) is None
        if not any(map(table.is_numeric, ends)) or (pair and table.is_whole(*ends)):
            return True
    texts, whole = not any(map(table.is_numeric, (0, 1))), table.is_whole(0, 1)
    if table.has_header:
        weighted = width == 3 and weight_position(table.columns) == 2
        plain = plain_name(table.columns[0]) not in _ID_NAMES
        return plain and ((texts and width == 2) or ((texts or whole) and weighted))
    if whole and width == 4:
        raise InputError(f"{table.name} could hold edges or features; give --graph or --features")
    return texts or (whole and width <= 3)


def _is_adjacency(table: Table) -> bool:
    first = len(table.columns) - len(table)  # 1 if the rows are named
    if first not in (0, 1) or len(table) < 2:
        return False
    try:
        matrix = table.matrix(range(first, len(table.columns)), empty=0)
    except InputError:
        matrix = None
    symmetric = matrix is not None and np.allclose(matrix, matrix.T, atol=0)
    return symmetric or (first == 1 and name_column(table) is not None)


def features_of(
    table: Table | Any,
    identifier: str | None,
    truth: str | None,
    ignored: Sequence[str],
    numeric: bool = False,
) -> Features:
    """Take as features all the columns that have no other role. An AnnData's may be sparse.

    The column `truth` holds values if it is `numeric`, and otherwise classes.
    """
    if not isinstance(table, Table):
        if ignored:
            raise InputError("--ignore needs a table; an AnnData's features are taken whole")
        matrix, notice = anndata.features(table)
        names = list(table.obs_names) if identifier is None else _annotation(table, identifier)
        given = None if truth is None else _annotation(table, truth, numeric)
        return Features(matrix, identifier or "id", names, given, [notice])
    notices = list(table.notices)
    known = None if truth is None else table.index(truth)
    others = {known, *map(table.index, ignored)}
    named = {at: plain_name(name) for at, name in enumerate(table.columns) if at not in others}
    if identifier is not None:
        ids: int | None = table.index(identifier)
    elif (ids := next((at for at in named if named[at] in _ID_NAMES), None)) is not None:
        notices.append(f"Took column {table.heading(ids)} as the ids.")
    classes = [
        at for at in named if named[at] in _CLASS_NAMES and at != ids and table.is_numeric(at)
    ]
    notices += [
        f"Left column {table.heading(at)} out of the features; see --truth." for at in classes
    ]
    columns = [at for at in named if at != ids and at not in classes]
    if not columns:
        raise InputError(f"{table.name} has no column of features left")
    try:
        matrix = table.matrix(columns)
    except InputError as error:
        if all(map(table.is_numeric, columns)):
            raise
        raise InputError(f"{error}; name a text column in --id, --truth or --ignore") from None
    if _ends_in_totals(matrix):
        matrix = matrix[:-1]
        notices.append(f"Left out {table.where(len(matrix))}, which sums the rows above it.")
    return Features(
        matrix,
        "row" if ids is None or not table.has_header else table.columns[ids] or "id",
        range(1, len(matrix) + 1) if ids is None else table.text(ids, len(matrix)),
        None if known is None else _cells(table, known, numeric)[: len(matrix)],
        notices,
    )


def _cells(table: Table, column: int, numeric: bool) -> list[Any]:
    return table.matrix([column], np.nan)[:, 0].tolist() if numeric else table.text(column)


def _annotation(data: Any, name: str, numeric: bool = False) -> list[Any]:
    if name not in data.obs:
        known = ", ".join(map(printable, data.obs.columns)) or "none"
        raise InputError(f"the AnnData has no column {name!r} in .obs, which has {known}")
    obs = FrameTable("the AnnData's .obs", [name], len(data.obs), lambda _: data.obs[name])
    return _cells(obs, 0, numeric)


def _ends_in_totals(matrix: Floats) -> bool:
    """Say whether the last row sums the others, in more cells than chance could explain."""
    rows, last = matrix[:-1], matrix[-1]
    telling = np.count_nonzero(rows[:, last != 0]) >= _LEAST_SUMMED
    return bool(telling and np.allclose(rows.sum(axis=0), last, 1e-9, 1e-9 * np.abs(last).max()))
