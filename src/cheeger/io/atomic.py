"""Files that are written whole or not at all.

The content goes to a hidden draft beside the file, ``.NAME.0.part``, which then takes its place. A
writer holds a lock on its draft, and a second writer of the same file takes the next number. The
system frees the lock of a writer that is killed, so the next one can tell its draft and remove it.
"""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from cheeger.core.errors import InputError

_DRAFTS_SWEPT = 8  # looking for each by name is cheaper than listing a large folder
_MOST_WRITERS = 256
_NAME_BYTES = 230  # most file systems allow 255
_OWNER = stat.S_IRUSR | stat.S_IWUSR


class _Output(io.FileIO):
    """A file that remembers a failed write, so that no other error is blamed on it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error."""
    target, foreign = Path(path), None
    try:
        in_place = target.exists() and not target.is_file()  # a pipe or device has no old content
        with _Output(target, "w") if in_place else _replacing(target.resolve()) as output:
            file = io.BufferedWriter(output)
            try:
                yield file
            except OSError as error:
                foreign = None if output.failure else error
                raise
            finally:
                with suppress(OSError):  # which is now `output.failure`
                    file.flush()
            if output.failure:
                raise output.failure
    except OSError as error:
        if error is foreign:
            raise
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[_Output]:
    old_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    draft, output = _new_draft(target, 0o666 if old_mode is None else old_mode | _OWNER)
    identity = os.fstat(output.fileno())
    try:
        yield output
        os.fsync(output.fileno())
        if not _is_at(draft, identity):
            raise OSError("its draft was removed")
        if old_mode is not None:
            draft.chmod(old_mode)
        _before_renaming(output)
        draft.replace(target)
    except BaseException:
        _before_renaming(output)
        if _is_at(draft, identity):
            draft.unlink()
        raise
    finally:
        output.close()


def _new_draft(target: Path, mode: int) -> tuple[Path, _Output]:
    """Remove the drafts of killed writers, and create and lock the first that is free."""
    name = os.fsencode(target.name)[:_NAME_BYTES].decode(errors="ignore")
    stem = str(target.with_name(f".{name}."))
    for number in range(_DRAFTS_SWEPT):
        with suppress(OSError), io.FileIO(f"{stem}{number}.part", "r+") as file:
            draft = Path(file.name)
            _lock(file, wait=False)
            if _is_at(draft, os.fstat(file.fileno())):
                _before_renaming(file)
                draft.unlink()
    for number in range(_MOST_WRITERS):
        draft = Path(f"{stem}{number}.part")
        with suppress(FileExistsError):
            output = _Output(draft, "x", opener=lambda name, flags: os.open(name, flags, mode))
            with suppress(OSError):  # where nothing can be locked, no draft is removed either
                _lock(output, wait=True)
            if _is_at(draft, os.fstat(output.fileno())):
                return draft, output
            output.close()  # another writer took it for abandoned, just before it was locked
    raise OSError(f"there are {_MOST_WRITERS} drafts of it, such as {draft}")


def _is_at(path: Path, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.lstat(), identity)
    except FileNotFoundError:
        return False


def _lock(file: io.FileIO, wait: bool) -> None:
    """Lock a file. On Windows it is enough that it is open: then nobody can remove it."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _before_renaming(file: io.FileIO) -> None:
    """Close a file on Windows, which cannot rename or remove it otherwise."""
    if sys.platform == "win32":
        file.close()
