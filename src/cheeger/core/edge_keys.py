"""Rows of edges sorted by their pair of vertices, and the merging of rows that share a pair."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.core.adjacency import inverse_of
from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.tasks import run_tasks
from cheeger.core.text import counted
from cheeger.core.types import Floats, Indices, Integers, Mask

DIRECTED = "The input is directed"
"""The start of the one notice on directions that were merged."""

_SAME_WEIGHT = 1e-6  # relative: two directions may have been rounded to single precision
_ROWS_A_TASK = 1 << 16  # so that temporary arrays stay in the cache
_WORTH_BUCKETS = 1 << 20
_BUCKET_BITS = 8


class Parallel(StrEnum):
    """One rule for all the rows that join the same two vertices, in either direction."""

    SUM = "sum"
    MAX = "max"
    ONCE = "once"


class EdgeKeys(NamedTuple):
    """Edges as keys, ``low << 32 | high << 1 | reversed``, in increasing order.

    `weights` is None while every weight is 1.
    """

    keys: Integers
    weights: NDArray[Any] | None

    def only(self, kept: Mask) -> "EdgeKeys":
        """Return the marked rows."""
        return EdgeKeys(self.keys[kept], None if self.weights is None else self.weights[kept])

    def weights_or_ones(self) -> NDArray[Any]:
        """Return the weight of each row."""
        return np.ones(len(self.keys)) if self.weights is None else self.weights

    def joined(self, other: "EdgeKeys") -> "EdgeKeys":
        """Return the rows of both."""
        keys = np.concatenate([self.keys, other.keys])
        by_key = keys.argsort(kind="stable")
        weights = np.concatenate([self.weights_or_ones(), other.weights_or_ones()])
        return EdgeKeys(keys[by_key], weights[by_key])

    def both_ways(self) -> "EdgeKeys":
        """Return the rows, and each one but the loops reversed."""
        edges = self.only(np.not_equal(*self.ends()))
        return self.joined(edges._replace(keys=edges.keys ^ 1))

    def ends(self) -> tuple[Indices, Indices]:
        """Return the first and the second end of each row, as it was listed."""
        low, high = (
            (self.keys >> 32).astype(np.int32),
            (self.keys >> 1 & 0x7FFFFFFF).astype(np.int32),
        )
        swap = (low ^ high) * (self.keys & 1).astype(np.int32)
        return low ^ swap, high ^ swap

    def symmetric(self) -> bool:
        """Say whether each pair, loops apart, is listed in both directions."""
        arcs = self.keys[_firsts(self.keys, either_way=False)]
        loops = np.count_nonzero(arcs >> 32 == (arcs & 0xFFFFFFFF) >> 1)
        return bool(2 * np.count_nonzero(_firsts(arcs, either_way=True)) == len(arcs) + loops)


class DirectedRows(NamedTuple):
    """The rows of an input with their directions, before any were merged.

    Attributes
    ----------
    rule
        For the rows that repeat an arc.
    declared
        Whether the input says that it is directed. An edge list or a matrix does not say.
    merges
        The graph's notices on merging these rows into undirected edges.
    """

    rows: EdgeKeys
    rule: Parallel
    declared: bool
    merges: tuple[str, ...] = ()

    def distinct(self, notices: list[str]) -> EdgeKeys:
        """Return one row for each arc, and add a line to `notices` if some were merged."""
        return Merger(str, notices).repeats(self.rows, self.rule, either_way=False)

    def unweighted(self) -> "DirectedRows":
        """Return what the input gives when its weights are ignored."""
        once = self.rule is Parallel.SUM and not self.declared and self.rows.weights is not None
        return self._replace(
            rows=EdgeKeys(self.rows.keys, None), rule=Parallel.ONCE if once else self.rule
        )

    def within(self, kept: Mask) -> "DirectedRows":
        """Return the rows among the marked vertices, which are numbered afresh."""
        tails, heads = self.rows.ends()
        rows, number = self.rows.only(kept[tails] & kept[heads]), kept.cumsum() - 1
        low, high = number[rows.keys >> 32], number[rows.keys >> 1 & 0x7FFFFFFF]
        return self._replace(rows=rows._replace(keys=low << 32 | high << 1 | rows.keys & 1))


def sorted_keys(
    order: Indices, sources: NDArray[Any], targets: NDArray[Any], weights: Any
) -> EdgeKeys:
    """Sort rows whose ends are positions in the labels, by their vertices in canonical `order`."""
    rank, keys = inverse_of(order), np.empty(len(sources), np.int64)

    def fill(start: int) -> None:
        part = slice(start, start + _ROWS_A_TASK)
        first, second = (rank.take(ends[part]).astype(np.int64) for ends in (sources, targets))
        keys[part] = (
            np.minimum(first, second) << 32 | np.maximum(first, second) << 1 | (first > second)
        )

    run_tasks(fill, range(0, len(keys), _ROWS_A_TASK))
    if weights is None:
        keys.sort()
        return EdgeKeys(keys, None)
    if len(keys) >= _WORTH_BUCKETS and weights.dtype != object:
        return _sorted_in_buckets(len(order), keys, np.require(weights, requirements=["C", "W"]))
    by_key = keys.argsort()
    return EdgeKeys(keys[by_key], weights[by_key])


def _sorted_in_buckets(n: int, keys: Integers, weights: Floats) -> EdgeKeys:
    """Deal the rows by the top bits of their keys, so that each bucket is sorted in the cache."""
    shift = 32 + max(0, n.bit_length() - _BUCKET_BITS)
    bounds = np.zeros(2**_BUCKET_BITS + 2, np.int64)
    dealt_keys, dealt_weights = np.empty_like(keys), np.empty_like(weights)
    _deal(keys, weights, shift, bounds, dealt_keys, dealt_weights)

    def sort(bucket: int) -> None:
        part = slice(bounds[bucket], bounds[bucket + 1])
        by_key = dealt_keys[part].argsort()
        for array in (dealt_keys, dealt_weights):
            array[part] = array[part].take(by_key)

    run_tasks(sort, range(2**_BUCKET_BITS))
    return EdgeKeys(dealt_keys, dealt_weights)


@kernel
def _deal(
    keys: Integers, weights: Floats, shift: int, bounds: Integers, to_keys: Integers, to: Floats
) -> None:
    for key in keys:
        bounds[(key >> shift) + 2] += 1
    for bucket in range(2, len(bounds)):
        bounds[bucket] += bounds[bucket - 1]
    # bounds[b + 1] is the next free slot of bucket b, and ends as the start of bucket b + 1.
    for row, key in enumerate(keys):
        slot = bounds[(key >> shift) + 1]
        to_keys[slot], to[slot] = key, weights[row]
        bounds[(key >> shift) + 1] = slot + 1


class Merger(NamedTuple):
    """Merges rows, and adds a line to `notices` for each merge. `describe` names a key's pair."""

    describe: Callable[[int], str]
    notices: list[str]

    def arcs(self, pairs: EdgeKeys, mirrored: bool) -> EdgeKeys:
        """Merge rows whose order of ends may be a direction, by the default rules."""
        if pairs.weights is None and not mirrored:
            return self.repeats(pairs, Parallel.ONCE, either_way=True)
        same_way = Parallel.ONCE if pairs.weights is None else Parallel.SUM
        return self._directions(self.repeats(pairs, same_way, either_way=False), mirrored)

    def repeats(self, pairs: EdgeKeys, rule: Parallel, either_way: bool) -> EdgeKeys:
        """Merge the rows of the same pair: in the same direction only, or `either_way`."""
        firsts = _firsts(pairs.keys, either_way)
        if not (count := len(firsts) - int(np.count_nonzero(firsts))):
            return pairs
        repeats = counted(count, "repeated edge")
        self.notices.append(
            {
                Parallel.SUM: f"Added the weights of {repeats}.",
                Parallel.MAX: f"Merged {repeats}, keeping the largest weight.",
                Parallel.ONCE: f"Merged {repeats}: a pair counts once"
                + (", whichever end comes first." if either_way else "."),
            }[rule]
        )
        if pairs.weights is None and rule is not Parallel.SUM:
            return pairs.only(firsts)
        weights = pairs.weights_or_ones()
        shared = np.flatnonzero(~firsts | np.append(~firsts[1:], False))  # the rows that merge
        starts = np.flatnonzero(firsts[shared])
        values = weights[shared]
        if rule is Parallel.SUM:
            merged = np.add.reduceat(_in_order_of_size(values, firsts[shared]), starts)
        else:
            merged = np.maximum.reduceat(values, starts)
        if (
            rule is Parallel.ONCE
            and (differ := _differ(np.minimum.reduceat(values, starts), merged)).any()
        ):
            raise InputError(
                f"{self.describe(pairs.keys[shared[starts[differ.argmax()]]])} is listed with "
                "different weights, so it cannot count once; choose sum or max for --parallel "
                "(parallel=)"
            )
        weights = weights[firsts]
        weights[shared[starts] - starts + np.arange(len(starts))] = merged
        return EdgeKeys(pairs.keys[firsts], weights)

    def _directions(self, pairs: EdgeKeys, mirrored: bool) -> EdgeKeys:
        """Merge the two directions of each pair: as one if all such pairs agree, else by adding.

        If the input is `mirrored` by nature, agreeing needs no notice.
        """
        firsts = _firsts(pairs.keys, either_way=True)
        back = np.flatnonzero(~firsts)
        if not len(back):
            return pairs
        merged = pairs.only(firsts)
        if pairs.weights is not None and merged.weights is not None:
            one_way, other_way = pairs.weights[back - 1], pairs.weights[back]
            places = back - np.arange(1, len(back) + 1)
            if (differ := _differ(one_way, other_way)).any():
                at = differ.argmax()
                self.notices.append(
                    f"{DIRECTED}: {self.describe(pairs.keys[back[at]])} weighs "
                    f"{float(one_way[at]):.15g} one way and {float(other_way[at]):.15g} the other. "
                    "Added both directions of each pair."
                )
                merged.weights[places] = one_way + other_way
                return merged
            merged.weights[places] = np.maximum(one_way, other_way)
        if not mirrored:
            count = counted(len(back), "pair")
            self.notices.append(f"Counted once {count} listed in both directions.")
        return merged


