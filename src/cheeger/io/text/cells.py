"""A text held whole, and pieces of it that are known by position and never copied one by one."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.kernel import tiered_kernel
from cheeger.core.types import Integers

Bytes: TypeAlias = NDArray[np.uint8]
Positions: TypeAlias = NDArray[np.uint32]

_PADDING = b"\n" * 8  # ends the last line, and lets a whole word be loaded at any position
_CELLS_A_TASK = 1 << 16
_WORTH_PACKING = 16
_BYTES_A_COUNT = 1 << 12
_BYTES_A_CHECK = 1 << 20


class Document:
    """UTF-8 text without NUL, which can say on what line a position is.

    Attributes
    ----------
    data, array
        The bytes, of which the first `size` are the text.
    """

    def __init__(self, data: bytearray, name: str, unit: str = "line") -> None:
        self.name, self.size, self._unit = name, len(data), unit
        data += _PADDING
        self.data, self.array = data, np.frombuffer(data, np.uint8)
        if (position := self._first_fault()) >= 0:
            raise InputError(
                f"{self.where(position)}: this is not UTF-8 text; if it is text, name its encoding "
                "with --encoding (encoding=), such as cp1252 or utf-16"
            )

    def lines(self, positions: Any) -> Any:
        """Return the line of each position, counting from 1."""
        if np.ndim(positions) == 0 and positions < _BYTES_A_COUNT:  # spare indexing a long text
            return len((self.data[:positions] + b".").splitlines())
        return self._line_ends.searchsorted(positions) + 1

    def where(self, position: int) -> str:
        """Name the file and the line of a position."""
        return f"{self.name}, {self._unit} {self.lines(position)}"

    def decode(self) -> str:
        """Return the whole text."""
        return str(memoryview(self.data)[: self.size], "utf-8")

    @cached_property
    def _line_ends(self) -> Integers:
        ends = self.array == ord("\n")
        ends[:-1] |= (self.array[:-1] == ord("\r")) & ~ends[1:]
        return np.flatnonzero(ends)

    def _first_fault(self) -> int:
        position = self.size if self.data.isascii() else 0
        while position < self.size:
            try:
                position += codecs.utf_8_decode(self.data[position : position + _BYTES_A_CHECK])[1]
            except UnicodeDecodeError as error:
                return position + error.start
        return self.data.find(0)


@dataclass(frozen=True)
class Cells:
    """Pieces of a document: cell i is ``document.data[starts[i]:ends[i]]``."""

    document: Document
    starts: Positions
    ends: Positions

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Any) -> Cells:
        parts = (np.ascontiguousarray(part[chosen]) for part in (self.starts, self.ends))
        return Cells(self.document, *parts)

    def parts(self) -> Iterator[slice]:
        """Divide the cells into runs that make one task each."""
        return (slice(at, at + _CELLS_A_TASK) for at in range(0, len(self), _CELLS_A_TASK))

    def text(self, cell: int) -> str:
        """Return the text of one cell."""
        return self.document.data[self.starts[cell] : self.ends[cell]].decode()

    def texts(self) -> list[str]:
        """Return the text of every cell."""
        if len(self) < _WORTH_PACKING:
            return list(map(self.text, range(len(self))))
        return str(self.packed(gap=1)[0].data, "utf-8").split("\0")[:-1]

    def where(self, cell: int) -> str:
        """Name the file and the line of a cell."""
        return self.document.where(self.starts[cell])

    def packed(self, gap: int = 0) -> tuple[Bytes, Integers]:
        """Return the cells end to end, each followed by `gap` NULs, and where each starts."""
        offsets = np.zeros(len(self) + 1, np.int64)
        np.add.accumulate(self.ends - self.starts + gap, dtype=np.int64, out=offsets[1:])
        packed = np.zeros(offsets[-1], np.uint8)
        _pack(self.document.array, self.starts, self.ends, offsets, packed)
        return packed, offsets


def arrow_strings(packed: Bytes, offsets: Integers) -> Any:
    """View packed cells as an Arrow array, without the import of pandas that ``pa.array`` makes."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(packed)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


@tiered_kernel()
def _pack(text: Bytes, starts: Positions, ends: Positions, offsets: Integers, out: Bytes) -> None:
    for cell in range(len(starts)):
        source, target = text[starts[cell] : ends[cell]], out[offsets[cell] :]
        for at in range(len(source)):
            target[at] = source[at]
