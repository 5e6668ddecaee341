"""A table as its users see it, whether it came from text, from Parquet or from a data frame."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from cheeger.core.errors import InputError
from cheeger.core.text import printable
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
    """

    name: str
    columns: tuple[str, ...]
    has_header: bool
    notices: list[str]

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of rows of data."""

    @abstractmethod
    def line(self, row: int) -> int:
        """Return the line of the file on which a row starts, or else its number from 1."""

    @abstractmethod
    def where(self, row: int) -> str:
        """Name the file and the line of a row, to start a message."""

    @abstractmethod
    def text(self, column: Column, limit: int | None = None) -> list[str]:
        """Return a column, or its first `limit` rows, as written. An empty cell is ``""``."""

    @abstractmethod
    def matrix(self, columns: Sequence[Column], empty: float | None = None) -> Floats:
        """Return some columns as a matrix of finite numbers, or refuse the first cell that isn't.

        An empty cell is refused too, unless `empty` gives its value.
        """

    @abstractmethod
    def weights(self, column: Column) -> NDArray[Any]:
        """Return a column of finite numbers, in which integers of any size stay exact."""

    @abstractmethod
    def names(self, columns: Sequence[Column]) -> Names:
        """Give each distinct name in some columns a number, row by row. Refuse an empty cell."""

    def numbers(self, column: Column, empty: float | None = None) -> Floats:
        """Return one column as `matrix` does."""
        return self.matrix([column], empty)[:, 0]

    def is_numeric(self, column: Column) -> bool:
        """Say whether most of the first cells of a column that are not empty are numbers."""
        cells = list(filter(None, self.text(column, _SAMPLE_ROWS)))
        return 2 * sum(map(is_number, cells)) > len(cells)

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

    def where_cell(self, row: int, position: int) -> str:
        """Name the file, the line and the column of a cell."""
        return f"{self.where(row)}, column {printable(self.columns[position] or position + 1)}"
