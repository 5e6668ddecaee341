"""Parquet files with one edge a row, or with an adjacency matrix."""

from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

from cheeger.io.edges import Edges
from cheeger.io.export import Export
from cheeger.io.formats.table import any_edges
from cheeger.io.frames import parquet_table
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.table_writer import TableWriter


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read a table as what its shape shows it to be."""
    yield any_edges(parquet_table(source.read(), source.name), options)


def write(file: BinaryIO, export: Export) -> None:
    """Write the ends as text and the weights as numbers."""
    columns = export.table(export.names)
    kinds = {"source": str, "target": str, "weight": int if export.graph.integral else float}
    with closing(TableWriter(file, {name: kinds[name] for name in columns}, None)) as writer:
        writer.append_columns(list(columns.values()))
