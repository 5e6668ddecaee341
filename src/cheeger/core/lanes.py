"""Vectors of numbers for kernels, where Numba would not find the instructions itself.

LLVM maps a vector to the registers that the processor has. The functions here take 32-bit integers,
and `linalg.panels` has those for floats. Loads and stores check no bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Lanes(types.Type):  # type: ignore[misc]
    """Numba's type for a vector. ``+``, ``-`` and ``*`` take two, or a number and then one."""

    def __init__(self, width: int, dtype: Any = types.int32) -> None:
        self.width, self.dtype = width, dtype
        super().__init__(f"Lanes({width}, {dtype})")


def _model(manager: Any, lanes: Lanes) -> Any:
    vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)
    return models.PrimitiveModel(manager, lanes, vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Any) -> Any:
    """Point at ``array[row, column]``, the first three arguments, as a vector."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    where = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    item = cgutils.get_item_pointer(context, builder, array_type, array, where)
    return builder.bitcast(item, context.get_value_type(lanes).as_pointer())


def _load(typer: Any, array: Any, row: Any, column: Any, width: Any) -> Any:
    """Read ``array[row, column:column + width]``, for a constant width."""
    lanes = Lanes(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=4)

    return lanes(array, row, column, width), emit


def _store(typer: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Write a vector from ``array[row, column]`` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[3], _address(context, builder, signature, arguments, lanes), align=4
        )

    return types.void(array, row, column, lanes), emit


def _repeated(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    word, number = ir.IntType(32), context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(context.get_constant_null(lanes), number, word(0))
    return builder.shuffle_vector(first, first, ir.VectorType(word, lanes.width)(None))


def _repeat(typer: Any, value: Any, width: Any) -> Any:
    """Fill a vector of a constant width with one value."""
    lanes = Lanes(width.literal_value)
    return lanes(value, width), lambda at, build, _, of: _repeated(at, build, of[0], value, lanes)


def _choosing(comparison: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed(comparison, *arguments), *arguments)

    return intrinsic(lambda typer, first, second: (first(first, second), emit))


def _lanes_below(typer: Any, first: Any, second: Any) -> Any:
    """Return an integer whose bit i says whether lane i of `first` is below that of `second`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("<", *arguments), ir.IntType(first.width))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, second), emit


def _define(operation: Any, instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return right if isinstance(right, Lanes) and left in (right, right.dtype) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (left, right), (kind, lanes) = arguments, signature.args
        left = left if kind == lanes else _repeated(context, builder, left, kind, lanes)
        if lanes.dtype == types.float64:
            return getattr(builder, f"f{instruction}")(left, right, flags=["contract"])
        return getattr(builder, instruction)(left, right)

    type_callable(operation)(lambda context: result_type)
    for kind in (Lanes, types.Number):
        lower_builtin(operation, kind, Lanes)(emit)


load = intrinsic(prefer_literal=True)(_load)
store = intrinsic(_store)
repeat = intrinsic(prefer_literal=True)(_repeat)
lanes_below = intrinsic(_lanes_below)
minimum, maximum = _choosing("<"), _choosing(">")
register_model(Lanes)(_model)
_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
