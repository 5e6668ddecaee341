"""Checking a result against its graph."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self

from cheeger.core.errors import InputError, OutOfTimeError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Result
from cheeger.core.run import Listener, Run
from cheeger.core.types import Weight
from cheeger.io.formats.graph6 import line_graph
from cheeger.io.objects import GraphLike, as_graph, check_graph, graph_or_checks
from cheeger.report import batches
from cheeger.report.stored import MISFITS, read_record, restore


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verdict(Result):
    """Whether a result stands. ``bool(verdict)`` is `valid`, and raises if that is None.

    Attributes
    ----------
    statement
        The claim that was checked, in one sentence.
    checks
        Each part of it that was recomputed: its `subject`, whether it `passed`, and the `detail`.
    """

    derived = ("valid",)

    statement: str
    checks: tuple[Check, ...]

    @property
    def valid(self) -> bool | None:
        """Whether every check passed, or None if time ran out before any failed."""
        if not all(check.passed for check in self.checks):
            return False
        return None if self.timed_out else True

    def __bool__(self) -> bool:
        if self.valid is None:
            raise UndecidedError("the check ran out of time; allow more, or look at `valid`")
        return self.valid

    def headline(self) -> str:
        """Say whether the result stands, and if not, what fails."""
        failed = dict.fromkeys(check.subject for check in self.checks if not check.passed)
        if failed:
            return f"not valid ({', '.join(failed)})"
        return "valid" if self.valid else "undecided"

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as JSON data."""
        return super().to_dict() | {"checks": [check._asdict() for check in self.checks]}

    def describe(self) -> str:
        """Return the verdict, the claim and each check."""
        lines = (
            f"  {'ok    ' if c.passed else 'FAILED'} {c.subject}: {c.detail}" for c in self.checks
        )
        return "\n".join((f"The result is {self.headline()}.", f"Claim: {self.statement}", *lines))

    @classmethod
    def reach(
        cls, statement: str, checks: Iterable[Check], run: Run, notices: Iterable[str] = ()
    ) -> Self:
        """Make the checks, for as long as there is time."""
        made, finished = [], True
        try:
            for check in checks:
                made.append(check)
                run.report(f"checked the {check.subject}")
        except OutOfTimeError:
            finished = False
        except MISFITS as error:
            made.append(Check("certificate", False, str(error)))
        return cls(
            statement=statement,
            checks=tuple(made),
            timed_out=not finished,
            interrupted=run.interrupted and not finished,
            notices=tuple(notices),
        )


def verify(
    graph: GraphLike,
    result: Result | str | os.PathLike[str],
    *,
    weight: Weight = True,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Listener = None,
) -> Verdict:
    """Recompute the witness and the bound of a result, or of the file that stores one.

    An exhaustive search leaves no short certificate, so a separate, plain search confirms it.

    Parameters
    ----------
    graph, result
        Or a file of graph6 lines, and the rows that ``cheeger constant`` wrote for it.
    time_limit
        Seconds, after which the verdict is undecided. By default there is no limit.
    weight, threads, progress
        As for `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.verify(nx.petersen_graph(), cheeger.constant(nx.petersen_graph()))
    <Verdict: valid>
    """
    with Run(time_limit, progress, threads=threads) as run:
        if isinstance(result, str | os.PathLike) and batches.holds_rows(result):
            if not isinstance(graph, str | os.PathLike):
                raise InputError("rows are checked against the file of graphs that they came from")
            rows = batches.audit_rows(graph, result, lambda g: as_graph(line_graph(g), weight), run)
            return Verdict.reach(batches.STATEMENT, rows, run)
        read = partial(graph_or_checks, graph, weight)
        return verify_one(read, check_graph(graph) is not None, result, run)


def verify_one(
    read: Callable[[], Graph], as_checks: bool, result: Result | str | os.PathLike[str], run: Run
) -> Verdict:
    """Do as `verify` does for one result. `read` returns the input, `as_checks` or as a graph."""
    restated = list[Check]()
    if isinstance(result, str | os.PathLike):
        record = read_record(result)
        result = restore(record, result)
        restated.extend(_restated_fields(result.to_dict(), record))
    if not isinstance(result, Certified):
        raise InputError(f"{type(result).__name__} has no certificate to verify")
    if _is_about_checks(result) and not as_checks:  # as a graph, the input might not even open
        raise InputError(
            "the result is about a check matrix, so give the matrix as a CheckMatrix (--checks)"
        )
    graph = read()
    checks = chain(restated, _audit(result, graph, run))
    merges = (
        graph.directions.merges if graph.directions and getattr(result, "directed", False) else ()
    )
    notices = (notice for notice in graph.notices if notice not in merges)
    return Verdict.reach(result.statement(), checks, run, notices)


def _is_about_checks(result: Certified) -> bool:
    """Whether a constant, or the one `after` strengthening, counts the rows of a check matrix."""
    return getattr(getattr(result, "after", result), "rows", None) is not None


def _restated_fields(fields: dict[str, Any], record: dict[str, Any]) -> Iterator[Check]:
    """Find stored fields, such as `exact`, that do not follow from the ones they restate."""
    for name, value in fields.items():
        if isinstance(value, dict) and isinstance(record.get(name), dict):
            yield from _restated_fields(value, record[name])
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            if not _restates(value, record.get(name, value)):
                yield Check(name, False, "they do not follow from the rest")
        elif not isinstance(value, list | dict) and record.get(name, value) != value:
            yield Check(
                name, False, f"stored as {record.get(name)!r}, but the rest gives {value!r}"
            )


def _restates(items: list[dict[str, Any]], stored: Any) -> bool:
    """Whether stored records agree with `items`. They may add evidence, or omit fields."""
    if not isinstance(stored, list) or len(stored) != len(items):
        return False
    pairs = zip(items, stored, strict=True)
    return all(isinstance(other, dict) and other | item == item | other for item, other in pairs)


def _audit(result: Certified, graph: Graph, run: Run) -> Iterator[Check]:
    if not result.fingerprint:
        yield Check("graph", True, "the result names none, so it is checked on the one given")
    elif result.fingerprint == graph.fingerprint:
        yield Check("graph", True, "its fingerprint matches")
    elif result.fingerprint == graph.unweighted().fingerprint:
        yield Check(
            "graph", True, "its fingerprint matches with weights ignored, as the result did"
        )
        graph = graph.unweighted()
    else:
        detail = "the result is about another graph, or one read with other options"
        yield Check("graph", False, detail)
        return
    yield from result.audit(graph, run)
