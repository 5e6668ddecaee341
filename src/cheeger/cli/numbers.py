"""Lists of numbers, as they are typed in an option."""

import re

from cheeger.core.errors import InputError

_NUMBER, _RANGE = r"(\d{1,12})()", r"(\d{1,4})(?:-(\d{1,4}))?"


def whole_numbers(text: str, option: str, ranges: bool = True) -> list[int]:
    """Read numbers with commas between them, and ranges that include both ends.

    >>> whole_numbers("12-14, 20", "--sizes")
    [12, 13, 14, 20]
    """
    numbers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(_RANGE if ranges else _NUMBER, part.strip())
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not span:
            example = "12-20,25" if ranges else "1000 or 500,200"
            raise InputError(f"{option} takes whole numbers such as {example}, not {text!r}")
        numbers += span
    return numbers


def real_numbers(text: str, option: str) -> list[float]:
    """Read numbers with commas or spaces between them."""
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} takes numbers such as 8,4.1, not {text!r}") from None
