"""Exact readings of the user's numbers, and rounding that keeps a bound a bound."""

import math
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Literal, TypeAlias, TypeVar

from cheeger.core.errors import InputError
from cheeger.core.types import Floats

EPSILON = sys.float_info.epsilon
"""Twice the largest relative error of one floating-point operation."""

TINY = sys.float_info.min
"""The least float with full precision. Below it, an operation errs by up to TINY·EPSILON/2."""

UNDERFLOW = 1e-290
"""More than underflow can add to the error of a factorisation, or of any sum of products."""

Direction: TypeAlias = Literal["down", "up", "nearest"]

_Real = TypeVar("_Real", float, Floats)

_ROUNDING = {"down": ROUND_FLOOR, "up": ROUND_CEILING, "nearest": ROUND_HALF_EVEN}
_LARGEST_EXPONENT = 400


def as_written(value: object, name: str) -> Fraction:
    """Read a number as it was typed: 0.1 is one tenth, and "2/3" is two thirds."""
    try:
        number = Fraction(value) if type(value) is int else value
        number = number if isinstance(number, Fraction) else _parsed(str(value).strip())
        float(2 * number)
    except OverflowError:
        raise InputError(f"{name} is beyond the range of floating-point numbers") from None
    except (ValueError, ArithmeticError):
        raise InputError(f"{name} must be a number such as 0.5 or 2/3, not {value!r}") from None
    return number


def _parsed(text: str) -> Fraction:
    if "/" not in text and abs(Decimal(text).adjusted()) > _LARGEST_EXPONENT:
        raise OverflowError  # before a power of ten that could fill the memory
    return Fraction(text)


def round_down(value: Fraction | float) -> float:
    """Return the largest float that is at most `value`."""
    nearest = float(value)
    return nearest if nearest <= value else math.nextafter(nearest, -math.inf)


def round_up(value: Fraction | float) -> float:
    """Return the smallest float that is at least `value`."""
    nearest = float(value)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)


def below(value: _Real, roundings: int) -> _Real:
    """Return a float under what gave `value` after so many roundings, if nothing underflowed."""
    return value - (roundings + 1) * EPSILON * abs(value)


def above(value: _Real, roundings: int) -> _Real:
    """Return a float over what gave `value` after so many roundings, if nothing underflowed."""
    return value + (roundings + 1) * EPSILON * abs(value)


def lowered(value: float, roundings: int) -> Fraction:
    """Return a lower bound on a quantity that gave `value` after so many roundings, or 0."""
    if not TINY < value < math.inf:
        return Fraction(0)
    return Fraction(value) * (1 - roundings * Fraction(EPSILON))


def raised(value: float, roundings: int) -> Fraction:
    """Return an upper bound on a quantity that gave a finite `value` after so many roundings."""
    return Fraction(max(value, TINY)) * (1 + roundings * Fraction(EPSILON))


def power_of_two(value: float) -> float:
    """Return the largest power of two that is at most a positive `value`: an exact unit for it."""
    return math.ldexp(1.0, math.frexp(value)[1] - 1)


def number_text(value: Fraction | float, toward: Direction = "nearest") -> str:
    """Write a value for a person: a simple fraction as itself, with its decimal beside it.

    >>> number_text(Fraction(10, 17)), number_text(Fraction(3)), number_text(0.12345, "down")
    ('10/17 ≈ 0.5882', '3', '0.1234')
    """
    decimal = decimal_text(value, toward)
    if not isinstance(value, Fraction) or (toward != "nearest" and value.denominator > 1000):
        return decimal
    if value.denominator == 1:
        return str(value)
    return f"{value} {'=' if Fraction(decimal) == value else '≈'} {decimal}"


def decimal_text(value: Fraction | float, toward: Direction = "nearest", digits: int = 4) -> str:
    """Write `value` to `digits` significant digits.

    >>> decimal_text(Fraction(2, 3), "down"), decimal_text(Fraction(2, 3), "up")
    ('0.6666', '0.6667')
    """
    if not math.isfinite(value):
        return str(value)
    top, bottom = value.as_integer_ratio()
    context = Context(prec=digits, rounding=_ROUNDING[toward])
    rounded = context.divide(Decimal(top), Decimal(bottom)).normalize(context)
    return f"{rounded:f}" if -6 <= rounded.adjusted() < 12 else f"{rounded:e}"
