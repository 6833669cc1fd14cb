"""Random arrays, drawn on their own device. `mx.random.seed` makes them repeatable."""

from typing import Any

from numpy.typing import DTypeLike

from ndkit import rng
from ndkit.arguments import Ints, as_dtype, as_ints
from ndkit.context import Context, resolve
from ndkit.errors import MXNetError
from ndkit.ndarray.core import NDArray
from ndkit.ndarray.creation import as_shape, converted, deliver
from ndkit.ops.indexing import gather
from ndkit.ops.operands import same_shape, unpack

__all__ = ["multinomial", "normal", "randint", "randn", "shuffle", "uniform"]


def _plan(
    shape: Ints | None, dtype: DTypeLike | None, ctx: Context | None, out: NDArray | None
) -> tuple[tuple[int, ...], Any, Context]:
    """The shape, dtype and device to draw: those of `out` if there is one."""
    if out is not None:
        return out.shape, out.dtype, out.context
    return as_shape(shape or 1), as_dtype(dtype), resolve(ctx)


def _stretch(
    draw: str,
    shift: NDArray | float,
    scale: NDArray | float,
    shape: Ints | None,
    dtype: DTypeLike | None,
    ctx: Context | None,
    out: NDArray | None,
) -> NDArray:
    """shift + scale * a standard draw. Arrays give one distribution for each of their elements."""
    if isinstance(shift, NDArray) or isinstance(scale, NDArray):
        a: Any = shift
        b: Any = scale
        same_shape("A random function", a, b)
        each = as_ints(shape or (), "shape")
        standard = _stretch(draw, 0, 1, a.shape + each, dtype or a.dtype, a.context, None)
        a, b = (x.astype(standard.dtype).reshape(x.shape + (1,) * len(each)) for x in (a, b))
        return standard * b + a if out is None else (standard * b + a).copyto(out)
    shape, dtype, ctx = _plan(shape, dtype, ctx, out)
    precision = "float64" if dtype == as_dtype("float64") else "float32"
    values = getattr(rng.generator_for(ctx), draw)(shape, dtype=precision) * scale + shift
    return deliver(values if values.dtype == dtype else converted(values, dtype), ctx, out)


def normal(
    loc: NDArray | float = 0,
    scale: NDArray | float = 1,
    shape: Ints | None = None,
    dtype: DTypeLike | None = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Draw from the bell curve with mean `loc` and standard deviation `scale`."""
    if isinstance(loc, tuple | list):
        raise MXNetError(f"The first argument is `loc`. For a shape, write shape={loc}.")
    return _stretch("standard_normal", loc, scale, shape, dtype, ctx, out)


def uniform(
    low: NDArray | float = 0,
    high: NDArray | float = 1,
    shape: Ints | None = None,
    dtype: DTypeLike | None = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Draw evenly between `low` and `high`."""
    if isinstance(low, tuple | list):
        raise MXNetError(f"The first argument is `low`. For a shape, write shape={low}.")
    return _stretch("random", low, high - low, shape, dtype, ctx, out)


def randn(*shape: int, **options: Any) -> NDArray:
    """`normal`, with the shape written out: randn(2, 3)."""
    return normal(shape=shape, **options)


def randint(
    low: int,
    high: int,
    shape: Ints | None = None,
    dtype: DTypeLike | None = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """Draw whole numbers from `low` to `high` - 1, as int32."""
    if low >= high:
        raise MXNetError(f"randint leaves out `high`, so {high} must be above low={low}.")
    shape, dtype, ctx = _plan(shape, dtype or "int32", ctx, out)
    return deliver(converted(rng.generator_for(ctx).integers(low, high, shape), dtype), ctx, out)


def shuffle(data: NDArray, *, out: NDArray | None = None) -> NDArray:
    """A copy with the first axis in a random order."""
    _, x = unpack(data)
    return gather("shuffle", data, (rng.generator_for(data.context).random(len(x)).argsort(),), out)


def multinomial(
    data: NDArray, shape: Ints = (), *, out: NDArray | None = None, dtype: DTypeLike = "int32"
) -> NDArray:
    """Draw positions along the last axis of `data`, which holds their probabilities."""
    xp, x = unpack(data)
    if not ((x >= 0).all() and (abs(x.sum(axis=-1, dtype="float64") - 1) < 0.02).all()):
        raise MXNetError(
            "multinomial needs probabilities: none negative, and adding up to 1 along the last "
            "axis. For weights, divide by x.sum(axis=-1, keepdims=True); for scores, use softmax."
        )
    each = as_ints(shape, "shape")
    limits = xp.cumsum(x, axis=-1).reshape((*x.shape[:-1], *(1 for _ in each), -1))
    draws = rng.generator_for(data.context).random((*x.shape[:-1], *each, 1))
    positions = converted((draws >= limits[..., :-1]).sum(axis=-1, keepdims=True), dtype)
    return deliver(positions.reshape(x.shape[:-1] + each or 1), data.context, out)
