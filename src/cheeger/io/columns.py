"""A table as its users see it, whether it came from text, from Parquet or from a data frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.text import counted, listed, printable
from cheeger.core.types import Floats
from cheeger.io.roles import find_name, is_number
from cheeger.io.text.names import Names

Column: TypeAlias = int | str
"""A position from 0, or what a user would type: a name in any case, or digits that count from 1."""

_SAMPLE_ROWS = 100


class Table(ABC):
    """Columns of equal length, each of which can be read as text or as numbers.

    Attributes
    ----------
    name
        Where the table came from, for messages.
    columns
        The names in the header. Without one, ``"1"``, ``"2"`` and so on.
    has_header
        Whether the input named its columns.
    notices
        One line for each guess made in reading.
    details
        What ``cheeger info`` shows of the reading.
    names_are_text
        Whether `names` gives text, as it does from every file. A data frame's keep their types.
    """

    name: str
    columns: tuple[str, ...]
    has_header: bool
    notices: list[str]
    details: dict[str, str]
    names_are_text = True

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of rows of data."""

    @abstractmethod
    def where(self, row: int) -> str:
        """Name the file and the line of a row, to start a message."""

    @abstractmethod
    def text(self, column: Column, limit: int | None = None) -> list[str]:
        """Return a column, or its first `limit` rows, as written. An empty cell is ``""``."""

    @abstractmethod
    def numbers(
        self, columns: Sequence[Column], empty: float | None = None, hint: str = ""
    ) -> NDArray[Any]:
        """Return some columns as a matrix of finite numbers, in which integers stay exact.

        The first cell that is none is refused, with `hint`. So is an empty one, unless `empty`
        gives its value.
        """

    @abstractmethod
    def names(self, columns: Sequence[Column]) -> Names:
        """Give each distinct name in some columns a number, row by row. Refuse an empty cell."""

    def require_even(self) -> None:  # noqa: B027
        """Refuse a row that is longer than the header, and a last row that was cut short."""

    def matrix(self, columns: Sequence[Column], empty: float | None = None) -> Floats:
        """Return `numbers` as floats."""
        return np.ascontiguousarray(self.numbers(columns, empty), np.float64)

    def is_whole(self, *columns: Column) -> bool:
        """Say whether the first cells of some columns hold nothing but digits."""
        return all(cell.isdecimal() for at in columns for cell in self.text(at, 10 * _SAMPLE_ROWS))

    def is_numeric(self, column: Column) -> bool:
        """Say whether most of the first cells of a column that are not empty are numbers."""
        cells = list(filter(None, self.text(column, _SAMPLE_ROWS)))
        return 2 * sum(is_number(cell) or cell in ("True", "False") for cell in cells) > len(cells)

    def find(self, *names: str) -> int | None:
        """Return the position of the first of `names` that the header has, in any case."""
        found = (find_name(self.columns, name) for name in names if self.has_header)
        return next((position for position in found if position is not None), None)

    def index(self, column: Column) -> int:
        """Return the position of a column, or say which columns there are."""
        if not isinstance(column, str):
            position = column
        elif (named := self.find(column)) is not None:
            position = named
        else:
            position = int(column) - 1 if column.isdecimal() and len(column) < 10 else -1
        if not 0 <= position < len(self.columns):
            shown = repr(column) if isinstance(column, str) else column + 1
            names = ", ".join(map(printable, self.columns[:12]))
            more = " and more" if len(self.columns) > 12 else ""
            raise InputError(f"{self.name} has no column {shown}; its columns are {names}{more}")
        return position

    def locator(self, columns: Sequence[Column]) -> Callable[[int], str]:
        """Return a function that says where a cell of some columns stands, counting row by row."""

        def where(cell: int) -> str:
            row, at = divmod(cell, len(columns))
            return f"{self.where(row)}, column {self.heading(self.index(columns[at]))}"

        return where

    def heading(self, position: int) -> str:
        """Return the name of a column for a message, or its number if it has no name."""
        return printable(self.columns[position] or position + 1)

    def unused_notice(self, used: Iterable[int | None], advice: str = "") -> list[str]:
        """Return the notice for all the other columns, if there are any."""
        unused = [self.heading(at) for at in set(range(len(self.columns))).difference(used)]
        notice = f"Left {counted(len(unused), 'column')} unused ({listed(unused, 4)}){advice}."
        return [notice] if unused else []
