"""What ``smooth`` and ``propagate`` share: a table by vertex, a sparsifier and updates."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, Status, note, show
from cheeger.cli.sampling import Surviving
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError, one_of

if TYPE_CHECKING:
    from cheeger.core.graph import Graph
    from cheeger.io.columns import Table

_VERTEX_NAMES = ("vertex", "node", "id", "name")


class Task(NamedTuple):
    """One learning task.

    Attributes
    ----------
    names
        What the column beside the vertices may be called.
    cells
        Reads that column, with None for an empty cell.
    read
        Reads the last word of a ``label`` line.
    answer
        Takes a graph or sparsifier, and what is known of its vertices.
    columns
        Turns an answer into the table that ``-o`` writes.
    """

    names: tuple[str, ...]
    cells: Callable[["Table", int], Sequence[Any]]
    read: Callable[[str], Any]
    answer: Callable[[Any, dict[Any, Any]], Any]
    columns: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True)
class Learning:
    """Which column to learn from, on which graph."""

    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column, by name or number.")
    ] = None
    epsilon: Annotated[
        float, typer.Option(help="Solve on a sparsifier with this error; 0 keeps every edge.")
    ] = 0.0
    updates: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Follow these lines, or with - a pipe's: add U V [WEIGHT], remove U [V], "
            "label U VALUE, query. A bad line is reported and skipped, and the exit status is 2.",
        ),
    ] = None

    def run(
        self,
        task: Task,
        file: str,
        table: str,
        reading: Reading,
        surviving: Surviving,
        searching: Searching,
        output: Output,
    ) -> None:
        """Answer the task once, or at each query of the updates."""
        import cheeger
        from cheeger.io.table import write_table
        from cheeger.learning.updates import numbered_lines
        from cheeger.sparsifiers.goal import FaultType

        if [file, table, self.updates].count("-") > 1:
            raise InputError(
                "only one of the graph, the table and the updates can come from a pipe"
            )
        output.check(file, table, self.updates)
        output.require_table()
        one_of(FaultType, surviving.fault_type, "--fault-type")
        graph = reading.graph(file)
        known = self._known(task, graph, table, reading)
        source: Any = graph
        answered, status = False, Status.DONE
        with searching.options() as options:
            options |= asdict(surviving)
            if self.updates is not None:
                source = cheeger.DynamicSparsifier(graph, self.epsilon, **options)
                lines = numbered_lines(self.updates, reading.encoding)
                answered, status = _follow(lines, task, source, known, output.as_json)
            elif self.epsilon != 0:
                source = cheeger.sparsify(graph, self.epsilon, **options)
        if getattr(source, "interrupted", False):
            status = Status.INTERRUPTED
        if answered and output.output is None and output.plot is None:
            raise typer.Exit(status)
        result = task.answer(source, known)

        def store(path: Path) -> None:
            write_table(path, {"vertex": list(map(str, result.vertices))} | task.columns(result))

        with redirect_stdout(io.StringIO()) if answered else nullcontext():
            output.finish(result, status, store)

    def _known(self, task: Task, graph: "Graph", source: str, reading: Reading) -> dict[Any, Any]:
        """Read the value or class of each vertex that the table gives one."""
        from cheeger.io.table import read_table

        names = (*task.names, *filter(None, [self.column]))
        table = read_table(source, encoding=reading.encoding, decimal=reading.decimal, names=names)
        for notice in table.notices:
            note(notice)
        vertices, column = self._columns(task, table)
        known: dict[Any, Any] = {}
        rows = zip(table.text(vertices), task.cells(table, column), strict=True)
        for row, (name, cell) in enumerate(rows):
            try:
                graph.vertex(name)
            except InputError as error:
                raise InputError(f"{table.where(row)}: {error}") from None
            if cell is not None and known.setdefault(name, cell) != cell:
                raise InputError(f"{table.where(row)}: {name!r} has another {task.names[0]} above")
        return known

    def _columns(self, task: Task, table: "Table") -> tuple[int, int]:
        """Find the column of the vertices, and the one to learn from."""
        column = table.find(*task.names) if self.column is None else table.index(self.column)
        vertices = table.find(*_VERTEX_NAMES)
        if vertices is None:
            vertices = int(column == 0)
        others = [other for other in range(len(table.columns)) if other != vertices]
        if not others or column == vertices:
            raise InputError(f"{table.name} needs a column of vertices and one of {task.names[0]}s")
        if column is None and len(others) > 1:
            raise InputError(f"{table.name} has several columns; choose one with --column")
        return vertices, others[0] if column is None else column


def _follow(
    lines: Iterator[tuple[str, str]], task: Task, graph: Any, known: dict[Any, Any], as_json: bool
) -> tuple[bool, Status]:
    """Carry out each update. Say whether a query was answered, and how to exit."""
    from cheeger.learning.updates import apply_line

    answered, status = False, Status.DONE
    while True:
        try:
            where, line = next(lines)
        except StopIteration:
            return answered, status
        except KeyboardInterrupt:  # between two updates, so the graph is whole and worth an answer
            return answered, Status.INTERRUPTED
        try:
            if apply_line(line, graph, known, task.read):
                show(task.answer(graph, known), as_json)
                answered = True
        except InputError as error:
            note(f"Error: {where}: {error}")
            status = Status.BAD_INPUT
