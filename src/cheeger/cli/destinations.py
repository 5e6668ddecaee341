"""Checks on the files that a command will write, made before its work so that none is lost."""

import os
import sys
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from cheeger.core.errors import InputError


def require_writable(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that has no place to go, or that would replace an input or an output."""
    sources = [source for source in inputs if source is not None]
    places: set[str] = set()
    for path in filter(None, outputs):
        if str(path) == "-":
            raise InputError("an output needs the name of a file; --json prints the result")
        if os.path.isdir(path):  # noqa: PTH112  (unlike Path's, these tests never raise)
            raise InputError(f"cannot write {path}: it is a folder")
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            continue  # a pipe or a device has no content to lose
        place = os.path.realpath(path)
        if not os.access(Path(place).parent, os.W_OK):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
        if any(os.path.realpath(name) == place or _is_same_file(path, name) for name in sources):
            raise InputError(f"{path} is an input; give the output another name")
        if place in places:
            raise InputError(f"{path} is named for two outputs; give each its own")
        places.add(place)


def require_ending(path: Path | None, ending: str, content: str) -> None:
    """Refuse a name whose ending promises another format than the only one on offer."""
    if path is not None and path.suffix.lower() not in (ending, ""):
        raise InputError(f"cannot write {content} to {path}: end the name in {ending}")


def unused_name(path: Path, mark: str) -> Path:
    """Return a free name beside `path` with the same endings, as ``a.interrupted.csv.gz``."""
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz")
    ending = "".join(path.suffixes[-2:]) if compressed else path.suffix
    marks = chain([mark], (f"{mark}-{number}" for number in count(2)))
    names = (path.with_name(f"{path.name.removesuffix(ending)}.{each}{ending}") for each in marks)
    return next(name for name in names if not name.exists())


def _is_same_file(path: Path, source: str | Path) -> bool:
    try:
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), read)
    except (OSError, ValueError, AttributeError):  # one is missing, or standard input is closed
        return False
