"""Storing labels as float32, which is all that a .rec has room for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def changed_by_float32(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where float32 gives another number: not 0.1 to seven digits, but 2**24 for 2**24 + 1.

    >>> changed_by_float32(np.array([0.1, 2**24, 2**24 + 1, 1e39, 1e-60])).tolist()
    [False, False, True, True, True]
    """
    with np.errstate(all="ignore"):
        stored = values.astype(np.float32)
        if values.dtype.kind in "biu":
            return stored.astype(values.dtype) != values
        error = abs(stored.astype(np.float64) - values)
        return (error >= 0.5) | (error > 1e-6 * abs(values))
