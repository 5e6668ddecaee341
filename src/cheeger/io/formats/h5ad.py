"""AnnData files, as single-cell tools store them."""

from collections.abc import Iterator
from dataclasses import replace

from cheeger.io.anndata import load, neighbours
from cheeger.io.edges import Edges
from cheeger.io.matrices import matrix_edges
from cheeger.io.options import Options
from cheeger.io.source import Source


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read the neighbour graph."""
    matrix, labels, notices = neighbours(load(source, with_features=False))
    yield replace(matrix_edges(matrix, labels), notices=notices)
