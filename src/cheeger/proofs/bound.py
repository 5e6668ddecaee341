"""What a check is given, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

from cheeger.core.records import Tagged
from cheeger.core.result import Guarantee
from cheeger.core.run import Run
from cheeger.core.types import Number
from cheeger.proofs.hints import Hints


class Bound(NamedTuple):
    """What a check has shown. Only code in this package constructs one."""

    value: Number
    guarantee: Guarantee = Guarantee.PROVED


def weakest(bounds: Iterable[Bound]) -> Guarantee:
    """Return how far a conclusion that rests on all of `bounds` can be trusted."""
    certain = all(bound.guarantee is Guarantee.PROVED for bound in bounds)
    return Guarantee.PROVED if certain else Guarantee.PROBABLE


class Certificate(Tagged, ABC):
    """Evidence for a bound: a frozen dataclass of plain data that names its `kind`.

    The bound is whatever `check` returns. Since a certificate may come from a file, `check` trusts
    none of its fields: wrong ones give a weak bound or an `InputError`, never a false bound.
    """

    @abstractmethod
    def check(self, problem: Any, hints: Hints, run: Run, /) -> Bound:
        """Return the bound that this proves, or raise `OutOfTimeError` if `run` ends first."""
