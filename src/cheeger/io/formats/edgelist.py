"""Tables with one edge a row: plain lists, CSV, TSV, Parquet and data frames."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, BinaryIO

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.errors import InputError
from cheeger.core.text import counted, printable
from cheeger.io import roles
from cheeger.io.columns import Table
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.messages import excerpt
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document
from cheeger.io.text.layout import Headers, Layout, sample_of
from cheeger.io.text.rows import SPACES, split
from cheeger.io.text.separators import separator_name
from cheeger.io.text.table import TextTable, text_table

_NETWORKX_START = re.compile(rb"((?:#[^{\n]*\n)*+)\S++ \S++ \{(?:\}|'.*\})\r?$", re.MULTILINE)
_NETWORKX_LINE = re.compile(rb"^(\S++ \S++ )\{(.*)\}(?=\r?$)", re.MULTILINE)
_NETWORKX_ITEM = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,)']*)")
_DECLARED_EDGES = re.compile(r"^# Nodes: \d+ Edges: (\d{1,18})$|^% (\d{1,18}) \d+ \d+$")
_UNWRITABLE = re.compile(r'[\s#\0]|^[%"{]|^$')
_SERIAL_NAMES = ("", "id", "index", "suid", "edgeid", "unnamed0")
_MOST_COLUMNS_SEEN, _SAMPLE_ROWS = 50, 200
_MOST_UNNAMED = 4  # columns of numbers: more are features, or a matrix


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a list of edges."""
    yield text_edges(edge_table(source, options), options)


def edge_table(source: Source, options: Options) -> TextTable:
    """Read a text as a table whose header, if it has one, may name the ends of edges."""
    asked = [str(name) for name in (options.source, options.target, options.weight_name) if name]
    asked = [name for name in asked if not name.isdecimal()]

    def is_header(row: list[str]) -> bool:
        if asked and all(roles.find_name(row, name) is not None for name in asked):
            return True
        return roles.directed_ends(row) is not None or _interaction_columns(row) is not None

    if start := _NETWORKX_START.match(source.look_ahead()):
        return _networkx_table(source, start.end(1), options)
    document = Document(source.read(), source.name)
    return text_table(document, source.ending, options, Headers(is_header, _may_head))


def text_edges(table: TextTable, options: Options) -> Edges:
    """Return the edges of a table in text, with second thoughts about a guessed header."""
    if table.layout.guessed and not (roles.numbered_ends(table.columns) and len(table.columns) > 2):
        table.notices.append(f"Took line {table.layout.body.lines(0)} as the header.")
    table.require_even()
    if not len(table):
        raise InputError("there are no edges")
    _require_plain_extras(table)
    edges = table_edges(table, options)
    if table.layout.guessed and any(name in edges.labels for name in table.columns[:2]):
        return text_edges(table.with_header(None, table.layout.body), options)
    if not table.has_header and options.header is None:
        _question_first_row(table, edges)
    _apply_preamble(table, edges)
    edges.details["separator"] = separator_name(table.separator)
    return edges


def table_edges(table: Table, options: Options) -> Edges:
    """Return the edges of any table."""
    if options.source is None and (pair := _interaction_columns(table.columns)):
        ends, edges = pair[:1] * 2, _interactions(table, *pair)
    else:
        ends = _end_columns(table, options)
        labels, codes, order = table.names(ends)
        edges = Edges(labels, codes[::2], codes[1::2], order=order)
    edges.notices = table.notices
    edges.details.update(source=table.columns[ends[0]], target=table.columns[ends[1]])
    if options.needs_weights:
        weight = _weight_column(table, ends, options)
        if weight is not None:
            edges.weights, edges.details["weight"] = table.weights(weight), table.columns[weight]
            if not 0 <= edges.weights.min(initial=0) <= edges.weights.max(initial=0) <= MAX_WEIGHT:
                edges.locate = table.where  # only then, since it keeps the whole text in memory
        others = set(range(min(len(table.columns), _MOST_COLUMNS_SEEN))) - {*ends, weight}
        unused = [table.columns[at] for at in _not_serial(table, others) if table.is_numeric(at)]
        edges.notices += roles.unused_notice(unused, "column")
    return edges


