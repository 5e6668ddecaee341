"""Time limits, Ctrl-C and progress: what every search consults between two steps."""

from __future__ import annotations

import math
import signal
import threading
from collections.abc import Callable
from contextvars import ContextVar
from numbers import Real
from typing import NamedTuple, Self, TypeAlias

from cheeger.core.clock import CLOCK
from cheeger.core.errors import InputError


class Progress(NamedTuple):
    """Where a search stands. `lower` and `upper` enclose its answer, where it has an interval."""

    stage: str
    elapsed: float
    lower: float | None = None
    upper: float | None = None


Listener: TypeAlias = Callable[[Progress], object] | bool | None
"""The `progress` argument: a function to call, or True to log to the ``cheeger`` logger."""

_enclosing: ContextVar[Budget | None] = ContextVar("budget", default=None)


class Budget:
    """The time that a search may still use.

    Inside ``with budget:``, Ctrl-C spends the budget instead of raising, so that the search returns
    its best so far; a second Ctrl-C raises as usual. A budget made inside that block, in this
    thread or in a task, ends no later than the enclosing one and is interrupted with it.
    """

    def __init__(self, time_limit: float | None = None, progress: Listener = None) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
            raise InputError(f"the time limit must be 0 or more seconds, not {time_limit!r}")
        self._start = CLOCK.now()
        self._deadline = math.inf if time_limit is None else self._start + float(time_limit)
        self._listener = _log if progress is True else progress
        self._parent = _enclosing.get()
        self._interrupted = False
        self._owns_signal = False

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
        """Whether the search must stop now."""
        return self.remaining == 0

    @property
    def interrupted(self) -> bool:
        """Whether the user pressed Ctrl-C."""
        return self._interrupted or (self._parent is not None and self._parent.interrupted)

    @property
    def watched(self) -> bool:
        """Whether anyone listens to `report`."""
        return bool(self._listener)

    def share(self, fraction: float, at_most: float = math.inf, quiet: bool = False) -> Budget:
        """Return a budget for one stage: `fraction` of the time left, and `at_most` seconds.

        A `quiet` one reports nothing, for a stage whose interval is not the user's.
        """
        part = Budget(min(fraction * self.remaining, at_most), None if quiet else self._listener)
        part._parent = self
        return part

    def interrupt(self) -> None:
        """Spend the budget, as Ctrl-C does."""
        self._interrupted = True

    def report(self, stage: str, lower: float | None = None, upper: float | None = None) -> None:
        """Tell the listener, if there is one, where the search stands."""
        if self._listener:
            self._listener(Progress(stage, self.elapsed, lower, upper))

    def __enter__(self) -> Self:
        self._token = _enclosing.set(self)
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
        _enclosing.reset(self._token)

    def _on_signal(self, *signal_and_frame: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self.interrupt()


def _log(progress: Progress) -> None:
    import logging

    logging.getLogger("cheeger").info("%s", progress)
