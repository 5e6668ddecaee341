"""GraphML. Nested graphs are read as part of the graph that holds them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats.markup import Element, elements, escaped, type_of
from cheeger.io.formats.records import Records
from cheeger.io.options import Options
from cheeger.io.source import Source

_LABELS = ("name", "label", "Label", "NodeLabel")


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read each graph of a file."""
    names: dict[str | None, str] = {}
    defaults: dict[str, dict[str, str]] = defaultdict(dict)  # by what they are for
    records = Records(source.name)
    for element in elements(source):
        tag, attributes, line, parent, text, values = element
        if parent is None:
            continue
        if tag in ("data", "default"):
            key = attributes.get("key", tag)
            if value := "".join(text):
                parent.values[names.get(key, key)] = value
        elif tag == "NodeLabel":
            _label_node(element)
        elif tag == "key":
            key = attributes.get("id", "")
            names[key] = attributes.get("attr.name", key)
            if "default" in values:
                defaults[attributes.get("for", "all")][names[key]] = values["default"]
        elif tag == "node":
            label = next(filter(None, map(values.get, _LABELS)), None)
            records.add_vertex(
                attributes.get("id"), label, defaults["all"] | defaults["node"] | values, line
            )
        elif tag == "edge":
            default = "true" if element.inherited("edgedefault") == "directed" else "false"
            directed = attributes.get("directed", default) in ("true", "1")
            ends = attributes.get("source"), attributes.get("target")
            records.add_edge(ends, defaults["all"] | defaults["edge"] | values, directed, line)
        elif tag == "hyperedge":
            raise InputError(f"{records.where(line)}: hyperedges are not supported")
        elif tag == "graph" and parent.parent is None:
            yield records.edges(options)
            records = Records(source.name)


def _label_node(drawn: Element) -> None:
    """Give a node the first label that yEd draws on it, which stands deep in its data."""
    node = drawn
    while node.parent is not None and node.tag != "node":
        node = node.parent
    node.values[drawn.tag] = node.values.get(drawn.tag) or "".join(drawn.text).strip()


def write(file: BinaryIO, export: Export) -> None:
    """Write the graph, with each name as an id and as the attribute that Cytoscape shows."""
    if "name" in export.attributes:
        raise InputError("the attribute 'name' is kept for the names of the vertices")
    names = np.array(list(map(escaped, export.names)), object)
    sources, targets, weights = export.edges
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
    ]
    data = np.full(len(names), "", object)
    for number, (title, values) in enumerate(export.attributes.items()):
        kind = type_of(values.values())
        head.append(
            f'<key id="a{number}" for="node" attr.name="{escaped(title)}" attr.type="{kind}"/>'
        )
        for vertex, value in values.items():
            data[vertex] += f'<data key="a{number}">{escaped(value)}</data>'
    edge, columns = '<edge source="%s" target="%s"/>\n', [names[sources], names[targets]]
    if export.graph.weighted:
        kind = type_of(weights.tolist())
        head.append(f'<key id="weight" for="edge" attr.name="weight" attr.type="{kind}"/>')
        edge = '<edge source="%s" target="%s"><data key="weight">%s</data></edge>\n'
        columns.append(weights)
    file.write("\n".join([*head, '<graph edgedefault="undirected">\n']).encode())
    node = '<node id="%s"><data key="name">%s</data>%s</node>\n'
    export.write_lines(file, node, names, names, data)
    export.write_lines(file, edge, *columns)
    file.write(b"</graph>\n</graphml>\n")
