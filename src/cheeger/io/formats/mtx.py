"""Matrix Market files, in coordinate or array form, with every field and symmetry."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats.numbering import FROM_ZERO, first_name
from cheeger.io.limits import check_vertices
from cheeger.io.options import Options
from cheeger.io.roles import CHECKS
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.cells import Cells, Document
from cheeger.io.text.rows import Rows, split

_BANNER = re.compile(
    r"%+ ?matrixmarket matrix (coordinate|array) "
    r"(real|double|integer|unsigned-integer|complex|pattern)"
    r"(?: (general|symmetric|skew-symmetric|hermitian))?"
)


class _Banner(NamedTuple):
    form: str = "coordinate"
    field: str = "pattern"
    symmetry: str = "symmetric"


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an adjacency matrix."""
    yield read_entries(source, options)[0]


def read_entries(
    source: Source, options: Options, square: bool = True
) -> tuple[Edges, tuple[int, int]]:
    """Return each entry that is listed, as an edge from its row to its column, and the shape."""
    document = Document(source.read(), source.name)
    rows = split(document)
    banner = _banner(rows)
    size_line, body = _size_line(rows, banner)
    m, n, entries = _sizes(size_line, banner, square)
    if len(body) != entries:
        raise InputError(
            f"the header declares {entries:,} entries, and there are {len(body):,}"
            + ("; the file may be cut short" if len(body) < entries else "")
        )
    edges = Edges.numbered(n, first_name(document), [], [], matrix=True, locate=body.where)
    edges.directed = None if banner.symmetry == "general" else False
    indices = 2 if banner.form == "coordinate" else 0
    values = {"pattern": 0, "complex": 2}.get(banner.field, 1)
    if not values and entries and body.widths[0] == 3:
        values = 1
        edges.notices.append("Took the third column as weights, though no header declares them.")
    body.require_width(indices + values, indices + values, f"{indices + values} numbers")
    if indices and m == n:
        edges.sources, edges.targets = (
            numbers.vertex_numbers(body.cells([0, 1]), n).reshape(-1, 2).T
        )
    elif indices:
        edges.sources = numbers.vertex_numbers(body.cells([0]), m)
        edges.targets = numbers.vertex_numbers(body.cells([1]), n)
    elif banner.symmetry == "general":
        edges.targets, edges.sources = np.divmod(np.arange(entries), max(m, 1))
    else:
        edges.targets, edges.sources = np.triu_indices(n, banner.symmetry == "skew-symmetric")
    if values:
        edges.weights = _weights(
            [body.cells([indices + at]) for at in range(values)], banner, options
        )
    return edges if indices else edges.only(edges.weights != 0), (m, n)


def _banner(rows: Rows) -> _Banner:
    text = " ".join(rows.texts(0)).lower() if len(rows) else ""
    if "matrixmarket" not in text:
        return _Banner()
    if not (match := _BANNER.fullmatch(text)) or match.groups()[:2] == ("array", "pattern"):
        raise InputError(f"{rows.where(0)}: this is not the Matrix Market header of a matrix")
    return _Banner(*match.groups("general"))


def _size_line(rows: Rows, banner: _Banner) -> tuple[Rows, Rows]:
    """Return the row of sizes and those of the entries.

    Network Repository puts the sizes in the last comment, which counts if the next row won't do.
    """
    comments = rows.starting_with(b"%")
    data, above = rows.without(comments), rows[: int(np.append(comments, False).argmin())][-1:]
    first = _counts(data)
    if banner.form == "coordinate" and len(commented := _counts(above)) == 3:
        sound = len(first) == 3 and first[0] == first[1] and first[2] == len(data) - 1
        if not sound and (len(first) != 3 or commented[2] == len(data)):
            return above, data
    return data[:1], data[1:]


def _counts(rows: Rows) -> list[int]:
    """Return the whole numbers that make up the first row, which may be a comment."""
    return numbers.counts(" ".join(rows.texts(0)).lstrip("%").split() if len(rows) else []) or []


def _sizes(rows: Rows, banner: _Banner, square: bool) -> tuple[int, int, int]:
    """Return the numbers of rows, of columns and of entries."""
    sizes = _counts(rows)
    if len(sizes) != (3 if banner.form == "coordinate" else 2):
        start = f"{rows.where(0)}: " if len(rows) else ""
        raise InputError(f"{start}expected the numbers of rows, columns and entries")
    m, n = sizes[:2]
    if m != n and square:
        raise InputError(f"{rows.where(0)}: an adjacency matrix is square, not {m} by {n}{CHECKS}")
    if m != n and banner.symmetry != "general":
        raise InputError(f"{rows.where(0)}: a matrix of {m} by {n} needs a header with 'general'")
    check_vertices(max(m, n), rows.fields.document.size)
    if banner.form == "coordinate":
        return m, n, sizes[2]
    triangle = n * (n - 1) // 2
    return m, n, {"general": m * n, "skew-symmetric": triangle}.get(banner.symmetry, triangle + n)


def _weights(parts: list[Cells], banner: _Banner, options: Options) -> Any:
    cells, *imaginary = parts
    weights = numbers.weights(cells, options.decimal)
    unreal = numbers.weights(imaginary[0]) != 0 if imaginary else np.zeros(len(cells), np.bool_)
    if not options.needs_weights:
        return (weights != 0) | unreal
    if unreal.any():
        where = cells.where(int(unreal.argmax()))
        raise InputError(f"{where}: the weight is not a real number{numbers.IGNORE_WEIGHTS}")
    if banner.symmetry == "skew-symmetric" and weights.any():
        raise InputError(f"a skew-symmetric matrix has negative weights{numbers.IGNORE_WEIGHTS}")
    return weights


def write(file: BinaryIO, export: Export) -> None:
    """Write the lower triangle of the adjacency matrix."""
    graph = export.graph
    first, place = export.numbering(1, 0)
    sources, targets, weights = export.edges
    ends = np.sort([place[sources], place[targets]], axis=0) + 1
    field = "integer" if weights.dtype == np.int64 else "real"
    field = field if graph.weighted else "pattern"
    file.write(f"%%MatrixMarket matrix coordinate {field} symmetric\n".encode())
    file.write(FROM_ZERO * (first == 0))
    file.write(f"{graph.n_vertices} {graph.n_vertices} {len(weights)}\n".encode())
    columns = [*ends[::-1], *[weights] * graph.weighted]
    export.write_lines(file, " ".join(["%s"] * len(columns)) + "\n", *columns)
