"""Random arrays, drawn on their own device. `mx.random.seed` makes them repeatable."""

from typing import Any

from numpy.typing import DTypeLike

from ndkit import rng
from ndkit.arguments import Ints, as_dtype, as_ints
from ndkit.context import Context, resolve
from ndkit.errors import MXNetError
from ndkit.ndarray.core import NDArray
from ndkit.ndarray.creation import as_shape, deliver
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
    a: Any = shift
    b: Any = scale
    if isinstance(a, NDArray) or isinstance(b, NDArray):
        same_shape("A random function", a, b)
        each = as_ints(shape or (), "shape")
        shape, dtype, ctx = a.shape + each, dtype or a.dtype, a.context
        ctx.activate()
        a, b = (x.array.reshape(x.shape + (1,) * len(each)) for x in (a, b))
    shape, dtype, ctx = _plan(shape, dtype, ctx, out)
    precision = "float64" if dtype == as_dtype("float64") else "float32"
    standard = getattr(rng.generator_for(ctx), draw)(shape, dtype=precision)
    return deliver((standard * b + a).astype(dtype, copy=False), ctx, out)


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
    return deliver(rng.generator_for(ctx).integers(low, high, shape).astype(dtype), ctx, out)


def shuffle(data: NDArray, *, out: NDArray | None = None) -> NDArray:
    """A copy with the first axis in a random order."""
    _, x = unpack(data)
    return deliver(x[rng.generator_for(data.context).random(len(x)).argsort()], data.context, out)


def multinomial(
    data: NDArray, shape: Ints = (), *, out: NDArray | None = None, dtype: DTypeLike = "int32"
) -> NDArray:
    """Draw positions along the last axis of `data`, which holds their probabilities."""
    xp, x = unpack(data)
    each = as_ints(shape, "shape")
    limits = xp.cumsum(x, axis=-1).reshape((*x.shape[:-1], *(1 for _ in each), -1))
    draws = rng.generator_for(data.context).random((*x.shape[:-1], *each, 1))
    positions = (draws >= limits[..., :-1]).sum(axis=-1, keepdims=True).astype(as_dtype(dtype))
    return deliver(positions.reshape(x.shape[:-1] + each or 1), data.context, out)
