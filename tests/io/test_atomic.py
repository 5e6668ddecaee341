"""Nothing is lost, shown to others or left behind when a write or a journal fails."""

import errno
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from cheeger import InputError
from cheeger.io.atomic import atomic_write
from cheeger.io.journal import journal_of

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and resource limits")

KILLED = """
import os, sys
from cheeger.io.atomic import atomic_write
with atomic_write(sys.argv[1]) as first, atomic_write(sys.argv[1]) as second:
    os._exit(9)
"""


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    return tmp_path / "out"


@pytest.fixture
def full_disk():
    """Give a function after which no file may grow past a size."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_the_drafts_of_killed_writers_go_with_the_next_write(old):
    assert subprocess.call([sys.executable, "-c", KILLED, old]) == 9
    assert (len(list(old.parent.iterdir())), old.read_bytes()) == (3, b"old")
    with atomic_write(old) as file:
        file.write(b"new")
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"new")


def test_a_live_writer_keeps_its_draft(old):
    with atomic_write(old) as slow:
        slow.write(b"slow")
        with atomic_write(old) as quick:
            quick.write(b"quick")
        assert old.read_bytes() == b"quick"
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"slow")


@posix
def test_many_writers_at_once_each_write_the_whole(tmp_path):
    path = tmp_path / ("\u00e9" * 120)

    def write(byte):
        with atomic_write(path) as file:
            file.write(bytes([byte]) * 20_000)
        content = path.read_bytes()
        return content == content[:1] * 20_000

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(write, range(100)))
    assert list(tmp_path.iterdir()) == [path]


def test_another_files_error_is_not_blamed_on_the_output(old):
    with pytest.raises(BrokenPipeError), atomic_write(old):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


@posix
@pytest.mark.parametrize("caught", [(), OSError])
def test_a_failed_write_keeps_the_old_file_even_if_it_is_caught(old, full_disk, caught):
    full_disk(2**24)
    with (
        pytest.raises(InputError, match="cannot write"),
        atomic_write(old) as file,
        suppress(caught),
    ):
        file.write(bytes(2**25))
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


@posix
@pytest.mark.parametrize("mode", [0o600, 0o400, 0o664])
def test_nothing_is_more_readable_than_the_output(old, mode):
    old.chmod(mode)
    Path(f"{old}.resume").touch(0o666)
    with journal_of(old, None) as journal, atomic_write(old):
        assert list(journal.map(bytes, [1], 1, None)) == [b"\0"]
        assert not any(path.stat().st_mode & 0o077 & ~mode for path in old.parent.iterdir())
    assert old.stat().st_mode & 0o777 == mode


@posix
def test_a_full_disk_leaves_a_journal_that_resumes(old, full_disk):
    sizes = [1, 2, 2**25]
    full_disk(2**24)
    with pytest.raises(InputError, match="make room") as refusal, journal_of(old, None) as journal:
        list(journal.map(bytes, sizes, 1, None))
    assert "remove" not in str(refusal.value)
    with journal_of(old, None) as journal:
        assert list(journal.map(bytes, sizes[:2], 1, None)) == [bytes(1), bytes(2)]
        assert journal.recalled == 2


def test_only_a_damaged_journal_is_to_be_removed(old):
    Path(f"{old}.resume").write_bytes(b"no database" * 100)
    with pytest.raises(InputError, match="remove it") as refusal, journal_of(old, None):
        pass
    assert isinstance(refusal.value.__cause__, sqlite3.DatabaseError)
