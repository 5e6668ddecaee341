"""Compiled kernels on disk: one checksummed file each, named for all that went into it.

Numba's own cache notices only changes to a kernel's file, so it would keep a stale callee from
another, and it runs whatever a damaged file holds.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import EnumType
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, config, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from cheeger.core.clock import CLOCK

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LONGEST_WAIT = 60  # seconds: the other process may have been suspended


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The machine code of one kernel. A file that is missing or damaged is compiled again."""

    def __init__(self, function: Any, options: Iterable[str]) -> None:
        self._function, self._options, self._name = function, options, function.__qualname__

    @cached_property
    def digest(self) -> str:
        """A hash of the kernel's bytecode, and of each constant and callee that it names."""
        function = self._function
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        parts = (
            function.__module__,
            self._name,
            *sorted(self._options),
            *_code_parts(function.__code__, function),
            *map(_value_text, (*cells, function.__defaults__)),
        )
        return _hash(*parts)

    @property
    def unique_name(self) -> str:
        """The kernel's name, with its digest."""
        return f"{self._name}_{self.digest}"

    @contextmanager
    def locks(self) -> Iterator[None]:
        """Surround a dispatcher's ``compile``, so that it frees its lock however it ends."""
        with global_compiler_lock, ExitStack() as self._locks:
            yield

    def holds(self, signature: Any, context: Any) -> bool:
        """Return whether there is a file for some types of arguments."""
        with suppress(OSError, RuntimeError):
            return self._path(signature, context.codegen()).exists()
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the stored code for some types of arguments, or None to have it compiled.

        If another process is compiling the same, wait for it and take its code.
        """
        # Machine code needs only the runtime, which is far quicker to start than the compiler.
        rtsys.initialize(context)
        with suppress(OSError, RuntimeError):
            path = self._path(signature, context.codegen())
            if (content := _checked(path)) is None:
                self._locks.enter_context(_locked(path))
                content = _checked(path)
            if content is not None:
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store the code, unless no folder can be written or the disk is full."""
        if compiled.library.has_dynamic_globals:  # it holds addresses in this process
            return
        content = serialize.dumps(compiled._reduce())
        with suppress(OSError, RuntimeError):
            path = self._path(signature, compiled.codegen)
            path.write_bytes(hashlib.sha256(content).digest() + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        toolchain = sys.version, numba.__version__, config.BOUNDSCHECK, codegen.magic_tuple()
        key = _hash(self.digest, repr(toolchain), *map(_type_text, signature))
        return folder() / f"{self._function.__name__}-{key}.kernel"


@cache
def folder() -> Path:
    """Return where the code is kept. Raise `RuntimeError` if no place can be written."""
    if config.CACHE_DIR:
        return Path(config.CACHE_DIR, "cheeger")
    return Path(caching.CompileResultCacheImpl(_hash).locator.get_cache_path())


def _checked(path: Path) -> bytes | None:
    stored = path.read_bytes() if path.exists() else b""
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def _locked(path: Path) -> Any:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    CLOCK.pause()
    try:
        return FileLock(path.with_suffix(".lock")).acquire(_LONGEST_WAIT)
    finally:
        CLOCK.resume()


def _hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def _code_parts(code: CodeType, function: Any) -> Iterator[str]:
    yield repr((code.co_code, code.co_names, code.co_varnames))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, function)
        else:
            yield "None" if constant is function.__doc__ else repr(constant)
    scopes = [function.__globals__]
    for scope in scopes:  # it grows by each module of ours that the code names
        for value in (scope[name] for name in code.co_names if name in scope):
            if isinstance(value, ModuleType) and _is_ours(value.__name__):
                if all(vars(value) is not known for known in scopes):
                    scopes.append(vars(value))
            elif getattr(value, "py_func", None) is not function:
                yield _value_text(value)


def _value_text(value: Any) -> str:
    if isinstance(callee := getattr(value, "_cache", None), KernelCache):
        return callee.digest
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, EnumType):
        return repr(value.__members__)
    if isinstance(value, ModuleType):
        return value.__name__
    if not callable(value):
        return repr(value)
    module = getattr(value, "__module__", "")
    # A named tuple is its fields. Any other callable of ours extends the compiler.
    meaning = getattr(value, "_fields", None) or _source_hash(module)
    return f"{module}.{getattr(value, '__name__', value)} {meaning}"


def _type_text(kind: Any) -> str:
    if isinstance(kind, numba.types.BaseTuple):
        name = _value_text(getattr(kind, "instance_class", None))
        return f"{name}({', '.join(map(_type_text, kind.types))})"
    if isinstance(kind, numba.types.Dispatcher):
        return str(kind.dispatcher.py_func.__qualname__)  # a callee has its unique name
    return f"{kind} {_source_hash(type(kind).__module__)}"


def _is_ours(module: str) -> bool:
    return module.startswith("cheeger.")


@cache
def _source_hash(module: str) -> str:
    if not _is_ours(module):
        return ""
    return hashlib.sha256(Path(sys.modules[module].__file__ or "").read_bytes()).hexdigest()
