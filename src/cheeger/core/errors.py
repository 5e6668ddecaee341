"""The errors that cheeger raises on purpose, and the checks of arguments that raise them."""

import math
from enum import StrEnum
from numbers import Integral, Real
from typing import TypeVar

_Choice = TypeVar("_Choice", bound=StrEnum)


class CheegerError(Exception):
    """The base of all our errors. The message is written for the user."""


class InputError(CheegerError, ValueError):
    """A file, graph or argument cannot be used as given."""


class ConvergenceError(CheegerError, RuntimeError):
    """An iteration did not reach the accuracy asked for."""


class OutOfTimeError(ConvergenceError):
    """The time limit passed, or the user pressed Ctrl-C, in work that has no half answer."""


class UndecidedError(CheegerError):
    """A yes or a no was needed from a question that is still open."""


def out_of_reach(subject: str, tol: float) -> ConvergenceError:
    """Return the error for an iteration that more time would not help."""
    return ConvergenceError(
        f"the {subject} did not reach the tolerance {tol:g}: "
        "ask for less, or narrow the range of the weights"
    )


def one_of(choices: type[_Choice], value: object, name: str) -> _Choice:
    """Return the choice that `value` names, in any letter case."""
    try:
        return choices(str(value).lower())
    except ValueError:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}") from None


def whole_number(value: object, name: str, least: int = 0) -> int:
    """Return `value` as an integer of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def number_from(least: float, value: object, name: str) -> float:
    """Return `value` as a finite float of at least `least`."""
    if not (isinstance(value, Real) and least <= float(value) < math.inf):
        raise InputError(f"{name} must be a number of at least {least:g}, not {value!r}")
    return float(value)
