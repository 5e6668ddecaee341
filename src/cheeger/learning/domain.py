"""The graph that a task is solved on: a plain one, a sparsifier, or a changing one."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.result import Guarantee
from cheeger.core.types import Csr, Indices, Label

INHERITED = ("epsilon", "guarantee", "fingerprint", "timed_out", "interrupted", "notices")
"""What an answer takes over from a sparsifier."""


class Domain(NamedTuple):
    """A graph to learn on, within `epsilon` of the one that the user means and the rest describe.

    ``labels[i]`` is vertex ``places[i]`` of `csr`, and `place` finds the vertex of any label.
    """

    csr: Csr
    labels: tuple[Label, ...]
    places: Indices
    place: Callable[[Label], int]
    epsilon: float = 0.0
    guarantee: Guarantee = Guarantee.PROVED
    fingerprint: str = ""
    timed_out: bool = False
    interrupted: bool = False
    notices: tuple[str, ...] = ()
    weighted: bool = True

    @property
    def n(self) -> int:
        """The number of vertices of `csr`, which may include isolated ones with no label."""
        return len(self.csr.indptr) - 1

    def fields(self) -> dict[str, Any]:
        """Return what every answer says of its graph."""
        fields = {name: getattr(self, name) for name in (*INHERITED, "weighted")}
        return fields | {"vertices": self.labels}

    def listing(self) -> Any:
        """Return what `cheeger.io.values` needs of a `Graph`, numbered in the order of `labels`."""
        return _Listing(self)


class _Listing:
    def __init__(self, domain: Domain) -> None:
        self._domain, self.canonical_labels = domain, domain.labels
        self.n_vertices = len(domain.labels)
        self.rank = self.order = np.arange(self.n_vertices, dtype=np.int32)

    def vertices(self, labels: Iterable[Label]) -> Indices:
        position = np.empty(self._domain.n, np.int32)
        position[self._domain.places] = self.rank
        return position[np.fromiter(map(self._domain.place, labels), np.int32)]
