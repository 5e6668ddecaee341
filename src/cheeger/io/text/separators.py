"""Finding what separates the fields of a table."""

import re
from itertools import pairwise

from cheeger.core.errors import InputError
from cheeger.io.roles import is_number
from cheeger.io.text.cells import Document
from cheeger.io.text.layout import IsHeader
from cheeger.io.text.rows import SPACES

_NAMED = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": SPACES}
_DELIMITERS = "\t;,|"  # the earlier wins a tie: commas also stand in names and numbers
_DECLARED = re.compile(rb'"?sep=([\t;,|])"?(?=[\t;,| ]*[\r\n])')
_LEADING_COMMENTS = re.compile(rb"(?:[#%]+(?:[ \t][^\r\n]*)?[\r\n]+){0,10000}")
_COMMENT_OR_QUOTED = re.compile(r'(?m)^ *[#%]+(?:[ \t].*|$)|(?<![^\s,;|])(?:"[^"]*")+')
_REMARK = re.compile(r"(?m)^( *\S+ +\S.*?) # .*")
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
_SAMPLE_LINES, _SAMPLE_BYTES = 100, 1 << 15
_HEADER_LINES = 6  # more would find it below longer titles, and slow each small file


def separator_name(separator: str) -> str:
    """Return the word for a separator."""
    return next((name for name, mark in _NAMED.items() if mark == separator), separator)


def given_separator(given: str) -> str:
    """Return the separator that a user means by a character or a word."""
    separator = _NAMED.get(given.lower(), "\t" if given == r"\t" else given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"the separator is one character or one of {', '.join(_NAMED)}")
    return separator


def find_separator(document: Document, ending: str, is_header: IsHeader) -> str:
    """Return what separates a known header, else the delimiter in most lines, else spaces.

    A first line such as ``sep=;`` decides, and is blanked.
    """
    if declared := _DECLARED.match(document.data):
        mark = declared[1].decode()
        document.array[: declared.end()] = ord(" ")
        return mark
    top = document.data[:_SAMPLE_BYTES].decode(errors="ignore").splitlines()[:_HEADER_LINES]
    if any(mark in line for line in top for mark in _DELIMITERS):
        for line, below in pairwise(top):
            mark = max(_DELIMITERS, key=line.count)
            cut = mark if mark in line else None
            names = line.lstrip("#% ").split(cut)
            fits = len(names) == len(below.split(cut)) > 1 and (cut or "\t" not in below)
            if fits and not is_number(names[-1]) and is_header(names, []) and "\t\t" not in line:
                return cut or SPACES
    plain = document.size < _SAMPLE_BYTES and not any(
        map(document.data.count, _DELIMITERS.encode())
    )
    lines = [] if plain and ending != ".csv" else _first_lines(document)
    body = lines[len(lines) // 2 :]  # below any title
    marks = [mark for mark in _DELIMITERS if 2 * sum(mark in line for line in body) > len(body)]
    if not marks:
        return "," if ending == ".csv" and not any(" " in line for line in lines) else SPACES
    if len(marks) > 1:
        lines = [_COMMA_IN_NUMBER.sub("", line) for line in lines]
    mark = max(marks, key=lambda mark: sum(mark in line for line in lines))
    spaced = [line.split() for line in body]
    uneven = len(set(map(len, spaced))) > 1 or len(spaced[0]) < 2
    if uneven or (ending, mark) in ((".csv", ","), (".csv", ";")):
        return mark
    if mark == "\t":  # tabs that only align the columns, or that take turns with spaces
        text, fields = "\n".join(map(str.strip, body)), (field for row in spaced for field in row)
        if " " in text:
            return SPACES if ending != ".tsv" and all(map(is_number, fields)) else mark
        even = all(len(line.split()) == len(spaced[0]) for line in lines if mark in line)
        return SPACES if even and "\t\t" in text else mark
    if all(mark not in row[0] + row[1] and all(map(is_number, row[2:])) for row in spaced):
        return SPACES  # the commas are decimal
    pairs = [line.split()[:2] for line in lines if mark in line]
    if all(len(pair) == 2 and all(mark in end.strip(mark) for end in pair) for pair in pairs):
        raise InputError(
            f"the fields may be separated by spaces or by '{mark}'; "
            "choose with --separator (separator=)"
        )
    return mark


def _first_lines(document: Document) -> list[str]:
    """Return the first lines that hold data, without comments, and with 0 for each quoted field."""
    start = next(_LEADING_COMMENTS.finditer(document.data)).end()
    lines = document.data[start : start + _SAMPLE_BYTES].splitlines()[:_SAMPLE_LINES]
    text = b"\n".join(lines).decode(errors="ignore")
    text = _COMMENT_OR_QUOTED.sub(lambda found: "0" * found[0].startswith('"'), text)
    text = _REMARK.sub(r"\1", text)
    return [line for line in text.split("\n") if line.strip(_DELIMITERS + " ")]
