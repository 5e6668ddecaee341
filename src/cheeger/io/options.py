"""What a user may say about how to read a graph."""

from dataclasses import dataclass

from cheeger.core.errors import InputError, number_from
from cheeger.core.types import Weight


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read`, which describes them."""

    format: str | None = None
    source: str | int | None = None
    target: str | int | None = None
    weight: Weight = True
    min_weight: float | None = None
    parallel: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    comments: bool | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.min_weight is not None:
            number_from(0, self.min_weight, "min_weight")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark is . or , and not {self.decimal!r}")

    @property
    def needs_weights(self) -> bool:
        """Whether to read weights: to keep them, or to choose edges by them."""
        return bool(self.weight) or self.min_weight is not None

    @property
    def weight_name(self) -> str | None:
        """The column or attribute that was asked for, if any.

        ``"weight"`` asks for the weights wherever they are, as it does in NetworkX.
        """
        named = self.weight and self.weight is not True and self.weight != "weight"
        return str(self.weight) if named else None
