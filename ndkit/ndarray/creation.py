"""Making new arrays. They are float32, on the current context, unless told otherwise."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ndkit import tape
from ndkit.arguments import Array, Ints, as_dtype, as_ints
from ndkit.context import CPU, Context, move, resolve
from ndkit.dtypes import check_fits
from ndkit.errors import MXNetError, NotAnArrayError, ShapeError
from ndkit.ndarray.core import NDArray
from ndkit.ops.operands import refuse_recorded


def as_shape(shape: Ints) -> tuple[int, ...]:
    """The shape of a new array."""
    lengths = as_ints(shape, "shape")
    if not lengths or min(lengths) < 1:
        raise ShapeError(
            f"Cannot make an array of shape {shape}. Give one or more lengths of at least 1, as "
            "in (2, 3); a single number has shape (1,)."
        )
    return lengths


def deliver(values: Array, ctx: Context, out: NDArray | None) -> NDArray:
    """Wrap values that were made on `ctx`, or store them in `out`."""
    made = NDArray(values, ctx)
    return made if out is None else tape.overwrite(out, made)


def converted(values: Array, dtype: DTypeLike | None) -> Array:
    """A row-major copy in `dtype`, if the values fit it."""
    check_fits(values, wanted := as_dtype(dtype))
    return values.astype(wanted, order="C")


def array(source_array: Any, ctx: Context | None = None, dtype: DTypeLike | None = None) -> NDArray:
    """A copy of a list, a NumPy array or an NDArray. Only an NDArray keeps its own dtype.

    >>> array([[1, 2], [3, 4]]).dtype
    <class 'numpy.float32'>
    """
    ctx = resolve(ctx)
    if isinstance(source_array, NDArray):
        return source_array.astype(dtype or source_array.dtype, copy=False).copyto(ctx)
    if tape.recording.get():
        refuse_recorded(
            "nd.array", source_array, "Use nd.stack(*arrays) or nd.concat(*arrays, dim=0)."
        )
    try:
        values = tape.to_numpy(source_array)
    except ValueError:
        raise ShapeError(
            "nd.array needs rows of equal length. Pad short rows, or give pictures one size."
        ) from None
    if values.dtype.kind not in "biuf":
        raise NotAnArrayError(
            f"nd.array needs numbers, but this {type(source_array).__name__} holds something else. "
            "Give a list of numbers or a NumPy array; for a picture file, use image.imread(path)."
        )
    if dtype is None and hasattr(source_array, "asnumpy"):
        dtype = values.dtype
    values = converted(values, dtype)
    return NDArray(values if ctx.device_type != "gpu" else move(values, CPU, ctx), ctx)


def full(
    shape: Ints,
    val: float,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    out: NDArray | None = None,
) -> NDArray:
    """An array with `val` everywhere."""
    ctx = resolve(ctx)
    refuse_recorded("nd.full", val, "Use x.broadcast_to(shape).")
    number = converted(np.asarray(val), dtype)
    return deliver(ctx.xp.full(as_shape(shape), number.item(), number.dtype), ctx, out)


def zeros(
    shape: Ints,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    *,
    out: NDArray | None = None,
) -> NDArray:
    """An array of zeros."""
    return full(shape, 0, ctx, dtype, out)


def ones(
    shape: Ints,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    *,
    out: NDArray | None = None,
) -> NDArray:
    """An array of ones."""
    return full(shape, 1, ctx, dtype, out)


def empty(shape: Ints, ctx: Context | None = None, dtype: DTypeLike | None = None) -> NDArray:
    """An array to be filled in later. Do not rely on what it holds."""
    ctx = resolve(ctx)
    return NDArray(ctx.xp.empty(as_shape(shape), as_dtype(dtype)), ctx)


def eye(
    N: int,
    M: int = 0,
    k: int = 0,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
    *,
    out: NDArray | None = None,
) -> NDArray:
    """N rows and M (or N) columns, with ones on the diagonal, shifted k to the right."""
    ctx = resolve(ctx)
    return deliver(ctx.xp.eye(*as_shape((N, M or N)), k, as_dtype(dtype)), ctx, out)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    repeat: int = 1,
    infer_range: None = None,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """Evenly spaced numbers, as from Python's range: `stop` is left out."""
    ctx = resolve(ctx)
    if step == 0:
        raise MXNetError("arange's step cannot be 0. Use nd.full for a repeated value.")
    start, stop = (0, start) if stop is None else (start, stop)
    values = converted(ctx.xp.arange(start, stop, step, dtype="float64"), dtype)
    return NDArray(values.repeat(repeat), ctx)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray:
    """`num` evenly spaced numbers from `start` to `stop`."""
    ctx = resolve(ctx)
    return NDArray(converted(ctx.xp.linspace(start, stop, num, endpoint), dtype), ctx)
