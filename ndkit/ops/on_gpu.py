"""NumPy's answers on a real GPU, in the few cases where CuPy's own differ."""

from types import ModuleType
from typing import Any

import numpy as np

from ndkit.arguments import Array


def floor_divide(xp: ModuleType, a: Array, b: Array) -> Array:
    """a // b. CuPy rounds a / b down, so that 1 // 0.1 is 10, though ten 0.1s are just over 1."""
    if xp is np or a.dtype.kind != "f":
        return a // b
    left_over = xp.fmod(a, b)
    whole = xp.floor((a - left_over) / b + 0.5) - _has_other_sign(left_over, b)
    return xp.where(b == 0, a / b, whole)


def remainder(xp: ModuleType, a: Array, b: Array) -> Array:
    """a % b, which CuPy takes from its own a // b."""
    if xp is np or a.dtype.kind != "f":
        return a % b
    left_over = xp.fmod(a, b)
    return xp.where(_has_other_sign(left_over, b), left_over + b, left_over)


def _has_other_sign(left_over: Array, b: Array) -> Array:
    return (left_over != 0) & ((left_over < 0) != (b < 0))


def last_wins(xp: ModuleType, shape: tuple[int, ...], key: Any, values: Array) -> Array:
    """Values for x[key] = values, of which those that go to one place all equal the last of them.

    A GPU writes them at the same time, so any of them could be the one that stays.
    """
    places = xp.arange(int(np.prod(shape))).reshape(shape)[key]
    order = xp.argsort(places.ravel(), kind="stable")
    last = order[xp.searchsorted(places.ravel()[order], places, side="right") - 1]
    return xp.broadcast_to(values, places.shape).ravel()[last]
