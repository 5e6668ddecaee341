"""Graphs in JSON, as NetworkX, D3, vis.js, Cytoscape, Graphology (Gephi) and JGF lay them out."""

import json
from collections.abc import Iterator
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.records import label_from_json
from cheeger.io.edges import Edges
from cheeger.io.formats.records import Records
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document

_LINKS = {"links", "edges", "adjacency"}


class _Number(str):
    """A JSON number, as written."""

    def __repr__(self) -> str:
        return str(self)


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read the graph of a file."""
    text = Document(source.read(), source.name).decode()
    try:
        whole = json.loads(text, parse_int=_Number, parse_float=_Number, parse_constant=_Number)
        yield _edges(whole, source.name, options)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the JSON is malformed or cut short ({error.msg})"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


def _edges(whole: Any, name: str, options: Options) -> Edges:
    graph = _unwrapped(whole)
    records = Records(name, "node")
    nodes = _objects(graph.get("nodes", []))
    for at, node in enumerate(nodes):
        label = _text(node.get("name", node.get("label")))
        named = node.keys() & {"id", "name"}
        key = _text(node.get("id", label)) if named else str(at)
        records.add_vertex(key, label, {k: node[k] for k in node.keys() - named}, at + 1)
    settings = graph["options"] if isinstance(graph.get("options"), dict) else {}  # Graphology's
    directed = graph.get("directed") is True or settings.get("type") in ("directed", "mixed")
    if "adjacency" in graph:
        links = _adjacent(graph["adjacency"], nodes, directed)
    else:
        links = _objects(graph.get("links", graph.get("edges")))
    keys = ("from", "to") if links and "source" not in links[0] else ("source", "target")
    keys = str(options.source or keys[0]), str(options.target or keys[1])
    ends = _by_id([link.pop(key, None) for link in links for key in keys], nodes, records)
    records.unit = "link"
    for at, link in enumerate(links):
        values = {key: value for key, value in link.items() if key not in ("id", "key")}
        arc = link.get("directed", directed) is True and link.get("undirected") is not True
        records.add_edge((ends[2 * at], ends[2 * at + 1]), values, arc, at + 1)
    return records.edges(options, graph.get("multigraph") is not False)


def _unwrapped(whole: Any) -> dict[str, Any]:
    """Return the object that holds the nodes and the links, with the graph's settings."""
    graph = {"elements": whole} if isinstance(whole, list) else whole
    if not isinstance(graph, dict):
        graph = {}
    elif not graph.keys() & _LINKS:
        inner = graph.get("elements", graph.get("graph"))
        if isinstance(inner, list):  # nodes and links together
            items, inner = _objects(inner), {"nodes": [], "edges": []}
            for item in items:
                is_link = item.get("group") == "edges" or item.keys() >= {"source", "target"}
                inner["edges" if is_link else "nodes"].append(item)
            inner = inner if inner["edges"] or "elements" in whole else None
        graph = graph | inner if isinstance(inner, dict) else graph
    if not graph.keys() & _LINKS:
        raise InputError("expected JSON with 'nodes', and 'links', 'edges' or 'adjacency'")
    return graph


def _objects(items: Any) -> list[dict[str, Any]]:
    """Return nodes or links, each with its attributes beside its own fields."""
    if isinstance(items, dict) and all(isinstance(item, dict) for item in items.values()):
        items = [item | {"id": key} for key, item in items.items()]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError("the nodes and the links must each be a list of objects")
    for at, item in enumerate(items):
        if "key" in item and "name" not in item:
            item.setdefault("id", item["key"])
        for holder in ("data", "attributes", "metadata"):
            if isinstance(item.get(holder), dict):
                items[at] = item.pop(holder) | items[at]
    return items


def _adjacent(rows: Any, nodes: list[dict[str, Any]], directed: bool) -> list[dict[str, Any]]:
    """Return the links in each node's list of neighbours. An edge stands at both of its ends."""
    if not isinstance(rows, list) or len(rows) != len(nodes):
        raise InputError("'adjacency' must have a list of neighbours for each node")
    links, seen = [], set()
    for node, row in zip(nodes, rows, strict=True):
        for link in _objects(row):
            source, target = _text(node.get("id")), _text(link.get("id"))
            if directed or source == target or (target, source) not in seen:
                seen.add((source, target))
                links.append(link | {"source": source, "target": target})
    return links


def _by_id(ends: list[Any], nodes: list[dict[str, Any]], records: Records) -> list[str | None]:
    """Return the id of each end. D3 may give it as a position among the nodes, or as the node."""
    texts = [
        _text(end.get("id", end.get("name")) if isinstance(end, dict) else end) for end in ends
    ]
    by_position = {str(at): key for at, key in enumerate(records.labels)}
    if not all(isinstance(end, _Number) and end in by_position for end in ends):
        return texts
    placed, known = list(map(by_position.get, ends)), set(ends) <= records.labels.keys()
    if any("id" in node for node in nodes):
        if known:
            return texts
        records.notices.append("Took the ends of the links as positions among the nodes.")
    elif known and placed != texts and any(isinstance(n.get("name"), _Number) for n in nodes):
        raise InputError(
            "the ends of the links may be the names of the nodes or their positions; "
            "give each node an 'id' that the links use"
        )
    return placed


def _text(key: Any) -> str | None:
    return None if key is None else str(label_from_json(key))
