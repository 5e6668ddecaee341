"""Results on disk, with their certificates."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cheeger.core.errors import InputError
from cheeger.core.records import from_record, to_record
from cheeger.core.result import Result
from cheeger.io.versioned import StoredFormat

RESULT_FORMAT = StoredFormat("cheeger-result", 2)

MISFITS = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError)
"""What computing with the fields of an edited file can raise."""

_PACKAGE_OF_RESULT = {
    "Analysis": "report.findings",
    "Bisection": "expansion",
    "Constant": "expansion",
    "Decision": "expansion",
    "SizeProfile": "expansion",
    "SparsestCut": "expansion",
    "Strengthened": "expansion",
    "Communities": "community",
    "Hierarchy": "community",
    "ModularityGap": "community",
    "SmallSet": "community",
    "Sparsifier": "sparsifiers",
    "Estimate": "estimators",
    "Smoothed": "learning",
    "Propagated": "learning",
    "Clustering": "clustering.summary",
    "PEigenpair": "clustering",
    "Fiedler": "linalg",
    "Spectrum": "linalg",
}


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Store a result as JSON, with its certificate and its graph's fingerprint if it has them.

    `load` opens it again. Labels other than numbers and text, such as tuples, come back as text.
    """
    name = type(result).__name__
    if name not in _PACKAGE_OF_RESULT:
        raise InputError(f"save takes the result of a search or a task, not a {name}")
    RESULT_FORMAT.write_json(path, {"result": name} | to_record(result))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a stored result. Its claims are unchecked until `verify` has passed them."""
    return restore(read_record(path), path)


def read_record(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the fields that a file holds, in the present version of the format."""
    record = RESULT_FORMAT.read_json(path)
    kind = _class_of(record, path)
    with _damage(path):
        return kind.migrate(record) if record["version"] == 1 else record


def restore(record: dict[str, Any], path: str | os.PathLike[str]) -> Result:
    """Rebuild the result that a file holds."""
    with _damage(path):
        result = from_record(_class_of(record, path), record)
        str(result), result.to_dict()  # fields of the right types may still not fit each other
    return result


def _class_of(record: dict[str, Any], path: str | os.PathLike[str]) -> type[Result]:
    name = str(record.get("result"))
    if name not in _PACKAGE_OF_RESULT:
        raise InputError(f"{path} holds a result of the unknown kind {name!r}")
    return getattr(import_module(f"cheeger.{_PACKAGE_OF_RESULT[name]}"), name)


@contextmanager
def _damage(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (*MISFITS, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
