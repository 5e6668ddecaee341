"""A priority queue of vertices by degree, with constant-time changes."""

from typing import NamedTuple

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Indices


class Buckets(NamedTuple):
    """One doubly linked list for each key. No key is below ``least[0]``."""

    first: Indices
    after: Indices
    before: Indices
    keys: Indices
    least: Indices


def buckets_for(keys: Indices) -> Buckets:
    """Queue every vertex. Keys above the number of vertices count as that number."""
    n = len(keys)
    first, after, before, held = (np.full(n + 1, -1, np.int32) for _ in range(4))
    queue = Buckets(first, after, before, held, np.zeros(1, np.int32))
    _fill(queue, keys)
    return queue


@kernel
def _fill(queue: Buckets, keys: Indices) -> None:
    for v in range(len(keys) - 1, -1, -1):
        move(queue, np.int32(v), keys[v])


@kernel
def move(queue: Buckets, v: int | np.int32, key: int | np.int32) -> None:
    """Give `v` a key. If the key is new, `v` goes to the front of its list."""
    key = min(key, len(queue.first) - 1)
    if key != queue.keys[v]:
        remove(queue, v)
        # The last slot of `before` takes the writes meant for "no vertex", -1.
        queue.after[v], queue.before[v], queue.keys[v] = queue.first[key], -1, key
        queue.before[queue.first[key]] = v
        queue.first[key] = v
        queue.least[0] = min(queue.least[0], key)


@kernel
def remove(queue: Buckets, v: int | np.int32) -> None:
    """Take `v` out, if it is in."""
    if queue.keys[v] >= 0:
        before, after = queue.before[v], queue.after[v]
        if before < 0:
            queue.first[queue.keys[v]] = after
        else:
            queue.after[before] = after
        queue.before[after], queue.keys[v] = before, -1


@kernel
def pop_least(queue: Buckets) -> int:
    """Take out a vertex of least key. There must be one."""
    while queue.first[queue.least[0]] < 0:
        queue.least[0] += 1
    v = queue.first[queue.least[0]]
    remove(queue, v)
    return v
