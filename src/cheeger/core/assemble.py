"""From rows of edges to a `Graph`: the one place that decides what repeats and directions mean."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from numbers import Integral, Number, Rational
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cheeger.core.adjacency import from_keys, row_of_entries
from cheeger.core.edge_keys import DIRECTED, DirectedRows, EdgeKeys, Merger, Parallel, sorted_keys
from cheeger.core.errors import InputError, one_of
from cheeger.core.graph import BigWeights, Graph
from cheeger.core.kernel import kernel
from cheeger.core.text import counted, label_key, printable
from cheeger.core.types import Csr, Floats, Indices, Integers, Label, Mask
from cheeger.core.widening import unsigned

MAX_WEIGHT = 1e150  # the product of two weights is still a float
_EXACT_IN_FLOATS = 2.0**52


def assemble(
    labels: Sequence[Label],
    sources: ArrayLike,
    targets: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    multigraph: bool | Mask = False,
    mirrored: bool = False,
    directed: bool | None = False,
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
        Whether the rows are the edges of an undirected multigraph, which always add. A mixed
        graph marks those rows, and they add to what its other rows come to.
    mirrored
        Whether the input lists an undirected edge both ways by nature, as a matrix does, so that
        this needs no notice.
    directed
        Whether the input says that it is directed, which gets a notice. If it doesn't say, a
        `mirrored` input is directed unless it is symmetric. Rows that may be arcs are kept as the
        graph's `directions`.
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
    order = canonical_order(labels) if order is None else np.asarray(order, np.int32)
    tails, heads = _positions(sources), _positions(targets)
    rule = None if parallel is None else one_of(Parallel, parallel, "parallel")
    notices: list[str] = []

    def describe_row(row: int) -> str:
        return locate(row) if locate else _pair(labels[tails[row]], labels[heads[row]])

    def describe_key(key: int) -> str:
        return _pair(labels[order[key >> 32]], labels[order[(key & 0xFFFFFFFF) >> 1]])

    if weights is not None:
        weights = _checked(weights, describe_row, notices, from_file=bool(name))
        if zeros := len(weights) - int(np.count_nonzero(weights)):
            notices.append(f"Left out {counted(zeros, 'edge')} of weight 0.")
            kept = weights != 0
            tails, heads, weights = tails[kept], heads[kept], weights[kept]
            multigraph = multigraph[kept] if isinstance(multigraph, np.ndarray) else multigraph

    def rows(chosen: Mask | slice) -> EdgeKeys:
        own = None if weights is None else weights[chosen]
        return sorted_keys(order, tails[chosen], heads[chosen], own)

    earlier = len(notices)
    merge, mixed = Merger(describe_key, notices), isinstance(multigraph, np.ndarray) and not rule
    pairs = rows(np.logical_not(multigraph) if mixed else slice(None))
    # As in NetworkX, the parallel arcs of a directed graph add even if they have no weights.
    same_way = rule or (Parallel.SUM if directed or weights is not None else Parallel.ONCE)
    directions = DirectedRows(pairs, same_way, bool(directed))
    if isinstance(multigraph, np.ndarray):
        directions = directions._replace(
            rows=rows(~multigraph).joined(rows(multigraph).both_ways())
        )
    listed = directed is None and not mirrored and multigraph is False
    directed = mirrored and not pairs.symmetric() if directed is None else directed
    if mixed:
        pairs = merge.arcs(pairs, mirrored).joined(rows(np.asarray(multigraph)))
    if rule or mixed or multigraph:
        pairs = merge.repeats(pairs, rule or Parallel.SUM, either_way=True)
    else:
        pairs = merge.arcs(pairs, mirrored)
    if directed and not any(notice.startswith(DIRECTED) for notice in notices):
        once = "" if rule else ": a pair joined both ways counts once"
        notices.append(f"{DIRECTED}. Dropped the directions{once}.")
    directions = directions._replace(merges=tuple(notices[earlier:]))
    if min_weight is not None and (light := pairs.weights_or_ones() < min_weight).any():
        notices.append(f"Left out {counted(int(light.sum()), 'edge')} lighter than {min_weight:g}.")
        pairs = pairs.only(~light)
        heavy = np.isin(directions.rows.keys >> 1, pairs.keys >> 1)
        directions = directions._replace(rows=directions.rows.only(heavy))
    graph = from_distinct(labels, order, pairs, tuple(notices), name)
    return replace(graph, directions=directions) if directed or listed else graph


def canonical_order(labels: Sequence[Any]) -> Indices:
    """Return the positions of `labels`, sorted by `label_key`."""
    if (numbers := natural_numbers(labels)) is not None:  # they sort as their text does
        return numbers.argsort().astype(np.int32)
    positions = range(len(labels))
    if len(set(map(type, labels))) > 1:
        return np.array(sorted(positions, key=lambda at: label_key(labels[at])), np.int32)
    texts = list(map(str, labels))
    by_text = np.array(sorted(positions, key=texts.__getitem__), np.int32)
    return by_text[np.fromiter(map(len, texts), np.int32)[by_text].argsort(kind="stable")]


def natural_numbers(labels: Sequence[Any]) -> Integers | None:
    """Return the labels as an array, if there are some and all are integers from 0 up that fit."""
    if labels and type(labels[0]) is int and set(map(type, labels)) == {int}:
        with suppress(OverflowError):
            numbers = np.fromiter(labels, np.int64, len(labels))
            return numbers if numbers.min() >= 0 else None
    return None


def plain_weights(given: ArrayLike) -> Floats | None:
    """Return the weights as floats if none is zero, wrong, a fraction or too large to add."""
    try:
        weights = np.asarray(given).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError, OverflowError):
        return None
    bounded = weights.ndim == 1 and weights.max(initial=0) < _EXACT_IN_FLOATS
    plain = bounded and weights.min(initial=1) > 0 and weights.sum() < _EXACT_IN_FLOATS
    return weights if plain else None


def from_neighbours(labels: tuple[Label, ...], lists: Csr, order: Indices | None = None) -> Graph:
    """Build a graph from each vertex's neighbours, in any order, as positions in `labels`.

    Each edge must be listed once at each end, and each loop once, with `plain_weights`, which the
    graph may keep. `order` is as in `assemble`.
    """
    order = canonical_order(labels) if order is None else order
    equal = bool((lists.weights == lists.weights[:1]).all())  # then they need not move
    weights = lists.weights if equal else np.empty_like(lists.weights)
    csr = Csr(np.empty_like(lists.indptr), np.empty_like(lists.indices), weights)
    looped = _transpose(lists, order, np.empty_like(order), csr, equal)
    return from_symmetric(labels, order, csr, looped)


@kernel
def _transpose(lists: Csr, order: Indices, rank: Indices, csr: Csr, equal: bool) -> bool:
    # csr.indptr[v + 1] is the next free slot of row v. Rows fill in increasing order.
    csr.indptr[0] = size = 0
    for v in range(len(order)):
        rank[order[v]], csr.indptr[v + 1] = v, size
        size += lists.indptr[order[v] + 1] - lists.indptr[order[v]]
    looped = False
    for v in range(len(order)):
        for entry in range(unsigned(lists.indptr[order[v]]), unsigned(lists.indptr[order[v] + 1])):
            u = unsigned(rank[unsigned(lists.indices[entry])])
            slot = unsigned(csr.indptr[u + 1])
            csr.indices[slot], csr.indptr[u + 1] = v, slot + 1
            if not equal:
                csr.weights[slot] = lists.weights[entry]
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


def _positions(given: ArrayLike) -> NDArray[Any]:
    positions = np.asarray(given)
    return positions if positions.dtype == np.int32 else positions.astype(np.intp, copy=False)


def _pair(first: Label, second: Label) -> str:
    return f"edge ({printable(first)}, {printable(second)})"


def _checked(
    given: ArrayLike, describe_row: Callable[[int], str], notices: list[str], from_file: bool
) -> NDArray[Any]:
    """Return the weights as floats, or as integers and fractions where floats would round."""
    weights = as_floats(given)
    valid = (weights >= 0) & (weights <= MAX_WEIGHT)
    if not _is_typed(given) and len(
        zeros := np.flatnonzero(weights == 0)
    ):  # a fraction may round to 0
        valid[zeros] = [not (isinstance(w, Number) and w) for w in np.asarray(given, object)[zeros]]
    if not valid.all():
        row = int(valid.argmin())
        problem = (
            f"is not a number from 0 to {MAX_WEIGHT:g}; --unweighted (weight=None) ignores weights"
        )
        if weights[row] == 0:
            problem = "is too close to 0 for a floating-point number; scale the weights up"
        elif -np.inf < weights[row] < 0:
            problem = "is negative; " + (
                "--min-weight 0 (min_weight=0) leaves out such edges"
                if from_file
                else "a weight of 0 leaves an edge out"
            )
        value = str(np.asarray(given, object)[row]).removesuffix(".0")
        raise InputError(f"{describe_row(row)}: the weight {printable(value)} {problem}")
    if (exact := exact_numbers(given, weights)) is None:
        notices.append(
            "Rounded the fractions among the weights: they are exact only beside whole numbers, "
            f"and with a common denominator of at most {MAX_WEIGHT:g}."
        )
    return weights if exact is None else exact


def exact_numbers(given: ArrayLike, floats: Floats) -> NDArray[Any] | None:
    """Return `floats`, or the integers and fractions that they round. None if some must round."""
    if (
        not _is_typed(given)
        and floats.any()
        and any(map(_is_fraction, set(map(type, np.asarray(given, object)))))
    ):
        return _fractions(np.asarray(given, object))
    if floats.sum() < _EXACT_IN_FLOATS or (np.rint(floats) != floats).any():
        return floats
    values = np.asarray(given, object)
    return np.array([int(w if isinstance(w, Integral) else float(w)) for w in values], object)


def _is_typed(given: ArrayLike) -> bool:
    return isinstance(given, np.ndarray) and given.dtype != object


def _is_fraction(kind: type) -> bool:
    return issubclass(kind, Rational) and not issubclass(kind, Integral)


def _fractions(values: NDArray[Any]) -> NDArray[Any] | None:
    """Return fractions and whole numbers as `Fraction`, if their common denominator is modest."""
    fractions, common = [], 1
    for value in values:
        if not isinstance(value, Rational) and float(value) % 1:
            return None
        fractions.append(Fraction(str(value) if isinstance(value, Rational) else float(value)))
        if (common := math.lcm(common, fractions[-1].denominator)) > MAX_WEIGHT:
            return None
    return np.array(fractions, object)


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


def from_distinct(
    labels: tuple[Label, ...], order: Indices, pairs: EdgeKeys, notices: tuple[str, ...], name: str
) -> Graph:
    """Build a graph from one row for each pair of vertices that is joined."""
    given = pairs.weights
    if given is not None and given.dtype == object and Fraction in set(map(type, given)):
        weights = np.array([w if w % 1 else int(w) for w in given], object)
        plain = not (weights % 1).any() and weights.sum() < _EXACT_IN_FLOATS  # as 1/2 + 1/2 is
        pairs = pairs._replace(weights=weights.astype(np.float64) if plain else weights)
    if pairs.weights is None or pairs.weights.dtype != object:
        return Graph(labels, order, *from_keys(len(labels), *pairs), None, notices, name)
    exact = np.append(0, pairs.weights)  # the adjacency is built on positions in this
    numbered, loops = from_keys(len(labels), pairs.keys, np.arange(1.0, len(exact)))
    big = BigWeights(exact[numbered.weights.astype(np.intp)], exact[loops.astype(np.intp)])
    csr = numbered._replace(weights=big.edges.astype(np.float64))
    return Graph(labels, order, csr, big.loops.astype(np.float64), big, notices, name)
