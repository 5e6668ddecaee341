"""The bytes of a file, a pipe or an open stream, decompressed and within the limits."""

import codecs
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

from cheeger.core.errors import InputError
from cheeger.io.limits import MAX_LINE_BYTES, check_size, check_swelling

Readable: TypeAlias = str | os.PathLike[str] | IO[Any]
"""A path, ``-`` for standard input, or an open file."""

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
"""The module that handles each ending."""

WORKBOOK_START = rb"(?s)PK\x03\x04.*(?:\[Content_Types\]|opendocument|xl/work)|\xd0\xcf\x11\xe0"
"""The start of an Excel or OpenDocument workbook."""

_SHEET = re.compile(r"(?is)(.*?\.(?:xls[xmb]?|ods))#([^/\\]+)")
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15")  # these have no encoding
_MAGIC = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY|\x17rE))|(?P<lzma>\xfd7zXZ)")
_MAGIC_BYTES = 8
_CHUNK_BYTES = 1 << 18


def ending_of(path: str | os.PathLike[str]) -> str:
    """Return the ending that tells a file's format.

    >>> ending_of("Roads.CSV.gz")
    '.csv'
    """
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


class Source:
    """An open input, which can be read once.

    Attributes
    ----------
    name, ending
        For messages, and as a hint at the format.
    sheet
        What follows the ``#`` in a name such as ``book.xlsx#edges``.
    head
        The first bytes: as many as have arrived, so that a slow pipe is not kept waiting.
    """

    def __init__(self, file: IO[Any], name: str, size: int, encoding: str | None) -> None:
        path, self.sheet = path_and_sheet(name)
        self.name, self.ending, self.encoding = name, ending_of(path), encoding
        self._size_on_disk = size
        stream = _Stream(file)
        magic = _MAGIC.match(stream.ahead)
        chunks = _inflated(stream, str(magic.lastgroup)) if magic else iter(stream.read, b"")
        binary = stream.ahead.startswith(_BINARY)
        self._chunks = _as_utf8(chunks, encoding) if encoding and not binary else chunks
        self.head = b""
        for chunk in self._chunks:
            self.head = (self.head + chunk).removeprefix(codecs.BOM_UTF8)
            if b"\n" in chunk or len(self.head) >= _CHUNK_BYTES:
                break

    def look_ahead(self) -> bytes:
        """Wait until `head` is long enough to tell the format of any file, and return it."""
        while len(self.head) < _CHUNK_BYTES and (chunk := next(self._chunks, b"")):
            self.head += chunk
        return self.head

    def chunks(self) -> Iterator[bytes]:
        """Yield the content, piece by piece."""
        return chain([self.head], self._chunks)

    def read(self) -> bytearray:
        """Return the whole content."""
        check_size(self._size_on_disk)
        content = bytearray()
        for chunk in self.chunks():
            content += chunk
            check_size(len(content))
        return content


@contextmanager
def opened(readable: Readable, encoding: str | None = None) -> Iterator[Source]:
    """Open an input. Whatever goes wrong with it in the block is an `InputError` with its name."""
    name, size = _name_of(readable), 0
    try:
        with ExitStack() as stack:
            if readable == "-":
                if sys.stdin is None:
                    raise OSError("it is closed")
                file: IO[Any] = getattr(sys.stdin, "buffer", sys.stdin)
            elif isinstance(readable, str | os.PathLike):
                file = stack.enter_context(Path(path_and_sheet(name)[0]).open("rb"))
                size = os.fstat(file.fileno()).st_size
            else:
                file = readable
            yield Source(file, name, size, encoding)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except InputError as error:
        if str(error).startswith((f"{name}, ", f"{name}: ", f"{name} has ")):
            raise
        raise InputError(f"{name}: {error}") from None


def numbered_lines(chunks: Iterable[bytes], first: int = 1) -> Iterator[tuple[int, bytes]]:
    """Yield each line, without its end and after its number, as soon as it has arrived."""
    pending = bytearray()
    for chunk in chain(chunks, [b"\n"]):
        if end := chunk.rfind(b"\n") + 1:
            lines = b"".join((pending, chunk[:end])).splitlines()
            yield from enumerate(lines, first)
            first, pending = first + len(lines), bytearray()
        pending += chunk[end:]
        if len(pending) > MAX_LINE_BYTES:
            raise InputError(f"line {first} is longer than {MAX_LINE_BYTES:,} bytes")


def path_and_sheet(name: str) -> tuple[str, str | None]:
    """Split a name such as ``book.xlsx#edges``."""
    return (named[1], named[2]) if (named := _SHEET.fullmatch(name)) else (name, None)


def _name_of(readable: Readable) -> str:
    if isinstance(readable, str | os.PathLike):
        return "standard input" if readable == "-" else os.fspath(readable)
    if not hasattr(readable, "read"):
        raise InputError(f"expected a path or an open file, not a {type(readable).__name__}")
    return name if isinstance(name := getattr(readable, "name", None), str) else "the input"


class _Stream:
    """A file that shows its first bytes without losing them, and counts what is taken."""

    def __init__(self, file: IO[Any]) -> None:
        self._read = getattr(file, "read1", file.read)
        self.taken, self.ahead = 0, b""
        while len(self.ahead) < _MAGIC_BYTES and b"\n" not in self.ahead:
            if not (more := self._next(_CHUNK_BYTES)):
                break
            self.ahead += more

    def read(self, size: int = _CHUNK_BYTES) -> bytes:
        self.ahead = self.ahead or self._next(size)
        piece, self.ahead = self.ahead[:size], self.ahead[size:]
        self.taken += len(piece)
        return piece

    def _next(self, size: int) -> bytes:
        piece = self._read(size)
        return piece.encode(errors="surrogatepass") if isinstance(piece, str) else piece


def _inflated(stream: _Stream, module: str) -> Iterator[bytes]:
    size = 0
    try:
        with import_module(module).open(stream) as file:
            while chunk := file.read(_CHUNK_BYTES):
                size += len(chunk)
                check_swelling(stream.taken, size)
                yield chunk
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"the compressed data is cut short or damaged ({error})") from None


def _as_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        "a".encode(encoding)  # fails unless this is an encoding of text
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
    except LookupError:
        raise InputError(f"{encoding!r} is not a known text encoding") from None
    except UnicodeError as error:
        raise InputError(f"the text is not {encoding}; check --encoding ({error})") from None
