"""Pajek networks and projects: ``*Vertices``, then sections of edges, arcs, lists or matrices."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import excerpt
from cheeger.core.types import Indices
from cheeger.io.edges import Edges
from cheeger.io.limits import check_vertices
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.cells import Cells, Document
from cheeger.io.text.rows import Rows, split

_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_OTHER_OBJECTS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


class _Section(NamedTuple):
    keyword: str
    arguments: list[str]
    head: Rows
    rows: Rows

    @property
    def where(self) -> str:
        return self.head.where(0)


class _Part(NamedTuple):
    """The edges of one section. `weights` is None if it gives none."""

    sources: Indices
    targets: Indices
    weights: Any
    cells: Cells


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read each network of a file, passing over its partitions and vectors."""
    rows = split(Document(source.read(), source.name))
    network: list[_Section] = []
    in_network = True
    for section in _sections(rows.without(rows.starting_with(b"%#"))):
        starts_object = section.keyword in ("*network", *_OTHER_OBJECTS)
        if network and (starts_object or section.keyword == "*vertices"):
            yield _network(network, options)
            network = []
        if starts_object:
            in_network = section.keyword == "*network"
        elif in_network:
            network.append(section)
    if network:
        yield _network(network, options)


def _sections(rows: Rows) -> Iterator[_Section]:
    """Yield the sections. What stands above the first is a title."""
    heads = np.flatnonzero(rows.starting_with(b"*")).tolist()
    if len(rows) and not heads:
        raise InputError(f"{rows.where(0)}: expected a Pajek section, such as *Vertices")
    for head, end in zip(heads, [*heads[1:], len(rows)], strict=False):
        keyword, *arguments = rows.texts(head)
        keyword, colon, relation = keyword.lower().partition(":")
        arguments = [colon + relation] * bool(colon) + arguments
        yield _Section(keyword, arguments, rows[head : head + 1], rows[head + 1 : end])


def _network(sections: list[_Section], options: Options) -> Edges:
    vertices, *others = sections
    sizes = numbers.counts(vertices.arguments[:2])
    if vertices.keyword != "*vertices" or not sizes or sizes[-1] > sizes[0]:
        raise InputError(f"{vertices.where}: expected *Vertices and their number")
    check_vertices(sizes[0], vertices.rows.fields.document.size)
    if not others:
        raise InputError("no section of edges follows *Vertices; the file may be cut short")
    parts = [_edges(section, sizes, options) for section in others]
    sources, targets = (np.concatenate([part[end] for part in parts]) for end in (0, 1))
    starts = np.concatenate([part.cells.starts for part in parts])
    edges = Edges.numbered(sizes[0], 1, sources, targets)
    edges.locate = lambda row: vertices.rows.fields.document.where(starts[row])
    edges.matrix = all(section.keyword == "*matrix" for section in others)
    if not edges.matrix:
        arcs = [not section.keyword.startswith("*edges") for section in others]
        edges.declare(np.repeat(arcs, [len(part.sources) for part in parts]))
    elif len(sizes) > 1:  # a matrix from one mode to the other has no mirror image
        edges.directed = False
    if any(part.weights is not None for part in parts):
        weights = [np.ones(len(p.sources)) if p.weights is None else p.weights for p in parts]
        edges.weights = np.concatenate(weights)
    _name_vertices(edges, vertices.rows)
    return edges


def _name_vertices(edges: Edges, rows: Rows) -> None:
    labels = list(edges.labels)
    vertices = numbers.vertex_numbers(rows.cells([0]), len(labels)).tolist()
    for vertex, name in zip(vertices, rows.cells([1]).texts(), strict=True):
        labels[vertex] = name or labels[vertex]
    if len(set(labels)) < len(labels):
        edges.notices.append("Named the vertices by number, since their labels repeat.")
    elif labels != edges.labels:
        edges.labels, edges.order = labels, None


def _edges(section: _Section, sizes: list[int], options: Options) -> _Part:
    rows, n = section.rows, sizes[0]
    if section.keyword not in _EDGE_SECTIONS:
        raise InputError(f"{section.where}: unknown section {excerpt(section.keyword)}")
    if section.keyword == "*matrix":
        return _matrix(section, sizes)
    if section.keyword.endswith("list"):
        cells, row = rows.flattened(1)
        minus = cells.document.array[cells.starts] == ord("-")  # a sign only changes the drawing
        targets = numbers.vertex_numbers(Cells(cells.document, cells.starts + minus, cells.ends), n)
        return _Part(numbers.vertex_numbers(rows.cells([0]), n)[row], targets, None, cells)
    if (declared := numbers.counts(section.arguments[:1])) and len(rows) < declared[0]:
        raise InputError(f"{section.where}: too few edges follow; the file may be cut short")
    rows = _without_relations(rows)
    ends, thirds = numbers.vertex_numbers(rows.cells([0, 1]), n), rows.cells([2])
    # Where the weight is left out, a keyword about the drawing may stand, such as "c Blue".
    letter = thirds.document.array[thirds.starts] | np.uint8(0x20)
    drawn = (letter >= ord("a")) & (letter <= ord("z")) & (rows.widths > 3)
    given = Cells(thirds.document, thirds.starts, np.where(drawn, thirds.starts, thirds.ends))
    weighted = options.needs_weights and (given.starts < given.ends).any()
    weights = numbers.weights(given, options.decimal, empty=1) if weighted else None
    return _Part(ends[::2], ends[1::2], weights, thirds)


def _without_relations(rows: Rows) -> Rows:
    """Drop the ``2:`` with which a line of a multi-relational network names its relation."""
    fields = rows.fields
    named = (fields.document.array[fields.ends[rows.firsts] - 1] == ord(":")) & (rows.widths > 1)
    return Rows(fields, rows.firsts + named, rows.widths - named)


def _matrix(section: _Section, sizes: list[int]) -> _Part:
    """Read a square matrix, or that from the first mode of a two-mode network to the second."""
    cells, _ = section.rows.flattened()
    n = sizes[0]
    shift = sizes[1] if len(sizes) > 1 and len(cells) != n * n else 0
    height, width = shift or n, n - shift
    if len(cells) != height * width:
        raise InputError(
            f"{section.where}: expected {height:,} rows of {width:,} entries, and found "
            f"{len(cells):,} entries; the file may be cut short"
        )
    values = numbers.weights(cells)
    entries = np.flatnonzero(values)
    rows, columns = np.divmod(entries.astype(np.int64), max(width, 1))
    return _Part(
        rows.astype(np.int32), (columns + shift).astype(np.int32), values[entries], cells[entries]
    )
