"""Tables in text: CSV, TSV, columns separated by spaces, and the sheets of workbooks."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.text import counted, excerpt
from cheeger.io.columns import Column, Table
from cheeger.io.limits import MAX_COLUMNS
from cheeger.io.options import Options
from cheeger.io.roles import is_number
from cheeger.io.source import WORKBOOK_START, Source
from cheeger.io.text import numbers
from cheeger.io.text.cells import Cells, Document
from cheeger.io.text.formulas import unguarded
from cheeger.io.text.layout import IsHeader, Layout, find_layout
from cheeger.io.text.names import Names, number_names
from cheeger.io.text.rows import SPACES, Rows, split
from cheeger.io.text.separators import find_separator, given_separator, separator_name

_WIDEST_MARGIN = 26


class TextTable(Table):
    """A table whose cells stay in the text until they are asked for."""

    def __init__(
        self, layout: Layout, separator: str, decimal: str | None, notices: Sequence[str] = ()
    ) -> None:
        self.layout, self.separator, self.decimal = layout, separator, decimal
        self.rows, self.notices = layout.rows, list(notices)
        self.name, self.has_header = layout.rows.fields.document.name, layout.header is not None
        self.details = {} if decimal == "" else {"separator": separator_name(separator)}
        width = len(layout.header) if layout.header else int(self.rows.widths.max(initial=0))
        if width > MAX_COLUMNS:
            raise InputError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
        self.columns = tuple(self._unguarded(layout.header or list(map(str, range(1, width + 1)))))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, row: int) -> str:  # noqa: D102
        return self.rows.where(row)

    def text(self, column: Column, limit: int | None = None) -> list[str]:  # noqa: D102
        return self._unguarded(self.rows[:limit].cells([self.index(column)]).texts())

    def numbers(  # noqa: D102
        self, columns: Sequence[Column], empty: float | None = None, hint: str = ""
    ) -> NDArray[Any]:
        cells = self._cells(columns)
        mark = numbers.decimal_mark(cells, self.separator) if self.decimal is None else self.decimal
        values = numbers.weights(cells, mark, empty=empty, where=self.locator(columns), hint=hint)
        return values.reshape(len(self), len(columns))

    def names(self, columns: Sequence[Column]) -> Names:  # noqa: D102
        cells = self._cells(columns)
        if (empty := cells.starts == cells.ends).any():
            raise InputError(f"{self.locator(columns)(int(empty.argmax()))}: a name is missing")
        found = number_names(cells)
        labels = self._unguarded(found.labels)
        return found if labels is found.labels else Names(labels, found.codes)

    def require_even(self) -> None:  # noqa: D102
        widths, width, fields = self.rows.widths, len(self.columns), self.rows.fields
        if widths.max(initial=0) > width:
            row = int((widths > width).argmax())
            raise InputError(
                f"{self.where(row)}: {widths[row]} fields stand under a header of {width}; "
                "a field that holds the separator needs quotes"
            )
        short = len(widths) > 1 and widths[-1] < width == widths[:-1].min()
        if short and fields.ends[self.rows.firsts[-1] + widths[-1] - 1] == fields.document.size:
            raise InputError(f"{self.where(-1)}: the file ends in the middle of a row")

    def _unguarded(self, texts: Any) -> Any:
        """Return names without the apostrophes that keep a spreadsheet from running them."""
        guardable = self.separator != SPACES and b"'" in self.rows.fields.document.data
        return unguarded(texts) if guardable else texts

    def _cells(self, columns: Sequence[Column]) -> Cells:
        if len(self) * len(columns) > 16 * self.rows.fields.document.size + 1_000_000:
            row = int(self.rows.widths.argmin())
            raise InputError(f"{self.where(row)}: the row is far shorter than the others")
        return self.rows.cells(list(map(self.index, columns)))


def text_table(source: Source, options: Options, is_header: IsHeader) -> TextTable:
    """Read a text or a workbook. Find the separator, comments and header, unless they are given."""
    decimal, notices = options.decimal, list[str]()
    if re.match(WORKBOOK_START, source.look_ahead()):
        from cheeger.io.text.workbook import sheet_text

        document = Document(sheet_text(source, is_header, notices), source.name, "row")
        separator, decimal = "\t", ""  # its numbers have a point, and no separators of thousands
    else:
        document, given = Document(source.read(), source.name), options.separator
        separator = (
            find_separator(document, source.ending, is_header)
            if given is None
            else given_separator(given)
        )
    rows = _without_margin(split(document, separator))
    if separator == SPACES and options.comments is not False:
        rows = _without_remarks(rows)
    layout = find_layout(rows, separator, is_header, options.header, options.comments)
    if layout.titles:
        title = excerpt(" ".join(filter(None, layout.titles[0])))
        notices.append(f"Skipped {counted(len(layout.titles), 'line')} of title, from {title}.")
    if layout.comments:
        notices.append(f"Skipped {counted(layout.comments, 'comment line')} among the data.")
    if layout.headed:
        layout = layout._replace(rows=_without_repeats(layout.headed, notices))
    return TextTable(layout, separator, decimal, notices)


def _without_margin(rows: Rows) -> Rows:
    """Drop the empty columns to the left of a table that does not start in a sheet's first."""
    starts, ends = rows.fields.starts, rows.fields.ends
    for _ in range(_WIDEST_MARGIN):
        if not len(rows) or starts[rows.firsts[-1]] < ends[rows.firsts[-1]]:
            break
        empty = starts[rows.firsts] == ends[rows.firsts]
        if not (empty | (rows.widths == 1)).all():
            break
        rows = Rows(rows.fields, rows.firsts + empty, rows.widths - empty)
    return rows


def _without_remarks(rows: Rows) -> Rows:
    """End each row at a ``#`` that stands alone after its second field."""
    fields, data = rows.fields, rows.fields.document.data
    if not len(rows) or (last := data.rfind(b"#")) < 0:
        return rows
    count = fields.starts.searchsorted(np.uint32(last), "right")
    starts, text = fields.starts[:count].astype(np.intp), fields.document.array
    alone = (text[starts] == ord("#")) & (fields.ends[:count] == starts + 1)
    cells = np.flatnonzero(alone & (text[starts - 1] != ord('"'))).astype(np.uint32)
    row = rows.firsts.searchsorted(cells, "right") - 1
    column = cells - rows.firsts[row]
    np.minimum.at(rows.widths, row[column >= 2], column[column >= 2])
    return rows


def _without_repeats(headed: Rows, notices: list[str]) -> Rows:
    """Drop the header and its copies, which files that were joined together hold."""
    rows, header, first = headed[1:], headed.texts(0), int(headed.firsts[0])
    start, end = int(rows.fields.starts[first]), int(rows.fields.ends[first + len(header) - 1])
    data = rows.fields.document.data
    if len(header) < 2 or any(map(is_number, header)) or data.find(data[start:end], end) < 0:
        return rows
    copies = rows.widths == len(header)
    for column, name in enumerate(header):
        copies[copies] = [text == name for text in rows[copies].cells([column]).texts()]
    if copies.any():
        if len(header) == 2 and not set(header).isdisjoint(rows[~copies].cells([0, 1]).texts()):
            return rows  # a flow network may well have an edge from "source" to "target"
        notices.append(f"Skipped {counted(int(copies.sum()), 'repeat')} of the header.")
    return rows.without(copies)
