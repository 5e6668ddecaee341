"""What GML, GraphML, GEXF and JSON share: vertices with ids, and edges with attributes."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import counted, excerpt
from cheeger.io.edges import Edges, vertex_attributes
from cheeger.io.options import Options
from cheeger.io.roles import attribute_weights, is_number
from cheeger.io.text.numbers import exact_number

_SERIAL_ID = re.compile(r"n?\d+(?:::n\d+)*")  # yEd nests them: n0::n1


@dataclass
class Records:
    """The vertices and edges of one graph, gathered in the order of the file.

    Attributes
    ----------
    name, unit
        For messages: the file, and what the place of a record counts.
    labels
        The label of each id, or None if it has none.
    values
        The attributes of each id that has any.
    """

    name: str
    unit: str = "line"
    labels: dict[str, str | None] = field(default_factory=dict)
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    ends: list[str] = field(default_factory=list)
    attributes: list[dict[str, Any]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    directed: list[bool] = field(default_factory=list)
    places: list[int] = field(default_factory=list)

    def add_vertex(self, key: Any, label: Any, values: dict[str, Any], place: int) -> None:
        """Declare a vertex."""
        if not isinstance(key, str):
            raise InputError(f"{self.where(place)}: a vertex has no id")
        if key in self.labels:
            raise InputError(f"{self.where(place)}: two vertices have the id {excerpt(key)}")
        self.labels[key] = label if isinstance(label, str) else None
        if values:
            self.values[key] = values

    def add_edge(
        self, ends: tuple[Any, Any], attributes: dict[str, Any], directed: bool, place: int
    ) -> None:
        """Declare an edge."""
        if not (isinstance(ends[0], str) and isinstance(ends[1], str)):
            raise InputError(f"{self.where(place)}: an edge lacks its source or its target")
        self.ends += ends
        self.attributes.append(attributes)
        self.directed.append(directed)
        self.places.append(place)

    def where(self, place: int) -> str:
        """Name the file and a place in it."""
        return f"{self.name}, {self.unit} {place}"

    def edges(self, options: Options, multigraph: bool = True) -> Edges:
        """Return what was gathered. Parallel undirected edges add, unless it is no `multigraph`."""
        notices = self.notices
        ids = dict.fromkeys([*self.labels, *self.ends])
        if undeclared := len(ids) - len(self.labels):
            notices.append(
                f"Added {counted(undeclared, 'vertex', 'vertices')} named only by edges."
            )
        position = dict(zip(ids, range(len(ids)), strict=True))
        ends = np.fromiter(map(position.__getitem__, self.ends), np.int32).reshape(-1, 2)
        edges = Edges(self._names(list(ids), notices), ends[:, 0], ends[:, 1], notices=notices)
        named = ((edges.labels[position[key]], values) for key, values in self.values.items())
        edges.attributes = vertex_attributes(named)
        edges.locate = lambda row: self.where(self.places[row])
        if options.needs_weights and self.attributes:
            key, values = attribute_weights(self.attributes, options.weight_name, notices)
            if values is not None:
                edges.weights = [exact_number(v) if isinstance(v, str) else v for v in values]
                edges.details["weight"] = key
            elif any(is_number(value) for record in self.attributes for value in record.values()):
                edges.details["unused"] = "attributes"
        edges.declare(np.array(self.directed, np.bool_))
        edges.multigraph = multigraph and edges.multigraph
        return edges

    def _names(self, ids: list[str], notices: list[str]) -> list[str]:
        """Name the vertices by their labels where the ids only count them."""
        labels = list(map(self.labels.get, ids))
        if not any(labels) or labels == ids or not all(map(_SERIAL_ID.fullmatch, ids)):
            return ids
        if not all(labels) or len(set(labels)) < len(labels):
            notices.append("Named the vertices by id, since labels repeat or are missing.")
            return ids
        return list(map(str, labels))
