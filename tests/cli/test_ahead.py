import subprocess
import sys

import pytest
from numba.core import event

from cheeger.cli import ahead, workloads


@pytest.fixture
def started(monkeypatch):
    """The processes that are started."""
    processes, start = [], subprocess.Popen

    def recorded(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", recorded)
    return processes


def pretend_to_compile():
    with event.trigger_event("numba:compile", {"dispatcher": type("", (), {"py_func": dict})}):
        pass


def test_one_process_starts_with_the_compiler_and_ends_with_the_block_even_in_error(started):
    def search():
        with ahead.compiling_ahead(1000, threads=2):
            assert not started
            pretend_to_compile()
            pretend_to_compile()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search()
    pretend_to_compile()
    assert [process.returncode is not None for process in started] == [True]


def test_none_starts_on_one_thread_or_without_a_cache(started, monkeypatch):
    def no_folder():
        raise RuntimeError

    with ahead.compiling_ahead(1000, threads=1):
        pretend_to_compile()
    monkeypatch.setattr(ahead, "folder", no_folder)
    with ahead.compiling_ahead(1000, threads=2):
        pretend_to_compile()
    assert not started


def test_it_ends_when_its_parent_does():
    endless = "import time, cheeger.cli.workloads as w; w.later_stages = time.sleep"
    script = f"{endless}; import cheeger.cli.ahead as a; a._work(1000)"
    assert subprocess.run([sys.executable, "-c", script], input=b"", timeout=100).returncode == 0


@pytest.mark.parametrize("n_vertices", [0, 1000])
def test_its_work_reaches_the_searches(n_vertices, monkeypatch):
    sizes = []
    monkeypatch.setattr("cheeger.constant", lambda graph, **_: sizes.append(graph.n_vertices))
    workloads.later_stages(n_vertices)
    assert [size > ahead.SEARCHED for size in sizes] == [n_vertices > ahead.SEARCHED]
