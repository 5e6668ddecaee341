"""Tables with one edge a row: plain lists, CSV, TSV, workbooks, Parquet and data frames."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, BinaryIO

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.errors import InputError
from cheeger.core.text import counted, excerpt, printable
from cheeger.io import roles
from cheeger.io.columns import Table
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document
from cheeger.io.text.layout import Layout, Sample, sample_of
from cheeger.io.text.numbers import IGNORE_WEIGHTS
from cheeger.io.text.rows import SPACES, split
from cheeger.io.text.separators import separator_name
from cheeger.io.text.table import TextTable, text_table

_NETWORKX_START = re.compile(
    rb"((?:#[^{\n]*\n)*)(?:[^{\n]+ \{(?:\}|'.*\})\r?$|\([^ \n]*, .*\) \()", re.M
)
_NETWORKX_RECORD = re.compile(rb" \{(.*)")
_NETWORKX_ITEM = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,)'}]*)")
_TUPLE = re.compile(rb"(?<!\S)\((?:[^ \n]*, ){1,50}[^ \n]*\)(?!\S)")
_DECLARED_EDGES = re.compile(r"^# Nodes: \d+ Edges: (\d{1,18})$|^% (\d{1,18}) \d+ \d+$")
_UNWRITABLE = re.compile(r'[\s#\0]|^[%"{]|^$')
_SERIAL_NAMES = ("", "id", "index", "suid", "edgeid", "unnamed0")
_MOST_COLUMNS_SEEN, _SAMPLE_ROWS = 50, 200
_MOST_UNNAMED = 4  # columns of numbers: more are features, or a matrix
_UNIX_TIMES = (3e8, 2.2e9)  # 1979 to 2039: a wider range would question more true weights
_NAME_ENDS = "name the ends with --source and --target (source=, target=)"


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a list of edges."""
    yield text_edges(edge_table(source, options), options)


def edge_table(source: Source, options: Options) -> TextTable:
    """Read a text as a table whose header, if it has one, may name the ends of edges."""
    asked = [str(name) for name in (options.source, options.target, options.weight_name) if name]
    asked = [name for name in asked if not name.isdecimal()]

    def is_header(row: list[str], below: Sample) -> bool:
        if asked and all(roles.find_name(row, name) is not None for name in asked):
            return True
        if roles.directed_ends(row) or _interaction_columns(row):
            return True
        if (ends := roles.numbered_ends(row)) is None:
            return False
        # Above node3 and node4, node1 and node2 are vertices too.
        stem = re.compile(re.escape(row[ends[0]][:-1]) + r"(?:\d+|[a-zA-Z])")
        return not any(stem.fullmatch(name) for other in below for name in other)

    if start := _NETWORKX_START.match(source.look_ahead()):
        return _networkx_table(source, start.end(1), options)
    return text_table(source, options, is_header)


def text_edges(table: TextTable, options: Options) -> Edges:
    """Return the edges of a table in text, with second thoughts about its first row."""
    table.require_even()
    if not len(table):
        raise InputError("there are no edges")
    _require_plain_extras(table)
    edges, headed = table_edges(table, options), table.layout.headed
    if headed and table.layout.guessed:
        if any(name in edges.labels for name in table.columns[:2]):
            layout = table.layout._replace(header=None, rows=headed, guessed=False)
            table = TextTable(layout, table.separator, table.decimal, table.notices)
            return text_edges(table, options)
        edges.notices.insert(0, f"Took line {headed.lines(0)} as the header.")
    elif not table.has_header and options.header is None:
        _question_first_row(table, edges)
    for comment in map(" ".join, sample_of(table.layout.preamble)):  # as SNAP and KONECT write
        if comment.startswith(("% asym", "# Directed graph")):
            edges.directed = True
        elif comment.startswith(("% bip ", "%bip ")):
            _separate_sides(edges)
        elif (said := _DECLARED_EDGES.match(comment)) and len(table) < int(said[1] or said[2]):
            count = counted(int(said[1] or said[2]), "edge")
            edges.notices.append(f"A comment declares {count}, but there are only {len(table):,}.")
    return edges


