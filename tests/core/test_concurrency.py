import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

import cheeger
from cheeger.core.tasks import task_map


def solve(seed):
    """A search long enough to use the thread pool."""
    graph = nx.random_regular_graph(8, 58, seed=seed)
    return cheeger.constant(graph, threads=2, time_limit=None).to_dict()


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
