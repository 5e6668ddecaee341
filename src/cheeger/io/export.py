"""A graph made ready for the writers of each format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.types import Indices

_LINES_A_WRITE = 1 << 16


@dataclass(frozen=True)
class Export:
    """What to write.

    Attributes
    ----------
    names
        The text of each of the graph's labels.
    attributes
        For each attribute, the values of the vertices that have one, by position in `names`.
    """

    graph: Graph
    format: str
    names: Sequence[str]
    attributes: Mapping[str, Mapping[int, Any]]

    @cached_property
    def edges(self) -> tuple[Indices, Indices, NDArray[Any]]:
        """Each edge and loop once: both ends as positions in `names`, and the weight.

        No format holds fractions, so they come as the nearest floats.
        """
        sources, targets, weights = self.graph.edge_arrays()
        return sources, targets, weights if self.graph.integral else weights.astype(np.float64)

    def table(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Return the columns of a list of edges, with `names` for the vertices.

        A vertex with no edge gets a loop of weight 0, which is no edge and keeps the vertex.
        """
        sources, targets, weights = self.edges
        alone = self.graph.order[self.graph.degrees == 0]
        texts = np.array(names, object)
        columns = {
            "source": texts[np.append(sources, alone)],
            "target": texts[np.append(targets, alone)],
        }
        if self.graph.weighted or len(alone):
            columns["weight"] = np.append(weights, np.zeros(len(alone), weights.dtype))
        return columns

    def numbering(self, *firsts: int) -> tuple[int, Indices]:
        """Return the first number and each vertex's place, if the names count from a `firsts`."""
        for first in firsts:
            place = {str(first + at): at for at in range(len(self.names))}
            if all(map(place.__contains__, self.names)):
                return first, np.fromiter(map(place.__getitem__, self.names), np.int32)
        raise InputError(
            f"{self.format} cannot hold names, only the numbers from {firsts[0]}; "
            "write GraphML or CSV, or in Python pass renumber=True"
        )

    @staticmethod
    def write_lines(file: BinaryIO, template: str, *columns: NDArray[Any]) -> None:
        """Write `template` once for each row, with a column for each ``%s``."""
        for at in range(0, len(columns[0]), _LINES_A_WRITE):
            batch = np.array([column[at : at + _LINES_A_WRITE] for column in columns], object).T
            file.write((template * len(batch) % tuple(batch.ravel().tolist())).encode())
