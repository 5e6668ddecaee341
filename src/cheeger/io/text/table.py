"""Tables in text: CSV, TSV and columns separated by spaces."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.types import Floats
from cheeger.io.columns import Column, Table
from cheeger.io.limits import MAX_COLUMNS
from cheeger.io.options import Options
from cheeger.io.text import numbers
from cheeger.io.text.cells import Cells, Document
from cheeger.io.text.formulas import unguarded
from cheeger.io.text.layout import Headers, Layout, find_layout
from cheeger.io.text.names import Names, number_names
from cheeger.io.text.rows import SPACES, Rows, split
from cheeger.io.text.separators import find_separator, given_separator

_WIDEST_MARGIN = 26


class TextTable(Table):
    """A table whose cells stay in the text until they are asked for."""

    def __init__(self, layout: Layout, separator: str, decimal: str | None) -> None:
        self.layout, self.separator, self.decimal = layout, separator, decimal
        self.rows, self.notices = layout.rows, list(layout.notices)
        self.name = layout.rows.fields.document.name
        self.has_header = layout.header is not None
        width = len(layout.header) if layout.header else int(self.rows.widths.max(initial=0))
        if width > MAX_COLUMNS:
            raise InputError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
        self.columns = tuple(self._unguarded(layout.header or list(map(str, range(1, width + 1)))))

    def __len__(self) -> int:
        return len(self.rows)

    def line(self, row: int) -> int:  # noqa: D102
        return int(self.rows.lines(row))

    def where(self, row: int) -> str:  # noqa: D102
        return self.rows.where(row)

    def text(self, column: Column, limit: int | None = None) -> list[str]:  # noqa: D102
        return self._unguarded(self.rows[:limit].cells([self.index(column)]).texts())

    def matrix(self, columns: Sequence[Column], empty: float | None = None) -> Floats:  # noqa: D102
        cells, where = self.cells(columns)
        values = numbers.finite_floats(cells, self.mark_of(cells), empty=empty, where=where)
        return values.reshape(len(self), len(columns))

    def weights(self, column: Column) -> NDArray[Any]:  # noqa: D102
        cells, where = self.cells([column])
        return numbers.weights(cells, self.mark_of(cells), where=where)

    def names(self, columns: Sequence[Column]) -> Names:  # noqa: D102
        cells, where = self.cells(columns)
        if (empty := cells.starts == cells.ends).any():
            raise InputError(f"{where(int(empty.argmax()))}: a name is missing")
        found = number_names(cells)
        labels = self._unguarded(found.labels)
        return found if labels is found.labels else Names(labels, found.codes)

    def mark_of(self, cells: Cells) -> str:
        """Return the decimal mark of some of the table's cells."""
        return self.decimal or numbers.decimal_mark(cells, self.separator)

    def _unguarded(self, texts: Any) -> Any:
        """Return names without the apostrophes that keep a spreadsheet from running them."""
        guardable = self.separator != SPACES and b"'" in self.rows.fields.document.data
        return unguarded(texts) if guardable else texts

    def with_header(self, header: list[str] | None, rows: Rows) -> "TextTable":
        """Return the same text with another line drawn between header and data."""
        layout = replace(self.layout, header=header, rows=rows, guessed=False)
        return TextTable(layout, self.separator, self.decimal)

    def require_even(self) -> None:
        """Refuse a row that is longer than the header, and a last row that was cut short."""
        widths, width, document = self.rows.widths, len(self.columns), self.rows.fields.document
        if widths.max(initial=0) > width:
            row = int((widths > width).argmax())
            raise InputError(
                f"{self.where(row)}: {widths[row]} fields stand under a header of {width}; "
                "a field that holds the separator needs quotes"
            )
        if len(widths) > 1 and widths[-1] < width == widths[:-1].min():
            ends_here = (
                self.rows.fields.ends[self.rows.firsts[-1] + widths[-1] - 1] == document.size
            )
            if ends_here:
                raise InputError(f"{self.where(-1)}: the file ends in the middle of a row")

    def cells(self, columns: Sequence[Column]) -> tuple[Cells, Callable[[int], str]]:
        """Return the cells of some columns, and a function that says where each stands."""
        positions = list(map(self.index, columns))

        def where(cell: int) -> str:
            row, column = divmod(cell, len(positions))
            return self.where_cell(row, positions[column])

        if len(self) * len(positions) > 16 * self.rows.fields.document.size + 1_000_000:
            row = int(self.rows.widths.argmin())
            raise InputError(f"{self.where(row)}: the row is far shorter than the others")
        return self.rows.cells(positions), where


def text_table(document: Document, ending: str, options: Options, headers: Headers) -> TextTable:
    """Find the separator, the comments and the header of a text, unless `options` give them."""
    if options.separator is None:
        separator = find_separator(document, ending, headers.known)
    else:
        separator = given_separator(options.separator)
    rows = _without_margin(split(document, separator))
    if separator == SPACES and options.comments is not False:
        rows = _without_remarks(rows)
    layout = find_layout(rows, separator, headers, options.header, options.comments)
    return TextTable(layout, separator, options.decimal)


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
