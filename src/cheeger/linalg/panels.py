"""One kernel for a vector and for a panel of vectors.

A *panel* is a C-ordered array whose rows each fill one cache line. In a kernel, `load` gives a
number from a vector and a whole row from a panel, held in vector registers; ``+``, ``-`` and ``*``
work on both. So one pass over a graph serves all the columns of a panel for little more than the
price of one. Neither `load` nor `store` checks its index or wraps a negative one.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from cheeger.core.lanes import Lanes
from cheeger.core.types import Floats

_LINE = 64
WIDTH = _LINE // 8
"""The number of columns in a panel."""


def empty_like(panel: Floats) -> Floats:
    """Allocate a vector or a panel that starts on a cache line."""
    return _aligned(panel.shape)


def to_panel(block: Floats) -> Floats:
    """Copy up to `WIDTH` columns into a panel padded with zeros, or one column into a vector."""
    n, columns = block.shape
    panel = _aligned((n,) if columns == 1 else (n, WIDTH))
    if 1 < columns < WIDTH:
        panel.fill(0)
    columns_of(panel, columns)[:] = block
    return panel


def columns_of(panel: Floats, columns: int) -> Floats:
    """View the first columns of a panel or vector as a block."""
    return panel.reshape(len(panel), 1 if panel.ndim == 1 else WIDTH)[:, :columns]


def panel_slices(columns: int) -> list[slice]:
    """Split the columns of a block into panels."""
    return [slice(first, min(first + WIDTH, columns)) for first in range(0, columns, WIDTH)]


def by_panels(source: Floats, target: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield the rows of `source` as panels, each with one to fill for those rows of `target`."""
    for part in panel_slices(len(source)):
        if part.stop - part.start <= 2 and source.flags.c_contiguous and target.flags.c_contiguous:
            yield from zip(source[part], target[part], strict=True)
        else:
            panel = to_panel(source[part].T)
            filled = empty_like(panel)
            yield panel, filled
            target[part] = columns_of(filled, part.stop - part.start).T


def column_sizes(panel: Floats) -> Floats:
    """Return the largest absolute value in each column of a panel or vector."""
    sizes = np.abs(panel)
    if panel.ndim == 1:
        return sizes.max()
    folded = len(panel) // _LINE * _LINE  # NumPy is slow along short rows, so make long ones
    tops = sizes[:folded].reshape(-1, _LINE, WIDTH).max(axis=0, initial=0)
    return np.vstack([tops, sizes[folded:]]).max(axis=0)


def one_row(panel: Floats) -> Floats:
    """Return zeros that hold one number for each column of a panel or vector."""
    return np.zeros((1, *panel.shape[1:]))


def _aligned(shape: tuple[int, ...]) -> Floats:
    size = shape[0] * (WIDTH if len(shape) > 1 else 1)
    spare = np.empty(size + WIDTH)
    first = -spare.__array_interface__["data"][0] % _LINE // spare.itemsize
    return spare[first : first + size].reshape(shape)


def _item(array: Any) -> Any:
    return array.dtype if array.ndim == 1 else Lanes(WIDTH, array.dtype)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    items = builder.bitcast(data, context.get_value_type(_item(array)).as_pointer())
    return builder.gep(items, [context.cast(builder, arguments[1], index, types.intp)])


def _load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(address, align=array.dtype.bitwidth // 8)

    return (_item(array)(array, index), generate) if array.layout == "C" else None


def _store(typing: Any, array: Any, index: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], address, align=array.dtype.bitwidth // 8)

    return (types.none(array, index, _item(array)), generate) if array.layout == "C" else None


def _zero(typing: Any, array: Any) -> Any:
    return _item(array)(array), lambda context, *_: context.get_constant_null(_item(array))


def _either(compiled: Any, plain: Any) -> Any:
    """Return an instruction for kernels, or the `plain` Python for it if the compiler is off."""
    return plain if config.DISABLE_JIT else intrinsic(compiled)


load: Callable[[Any, Any], Any] = _either(_load, lambda array, index: array[index].copy())
"""``array[index]``"""

store: Callable[[Any, Any, Any], None] = _either(_store, operator.setitem)
"""``array[index] = item``"""

zero: Callable[[Any], Any] = _either(_zero, lambda array: np.zeros(array.shape[1:])[()])
"""A zero of the kind that `load` gives from an array."""
