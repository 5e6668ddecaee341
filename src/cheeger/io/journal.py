"""The finished tasks of a long run, kept on disk so that the next run need not repeat them.

A run always writes its output afresh and in order, taking from the journal what it can. So no row
can repeat, wherever the last run was cut off. SQLite makes each entry whole or absent.
"""

import hashlib
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from cheeger.core.errors import InputError
from cheeger.core.tasks import task_map
from cheeger.io.versioned import StoredFormat

_Item = TypeVar("_Item")

JOURNAL_FORMAT = StoredFormat("cheeger-journal", 1)
_PRIVATE = 0o600  # a journal holds what the output will, whoever may read that


class Journal:
    """The outcomes of tasks, by a hash of the run's settings and the task's item.

    Attributes
    ----------
    recalled
        How many outcomes came from an earlier run.
    keep
        Whether the run is unfinished, so that the journal must outlive it.
    """

    def __init__(self, database: sqlite3.Connection | None, settings: object) -> None:
        self._database, self._settings = database, repr((JOURNAL_FORMAT, settings))
        self.recalled, self.keep = 0, False

    def map(
        self,
        function: Callable[[_Item], bytes],
        items: Iterable[_Item],
        threads: int | None,
        client: Any,
    ) -> Iterator[bytes]:
        """Do as `task_map` does, but only once for each item, as its `repr` tells them apart."""
        database = self._database
        if database is None:
            yield from task_map(function, items, threads, client)
            return
        keys: deque[bytes] = deque()

        def unfinished() -> Iterator[_Item | None]:
            for item in items:
                keys.append(hashlib.sha256((self._settings + repr(item)).encode()).digest())
                known = database.execute("SELECT 1 FROM tasks WHERE key = ?", [keys[-1]])
                yield None if known.fetchone() else item

        for outcome in task_map(partial(_unless_done, function), unfinished(), threads, client):
            key = keys.popleft()
            if outcome is None:
                self.recalled += 1
                yield database.execute("SELECT * FROM tasks WHERE key = ?", [key]).fetchone()[1]
            else:
                database.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", [key, outcome])
                yield outcome


def _unless_done(function: Callable[[_Item], bytes], item: _Item | None) -> bytes | None:
    return None if item is None else function(item)


@contextmanager
def journal_of(output: str | os.PathLike[str] | None, settings: object) -> Iterator[Journal]:
    """Open the journal beside an output file, and remove it if the block ends well."""
    if output is None or (Path(output).exists() and not Path(output).is_file()):
        yield Journal(None, settings)
        return
    path = Path(f"{os.fspath(output)}.resume")
    with suppress(OSError):  # SQLite meets the same obstacle, and names it
        path.touch(_PRIVATE)
        for existing in filter(Path.is_file, (path, Path(f"{path}-wal"))):  # and SQLite's log
            existing.chmod(_PRIVATE)
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute(
                "CREATE TABLE IF NOT EXISTS tasks (key BLOB PRIMARY KEY, outcome BLOB)"
            )
            journal = Journal(database, settings)
            try:
                yield journal
            except BaseException:
                journal.keep = True  # should the disk fail the next line too
                journal.keep = database.execute("SELECT 1 FROM tasks").fetchone() is not None
                raise
            finally:
                if not journal.keep:
                    database.close()
                    path.unlink()
    except sqlite3.Error as error:
        damaged = f"cannot resume from {path} ({error}); remove it to start afresh"
        advice = {
            sqlite3.SQLITE_BUSY: f"another run is writing {output}",
            sqlite3.SQLITE_CANTOPEN: f"cannot write {output}: its folder is missing or read-only",
            sqlite3.SQLITE_CORRUPT: damaged,
            sqlite3.SQLITE_NOTADB: damaged,
        }
        sound = f"cannot write {path} ({error}); if the disk is full, make room and run again"
        raise InputError(advice.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, sound)) from error
