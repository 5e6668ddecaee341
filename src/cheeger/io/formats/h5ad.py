"""AnnData files, as single-cell tools store them."""

from collections.abc import Iterator

from cheeger.io.anndata import load, neighbour_edges
from cheeger.io.edges import Edges
from cheeger.io.options import Options
from cheeger.io.source import Source


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read the neighbour graph."""
    yield neighbour_edges(load(source, with_features=False))
