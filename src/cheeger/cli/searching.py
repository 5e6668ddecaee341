"""The options of every search, and its progress on standard error."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

from cheeger.cli.output import answers_alone, status_line
from cheeger.core.clock import CLOCK
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Progress

TimeLimit = Annotated[
    float, typer.Option(metavar="SECONDS", min=0, help="When to stop; inf for never.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="Default: all cores.")]


@dataclass(frozen=True)
class Searching:
    """How long and how wide to search."""

    time_limit: TimeLimit = 10
    seed: Annotated[int, typer.Option(min=0, help="Seed of the random choices.")] = 0
    threads: Threads = None

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        """Give the keyword arguments of a search, and show its progress while the block runs."""
        options = asdict(self) | {"progress": ProgressLine()}
        try:
            with answers_alone():  # SCS prints a line when Ctrl-C stops it
                yield options | ({"time_limit": None} if self.time_limit == math.inf else {})
        finally:
            status_line("")


class ProgressLine:
    """Shows progress once a search has run for a second: in place on a terminal, else seldom."""

    def __init__(self) -> None:
        self._start = CLOCK.now()
        self._due = self._start + 1

    def __call__(self, progress: Progress) -> None:
        """Show `progress` if a line is due."""
        now = CLOCK.now()
        if now < self._due:
            return
        self._due = now + (0.1 if sys.stderr.isatty() else max(1, (now - self._start) / 4))
        line = f"{now - self._start:.0f} s: {progress.stage}"
        if progress.lower is not None:
            line += f", at least {decimal_text(progress.lower, 'down')}"
        if progress.upper is not None:
            line += f", at most {decimal_text(progress.upper, 'up')}"
        status_line(line)
