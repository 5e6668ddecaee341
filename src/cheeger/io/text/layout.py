"""Telling a table's data from its comments, titles and header."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import counted
from cheeger.core.types import Integers, Mask
from cheeger.io.messages import excerpt
from cheeger.io.roles import is_number
from cheeger.io.text import numbers
from cheeger.io.text.rows import SPACES, Rows

Sample: TypeAlias = list[list[str]]
"""The fields of the first rows."""

_MARKS = "#%"
_SAMPLE_ROWS, _SAMPLE_FIELDS, _MOST_TITLES = 60, 20_000, 20
_MISSING = {"na", "n/a", "null", "none", "-", "?"}
_PLAIN_COMMENT = re.compile(r"[#%](?:[\s#%]|$)|#[-=*]{3}")


class Headers(NamedTuple):
    """How a reader knows the header of its kind of table."""

    known: Callable[[list[str]], bool]
    """Whether a row is surely the header."""
    likely: Callable[[list[str], Sample], bool]
    """Whether a row is likely to be the header, above these rows."""


@dataclass
class Layout:
    """The parts of a table.

    Attributes
    ----------
    rows
        The data.
    body
        The rows from the header on, for a reader that disagrees about the header.
    header
        The names of the columns, if there are any.
    guessed
        Whether the header might yet turn out to be data.
    preamble
        The text of the comments above the data.
    """

    rows: Rows
    body: Rows
    header: list[str] | None = None
    guessed: bool = False
    preamble: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def find_layout(
    rows: Rows, separator: str, headers: Headers, header: bool | None, comments: bool | None
) -> Layout:
    """Find the data among the rows of a file. `header` and `comments` are None unless known."""
    marked = np.zeros(len(rows), np.bool_)
    if comments is not False:
        marked = rows.starting_with(_MARKS.encode())
    titles = _titles_above_comments(rows, marked)
    rows, marked = rows[len(titles) :], marked[len(titles) :]
    plain = rows.without(marked)
    sample = sample_of(plain)
    above = rows[: len(rows) if marked.all() else int(marked.argmin())]
    named = None
    if header is not False and not (separator != SPACES and sample and headers.known(sample[0])):
        named = _commented_header(above, sample, headers)
    if comments is None and marked.any():
        headed = header or any(map(headers.known, sample[:_MOST_TITLES]))
        doubtful = np.flatnonzero(marked)[len(above) if named or headed else 0 :]
        certain = bool(named or headed) and separator != SPACES
        marked[_marked_data(rows, doubtful, plain, certain)] = False
    body = rows.without(marked) if np.count_nonzero(marked) + len(plain) < len(rows) else plain
    layout = Layout(body, body, named, preamble=list(map(" ".join, sample_of(above))))
    layout.notices += _title_notice(titles)
    if inside := np.count_nonzero(marked[len(above) :]):
        layout.notices.append(f"Skipped {counted(int(inside), 'comment line')} among the data.")
    if named is None and header is not False:
        _find_header(layout, separator, headers, bool(header))
    return layout


def sample_of(rows: Rows) -> Sample:
    """Return the first rows, as many as tell what kind of data follows."""
    sizes = rows.widths[:_SAMPLE_ROWS].cumsum()
    count = max(min(4, len(rows)), int(np.count_nonzero(sizes <= _SAMPLE_FIELDS)))
    cut = Rows(rows.fields, rows.firsts[:count], np.minimum(rows.widths[:count], _SAMPLE_FIELDS))
    return cut.all_texts()


def _usual_width(sample: Sample) -> int:
    widths = Counter(map(len, sample[len(sample) // 2 :]))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _commented_header(above: Rows, sample: Sample, headers: Headers) -> list[str] | None:
    """Return the names in a last comment such as ``# FromNodeId ToNodeId``."""
    if not len(above):
        return None
    first, *others = above.texts(-1)
    names = [first.lstrip(_MARKS + " "), *others]
    names = names if names[0] else others
    fits = len(names) == max(map(len, sample), default=len(names))
    return names if fits and (headers.known(names) or headers.likely(names, sample)) else None


