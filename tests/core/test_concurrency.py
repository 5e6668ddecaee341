import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

import cheeger
from cheeger.core.tasks import run_tasks, task_map


def solve(seed):
    """A search long enough to use the thread pool."""
    graph = nx.random_regular_graph(8, 58, seed=seed)
    return cheeger.constant(graph, threads=2, time_limit=None).to_dict()


def test_a_map_inside_a_task_uses_an_idle_thread():
    both = threading.Barrier(2, timeout=30)

    def outer(count):
        return run_tasks(lambda _: both.wait(), range(count), 2)

    assert [sorted(met) for met in run_tasks(outer, [0, 2], 2)] == [[], [0, 1]]


def test_maps_inside_busy_tasks_keep_their_order_and_raise():
    def outer(start):
        return run_tasks(lambda k: 12 // k, range(start, start + 4), 2)

    assert run_tasks(outer, [1, 2, 3], 2) == [[12, 6, 4, 3], [6, 4, 3, 2], [4, 3, 2, 2]]
    with pytest.raises(ZeroDivisionError):
        run_tasks(outer, [1, -2], 2)


def test_several_python_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(solve, range(3))) == list(map(solve, range(3)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_after_a_fork():
    expected, context = solve(0), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(solve(0)), daemon=True)
    child.start()
    assert answers.get(timeout=60) == expected


def test_a_busy_cluster_is_not_waited_for(client):
    from distributed import Event

    def block():
        Event("free").wait(60)

    busy = [client.submit(block, pure=False, priority=1) for _ in range(2)]
    try:
        assert list(task_map(abs, [-1, -2, -3], client=client, patience=0.1)) == [1, 2, 3]
        assert not any(future.done() for future in busy)
    finally:
        Event("free", client).set()
