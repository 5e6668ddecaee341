import math
import signal
import time

import pytest

from cheeger.core.clock import Clock
from cheeger.core.run import Run
from cheeger.core.tasks import run_tasks, task_map


def test_ctrl_c_spends_the_time_and_a_second_one_raises():
    with Run() as run:
        assert run.remaining == math.inf
        signal.raise_signal(signal.SIGINT)
        assert (run.expired, run.interrupted) == (True, True)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_share_ends_with_its_run():
    with Run(100, threads=2) as outer:
        assert max(outer.map(lambda _: outer.share(at_most=1000).remaining, range(3))) <= 100
        assert outer.share(0.5).remaining <= 50
        outer.interrupt()
        assert all(outer.map(lambda _: outer.share().interrupted, range(3)))
    assert not Run().expired


def test_a_paused_clock_stands_still():
    clock = Clock()
    clock.pause()
    clock.pause()
    reading = clock.now()
    clock.resume()
    time.sleep(0.01)
    assert clock.now() == reading
    clock.resume()
    time.sleep(0.01)
    assert clock.now() > reading


def test_the_task_map_is_ordered_lazy_and_may_nest():
    items = iter(range(10**9))
    squares = task_map(lambda n: sum(run_tasks(lambda _: n, range(n), 2)), items, threads=2)
    assert [next(squares) for _ in range(5)] == [0, 1, 4, 9, 16]
    assert next(items) < 100


def test_a_stage_that_runs_out_marks_the_run_and_a_cancelled_one_does_not():
    run = Run(100)
    needless = run.share()
    inner = needless.share()
    needless.cancel()
    assert (inner.expired, run.expired, run.timed_out) == (True, False, False)
    assert (run.share(0).expired, run.timed_out, run.share().timed_out) == (True, True, False)


def test_all_the_randomised_checks_of_a_run_add_up_to_the_promise():
    run = Run()
    assert 0.99e-9 < sum(run.share().failure_share() for _ in range(1000)) < 1e-9
