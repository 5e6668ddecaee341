"""METIS graphs: a header ``n m [fmt [ncon]]``, then one line of neighbours for each vertex."""

import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.text import listed
from cheeger.core.types import Indices, Integers
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats.numbering import FROM_ZERO, first_name
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.cells import Document
from cheeger.io.text.rows import Rows, split

_FMT = re.compile(r"0*[01]{1,3}")


class _Header(NamedTuple):
    vertices: int
    edges: int
    leading: int  # the fields before a vertex's neighbours: its size and weights
    weighted: bool
    sized: bool


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a METIS graph."""
    rows = split(Document(source.read(), source.name))
    try:
        edges = parse(rows.without(rows.starting_with(b"%")), options)
    except InputError as error:
        if options.format is None:  # other formats borrow the ending .graph
            raise InputError(f"{error} (read as METIS; --format chooses another)") from None
        raise
    yield edges


def parse(rows: Rows, options: Options) -> Edges:
    """Return the edges in the rows of a METIS file that are not comments."""
    header, body = _header(rows), rows[1:]
    if len(body) > header.vertices:
        raise InputError(f"{body.where(header.vertices)}: there are more lines than vertices")
    vertex_of = _vertices_of(rows, header.vertices)
    step = 1 + header.weighted
    if (odd := (body.widths < header.leading) | ((body.widths - header.leading) % step > 0)).any():
        raise InputError(f"{body.where(int(odd.argmax()))}: a weight or a neighbour is missing")
    cells, row = body.flattened(header.leading)
    neighbours = cells[::step]
    sources, targets = vertex_of[row[::step]], numbers.vertex_numbers(neighbours, header.vertices)
    loops = np.count_nonzero(sources == targets)
    if 2 * header.edges not in (len(targets), len(targets) + loops, len(targets) - loops):
        raise InputError(
            f"the header declares {header.edges:,} edges, and the lines list {len(targets):,} "
            "ends of edges; the file may be cut short"
        )
    _require_symmetry(sources, targets, neighbours.where)
    edges = Edges.numbered(header.vertices, first_name(rows.fields.document), sources, targets)
    edges.matrix, edges.locate, edges.details["format"] = True, neighbours.where, "metis"
    edges.directed = False
    if header.weighted and options.needs_weights:
        edges.weights = numbers.weights(cells[1::2])
    if header.leading:
        edges.attributes = _attributes(header, body, [edges.labels[v] for v in vertex_of])
        edges.notices.append(
            "The sizes and weights of the vertices are unused unless they are named as the "
            f"masses ({listed(edges.attributes, 3)})."
        )
    return edges


def _attributes(header: _Header, body: Rows, labels: list[Any]) -> dict[str, dict[Any, Any]]:
    """Return the fields before the neighbours. A vertex with an empty line has none."""
    count = header.leading - header.sized
    weights = ["weight"] if count == 1 else [f"weight{at + 1}" for at in range(count)]
    names = ["size"] * header.sized + weights
    columns = (body.cells([at]).texts() for at in range(header.leading))
    return {n: dict(zip(labels, c, strict=False)) for n, c in zip(names, columns, strict=True)}


def _header(rows: Rows) -> _Header:
    fields = rows.texts(0) if len(rows) and rows.widths[0] <= 4 else []
    values = numbers.counts(fields) or []
    if len(values) < 2 or not all(map(_FMT.fullmatch, fields[2:3])):
        start = f"{rows.where(0)}: " if len(rows) else ""
        raise InputError(f"{start}expected a METIS header, such as '34 78' or '34 78 001'")
    code = values[2] if len(values) > 2 else 0
    constraints = max(1, values[3]) if len(values) > 3 else 1
    leading = code // 100 + code // 10 % 10 * constraints
    if leading > rows.fields.document.size:
        raise InputError(f"{rows.where(0)}: the file is too short for so many vertex weights")
    return _Header(values[0], values[1], leading, code % 10 == 1, code >= 100)


def _vertices_of(rows: Rows, count: int) -> Integers:
    """Return the vertex of each row below the header. An empty line is a vertex with no edge."""
    document = rows.fields.document
    comments = document.lines(
        [match.end() - 1 for match in re.finditer(rb"(?m)^[ \t]*%", document.data)]
        if b"%" in document.data
        else []
    )
    lines = np.append(rows.lines(), document.lines(document.size))
    lines -= comments.searchsorted(lines)
    vertices = lines[1:] - lines[0] - 1
    if vertices[-1] + 1 < count:
        raise InputError(
            f"the header declares {count:,} vertices, and there are lines for only "
            f"{max(0, vertices[-1]):,}; the file may be cut short"
        )
    if len(rows) > 1 and vertices[-2] >= count:
        if len(rows) - 1 < count:
            raise InputError(f"{rows.where(-1)}: there are more lines than vertices")
        return np.arange(count)  # every vertex has a line of its own, so empty lines mean nothing
    return vertices[:-1]


def _require_symmetry(sources: Integers, targets: Indices, where: Callable[[int], str]) -> None:
    forward, back = sources << 32 | targets, targets.astype(np.int64) << 32 | sources
    if not np.array_equal(np.sort(forward), np.sort(back)):
        at = int(np.isin(forward, back).argmin())
        raise InputError(
            f"{where(at)}: vertex {sources[at] + 1} lists {targets[at] + 1}, which does not list "
            "it as often"
        )


def write(file: BinaryIO, export: Export) -> None:
    """Write a METIS graph."""
    graph = export.graph
    first, place = export.numbering(1, 0)
    if graph.loops.any() or not graph.integral:
        raise InputError("METIS cannot hold loops, or weights that are not integers")
    file.write(FROM_ZERO * (first == 0))
    file.write(f"{graph.n_vertices} {graph.n_edges}{' 001' * graph.weighted}\n".encode())
    place = place[graph.order]
    fields: Any = place[graph.csr.indices].astype(np.int64) + 1
    step = 1 + graph.weighted
    if graph.weighted:
        weights = graph.big.edges if graph.big else graph.csr.weights.astype(np.int64)
        fields = np.stack([fields, weights], axis=1).ravel()
    bounds = (step * graph.csr.indptr.astype(np.int64)).tolist()
    for v in place.argsort().tolist():
        file.write(" ".join(map(str, fields[bounds[v] : bounds[v + 1]].tolist())).encode() + b"\n")
