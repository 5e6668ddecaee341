"""Checking a result against its graph."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Result
from cheeger.core.run import Run
from cheeger.core.types import Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.report.stored import MISFITS, read_record, restore


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verdict(Result):
    """Whether a result stands. ``bool(verdict)`` is `valid`.

    Attributes
    ----------
    checks
        Each claim that was recomputed: its `subject`, whether it `passed`, and the `detail`.
    """

    derived = ("valid",)

    checks: tuple[Check, ...]

    @property
    def valid(self) -> bool:
        """Whether every check passed."""
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.valid

    def headline(self) -> str:
        """Say whether the result stands, and if not, what fails."""
        failed = dict.fromkeys(check.subject for check in self.checks if not check.passed)
        return f"not valid ({', '.join(failed)})" if failed else "valid"

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as JSON data."""
        return super().to_dict() | {"checks": [check._asdict() for check in self.checks]}

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lines = (
            f"  {'ok    ' if c.passed else 'FAILED'} {c.subject}: {c.detail}" for c in self.checks
        )
        return "\n".join((f"The result is {self.headline()}.", *lines))


def verify(
    graph: GraphLike, result: Result | str | os.PathLike[str], *, weight: Weight = True
) -> Verdict:
    """Recompute the witness and the bound of a result, or of the file that stores one.

    An exhaustive search leaves no short certificate, so it is run again, and the verdict says so.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.verify(nx.petersen_graph(), cheeger.constant(nx.petersen_graph()))
    <Verdict: valid>
    """
    graph = as_graph(graph, weight)
    checks: list[Check] = []
    if isinstance(result, str | os.PathLike):
        record = read_record(result)
        result = restore(record, result)
        checks.extend(_restated_fields(result.to_dict(), record))
    if not isinstance(result, Certified):
        raise InputError(f"{type(result).__name__} has no certificate to verify")
    try:
        checks.extend(_audit(result, graph))
    except MISFITS as error:
        checks.append(Check("certificate", False, str(error)))
    return Verdict(checks=tuple(checks))


def _restated_fields(fields: dict[str, Any], record: dict[str, Any]) -> Iterator[Check]:
    """Find stored fields, such as `exact`, that do not follow from the ones they restate."""
    for name, value in fields.items():
        if isinstance(value, dict) and isinstance(record.get(name), dict):
            yield from _restated_fields(value, record[name])
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            if record.get(name, value) != value:
                yield Check(name, False, "they do not follow from the rest")
        elif not isinstance(value, list | dict) and record.get(name, value) != value:
            yield Check(
                name, False, f"stored as {record.get(name)!r}, but the rest gives {value!r}"
            )


def _audit(result: Certified, graph: Graph) -> Iterator[Check]:
    if result.fingerprint == graph.fingerprint:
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
    yield from result.audit(graph, Run())
