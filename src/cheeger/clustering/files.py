"""Files to cluster: telling a table of features from a graph, and choosing its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import printable
from cheeger.core.types import Floats
from cheeger.io.columns import Table
from cheeger.io.roles import directed_ends, numbered_ends, plain_name, weight_position

_ID_NAMES = ("", "id", "name", "index", "unnamed0", "sample", "sampleid")
_CLASS_NAMES = ("label", "class", "target", "cluster")
_SAMPLE_ROWS = 1000


class Features(NamedTuple):
    """The rows of a table: their numbers, the heading and text of their ids, and their classes."""

    matrix: Floats
    heading: str
    ids: Sequence[str | int]
    truth: list[str] | None
    notices: list[str]


def holds_graph(table: Table) -> bool:
    """Say whether a table is a list of edges or an adjacency matrix, and no table of features."""
    width = len(table.columns)
    if width < 2:
        return False
    if table.has_header and (directed_ends(table.columns) or numbered_ends(table.columns)):
        return True
    if _is_adjacency(table):
        return True
    texts = not (table.is_numeric(0) or table.is_numeric(1))
    whole = all(cell.isdecimal() for end in (0, 1) for cell in table.text(end, _SAMPLE_ROWS))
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
    if first and table.text(0) == list(table.columns[1:]):
        return True
    try:
        matrix = table.matrix(range(first, len(table.columns)), empty=0)
    except InputError:
        return False
    return np.allclose(matrix, matrix.T, atol=0)


def features_of(
    table: Table, identifier: str | None, truth: str | None, ignored: Sequence[str]
) -> Features:
    """Take as features all the columns that have no other role."""
    notices = list(table.notices)
    known = None if truth is None else table.index(truth)
    others = {known, *map(table.index, ignored)}
    named = {at: plain_name(name) for at, name in enumerate(table.columns) if at not in others}
    if identifier is not None:
        ids: int | None = table.index(identifier)
    elif (ids := next((at for at in named if named[at] in _ID_NAMES), None)) is not None:
        notices.append(f"Took column {printable(table.columns[ids] or ids + 1)} as the ids.")
    classes = [
        at for at in named if named[at] in _CLASS_NAMES and at != ids and table.is_numeric(at)
    ]
    notices += [
        f"Left column {printable(table.columns[at])} out of the features; see --truth."
        for at in classes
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
    return Features(
        matrix,
        "row" if ids is None or not table.has_header else table.columns[ids] or "id",
        range(1, len(table) + 1) if ids is None else table.text(ids),
        None if known is None else table.text(known),
        notices,
    )


def classes_of(table: Table, vertices: Sequence[object]) -> list[str]:
    """Return the class that a table of vertices and classes gives each vertex, or ``""``."""
    classes = dict(zip(table.text(0), table.text(1), strict=True))
    return [classes.get(str(vertex), "") for vertex in vertices]
