"""What every answer is made of: a frozen result, and the checks that can be made of it."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from cheeger.core.graph import Graph
from cheeger.core.records import to_record
from cheeger.core.run import Run
from cheeger.core.text import counted, printable

_TIMED_OUT = "Time ran out; a longer time limit may do better."
_INTERRUPTED = "It was interrupted; a whole run may do better."


class Guarantee(StrEnum):
    """How far a stated bound can be trusted."""

    PROVED = "proved"
    """It holds for certain, with rounding error accounted for."""
    PROBABLE = "probable"
    """It fails with probability below 1e-9 over our own random numbers, whatever the graph."""
    MEASURED = "measured"
    """It is an observation, and no bound."""


class Check(NamedTuple):
    """One claim of a result, and whether it stood when recomputed."""

    subject: str
    passed: bool
    detail: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """A frozen answer. ``str(result)`` says it in a few sentences.

    Attributes
    ----------
    timed_out
        Whether the time limit or Ctrl-C cut any stage short, so that more time may do better.
    interrupted
        Whether it was Ctrl-C.
    notices
        Each merge, drop or guess that was made in reading the input.
    """

    derived: ClassVar[tuple[str, ...]] = ()
    """The properties that `to_dict` gives beside the fields."""

    timed_out: bool = False
    interrupted: bool = False
    notices: tuple[str, ...] = ()

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Return a record of format version 1 as this release would store it."""
        return {"timed_out": record.get("interrupted", False)} | record

    @abstractmethod
    def describe(self) -> str:
        """Return the answer in a few sentences."""

    def text(self, notices: bool = True) -> str:
        """Return the answer, whether it was cut short and, unless told not to, its notices."""
        lines = [self.describe()]
        if self.timed_out or self.interrupted:
            lines.append(_INTERRUPTED if self.interrupted else _TIMED_OUT)
        if notices:
            lines += [f"Note: {printable(notice)}" for notice in self.notices]
        return "\n".join(lines)

    @abstractmethod
    def headline(self) -> str:
        """Return the answer in a few words."""

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as JSON data, without its certificate: what ``--json`` prints."""
        return to_record(self, evidence=False)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        marks = ["timed out"] if self.timed_out else []
        marks += [counted(len(self.notices), "notice")] if self.notices else []
        return f"<{type(self).__name__}: {'; '.join([self.headline(), *marks])}>"

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in str(self).splitlines())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Certified(Result):
    """A result that can be stored, and checked later against its graph.

    Attributes
    ----------
    fingerprint
        That of the graph which the result is about. If it is empty, the result names no graph.
    """

    fingerprint: str

    def statement(self) -> str:
        """Return, in one sentence, the whole claim that `audit` checks."""
        return self.headline()

    @abstractmethod
    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Recompute each claim on `graph`, which has the right fingerprint.

        Every field that bears on the printed claim is checked, or else used in the check. If
        the result was stored without its evidence, this raises `UndecidedError`.
        """


def circumstances(run: Run, notices: Iterable[str]) -> dict[str, Any]:
    """Return the fields that every result has, once its search has ended."""
    return {"timed_out": run.timed_out, "interrupted": run.interrupted, "notices": tuple(notices)}


def evidence(**options: Any) -> Any:
    """Declare a bulky field, such as a certificate, that is stored but not printed."""
    return field(metadata={"evidence": True}, **options)
