"""The kernel decorator leans on parts of Numba that are private, so each is tried here."""

import importlib.util
import sys

import pytest
from numba.core import caching

from cheeger.core import kernel as kernels

SOURCE = "from cheeger.core.kernel import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Import a module with one kernel anew at each call."""
    (tmp_path / "sample.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("sample", tmp_path / "sample.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "sample", module)
        spec.loader.exec_module(module)
        return module.double

    return load


def fail(*arguments):
    raise OSError(28, "No space left on device")


def test_a_second_import_reads_the_cache(fresh):
    assert fresh()(2) == 4
    again = fresh()
    assert again(3) == 6
    assert sum(again.stats.cache_hits.values()) == 1


def test_with_no_writable_folder_it_compiles_uncached(fresh, monkeypatch):
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", fail)
    double = fresh()
    assert double(2) == 4
    assert double.stats.cache_path is None


def test_a_full_disk_does_no_harm(fresh, monkeypatch):
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", fail)
    assert fresh()(2) == 4


def test_a_change_to_an_imported_file_renames_the_cache(tmp_path, monkeypatch):
    package = tmp_path / "cheeger"
    package.mkdir()
    (package / "caller.py").write_text("from cheeger.callee import step\n")
    monkeypatch.setattr(kernels, "_ROOT", tmp_path)
    digests = set()
    for body in ("step = 1", "step = 2"):
        (package / "callee.py").write_text(body)
        kernels._source_digest.cache_clear()
        digests.add(kernels._source_digest("cheeger.caller"))
    assert len(digests) == 2
