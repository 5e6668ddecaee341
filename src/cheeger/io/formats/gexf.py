"""GEXF, Gephi's format. A dynamic graph is read as everything that it ever holds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats.markup import elements, escaped, type_of
from cheeger.io.formats.records import Records
from cheeger.io.options import Options
from cheeger.io.source import Source

_DYNAMIC_WEIGHT = "\0"  # no title can be this; it overrides the weight in the edge's own tag


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read the graph of a file."""
    titles: dict[str, dict[str, str]] = defaultdict(dict, edge={"weight": _DYNAMIC_WEIGHT})
    defaults: dict[str, dict[str, str]] = defaultdict(dict)  # both for nodes and for edges
    records = Records(source.name)
    for element in elements(source):
        tag, attributes, line, parent, text, values = element
        if parent is None or (owner := parent.parent) is None:
            if tag == "graph":
                yield records.edges(options)
                records = Records(source.name)
        elif tag == "default":
            parent.values[tag] = "".join(text)
        elif tag == "attribute":
            key, holder = attributes.get("id", ""), parent.attributes.get("class", "node")
            title, dynamic = (
                attributes.get("title", key),
                parent.attributes.get("mode") == "dynamic",
            )
            names = key.lower(), title.lower() if dynamic else ""
            is_weight = holder == "edge" and "weight" in names
            titles[holder][key] = _DYNAMIC_WEIGHT if is_weight else title
            if "default" in values:
                defaults[holder]["weight" if is_weight else title] = values["default"]
        elif tag == "attvalue":
            key = attributes.get("for", attributes.get("id", ""))
            _set_value(owner.values, titles[owner.tag].get(key, key), attributes.get("value", ""))
        elif tag == "node":
            label = attributes.get("label")
            records.add_vertex(attributes.get("id"), label, defaults[tag] | values, line)
        elif tag == "edge":
            if (weight := values.pop(_DYNAMIC_WEIGHT, attributes.get("weight"))) is not None:
                values["weight"] = weight
            directed = attributes.get("type", element.inherited("defaultedgetype")) == "directed"
            ends = attributes.get("source"), attributes.get("target")
            records.add_edge(ends, defaults[tag] | values, directed, line)


def _set_value(values: dict[str, Any], title: str, value: str) -> None:
    """Keep a value. One that changes over time is no number, and so is refused as a weight."""
    values[title] = value if values.get(title, value) == value else "that changes over time"


def write(file: BinaryIO, export: Export) -> None:
    """Write the graph as GEXF 1.2."""
    names = np.array(list(map(escaped, export.names)), object)
    sources, targets, weights = export.edges
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">',
        '<graph mode="static" defaultedgetype="undirected">',
    ]
    data, declared = np.full(len(names), "", object), []
    for number, (title, values) in enumerate(export.attributes.items()):
        kind = type_of(values.values())
        declared.append(f'<attribute id="{number}" title="{escaped(title)}" type="{kind}"/>')
        for vertex, value in values.items():
            data[vertex] += f'<attvalue for="{number}" value="{escaped(value)}"/>'
    if declared:
        head += ['<attributes class="node" mode="static">', *declared, "</attributes>"]
    data[data != ""] = "<attvalues>" + data[data != ""] + "</attvalues>"
    file.write("\n".join([*head, "<nodes>\n"]).encode())
    export.write_lines(file, '<node id="%s" label="%s">%s</node>\n', names, names, data)
    file.write(b"</nodes>\n<edges>\n")
    columns = [np.arange(len(weights)), names[sources], names[targets], weights]
    edge = '<edge id="%s" source="%s" target="%s"' + ' weight="%s"' * export.graph.weighted + "/>\n"
    export.write_lines(file, edge, *columns[: edge.count("%s")])
    file.write(b"</edges>\n</graph>\n</gexf>\n")
