"""A text that does not say what it is: a list of edges, an adjacency matrix or a METIS graph."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from cheeger.core.errors import InputError
from cheeger.io.columns import Table
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats import adjacency, edgelist, metis
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.table_writer import text_fields
from cheeger.io.text import numbers
from cheeger.io.text.rows import SPACES
from cheeger.io.text.table import TextTable


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a table as what its shape shows it to be."""
    table = edgelist.edge_table(source, options)
    edges = None if _names_columns(options) else _as_metis(table, options)
    edges = edges or any_edges(table, options)
    edges.details.setdefault("format", "edgelist")
    yield edges


def any_edges(table: Table, options: Options) -> Edges:
    """Return the edges of a table that is a list of them or an adjacency matrix."""
    if not _names_columns(options) and adjacency.holds_matrix(table):
        return adjacency.matrix_edges(table)
    if isinstance(table, TextTable):
        return edgelist.text_edges(table, options)
    return edgelist.table_edges(table, options)


def _names_columns(options: Options) -> bool:
    return (options.source, options.target, options.weight_name) != (None, None, None)


def _as_metis(table: TextTable, options: Options) -> Edges | None:
    """Return the graph if the counts, the lines and their symmetry are all as METIS requires."""
    if table.separator != SPACES or table.has_header or len(table) < 3:
        return None
    edges, sizes = None, numbers.counts(table.rows.texts(0)[:1])
    if not sizes or sizes[0] < len(table) - 1:
        return None
    with suppress(InputError):
        edges = metis.parse(table.rows, options)
    if edges is not None and (table.rows.widths == 2).all():
        raise InputError(
            "this may be a list of edges or a METIS graph; "
            "choose with --format edgelist or --format metis (format=)"
        )
    return edges


def write(file: BinaryIO, export: Export) -> None:
    """Write one edge a row under a header, as CSV or TSV."""
    if "" in export.names:
        raise InputError("a table cannot hold an empty name")
    separator, fields = "\t" if export.format == "tsv" else ",", text_fields(export.names)
    columns = export.table(fields)
    if "source" in export.names and "target" in export.names:  # that row would pass for a header
        source, target = (fields[export.names.index(name)] for name in ("source", "target"))
        like_header = (columns["source"] == source) & (columns["target"] == target)
        columns["source"][like_header], columns["target"][like_header] = target, source
    file.write(f"{separator.join(columns)}\n".encode())
    export.write_lines(file, separator.join(["%s"] * len(columns)) + "\n", *columns.values())
