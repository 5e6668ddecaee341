"""Real powers in vector instructions, which the mathematics library's `pow` does not use."""

import math
from numbers import Real

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.kernel import inline_kernel, vector_kernel
from cheeger.core.types import Floats

LARGEST_P = 10_000

# Highest terms first: log₂((1 + s)/(1 − s))/s in powers of s², and 2^t in powers of t.
_LOGARITHM = tuple(2 / math.log(2) / (2 * k + 1) for k in range(9, -1, -1))
_EXPONENTIAL = tuple(math.log(2) ** k / math.factorial(k) for k in range(12, -1, -1))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_BIAS, _MANTISSA_BITS, _TINY = 1023, 52, 2.0**-1022


def exponent(p: object, one_allowed: bool = False) -> float:
    """Return the user's `p` as a number, if it is in range."""
    if isinstance(p, Real) and 1 <= float(p) <= LARGEST_P and (one_allowed or p != 1):
        return float(p)
    least = "at least 1" if one_allowed else "above 1"
    raise InputError(f"p must be a number {least} and at most {LARGEST_P:,}, not {p!r}")


@inline_kernel
def power(base: float, order: float) -> float:
    """Return |base|^order, for order > 0, to 13 digits. Underflow gives 0; the cap is 2¹⁰²³."""
    bits = np.float64(abs(base)).view(np.int64)
    twos = np.int32((bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    mantissa = np.int64(bits - (np.int64(twos) << _MANTISSA_BITS)).view(np.float64)  # √½ to √2
    s, series = (mantissa - 1) / (mantissa + 1), 0.0
    for coefficient in _LOGARITHM:
        series = series * (s * s) + coefficient
    logarithm = min(max(order * (twos + s * series), -_BIAS), _BIAS)
    whole, series = np.rint(logarithm), 0.0
    for coefficient in _EXPONENTIAL:
        series = series * (logarithm - whole) + coefficient
    scale = np.int64((np.int64(np.int32(whole)) + _BIAS) << _MANTISSA_BITS).view(np.float64)
    return float(series * scale) if abs(base) >= _TINY else 0.0


def powers(values: Floats, order: float) -> Floats:
    """Return |values|^order, with 0⁰ = 1."""
    raised = np.ones(values.shape)
    if order:
        _raise(np.ascontiguousarray(values).reshape(-1), float(order), raised.reshape(-1))
    return raised


def signed_powers(values: Floats, order: float) -> Floats:
    """Return sign(values)·|values|^order."""
    return np.sign(values) * powers(values, order)


def norms(values: Floats, order: float) -> Floats:
    """Return the norm along the last axis, scaled so that no order overflows."""
    largest = np.abs(values).max(axis=-1, initial=_TINY)
    return largest * powers(values / largest[..., None], order).sum(axis=-1) ** (1 / order)


@vector_kernel
def _raise(values: Floats, order: float, raised: Floats) -> None:
    for i in range(len(values)):
        raised[i] = power(values[i], order)
