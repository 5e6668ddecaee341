"""``cheeger verify``."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.inputs import ChecksFlag, GraphFile, Reading
from cheeger.cli.output import JsonFlag, Output, Status
from cheeger.cli.searching import Searching, Threads, TimeLimit
from cheeger.core.errors import InputError


def command(
    file: GraphFile,
    result: Annotated[Path, typer.Argument(help="A result, or a stream's rows, stored with -o.")],
    reading: Reading,
    checks: ChecksFlag = False,
    time_limit: TimeLimit = math.inf,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a stored result against its graph.

    Exits with 0 if every claim stands, with 1 if one does not, and with 3 if time ran out. Read
    the graph with the same options as when the result was made.
    """
    from cheeger.cli.rows import graph_of_line
    from cheeger.core.run import Run
    from cheeger.report.batches import STATEMENT, audit_rows, holds_rows
    from cheeger.report.verification import Verdict, verify_one

    if file.lower().endswith(".json") and result.suffix.lower() not in (".json", ""):
        raise InputError("the graph comes first, and then the result")
    with Searching(time_limit, threads=threads).options() as options:
        del options["seed"]
        with Run(**options) as run:
            if holds_rows(result):
                rows = audit_rows(file, result, partial(graph_of_line, reading), run)
                verdict = Verdict.reach(STATEMENT, rows, run)
            else:
                read = partial(reading.graph, file, checks, quiet=True)
                verdict = verify_one(read, checks, result, run)
    Output(as_json=as_json).finish(verdict, Status.of(verdict.valid))
