"""Making the two sides of `a + b` and its kin fit together, when one may be a plain number."""

import operator
from typing import Any

import numpy as np

from ndkit import dtypes
from ndkit.arguments import Array
from ndkit.context import CPU
from ndkit.errors import ShapeError
from ndkit.ops.copying import astype
from ndkit.ops.operands import require_array, same_kind
from ndkit.tape import T, Tensor

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def pair(lhs: Any, rhs: Any, symbol: str = "") -> tuple[Any, Any, Array, Array]:
    """Both operands as NDArrays that fit together, and then the plain arrays inside them.

    With the `symbol` of an operator, integers are refused if its result would not fit their dtype.
    """
    if not isinstance(rhs, Tensor):
        lhs, rhs = _with_number(lhs, rhs)
    elif not isinstance(lhs, Tensor):
        rhs, lhs = _with_number(rhs, lhs)
    else:
        if lhs.context is not rhs.context or lhs.array.dtype is not rhs.array.dtype:
            same_kind(lhs, rhs)
        if lhs.array.shape != rhs.array.shape:
            _check_broadcast(lhs.shape, rhs.shape)
    if lhs.context is not CPU:
        lhs.context.activate()
    a, b = lhs.array, rhs.array
    if symbol and a.dtype.kind != "f":
        dtypes.exactly(f"a {symbol} b", _OPERATORS[symbol], a, b)
        if a.dtype == bool:  # NumPy would not subtract these
            a, b = a.astype("int8"), b.astype("int8")
    return lhs, rhs, a, b


def _with_number(data: T, number: Any) -> tuple[T, T]:
    """The array and the number, in one dtype: the array's, unless that cannot hold the number."""
    if not (isinstance(data, Tensor) and isinstance(number, _NUMBERS)):
        require_array(data)
        require_array(number)
    dtype = data.array.dtype
    if dtype.kind != "f" or not -dtypes.LARGEST_HALF <= number <= dtypes.LARGEST_HALF:
        dtype = dtypes.holding(number, dtype)
        data = astype(data, dtype, copy=False)
    return data, type(data)(dtype.type(number), data.context)


def _check_broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> None:
    for m, n in zip(reversed(a), reversed(b), strict=False):
        if m != n and 1 not in (m, n):
            short, long = sorted((a, b), key=len)
            fix = "Reshape or transpose one of them."
            for start in range(len(long) - len(short)):
                if long[start : start + len(short)] == short:
                    padded = short + (1,) * (len(long) - len(short) - start)
                    fix = f"To match from axis {start}, use .reshape({padded}) on the smaller."
            raise ShapeError(
                f"Shapes {a} and {b} cannot be broadcast together. Lined up from the right, each "
                f"pair of lengths must be equal or include a 1, but {m} meets {n}. {fix}"
            )
