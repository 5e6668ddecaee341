"""What users give for pairs of vertices: the pairs alone, or each with a price."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT, as_floats
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.core.types import Floats, Indices, Label
from cheeger.io import roles
from cheeger.io.columns import Table
from cheeger.io.values import has_length, vertex_pairs

_PRICE_NAMES = ("cost", "costs", "price", "prices")
_PRICED = "costs takes a mapping from pairs to prices, or a table with two ends and a price"


class PricedPairs(NamedTuple):
    """Distinct pairs by canonical number, in increasing order, with their prices and notices."""

    pairs: Indices
    prices: Floats
    notices: tuple[str, ...] = ()


def plain_pairs(graph: Graph, allowed: Any) -> Indices:
    """Return the distinct pairs by canonical number. Refuse what holds more than their ends."""
    if isinstance(allowed, Graph) or hasattr(allowed, "edges"):
        raise InputError("allowed takes pairs alone, and not a graph, whose weights would be lost")
    # NetworkX's view of the edges is a mapping, but also the set of pairs that it is used as.
    if isinstance(allowed, Mapping) and not isinstance(allowed, Set):
        raise InputError("allowed takes pairs alone; give a mapping to their prices as costs")
    if hasattr(allowed, "iloc") and allowed.ndim == 2:
        allowed = allowed.itertuples(index=False)
    pairs = allowed if isinstance(allowed, Iterable) and not isinstance(allowed, str) else [allowed]
    ends = vertex_pairs(graph, pairs, "allowed takes pairs of vertices, with any prices in costs")
    return _distinct(graph, ends, np.ones(len(ends))).pairs


def priced_pairs(graph: Graph, costs: Any) -> PricedPairs:
    """Take prices from a mapping, a Series by pair, a data frame, a file or triples."""
    if isinstance(costs, PricedPairs):
        return costs
    if isinstance(costs, str | os.PathLike) or hasattr(costs, "read"):
        return read_prices(graph, costs)
    if hasattr(costs, "columns"):
        from cheeger.io.frames import frame_table

        return _from_table(graph, frame_table(costs), None)
    if hasattr(costs, "items"):
        rows = list(costs.items())
    else:
        rows = list(costs) if isinstance(costs, Iterable) else [costs]
        if not all(has_length(row, 3) for row in rows):
            raise InputError(_PRICED)
        rows = [((u, v), price) for u, v, price in rows]
    for pair, price in rows:
        if not isinstance(price, Number) or isinstance(price, complex):
            raise InputError(f"the price of {pair!r} must be a number, not {price!r}")
    ends = vertex_pairs(graph, (pair for pair, _ in rows), _PRICED)
    return _distinct(graph, ends, as_floats([price for _, price in rows]))


def read_pairs(source: Any) -> tuple[list[tuple[Label, Label]], tuple[str, ...]]:
    """Read the edges of a graph file as pairs, with its notices. Refuse any values beside them."""
    from cheeger.io.options import Options
    from cheeger.io.reading import understand

    found, *others = islice(understand(source, Options()), 2)
    graph, details = found
    if others:
        raise InputError(f"{graph.name} holds several graphs, where one is needed")
    if graph.weighted or "weight" in details or "unused" in details:
        raise InputError(
            f"{graph.name} has values beside its pairs, which would be lost: --allowed takes "
            "pairs alone, and --costs pairs with their prices"
        )
    sources, targets, _ = graph.edge_arrays()
    pairs = [(graph.labels[u], graph.labels[v]) for u, v in zip(sources, targets, strict=True)]
    return pairs, graph.notices


def read_prices(graph: Graph, source: Any, column: str | None = None) -> PricedPairs:
    """Read a table with two columns of vertices and one of prices, which `column` may name."""
    from cheeger.io.table import read_table

    names = ("source", "target", "from", "to", *_PRICE_NAMES, *([column] if column else []))
    return _from_table(graph, read_table(source, names=names), column)


def _from_table(graph: Graph, table: Table, column: str | None) -> PricedPairs:
    every = range(len(table.columns))
    price = table.find(*_PRICE_NAMES) if column is None else table.index(column)
    named = roles.directed_ends(table.columns) or roles.numbered_ends(table.columns)
    ends = list(named or [at for at in every if at != price][:2])
    others = [at for at in every if at not in ends] if price is None else [price]
    if len(ends) < 2 or not others or others[0] in ends:
        raise InputError(f"{table.name} needs two columns of vertices and one of prices")
    if len(others) > 1:
        raise InputError(
            f"{table.name} has several columns that may hold the prices; "
            "call one of them cost, or choose with --costs TABLE:COLUMN"
        )
    labels, codes, _ = table.names(ends)
    vertices = np.empty(len(labels), np.int32)
    for code, label in enumerate(labels):
        try:
            vertices[code] = graph.vertex(label)
        except InputError as error:
            raise InputError(
                f"{table.where(int((codes == code).argmax()) // 2)}: {error}"
            ) from None
    found = _distinct(graph, vertices[codes].reshape(-1, 2), table.matrix(others)[:, 0])
    return found._replace(notices=(*table.notices, *table.unused_notice([*ends, *others])))


def _distinct(graph: Graph, ends: Indices, prices: Floats) -> PricedPairs:
    """Merge the two directions of each pair. A loop crosses no cut, and goes."""
    ends, prices = np.sort(ends, axis=1)[proper := ends[:, 0] != ends[:, 1]], prices[proper]
    pairs, first, place = np.unique(ends, True, True, axis=0)
    for wrong, fault in (
        (~((prices >= 0) & (prices <= MAX_WEIGHT)), "needs a finite price of at least 0"),
        (prices != prices[first][place.ravel()], "has two different prices"),
    ):
        if wrong.any():
            u, v = map(printable, graph.labels_of(ends[wrong.argmax()]))
            raise InputError(f"the pair {u}–{v} {fault}")
    return PricedPairs(pairs, prices[first])
