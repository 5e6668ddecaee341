"""A text that does not say what it is: a list of edges, an adjacency matrix or a METIS graph."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats import adjacency, edgelist, metis
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.table_writer import csv_field
from cheeger.io.text import numbers
from cheeger.io.text.rows import SPACES
from cheeger.io.text.table import TextTable


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a table as what its shape shows it to be."""
    yield _edges(edgelist.edge_table(source, options), options)


def _edges(table: TextTable, options: Options) -> Edges:
    if options.source is None and options.target is None and options.weight_name is None:
        if (edges := _as_metis(table, options)) is not None:
            return edges
        if adjacency.holds_matrix(table):
            return adjacency.matrix_edges(table)
    edges = edgelist.text_edges(table, options)
    edges.details["format"] = "edgelist"
    return edges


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
    columns = export.table(list(map(csv_field, export.names)))
    like_header = (columns["source"] == "source") & (columns["target"] == "target")
    columns["source"][like_header], columns["target"][like_header] = "target", "source"
    separator = "\t" if export.format == "tsv" else ","
    file.write(f"{separator.join(columns)}\n".encode())
    export.write_lines(file, separator.join(["{}"] * len(columns)) + "\n", *columns.values())
