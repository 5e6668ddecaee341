"""One task of a stream: lines of graph6 in, and finished text and table rows out.

All the work for a graph happens here, on a thread or a worker, so that the one process that writes
the output keeps up with many.
"""

import json
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from io import BytesIO
from typing import Any

from cheeger.cli.inputs import Reading
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.run import Run
from cheeger.expansion.batches.answers import Answer, BatchQuestion, answer_all
from cheeger.expansion.results import Constant
from cheeger.io.formats.graph6 import line_graphs
from cheeger.io.reading import read

_SHARED_COLUMNS: dict[str, type] = {
    "lower": float,
    "upper": float,
    "lower_fraction": str,
    "upper_fraction": str,
    "exact": bool,
    "guarantee": str,
    "boundary": float,
    "holds": bool,
}


class Form(Enum):
    """The ways to write a result."""

    GRAPH = "the graph's own line"
    WORDS = "that line, a tab and the answer"
    JSON = "a line of JSON"
    ROW = "a row of a table"


@dataclass(frozen=True)
class LineTask:
    """What to ask of each line, and in which forms to give the answers."""

    asked: BatchQuestion
    reading: Reading
    filtering: bool
    forms: tuple[Form, ...]

    @property
    def columns(self) -> dict[str, type | None]:
        """The names and types of a row's fields."""
        columns: dict[str, type | None] = {
            "line": int,
            "graph6": str,
            "cut": str,
            **_SHARED_COLUMNS,
        }
        if self.asked.question.threshold is None:
            del columns["holds"]
        return {**columns, **dict.fromkeys(self.question_cells, str)}

    @property
    def question_cells(self) -> dict[str, str]:
        """The last cells of every row, which say what it is an answer to."""
        question = self.asked.question
        cells = {
            "measure": question.measure,
            "terminals": question.terminals and " ".join(map(str, question.terminals)),
            "threshold_fraction": question.threshold,
        }
        return {name: str(cell) for name, cell in cells.items() if cell is not None}

    def __repr__(self) -> str:
        """Return the text by which version 1 of the journal knows this task."""
        given = f"reading={self.reading!r}, filtering={self.filtering!r}, forms={self.forms!r}"
        return f"Job(question={self.asked!r}, {given})"

    def __call__(self, stream: Run | None, lines: list[tuple[int, bytes]]) -> bytes:
        """Return JSON with the ``outputs`` in each form, the ``problems`` and a ``tally``."""
        graphs = line_graphs([line for _, line in lines])
        if self.reading != Reading(format=self.reading.format, encoding=self.reading.encoding):
            graphs = [
                self._with_options(line) if isinstance(graph, Graph) else graph
                for graph, (_, line) in zip(graphs, lines, strict=True)
            ]
        kept, problems, tally = [], [], Counter[str]()
        answers = answer_all(graphs, self.asked, stream)
        for (number, line), answer in zip(lines, answers, strict=True):
            if isinstance(answer, InputError):
                verdict = "bad"
                problems.append(f"line {number}: {answer}")
            else:
                verdict = _verdict(answer.shared)
                if verdict == "yes" or not self.filtering:
                    kept.append((number, line.decode(), answer))
                elif verdict == "open":
                    problems.append(f"line {number}: undecided in the time allowed")
            tally[verdict] += 1
        outputs = [[_RENDER[form](*entry) for entry in kept] for form in self.forms]
        return json.dumps({"outputs": outputs, "problems": problems, "tally": tally}).encode()

    def _with_options(self, line: bytes) -> Graph | InputError:
        try:
            return graph_of_line(self.reading, line)
        except InputError as error:
            return error


def graph_of_line(reading: Reading, line: bytes) -> Graph:
    """Read one line of a stream, with the user's options."""
    options: dict[str, Any] = reading.options() | {"format": "graph6", "encoding": None}
    return reading.trimmed(read(BytesIO(line), **options))


@lru_cache(maxsize=4096)
def _verdict(shared: Constant) -> str:
    holds = getattr(shared, "holds", shared.exact or None)
    return "open" if holds is None else "yes" if holds else "no"


@lru_cache(maxsize=4096)
def _shared_parts(shared: Constant) -> tuple[str, str, list[Any]]:
    """Return what all the graphs that share a result have in common, in words, JSON and cells."""
    record = shared.to_dict()
    del record["cut"], record["fingerprint"]
    cells = [record.get(name) for name in _SHARED_COLUMNS if name != "holds" or name in record]
    return shared.headline(), json.dumps(record, allow_nan=False)[1:], cells


def _as_words(number: int, text: str, answer: Answer) -> str:
    return f"{text}\t{_shared_parts(answer.shared)[0]}"


def _as_json(number: int, text: str, answer: Answer) -> str:
    # The vertices of a line are named by digits, and its one special character is the backslash.
    text, cut = text.replace("\\", "\\\\"), '", "'.join(answer.cut)  # type: ignore[arg-type]
    return (
        f'{{"line": {number}, "graph6": "{text}", "fingerprint": "{answer.fingerprint}", '
        f'"cut": ["{cut}"], {_shared_parts(answer.shared)[1]}'
    )


def _as_row(number: int, text: str, answer: Answer) -> list[Any]:
    return [number, text, " ".join(answer.cut), *_shared_parts(answer.shared)[2]]  # type: ignore[arg-type]


_RENDER: dict[Form, Any] = {
    Form.GRAPH: lambda number, text, answer: text,
    Form.WORDS: _as_words,
    Form.JSON: _as_json,
    Form.ROW: _as_row,
}
