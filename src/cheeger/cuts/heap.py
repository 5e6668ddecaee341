"""A heap of vertices for kernels. A key changes by a second push; the caller skips stale pops."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Indices


class Heap(NamedTuple):
    """A binary heap with the least key first. The caller keeps its size."""

    keys: Floats
    vertices: Indices


def empty_heap(capacity: int) -> Heap:
    """Return room for so many pushes."""
    return Heap(np.empty(capacity), np.empty(capacity, np.int32))


@kernel
def push(heap: Heap, size: int, key: float, vertex: int) -> int:
    """Add a vertex, and return the new size."""
    keys, vertices = heap
    hole = size
    while hole > 0 and keys[(hole - 1) >> 1] > key:
        above = (hole - 1) >> 1
        keys[hole], vertices[hole] = keys[above], vertices[above]
        hole = above
    keys[hole], vertices[hole] = key, vertex
    return size + 1


@kernel
def pop(heap: Heap, size: int) -> int:
    """Remove the first vertex, and return the new size."""
    keys, vertices = heap
    last, hole, below = size - 1, 0, 1
    while below < last:
        below += keys[below + 1] < keys[below]
        if keys[below] >= keys[last]:
            break
        keys[hole], vertices[hole] = keys[below], vertices[below]
        hole, below = below, 2 * below + 1
    keys[hole], vertices[hole] = keys[last], vertices[last]
    return last
