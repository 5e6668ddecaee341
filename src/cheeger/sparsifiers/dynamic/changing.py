"""A graph that takes each change in constant time, and remembers what it has lost."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT, assemble
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Csr, Floats, Indices, Integers, Label
from cheeger.sparsifiers.dynamic.editing import edited

NO_PIECE = -1


def checked_weight(weight: float) -> float:
    """Return a user's weight as a float."""
    try:
        if 0 <= weight <= MAX_WEIGHT:
            return float(weight)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the weight {printable(weight)} is not a number from 0 to {MAX_WEIGHT:g}")


class VertexSlots:
    """Labels in the order of their arrival, each in a numbered slot. Slots are used again."""

    def __init__(self, labels: Sequence[Label], slots: Indices) -> None:
        self.slot_of = dict(zip(labels, slots.tolist(), strict=True))
        self.n_slots = len(labels)
        self._by_text = {str(label): label for label in labels}
        self._free: list[int] = []
        self._listed: tuple[tuple[Label, ...], Indices] | None = None

    def find(self, label: Label) -> int | None:
        """Return the slot of `label`, or else of the vertex with the same text, as `Graph` does."""
        try:
            slot = self.slot_of.get(label)
        except TypeError:
            raise InputError(f"{printable(label)} cannot name a vertex") from None
        if slot is None and (text := str(label)) in self._by_text:
            return self.slot_of[self._by_text[text]]
        return slot

    def slot(self, label: Label) -> int:
        """Return the slot of a vertex that must exist."""
        if (slot := self.find(label)) is None:
            raise InputError(f"the graph has no vertex {label!r}")
        return slot

    def add(self, label: Label) -> int:
        """Return the slot of `label`, which becomes a vertex if it is none."""
        if (slot := self.find(label)) is None:
            slot = self._free.pop() if self._free else self.n_slots
            self.n_slots = max(self.n_slots, slot + 1)
            self.slot_of[label], self._by_text[str(label)], self._listed = slot, label, None
        return slot

    def remove(self, label: Label) -> None:
        """Forget a vertex, which must exist."""
        label = label if label in self.slot_of else self._by_text[str(label)]
        slot = self.slot_of.pop(label)
        # The stored label may be spelled otherwise than an equal one, as 1.0 and 1 are.
        if str(label) in self._by_text and self._by_text[str(label)] not in self.slot_of:
            del self._by_text[str(label)]
        else:
            self._by_text = {str(label): label for label in self.slot_of}
        self._free.append(slot)
        self._listed = None

    def listed(self) -> tuple[tuple[Label, ...], Indices]:
        """Return the labels in order, and their slots."""
        if self._listed is None:
            self._listed = tuple(self.slot_of), np.fromiter(self.slot_of.values(), np.int32)
        return self._listed


