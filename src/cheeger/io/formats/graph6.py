"""nauty's graph6 and sparse6: one graph a line, in printable characters that hold 6 bits each.

`numbered_lines` and `line_graphs` are separate steps, so that a batch can go on after a bad line.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices, Integers
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.limits import MAX_LINE_BYTES, check_vertices
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.source import numbered_lines as source_lines
from cheeger.io.text.cells import Bytes

_BIAS = 63  # a character is its 6 bits plus this
_HEADERS = (b">>graph6<<", b">>sparse6<<")
_LINE = re.compile(rb"(:?)(?:([?-}])|~([?-}][?-~]{2})|~~([?-~]{6}))([?-~]*)")
_LONG_LINE_START = re.compile(rb"~[?-~]{500}")
_CACHED_LABELS = 1000  # graphs up to this size share their tuple of labels


class _Line(NamedTuple):
    n: int
    body: bytes  # the characters that hold the edges
    sparse: bool


def numbered_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not empty, with its number, as soon as it has arrived."""
    lines = ((number, _bare(line)) for number, line in source_lines(source.chunks()))
    return ((number, text) for number, text in lines if text)


def _bare(line: bytes) -> bytes:
    line = line.strip()
    return line.partition(b"<<")[2] if line.startswith(_HEADERS) else line


def line_graphs(lines: Sequence[bytes], name: str = "") -> list[Graph | InputError]:
    """Return the graph or the error of each of `numbered_lines`, decoded together.

    >>> line_graphs([b"Bw", b"B!"])
    [<Graph with 3 vertices and 3 edges>, InputError('this is not graph6 or sparse6')]
    """
    found: list[Any] = [None] * len(lines)
    dense: dict[int, _Line] = {}
    for at, line in enumerate(lines):
        try:
            if (parts := _parts(line)).sparse:
                found[at] = _sparse_edges(parts).graph(Options(), name)
            else:
                dense[at] = parts
        except InputError as error:
            found[at] = error
    for at, graph in zip(dense, _dense_graphs(list(dense.values()), name), strict=True):
        found[at] = graph
    return found


def line_graph(line: bytes, name: str = "") -> Graph:
    """Return the graph of one of `numbered_lines`."""
    if isinstance(found := line_graphs([line], name)[0], InputError):
        raise found
    return found


def encode(
    count: int, n: int, graph: NDArray[Any] | int, low: NDArray[Any], high: NDArray[Any]
) -> list[bytes]:
    """Return the graph6 of `count` graphs on `n` vertices, given the `graph` of each edge.

    Each edge is listed once, with ``low < high``.

    >>> matrices = np.array([np.ones((3, 3)), np.zeros((3, 3))])
    >>> encode(2, 3, *np.triu(matrices, 1).nonzero())
    [b'Bw', b'B?']
    """
    if _body_length(n) > MAX_LINE_BYTES:
        raise InputError(f"{n:,} vertices are too many for graph6, which has a bit for each pair")
    size = [n] if n < _BIAS else [_BIAS, n >> 12, n >> 6 & 63, n & 63]
    width = len(size) + _body_length(n)
    text = np.full((count, width), _BIAS, np.uint8)
    text[:, : len(size)] += np.array(size, np.uint8)
    pair = high.astype(np.int64) * (high - 1) // 2 + low
    at = np.int64(width) * graph + len(size) + pair // 6
    np.add.at(text.ravel(), at, (32 >> pair % 6).astype(np.uint8))
    return [row.tobytes() for row in text]


def _dense_graphs(lines: list[_Line], name: str) -> Iterator[Graph]:
    """Yield the graphs of graph6 lines, whose arrays are slices of the same few."""
    if not lines:
        return
    sizes = [line.n for line in lines]
    characters = np.frombuffer(b"".join([line.body for line in lines]), np.uint8)
    indptrs, indices, starts = _dense_rows(characters, np.array(sizes, np.int64))
    bounds, weights = starts.tolist(), np.ones(len(indices))
    shared = {n: (_labels(n), np.arange(n, dtype=np.int32), np.zeros(n)) for n in set(sizes)}
    first = 0
    for n, start, end in zip(sizes, bounds, bounds[1:], strict=False):
        labels, order, loops = shared[n]
        csr = Csr(indptrs[first : first + n + 1], indices[start:end], weights[: end - start])
        yield Graph(labels, order, csr, loops, name=name)
        first += n + 2


def recognises(head: bytes) -> bool:
    """Say whether at least half of the first lines are graph6 or sparse6."""
    if head.lstrip().startswith(_HEADERS) or _LONG_LINE_START.match(head):
        return True
    lines = head.split(b"\n", 20)
    lines = [line.strip() for line in (lines[:-1] or lines) if line.strip()]
    return bool(lines) and 2 * sum(map(_is_valid, lines)) >= len(lines)


