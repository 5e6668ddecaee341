"""An input that may be one graph or a stream of graph6 lines. A pipe can be read only once."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cheeger.cli.inputs import Reading
from cheeger.core.errors import InputError

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

_TRICKLE = 16_384  # bytes: a shorter read means that the writer is not ahead of us


class Incoming:
    """An open input whose start has been looked at."""

    def __init__(self, file: str, reading: Reading) -> None:
        self.reading, self._file = reading, file
        self._rest = self._open()
        self._held = [next(self._rest)]
        self._lines_before, self._ended = 0, False

    def is_stream(self, forced: bool, output: Path | None) -> bool:
        """Say whether to answer line by line: if there are several, or the options ask for it."""
        if not self._is_graph6:
            if forced and self._held[0]:
                raise InputError(f"a stream is graph6 or sparse6, and {self.name} is neither")
            return forced
        if forced or (output is not None and output.suffix.lower() != ".json"):
            return True
        while len(b"".join(self._held).split(maxsplit=1)) < 2:
            if (chunk := next(self._rest, None)) is None:
                return False
            self._held.append(chunk)
        return True

    def graph(self) -> "Graph":
        """Read the input as one graph."""
        if self._file != "-" and Path(self._file).is_file():
            self._rest.close()
            return self.reading.graph(self._file)
        decoded = replace(self.reading, encoding=self.reading.encoding and "utf-8")
        return decoded.graph(cast(Any, self))

    def read(self, size: int) -> bytes:
        """Return the next bytes, from the start again, as a file would."""
        return self._held.pop(0) if self._held else next(filter(None, self._rest), b"")

    def bursts(self) -> Iterator[Iterator[tuple[int, bytes]]]:
        """Yield the numbered lines, in runs that end where the writer seems to pause.

        A caller that finishes each run before it asks for the next keeps no answer waiting.
        """
        from cheeger.io.formats.graph6 import numbered_lines

        while not self._ended:
            before = self._lines_before
            yield ((before + number, line) for number, line in numbered_lines(cast(Any, self)))

    def chunks(self) -> Iterator[bytes]:
        """Yield the bytes of one burst."""
        self._ended = True
        while chunk := self.read(0):
            self._lines_before += chunk.count(b"\n")
            yield chunk
            if len(chunk) < _TRICKLE and chunk.endswith(b"\n"):
                self._ended = False
                return

    def _open(self) -> Generator[bytes, None, None]:
        from cheeger.io.registry import find_format, named_format
        from cheeger.io.source import opened

        format = None if self.reading.format is None else named_format(self.reading.format)
        with opened(self._file, self.reading.encoding) as source:
            self.name = source.name
            self._is_graph6 = (format or find_format(source)).module_name == "graph6"
            yield from source.chunks()
