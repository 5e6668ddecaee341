"""DIMACS graphs: a problem line ``p kind n m``, then an ``e`` or ``a`` line for each edge."""

from collections.abc import Iterator

from cheeger.core.errors import InputError
from cheeger.core.text import excerpt
from cheeger.io.edges import Edges
from cheeger.io.limits import check_vertices
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text import numbers
from cheeger.io.text.cells import Document
from cheeger.io.text.rows import split

_MOST_FIELDS = 6  # a source target lowest capacity cost
_LISTS_OF_PAIRS = ("edge", "edges", "col", "tw", "td", "tdp", "tww", "vc", "ds", "cep")


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a colouring, clique, path, flow or PACE problem as its graph."""
    document = Document(source.read(), source.name)
    rows = split(document)
    rows = rows.without(rows.starting_with(b"cC%#"))
    problem = [field.lower() for field in rows.texts(0)] if len(rows) else []
    sizes = numbers.counts(problem[2:4])
    if problem[:1] != ["p"] or sizes is None or len(sizes) != 2:
        start = f"{rows.where(0)}: " if len(rows) else ""
        raise InputError(f"{start}expected a DIMACS problem line, such as 'p edge 34 78'")
    n, declared = sizes
    check_vertices(n, document.size)
    rows = rows[1:]
    unused = rows.starting_with(b"nNvVdDxX")  # on vertices, and on how the graph was generated
    rows = rows.without(unused)
    lettered = rows.starting_with(b"eEaA")
    skip = int(lettered.any())  # PACE files list bare pairs
    if len(rows) and not skip and problem[1] not in _LISTS_OF_PAIRS:
        raise InputError(
            f"the DIMACS problem {excerpt(problem[1])} does not list the edges of a graph; "
            "its lines may be sets or clauses"
        )
    if skip and not lettered.all():
        raise InputError(f"{rows.where(int(lettered.argmin()))}: expected an 'e' or 'a' line")
    if len(rows) < declared:
        raise InputError(
            f"the problem line declares {declared:,} edges, and there are only {len(rows):,}; "
            "the file may be cut short"
        )
    rows.require_width(skip + 2, _MOST_FIELDS, "two vertices, and perhaps a weight")
    ends = numbers.vertex_numbers(rows.cells([skip, skip + 1]), n)
    edges = Edges.numbered(n, 1, ends[::2], ends[1::2], locate=rows.where)
    edges.directed = bool(rows.starting_with(b"aA").any())
    weight = skip + (3 if problem[1] == "min" else 2)
    if options.needs_weights and (rows.widths > weight).any():
        edges.weights = numbers.weights(rows.cells([weight]), options.decimal)
    if len(rows) > declared:
        edges.notices.append(f"Read {len(rows):,} edges, where {declared:,} were declared.")
    if unused.any():
        edges.notices.append("Left the lines that describe vertices unused.")
    yield edges
