"""Checking the rows that ``cheeger constant`` writes for a stream of graphs.

A row has no room for a certificate. So one is found afresh for its lower bound, and then checked.
"""

import json
import os
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from cheeger.core.errors import OutOfTimeError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Check
from cheeger.core.rounding import as_written
from cheeger.core.run import Run
from cheeger.core.text import counted
from cheeger.expansion.questions import Question, answer
from cheeger.expansion.results import MEASURE_NAMES
from cheeger.io.formats.graph6 import numbered_lines
from cheeger.io.source import Readable, ending_of, opened
from cheeger.io.table import read_table
from cheeger.report.stored import MISFITS

_MOST_FAILURES = 20
_WORDS = {"": None, "true": True, "false": False}


STATEMENT = "Each row's cut has the value that it states, and no cut is below its lower bound."


def holds_rows(path: str | os.PathLike[str]) -> bool:
    """Say whether a file's name is that of a stream's rows, and not of one result."""
    return ending_of(path) in (".jsonl", ".ndjson", ".csv", ".tsv", ".parquet")


def audit_rows(
    graphs: Readable, path: str | os.PathLike[str], graph_of: Callable[[bytes], Graph], run: Run
) -> Iterator[Check]:
    """Check each row against the line of `graphs` that it names."""
    count, failures, measures = 0, 0, set()
    with opened(graphs) as source:
        lines = numbered_lines(source)
        for count, row in enumerate(_rows(path), 1):
            run.require_time()
            run.report(counted(count, "row"))
            try:
                number = int(row["line"])
                line = next((text for at, text in lines if at >= number), b"")
                fault = "it is not about that line of the graphs"
                if line.decode() == row["graph6"]:
                    fault = _fault(graph_of(line), row, run)
                    measures.add(MEASURE_NAMES[row["measure"]])
            except MISFITS as error:
                fault = f"it is damaged: {error}"
            if fault:
                failures += 1
                yield Check(f"row {count:,}", False, fault)
            if failures == _MOST_FAILURES:
                return
    about = " or ".join(sorted(measures)) or "constant"
    yield Check("rows", not failures, f"{count - failures:,} of {count:,} give the right {about}")


def _rows(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Yield the rows of a table or of JSON lines, as the latter have them."""
    with opened(path) as source:
        if source.head.startswith(b"{") or not source.head:
            yield from (json.loads(line) for _, line in numbered_lines(source))
            return
    table = read_table(path, header=True)
    if "measure" not in table.columns:
        raise UndecidedError(f"the rows of {path} do not name their measure; write them again")
    for cells in zip(*map(table.text, range(len(table.columns))), strict=True):
        values = (_WORDS.get(cell.lower(), cell) for cell in cells)
        row: dict[str, Any] = dict(zip(table.columns, values, strict=True))
        yield row | {name: row[name].split() for name in ("cut", "terminals") if row.get(name)}


def _fault(graph: Graph, row: dict[str, Any], run: Run) -> str:
    """Say what is false in a row, or nothing."""
    lower, upper = (as_written(row[f"{end}_fraction"], end) for end in ("lower", "upper"))
    question = Question.of(row["measure"], row.get("terminals"), lower)
    problem = question.pose(graph)
    side = problem.graph.mask(row["cut"])
    if problem.value(side) != upper or problem.cost(side) != float(row["boundary"]):
        return f"its cut does not have the value {upper} and the boundary {row['boundary']}"
    proved = row["guarantee"] == "proved"
    if not _follows(row, lower, upper, proved):
        return "its other fields do not follow from its bounds"
    found = answer(graph, question, run.share(quiet=True))
    if found.upper < lower:
        return f"a cut has the value {found.upper}, which is below {lower}"
    if found.lower < lower or found.guarantee != "proved":
        raise OutOfTimeError(f"no certificate was found for line {row['line']}")
    return next((check.detail for check in found.audit(graph, run) if not check.passed), "")


def _follows(row: dict[str, Any], lower: Fraction, upper: Fraction, proved: bool) -> bool:
    if not float(row["lower"]) <= lower <= upper <= float(row["upper"]):
        return False
    if row["exact"] and not (proved and lower == upper):
        return False
    if row.get("holds") is None:
        return True
    threshold = as_written(row["threshold_fraction"], "the threshold")
    return lower >= threshold if row["holds"] else upper < threshold
