"""Cells as numbers: correctly rounded, with integers exact, and with a point or a comma."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.tasks import run_tasks
from cheeger.core.types import Floats, Indices
from cheeger.io.messages import excerpt
from cheeger.io.text.cells import Bytes, Cells, Positions, arrow_strings

IGNORE_WEIGHTS = "; --unweighted (weight=None) ignores weights"

_EXACT_DIGITS = 15
_EXACT_IN_FLOATS = 2.0**53
_WORTH_ARROW = 2000  # cells in one task: fewer do not repay importing Arrow
_ZERO, _MINUS = b"0-"
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])
_GROUPING = re.compile("[, '\u00a0\u202f]")
_THOUSANDS = re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:{_GROUPING.pattern}\d{{3}})+(?:\.\d*)?")
_SWAP_MARKS = bytes.maketrans(b",.", b".,")
# In cells joined by NULs: a mark that cannot separate thousands, or the other mark used twice.
_DECIMAL = r"{0}(?!\d{{3}}[\0.,])|{0}(?<=\d{{4}}.)|{0}(?<=[\0+-]0.)|{1}\d{{3}}[.,]\d"
_DECIMAL_POINT = re.compile(_DECIMAL.format(r"\.", ",").encode())
_DECIMAL_COMMA = re.compile(_DECIMAL.format(",", r"\.").encode())


def decimal_mark(cells: Cells, separator: str) -> str:
    """Work out whether these numbers have a decimal point or a decimal comma."""
    data = cells.document.data
    if b"," not in data or (separator == "," and b'"' not in data):
        return "."
    joined = b"\0" + cells.packed(gap=1)[0].tobytes()
    if b"," not in joined or (b"." in joined and _DECIMAL_POINT.search(joined)):
        return "."
    if _DECIMAL_COMMA.search(joined):
        return ","
    if _DECIMAL_POINT.search(joined):
        return "."
    if separator == ";":
        return ","
    cell = joined.count(0, 1, joined.index(b","))
    raise InputError(
        f"{cells.where(cell)}: the comma in {excerpt(cells.text(cell))} may mark decimals or "
        "thousands; give the decimal mark with --decimal (decimal=), as , or ."
    )


def floats(cells: Cells, decimal: str | None = None) -> Floats:
    """Return the cells as floats, with NaN for each that is no number.

    If the `decimal` mark is given, the other mark may separate thousands.
    """
    values = np.empty(len(cells))
    run_tasks(lambda part: _parse(cells[part], decimal, values[part]), cells.parts())
    return values


def finite_floats(
    cells: Cells,
    decimal: str | None = None,
    *,
    empty: float | None = None,
    where: Callable[[int], str] | None = None,
    hint: str = "",
) -> Floats:
    """Return the cells as floats, or refuse the first that is not a finite number.

    An empty cell gives `empty`, if that is set. `where` and `hint` start and end the message.
    """
    values = floats(cells, decimal)
    valid = np.isfinite(values)
    if empty is not None:
        blank = cells.starts == cells.ends
        values[blank], valid[blank] = empty, True
    if not valid.all():
        cell = int(valid.argmin())
        raise InputError(f"{(where or cells.where)(cell)}: {not_a_number(cells.text(cell))}{hint}")
    return values


def not_a_number(value: object) -> str:
    """Say what is wrong with a value that should be a number."""
    return f"{excerpt(value)} is not a finite number" if value not in ("", None) else "no number"


def weights(cells: Cells, decimal: str | None = None, **options: Any) -> NDArray[Any]:
    """Return `finite_floats`, but with Python integers in place of those that floats round."""
    values = finite_floats(cells, decimal, hint=IGNORE_WEIGHTS, **options)
    huge = np.flatnonzero(values >= _EXACT_IN_FLOATS)
    if not len(huge):
        return values
    exact = values.astype(object)
    for cell, text in zip(huge, cells[huge].texts(), strict=True):
        exact[cell] = exact_number(_with_point(text, decimal))
    return exact


def exact_number(text: str) -> int | float | str:
    """Return one number as a float, or as an integer if a float would round it; else the text."""
    value = _float(text)
    if not np.isfinite(value):
        return text
    return int(Decimal(text)) if value >= _EXACT_IN_FLOATS else value


def vertex_numbers(cells: Cells, count: int) -> Indices:
    """Return cells that number the vertices from 1 to `count`, as positions from 0."""
    values = floats(cells)
    valid = (values >= 1) & (values <= count) & (values == np.rint(values))
    if not valid.all():
        cell = int(valid.argmin())
        raise InputError(
            f"{cells.where(cell)}: expected a vertex from 1 to {count:,}, "
            f"not {excerpt(cells.text(cell))}"
        )
    return values.astype(np.int32) - 1


def counts(texts: list[str]) -> list[int] | None:
    """Return the sizes that a header declares, or None if one is not a whole number."""
    plain = all(text.isascii() and text.isdigit() and len(text) < 100 for text in texts)
    return list(map(int, texts)) if plain else None


def _parse(cells: Cells, decimal: str | None, values: Floats) -> None:
    if _parse_short(cells.document.array, cells.starts, cells.ends, ord(decimal or "."), values):
        return
    rest = np.flatnonzero(np.isnan(values) & (cells.starts != cells.ends))
    if len(rest) >= _WORTH_ARROW:
        packed, offsets = cells[rest].packed()
        if decimal == ",":
            packed = np.frombuffer(packed.tobytes().translate(_SWAP_MARKS), np.uint8)
        with suppress(ValueError):
            parsed = arrow_strings(packed, offsets).cast("float64")
            values[rest] = np.frombuffer(parsed.buffers()[1], np.float64, len(rest))
            return
    values[rest] = [_float(_with_point(text, decimal)) for text in cells[rest].texts()]


def _with_point(text: str, decimal: str | None) -> str:
    text = text.translate(_SWAP_MARKS) if decimal == "," else text
    return _GROUPING.sub("", text) if decimal and _THOUSANDS.fullmatch(text) else text


def _float(text: str) -> float:
    try:
        return float(text) if "_" not in text else np.nan
    except ValueError:
        return np.nan


@kernel
def _parse_short(
    text: Bytes, starts: Positions, ends: Positions, mark: int, values: Floats
) -> bool:
    """Parse the short cells such as ``-12.5``, set the others to NaN, and say if none is left.

    The digits and the power of ten are exact as floats, so their quotient is correctly rounded.
    """
    complete = True
    for cell in range(len(starts)):
        start, end = np.uint64(starts[cell]), np.uint64(ends[cell])
        negative = text[start] == _MINUS
        start += np.uint64(negative)
        plain = start < end <= start + np.uint64(_EXACT_DIGITS)
        number, point = 0, end
        for at in range(start, end if plain else start):
            if _ZERO <= text[at] <= _ZERO + 9:
                number = 10 * number + text[at] - _ZERO
            else:
                plain &= text[at] == mark and point == end and start < at < end - np.uint64(1)
                point = at + np.uint64(1)
        value = number / _POWERS_OF_TEN[end - point]
        values[cell] = (-value if negative else value) if plain else np.nan
        complete &= bool(plain)
    return complete
