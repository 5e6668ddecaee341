"""Keeping names from becoming spreadsheet formulas, in a way that reading undoes."""

import re

_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-](?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet might run.

    >>> guarded("=1+1"), guarded("-1")
    ("'=1+1", '-1')
    """
    return "'" + text if _needs_guard(text) else text


def unguarded(texts: list[str]) -> list[str]:
    """Undo `guarded`. Texts that it cannot have given are returned as they are, so none merge."""
    risky = {text for text in filter(_FORMULA.match, texts) if _needs_guard(text)}
    if not risky or not all(text[0] == "'" and _needs_guard(text[1:]) for text in risky):
        return texts
    return [text[1:] if text in risky else text for text in texts]


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _PLAIN_NUMBER.fullmatch(text)
