"""The one way that work spreads: an ordered map over threads or a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

from cheeger.core.errors import CheegerError, InputError, whole_number

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_TASKS_AHEAD = 4  # for each worker: enough to keep it busy behind one slow task
_THREAD_PREFIX = "cheeger-task"
_LOST_SCHEDULER = "the connection to the Dask scheduler is closed"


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
    patience: float | None = None,
) -> Iterator[_Outcome]:
    """Yield ``function(item)`` for each item, in order, reading only a few items ahead.

    The work runs on `threads` threads, or on the workers of a Dask `client`. A map inside a task
    runs in that task's thread, so tasks must never wait for each other.

    A cluster may be busy or have no workers. Once it has kept an outcome waiting for `patience`
    seconds, the tasks that it has not finished are done here, so that a time limit can be kept.
    """
    if client is not None:
        return _on_cluster(function, items, client, patience)
    workers = thread_count(threads)
    if workers == 1 or _in_task():
        return map(function, items)
    pool = _pool(workers)
    return _in_order(
        lambda item: pool.submit(function, item),
        items,
        lambda: workers,
        lambda future, _: future.result(),
    )


def run_tasks(
    function: Callable[[_Item], _Outcome], items: Iterable[_Item], threads: int | None = None
) -> list[_Outcome]:
    """Run `function` on every item, on threads, and return the outcomes in order.

    Inside a task, that task's thread does each item that no idle thread has begun.
    """
    items = list(items)
    if len(items) < 2 or (workers := thread_count(threads)) == 1:
        return list(map(function, items))
    if not _in_task():
        return list(task_map(function, items, workers))
    jobs = [partial(function, item) for item in items]
    # Idle threads start from the other end.
    offers = {i: _pool(workers).submit(lambda i: jobs[i](), i) for i in range(len(jobs) - 1, 0, -1)}
    try:
        return [
            offers[i].result() if i and not offers[i].cancel() else job()
            for i, job in enumerate(jobs)
        ]
    finally:
        wait([offer for offer in offers.values() if not offer.cancel()])
        jobs.clear()  # a cancelled offer stays in the queue until a thread is idle


def _in_task() -> bool:
    return threading.current_thread().name.startswith(_THREAD_PREFIX)


def cluster_threads(client: Any) -> int:
    """Return how many tasks the workers of a Dask client can run at once."""
    if not hasattr(client, "nthreads"):
        raise InputError(f"client must be a distributed.Client, not {client!r}")
    if client.status != "running":
        raise CheegerError(_LOST_SCHEDULER)
    return sum(client.nthreads().values())


def _on_cluster(
    function: Callable[[_Item], _Outcome],
    items: Iterable[_Item],
    client: Any,
    patience: float | None,
) -> Iterator[_Outcome]:
    """Dask runs the tasks of a lost worker again by itself. Workers may also join at any time."""
    cluster_threads(client)
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    def submit(item: _Item) -> Any:
        if client.status != "running":
            raise CheegerError(_LOST_SCHEDULER)
        # Inside a partial, Dask does not search the item for futures.
        return client.submit(partial(function, item), pure=False)

    def collect(future: Any, item: _Item) -> _Outcome:
        nonlocal patience
        if future.done() or patience != 0:
            with suppress(TimeoutError):
                return future.result(None if future.done() else patience)
        patience = 0
        future.cancel()
        return function(item)

    try:
        yield from _in_order(submit, items, lambda: max(1, cluster_threads(client)), collect)
    except KilledWorker as error:
        raise CheegerError("several Dask workers died on one task; see their logs") from error
    except (CancelledError, CommClosedError) as error:
        raise CheegerError(_LOST_SCHEDULER) from error


def _in_order(
    submit: Callable[[_Item], Any],
    items: Iterable[_Item],
    workers: Callable[[], int],
    collect: Callable[[Any, _Item], Any],
) -> Iterator[Any]:
    pending: deque[tuple[Any, _Item]] = deque()
    ahead = 1
    try:
        for count, item in enumerate(items):
            if count % (4 * ahead) == 0:
                ahead = _TASKS_AHEAD * workers()
            pending.append((submit(item), item))
            if len(pending) >= ahead:
                yield collect(*pending.popleft())
        while pending:
            yield collect(*pending.popleft())
    finally:
        for future, _ in pending:
            future.cancel()


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, _THREAD_PREFIX)


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
