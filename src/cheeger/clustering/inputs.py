"""What the estimators are fitted to: telling graphs from features, and naming bad cells."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from cheeger.clustering.affinity import Affinity
from cheeger.clustering.neighbours import Points
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import printable
from cheeger.io import anndata
from cheeger.io.roles import directed_ends, is_number

_GRAPH_LIBRARIES = ("networkx", "igraph", "networkit")


def is_graph(source: Any, affinity: Affinity, square: bool = True) -> bool:
    """Say whether `source` is a graph that is no matrix: an object, a path or a frame of edges.

    Unless a matrix of affinities must be `square`, a frame's shape does not tell.
    """
    if isinstance(source, Graph | str | os.PathLike):
        return True
    if any(kind.__module__.partition(".")[0] in _GRAPH_LIBRARIES for kind in type(source).__mro__):
        return True
    if anndata.is_anndata(source):
        return affinity is Affinity.PRECOMPUTED or not anndata.has_features(source)
    if not hasattr(source, "columns"):
        return False
    (length, width), has_ends = source.shape, bool(directed_ends(_column_names(source)))
    if affinity is Affinity.PRECOMPUTED:
        return has_ends or (square and length != width)
    return has_ends and width <= 3


def feature_matrix(
    source: Any, check: Callable[..., Any] = check_array
) -> tuple[Points, tuple[str, ...]]:
    """Return a table as finite floats, by scikit-learn's `check`, with any notices."""
    notices: tuple[str, ...] = ()
    if anndata.is_anndata(source):
        source, notice = anndata.features(source)
        notices = (notice,)
    _refuse_containers(source)
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(np.float64), np.nan)
    try:
        floats = (np.float64, np.float32)
        matrix = check(source, accept_sparse="csr", dtype=floats, ensure_all_finite=False)
    except ValueError as error:
        _refuse_text(source)
        raise InputError(str(error)) from error
    except TypeError:
        _refuse_text(source)
        raise
    _refuse_missing(source, matrix)
    return matrix, notices


def row_names(given: Any, n: int) -> list[Any]:
    """Return the names of n rows, if there are so many and none repeats."""
    names = given.tolist() if hasattr(given, "tolist") else list(given)
    if len(names) != n:
        raise InputError(f"there are {len(names):,} labels for {n:,} rows")
    if len(set(names)) < n:
        raise InputError(
            f"two rows are both named {printable(Counter(names).most_common(1)[0][0])}"
        )
    return names


def _refuse_containers(source: Any) -> None:
    """Refuse what can be indexed but is no array: NumPy would slice it cell by cell, for ever."""
    array = any(hasattr(source, name) for name in ("__array__", "__array_interface__", "columns"))
    if array or sparse.issparse(source) or isinstance(source, Sequence):
        return
    if hasattr(source, "__getitem__"):
        raise InputError(f"a {type(source).__name__} is no table: give an array or a data frame")


def _refuse_text(source: Any) -> None:
    """Name the first cell of a table that holds text or a time, if one does."""
    if sparse.issparse(source) or (cells := np.asarray(source, object)).ndim != 2:
        return
    for (row, column), cell in np.ndenumerate(cells):
        if isinstance(cell, str) and (not is_number(cell) or "," in cell):
            raise InputError(
                f"{_cell(source, row, column)} holds the text {str(cell)!r}, and no number"
            )
        if isinstance(cell, date | time | timedelta):
            raise InputError(f"{_cell(source, row, column)} holds the time {cell}, and no number")


def _refuse_missing(source: Any, matrix: Points) -> None:
    """Name the first cell that is NaN or infinite, if one is."""
    if np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        return
    entries = sparse.coo_array(matrix)
    at = np.isfinite(entries.data).argmin()
    fault = "missing (NaN)" if np.isnan(entries.data[at]) else "infinite (inf)"
    raise InputError(f"{_cell(source, entries.row[at], entries.col[at])} is {fault}")


def _cell(source: Any, row: int, column: int) -> str:
    name = _column_names(source)[column] if hasattr(source, "columns") else column
    return f"row {row}, column {printable(name)}"


def _column_names(frame: Any) -> list[str]:
    return list(map(str, getattr(frame, "column_names", frame.columns)))
