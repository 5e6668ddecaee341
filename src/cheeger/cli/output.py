"""What commands print and store, and how they exit."""

import json
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from cheeger.cli.destinations import require_ending, require_writable, unused_name
from cheeger.core.text import printable

if TYPE_CHECKING:
    from cheeger.core.result import Result

_ERASE_LINE = "\r\x1b[K"
_ANSWERS: list[TextIO] = []
NOTED: deque[str] = deque(maxlen=200)
"""The latest notes of this command, which its result need not repeat."""

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only the result, as JSON.")]


class Status(IntEnum):
    """The exit statuses."""

    DONE = 0
    FALSE = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAILED = 4
    INTERRUPTED = 130
    CLOSED_PIPE = 141

    @classmethod
    def of(cls, holds: bool | None) -> "Status":
        """Return the status that answers a yes-or-no question."""
        return cls.UNDECIDED if holds is None else cls.DONE if holds else cls.FALSE


@contextmanager
def answers_alone() -> Iterator[None]:
    """Keep standard output for answers. What a library prints goes to standard error."""
    _ANSWERS.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _ANSWERS.pop()


def answers() -> TextIO:
    """Return the real standard output."""
    return _ANSWERS[0] if _ANSWERS else sys.stdout


def say(text: object) -> None:
    """Print an answer on standard output."""
    status_line("")
    typer.echo(_harmless(text), answers())


def stop_printing() -> None:
    """Discard all further output, since its reader has gone, as ``head`` does."""
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), answers().fileno())


def note(text: object) -> None:
    """Print a notice or an error on standard error."""
    NOTED.append(str(text))
    with suppress(BrokenPipeError):  # nobody listens, and the answer may still be wanted
        typer.echo((_ERASE_LINE if sys.stderr.isatty() else "") + _harmless(text), err=True)


def status_line(text: str) -> None:
    """Show passing news on standard error. On a terminal, the next line replaces it."""
    if sys.stderr.isatty():
        typer.echo(_ERASE_LINE + printable(text), err=True, nl=False)
    elif text:
        note(text)


def show(result: "Result", as_json: bool) -> None:
    """Print a result for a person, or as one line of JSON. Its notices go to standard error."""
    for notice in result.notices:
        if notice not in NOTED:
            note(notice)
    say(json.dumps(result.to_dict(), allow_nan=False) if as_json else result.text(notices=False))


def write_result(path: Path, result: "Result", write: Callable[[Path], object]) -> Path:
    """Write a form of a result. That of an interrupted run goes beside an older file."""
    if result.interrupted and path.is_file():
        older, path = path, unused_name(path, "interrupted")
        write(path)
        note(f"Interrupted, so {older} is as it was. The best so far is in {path}.")
    else:
        write(path)
    return path


def _harmless(text: object) -> str:
    lines = str(text).split("\n")
    return "\n".join(line if line.isprintable() else printable(line) for line in lines)


def _draw(result: Any, path: Path) -> None:
    from matplotlib.figure import Figure

    from cheeger.views.figures import save_figure

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        save_figure(result.plot(Figure(layout="constrained").subplots()), path)
    lacking = f"The font lacks some letters of the names, so {path} shows boxes for them."
    messages = (str(warning.message) for warning in caught)
    for message in dict.fromkeys(lacking if "Glyph" in text else text for text in messages):
        note(message)


@dataclass(frozen=True)
class Output:
    """Where a result goes."""

    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Store the result; .json keeps it all."
        ),
    ] = None
    as_json: JsonFlag = False
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result as PNG, SVG or PDF.")
    ] = None

    def check(self, *inputs: str | Path | None, page: Path | None = None) -> None:
        """Refuse, before any work, files that cannot be written or that would replace `inputs`."""
        require_writable((self.output, self.plot, page), inputs)
        if self.plot is not None:
            from cheeger.views.figures import figure_format

            figure_format(self.plot)

    def require_json(self) -> None:
        """Refuse other endings, for a result that has no form but JSON."""
        require_ending(self.output, ".json", "this result")

    def require_table(self) -> None:
        """Refuse an ending that is neither JSON's nor a table's."""
        if path := self._export:
            from cheeger.io.table_writer import table_ending

            table_ending(path)

    def require_graph(self) -> None:
        """Refuse an ending that is neither JSON's nor that of a graph that we can write."""
        if path := self._export:
            from cheeger.io.writing import writable_format

            writable_format(path)

    def finish(self, result: Any, status: Status = Status.DONE, store: Any = None) -> None:
        """Print, store and draw a result, then exit with `status` unless it was interrupted.

        A path ending in ``.json`` gets the result with its certificate. Any other path goes to
        ``store(path)``, if the command has another form to offer.
        """
        try:
            show(result, self.as_json)
        finally:  # a reader that has gone, such as head, must not cost the files
            self._write(result, store)
        raise typer.Exit(Status.INTERRUPTED if result.interrupted else status)

    @property
    def _export(self) -> Path | None:
        """The output, if its name asks for another form than the whole result as JSON."""
        return self.output if self.output and self.output.suffix.lower() != ".json" else None

    def _write(self, result: Any, store: Any) -> None:
        if self.output is not None:
            from cheeger.report.stored import save

            exported = store is not None and self._export
            write_result(self.output, result, store if exported else partial(save, result))
        if self.plot is not None:
            write_result(self.plot, result, partial(_draw, result))
