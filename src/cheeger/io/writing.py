"""Graphs to files."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import excerpt
from cheeger.core.types import Label
from cheeger.io.export import Export
from cheeger.io.formats.checks import written_format, written_lines
from cheeger.io.objects import GraphLike, as_graph, check_graph
from cheeger.io.registry import Format, format_by_ending, named_format
from cheeger.io.sink import created
from cheeger.io.source import ending_of

_WRITABLE = ("edgelist", "csv", "tsv", "parquet", "mtx", "metis", "graphml", "gexf", "graph6")
_WITH_ATTRIBUTES = ("graphml", "gexf")


def write(
    graph: GraphLike,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    attributes: Mapping[str, Mapping[Label, Any]] | None = None,
    renumber: bool = False,
) -> None:
    """Write a graph so that `read` gives it back. The file is replaced whole or not at all.

    Parameters
    ----------
    graph
        Whatever `as_graph` takes; or a `CheckMatrix`, for ``txt``, ``csv``, ``tsv``, ``mtx`` or
        ``alist``.
    path
        Its ending gives the format, and a further ``.gz``, ``.bz2`` or ``.xz`` compresses it.
    format
        ``edgelist``, ``csv``, ``tsv``, ``parquet``, ``mtx``, ``metis``, ``graphml``, ``gexf`` or
        ``graph6``.
    attributes
        For GraphML and GEXF: each attribute's name, and its value at some or all of the vertices.
    renumber
        Name the vertices 0, 1, 2 and so on, in the order of the graph's labels.

    Raises
    ------
    InputError
        If the format cannot hold the graph's names, weights, loops or attributes.

    Examples
    --------
    >>> import networkx as nx, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(nx.path_graph("abc"), f"{folder}/path.gexf", attributes={"side": {"a": 1}})
    ...     as_graph(f"{folder}/path.gexf").labels
    ('a', 'b', 'c')
    """
    if (checks := check_graph(graph)) is not None and not attributes:
        lines = written_lines(checks, written_format(path, format))
        with created(path) as file:
            file.writelines(f"{line}\n".encode() for line in lines)
        return
    graph, chosen = as_graph(graph), writable_format(path, format)
    try:
        if attributes and chosen.name not in _WITH_ATTRIBUTES:
            raise InputError(f"{chosen.name} cannot hold attributes; GraphML and GEXF can")
        by_position = {
            name: _by_position(graph, values) for name, values in (attributes or {}).items()
        }
        export = Export(graph, chosen.name, _names(graph, renumber), by_position)
        with created(path) as file:
            chosen.module.write(file, export)
    except InputError as error:
        raise InputError(
            f"cannot write {path}: {str(error).removeprefix(f'cannot write {path}: ')}"
        ) from None


def writable_format(path: str | os.PathLike[str], format: str | None = None) -> Format:
    """Return the format that is named, or else the path's, or refuse one that we cannot write."""
    chosen = format_by_ending(ending_of(path) or ".txt") if format is None else named_format(format)
    if chosen is None or chosen.name not in _WRITABLE:
        known = ", ".join(_WRITABLE)
        raise InputError(f"cannot write {path}: the formats that can be written are {known}")
    return chosen


def _names(graph: Graph, renumber: bool) -> list[str]:
    names = list(map(str, range(graph.n_vertices) if renumber else graph.labels))
    if len(set(names)) < len(names):
        ((name, _),) = Counter(names).most_common(1)
        raise InputError(f"two vertices would both be named {excerpt(name)}")
    return names


def _by_position(graph: Graph, values: Mapping[Label, Any]) -> dict[int, Any]:
    pairs = zip(graph.order[graph.vertices(values)].tolist(), values.values(), strict=True)
    return {position: value for position, value in pairs if value is not None}
