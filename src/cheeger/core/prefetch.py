"""A hint that lets a kernel overlap its waits for memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

AHEAD = 24
"""How many steps early to ask for memory that is unlikely to be in the cache."""


def prefetch(array: Any, index: Any) -> None:
    """Start loading ``array[index]``, if compiled. An index out of range does no harm."""


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args
    view = context.make_array(array)(context, builder, arguments[0])
    at = context.cast(builder, arguments[1], index, types.intp)
    item = cgutils.get_item_pointer(context, builder, array, view, [at])
    address = builder.bitcast(item, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(hint, [address, for_reading, keep_close, as_data])
    return context.get_dummy_value()


type_callable(prefetch)(lambda context: lambda array, index: types.void)
lower_builtin(prefetch, types.Array, types.Integer)(_generate)
