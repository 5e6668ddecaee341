"""A hint that lets a kernel overlap its waits for memory."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 24
"""How many steps early to ask for memory that is unlikely to be in the cache."""


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        at = context.cast(builder, arguments[1], index, types.intp)
        item = cgutils.get_item_pointer(context, builder, array, view, [at])
        address = builder.bitcast(item, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return types.void(array, index), generate


def _ignore(array: Any, index: Any) -> None:
    """Stand in for the hint when kernels run as plain Python."""


prefetch: Callable[[Any, Any], None] = _ignore if config.DISABLE_JIT else intrinsic(_prefetch)
"""Start loading ``array[index]``. An index out of range does no harm."""
