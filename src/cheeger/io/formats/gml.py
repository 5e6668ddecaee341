"""The Graph Modelling Language: nested lists of keys and values."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.formats.records import Records
from cheeger.io.limits import MAX_DEPTH
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document

_GAP = r"\s*(?:#[^\r\n]*(?![^\r\n])\s*)*"
_ITEM = re.compile(
    rf"{_GAP}(?:(?P<close>\])|(?P<end>\Z)|(?P<key>[^\W\d][\w.-]*)(?![\w.-]){_GAP}"
    r'(?:(?P<open>\[)|"(?P<string>[^"]*)"|(?P<word>[^\s\[\]"#][^\s\[\]"]*))|(?P<wrong>))'
)
_REFERENCE = re.compile(r"&(?:#[0-9]{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,32});")


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read each graph of a file."""
    records = Records(source.name)
    for path, values, line in _lists(Document(source.read(), source.name).decode(), source.name):
        if path == ["graph", "node"]:
            label = _take(values, "label") or _take(values, "name")
            records.add_vertex(_take(values, "id"), label, values, line)
        elif path == ["graph", "edge"]:
            ends = _take(values, "source"), _take(values, "target")
            values.pop("id", None)
            values.pop("key", None)
            records.add_edge(ends, values, False, line)
        elif path == ["graph"]:
            records.directed = [_take(values, "directed") not in (None, "0")] * len(records.places)
            yield records.edges(options)
            records = Records(source.name)


def _take(values: dict[str, Any], key: str) -> Any:
    """Remove and return a value. Keys have case, so another case counts only for want of this."""
    if key not in values:
        key = next((other for other in values if other.lower() == key), key)
    return values.pop(key, None)


def _lists(text: str, name: str) -> Iterator[tuple[list[str], dict[str, Any], int]]:
    """Yield each list as it closes: the keys that lead to it, its plain values and its line."""
    path: list[str] = []
    open_lists: list[tuple[dict[str, Any], int]] = [({}, 1)]
    line, counted_to = 1, 0
    for item in _ITEM.finditer(text):
        kind = item.lastgroup
        if kind in ("word", "string"):
            key, value, values = item["key"], item[kind], open_lists[-1][0]
            value = _unescaped(value) if "&" in value else value
            # A repeated key makes a list, which is no id, end or weight.
            values[key] = value if values.get(key, value) == value else ("repeated", key)
            continue
        line, counted_to = line + text.count("\n", counted_to, item.end()), item.end()
        if kind == "open" and len(path) < MAX_DEPTH:
            path.append(item["key"].lower())
            open_lists.append(({}, line))
        elif kind == "close" and path:
            yield (path, *open_lists.pop())
            path.pop()
        elif kind != "end" or path:
            problem = {
                "open": f"lists are nested deeper than the limit of {MAX_DEPTH}",
                "end": "a list never closes; the file may be cut short",
            }.get(str(kind), "expected a GML key and its value")
            raise InputError(f"{name}, line {line}: {problem}")


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        body = match[0][1:-1]
        if not body.startswith("#"):
            return html5.get(body + ";", match[0])
        code = int(body[2:], 16) if body[1] == "x" else int(body[1:])
        return chr(code) if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else match[0]

    return _REFERENCE.sub(character, text)
