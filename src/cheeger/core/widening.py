"""Choosing the width and the sign of an integer inside a kernel."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

wide = cast(Callable[[Any], int], np.int64)
"""Make an integer 64 bits wide, which ``int`` does not, so that its callee compiles once.

A constant cast to this is no literal, for which Numba would compile the callee again.
"""

unsigned = cast(Callable[[Any], int], np.uint32)
"""An index cast to this spares Numba's test for a negative one."""