def table_edges(table: Table, options: Options) -> Edges:
    """Return the edges of any table."""
    notices = list(table.notices)
    used: tuple[int, ...] | None
    if options.source is None and (used := _interaction_columns(table.columns)):
        ends, edges = (used[0], used[0]), _interactions(table, *used)
    else:
        used = ends = _end_columns(table, options, notices)
        labels, codes, order = table.names(ends)
        edges = Edges(labels, codes[::2], codes[1::2], order=order)
    edges.notices = notices
    edges.details.update(
        table.details, source=table.columns[ends[0]], target=table.columns[ends[1]]
    )
    weight = _weight_column(table, ends, options)
    if weight is not None and options.needs_weights:
        _add_weights(edges, table, weight, options)
    kind = table.find("type")  # Gephi's, which is Directed or Undirected
    if kind is not None and "directed" in "".join(table.text(kind, 1)).lower():
        edges.directed = "directed" in map(str.lower, set(table.text(kind)))
        used = (*used, kind)
    if unused := table.unused_notice([*used, weight], roles.CHOOSE_WEIGHTS):
        notices += unused
        edges.details["unused"] = "columns"
    return edges


def _add_weights(edges: Edges, table: Table, column: int, options: Options) -> None:
    name, chosen, hint = table.columns[column], options.weight_name is not None, IGNORE_WEIGHTS
    if not chosen and not table.has_header and not table.is_numeric(column):
        # In "a binds b", ignoring the weights would make "binds" a vertex.
        shared = not set(table.text(column, _SAMPLE_ROWS)).isdisjoint(edges.labels)
        hint = f"; {_NAME_ENDS}" + ("" if shared else f". If they are the first two{hint[1:]}")
    try:
        weights = table.numbers([column], hint=hint)[:, 0]
    except InputError:
        optional = "score" in roles.plain_name(name) and not chosen and options.min_weight is None
        if not optional or {"", *roles.MISSING}.isdisjoint(map(str.lower, table.text(column))):
            raise
        edges.notices.append(
            f"The column {printable(name)} is incomplete, so no edge has a weight."
        )
        return
    least, most = (weights.min(), weights.max()) if len(weights) else (0, 0)
    if not chosen and not table.has_header and _are_times(weights, least, most):
        raise InputError(
            f"column {name} may hold weights or Unix times, such as {table.text(column, 1)[0]}; "
            f"choose with --weight {name} (weight='{name}') or --unweighted (weight=None)"
        )
    edges.weights, edges.details["weight"] = weights, name
    if least < 0 or most > MAX_WEIGHT:
        edges.locate = table.where  # only then, since it keeps the whole text in memory


def _are_times(values: Any, least: float, most: float) -> bool:
    """Say whether numbers may count seconds, or parts of them, since 1970. Round ones do not."""
    earliest, latest = _UNIX_TIMES
    units = (10**power for power in (0, 3, 6, 9))
    return any(
        earliest * unit <= least and most <= latest * unit and (values % (10**5 * unit)).any()
        for unit in units
    )


def _end_columns(table: Table, options: Options, notices: list[str]) -> tuple[int, int]:
    names = table.columns
    if len(names) < 2:
        start = f"{table.where(0)}: " if len(table) else ""
        raise InputError(f"{start}an edge needs two vertices, and there is only one column")
    named = roles.directed_ends(names) or roles.numbered_ends(names)
    if options.source is None and options.target is None:
        return named or (_guessed_ends(table, options, notices) if table.has_header else (0, 1))
    given = [
        None if end is None else table.index(str(end)) for end in (options.source, options.target)
    ]
    others = [at for at in named or range(len(names)) if at not in given]
    source, target = (others[0] if at is None else at for at in given)
    if source == target:
        raise InputError("--source and --target (source=, target=) name the same column")
    return source, target