class ChangingGraph:
    """The sorted edges that a graph had when it was last sampled, and those added since.

    Attributes
    ----------
    base
        The first kind, between slots. A deleted one has weight 0.
    ratios, owners
        For each of them, its weight in the sparsifier over its own, and its piece or `NO_PIECE`.
    lost_edges, lost_vertices
        By piece, the base edges and the slots deleted since they were last charged to its budget.
    changes
        A count that grows whenever the graph or the sparsifier changes.
    """

    def __init__(self, vertices: VertexSlots, base: EdgeList, loops: Floats) -> None:
        self.vertices, self.base = vertices, base
        self.loops = {int(slot): float(loops[slot]) for slot in np.flatnonzero(loops)}
        self.ratios, self.owners = np.ones(base.size), np.full(base.size, NO_PIECE, np.int32)
        self.lost_edges: defaultdict[int, list[int]] = defaultdict(list)
        self.lost_vertices: defaultdict[int, set[int]] = defaultdict(set)
        self.n_added = self.changes = 0
        self._starts = base.low.searchsorted(np.arange(base.n + 1)).tolist()
        # One item of a memory view is read several times faster than one of an array.
        self._high, self._weights = base.high.data, base.weights.data
        self._ratios, self._owners = self.ratios.data, self.owners.data
        self._added = array("i"), array("i"), array("d")
        self._added_at: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self._vacant: list[int] = []
        self._csr: Csr | None = None
        # What `_csr` has yet to take in: slots that lost all their edges, and then new weights.
        self._cleared: list[int] = []
        self._edits: dict[tuple[int, int], float] = {}

    @classmethod
    def of(cls, graph: Graph) -> ChangingGraph:
        """Start from a graph, with the slots in canonical order."""
        return cls(VertexSlots(graph.labels, graph.rank), EdgeList.of(graph.csr), graph.loops)

    def weight(self, u: int, v: int) -> float:
        """Return the weight between two slots: 0 if there is no edge."""
        if u == v:
            return self.loops.get(u, 0.0)
        if (edge := self._base_edge(u, v)) is not None:
            return self._weights[edge]
        place = self._added_at.get(u, {}).get(v)
        return 0.0 if place is None else self._added[2][place]

    def put(self, u: int, v: int, weight: float) -> bool:
        """Set the weight between two slots, and say whether they had an edge. 0 deletes it."""
        self.changes += 1
        if u == v:
            had = self.loops.pop(u, None) is not None
            if weight:
                self.loops[u] = weight
            return had
        if (edge := self._base_edge(u, v)) is None:
            return self._put_added(u, v, weight)
        if self._weights[edge] != weight:
            self._weights[edge] = 0.0  # type: ignore[call-overload]
            if (owner := self._owners[edge]) != NO_PIECE:
                self.lost_edges[owner].append(edge)
            if self._ratios[edge]:
                self._note_edit(u, v, 0.0)
            if weight:
                self._put_added(u, v, weight)
        return True

    def clear(self, slot: int) -> None:
        """Delete every edge at a slot."""
        self.put(slot, slot, 0.0)
        for neighbour in list(self._added_at.get(slot, ())):
            self._put_added(slot, neighbour, 0.0)
        if slot < self.base.n:
            by_high, starts = self._by_high
            below = by_high[starts[slot] : starts[slot + 1]]
            edges = np.concatenate([below, np.arange(*self._starts[slot : slot + 2])])
            owners = self.owners[edges[self.base.weights[edges] > 0]]
            for owner in set(owners.tolist()) - {NO_PIECE}:
                self.lost_vertices[owner].add(slot)
            self.base.weights[edges] = 0
        self._cleared.append(slot)
        if len(self._cleared) > self.vertices.n_slots:
            self._csr, self._cleared = None, []

    def assign(self, places: Integers, ratios: Floats | float, owner: int) -> None:
        """Give some base edges new ratios and a new piece."""
        self.ratios[places], self.owners[places] = ratios, owner
        self.changes += 1
        self._csr = None
        self.__dict__.pop("_kept_places", None)

    def added(self) -> EdgeList:
        """Return the edges added since the base."""
        edges = EdgeList(self.vertices.n_slots, *map(np.array, self._added))
        return edges.only(edges.weights > 0) if self._vacant else edges

    def sparse_edges(self) -> EdgeList:
        """Return the edges of the sparsifier."""
        places = self._kept_places[self.base.weights[self._kept_places] > 0]
        kept = self.base.only(places)
        return self._with_added(kept.weighing(kept.weights * self.ratios[places]))

    def sparse_csr(self) -> Csr:
        """Return the adjacency of the sparsifier: the same object, as long as that is unchanged."""
        n = self.vertices.n_slots
        if self._csr is None:
            self._csr = self.sparse_edges().csr()
        elif self._edits or self._cleared or len(self._csr.indptr) <= n:
            ends = np.array([*self._edits], np.int32).reshape(-1, 2)
            weights = np.fromiter(self._edits.values(), np.float64)
            self._csr = edited(self._csr, n, self._cleared, ends, weights)
        self._edits.clear()
        self._cleared.clear()
        return self._csr

    def full_edges(self) -> EdgeList:
        """Return the edges of the whole graph."""
        return self._with_added(self.base.only(self.base.weights > 0))

    def graph(self, edges: EdgeList) -> Graph:
        """Return the `Graph` of some edges between slots, with the loops."""
        labels, slots = self.vertices.listed()
        position, looped = np.zeros(edges.n, np.int32), np.fromiter(self.loops, np.int32)
        position[slots] = np.arange(len(slots))
        low, high = (position[np.concatenate([end, looped])] for end in (edges.low, edges.high))
        return assemble(labels, low, high, np.append(edges.weights, list(self.loops.values())))

    def _with_added(self, edges: EdgeList) -> EdgeList:
        n, low, high, weights = self.added()
        low, high = np.concatenate([edges.low, low]), np.concatenate([edges.high, high])
        return EdgeList(n, low, high, np.concatenate([edges.weights, weights]))

    def _note_edit(self, u: int, v: int, weight: float) -> None:
        if self._csr is not None:
            self._edits[(u, v) if u < v else (v, u)] = weight
            if len(self._edits) > len(self._csr.indices):  # nobody is asking for answers
                self._csr = None

    def _base_edge(self, u: int, v: int) -> int | None:
        if u > v:
            u, v = v, u
        if v < self.base.n:
            end = self._starts[u + 1]
            edge = bisect_left(self._high, v, self._starts[u], end)
            if edge < end and self._high[edge] == v and self._weights[edge]:
                return edge
        return None

    def _put_added(self, u: int, v: int, weight: float) -> bool:
        at, (lows, highs, weights) = self._added_at, self._added
        self._note_edit(u, v, weight)
        place = at[u].get(v)
        if place is not None:
            weights[place] = weight
            if not weight:
                del at[u][v], at[v][u]
                self._vacant.append(place)
                self.n_added -= 1
            return True
        if weight:
            if not self._vacant:
                self._vacant.append(len(weights))
                for column in self._added:
                    column.append(0)
            at[u][v] = at[v][u] = place = self._vacant.pop()
            lows[place], highs[place], weights[place] = min(u, v), max(u, v), weight
            self.n_added += 1
        return False

    @cached_property
    def _kept_places(self) -> Integers:
        return np.flatnonzero(self.ratios > 0)

    @cached_property
    def _by_high(self) -> tuple[Integers, Integers]:
        """The base edges in order of their higher end, and where each end's begin."""
        order = self.base.high.argsort(kind="stable")
        return order, self.base.high[order].searchsorted(np.arange(self.base.n + 1))