def read(source: Source, options: Options) -> Iterator[Edges | Graph | InputError]:
    """Read one graph a line, lazily. An error stands in the place of a bad line."""
    plain = options.parallel is None and options.min_weight is None and not options.weight_name
    for number, line in numbered_lines(source):
        where = f"{source.name}, line {number}"
        try:
            found: Edges | Graph | InputError = line_graph(line, where) if plain else _edges(line)
        except InputError as error:
            found = InputError(f"{where}: {error}")
        yield found


def write(file: BinaryIO, export: Export) -> None:
    """Write one line of graph6."""
    graph, n = export.graph, export.graph.n_vertices
    _, place = export.numbering(0)
    if graph.weighted or graph.loops.any():
        raise InputError("graph6 cannot hold weights or loops")
    low, high = np.sort([place[end] for end in export.edges[:2]], axis=0)
    file.writelines([*encode(1, n, 0, low, high), b"\n"])


def _edges(line: bytes) -> Edges:
    if (parts := _parts(line)).sparse:
        return _sparse_edges(parts)
    return Edges.numbered(parts.n, 0, *line_graph(line).edge_arrays()[:2])


def _sparse_edges(line: _Line) -> Edges:
    """Return the edges of a sparse6 line, which may hold loops and parallel edges."""
    n, body, _ = line
    check_vertices(n, len(body))
    width = (n - 1).bit_length() if n else 0
    low, high = np.empty((2, 6 * len(body) // (width + 1)), np.int32)
    count = _sparse_ends(np.frombuffer(body, np.uint8), n, width, low, high)
    order = np.arange(n, dtype=np.int32)
    return Edges(_labels(n), low[:count], high[:count], multigraph=True, order=order)


def _labels(n: int) -> tuple[str, ...]:
    return _numerals(n) if n < _CACHED_LABELS else _numerals.__wrapped__(n)


@lru_cache(maxsize=64)
def _numerals(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(n)))


def _body_length(n: int) -> int:
    return (n * (n - 1) // 2 + 5) // 6


def _parts(line: bytes) -> _Line:
    if not (match := _LINE.fullmatch(line)):
        kind = {b"&": "digraph6", b";": "incremental sparse6"}.get(line[:1])
        raise InputError(f"{kind} is not supported" if kind else "this is not graph6 or sparse6")
    n, body, sparse = 0, match[5], bool(match[1])
    for character in match[2] or match[3] or match[4]:
        n = n << 6 | character - _BIAS
    if not sparse and len(body) != _body_length(n):
        raise InputError(
            f"graph6 for {n:,} vertices has {_body_length(n):,} characters of edges, "
            f"and this line has {len(body):,}"
        )
    return _Line(n, body, sparse)


def _is_valid(line: bytes) -> bool:
    try:
        return bool(_LINE.fullmatch(line) and _parts(line))  # a match fails faster than an error
    except InputError:
        return False


@kernel
def _dense_rows(characters: Bytes, sizes: Integers) -> tuple[Indices, Indices, Integers]:
    """Return the sorted rows of graphs side by side, and where each graph's entries start.

    A graph on n vertices has n + 2 of the row pointers, which count from its own start. The bits
    stand for the pairs (0, 1), (0, 2), (1, 2), (0, 3) and so on.
    """
    ones = 0
    for character in characters:
        for bit in range(6):
            ones += (character - _BIAS) >> bit & 1
    indptrs = np.zeros(sizes.sum() + 2 * len(sizes), np.int32)
    indices, starts = np.zeros(2 * ones, np.int32), np.zeros(len(sizes) + 1, np.int64)
    low, high = np.zeros(ones + 1, np.int32), np.zeros(ones + 1, np.int32)
    at = first = 0
    for graph, n in enumerate(sizes):
        indptr, entries = indptrs[first:], indices[starts[graph] :]
        count = bits = left = 0
        for v in range(1, n):
            for u in range(v):
                if left == 0:
                    at, bits, left = at + 1, characters[at] - _BIAS, 6
                left -= 1
                low[count], high[count] = u, v
                count += bits >> left & 1
        for edge in range(count):
            indptr[low[edge] + 2] += 1
            indptr[high[edge] + 2] += 1
        for v in range(2, n + 2):
            indptr[v] += indptr[v - 1]
        for edge in range(count):  # indptr[v + 1] is the next free slot of row v
            for row, other in ((low[edge], high[edge]), (high[edge], low[edge])):
                entries[indptr[row + 1]] = other
                indptr[row + 1] += 1
        starts[graph + 1], first = starts[graph] + 2 * count, first + n + 2
    return indptrs, indices, starts


@kernel
def _sparse_ends(characters: Bytes, n: int, width: int, low: Indices, high: Indices) -> int:
    """List the edges. Each item is a bit that steps v on, then a vertex to jump to or to join."""
    count = v = buffer = held = 0
    for character in characters:
        buffer, held = buffer << 6 | character - _BIAS, held + 6
        while held > width:
            held -= width + 1
            item, buffer = buffer >> held, buffer & (1 << held) - 1
            v += item >> width
            u = item & (1 << width) - 1
            if u > v:
                v = u
            elif v < n:
                low[count], high[count] = u, v
                count += 1
    return count