def _may_head(row: list[str], below: list[list[str]]) -> bool:
    """Say whether names such as ``node1`` and ``node2`` are unlike the names below them."""
    ends = roles.numbered_ends(row)
    if ends is None:
        return False
    stem = re.compile(re.escape(roles.plain_name(row[ends[0]])[:-1]) + r"(?:\d+|[a-z])")
    return not any(stem.fullmatch(roles.plain_name(name)) for other in below for name in other)


def _not_serial(table: Table, positions: Any) -> list[int]:
    return sorted(
        at for at in positions if roles.plain_name(table.columns[at]) not in _SERIAL_NAMES
    )


def _end_columns(table: Table, options: Options) -> tuple[int, int]:
    names = table.columns
    if len(names) < 2:
        start = f"{table.where(0)}: " if len(table) else ""
        raise InputError(f"{start}an edge needs two vertices, and there is only one column")
    named = roles.directed_ends(names) or roles.numbered_ends(names)
    if options.source is None and options.target is None:
        return named or (_guessed_ends(table, options) if table.has_header else (0, 1))
    given = [
        None if end is None else table.index(str(end)) for end in (options.source, options.target)
    ]
    others = [at for at in named or range(len(names)) if at not in given]
    source, target = (others[0] if at is None else at for at in given)
    if source == target:
        raise InputError("--source and --target (source=, target=) name the same column")
    return source, target


def _guessed_ends(table: Table, options: Options) -> tuple[int, int]:
    """Choose the ends among columns whose names say nothing of them."""
    everything = range(min(len(table.columns), _MOST_COLUMNS_SEEN))
    weight = _weight_column(table, (), options)
    columns = [at for at in everything if at != weight]
    if len(everything) == len(columns) == 2:
        return 0, 1
    if len(columns) > 2:
        columns = _not_serial(table, columns)
    if len(columns) > 2:
        columns = _likely_ends(table, columns)
    if len(columns) != 2:
        names = ", ".join(printable(table.columns[at]) for at in everything[:12])
        raise InputError(
            f"cannot tell which of the columns {names} hold the ends of the edges; "
            "name them with --source and --target (source=, target=)"
        )
    first, second = (excerpt(table.columns[at]) for at in columns)
    table.notices.append(f"Took the columns {first} and {second} as the ends of the edges.")
    return columns[0], columns[1]


def _likely_ends(table: Table, columns: list[int]) -> list[int]:
    """Return the only two columns that share names, or else the first two if all are numbers."""
    values = {at: set(table.text(at, _SAMPLE_ROWS)) - {""} for at in columns}
    words = [at for at in columns if values[at] and not table.is_numeric(at)]
    sharing = [pair for pair in combinations(words, 2) if values[pair[0]] & values[pair[1]]]
    if len(sharing) == 1:
        return list(sharing[0])
    if words == columns[:2]:
        return words
    integers = all(name.isdecimal() for at in columns[:2] for name in values[at])
    return columns[:2] if integers and not sharing and len(columns) <= _MOST_UNNAMED else []


def _weight_column(table: Table, ends: tuple[int, ...], options: Options) -> int | None:
    if options.weight_name is not None:
        return table.index(options.weight_name)
    if table.has_header:
        return roles.weight_position(
            ["" if at in ends else n for at, n in enumerate(table.columns)]
        )
    return 2 if len(table.columns) > 2 and 2 not in ends else None


def _interaction_columns(names: Any) -> tuple[int, int] | None:
    """Find the columns of Cytoscape's edge table, which has ``A (type) B`` in place of two ends."""
    plain = list(map(roles.plain_name, names))
    if roles.directed_ends(names) is None:
        for prefix in ("shared", ""):
            if prefix + "name" in plain and prefix + "interaction" in plain:
                return plain.index(prefix + "name"), plain.index(prefix + "interaction")
    return None


def _interactions(table: Table, name: int, interaction: int) -> Edges:
    known: dict[str, int] = {}
    codes = np.empty((len(table), 2), np.int32)
    for row, (text, kind) in enumerate(zip(table.text(name), table.text(interaction), strict=True)):
        ends = text.split(f" ({kind}) ")
        if len(ends) != 2:
            raise InputError(
                f"{table.where_cell(row, name)}: expected 'A ({printable(kind)}) B'; or name the "
                "ends with --source and --target (source=, target=)"
            )
        codes[row] = [known.setdefault(end, len(known)) for end in ends]
    return Edges(list(known), codes[:, 0], codes[:, 1])


