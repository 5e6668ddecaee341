"""Where output goes: a file written whole or not at all, compressed as its ending says."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from cheeger.core.errors import InputError
from cheeger.io.atomic import atomic_write
from cheeger.io.source import COMPRESSIONS


@contextmanager
def created(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` if the block ends well."""
    module = COMPRESSIONS.get(Path(path).suffix.lower())
    try:
        with atomic_write(path) as file:
            if module is None:
                yield file
            elif (
                module == "gzip"
            ):  # without a name or a time, so that equal graphs give equal files
                with import_module(module).GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield packed
            else:
                with import_module(module).open(file, "wb") as packed:
                    yield packed
    except UnicodeEncodeError as error:
        raise InputError(f"cannot write {path}: a name is not valid text ({error})") from None