def _marked_data(rows: Rows, marked: Integers, plain: Rows, certain: bool) -> Integers:
    """Return those of the rows that start with ``#`` or ``%`` which are data, such as hashtags.

    They have the shape of the other rows. That is enough if `certain`; otherwise the second column
    must show that names start so.
    """
    sample = sample_of(plain)
    data = sample[len(sample) // 2 :] if len(sample) > certain else []
    widths = rows.widths[marked]
    marked = marked[np.isin(widths, list(map(len, data))) if data else widths > 1]
    for column in range(2, min(_SAMPLE_ROWS, min(map(len, data), default=0))):
        if all(is_number(row[column]) for row in data):
            cells = rows[marked].cells([column])
            marked = marked[
                ~np.isnan(numbers.floats(cells)) | ~np.isnan(numbers.floats(cells, ","))
            ]
    numbered = bool(data) and all(is_number(name) for row in data for name in row[:2])
    if not certain or numbered:
        leads = rows[marked].cells([0]).texts()
        marked = marked[np.array([not _PLAIN_COMMENT.match(lead) for lead in leads], np.bool_)]
    if certain or not len(marked):
        return marked
    for cells in (rows[marked].cells([1]), plain.cells([1])):
        if np.isin(cells.document.array[cells.starts], list(_MARKS.encode())).any():
            return marked
    if numbered:  # a remark is words, and a row that was commented out is numbers
        firsts, seconds = (rows[marked].cells([column]).texts() for column in (0, 1))
        pairs = zip(firsts, seconds, strict=True)
        marked = marked[[is_number(second) and not is_number(first[1:]) for first, second in pairs]]
    if not len(marked):
        return marked
    raise InputError(
        f"{rows.where(marked[0])}: {excerpt(rows.texts(marked[0])[0])} may start a comment or be a "
        "name; choose with --comments or --no-comments (comments=)"
    )


def _find_header(layout: Layout, separator: str, headers: Headers, wanted: bool) -> None:
    sample = sample_of(layout.body)
    if not sample:
        return
    titles = _count_titles(sample)
    at = next((at for at, row in enumerate(sample[: titles + 1]) if headers.known(row)), None)
    if at is None:
        fitting = [
            at for at in range(min(titles + 1, len(sample))) if _fits(sample[at:], separator)
        ]
        likely = [at for at in fitting[:2] if headers.likely(sample[at], sample[at + 1 :])]
        whole = [at for at in fitting if all(sample[at][1:])]  # and not names of groups of columns
        at = [*likely, *whole[:1], 0][0]
        at = fitting[0] if fitting and not (likely or _contrasts(sample[at:])) else at
        layout.guessed = not wanted and (bool(likely) or _contrasts(sample[at:]))
        if not (wanted or layout.guessed):
            if all(is_number(row[0]) for row in sample[at:]):
                _skip_titles(layout, sample[:at])
            return
    _skip_titles(layout, sample[:at])
    layout.header = [""] * _lacks_corner(sample[at:]) + layout.body.texts(0)
    layout.rows = _without_repeats(layout.body, layout.notices)


def _fits(sample: Sample, separator: str) -> bool:
    """Say whether the first row is as wide as those below. Only delimiters keep empty columns."""
    width = len(sample[0]) + _lacks_corner(sample)
    most = max(map(len, sample[1:]), default=width) if separator == SPACES else width
    unnamed_last = separator != SPACES and width > 2
    return _usual_width(sample) - unnamed_last <= width <= most


def _titles_above_comments(rows: Rows, marked: Mask) -> Sample:
    """Return the short rows of words with which a file starts, if a comment follows them."""
    if not marked[:_MOST_TITLES].any():
        return []
    sample, count = sample_of(rows), int(marked.argmax())
    width = _usual_width(sample)
    short = all(len(row) < width for row in sample[:count])
    return sample[:count] if short and count <= _count_titles(sample) else []


def _skip_titles(layout: Layout, titles: Sample) -> None:
    layout.rows = layout.body = layout.body[len(titles) :]
    layout.notices += _title_notice(titles)


def _title_notice(titles: Sample) -> list[str]:
    if not titles:
        return []
    title = excerpt(" ".join(filter(None, titles[0])))
    return [f"Skipped {counted(len(titles), 'line')} of title, from {title}."]


def _count_titles(sample: Sample) -> int:
    """Count the first rows that could stand above a header: they have words, and are not data."""
    width = _usual_width(sample)

    def is_title(row: list[str]) -> bool:
        words = {word for word in row if word and not is_number(word)}
        shared = any(words.intersection(other) for other in sample if other is not row)
        return bool(words) and not (len(row) == width and shared)

    return len(list(takewhile(is_title, sample[:_MOST_TITLES])))


def _lacks_corner(sample: Sample) -> bool:
    """Say whether a header names all columns but the first, which names the rows, as in R."""
    row, *below = sample
    if len(row) < 2 or not below or any(len(other) != len(row) + 1 for other in below):
        return False
    names = [other[0] for other in below]
    serial = len(names) > 2 and names == [str(number + 1) for number in range(len(names))]
    return names == row[: len(names)] or (serial and not any(map(is_number, row)))


def _contrasts(sample: Sample) -> bool:
    """Say whether the first row differs from the others as a header does."""
    row, *below = sample
    if not below:
        return False
    if _lacks_corner(sample) or (len(row) > 2 and not row[0] and all(other[0] for other in below)):
        return True
    numbering = [str(number) for number in range(len(row))]
    if row == numbering and all(is_number(other[0]) and "." in other[0] for other in below):
        return True  # pandas numbers the columns that have no names
    if len(row) > 3 and not is_number(row[0]) and row[1:] == numbering[:-1]:
        return True
    if any(is_number(name) or name.lower() in _MISSING for name in row):
        return False
    # A few words among the numbers are faults, to be reported where they stand.
    columns = (column for column, name in enumerate(row[:_SAMPLE_ROWS]) if name)
    filled = ([other[at] for other in below if at < len(other) and other[at]] for at in columns)
    return any(2 * sum(map(is_number, cells)) > len(cells) for cells in filled)


def _without_repeats(body: Rows, notices: list[str]) -> Rows:
    """Drop the header and its copies, which files that were joined together hold."""
    rows, fields, header = body[1:], body.fields, body.texts(0)
    first = int(body.firsts[0])
    start, end = int(fields.starts[first]), int(fields.ends[first + len(header) - 1])
    data = fields.document.data
    if len(header) < 2 or any(map(is_number, header)) or data.find(data[start:end], end) < 0:
        return rows
    copies = rows.widths == len(header)
    for column, name in enumerate(header[:_SAMPLE_ROWS]):
        copies[copies] = [text == name for text in rows[copies].cells([column]).texts()]
    if copies.any():
        if len(header) == 2 and not set(header).isdisjoint(rows[~copies].cells([0, 1]).texts()):
            return rows  # a flow network may well have an edge from "source" to "target"
        notices.append(f"Skipped {counted(int(copies.sum()), 'repeat')} of the header.")
    return rows.without(copies)
