"""Telling a table's data from its comments, titles and header."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import excerpt
from cheeger.core.types import Integers, Mask
from cheeger.io.roles import MISSING, is_number
from cheeger.io.text.rows import SPACES, Rows

Sample: TypeAlias = list[list[str]]
"""The fields of the first rows."""

IsHeader: TypeAlias = Callable[[list[str], Sample], bool]
"""Whether a reader knows a row, above these others, as the header of its kind of table."""

MOST_TITLES = 20
_MARKS = "#%"
_SAMPLE_ROWS, _SAMPLE_FIELDS = 60, 20_000
_PLAIN_COMMENT = re.compile(r"[#%](?:[\s#%]|$)|#[-=*]{3}")


class Layout(NamedTuple):
    """The parts of a table: `preamble` is the comments above the header, or above the data."""

    titles: Sample
    preamble: Rows
    header: list[str] | None
    rows: Rows
    headed: Rows | None = None
    """The rows from the header on, if the header is a row and no comment."""
    guessed: bool = False
    """Whether only its contrast with the rest marks the header, so that it may yet be data."""
    comments: int = 0
    """How many stand among the data."""


def find_layout(
    rows: Rows, separator: str, is_header: IsHeader, header: bool | None, comments: bool | None
) -> Layout:
    """Find the data among the rows of a file. `header` and `comments` are None unless known."""
    marked = np.zeros(len(rows), np.bool_)
    if comments is not False:
        marked = rows.starting_with(_MARKS.encode())
    layout = _layout(rows, marked, separator, is_header, header)
    if comments is None and marked.any():
        named = layout.header is not None and not layout.guessed
        doubtful = np.flatnonzero(marked)[len(layout.preamble) if named else 0 :]
        if len(data := _marked_data(rows, doubtful, layout.rows, named and separator != SPACES)):
            marked[data] = False
            return _layout(rows, marked, separator, is_header, header)
    return layout


def sample_of(rows: Rows) -> Sample:
    """Return the first rows, as many as tell what kind of data follows."""
    if not len(rows):
        return []
    sizes = rows.widths[:_SAMPLE_ROWS].cumsum()
    return rows[: max(4, int(np.count_nonzero(sizes <= _SAMPLE_FIELDS)))].all_texts()


def _layout(
    rows: Rows, marked: Mask, separator: str, is_header: IsHeader, wanted: bool | None
) -> Layout:
    plain = rows.without(marked)
    sample = sample_of(plain)
    at, known = (0, False) if wanted is False else _first_row(sample, separator, is_header)
    top = int(rows.firsts.searchsorted(plain.firsts[at])) if sample else len(rows)
    titles, preamble, body = sample[:at], rows[:top][marked[:top]], sample[at:]
    comments = len(rows) - len(plain) - len(preamble)
    layout = Layout(titles, preamble, None, plain[at:], comments=comments)
    if wanted is False or not sample:
        return layout
    if len(preamble) and not (known and separator != SPACES):
        first, *others = preamble.texts(-1)
        names = [*filter(None, [first.lstrip(_MARKS + " ")]), *others]
        if len(names) == max(map(len, body)) and is_header(names, body):
            return layout._replace(header=names)
    if known or wanted or _contrasts(body[0], body[1:]):
        header, guessed = _padded(body[0], body[1:]), not (known or wanted)
        return Layout(titles, preamble, header, plain[at + 1 :], plain[at:], guessed, comments)
    # With no header, a row of words is a title only above numbers. Else it may be a faulty row.
    numbered = not titles or all(is_number(row[0]) for row in body)
    return layout if numbered else layout._replace(titles=[], rows=plain)


def _first_row(sample: Sample, separator: str, is_header: IsHeader) -> tuple[int, bool]:
    """Return the first row below any title, and whether it is known as a header."""
    widths = Counter(map(len, sample[len(sample) // 2 :]))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    known, fitting = [], []
    for at, row in enumerate(sample[:MOST_TITLES]):
        below = sample[at + 1 :]
        width = len(_padded(row, below))
        if separator == SPACES:
            fits = usual <= width <= max(map(len, below), default=width)
        else:  # a delimited table may have a last column without a name, or without cells
            fits = width >= usual - (width > 2)
        if is_header(row, below):
            if fits:
                return at, True
            known.append(at)
        # A row with gaps may name groups of columns, above the names of the columns themselves.
        if fits and (all(row[1:]) or not _contrasts(below[0] if below else row, below[1:])):
            fitting.append(at)
        words = {word for word in row if word and not is_number(word)}
        if not words or (len(row) == usual and any(words.intersection(other) for other in below)):
            break  # this is data, so no title stands below it
    return (*known, *fitting, 0)[0], bool(known)


def _padded(row: list[str], below: Sample) -> list[str]:
    """Give an empty name to a column of row names that the header leaves out, as R's does."""
    if len(row) < 2 or not below or any(len(other) != len(row) + 1 for other in below):
        return row
    names = [other[0] for other in below]
    serial = len(names) > 2 and names == [str(number + 1) for number in range(len(names))]
    if set(names) <= set(row) and len(set(names)) == len(names) > 1:
        return ["", *row]
    if serial and not any(map(is_number, row)):
        return ["", *row]
    return [*row, ""] if sorted(other[-1] for other in below) == sorted(row) else row


