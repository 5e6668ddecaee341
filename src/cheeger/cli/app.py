"""The ``cheeger`` program: it finds the commands, and turns errors into messages."""

import io
import logging
import pkgutil
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from cheeger.cli import commands
from cheeger.cli.groups import expand_groups
from cheeger.cli.output import NOTED, Status, note, stop_printing
from cheeger.core.errors import CheegerError


def build_app() -> typer.Typer:
    """Return the program with all its commands."""
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_program)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        summary = (command.__doc__ or "").partition("\n")[0]  # else the list would cut it short
        app.command(module.name.replace("_", "-"), short_help=summary)(
            expand_groups(_with_statuses(command))
        )
    return app


def _with_statuses(command: Callable[..., None]) -> Callable[..., None]:
    """Give each way of failing its own status. Typer and Python would use 1, which means false."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        from cheeger.core.kernel_interpreter import interpreting

        try:
            with interpreting():
                command(**arguments)
        except (typer.Exit, typer.BadParameter):
            raise
        except Exception as error:
            raise typer.Exit(_explain(error)) from None

    return guarded


def _explain(error: Exception) -> Status:
    if isinstance(error, BrokenPipeError):
        stop_printing()
        return Status.CLOSED_PIPE
    if isinstance(error, CheegerError | OSError):  # the latter: a full disk behind standard output
        note(f"Error: {error}")
        return Status.BAD_INPUT
    if isinstance(error, MemoryError):
        note("Error: there is not enough memory for this input.")
    else:
        note("".join(traceback.format_exception(error)) + "Error: this is a fault in cheeger.")
    return Status.FAILED


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"cheeger {version('cheeger')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find where a network is weakest, how it splits and which edges it can do without."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main(arguments: list[str] | None = None) -> None:
    """Run the program, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack ≈, or a letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, notes = logging.getLogger("cheeger"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    NOTED.clear()
    try:
        build_app()(arguments, prog_name="cheeger")
    finally:
        logger.removeHandler(notes)
