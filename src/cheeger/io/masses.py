"""The masses that users give to vertices, and that results keep."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Rational
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import as_floats, exact_numbers
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written, decimal_text
from cheeger.core.text import listed, printable
from cheeger.core.types import Label
from cheeger.io.text.numbers import exact_number
from cheeger.io.values import VertexValues, by_vertex

MassesLike: TypeAlias = VertexValues | str | None
"""A mapping or Series by label, an array in the input's order, or a vertex attribute's name."""

_LEAST, _MOST = 1e-100, 1e100  # so that any cut over any mass is within the range of floats
RANGE = f"a number from {_LEAST:g} to {_MOST:g}"


@dataclass(frozen=True, eq=False, repr=False)
class Masses(Mapping[Label, Any]):
    """The mass of each vertex that has any, as a result keeps them: a mapping by label."""

    vertices: tuple[Label, ...]
    amounts: tuple[Label, ...]  # typed as labels are, so that integers and fractions stay exact

    @classmethod
    def of(cls, graph: Graph, values: NDArray[Any]) -> "Masses":
        """Label an array in canonical order."""
        held = values > 0
        amounts = (int(mass) if mass % 1 == 0 else mass for mass in values[held].tolist())
        return cls(tuple(graph.labels_of(held)), tuple(amounts))

    def share(self, vertices: Iterable[Label]) -> str:
        """Say in words how much of the mass some vertices have."""
        part, total = sum(self.get(vertex, 0) for vertex in vertices), sum(self.values())
        return f"a mass of {decimal_text(part, digits=7)} out of {decimal_text(total, digits=7)}"

    def __post_init__(self) -> None:
        if len(set(self.vertices)) != len(self.amounts) or len(self.vertices) != len(self.amounts):
            raise InputError("there must be one mass for each vertex that is listed")

    def __getitem__(self, vertex: Label) -> Any:
        mass = self._by_label[vertex]
        return as_written(mass, "a mass") if isinstance(mass, str) else mass

    def __iter__(self) -> Iterator[Label]:
        return iter(self.vertices)

    def __len__(self) -> int:
        return len(self.vertices)

    def __repr__(self) -> str:
        pairs = [f"{printable(vertex)}: {printable(self[vertex])}" for vertex in self.vertices[:4]]
        return "{" + ", ".join(pairs) + f" and {len(self) - 4:,} more" * (len(self) > 4) + "}"

    @cached_property
    def _by_label(self) -> dict[Label, Any]:
        return dict(zip(self.vertices, self.amounts, strict=True))


def masses_by_vertex(graph: Graph, masses: MassesLike) -> NDArray[Any] | None:
    """Return masses in canonical order: floats, or integers and fractions that would round."""
    if masses is None:
        return None
    if isinstance(masses, str):
        masses = _attribute(graph, masses)
    vertices, given = by_vertex(graph, masses, "masses")
    if np.ma.is_masked(given):
        given = np.ma.filled(given.astype(object), np.nan)
    values = np.asarray(given, None if isinstance(given, np.ndarray) else object)
    if values.shape not in ((len(vertices),), (len(vertices), 1)):
        raise InputError("masses must hold one number for each vertex")
    values = values.ravel()
    floats = as_floats(values if values.dtype.kind != "c" else values.astype(object))
    if not (valid := in_range(values, floats)).all():
        at = int(valid.argmin())
        fault = "is negative" if floats[at] < 0 else "is missing, or is no number"
        if floats[at] >= 0:
            fault = f"is neither 0 nor {RANGE}"
        vertex = graph.canonical_labels[vertices[at]]
        raise InputError(f"the mass of the vertex {vertex!r} {fault}: {printable(values[at])}")
    exact = exact_numbers(values, floats)
    placed = np.zeros(graph.n_vertices, floats.dtype if exact is None else exact.dtype)
    placed[vertices] = floats if exact is None else exact
    return placed


def in_range(values: NDArray[Any], floats: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the values that a cut's weight may be divided by, and the zeros."""
    valid = (floats >= _LEAST) & (floats <= _MOST)
    zeros = np.flatnonzero(floats == 0)  # a fraction may be too small for a float
    valid[zeros] = [not isinstance(value, Rational) or value == 0 for value in values[zeros]]
    return valid


def _attribute(graph: Graph, name: str) -> dict[Label, Any]:
    """Return an attribute by label. The vertices that lack it have no mass."""
    if name not in graph.attributes:
        others = f"; they have {listed(graph.attributes)}" if graph.attributes else ""
        raise InputError(f"the vertices have no attribute {name!r} to take masses from{others}")
    column = graph.attributes[name]
    values = {label: column[label] for label in graph.labels if label in column}
    return {label: exact_number(v) if isinstance(v, str) else v for label, v in values.items()}
