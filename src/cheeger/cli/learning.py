"""What ``smooth`` and ``propagate`` share: a table by vertex, a sparsifier and updates."""

import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from cheeger.cli.features import Columns, read_points
from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, Status, note, show
from cheeger.cli.sampling import Surviving
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError, one_of


class Task(NamedTuple):
    """One learning task.

    Attributes
    ----------
    names
        What the column beside the vertices may be called.
    numeric
        Whether it holds values, and not classes.
    answer
        Takes a graph or sparsifier, and what is known of its vertices.
    columns
        Turns an answer into the table that ``-o`` writes.
    """

    names: tuple[str, ...]
    numeric: bool
    answer: Callable[[Any, dict[Any, Any]], Any]
    columns: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True)
class Learning:
    """Which column to learn from, on which graph."""

    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column, by name or number.")
    ] = None
    features: Annotated[
        bool,
        typer.Option(
            "--features",
            help="The first file holds features, and nearest neighbours make the graph. That is so "
            "too if there is no second file: then --column is one of the first's.",
        ),
    ] = False
    identifier: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="It names the rows of features.")
    ] = None
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="It is no feature; may repeat.")
    ] = None
    standardize: Annotated[
        bool, typer.Option("--standardize", help="Scale each feature to variance 1.")
    ] = False
    neighbors: Annotated[int, typer.Option(min=1, help="How many each row is joined to.")] = 10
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
        table: str | None,
        reading: Reading,
        surviving: Surviving,
        searching: Searching,
        output: Output,
    ) -> None:
        """Answer the task once, or at each query of the updates."""
        import cheeger
        from cheeger.cli.updates import located_lines
        from cheeger.io.table import write_table
        from cheeger.proofs.faults import FaultType

        if [file, table, self.updates].count("-") > 1:
            raise InputError(
                "only one of the graph, the table and the updates can come from a pipe"
            )
        output.check(file, table, self.updates)
        output.require_table()
        one_of(FaultType, surviving.fault_type, "--fault-type")
        graph, known, notices = self._read(task, file, table, reading, searching.threads)
        notices += [] if task.numeric else _alike_classes(filter(None, known.values()))
        for notice in notices:
            note(notice)
        source: Any = graph
        answered, status = False, Status.DONE

        def answer() -> Any:
            result = task.answer(source, known)
            every = dict.fromkeys([*graph.notices, *notices, *result.notices])
            return replace(result, notices=tuple(every))

        with searching.options() as options:
            options |= asdict(surviving)
            if self.updates is not None:
                source = cheeger.DynamicSparsifier(graph, self.epsilon, **options)
                lines = located_lines(self.updates, reading.encoding)
                answered, status = _follow(
                    lines, source, known, task.numeric, lambda: show(answer(), output.as_json)
                )
            elif self.epsilon != 0:
                source = cheeger.sparsify(graph, self.epsilon, **options)
        if getattr(source, "interrupted", False):
            status = Status.INTERRUPTED
        if answered and output.output is None and output.plot is None:
            raise typer.Exit(status)
        result = answer()

        def store(path: Path) -> None:
            write_table(path, {"vertex": list(map(str, result.vertices))} | task.columns(result))

        with redirect_stdout(io.StringIO()) if answered else nullcontext():
            output.finish(result, status, store)

    def _read(
        self, task: Task, file: str, table: str | None, reading: Reading, threads: int | None
    ) -> tuple[Any, dict[Any, Any], list[str]]:
        """Return the graph, what is known of its vertices, and the notices not yet shown."""
        from cheeger.io.table import read_by_vertex

        notices: list[str] = []
        if table is None and self.column is None:
            raise InputError(
                f"give a table of {task.names[0]}s, or --column for one among features"
            )
        if table is None or self.features or self.identifier or self.ignore or self.standardize:
            from cheeger import knn_graph

            own = None if table else self.column
            columns = Columns(False, self.identifier, own, self.ignore, self.standardize)
            points = read_points(file, columns, reading, task.numeric)
            graph = knn_graph(points.data, self.neighbors, labels=points.ids, threads=threads)
            notices += [*points.notices, *graph.notices]
            if table is None:
                cells = zip(graph.labels, points.truth or (), strict=True)
                filled = {v: cell for v, cell in cells if cell != "" and cell == cell}  # not NaN
                return graph, filled, notices
        else:
            graph = reading.graph(file)
        (known,), more = read_by_vertex(
            table,
            graph,
            task.names,
            [] if self.column is None else [self.column],
            numeric=task.numeric,
            option="--column",
            encoding=reading.encoding,
            decimal=reading.decimal,
        )
        return graph, known, notices + more


def _alike_classes(classes: Iterable[str]) -> list[str]:
    """Point out two classes that may be meant as one."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(classes):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if seen.setdefault(plain, name) != name:
            return [f"The classes {seen[plain]!a} and {name!a} look alike, but count as two."]
    return []


def _follow(
    lines: Iterator[tuple[str, bytes]], graph: Any, known: Any, numeric: bool, reply: Any
) -> tuple[bool, Status]:
    """Carry out each update. Say whether a query was answered, and how to exit."""
    from cheeger.cli.updates import apply_line

    answered, status = False, Status.DONE
    while True:
        try:
            where, line = next(lines)
        except StopIteration:
            return answered, status
        except KeyboardInterrupt:  # between two updates, so the graph is whole and worth an answer
            return answered, Status.INTERRUPTED
        try:
            if apply_line(line, graph, known, numeric):
                reply()
                answered = True
        except InputError as error:
            note(f"Error: {where}: {error}")
            status = Status.BAD_INPUT
