"""Vectors of 32-bit integers for kernels, where Numba would not find the instructions itself.

LLVM maps a vector to the registers that the processor has. Loads and stores check no bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_WORD = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(_WORD, lanes.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Any) -> Any:
    """Point at ``array[row, column]``, the first three arguments, as a vector."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    where = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    item = cgutils.get_item_pointer(context, builder, array_type, array, where)
    return builder.bitcast(item, context.get_value_type(lanes).as_pointer())


def _load(typer: Any, array: Any, row: Any, column: Any, width: Any) -> Any:
    """Read ``array[row, column:column + width]``, for a constant width."""
    lanes = _Lanes(width.literal_value)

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


def _repeat(typer: Any, value: Any, width: Any) -> Any:
    """Fill a vector of a constant width with one value."""
    lanes = _Lanes(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(context.get_value_type(lanes), None)
        word = context.cast(builder, arguments[0], value, types.int32)
        return builder.shuffle_vector(builder.insert_element(zeros, word, _WORD(0)), zeros, zeros)

    return lanes(value, width), emit


def _lane_by_lane(instruction: Any) -> Any:
    def define(typer: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, *arguments)

        return first(first, second), emit

    return intrinsic(define)


def _lanes_below(typer: Any, first: Any, second: Any) -> Any:
    """Return an integer whose bit i says whether lane i of `first` is below that of `second`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("<", *arguments), ir.IntType(first.width))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, second), emit


def _as_operator(symbol: Any, operation: Any) -> None:
    def choose(a: Any, b: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            return operation(a, b)

        return apply if isinstance(a, _Lanes) and a == b else None

    overload(symbol, inline="always")(choose)


load = intrinsic(prefer_literal=True)(_load)
store = intrinsic(_store)
repeat = intrinsic(prefer_literal=True)(_repeat)
lanes_below = intrinsic(_lanes_below)
minimum = _lane_by_lane(lambda build, a, b: build.select(build.icmp_signed("<", a, b), a, b))
maximum = _lane_by_lane(lambda build, a, b: build.select(build.icmp_signed(">", a, b), a, b))
_as_operator(operator.add, _lane_by_lane(ir.IRBuilder.add))
_as_operator(operator.sub, _lane_by_lane(ir.IRBuilder.sub))
