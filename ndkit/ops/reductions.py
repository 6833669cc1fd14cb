"""Ops that reduce axes to one number each. The gradient is spread back over those axes."""

from collections.abc import Callable
from math import prod as product
from typing import TypeAlias

from ndkit.arguments import Array, Ints, as_axes, as_axis, one_of
from ndkit.dtypes import exactly
from ndkit.errors import ShapeError
from ndkit.ops.operands import unpack, unpack_real
from ndkit.ops.ordering import as_positions
from ndkit.tape import T, Tensor, result

Axes: TypeAlias = Ints | None


def _axes(data: Tensor, axis: Axes, exclude: bool = False) -> tuple[int, ...]:
    """The axes to reduce: those named, all the others with `exclude`, or all if none is named."""
    named = () if axis is None else as_axes(axis, data.shape)
    return tuple(i for i in range(len(data.shape)) if not named or (i in named) != exclude)


def _finish(
    name: str,
    data: T,
    y: Array,
    slope: Callable[[], Array | float],
    axes: tuple[int, ...],
    keepdims: bool,
    out: T | None,
) -> T:
    """Record a reduction. `y` still has the reduced axes; `slope()` is dy/dx for each element."""

    def rule(g: Array) -> Array:
        return data.xp.broadcast_to(g.reshape(y.shape) * slope(), data.shape)

    shape = y.shape if keepdims else [n for i, n in enumerate(y.shape) if i not in axes]
    return result(name, y.reshape(shape), (data, rule), dtype=y.dtype, out=out)


def _total(x: Array, axes: tuple[int, ...]) -> Array:
    """The sum, in a dtype wide enough: a float32 total drifts by 3% over a photo's pixels."""
    if x.dtype.kind == "f":
        return x.sum(axis=axes, keepdims=True, dtype="float64").astype(x.dtype)
    if x.itemsize == 1:
        return x.sum(axis=axes, keepdims=True, dtype="int64")
    return exactly("sum", lambda x: x.sum(axis=axes, keepdims=True, dtype=x.dtype), x)


def _shares(ties: Array, axes: tuple[int, ...], like: Array) -> Array:
    counts = ties.sum(axis=axes, keepdims=True)
    return ties * (1 / counts.clip(1, None)).astype(like.dtype)


def _not_empty(op: str, data: Tensor) -> None:
    if not data.array.size:
        raise ShapeError(f"{op} of an empty array (shape {data.shape}). Check x.size first.")


def sum(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """Add up along `axis`, or everything. 8-bit arrays give int64. Every slope is 1."""
    _, x = unpack(data)
    axes = _axes(data, axis, exclude)
    return _finish("sum", data, _total(x, axes), lambda: 1, axes, keepdims, out)


def nansum(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """`sum`, counting NaN as zero."""
    xp, x = unpack(data)
    axes, known = _axes(data, axis, exclude), ~xp.isnan(x)
    y = _total(xp.where(known, x, x.dtype.type(0)), axes)
    return _finish("nansum", data, y, lambda: known, axes, keepdims, out)


def mean(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """The average along `axis`, or of everything. Integers give float32. Every slope is 1 / n."""
    _, x = unpack(data)
    axes = _axes(data, axis, exclude)
    dtype = x.dtype if x.dtype.kind == "f" else "float32"
    y = x.mean(axis=axes, keepdims=True, dtype="float64").astype(dtype)
    n = product(x.shape[i] for i in axes)
    return _finish("mean", data, y, lambda: 1 / (n or 1), axes, keepdims, out)


def max(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """The largest element. Its slope of 1 is shared among the elements that equal it."""
    _, x = unpack(data)
    _not_empty("max", data)
    axes = _axes(data, axis, exclude)
    y = x.max(axis=axes, keepdims=True)
    return _finish("max", data, y, lambda: _shares(x == y, axes, x), axes, keepdims, out)


def min(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """The smallest element. Its slope of 1 is shared among the elements that equal it."""
    _, x = unpack(data)
    _not_empty("min", data)
    axes = _axes(data, axis, exclude)
    y = x.min(axis=axes, keepdims=True)
    return _finish("min", data, y, lambda: _shares(x == y, axes, x), axes, keepdims, out)


def prod(
    data: T,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    *,
    out: T | None = None,
) -> T:
    """Multiply the elements together. Each one's slope is the product of the others, y / x."""
    _, x = unpack(data)
    axes = _axes(data, axis, exclude)
    y = exactly("prod", lambda x: x.prod(axis=axes, keepdims=True, dtype=x.dtype), x)

    def others() -> Array:  # y / x, without dividing by a zero
        zero = x == 0
        no_other_zero = zero.sum(axis=axes, keepdims=True) == zero
        wide = (x + zero).astype("float64")  # y may be too small or large, where y / x is not
        return wide.prod(axis=axes, keepdims=True) / wide * no_other_zero

    return _finish("prod", data, y, others, axes, keepdims, out)


def norm(
    data: T, ord: int = 2, axis: Axes = None, *, keepdims: bool = False, out: T | None = None
) -> T:
    """The length, sqrt(sum(x**2)), whose slope is x / length. With ord=1, sum(abs(x))."""
    xp, x = unpack_real(data)
    one_of("ord", ord, (1, 2))
    axes = _axes(data, axis)
    wide = x.astype("float64")  # squares overflow long before the length does
    y = ((xp.abs(wide) ** ord).sum(axis=axes, keepdims=True) ** (1 / ord)).astype(x.dtype)
    slope = (lambda: x / (y + (y == 0))) if ord == 2 else lambda: xp.sign(x)
    return _finish("norm", data, y, slope, axes, keepdims, out)


def _position(name: str, data: T, axis: int | None, keepdims: bool, out: T | None) -> T:
    xp, x = unpack(data)
    _not_empty(name, data)
    axis = None if axis is None else as_axis(axis, x.shape)
    y = getattr(xp, name)(x, axis=axis, keepdims=keepdims)
    return as_positions(name, y, data, x.size if axis is None else x.shape[axis], "float32", out)


def argmax(data: T, axis: int | None = None, keepdims: bool = False, *, out: T | None = None) -> T:
    """The position of the largest element, as float32. The first wins a tie."""
    return _position("argmax", data, axis, keepdims, out)


def argmin(data: T, axis: int | None = None, keepdims: bool = False, *, out: T | None = None) -> T:
    """The position of the smallest element, as float32. The first wins a tie."""
    return _position("argmin", data, axis, keepdims, out)
