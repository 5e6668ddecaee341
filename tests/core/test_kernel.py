"""The kernel cache leans on parts of Numba that are private, so each is tried here."""

import gc
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from cheeger.core import kernel_cache

SOURCE = '''
from cheeger.core.kernel import kernel

FACTOR = {factor}

@kernel
def scale(x):
    return FACTOR {operator} x

@kernel
def caller(x):
    """{words}"""
    return scale(x)
'''


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Import a module of kernels anew at each call, with a cache of its own."""
    monkeypatch.setattr(kernel_cache, "folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(factor=2, operator="*", words="Scale."):
        path = tmp_path / "sample.py"
        path.write_text(SOURCE.format(factor=factor, operator=operator, words=words))
        spec = importlib.util.spec_from_file_location("sample", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "sample", module)
        spec.loader.exec_module(module)
        return module.caller

    return load


def hits(kernel):
    return sum(kernel.stats.cache_hits.values())


def fail(*arguments):
    raise OSError(28, "No space left on device")


def test_a_second_import_reads_the_cache_though_the_words_changed(fresh):
    assert fresh()(2) == 4
    again = fresh(words="Other words.")
    assert (again(3), hits(again)) == (6, 1)


def test_a_changed_callee_or_constant_is_compiled_again(fresh):
    assert [fresh()(3), fresh(factor=5)(3), fresh(operator="+")(3)] == [6, 15, 5]


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda whole: whole[:999],
        lambda whole: whole[:999] + bytes(99) + whole[1098:],
    ],
    ids=["empty", "truncated", "zeroed"],
)
def test_a_damaged_file_is_compiled_again_and_mended(fresh, damage):
    fresh()(2)
    for path in kernel_cache.folder().iterdir():
        path.write_bytes(damage(path.read_bytes()))
    for expected_hits in (0, 1):
        kernel = fresh()
        assert (kernel(3), hits(kernel)) == (6, expected_hits)


@pytest.mark.parametrize("broken", [(kernel_cache, "folder"), (Path, "write_bytes")])
def test_no_writable_folder_or_a_full_disk_does_no_harm(fresh, monkeypatch, broken):
    monkeypatch.setattr(*broken, fail)
    assert fresh()(2) == 4


def test_processes_that_start_together_compile_once(tmp_path):
    (tmp_path / "sample.py").write_text(SOURCE.format(factor=2, operator="*", words="Scale."))
    script = "import sample; sample.caller(1); print(len(sample.caller.stats.cache_misses))"
    place = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    together = [
        subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, **place)
        for _ in range(2)
    ]
    assert sorted(int(process.communicate()[0]) for process in together) == [0, 1]


def test_a_callee_has_no_machine_code_until_python_calls_it(fresh):
    caller = fresh()
    scale = caller.py_func.__globals__["scale"]
    assert (caller(2), len(scale.overloads)) == (4, 0)
    assert (scale(3), len(scale.overloads)) == (6, 1)


def test_a_stored_caller_does_not_disturb_its_callee_returning_an_array(fresh):
    for _ in range(2):
        caller = fresh()
        for function in (caller, caller.py_func.__globals__["scale"]):
            assert function(np.ones(2)).tolist() == [2, 2]


def test_compiling_leaves_the_garbage_collector_running(fresh):
    with pytest.raises(numba.TypingError):
        fresh()(None)
    assert gc.isenabled()
