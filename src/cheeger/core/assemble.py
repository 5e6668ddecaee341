"""From rows of edges to a `Graph`: the one place that decides what repeats and directions mean."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cheeger.core.adjacency import from_pairs, row_of_entries
from cheeger.core.errors import InputError, one_of
from cheeger.core.graph import BigWeights, Graph
from cheeger.core.kernel import kernel
from cheeger.core.text import counted, label_key, printable
from cheeger.core.types import Csr, Floats, Indices, Integers, Label, Mask

MAX_WEIGHT = 1e150  # the product of two weights is still a float
_EXACT_IN_FLOATS = 2.0**52
_SAME_WEIGHT = 1e-6  # relative: two directions may have been rounded to single precision


class Parallel(StrEnum):
    """One rule for all the rows that join the same two vertices, in either direction."""

    SUM = "sum"
    MAX = "max"
    ONCE = "once"


class _Rows(NamedTuple):
    """Edges as keys, ``low << 32 | high << 1 | reversed``, in increasing order."""

    keys: Integers
    weights: NDArray[Any]


def assemble(
    labels: Sequence[Label],
    sources: ArrayLike,
    targets: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    multigraph: bool = False,
    mirrored: bool = False,
    parallel: str | None = None,
    min_weight: float | None = None,
    order: Indices | None = None,
    name: str = "",
    locate: Callable[[int], str] | None = None,
) -> Graph:
    """Build a graph from rows of edges.

    Parameters
    ----------
    labels
        The distinct vertices, in the input's order.
    sources, targets
        The ends of each row, as positions in `labels`.
    weights
        The weight of each row, or None for an unweighted input.
    multigraph
        Whether the rows are the edges of an undirected multigraph, which always add.
    mirrored
        Whether the input lists an undirected edge both ways by nature, as a matrix does, so that
        this needs no notice.
    parallel
        A `Parallel` rule to use in place of the default ones.
    min_weight
        Leave out the edges that weigh less, once their rows are merged.
    order
        The positions of `labels` sorted by `label_key`, if the caller has a faster way to them.
    name, locate
        For messages: the input's name, and where in the input a row stands.
    """
    labels = tuple(labels)
    order = canonical_order(labels) if order is None else order
    tails, heads = np.asarray(sources, np.intp), np.asarray(targets, np.intp)
    rule = None if parallel is None else one_of(Parallel, parallel, "parallel")
    notices: list[str] = []

    def describe_row(row: int) -> str:
        return locate(row) if locate else _pair(labels[tails[row]], labels[heads[row]])

    def describe_key(key: int) -> str:
        return _pair(labels[order[key >> 32]], labels[order[(key & 0xFFFFFFFF) >> 1]])

    if weights is not None:
        weights = _checked(weights, describe_row)
        if zeros := len(weights) - int(np.count_nonzero(weights)):
            notices.append(f"Left out {counted(zeros, 'edge')} of weight 0.")
            kept = weights != 0
            tails, heads, weights = tails[kept], heads[kept], weights[kept]
    rows = _sorted_rows(order, tails, heads, weights)
    if rule is None and not multigraph and (mirrored or weights is not None):
        same_way = Parallel.ONCE if weights is None else Parallel.SUM
        rows = _merge_repeats(rows, 0, same_way, describe_key, notices)
        rows = _merge_directions(rows, mirrored, describe_key, notices)
    else:
        rule = rule or (Parallel.SUM if multigraph else Parallel.ONCE)
        rows = _merge_repeats(rows, 1, rule, describe_key, notices)
    if min_weight is not None and (light := rows.weights < min_weight).any():
        notices.append(f"Left out {counted(int(light.sum()), 'edge')} lighter than {min_weight:g}.")
        rows = _Rows(rows.keys[~light], rows.weights[~light])
    return _build(labels, order, rows, tuple(notices), name)


def canonical_order(labels: Sequence[Any]) -> Indices:
    """Return the positions of `labels`, sorted by `label_key`."""
    kinds, positions = set(map(type, labels)), range(len(labels))
    if kinds == {int} and min(labels) >= 0:  # natural numbers sort as their text does
        return np.array(sorted(positions, key=labels.__getitem__), np.int32)
    if len(kinds) > 1:
        return np.array(sorted(positions, key=lambda at: label_key(labels[at])), np.int32)
    texts = list(map(str, labels))
    by_text = np.array(sorted(positions, key=texts.__getitem__), np.int32)
    return by_text[np.fromiter(map(len, texts), np.int32)[by_text].argsort(kind="stable")]


def plain_weights(given: ArrayLike) -> Floats | None:
    """Return the weights as floats if none is zero, wrong or too large to add; else None."""
    try:
        weights = np.array(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    bounded = weights.ndim == 1 and weights.max(initial=0) < _EXACT_IN_FLOATS
    plain = bounded and weights.min(initial=1) > 0 and weights.sum() < _EXACT_IN_FLOATS
    return weights if plain else None


def from_neighbours(labels: tuple[Label, ...], lists: Csr) -> Graph:
    """Build a graph from each vertex's neighbours, in any order, as positions in `labels`.

    Each edge must be listed once at each end, and each loop once, with `plain_weights`.
    """
    order = canonical_order(labels)
    csr = Csr(*map(np.empty_like, lists))
    looped = _transpose(lists, order, np.empty_like(order), csr)
    return from_symmetric(labels, order, csr, looped)


@kernel
def _transpose(lists: Csr, order: Indices, rank: Indices, csr: Csr) -> bool:
    # csr.indptr[v + 1] is the next free slot of row v. Rows fill in increasing order.
    csr.indptr[0] = size = 0
    for v in range(len(order)):
        rank[order[v]], csr.indptr[v + 1] = v, size
        size += lists.indptr[order[v] + 1] - lists.indptr[order[v]]
    looped = False
    for v in range(len(order)):
        for entry in range(lists.indptr[order[v]], lists.indptr[order[v] + 1]):
            u = rank[lists.indices[entry]]
            slot = csr.indptr[u + 1]
            csr.indices[slot], csr.weights[slot] = v, lists.weights[entry]
            csr.indptr[u + 1] = slot + 1
            looped |= u == v
    return looped


def from_symmetric(labels: tuple[Label, ...], order: Indices, csr: Csr, looped: bool) -> Graph:
    """Build a graph on a symmetric matrix in canonical order, which has a diagonal if `looped`."""
    loops = np.zeros(len(labels))
    if looped:
        on_diagonal = row_of_entries(csr) == csr.indices
        loops[csr.indices[on_diagonal]] = csr.weights[on_diagonal]
        csr.indptr[1:] -= np.cumsum(loops > 0, dtype=np.int32)
        csr = Csr(csr.indptr, csr.indices[~on_diagonal], csr.weights[~on_diagonal])
    return Graph(labels, order, csr, loops)


def _pair(first: Label, second: Label) -> str:
    return f"edge ({printable(first)}, {printable(second)})"


def _checked(given: ArrayLike, describe_row: Callable[[int], str]) -> NDArray[Any]:
    """Return the weights as floats, or as Python integers where floats would round their sums."""
    weights = as_floats(given)
    valid = (weights >= 0) & (weights <= MAX_WEIGHT)
    if not valid.all():
        row = int(valid.argmin())
        raise InputError(
            f"{describe_row(row)}: the weight {printable(np.asarray(given, object)[row])} is not a "
            f"number from 0 to {MAX_WEIGHT:g}; --unweighted (weight=None) ignores weights"
        )
    if weights.sum() < _EXACT_IN_FLOATS or (np.rint(weights) != weights).any():
        return weights
    values = np.asarray(given, object)
    return np.array([int(w if isinstance(w, Integral) else float(w)) for w in values], object)


def as_floats(given: Any) -> Floats:
    """Return values as floats, with NaN for each that is no number."""
    with suppress(TypeError, ValueError, OverflowError):
        if (floats := np.asarray(given, np.float64)).ndim == 1:
            return floats
    return np.fromiter(map(_float_or_nan, given), np.float64)


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _sorted_rows(
    order: Indices, sources: NDArray[np.intp], targets: NDArray[np.intp], weights: Any
) -> _Rows:
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    first, second = rank[sources], rank[targets]
    keys = np.minimum(first, second) << 32 | np.maximum(first, second) << 1 | (first > second)
    if weights is None:
        keys.sort()
        return _Rows(keys, np.ones(len(keys)))
    by_key = keys.argsort()
    return _Rows(keys[by_key], weights[by_key])


def _firsts(keys: Integers) -> Mask:
    """Mark the first key of each run of equal ones."""
    firsts = np.ones(len(keys), np.bool_)
    firsts[1:] = keys[1:] != keys[:-1]
    return firsts


def _merge_repeats(
    rows: _Rows, shift: int, rule: Parallel, describe: Callable[[int], str], notices: list[str]
) -> _Rows:
    """Merge the rows whose keys agree but for the last `shift` bits."""
    groups = rows.keys >> shift
    starts = np.flatnonzero(_firsts(groups))
    if len(starts) == len(groups):
        return rows
    repeats = counted(len(groups) - len(starts), "repeated edge")
    if rule is Parallel.SUM:
        notices.append(f"Added the weights of {repeats}.")
        # Adding in order of size makes the rounding independent of the order of the rows.
        merged = np.add.reduceat(rows.weights[np.lexsort((rows.weights, groups))], starts)
        return _Rows(rows.keys[starts], merged)
    merged = np.maximum.reduceat(rows.weights, starts)
    if rule is Parallel.MAX:
        notices.append(f"Merged {repeats}, keeping the largest weight.")
    elif (differ := _differ(np.minimum.reduceat(rows.weights, starts), merged)).any():
        raise InputError(
            f"{describe(rows.keys[starts[differ.argmax()]])} is listed with different weights, so "
            "it cannot count once; choose sum or max for --parallel (parallel=)"
        )
    else:
        notices.append(f"Merged {repeats}: a pair counts once, whichever end comes first.")
    return _Rows(rows.keys[starts], merged)


def _merge_directions(
    rows: _Rows, mirrored: bool, describe: Callable[[int], str], notices: list[str]
) -> _Rows:
    """Merge the two directions of each pair: as one if all such pairs agree, else by adding."""
    firsts = _firsts(rows.keys >> 1)
    back = np.flatnonzero(~firsts)
    if not len(back):
        return rows
    weights = rows.weights
    differ = _differ(weights[back - 1], weights[back])
    if differ.any():
        row = back[differ.argmax()]
        notices.append(
            f"The input is directed: {describe(rows.keys[row])} weighs {float(weights[row - 1]):g} "
            f"one way and {float(weights[row]):g} the other. Added both directions of each pair."
        )
        weights[back - 1] += weights[back]
    else:
        if not mirrored:
            notices.append(f"Counted once {counted(len(back), 'pair')} listed in both directions.")
        weights[back - 1] = np.maximum(weights[back - 1], weights[back])
    return _Rows(rows.keys[firsts], weights[firsts])


def _differ(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    """Mark the weights that differ by more than rounding. Integers are never rounded."""
    if first.dtype == object or all((np.rint(part) == part).all() for part in (first, second)):
        return first != second
    return abs(first - second) > _SAME_WEIGHT * np.maximum(first, second)


def _build(
    labels: tuple[Label, ...], order: Indices, rows: _Rows, notices: tuple[str, ...], name: str
) -> Graph:
    low = (rows.keys >> 32).astype(np.int32)
    high = ((rows.keys & 0xFFFFFFFF) >> 1).astype(np.int32)
    weights = rows.weights
    loops = np.zeros(len(labels), weights.dtype)
    if (looped := low == high).any():
        loops[low[looped]] = weights[looped]
        low, high, weights = low[~looped], high[~looped], weights[~looped]
    if weights.dtype != object:
        return Graph(
            labels, order, from_pairs(len(labels), low, high, weights), loops, None, notices, name
        )
    numbered = from_pairs(len(labels), low, high, np.arange(len(low), dtype=np.float64))
    big = BigWeights(weights[numbered.weights.astype(np.intp)], loops)
    csr = numbered._replace(weights=big.edges.astype(np.float64))
    return Graph(labels, order, csr, loops.astype(np.float64), big, notices, name)
