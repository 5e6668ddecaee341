"""Finding what separates the fields of a table."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile

from cheeger.core.errors import InputError
from cheeger.io.roles import is_number
from cheeger.io.text.cells import Document
from cheeger.io.text.rows import SPACES, split

_NAMED = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": SPACES}
_DELIMITERS = "\t;,|"  # the earlier wins a tie: commas also stand in names and numbers
_DECLARED = re.compile(rb'"?sep=([\t;,|])"?\s*[\r\n]')
_LINE = re.compile(rb"[^\r\n]+")
_NO_DATA = re.compile(rb'\s*[#%]+(?:\s|$)|(?:[\s,;|]|"")*$')
_SAMPLE_LINES, _SAMPLE_BYTES, _LINE_BYTES, _MOST_COMMENTS = 100, 1 << 17, 1 << 14, 10_000

_Sample = list[list[str]]


def separator_name(separator: str) -> str:
    """Return the word for a separator."""
    return next((name for name, mark in _NAMED.items() if mark == separator), separator)


def given_separator(given: str) -> str:
    """Return the separator that a user means by a character or a word."""
    separator = _NAMED.get(given.lower(), "\t" if given == r"\t" else given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"the separator is one character or one of {', '.join(_NAMED)}")
    return separator


def find_separator(document: Document, ending: str, is_header: Callable[[list[str]], bool]) -> str:
    """Return the separator that splits the first lines best.

    A first line such as ``sep=;`` decides, and is blanked.
    """
    if declared := _DECLARED.match(document.data):
        mark = declared[1].decode()
        document.array[: declared.end(1) + declared[0].startswith(b'"')] = ord(" ")
        return mark
    text = _first_lines(document)
    present = [mark for mark in _DELIMITERS if mark.encode() in text]
    if not present:
        return "," if ending == ".csv" and b" " not in text else SPACES
    samples = {mark: _sample(text, mark) for mark in (*present, SPACES)}
    spaced = samples[SPACES]
    top = _LINE.match(document.data)
    top_line = top[0][:_LINE_BYTES].decode(errors="ignore") if top else ""
    for mark, rows in samples.items():
        names = top_line.lstrip("#% ").split(None if mark == SPACES else mark)
        fits = _width(rows) == len(names) and (mark != SPACES or "\t" not in present)
        promised = (ending, mark) in ((".csv", ","), (".tsv", "\t")) and top_line[:1] not in "#%"
        if (fits or promised) and len(names) > 1 and is_header(names):
            return mark
    best = max(present, key=lambda mark: _merit(samples[mark]))
    rows = samples[best]
    split_rows, run = _merit(rows)
    seldom = run < min(2, len(rows)) and 2 * split_rows <= len(rows) - len(rows) // 2
    if seldom and _merit(spaced)[0] >= split_rows:
        return SPACES
    if _width(spaced) < 2 or (ending, best) in ((".csv", ","), (".csv", ";")):
        return best
    return _delimiter_or_spaces(best, rows, spaced, ending)


def _delimiter_or_spaces(mark: str, rows: _Sample, spaced: _Sample, ending: str) -> str:
    """Choose between a delimiter and spaces, when either splits every line."""
    if mark == "\t":
        numbers = ending != ".tsv" and all(is_number(field) for row in spaced for field in row)
        aligned = len(rows) == len(spaced) and all(
            [field for field in row if field] == fields
            for row, fields in zip(rows, spaced, strict=True)
        )
        gaps = any("" in row[1:] for row in rows)
        return SPACES if numbers or (aligned and gaps) else mark
    if all(mark not in row[0] + row[1] and all(map(is_number, row[2:])) for row in spaced):
        return SPACES  # the commas are decimal
    if all(mark in field.strip(mark + '"') for row in spaced for field in row[:2]):
        raise InputError(
            f"the fields may be separated by spaces or by '{mark}'; "
            "choose with --separator (separator=)"
        )
    return mark


def _first_lines(document: Document) -> bytes:
    """Return the start of each of the first lines that are not plainly comments or empty."""
    lines: list[bytes] = []
    size = quotes = 0
    for number, match in enumerate(_LINE.finditer(document.data)):
        line = document.data[match.start() : min(match.end(), match.start() + _LINE_BYTES)]
        if quotes % 2 or not _NO_DATA.match(line):  # a quoted field may hold such lines
            lines.append(line.decode(errors="ignore").encode())
            size, quotes = size + len(line), quotes + line.count(b'"')
        if len(lines) == _SAMPLE_LINES or size > _SAMPLE_BYTES or number > _MOST_COMMENTS:
            break
    return b"\n".join(lines)


def _sample(text: bytes, separator: str) -> _Sample:
    if separator != SPACES:  # a line that ends with a delimiter is split by it all the same
        mark = separator.encode()
        text = (text + b"\n").replace(mark + b"\n", mark + b"0\n")
    for closing in (b"", b'"'):  # the sample may end inside quotes
        with suppress(InputError):
            return split(Document(bytearray(text + closing), ""), separator).all_texts()
    return []


def _width(rows: _Sample) -> int:
    """Return the number of fields that all rows have, or 0 if they differ."""
    widths = set(map(len, rows))
    return widths.pop() if len(widths) == 1 else 0


def _merit(rows: _Sample) -> tuple[int, int]:
    """Count the split rows in the lower half, below any title, and in the run that ends them."""
    several = [len(row) > 1 for row in rows]
    return sum(several[len(rows) // 2 :]), sum(takewhile(bool, reversed(several)))
