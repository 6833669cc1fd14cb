"""Ops on two arrays, or on an array and a number, with broadcasting.

Each input has its own rule, and the engine sums a gradient over any axes that were broadcast.
"""

import functools
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError, ShapeError
from ndkit.ops.copying import astype
from ndkit.ops.operands import one_by_one, require_array, same_device, same_kind, same_shape
from ndkit.tape import T, Tensor, result

_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def _with_number(data: T, number: Any) -> tuple[T, T]:
    """The array and the number, in one dtype: the array's, unless that is too coarse for it."""
    require_array(data)
    if not isinstance(number, _NUMBERS):
        require_array(number)
    dtype = data.array.dtype
    if dtype.kind == "f":
        return data, type(data)(dtype.type(number), data.context)
    if isinstance(number, float | np.floating):
        return _with_number(astype(data, "float32"), number)
    if dtype.kind == "b" and not isinstance(number, bool | np.bool_):
        return _with_number(astype(data, "int64"), number)
    return data, type(data)(np.int64(number).astype(dtype), data.context)


def _pair(lhs: Any, rhs: Any) -> tuple[Any, Any, Array, Array]:
    """Both operands as NDArrays that fit together, and then the plain arrays inside them."""
    if not isinstance(rhs, Tensor):
        lhs, rhs = _with_number(lhs, rhs)
    elif not isinstance(lhs, Tensor):
        rhs, lhs = _with_number(rhs, lhs)
    else:
        if lhs.context is not rhs.context or lhs.array.dtype != rhs.array.dtype:
            same_kind(lhs, rhs)
        if lhs.array.shape != rhs.array.shape:
            _check_broadcast(lhs.shape, rhs.shape)
    lhs.context.activate()
    return lhs, rhs, lhs.array, rhs.array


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


def _refuse_zeros(divisor: Array) -> None:
    if not divisor.all():
        raise MXNetError(
            "Integer division by zero (in uint8, 256 is 0 too). Remove the zeros, or convert with "
            "x.astype('float32') first."
        )


def add(lhs: T | float, rhs: T | float) -> T:
    """a + b. Both slopes are 1."""
    left, right, a, b = _pair(lhs, rhs)
    return result("add", a + b, (left, lambda g: g), (right, lambda g: g))


def subtract(lhs: T | float, rhs: T | float) -> T:
    """a - b. The slopes are 1 and -1."""
    left, right, a, b = _pair(lhs, rhs)
    return result("subtract", a - b, (left, lambda g: g), (right, lambda g: -g))


def multiply(lhs: T | float, rhs: T | float) -> T:
    """a * b, element by element. Each one's slope is the other's value."""
    left, right, a, b = _pair(lhs, rhs)
    return result("multiply", a * b, (left, lambda g: g * b), (right, lambda g: g * a))


def _is_whole(x: object) -> bool:
    return x.array.dtype.kind != "f" if isinstance(x, Tensor) else isinstance(x, int | np.integer)


def _as_floats(x: Any) -> Any:
    return astype(x, "float32") if isinstance(x, Tensor) and _is_whole(x) else x


def divide(lhs: T | float, rhs: T | float) -> T:
    """a / b. Integers give float32. The slopes are 1 / b and -a / b**2."""
    if isinstance(lhs, Tensor) and isinstance(rhs, Tensor):
        same_kind(lhs, rhs)
    # An integer array is converted before a number meets it, so that uint8 / 256 is not / 0.
    left, right, a, b = _pair(_as_floats(lhs), _as_floats(rhs))
    if _is_whole(lhs) and _is_whole(rhs):
        _refuse_zeros(b)
    y = a / b
    return result("divide", y, (left, lambda g: g / b), (right, lambda g: -g * y / b))


