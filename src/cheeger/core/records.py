"""Dataclasses to and from JSON data, led by their type annotations. No stored value is run."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from cheeger.core.assemble import assemble
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.rounding import as_written, round_down, round_up
from cheeger.core.text import label_key

_Record = TypeVar("_Record")
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


class Tagged:
    """A family of dataclasses whose records say, under ``kind``, which member they hold."""

    kind: ClassVar[str]
    members: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Tagged.members[cls.kind] = cls

    @classmethod
    def import_members(cls) -> None:
        """Import the members of this family that are otherwise loaded only when needed."""


def to_record(instance: Any, evidence: bool = True) -> dict[str, Any]:
    """Return a dataclass as JSON data.

    A fraction becomes a number, with its text beside it in ``<field>_fraction``. The number is
    rounded down in a field named ``lower`` and up in one named ``upper``.
    """
    names = [f.name for f in fields(instance) if evidence or not f.metadata.get("evidence")]
    record: dict[str, Any] = {"kind": instance.kind} if isinstance(instance, Tagged) else {}
    for name in (*names, *getattr(instance, "derived", ())):
        value = getattr(instance, name)
        if isinstance(value, Fraction):
            record[name] = {"lower": round_down, "upper": round_up}.get(name, float)(value)
            record[name + "_fraction"] = str(value)
        else:
            record[name] = _encode(_hints(type(instance)).get(name), value, evidence)
    return record


def _encode(hint: Any, value: Any, evidence: bool) -> Any:
    """Return a field as JSON data. Only its type can tell a label from a tuple or set of labels."""
    if hint is Hashable:
        return plain_label(value)
    if get_origin(hint) in (Union, UnionType) and value is not None:
        return _encode(get_args(hint)[0], value, evidence)
    if get_origin(hint) in (tuple, list) and value is not None:
        return [_encode(*pair, evidence) for pair in _with_hints(hint, value)]
    return to_plain(value, evidence)


def _with_hints(hint: Any, items: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    arguments = get_args(hint)
    fixed = get_origin(hint) is tuple and ... not in arguments
    return zip(arguments if fixed else arguments[:1] * len(items), items, strict=True)


def to_plain(value: Any, evidence: bool = True) -> Any:
    """Return any value that a record may hold as JSON data."""
    if isinstance(value, Graph):
        sources, targets, weights = (array.tolist() for array in value.edge_arrays())
        labels = list(map(plain_label, value.labels))
        if value.big is not None:  # a fraction is stored as its text
            weights = list(map(plain_label, weights))
        return {"labels": labels, "sources": sources, "targets": targets, "weights": weights}
    if is_dataclass(value):
        return to_record(value, evidence)
    if isinstance(value, np.ndarray):
        plain = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
        if plain:
            return value.tolist()
        if value.dtype.kind == "f":  # JSON has no NaN, and NumPy reads null back as one
            value = np.where(np.isnan(value), np.array(None), value)
        return to_plain(value.tolist(), evidence)
    if isinstance(value, set | frozenset):
        return list(map(plain_label, sorted(value, key=label_key)))
    if isinstance(value, Mapping):
        return {str(key): to_plain(item, evidence) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item, evidence) for item in value]
    return None if value is None else plain_label(value)


def plain_label(label: Any) -> str | int | float:
    """Return a label or scalar as JSON can hold it: itself if a number or text, else its text."""
    if isinstance(label, np.generic) and label.dtype.kind in "biuf":
        label = label.item()
    if isinstance(label, int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    return str(label)


def label_from_json(label: Any) -> Any:
    """Return a label that JSON held, where a list stands for a tuple."""
    return tuple(map(label_from_json, label)) if isinstance(label, list) else label


def from_record(cls: type[_Record], record: Any) -> _Record:
    """Rebuild a dataclass from what `to_record` gave, or say which field is damaged."""
    if not isinstance(record, dict):
        raise InputError(f"expected the fields of a {cls.__name__}")
    if issubclass(cls, Tagged):
        cls.import_members()
        member = Tagged.members.get(str(record.get("kind")))
        if member is None or not issubclass(member, cls):
            raise InputError(f"unknown kind {record.get('kind')!r}")
        cls = member
    hints, values = _hints(cls), {}
    for field in fields(cls):  # type: ignore[arg-type]
        name = field.name
        try:
            if name + "_fraction" in record and Fraction in (hints[name], *get_args(hints[name])):
                values[name] = as_written(record[name + "_fraction"], "the fraction")
            elif name in record or field.default is MISSING:
                values[name] = _decode(hints[name], record[name])
        except KeyError as error:
            raise InputError(f"the field {error} is missing") from None
        except (TypeError, ValueError, IndexError, OverflowError) as error:
            raise InputError(f"{name}: {error}") from None
    return cls(**values)


def _decode(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        if value is None and NoneType in arguments:
            return None
        return _decode(float if float in arguments else arguments[0], value)
    if origin is NDArray:  # from NumPy 2.5 on, the alias is no longer expanded
        return _decode_array(arguments[0], value)
    if origin is np.ndarray:
        return _decode_array(get_args(arguments[1])[0], value)
    if origin in (tuple, list, set, frozenset):
        return origin(_decode(*pair) for pair in _with_hints(hint, _expect(list, value)))
    if hint is Graph:
        return _decode_graph(value)
    if is_dataclass(hint) or issubclass(hint, Tagged):
        return from_record(hint, value)
    if hint is Hashable:
        return _expect(str | int | float, value)
    if hint is float and math.isnan(float(value)):
        raise ValueError("it is not a number")
    if hint is float or issubclass(hint, Enum):
        return hint(value)
    return _expect(hint, value)


def _decode_array(dtype: type[np.generic], value: Any) -> np.ndarray:
    array = np.array(_expect(list, value), dtype)
    if dtype is not np.float64 and not np.array_equal(array, value):
        raise ValueError(f"expected values of type {dtype.__name__}")
    return array


def _decode_graph(value: Any) -> Graph:
    labels = _decode(tuple[Hashable, ...], value["labels"])
    ends = _decode_array(np.int32, [value["sources"], value["targets"]])
    if len(set(labels)) < len(labels) or ends.shape != (2, len(value["weights"])):
        raise ValueError("its labels repeat, or its columns differ in length")
    if ends.min(initial=0) < 0:
        raise ValueError("an edge has a negative end")
    weights: Any = [
        as_written(w, "a weight") if isinstance(w, str) else w for w in value["weights"]
    ]
    return assemble(labels, ends[0], ends[1], weights)


def _expect(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"unexpected {type(value).__name__}")
    return value
