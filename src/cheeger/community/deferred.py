"""A field of a result that is computed when first read."""

from functools import partial
from typing import Any


def deferred() -> Any:
    """Declare a dataclass field that may be given as a `functools.partial` which computes it.

    Sets of labels and a graph's fingerprint can take as long to build as the search itself.
    """
    return _Deferred()


class _Deferred:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            raise AttributeError(self._name)  # tells `dataclass` that the field has no default
        if isinstance(value := vars(instance)[self._name], partial):
            value = vars(instance)[self._name] = value()
        return value

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = value