def floor_divide(lhs: T | float, rhs: T | float) -> T:
    """a // b: divide and round down."""
    left, right, a, b = _pair(lhs, rhs)
    if _is_whole(right):
        _refuse_zeros(b)
    return result("floor_divide", a // b, (left, None), (right, None))


def modulo(lhs: T | float, rhs: T | float) -> T:
    """a % b, which has the sign of b. A float modulo zero is 0."""
    left, right, a, b = _pair(lhs, rhs)
    if _is_whole(right):
        _refuse_zeros(b)
    safe = b + (b == 0)
    y = a % safe * (b != 0)
    return result("modulo", y, (left, lambda g: g), (right, lambda g: -g * (a // safe)))


def power(base: T | float, exp: T | float) -> T:
    """a ** b. The slopes are b * a**(b - 1) and log(a) * a**b."""
    left, right, a, b = _pair(base, exp)
    xp = left.xp
    # NumPy refuses an integer to a negative power, where MXNet drops the fraction.
    y = a.astype("float64") ** b if a.dtype.kind == "i" and (b < 0).any() else a**b
    return result(
        "power", y, (left, lambda g: g * b * a ** (b - 1)), (right, lambda g: g * y * xp.log(a))
    )


def maximum(lhs: T | float, rhs: T | float) -> T:
    """The larger of each pair. The gradient goes to it: to the first array, if they tie."""
    left, right, a, b = _pair(lhs, rhs) if isinstance(lhs, Tensor) else _pair(rhs, lhs)
    y = left.xp.maximum(a, b)
    return result("maximum", y, (left, lambda g: g * (a >= b)), (right, lambda g: g * (a < b)))


def minimum(lhs: T | float, rhs: T | float) -> T:
    """The smaller of each pair. The gradient goes to it: to the first array, if they tie."""
    left, right, a, b = _pair(lhs, rhs) if isinstance(lhs, Tensor) else _pair(rhs, lhs)
    y = left.xp.minimum(a, b)
    return result("minimum", y, (left, lambda g: g * (a <= b)), (right, lambda g: g * (a > b)))


def elemwise_add(lhs: T, rhs: T, *, out: T | None = None) -> T:
    """a + b for equal shapes: no broadcasting."""
    same_shape("elemwise_add", lhs, rhs)
    return add_n(lhs, rhs, out=out)


def add_n(*args: T, out: T | None = None) -> T:
    """The sum of several arrays of one shape."""
    one_by_one("add_n", args)
    same_shape("add_n", *args)
    y = functools.reduce(args[0].xp.add, [x.array for x in args])
    return result("add_n", y, *[(x, lambda g: g) for x in args], out=out)


def where(condition: T, x: T, y: T, *, out: T | None = None) -> T:
    """Take from x where the condition is not zero, else from y. A 1-D condition picks rows."""
    same_shape("where", x, y)
    same_device(x, condition)
    if condition.shape not in (x.shape, x.shape[:1]):
        raise ShapeError(
            f"where got a condition of shape {condition.shape} for arrays of shape {x.shape}. "
            f"Give it shape {x.shape} (use broadcast_to), or {x.shape[:1]} to pick rows."
        )
    xp, missing_axes = x.xp, len(x.shape) - len(condition.shape)
    chosen = (condition.array != 0).reshape(condition.shape + (1,) * missing_axes)
    return result(
        "where",
        xp.where(chosen, x.array, y.array),
        (x, lambda g: xp.where(chosen, g, 0)),
        (y, lambda g: xp.where(chosen, 0, g)),
        (condition, None),
        out=out,
    )


def compare(name: str, lhs: T | float, rhs: T | float) -> T:
    """1 where the NumPy comparison `name` holds and 0 elsewhere, marked as a mask."""
    left, right, a, b = _pair(lhs, rhs)
    mask: T = result(name, getattr(left.xp, name)(a, b), (left, None), (right, None))
    mask.is_mask = True
    return mask


def combine(name: str, lhs: T, rhs: T) -> T:
    """Join two masks with the NumPy function `name`, such as logical_and."""
    same_device(lhs, rhs)
    for x in (lhs, rhs):
        if not x.selects:
            raise MXNetError(
                "&, | and ~ work on the results of comparisons, but got a plain "
                f"{x.array.dtype} array. Put each comparison in brackets: (x > 0) & (x < 5)."
            )
    return compare(name, lhs, astype(rhs, lhs.array.dtype, copy=False))
