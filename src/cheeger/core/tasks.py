"""The one way that work spreads: an ordered map over threads or a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from cheeger.core.errors import whole_number

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_TASKS_AHEAD = 4  # for each worker: enough to keep it busy behind one slow task
_THREAD_PREFIX = "cheeger-task"


def thread_count(threads: int | None) -> int:
    """Return how many threads to use: all the cores open to this process, unless told."""
    if threads is not None:
        return whole_number(threads, "threads", least=1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def task_map(
    function: Callable[[_Item], _Outcome],
    items: Iterable[_Item],
    threads: int | None = None,
    client: Any = None,
) -> Iterator[_Outcome]:
    """Yield ``function(item)`` for each item, in order, reading only a few items ahead.

    The work runs on `threads` threads, or on the workers of a Dask `client`. A map inside a task
    runs in that task's thread, so tasks must never wait for each other.
    """
    if client is not None:
        workers = max(1, sum(client.nthreads().values()))
        return _in_order(lambda item: client.submit(function, item, pure=False), items, workers)
    workers = thread_count(threads)
    if workers == 1 or threading.current_thread().name.startswith(_THREAD_PREFIX):
        return map(function, items)
    pool = _pool(workers)
    return _in_order(lambda item: pool.submit(copy_context().run, function, item), items, workers)


def run_tasks(
    function: Callable[[_Item], _Outcome], items: Iterable[_Item], threads: int | None = None
) -> list[_Outcome]:
    """Run `function` on every item, on threads, and return the outcomes in order."""
    items = list(items)
    return list(task_map(function, items, threads if len(items) > 1 else 1))


def _in_order(
    submit: Callable[[_Item], Any], items: Iterable[_Item], workers: int
) -> Iterator[Any]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= _TASKS_AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, _THREAD_PREFIX)


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
