"""Lines of updates to a graph and to the values or classes of its vertices."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.text import printable
from cheeger.core.types import Label
from cheeger.io.source import Readable, opened
from cheeger.learning.dynamic import DynamicSparsifier

_FORMS = {"add": (2, 3), "remove": (1, 2), "label": (2,), "query": (0,)}
_USAGE = "expected 'add U V [WEIGHT]', 'remove U [V]', 'label U VALUE' or 'query'"
_LONGEST_LINE = 100_000
_AFTER_FIRST_WORD = re.compile(r'"?\w*"? *([,;\t]?)')


def numbered_lines(source: Readable, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Yield each line as soon as it has arrived, after the words that say where it stands."""
    with opened(source, encoding) as file:
        rest, number = b"", 0
        for chunk in _then_line_end(file.chunks()):
            *lines, rest = (rest + chunk).split(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise InputError(f"line {number + len(lines) + 1} is too long to be an update")
            for line in lines:
                for part in line.removesuffix(b"\r").split(b"\r"):
                    number += 1
                    yield f"{file.name}, line {number}", part.decode(errors="surrogateescape")


def _then_line_end(chunks: Iterator[bytes]) -> Iterator[bytes]:
    yield from chunks
    yield b"\n"


def _fields(line: str) -> list[str]:
    """Split a line at the separator that follows its first word. A name may be in quotes."""
    line = line.strip()
    if any("\udc80" <= character <= "\udcff" for character in ("" if line.isascii() else line)):
        raise InputError("the text is not UTF-8; name its encoding with --encoding")
    if line.startswith("#"):
        return []
    separator = match[1] if (match := _AFTER_FIRST_WORD.match(line)) else ""
    if not separator and '"' not in line:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error as error:
        raise InputError(str(error)) from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def number(text: str) -> float:
    """Read a finite number."""
    try:
        if abs(value := float(text)) < 1e200 and "_" not in text:
            return value
    except ValueError:
        pass
    raise InputError(f"'{printable(text)}' is not a finite number such as 2 or 0.5")


def apply_line(
    line: str, graph: DynamicSparsifier, known: dict[Label, Any], read: Callable[[str], Any]
) -> bool:
    """Carry out one line, and say whether it asks for an answer. A bad line changes nothing.

    `known` holds the values or classes, and `read` makes one from its text.
    """
    if not (fields := _fields(line)):
        return False
    verb, names = fields[0].lower(), fields[1:]
    if len(names) not in _FORMS.get(verb, ()) or not all(names):
        raise InputError(_USAGE)
    if verb == "add":
        for name in names[:2]:  # as in "add a, b", which would make a vertex "a,"
            if ("," in name or ";" in name) and '"' not in line and name not in graph:
                raise InputError(f"use one kind of separator, or put the name {name!r} in quotes")
        graph.add_edge(names[0], names[1], *map(number, names[2:]))
    elif verb == "remove" and len(names) == 2:
        graph.remove_edge(*names)
    elif verb == "remove":
        graph.remove_vertex(names[0])
        known.pop(names[0], None)
    elif verb == "label":
        if names[0] not in graph:
            raise InputError(f"the graph has no vertex {names[0]!r}")
        known[names[0]] = read(names[1])
    return verb == "query"
