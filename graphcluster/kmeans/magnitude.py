"""Keeps squared distances finite, whatever the units."""

import numpy as np

_SAFE_EXPONENT = 30  # squares and their sums stay well inside float32
_RESCALED_EXPONENT = 480  # as high as float64 allows, which leaves most room for small distances


def safe_exponent(largest: float) -> int:
    """The power of two by which to scale values up to `largest`: 0 for ordinary data."""
    exponent = int(np.frexp(largest)[1])
    return 0 if abs(exponent) <= _SAFE_EXPONENT else _RESCALED_EXPONENT - exponent


def scaled(values: np.ndarray, exponent: int) -> np.ndarray:
    """Multiply by a power of two, which rounds nothing."""
    return np.ldexp(values, exponent, dtype=np.float64) if exponent else values