def _guessed_ends(table: Table, options: Options, notices: list[str]) -> tuple[int, int]:
    """Choose the ends among columns whose names say nothing of them."""
    names, weight = table.columns[:_MOST_COLUMNS_SEEN], _weight_column(table, (), options)
    columns = [at for at in range(len(names)) if at != weight]
    if len(names) == len(columns) == 2:
        return 0, 1
    if len(columns) > 2:
        columns = [at for at in columns if roles.plain_name(names[at]) not in _SERIAL_NAMES]
    if len(columns) > 2:
        columns = _likely_ends(table, columns)
    if len(columns) != 2:
        shown = ", ".join(map(printable, names[:12]))
        raise InputError(f"cannot tell which of the columns {shown} hold the edges; {_NAME_ENDS}")
    first, second = (excerpt(names[at]) for at in columns)
    notices.append(f"Took the columns {first} and {second} as the ends of the edges.")
    return columns[0], columns[1]


def _likely_ends(table: Table, columns: list[int]) -> list[int]:
    """Return the only two columns that share names, or else the first two if all are numbers."""
    values = {at: set(table.text(at, _SAMPLE_ROWS)) - {""} for at in columns}
    words = [at for at in columns if values[at] and not table.is_numeric(at)]
    sharing = [pair for pair in combinations(words, 2) if values[pair[0]] & values[pair[1]]]
    if len(sharing) == 1:
        return list(sharing[0])
    integers = not sharing and len(columns) <= _MOST_UNNAMED and table.is_whole(*columns[:2])
    return columns[:2] if integers or words == columns[:2] else []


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
    for prefix in ("shared", ""):
        if {prefix + "name", prefix + "interaction"} <= {*plain} and not roles.directed_ends(names):
            return plain.index(prefix + "name"), plain.index(prefix + "interaction")
    return None


def _interactions(table: Table, name: int, interaction: int) -> Edges:
    known: dict[str, int] = {}
    codes = np.empty((len(table), 2), np.int32)
    for row, (text, kind) in enumerate(zip(table.text(name), table.text(interaction), strict=True)):
        if len(ends := text.split(f" ({kind}) ")) != 2:
            where = table.locator([name])(row)
            raise InputError(f"{where}: expected 'A ({printable(kind)}) B'; or {_NAME_ENDS}")
        codes[row] = [known.setdefault(end, len(known)) for end in ends]
    return Edges(list(known), codes[:, 0], codes[:, 1])


def _networkx_table(source: Source, skipped: int, options: Options) -> TextTable:
    """Read NetworkX's lines, with names such as ``(0, 1)`` or weights such as ``{'weight': 4}``.

    The first `skipped` bytes are comments.
    """
    content, header, notices = bytes(source.read()), None, list[str]()
    records: list[dict[str, str]] = []
    if texts := list(set(_NETWORKX_RECORD.findall(content, skipped))):
        records = [dict(_NETWORKX_ITEM.findall(text.decode(errors="replace"))) for text in texts]
        key, weights = None, None
        if options.needs_weights:
            key, weights = roles.attribute_weights(records, options.weight_name, notices)
        # A record that does not close stays in place, to be refused as a row with too many fields.
        pairs = zip(texts, weights or [""] * len(texts), strict=True)
        column = {text: f" {cell}".encode() for text, cell in pairs if text.rstrip().endswith(b"}")}
        content = _NETWORKX_RECORD.sub(lambda record: column.get(record[1], record[0]), content)
        header = ["source", "target", *filter(None, [key])]
    quoted = _TUPLE.sub(rb'"\g<0>"', content) if b", " in content else content
    rows = split(Document(bytearray(quoted), source.name))[content.count(b"\n", 0, skipped) :]
    table = TextTable(Layout([], rows[:0], header, rows), SPACES, ".", notices)
    if set().union(*records).difference(header or ()):
        table.details["unused"] = "attributes"
    return table


def _require_plain_extras(table: TextTable) -> None:
    """Refuse uneven rows without a header where the extra fields may be parts of names."""
    least = int(table.rows.widths.min())
    if table.has_header or least == len(table.columns) or least < 2:
        return
    longer = table.rows[table.rows.widths > least]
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
    edges.notices.append(
        f"Took line {table.rows.lines(0)} as an edge; --header makes it the header."
    )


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
    export.write_lines(file, " ".join(["%s"] * len(columns)) + "\n", *columns.values())
