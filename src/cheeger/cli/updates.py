"""Lines of updates to a graph and to the values or classes of its vertices."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from cheeger.core.errors import InputError
from cheeger.io.source import numbered_lines, opened
from cheeger.io.text.numbers import exact_number, not_a_number

_FORMS = {"add": (2, 3), "remove": (1, 2), "label": (2,), "query": (0,)}
_USAGE = "expected 'add U V [WEIGHT]', 'remove U [V]', 'label U VALUE' or 'query'"
_AFTER_FIRST_WORD = re.compile(r'"?\w*"? *([,;\t]?)')


def located_lines(source: str, encoding: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield each line as soon as it has arrived, after the words that say where it stands."""
    with opened(source, encoding) as file:
        for number, line in numbered_lines(file.chunks()):
            yield f"{file.name}, line {number}", line


def apply_line(line: bytes, graph: Any, known: dict[str, Any], numeric: bool) -> bool:
    """Carry out one line, and say whether it asks for an answer. A bad line changes nothing.

    `graph` is a dynamic sparsifier, and `known` holds the values, if `numeric`, or the classes.
    """
    if not (fields := _fields(line)):
        return False
    verb, names = fields[0].lower(), fields[1:]
    if len(names) not in _FORMS.get(verb, ()) or not all(names):
        raise InputError(_USAGE)
    if verb == "add":
        for name in names[:2]:  # as in "add a, b", which would make a vertex "a,"
            if ("," in name or ";" in name) and b'"' not in line and name not in graph:
                raise InputError(f"use one kind of separator, or put the name {name!r} in quotes")
        graph.add_edge(names[0], names[1], *map(_number, names[2:]))
    elif verb == "remove" and len(names) == 2:
        graph.remove_edge(*names)
    elif verb == "remove":
        graph.remove_vertex(names[0])
        known.pop(names[0], None)
    elif verb == "label":
        if names[0] not in graph:
            raise InputError(f"the graph has no vertex {names[0]!r}")
        known[names[0]] = _number(names[1]) if numeric else names[1]
    return verb == "query"


def _fields(line: bytes) -> list[str]:
    """Split a line at the separator that follows its first word. A name may be in quotes."""
    try:
        if (text := line.decode().strip()).startswith("#"):
            return []
        separator = next(_AFTER_FIRST_WORD.finditer(text))[1]
        if not separator and '"' not in text:
            return text.split()
        cells = csv.reader(
            [text.rstrip(",; \t")], delimiter=separator or " ", skipinitialspace=True
        )
        return [cell.strip() for cell in next(cells)]
    except UnicodeDecodeError:
        raise InputError("the text is not UTF-8; name its encoding with --encoding") from None
    except csv.Error as error:
        raise InputError(str(error)) from None


def _number(text: str) -> float:
    if isinstance(value := exact_number(text), str):
        raise InputError(f"{not_a_number(text)} such as 2 or 0.5")
    return float(value)
