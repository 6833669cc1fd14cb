"""Whether numbers fit their dtype. NumPy lets an integer wrap round; ndkit refuses."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError

LARGEST_HALF = 65504  # of float16, so every float dtype holds the numbers up to this


def limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """The smallest and the largest number that the dtype holds."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def holding(number: Any, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """`dtype` if it can hold `number`, and otherwise the first wider one that can."""
    is_float = isinstance(number, float | np.floating)
    number = number.item() if isinstance(number, np.generic) else number
    for wider in (dtype, np.dtype("int64"), np.dtype("float32")):
        low, high = limits(wider)
        is_flag = wider.kind == "b" and not isinstance(number, bool)
        loses_fractions = wider.kind != "f" and (is_float or dtype.kind == "f")
        if not (is_flag or loses_fractions or low > number > -math.inf or high < number < math.inf):
            return wider
    return np.dtype("float64")


def check_fits(values: Array, dtype: np.dtype[Any]) -> None:
    """Refuse values that would wrap round in an integer dtype, or become infinite in float16."""
    if dtype.char in "fd?" or not values.size or np.can_cast(values.dtype, dtype):
        return
    low, high = limits(dtype)
    if dtype.kind == "f":
        values = values[abs(values) < math.inf]
    for extreme in (values.min().item(), values.max().item()) if values.size else ():
        if not low - 1 < extreme < high + 1:  # a fraction is dropped, so 255.5 fits in uint8
            _refuse("There is a value", extreme, dtype, f", or limit it with clip({low}, {high})")


def exactly(name: str, op: Callable[..., Array], *arrays: Array) -> Array:
    """`op(*arrays)`, unless they are integers and the answer does not fit their dtype.

    The same work is done in floats, which cannot wrap round, and the two answers are compared.
    """
    dtype = arrays[0].dtype
    if dtype.kind == "f":
        return op(*arrays)
    with np.errstate(all="ignore"):
        true = op(*(x.astype("float32" if dtype.itemsize == 1 else "float64") for x in arrays))
        y = true.astype(bool) if dtype.kind == "b" else op(*arrays)
        wrapped = abs(true - y) > (limits(dtype)[1] - limits(dtype)[0]) / 2
    if wrapped.any():
        _refuse(f"{name} gives", true.ravel()[wrapped.ravel()][0].item(), dtype)
    return y


def _refuse(what: str, number: float, dtype: np.dtype[Any], other_way: str = "") -> NoReturn:
    low, high = limits(dtype)
    wider = {"int32": "int64", "int64": "float64"}.get(dtype.name, "float32")
    raise MXNetError(
        f"{what} {number:.15g}, which does not fit in {dtype} ({low} to {high}). "
        f"Work in a wider dtype, x = x.astype('{wider}'){other_way}."
    )
