"""Widening an integer inside a kernel."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

wide = cast(Callable[[Any], int], np.int64)
"""Make an integer 64 bits wide, which ``int`` does not, so that its callee compiles once."""
