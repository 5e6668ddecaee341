"""Splitting a document into rows of fields.

Rows may differ in length, as they do in METIS, Pajek and DIMACS files. Spaces around a field,
empty fields at the end of a row and empty rows are left out. Quotes follow RFC 4180, and a field
whose quotes do not enclose it whole is taken as written.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel, tiered_kernel
from cheeger.core.tasks import run_tasks, task_map
from cheeger.core.types import Integers, Mask
from cheeger.core.widening import wide
from cheeger.io.text.cells import Bytes, Cells, Document, Positions

SPACES = " "
"""As a separator: any run of spaces and tabs."""

_BLANK, _ENDS_FIELD, _ENDS_ROW = 1, 2, 4
_QUOTE, _HASH, _PERCENT, _SPACE = b'"#% '
_AS_WRITTEN, _UNCLOSED = 0, -1
_BYTES_A_TASK = 1 << 20
_CELLS_A_TASK = 1 << 18
_LINE_END = re.compile(rb"[\r\n]")


@dataclass(frozen=True)
class Rows:
    """Row i is the `widths[i]` cells of `fields` from `firsts[i]` on."""

    fields: Cells
    firsts: Positions
    widths: Positions

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, chosen: Any) -> Rows:
        parts = (np.ascontiguousarray(part[chosen]) for part in (self.firsts, self.widths))
        return Rows(self.fields, *parts)

    def texts(self, row: int) -> list[str]:
        """Return the fields of one row."""
        first = int(self.firsts[row])
        return self.fields[first : first + int(self.widths[row])].texts()

    def all_texts(self) -> list[list[str]]:
        """Return the fields of every row."""
        texts = iter(self.flattened()[0].texts())
        return [list(islice(texts, width)) for width in self.widths.tolist()]

    def where(self, row: int) -> str:
        """Name the file and the line of a row."""
        return self.fields.where(self.firsts[row])

    def lines(self, chosen: Any = slice(None)) -> Any:
        """Return the line on which each row starts, or just the chosen ones."""
        return self.fields.document.lines(self.fields.starts[self.firsts[chosen]])

    def starting_with(self, characters: bytes) -> Mask:
        """Mark the rows that start with one of `characters`, outside quotes."""
        document, starts = self.fields.document, self.fields.starts
        # Comments mostly stand at the top, and then no later row need be looked at.
        last = np.uint32(max(0, *map(document.data.rfind, characters)))
        count = self.firsts.searchsorted(np.uint32(starts.searchsorted(last, "right")))
        positions = starts[self.firsts[:count]].astype(np.intp)
        marked = np.zeros(len(self), np.bool_)
        for character in characters:
            marked[:count] |= document.array[positions] == character
        marked[:count] &= document.array[positions - 1] != _QUOTE
        return marked

    def without(self, dropped: Mask) -> Rows:
        """Return the rows that are not marked."""
        count = np.count_nonzero(dropped)
        return self[count:] if dropped[:count].all() else self[~dropped]

    def cells(self, columns: Sequence[int]) -> Cells:
        """Return the cells of some columns, row by row. A row too short gives an empty cell."""
        size = len(self) * len(columns)
        if size and list(columns) == list(range(len(columns))):
            first, last = int(self.firsts[0]), int(self.firsts[-1] + self.widths[-1])
            if last - first == size and (self.widths == len(columns)).all():
                return self.fields[first:last]
        cells = Cells(self.fields.document, np.empty(size, np.uint32), np.empty(size, np.uint32))
        chosen, step = np.array(columns, np.int64), 1 + _CELLS_A_TASK // max(1, len(columns))

        def pick(row: int) -> None:
            rows, at = slice(row, row + step), row * len(chosen)
            found = _Found(
                self.fields.starts, self.fields.ends, self.firsts[rows], self.widths[rows]
            )
            _pick(found, chosen, cells.starts[at:], cells.ends[at:])

        run_tasks(pick, range(0, len(self), step))
        return cells

    def flattened(self, skip: int = 0) -> tuple[Cells, Integers]:
        """Return all the cells but the first `skip` of each row, and the row of each."""
        counts = np.maximum(self.widths.astype(np.int64) - skip, 0)
        row = np.repeat(np.arange(len(self)), counts)
        shifts = self.firsts + skip - (counts.cumsum() - counts)
        return self.fields[np.arange(len(row)) + shifts[row]], row

    def require_width(self, least: int, most: int, expected: str) -> None:
        """Refuse the first row that has too few or too many fields."""
        if (wrong := (self.widths < least) | (self.widths > most)).any():
            raise InputError(f"{self.where(int(wrong.argmax()))}: expected {expected}")


class _Found(NamedTuple):
    starts: Positions
    ends: Positions
    firsts: Positions
    widths: Positions


def split(document: Document, separator: str = SPACES) -> Rows:
    """Split a document into rows. Doubled quotes become single, in the document itself."""
    kinds = np.zeros(256, np.uint8)
    kinds[list(b" \t")] = _BLANK | (_ENDS_FIELD if separator == SPACES else 0)
    if separator != SPACES:
        kinds[ord(separator)] = _ENDS_FIELD
    kinds[list(b"\r\n")] = _ENDS_FIELD | _ENDS_ROW
    bounds = [0]
    while bounds[-1] <= document.size:
        line_end = _LINE_END.search(document.data, min(bounds[-1] + _BYTES_A_TASK, document.size))
        bounds.append(line_end.end() if line_end else document.size + 1)
    try:
        rows = _split_blocks(document, kinds, bounds)
    except InputError:  # a block may have ended at a line break inside quotes
        rows = _split_blocks(document, kinds, [0, document.size + 1])
    if _QUOTE in document.data and b'""' in document.data:
        _undouble_quotes(document.array, rows.fields.starts, rows.fields.ends)
    return rows


def _split_blocks(document: Document, kinds: Bytes, bounds: list[int]) -> Rows:
    if len(bounds) == 2:
        starts, ends, firsts, widths = _split_block(document, kinds, (bounds[0], bounds[1]))
        return Rows(Cells(document, starts, ends), firsts, widths)
    whole = _Found(*(np.empty(0, np.uint32) for _ in _Found._fields))
    n_fields = n_rows = 0
    blocks = task_map(partial(_split_block, document, kinds), pairwise(bounds))
    for end, block in zip(bounds[1:], blocks, strict=True):
        block.firsts[:] += np.uint32(n_fields)
        growth = 1.1 * bounds[-1] / end
        used = (n_fields, n_fields, n_rows, n_rows)
        whole = _Found(*map(partial(_appended, growth), whole, used, block))
        n_fields, n_rows = n_fields + len(block.starts), n_rows + len(block.firsts)
    fields = Cells(document, whole.starts[:n_fields], whole.ends[:n_fields])
    return Rows(fields, whole.firsts[:n_rows], whole.widths[:n_rows])


def _appended(growth: float, array: Positions, used: int, more: Positions) -> Positions:
    if used + len(more) > len(array):
        array, old = np.empty(int(growth * (used + len(more))), np.uint32), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array


def _split_block(document: Document, kinds: Bytes, bounds: tuple[int, int]) -> _Found:
    found = _Found(*(np.empty(bounds[1] - bounds[0], np.uint32) for _ in _Found._fields))
    n_fields, n_rows = _find_fields(document.array, kinds, *bounds, found)
    if n_rows == _UNCLOSED:
        raise InputError(
            f"{document.where(found.starts[n_fields])}: a quote opens here and never closes; "
            "the file may be cut short"
        )
    return _Found(*(part[:n_fields] for part in found[:2]), *(part[:n_rows] for part in found[2:]))


@tiered_kernel()
def _find_fields(text: Bytes, kinds: Bytes, begin: int, end: int, found: _Found) -> tuple[int, int]:
    # text[end - 1] ends a line, which stops every inner loop. Unsigned indices need no wrapping.
    spaced = kinds[_SPACE] & _ENDS_FIELD != 0
    at, one = np.uint64(begin), np.uint64(1)
    first = filled = n_fields = n_rows = (
        0  # the row's first field, and the end of its nonempty ones
    )
    while at < np.uint64(end):
        while kinds[text[at]] & _BLANK:
            at += one
        found.starts[n_fields] = start = at
        closing = _AS_WRITTEN
        if text[at] == _QUOTE:
            lead = wide(found.starts[first])
            comment = text[lead] in (_HASH, _PERCENT) and text[lead - 1] != _QUOTE
            one_line = spaced or (n_fields > first and comment)
            closing = _closing_quote(text, kinds, wide(at), end, one_line)
            if closing == _UNCLOSED:
                return n_fields, _UNCLOSED
        if closing != _AS_WRITTEN:
            start, at = start + one, np.uint64(closing)
        while not kinds[text[at]] & _ENDS_FIELD:
            at += one
        stop = at if closing == _AS_WRITTEN else np.uint64(closing)
        while closing == _AS_WRITTEN and stop > start and kinds[text[stop - one]] & _BLANK:
            stop -= one
        found.starts[n_fields], found.ends[n_fields] = start, stop
        n_fields += 1
        filled = n_fields if stop > start else filled
        if kinds[text[at]] & _ENDS_ROW:
            found.firsts[n_rows], found.widths[n_rows] = first, filled - first
            n_rows += filled > first
            first = n_fields = filled
        at += one
    return n_fields, n_rows


@kernel
def _closing_quote(text: Bytes, kinds: Bytes, opening: int, end: int, one_line: bool) -> int:
    at = opening + 1
    while at < end and (text[at] != _QUOTE or text[at + 1] == _QUOTE):
        if one_line and kinds[text[at]] & _ENDS_ROW:
            return _AS_WRITTEN
        at += 2 if text[at] == _QUOTE else 1
    if at >= end:
        return _UNCLOSED
    after = at + 1
    while kinds[text[after]] == _BLANK:
        after += 1
    return at if kinds[text[after]] & _ENDS_FIELD else _AS_WRITTEN


@tiered_kernel()
def _undouble_quotes(text: Bytes, starts: Positions, ends: Positions) -> None:
    for cell in range(len(starts)):
        read = written = wide(starts[cell])
        if text[read - 1] == _QUOTE:
            while read < ends[cell]:
                byte, text[read] = text[read], _SPACE  # what is left over holds no line break
                text[written] = byte
                read += 2 if byte == _QUOTE else 1
                written += 1
            ends[cell] = written


@tiered_kernel()
def _pick(found: _Found, columns: Integers, starts: Positions, ends: Positions) -> None:
    field_starts, field_ends, firsts, widths = found
    cell = 0
    for row in range(len(firsts)):
        for column in columns:
            present = column < widths[row]
            field = firsts[row] + column * present
            starts[cell] = field_starts[field]
            ends[cell] = field_ends[field] if present else starts[cell]
            cell += 1