def _firsts(keys: Integers, either_way: bool) -> Mask:
    """Mark the first row of each run of equal keys, or of keys equal but for their direction."""
    firsts = np.ones(len(keys), np.bool_)
    for start in range(0, len(keys), _ROWS_A_TASK):
        part = keys[start : start + _ROWS_A_TASK + 1]
        firsts[start + 1 : start + len(part)] = (part[1:] ^ part[:-1]) > int(either_way)
    return firsts


def _in_order_of_size(values: NDArray[Any], firsts: Mask) -> NDArray[Any]:
    """Sort each run, so that the rounding of its sum does not depend on the order of the rows."""
    if _integral(values):
        return values
    by_run_and_size = np.empty(len(values), np.complex128)  # these sort by one part, then the other
    by_run_and_size.real, by_run_and_size.imag = firsts.cumsum(), values
    by_run_and_size.sort(kind="stable")
    return by_run_and_size.imag


def _integral(values: NDArray[Any]) -> bool:
    return values.dtype == object or bool((np.rint(values) == values).all())


def _differ(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    """Mark the weights that differ by more than rounding. Integers are never rounded."""
    unequal = first != second
    if not unequal.any() or (_integral(first) and _integral(second)):
        return unequal
    return abs(first - second) > _SAME_WEIGHT * np.maximum(first, second)
