"""Ops on each element alone. A rule multiplies the incoming gradient `g` by the local slope."""

from ndkit.errors import MXNetError
from ndkit.ops.operands import unpack
from ndkit.tape import T, result


def negative(data: T, *, out: T | None = None) -> T:
    """-x. The slope is -1."""
    xp, x = unpack(data)
    return result("negative", xp.negative(x), (data, lambda g: -g), out=out)


def exp(data: T, *, out: T | None = None) -> T:
    """e to the power x. It is its own slope."""
    xp, x = unpack(data)
    y = xp.exp(x)
    return result("exp", y, (data, lambda g: g * y), out=out)


def log(data: T, *, out: T | None = None) -> T:
    """The natural logarithm. The slope is 1 / x."""
    xp, x = unpack(data)
    return result("log", xp.log(x), (data, lambda g: g / x), out=out)


def sqrt(data: T, *, out: T | None = None) -> T:
    """The square root. The slope is 1 / (2 * sqrt(x))."""
    xp, x = unpack(data)
    y = xp.sqrt(x)
    return result("sqrt", y, (data, lambda g: g / (2 * y)), out=out)


def square(data: T, *, out: T | None = None) -> T:
    """x * x. The slope is 2 * x."""
    _, x = unpack(data)
    return result("square", x * x, (data, lambda g: g * 2 * x), out=out)


def abs(data: T, *, out: T | None = None) -> T:
    """The distance from zero. The slope is the sign of x, and 0 at 0."""
    xp, x = unpack(data)
    return result("abs", xp.abs(x), (data, lambda g: g * xp.sign(x)), out=out)


def sin(data: T, *, out: T | None = None) -> T:
    """The sine of an angle in radians. The slope is cos(x)."""
    xp, x = unpack(data)
    return result("sin", xp.sin(x), (data, lambda g: g * xp.cos(x)), out=out)


def cos(data: T, *, out: T | None = None) -> T:
    """The cosine of an angle in radians. The slope is -sin(x)."""
    xp, x = unpack(data)
    return result("cos", xp.cos(x), (data, lambda g: -g * xp.sin(x)), out=out)


def tanh(data: T, *, out: T | None = None) -> T:
    """Squash each element into (-1, 1). The slope is 1 - tanh(x)**2."""
    xp, x = unpack(data)
    y = xp.tanh(x)
    return result("tanh", y, (data, lambda g: g * (1 - y * y)), out=out)


def sigmoid(data: T, *, out: T | None = None) -> T:
    """Squash each element into (0, 1): y = 1 / (1 + exp(-x)). The slope is y * (1 - y)."""
    xp, x = unpack(data)
    small = xp.exp(-xp.abs(x * 1.0))  # the formula is rearranged so that exp never overflows
    y = xp.where(x >= 0, 1 / (1 + small), small / (1 + small))
    return result("sigmoid", y, (data, lambda g: g * y * (1 - y)), out=out)


def relu(data: T, *, out: T | None = None) -> T:
    """Keep positive elements and zero the rest. The slope is 1 where x > 0, else 0."""
    xp, x = unpack(data)
    return result("relu", xp.maximum(x, 0), (data, lambda g: g * (x > 0)), out=out)


def clip(data: T, a_min: float, a_max: float, *, out: T | None = None) -> T:
    """Limit each element to a range. The slope is 1 inside it and on its ends, else 0."""
    xp, x = unpack(data)
    if a_min > a_max:
        raise MXNetError(f"clip got a_min={a_min} above a_max={a_max}. Swap them.")
    low, high = float(a_min), float(a_max)
    y = xp.clip(x, low, high)
    return result("clip", y, (data, lambda g: g * ((x >= low) & (x <= high))), out=out)


# The ops below are flat between their steps, so their slope is zero: their rule is None.


def sign(data: T, *, out: T | None = None) -> T:
    """-1, 0 or 1."""
    xp, x = unpack(data)
    return result("sign", xp.sign(x), (data, None), out=out)


def floor(data: T, *, out: T | None = None) -> T:
    """Round down."""
    xp, x = unpack(data)
    return result("floor", xp.floor(x), (data, None), out=out)


def ceil(data: T, *, out: T | None = None) -> T:
    """Round up."""
    xp, x = unpack(data)
    return result("ceil", xp.ceil(x), (data, None), out=out)


def round(data: T, *, out: T | None = None) -> T:
    """Round to the nearest whole number. Halves go away from zero, unlike NumPy's."""
    xp, x = unpack(data)
    whole = xp.trunc(x)
    y = xp.where(xp.abs(x - whole) >= 0.5, whole + xp.sign(x), whole)
    return result("round", y, (data, None), out=out)


def rint(data: T, *, out: T | None = None) -> T:
    """Round to the nearest whole number. Halves go down."""
    xp, x = unpack(data)
    below = xp.floor(x)
    return result("rint", below + (x - below > 0.5), (data, None), out=out)


def stop_gradient(data: T, *, out: T | None = None) -> T:
    """The same values, through which no gradient flows."""
    _, x = unpack(data)
    return result("stop_gradient", x, (data, None), out=out)


def zeros_like(data: T, *, out: T | None = None) -> T:
    """Zeros with the shape, dtype and device of `data`."""
    xp, x = unpack(data)
    return result("zeros_like", xp.zeros_like(x), (data, None), out=out)


def ones_like(data: T, *, out: T | None = None) -> T:
    """Ones with the shape, dtype and device of `data`."""
    xp, x = unpack(data)
    return result("ones_like", xp.ones_like(x), (data, None), out=out)
