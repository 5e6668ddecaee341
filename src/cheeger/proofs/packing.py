"""Long arrays as short text, so that a stored certificate stays small."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cheeger.core.errors import InputError


def pack(array: NDArray[Any]) -> str:
    """Return an array's little-endian bytes, deflated and in base 64."""
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    plain = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return base64.b64encode(deflater.compress(plain) + deflater.flush()).decode()


def unpack(text: str, dtype: DTypeLike, at_most: int) -> NDArray[Any]:
    """Return the flat array that `pack` was given, which may have `at_most` items."""
    stored, inflater = np.dtype(dtype).newbyteorder("<"), zlib.decompressobj()
    try:
        plain = inflater.decompress(base64.b64decode(text), at_most * stored.itemsize + 1)
        if inflater.eof:
            return np.frombuffer(plain, stored).astype(dtype)
    except (ValueError, zlib.error):
        pass
    raise InputError("the certificate holds a damaged array")
