"""Quoting a user's input in messages."""

from cheeger.core.text import printable

CHECKS = "; a check matrix is read with CheckMatrix (--checks)"

_LONGEST = 40


def excerpt(value: object) -> str:
    """Quote a value, cut short if it is long.

    >>> print(excerpt("1;5"))
    '1;5'
    """
    text = str(value)
    return f"'{printable(text[:_LONGEST])}{'...' if len(text) > _LONGEST else ''}'"
