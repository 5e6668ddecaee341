"""What users give for each vertex: sets of them, and values by label or by position."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.types import Floats, Indices, Label, Mask

VertexValues: TypeAlias = ArrayLike | Mapping[Label, Any]
"""A mapping, Series or data frame by label, or an array in the order of `Graph.labels`."""


def by_vertex(graph: Graph, values: VertexValues, name: str) -> tuple[Indices, Any]:
    """Return the canonical number of each vertex that has a value, and the values as given.

    Labels are never dropped: whatever has them is matched by them, and each may occur once.
    """
    if (labels := _labels(values)) is None:
        rows = values.toarray() if hasattr(values, "toarray") else values
        if not hasattr(rows, "__len__") or isinstance(rows, str | set | frozenset):
            raise InputError(f"{name} must be a mapping from vertices, or an array in their order")
        if (count := len(rows)) != graph.n_vertices:  # type: ignore[arg-type]
            n = graph.n_vertices
            raise InputError(f"{name} needs one row for each of {n:,} vertices, not {count:,}")
        return graph.rank, rows
    try:
        vertices = graph.vertices(labels)
    except InputError as error:
        advice = "" if isinstance(values, Mapping) else "; to go by position, give an array"
        raise InputError(f"{name} is matched by label, and {error}{advice}") from None
    if (repeats := np.bincount(vertices, minlength=1)).max() > 1:
        twice = graph.canonical_labels[repeats.argmax()]
        raise InputError(f"{name} gives the vertex {twice!r} more than one value")
    return vertices, list(values.values()) if isinstance(values, Mapping) else np.asarray(values)


def numbers_by_vertex(graph: Graph, values: VertexValues, name: str, absent: float = 0.0) -> Floats:
    """Return a vector or a block of real numbers in canonical order, filled out with `absent`."""
    vertices, given = by_vertex(graph, values, name)
    try:
        array = np.asarray(given)
        if array.dtype.kind not in "biufO" or array.ndim > 2:
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold a real number, or a row of them, by vertex") from None
    if vertices is graph.rank:
        return array.take(graph.order, axis=0)
    placed = np.full((graph.n_vertices, *array.shape[1:]), absent)
    placed[vertices] = array
    return placed


def vertex_set(graph: Graph, vertices: Iterable[Label], name: str) -> Mask:
    """Mark some vertices in canonical order. Refuse what holds more than their names."""
    if isinstance(vertices, Mapping) and not hasattr(vertices, "data"):  # NetworkX's nodes have it
        raise InputError(f"{name} takes vertices alone, so this mapping's values would be lost")
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        raise InputError(f"{name} must be a collection of vertices, such as [{vertices!r}]")
    if hasattr(vertices, "iloc") and not _is_column_of_names(graph, vertices):
        raise InputError(f"{name} takes vertices alone: give a list, without an index or values")
    listed = list(vertices)
    if listed and all(isinstance(vertex, bool | np.bool_) for vertex in listed):
        raise InputError(f"{name} takes the vertices themselves, not True or False for each")
    return graph.mask(listed)


def vertex_pairs(graph: Graph, pairs: Iterable[Any], wanted: str) -> Indices:
    """Return the canonical numbers of each pair in a row, or refuse with what is `wanted`."""
    ends: list[Label] = []
    for pair in pairs.tolist() if isinstance(pairs, np.ndarray) else pairs:
        if not has_length(pair, 2):
            raise InputError(f"{wanted}, not {pair!r}")
        ends.extend(pair)
    return graph.vertices(ends).reshape(-1, 2)


def has_length(row: object, length: int) -> bool:
    """Say whether a value is a row of so many others, and no text or mapping."""
    return isinstance(row, Collection) and not isinstance(row, str | Mapping) and len(row) == length


def _labels(values: Any) -> Iterable[Label] | None:
    if isinstance(values, Mapping):
        return values.keys()
    return values.index if hasattr(values, "iloc") else None


def _is_column_of_names(graph: Graph, table: Any) -> bool:
    """Whether a pandas object can only be read as a list of vertices, and not as their values."""
    if table.ndim > 1:
        return False
    try:
        graph.vertices(table.index)
    except InputError:
        return True
    return table.is_unique and table.index.tolist() == list(range(len(table)))
