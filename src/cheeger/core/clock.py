"""The clock that time limits run on. It stands still while a kernel compiles."""

import threading
import time


class Clock:
    """A monotonic clock that any thread can pause; pauses may nest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        # Seconds skipped, and the reading while paused: one tuple, so that `now` needs no lock.
        self._state: tuple[float, float | None] = (0.0, None)

    def now(self) -> float:
        """Return the time in seconds, from an arbitrary start."""
        skipped, frozen = self._state
        return time.monotonic() - skipped if frozen is None else frozen

    def pause(self) -> None:
        """Stop the clock until the matching `resume`."""
        with self._lock:
            self._depth += 1
            self._state = (0.0, self.now())

    def resume(self) -> None:
        """End one pause."""
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self._state = (time.monotonic() - self.now(), None)


CLOCK = Clock()
