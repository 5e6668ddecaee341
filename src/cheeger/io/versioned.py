"""Stored JSON documents. Each names its format and version, so that later releases can open it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from cheeger.core.errors import InputError
from cheeger.io.atomic import atomic_write


class StoredFormat(NamedTuple):
    """A kind of file that we store, and the version of it that this release writes."""

    name: str
    version: int

    @property
    def header(self) -> dict[str, Any]:
        """The fields that identify a file of this format."""
        return {"format": self.name, "version": self.version}

    def require(self, header: Any, path: str | os.PathLike[str]) -> None:
        """Refuse a file whose `header` is of another format, or of a version that we don't know."""
        if not isinstance(header, dict) or header.get("format") != self.name:
            raise InputError(f"{path} is not a {self.name} file")
        if header.get("version") not in range(1, self.version + 1):
            raise InputError(
                f"{path} has format version {header.get('version')!r}, and this release reads "
                f"up to version {self.version}; a newer cheeger may read it"
            )

    def write_json(self, path: str | os.PathLike[str], content: dict[str, Any]) -> None:
        """Store `content` atomically, one field a line."""
        lines = (
            f"{json.dumps(name)}: {json.dumps(value, allow_nan=False)}"
            for name, value in (self.header | content).items()
        )
        with atomic_write(path) as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def read_json(self, path: str | os.PathLike[str]) -> dict[str, Any]:
        """Return what `write_json` stored, with the ``version`` that it was stored in."""
        try:
            document = json.loads(Path(path).read_bytes(), parse_constant=_refuse)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged, or not a {self.name} file: {error}") from error
        self.require(document, path)
        return document


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}, which JSON does not allow")
