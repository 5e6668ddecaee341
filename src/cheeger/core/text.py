"""Phrases for results and messages. Users' names pass through here, and stay plain text."""

from collections.abc import Collection, Hashable, Sequence
from heapq import nsmallest

_LONGEST = 40  # characters of an excerpt


def printable(value: object) -> str:
    r"""Return `value` as text, with control characters spelled out so that no terminal obeys them.

    >>> printable("red\x1b[31m")
    'red\\x1b[31m'
    """
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def excerpt(value: object) -> str:
    """Quote a value, cut short if it is long.

    >>> print(excerpt("1;5"))
    '1;5'
    """
    text = str(value)
    return f"'{printable(text[:_LONGEST])}{'...' if len(text) > _LONGEST else ''}'"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun: "1 edge", "2,000 edges"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def label_key(label: Hashable) -> tuple[int, str, str]:
    """Order labels by their text, shorter first, so that 9 precedes 10 as a number or as a name."""
    text = str(label)
    return len(text), text, type(label).__name__


def listed_edges(edges: Sequence[tuple[Hashable, Hashable]], most: int = 8) -> str:
    """Name the first few of `edges`, and count the rest."""
    names = ", ".join(f"{printable(u)}–{printable(v)}" for u, v in edges[:most])
    return names if len(edges) <= most else f"{names} and {len(edges) - most:,} more"


def listed(labels: Collection[Hashable], most: int = 12) -> str:
    """Name the first few of `labels`, and count the rest."""
    texts = list(map(str, labels))
    longest = max(nsmallest(most, map(len, texts)), default=0)
    first = nsmallest(most, [text for text in texts if len(text) <= longest], key=label_key)
    names = ", ".join(map(printable, first))
    return names if len(labels) <= most else f"{names} and {len(labels) - most:,} more"