def _networkx_table(source: Source, skipped: int, options: Options) -> TextTable:
    """Read lines that end as NetworkX's do, with ``{'weight': 4}`` in place of a third column.

    The first `skipped` bytes are comments.
    """
    content = bytes(source.read())
    texts = list({line[2] for line in _NETWORKX_LINE.finditer(content)})
    records = [dict(_NETWORKX_ITEM.findall(text.decode(errors="replace"))) for text in texts]
    notices: list[str] = []
    key, weights = None, None
    if options.needs_weights:
        key, weights = roles.attribute_weights(records, options.weight_name, notices)
    column = dict(zip(texts, weights or [""] * len(texts), strict=True))
    plain = _NETWORKX_LINE.sub(lambda line: line[1] + str(column[line[2]]).encode(), content)
    rows = split(Document(bytearray(plain), source.name))
    rows = rows[content.count(b"\n", 0, skipped) :]
    header = ["source", "target", *filter(None, [key])]
    return TextTable(Layout(rows, rows, header, notices=notices), SPACES, ".")


def _require_plain_extras(table: TextTable) -> None:
    """Refuse uneven rows without a header where the extra fields may be parts of names."""
    rows = table.rows
    least = int(rows.widths.min())
    if table.has_header or least == len(table.columns) or least < 2:
        return
    longer = rows[rows.widths > least]
    for row, fields in enumerate(sample_of(longer)):
        if not all(map(roles.is_number, fields[2:])):
            raise InputError(
                f"{longer.where(row)}: the row has {len(fields)} fields and others have {least}; a "
                f"name that holds a {separator_name(table.separator)} needs quotes"
            )


def _question_first_row(table: TextTable, edges: Edges) -> None:
    """Speak up if the first row is two words that no other row has, as a header would be."""
    first = table.rows.texts(0)
    if len(table) < 3 or any(map(roles.is_number, first)):
        return
    ends = (np.asarray(edges.sources), np.asarray(edges.targets))
    if any((end[1:] <= 1).any() for end in ends):  # the first row's names have codes 0 and 1
        return
    degrees = np.bincount(np.concatenate(ends))
    alone = (degrees[ends[0]] == 1) & (degrees[ends[1]] == 1)
    words = all(len(name) > 2 for name in first) and table.separator != SPACES
    if words and len(table) > 3 and not alone[1:].any():
        raise InputError(
            f"{table.where(0)}: {excerpt(first[0])} and {excerpt(first[1])} occur nowhere else, so "
            "they may be a header or an edge; choose with --header or --no-header (header=)"
        )
    edges.notices.append(f"Took line {table.line(0)} as an edge; --header makes it the header.")


def _apply_preamble(table: TextTable, edges: Edges) -> None:
    """Heed what the comments of SNAP and KONECT files declare."""
    for comment in table.layout.preamble:
        if comment.startswith(("% bip ", "%bip ")):
            _separate_sides(edges)
        elif (declared := _DECLARED_EDGES.match(comment)) and len(table) < int(
            declared[1] or declared[2]
        ):
            count = counted(int(declared[1] or declared[2]), "edge")
            edges.notices.append(f"A comment declares {count}, but there are only {len(table):,}.")


def _separate_sides(edges: Edges) -> None:
    """Keep apart the two sides of a bipartite network, each of which counts its vertices from 1."""
    (left, sources), (right, targets) = (
        np.unique(end, return_inverse=True) for end in (edges.sources, edges.targets)
    )
    if np.intersect1d(left, right, assume_unique=True).size:
        sides = (("L", left), ("R", right))
        edges.labels = [f"{side}{edges.labels[at]}" for side, used in sides for at in used.tolist()]
        edges.sources, edges.targets, edges.order = sources, targets + len(left), None
        edges.notices.append("The file is bipartite: named its two sides' vertices L... and R...")


def write(file: BinaryIO, export: Export) -> None:
    """Write one edge a line, with spaces between the fields."""
    for unwritable in filter(_UNWRITABLE.search, export.names):
        raise InputError(f"an edge list cannot hold the name {excerpt(unwritable)}; CSV can")
    columns = export.table(export.names)
    file.write(f"# {' '.join(columns)}\n".encode())
    export.write_lines(file, " ".join(["{}"] * len(columns)) + "\n", *columns.values())
