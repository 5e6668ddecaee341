"""Which column or attribute holds the sources, the targets and the weights, going by its name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.text import counted, listed, printable

WEIGHT_NAMES = (
    *("weight", "weights", "edgeweight", "capacity", "combinedscore", "value", "score"),
    *("strength", "count", "similarity", "w"),
)
"""The names of weights as `plain_name` gives them, the likeliest first."""

MISSING = ("na", "n/a", "null", "none", "-", "?")
"""What people write in a cell that has no value."""

CHOOSE_WEIGHTS = "; --weight (weight=) chooses the weights"
CHECKS = "; a check matrix is read with CheckMatrix (--checks)"

_DIRECTED_NAMES = (
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt")),
    *(("src", "trg"), ("source", "destination"), ("origin", "destination"), ("origin", "dest")),
    *(("sender", "receiver"), ("sender", "recipient")),
)
_THING = "(?:node|vertex|protein|gene|interactor|user|person|character|author|name|id|label)"
_THINGS = re.compile(f"{_THING}*")
_NUMBERED = re.compile(f"(.*{_THING})[1a]|(v)1")


def plain_name(name: object) -> str:
    """Return a column's name without case, spaces or punctuation.

    >>> plain_name("#Combined_Score ")
    'combinedscore'
    """
    return "".join(filter(str.isalnum, str(name).casefold()))


def find_name(names: Sequence[Any], wanted: object) -> int | None:
    """Return the position of `wanted` among `names`: as written, or else in any case."""
    for form in (str, plain_name):
        forms = list(map(form, names))
        if form(wanted) and form(wanted) in forms:
            return forms.index(form(wanted))
    return None


def directed_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Find a pair such as ``source`` and ``target``, or ``FromNodeId`` and ``ToNodeId``."""
    plain = list(map(plain_name, names))
    present = set(plain)
    for first, second in _DIRECTED_NAMES:
        for name in sorted((name for name in plain if first in name), key=len):
            partner = name.replace(first, second, 1)
            if partner in present and _THINGS.fullmatch(name.replace(first, "", 1)):
                return plain.index(name), plain.index(partner)
    return None


def numbered_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Find a pair of names such as ``node1`` and ``node2``, which might also name vertices."""
    plain = list(map(plain_name, names))
    present = set(plain)
    for name in plain:
        if len(name) < 100 and _NUMBERED.fullmatch(name):
            partner = name[:-1] + chr(ord(name[-1]) + 1)
            if partner in present:
                return plain.index(name), plain.index(partner)
    return None


def weight_position(names: Sequence[Any]) -> int | None:
    """Return the position of the likeliest name for weights, if there is one."""
    plain = [plain_name(str(name).partition("(")[0]) for name in names]  # "Weight (kg)"
    return next((plain.index(name) for name in WEIGHT_NAMES if name in plain), None)


def weight_attribute(names: Iterable[Any], wanted: str | None, notices: list[str]) -> Any:
    """Choose the edge attribute that holds the weights, or None."""
    names = sorted(names, key=lambda name: (name != "weight", str(name)))
    position = weight_position(names) if wanted is None else find_name(names, wanted)
    if position is None and wanted is not None:
        raise InputError(
            f"the edges have no attribute {wanted!r}" + (f", only {listed(names)}" if names else "")
        )
    if position is not None and wanted is None and plain_name(names[position]) != "weight":
        notices.append(f"Took the weights from the attribute {printable(names[position])}.")
    return None if position is None else names[position]


def attribute_weights(
    records: Sequence[Mapping[Any, Any]], wanted: str | None, notices: list[str]
) -> tuple[Any, list[Any] | None]:
    """Return the attribute that holds the weights, and each edge's weight: 1 if it has none."""
    names = (
        {"weight"} if records and not wanted and "weight" in records[0] else set().union(*records)
    )
    key = weight_attribute(names, wanted, notices)
    if key is None:
        sample = {name: value for record in records[:100] for name, value in record.items()}
        if unused := [name for name in sample if is_number(sample[name])]:
            count = counted(len(unused), "numeric attribute")
            notices.append(f"Left {count} unused ({listed(unused, 4)}){CHOOSE_WEIGHTS}.")
        return None, None
    try:
        return key, [record[key] for record in records]
    except KeyError:
        notices.append(f"Gave weight 1 to the edges that have no {printable(key)}.")
        return key, list(map(dict.get, map(dict, records), repeat(key), repeat(1)))


def cell_text(value: Any) -> str:
    """Return a value as a name. A column of integers turns to floats easily, so 7.0 is ``7``."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_number(value: Any) -> bool:
    """Say whether a value is a number, or the text of one with a decimal point or comma."""
    try:
        float(value.replace(",", ".").replace("_", "?") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(value, bool)
