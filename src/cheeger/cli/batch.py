"""``cheeger constant`` on a stream: where its results go, and how it ends."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from cheeger.cli.incoming import Incoming
from cheeger.cli.output import Output, Status, answers, note, status_line, stop_printing
from cheeger.cli.rows import Form, LineTask
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.text import counted
from cheeger.expansion.batches.answers import BatchQuestion
from cheeger.expansion.batches.blocks import effort
from cheeger.expansion.batches.stream import Batches, shared_with_tasks
from cheeger.expansion.questions import Question
from cheeger.io.journal import Journal, journal_of
from cheeger.io.sink import created
from cheeger.io.source import ending_of
from cheeger.io.table_writer import table_writer

_FORM_OF_ENDING = {
    **dict.fromkeys((".jsonl", ".ndjson"), Form.JSON),
    **dict.fromkeys((".csv", ".tsv", ".parquet"), Form.ROW),
    **dict.fromkeys((".g6", ".s6"), Form.GRAPH),
}
_ROWS_HELD = 1 << 14

Sink = Callable[[list[Any]], object]


def run_batch(
    incoming: Incoming, run: Run, asked: BatchQuestion, keep_all: bool, output: Output
) -> NoReturn:
    """Answer for every line, and exit."""
    if output.plot is not None:
        raise InputError("--plot draws one result, and a stream has many")
    question = asked.question
    path, filtering = output.output, question.threshold is not None and not keep_all
    stored = [] if path is None else [_form_of(path)]
    unasked = [] if stored else [Form.GRAPH if filtering else Form.WORDS]
    printed = [Form.JSON] if output.as_json else unasked
    task = LineTask(asked, incoming.reading, filtering, (*stored, *printed))
    task.reading.options()
    tally, failure = Counter[str](), None
    with journal_of(path, task) as journal, ExitStack() as stack:
        sinks = [stack.enter_context(_opened(path, task))] if path else []
        sinks.append(partial(_print, storing=path is not None))
        try:
            _pump(incoming, task, journal, sinks, tally, run)
        except (KeyboardInterrupt, InputError) as error:
            if not tally:
                raise
            if path is not None and path.is_file():  # part of a run must not replace a whole one
                note(f"Stopped early, so {path} is as it was. The work so far is in {path}.resume.")
                note("Run again to resume.")
                raise
            failure, journal.keep = error, True
    note(_summary(tally, question, path, journal))
    if isinstance(failure, InputError):
        raise failure
    raise typer.Exit(Status.INTERRUPTED if failure else _status(tally, question))


def _pump(
    incoming: Incoming,
    task: LineTask,
    journal: Journal,
    sinks: list[Sink],
    tally: Counter[str],
    run: Run,
) -> None:
    with shared_with_tasks(run) as stream:
        for burst in incoming.bursts():
            batches = Batches(burst, _effort_of, remote=run.client is not None)
            for outcome in journal.map(partial(task, stream), batches, run.threads, run.client):
                done = json.loads(outcome)
                for sink, entries in zip(sinks, done["outputs"], strict=False):
                    sink(entries)
                for problem in done["problems"]:
                    note(f"{incoming.name}, {problem}")
                tally.update(done["tally"])
                run.report(counted(tally.total(), "graph"))
            batches.raise_failure()


def _effort_of(numbered: tuple[int, bytes]) -> float:
    line = numbered[1]
    return effort(line[line[0] == ord(":") and len(line) > 1] - ord("?"))


def _form_of(path: Path) -> Form:
    if ending_of(path) not in _FORM_OF_ENDING:
        raise InputError(
            f"cannot write a stream to {path}: end it in .jsonl, .csv, .parquet or .g6"
        )
    return _FORM_OF_ENDING[ending_of(path)]


@contextmanager
def _opened(path: Path, task: LineTask) -> Iterator[Sink]:
    if task.forms[0] is not Form.ROW:
        with created(path) as file:
            yield lambda lines: file.write("\n".join([*lines, ""]).encode())
        return
    with table_writer(path, task.columns) as writer:
        held: list[Any] = []
        question = list(task.question_cells.values())

        def add(rows: list[Any]) -> None:
            held.extend(row + question for row in rows)
            if len(held) >= _ROWS_HELD:  # small row groups would make Parquet slow
                full, held[:] = held[:], []
                writer.append(full)

        yield add
        writer.append(held)


def _print(lines: list[str], storing: bool) -> None:
    if lines:
        status_line("")
        try:
            answers().write("\n".join(lines) + "\n")
            answers().flush()
        except BrokenPipeError:
            if not storing:
                raise
            stop_printing()


def _summary(tally: Counter[str], question: Question, path: Path | None, journal: Journal) -> str:
    words = {"yes": "exact", "open": "with an interval"}
    if question.threshold is not None:
        words = {"yes": f"at least {question.threshold}", "no": "below", "open": "undecided"}
    parts = [f"{tally[key]:,} {word}" for key, word in words.items() if tally[key] or key == "yes"]
    text = f"{counted(tally.total() - tally['bad'], 'graph')}: {', '.join(parts)}."
    if tally["bad"]:
        text += f" Skipped {counted(tally['bad'], 'bad line')}."
    if journal.recalled:
        text += " Resumed from an earlier run."
    if path is not None:
        text += f" Wrote {path}" + (" so far; run again to resume." if journal.keep else ".")
    return text


def _status(tally: Counter[str], question: Question) -> Status:
    if tally["bad"]:
        return Status.BAD_INPUT
    if question.threshold is None:
        return Status.DONE
    return Status.of(None if tally["open"] else tally["yes"] > 0)
