"""What every answer is made of: a result with its witness, and a certificate for its bound."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from cheeger.core.graph import Graph
from cheeger.core.records import Tagged, to_record


class Guarantee(StrEnum):
    """How far a stated bound can be trusted."""

    PROVED = "proved"
    """It holds for certain, with rounding error accounted for."""
    PROBABLE = "probable"
    """It fails with probability below 1e-9 over our own random numbers, whatever the graph."""
    MEASURED = "measured"
    """It is an observation, and no bound."""


class Certificate(Tagged, ABC):
    """Evidence for a bound: a frozen dataclass of plain data that names its `kind`.

    The bound is whatever `check` returns. Since a certificate may come from a file, `check` trusts
    none of its fields: wrong ones give a weak bound or an `InputError`, never a false bound.
    """

    @abstractmethod
    def check(self, graph: Any, /) -> Any:
        """Return the bound that this certificate proves on `graph`."""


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
    interrupted
        Whether Ctrl-C ended the search, so that this is the best answer so far.
    """

    derived: ClassVar[tuple[str, ...]] = ()
    """The properties that `to_dict` gives beside the fields."""

    interrupted: bool = False

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def headline(self) -> str:
        """Return the answer in a few words."""

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as JSON data, without its certificate: what ``--json`` prints."""
        return to_record(self, evidence=False)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline()}>"

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in str(self).splitlines())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Certified(Result):
    """A result that can be stored, and checked later against its graph.

    Attributes
    ----------
    fingerprint
        That of the graph which the result is about.
    """

    fingerprint: str

    @abstractmethod
    def audit(self, graph: Graph) -> Iterator[Check]:
        """Recompute each claim on `graph`, which has the right fingerprint."""


def evidence(**options: Any) -> Any:
    """Declare a bulky field, such as a certificate, that is stored but not printed."""
    return field(metadata={"evidence": True}, **options)
