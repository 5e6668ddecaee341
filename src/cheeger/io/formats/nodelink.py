"""Node-link JSON, as NetworkX, D3 and Cytoscape.js write it."""

import json
from collections.abc import Iterator
from typing import Any

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.formats.records import Records
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document


class _Number(str):
    """A JSON number, as written."""

    def __repr__(self) -> str:
        return str(self)


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an object that lists ``nodes``, and ``links`` or ``edges``."""
    text = Document(source.read(), source.name).decode()
    try:
        whole = json.loads(text, parse_int=_Number, parse_float=_Number, parse_constant=_Number)
        yield _records(whole, source.name, options).edges(options, whole.get("multigraph") is True)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the JSON is malformed or cut short ({error.msg})"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


def _records(whole: Any, name: str, options: Options) -> Records:
    graph = whole.get("elements", whole) if isinstance(whole, dict) else None
    if not isinstance(graph, dict) or not {"links", "edges"} & graph.keys():
        raise InputError("expected a JSON object with 'nodes', and 'links' or 'edges'")
    nodes, links = (
        _objects(graph.get("nodes", [])),
        _objects(graph.get("links", graph.get("edges"))),
    )
    records = Records(name, "node")
    for at, node in enumerate(nodes):
        label = _text(node.get("name", node.get("label")))
        records.add_vertex(
            _text(node.get("id", label)) if node.keys() & {"id", "name"} else str(at), label, at + 1
        )
    keys = [str(options.source or "source"), str(options.target or "target")]
    ends = [link.pop(key, None) for link in links for key in keys]
    by_index = {str(at): key for at, key in enumerate(records.labels)}
    if _are_indices(ends, nodes, by_index):
        ends = list(map(by_index.get, ends))
    records.unit = "link"
    for at, link in enumerate(links):
        values = {key: value for key, value in link.items() if key not in ("id", "key")}
        values.update(source=_text(ends[2 * at]), target=_text(ends[2 * at + 1]))
        records.add_edge(values, whole.get("directed") is True, at + 1)
    return records


def _objects(items: Any) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError("the nodes and the links must each be a list of objects")
    nested = all(
        isinstance(item.get("data"), dict) and not item.keys() & {"id", "source"} for item in items
    )
    return [item["data"] for item in items] if nested else items


def _are_indices(ends: list[Any], nodes: list[dict[str, Any]], by_index: dict[str, str]) -> bool:
    """Say whether links give their ends by position among the nodes, as D3's may."""
    if not all(isinstance(end, _Number) and end in by_index for end in ends):
        return False
    return not any("id" in node for node in nodes) or not set(ends) <= set(by_index.values())


def _text(key: Any) -> str | None:
    """Return an id as text. A list was a tuple in Python."""
    return None if key is None else str(_as_tuple(key))


def _as_tuple(key: Any) -> Any:
    return tuple(map(_as_tuple, key)) if isinstance(key, list) else key
