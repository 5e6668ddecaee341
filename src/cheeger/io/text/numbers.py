"""Cells as numbers: correctly rounded, with integers exact, and with a point or a comma."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.tasks import run_tasks
from cheeger.core.text import excerpt
from cheeger.core.types import Floats, Indices
from cheeger.io.text.cells import Cells, arrow_strings

IGNORE_WEIGHTS = "; --unweighted (weight=None) ignores weights"

_EXACT_IN_FLOATS = 2.0**53
# Arrow parses 15 times as fast as `float`, and rounds alike, but its import costs more than reading
# a small file does.
_WORTH_ARROW = 1000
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
    if b"," not in joined or _DECIMAL_POINT.search(joined):
        return "."
    if separator == ";" or _DECIMAL_COMMA.search(joined):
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


def weights(
    cells: Cells,
    decimal: str | None = None,
    *,
    empty: float | None = None,
    where: Callable[[int], str] | None = None,
    hint: str = IGNORE_WEIGHTS,
) -> NDArray[Any]:
    """Return the cells as floats, or refuse the first that is not a finite number.

    Python integers take the place of those that floats round. An empty cell gives `empty`, if that
    is set. `where` and `hint` start and end the message.
    """
    values = floats(cells, decimal)
    valid = np.isfinite(values)
    if empty is not None:
        blank = cells.starts == cells.ends
        values[blank], valid[blank] = empty, True
    if not valid.all():
        cell = int(valid.argmin())
        raise InputError(f"{(where or cells.where)(cell)}: {not_a_number(cells.text(cell))}{hint}")
    huge = np.flatnonzero(values >= _EXACT_IN_FLOATS)
    if not len(huge):
        return values
    exact = values.astype(object)
    for cell, text in zip(huge.tolist(), cells[huge].texts(), strict=True):
        exact[cell] = exact_number(_with_point(text, decimal))
    return exact


def not_a_number(value: object) -> str:
    """Say what is wrong with a value that should be a number."""
    return f"{excerpt(value)} is not a finite number" if value not in ("", None) else "no number"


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
    if len(cells) >= _WORTH_ARROW:
        filled = cells.starts != cells.ends
        chosen = slice(None) if filled.all() else filled
        packed, offsets = cells[chosen].packed()
        if decimal == ",":
            packed = np.frombuffer(packed.tobytes().translate(_SWAP_MARKS), np.uint8)
        with suppress(ValueError):  # some cell is no plain number, so each needs its own look
            parsed = arrow_strings(packed, offsets).cast("float64")
            values[~filled] = np.nan
            values[chosen] = np.frombuffer(parsed.buffers()[1], np.float64, len(parsed))
            return
    texts = cells.texts()
    values[:] = np.nan if decimal == "," else list(map(_float, texts))
    for cell in np.flatnonzero(np.isnan(values)).tolist():
        values[cell] = _float(_with_point(texts[cell], decimal))


def _with_point(text: str, decimal: str | None) -> str:
    text = text.translate(_SWAP_MARKS) if decimal == "," else text
    return _GROUPING.sub("", text) if decimal and _THOUSANDS.fullmatch(text) else text


def _float(text: str) -> float:
    try:
        return float(text) if "_" not in text else np.nan
    except ValueError:
        return np.nan
