"""The run context: the time limit, seed, threads and progress that one call passes down."""

from __future__ import annotations

import copy
import math
import signal
import threading
from collections.abc import Callable, Iterable
from itertools import count
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from cheeger.core.clock import CLOCK
from cheeger.core.errors import InputError, OutOfTimeError, whole_number
from cheeger.core.tasks import run_tasks, thread_count

FAILURE = 1e-9
"""The chance that any `probable` bound of one run is wrong."""

_WORK_BETWEEN_LOOKS = 10_000_000

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


class Progress(NamedTuple):
    """Where a search stands. `lower` and `upper` enclose its answer, where it has an interval."""

    stage: str
    elapsed: float
    lower: float | None = None
    upper: float | None = None


Listener: TypeAlias = Callable[[Progress], object] | bool | None
"""The `progress` argument: a function to call, or True to log to the ``cheeger`` logger."""


class Run:
    """What a public call was given besides its question, checked once and then passed down.

    Inside ``with run:``, Ctrl-C spends the time instead of raising, so that the search returns its
    best so far; a second Ctrl-C raises as usual.

    Attributes
    ----------
    threads
        How many to use: the number asked for, or else all the cores.
    client
        The Dask client, for the searches that can use one.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        progress: Listener = None,
        seed: int = 0,
        threads: int | None = None,
        client: Any = None,
    ) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
            raise InputError(f"the time limit must be 0 or more seconds, not {time_limit!r}")
        self.seed, self.threads = whole_number(seed, "the seed"), thread_count(threads)
        self.client = client
        self._start = CLOCK.now()
        self._deadline = math.inf if time_limit is None else self._start + float(time_limit)
        self._listener = _log if progress is True else progress
        self._parent: Run | None = None
        self._random_checks = count(1)
        self._interrupted = self._cancelled = self._timed_out = self._owns_signal = False

    @property
    def elapsed(self) -> float:
        """Seconds used."""
        return CLOCK.now() - self._start

    @property
    def remaining(self) -> float:
        """Seconds left: infinite with no limit, 0 once interrupted."""
        own = 0.0 if self._interrupted else max(0.0, self._deadline - CLOCK.now())
        return own if self._parent is None else min(own, self._parent.remaining)

    @property
    def expired(self) -> bool:
        """Whether the search must stop now. Ask only with work left to do: a yes is recorded."""
        if self.remaining > 0:
            return False
        self.cut_short()
        return True

    @property
    def timed_out(self) -> bool:
        """Whether the limit or Ctrl-C has cut any stage short."""
        return self._timed_out or self.interrupted

    @property
    def interrupted(self) -> bool:
        """Whether the user pressed Ctrl-C."""
        return self._interrupted or (self._parent is not None and self._parent.interrupted)

    @property
    def cancelled(self) -> bool:
        """Whether this stage, or one that holds it, was ended by `cancel`."""
        return self._cancelled or (self._parent is not None and self._parent.cancelled)

    @property
    def watched(self) -> bool:
        """Whether anyone listens to `report`."""
        return bool(self._listener)

    def require_time(self) -> None:
        """Raise `OutOfTimeError` if the time is spent: for work that has no half answer."""
        if self.expired:
            raise OutOfTimeError("time ran out before the iteration converged")

    def cut_short(self) -> None:
        """Record that a stage was skipped or stopped for lack of time."""
        part = None if self.cancelled else self
        while part is not None:
            part._timed_out, part = True, part._parent

    def cancel(self) -> None:
        """End a stage that is no longer needed. That does not count as running out of time."""
        self._cancelled, self._deadline = True, -math.inf

    def interrupt(self) -> None:
        """Spend the time of the whole run, as Ctrl-C does."""
        self._interrupted = True
        if self._parent is not None:
            self._parent.interrupt()

    def share(
        self,
        fraction: float = 1.0,
        at_most: float = math.inf,
        quiet: bool = False,
        threads: int | None = None,
    ) -> Run:
        """Return the run of one stage: `fraction` of the time left, and `at_most` seconds.

        A `quiet` one reports nothing, for a stage whose interval is not the user's.
        """
        part = copy.copy(self)
        part._parent, part._start, part.threads = self, CLOCK.now(), threads or self.threads
        part._deadline = part._start + min(fraction * self.remaining, at_most)
        part._listener = None if quiet else self._listener
        part._timed_out = False
        return part

    def stage(self, name: str, fraction: float) -> Run:
        """Announce a stage, and return a `share` whose reports begin with its name."""

        def relay(state: Progress) -> None:
            self.report(f"{name}: {state.stage}", state.lower, state.upper)

        self.report(name)
        part = self.share(fraction)
        part._listener = relay if self.watched else None
        return part

    def unlimited(self) -> Run:
        """Return the same run with no end, for the least work without which there is no answer."""
        part = self.share()
        part._parent, part._deadline, part._interrupted = None, math.inf, False
        return part

    def random(self, *keys: int) -> np.random.Generator:
        """Return random numbers that depend only on the seed and on `keys`."""
        return np.random.default_rng([self.seed, *keys])

    def failure_share(self) -> float:
        """Return the chance of being wrong that the next randomised check may take.

        The k-th gets FAILURE / (k(k + 1)), so all the checks of a run add up to less than FAILURE.
        """
        k = next(self._random_checks)
        return FAILURE / (k * (k + 1))

    def map(self, function: Callable[[_Item], _Outcome], items: Iterable[_Item]) -> list[_Outcome]:
        """Apply `function` to every item on this run's threads, and keep the order."""
        return run_tasks(function, items, self.threads)

    def report(self, stage: str, lower: float | None = None, upper: float | None = None) -> None:
        """Tell the listener, if there is one, where the search stands."""
        if self._listener:
            self._listener(Progress(stage, self.elapsed, lower, upper))

    def __enter__(self) -> Self:
        self._owns_signal = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._owns_signal:
            signal.signal(signal.SIGINT, self._on_signal)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._owns_signal:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_signal(self, *signal_and_frame: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self.interrupt()


class Pacer:
    """Counts work, in floating-point operations or so, and looks at the time only now and then.

    A small job therefore ends even with no time left, and gives the same answer as with plenty.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self._work = 0.0

    def spend(self, work: float) -> None:
        """Count `work`, and raise `OutOfTimeError` if the job must stop."""
        self._work += work
        if self._work >= _WORK_BETWEEN_LOOKS:
            self.run.require_time()
            self._work = 0.0


def _log(progress: Progress) -> None:
    import logging

    logging.getLogger("cheeger").info("%s", progress)
