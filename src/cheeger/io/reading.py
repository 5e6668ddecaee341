"""Graphs from files."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cheeger.core.assemble import assemble
from cheeger.core.graph import Graph
from cheeger.core.types import Weight


def read(path: Any, *, weight: Weight = True) -> Graph:
    """Read a plain edge list."""
    rows = np.loadtxt(path, str, ndmin=2)
    labels, ends = np.unique(rows[:, :2], return_inverse=True)
    weights = rows[:, 2].astype(float) if weight and rows.shape[1] > 2 else None
    return assemble(labels.tolist(), ends[:, 0], ends[:, 1], weights, name=str(path))


def read_all(path: Any, *, weight: Weight = True) -> Iterator[Graph]:
    """Yield each graph of a file."""
    yield read(path, weight=weight)