def _contrasts(row: list[str], below: Sample) -> bool:
    """Say whether a row differs from those below as a header does."""
    names = [other[0] for other in below]
    if not below or len(_padded(row, below)) > len(row):
        return bool(below)
    if len(row) > 2 and not row[0] and all(names):
        return True
    numbering = [str(number) for number in range(len(row))]
    if row == numbering and all(is_number(name) and "." in name for name in names):
        return True  # pandas numbers the columns that have no names
    distinct = len(row) > 3 and not is_number(row[0]) and len(set(row)) == len(row)
    if distinct and (row[1:] == numbering[:-1] or (len(below) > 2 and set(names) <= set(row[1:]))):
        return True  # numbered columns beside the ids, or the corner of a matrix
    if any(is_number(name) or name.lower() in MISSING for name in row):
        return False
    # A few words among the numbers are faults, to be reported where they stand.
    columns = (column for column, name in enumerate(row[:_SAMPLE_ROWS]) if name)
    filled = ([other[at] for other in below if at < len(other) and other[at]] for at in columns)
    return any(2 * sum(map(is_number, cells)) > len(cells) for cells in filled)


def _marked_data(rows: Rows, marked: Integers, plain: Rows, certain: bool) -> Integers:
    """Return those of the rows that start with ``#`` or ``%`` which are data, such as hashtags.

    They have the shape of the other rows: as many fields, and numbers where those have numbers.
    That is enough if `certain`; otherwise the second column must show that names start so.
    """
    data, widths = sample_of(plain), rows.widths[marked]
    marked = marked[np.isin(widths, list(map(len, data))) if data else widths > 1]
    columns = enumerate(zip(*(row[:_SAMPLE_ROWS] for row in data), strict=False))
    numeric = [at for at, cells in columns if all(map(is_number, cells))] if len(marked) else []

    def is_shaped(row: list[str]) -> bool:
        if not certain or 0 in numeric:
            commented_out = 0 in numeric and not certain and is_number(row[0][1:])
            if commented_out or _PLAIN_COMMENT.match(row[0]):
                return False
        return all(is_number(row[at]) for at in numeric if at > certain)

    marked = marked[np.fromiter(map(is_shaped, rows[marked].all_texts()), np.bool_)]
    if certain or not len(marked):
        return marked
    for cells in (rows[marked].cells([1]), plain.cells([1])):
        if np.isin(cells.document.array[cells.starts], list(_MARKS.encode())).any():
            return marked
    raise InputError(
        f"{rows.where(marked[0])}: {excerpt(rows.texts(marked[0])[0])} may start a comment or be a "
        "name; choose with --comments or --no-comments (comments=)"
    )
