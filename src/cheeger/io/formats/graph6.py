"""nauty's graph6 and sparse6: one graph a line, in printable characters that hold 6 bits each.

`numbered_lines` and `decode` are separate steps, so that a batch can go on after a bad line.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import BinaryIO, NamedTuple

import numpy as np

from cheeger.core.adjacency import from_pairs
from cheeger.core.assemble import assemble
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Indices
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.limits import MAX_LINE_BYTES, check_vertices
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Bytes

_BIAS = 63  # a character is its 6 bits plus this
_HEADERS = (b">>graph6<<", b">>sparse6<<")
_LINE = re.compile(rb"(:?)(?:([?-}])|~([?-}][?-~]{2})|~~([?-~]{6}))([?-~]*+)")
_ONES = bytes((byte - _BIAS).bit_count() if byte >= _BIAS else 0 for byte in range(256))
_LONG_LINE_START = re.compile(rb"~[?-~]{500}")
_SMALL = 1000


class Decoded(NamedTuple):
    """The graph of one line, on the vertices 0 to ``n - 1``, with ``low <= high`` on each edge."""

    n: int
    low: Indices
    high: Indices
    sparse: bool
    """Whether the line is sparse6, which may hold loops and parallel edges."""


def numbered_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not empty, with its number, as soon as it has arrived."""
    number, pending = 0, bytearray()
    for chunk in source.chunks():
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(pending) + lines[0]
            pending.clear()
        pending += rest
        for line in lines:
            number += 1
            if text := _bare(line):
                yield number, text
        if len(pending) > MAX_LINE_BYTES:
            raise InputError(f"line {number + 1} is longer than {MAX_LINE_BYTES:,} bytes")
    if text := _bare(bytes(pending)):
        yield number + 1, text


def _bare(line: bytes) -> bytes:
    line = line.strip()
    return line.partition(b"<<")[2] if line.startswith(_HEADERS) else line


def decode(line: bytes) -> Decoded:
    """Return the edges of one of `numbered_lines`.

    >>> decode(b"Bw")[:3]
    (3, array([0, 0, 1], dtype=int32), array([1, 2, 2], dtype=int32))
    """
    n, body, sparse = _parts(line)
    bits = np.frombuffer(body, np.uint8)
    if sparse:
        check_vertices(n, len(line))
        width = (n - 1).bit_length() if n else 0
        low, high = np.empty((2, 6 * len(body) // (width + 1)), np.int32)
        count = _sparse_edges(bits, n, width, low, high)
    else:
        low, high = np.empty((2, _count_ones(body)), np.int32)
        count = _dense_edges(bits, n, low, high)
    return Decoded(n, low[:count], high[:count], sparse)


def line_graph(line: bytes, name: str = "") -> Graph:
    """Return the graph of one of `numbered_lines`."""
    n, low, high, sparse = decode(line)
    labels, order = (
        _labels(n) if n < _SMALL else _labels.__wrapped__(n),
        np.arange(n, dtype=np.int32),
    )
    if sparse:
        return assemble(labels, low, high, multigraph=True, order=order, name=name)
    return Graph(labels, order, from_pairs(n, low, high, np.ones(len(low))), np.zeros(n), name=name)


def line_graphs(lines: Sequence[bytes]) -> list[Graph | InputError]:
    """Return the graph or the error of each line. Small ones of one size are decoded together."""
    found: dict[int, Graph | InputError] = {}
    alike = defaultdict(list)
    for at, line in enumerate(lines):
        try:
            n, _, sparse = _parts(line)
            if sparse or line.startswith(b"~"):
                found[at] = line_graph(line)
            else:
                alike[n].append(at)
        except InputError as error:
            found[at] = error
    for n, places in alike.items():
        found.update(zip(places, _small_graphs(n, [lines[at] for at in places]), strict=True))
    return [found[at] for at in range(len(lines))]


def _small_graphs(n: int, lines: list[bytes]) -> Iterator[Graph]:
    """Yield the graphs of valid graph6 lines whose size takes one character."""
    count, (high, low) = len(lines), np.tril_indices(n, -1)
    sixes = np.frombuffer(b"".join(lines), np.uint8).reshape(count, -1)[:, 1:] - np.uint8(_BIAS)
    bits = np.unpackbits(sixes[:, :, None], axis=2)[:, :, 2:].reshape(count, 6 * sixes.shape[1])
    matrices = np.zeros((count, n, n), np.bool_)
    matrices[:, high, low] = matrices[:, low, high] = bits[:, : len(low)]
    indptrs = np.zeros((count, n + 1), np.int32)
    matrices.sum(axis=2).cumsum(axis=1, out=indptrs[:, 1:])
    indices = (np.flatnonzero(matrices) % max(n, 1)).astype(np.int32)
    order, loops, ones, start = np.arange(n, dtype=np.int32), np.zeros(n), np.ones(n * n), 0
    for indptr, size in zip(indptrs, indptrs[:, -1].tolist(), strict=True):
        yield Graph(
            _labels(n), order, Csr(indptr, indices[start : start + size], ones[:size]), loops
        )
        start += size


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
    if _body_length(n) > MAX_LINE_BYTES:
        raise InputError(f"{n:,} vertices are too many for graph6, which has a bit for each pair")
    low, high = np.sort([place[end] for end in export.edges[:2]], axis=0).astype(np.int64)
    characters, bits = np.divmod(high * (high - 1) // 2 + low, 6)
    body = np.full(_body_length(n), _BIAS, np.uint8)
    np.add.at(body, characters, (32 >> bits).astype(np.uint8))
    size = [n] if n < _BIAS else [_BIAS, n >> 12, n >> 6 & 63, n & 63]
    file.writelines([bytes(part + _BIAS for part in size), body.tobytes(), b"\n"])


def _edges(line: bytes) -> Edges:
    n, low, high, _ = decode(line)
    return Edges.numbered(n, 0, low, high, multigraph=True)


@lru_cache(maxsize=64)
def _labels(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(n)))


def _body_length(n: int) -> int:
    return (n * (n - 1) // 2 + 5) // 6


def _count_ones(body: bytes) -> int:
    ones = body.translate(_ONES)
    return sum(ones) if len(ones) < _SMALL else int(np.frombuffer(ones, np.uint8).sum())


def _parts(line: bytes) -> tuple[int, bytes, bool]:
    """Return the number of vertices, the characters that hold the edges, and whether sparse6."""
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
    return n, body, sparse


def _is_valid(line: bytes) -> bool:
    try:
        _parts(line)
    except InputError:
        return False
    return True


@kernel
def _dense_edges(characters: Bytes, n: int, low: Indices, high: Indices) -> int:
    """List the set bits, which stand for the pairs (0, 1), (0, 2), (1, 2), (0, 3) and so on."""
    count, u, v = 0, 0, 1
    for character in characters:
        for bit in range(5, -1, -1):
            if (character - _BIAS) >> bit & 1 and v < n:
                low[count], high[count] = u, v
                count += 1
            u += 1
            if u == v:
                u, v = 0, v + 1
    return count


@kernel
def _sparse_edges(characters: Bytes, n: int, width: int, low: Indices, high: Indices) -> int:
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
