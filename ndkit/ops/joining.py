"""Ops that join arrays, cut them apart or give them a border."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ndkit.arguments import as_axis, as_ints, one_of
from ndkit.dtypes import check_fits
from ndkit.errors import ShapeError
from ndkit.ops.indexing import along, gather
from ndkit.ops.operands import one_by_one, refuse_recorded, same_kind, same_shape, unpack
from ndkit.tape import Rule, T, result


def _part(key: Any) -> Rule:
    """The rule of an input that became the part `key` of the output."""
    return lambda g: g[key]


def concat(*data: T, dim: int = 1, axis: None = None, out: T | None = None) -> T:
    """Join arrays along an axis that they already have: `dim`, which is 1 by default."""
    one_by_one("concat", data)
    if axis is not None:
        raise ShapeError(f"concat calls its axis dim: write nd.concat(a, b, dim={axis}).")
    same_kind(*data)
    shape = data[0].shape
    at = as_axis(dim, shape)
    for x in data:
        if len(x.shape) != len(shape) or (*x.shape[:at], shape[at], *x.shape[at + 1 :]) != shape:
            raise ShapeError(
                f"concat along dim={dim} needs every other axis to match, but got {shape} and "
                f"{x.shape}. Choose the dim in which they differ, or make them one size."
            )
    ends = [0, *accumulate(x.shape[at] for x in data)]
    inputs = [(x, _part(along(at, slice(ends[i], ends[i + 1])))) for i, x in enumerate(data)]
    return result("concat", data[0].xp.concatenate([x.array for x in data], at), *inputs, out=out)


def concatenate(arrays: Sequence[T], axis: int = 0) -> T:
    """`concat` for a list, along axis 0 by default."""
    return concat(*arrays, dim=axis)


def stack(*data: T, axis: int = 0, out: T | None = None) -> T:
    """Join arrays of one shape along a new axis. This is how pictures become a batch."""
    one_by_one("stack", data)
    same_shape("stack", *data)
    at = as_axis(axis, data[0].shape, extra=1)
    inputs = [(x, _part(along(at, i))) for i, x in enumerate(data)]
    return result("stack", data[0].xp.stack([x.array for x in data], at), *inputs, out=out)


def split(data: T, num_outputs: int, axis: int = 1, squeeze_axis: bool = False) -> T | list[T]:
    """Cut into a list of equal pieces along `axis`. A single piece comes without a list."""
    _, x = unpack(data)
    at = as_axis(axis, x.shape)
    length = x.shape[at]
    if num_outputs < 1 or length % num_outputs or (squeeze_axis and num_outputs != length):
        raise ShapeError(
            f"Cannot split axis {axis} of {x.shape} into {num_outputs} pieces. num_outputs must "
            f"{'equal' if squeeze_axis else 'divide'} its length, {length}."
        )
    step = length // num_outputs
    parts = [i if squeeze_axis else slice(i * step, (i + 1) * step) for i in range(num_outputs)]
    pieces = [gather("split", data, along(at, part)) for part in parts]
    return pieces if num_outputs > 1 else pieces[0]


def slice_axis(data: T, axis: int, begin: int, end: int | None, *, out: T | None = None) -> T:
    """A copy of positions begin to end - 1 along one axis."""
    _, x = unpack(data)
    return gather("slice_axis", data, along(as_axis(axis, x.shape), slice(begin, end)), out)


def pad(
    data: T,
    mode: str,
    pad_width: Sequence[int],
    constant_value: float = 0,
    *,
    out: T | None = None,
) -> T:
    """Add a border to a batch of pictures: a 'constant', the 'edge' pixel, or a 'reflect'ion.

    `pad_width` has two numbers for each axis, before and after. For NCHW that is
    (0, 0, 0, 0, top, bottom, left, right).
    """
    xp, x = unpack(data)
    one_of("mode", mode, ("constant", "edge", "reflect"))
    flat = as_ints(pad_width, "pad_width")
    if x.ndim not in (4, 5) or len(flat) != 2 * x.ndim or any(flat[:4]) or min(flat) < 0:
        raise ShapeError(
            f"pad got shape {x.shape} and pad_width={flat}. It wants (batch, channel, height, "
            "width) and pad_width=(0, 0, 0, 0, top, bottom, left, right), none negative. For one "
            "grey picture, use x.reshape((1, 1, height, width)) first."
        )
    widths = list(zip(flat[::2], flat[1::2], strict=True))
    if mode == "constant":
        refuse_recorded("constant_value", constant_value, "Join the border on with nd.concat.")
        check_fits(np.asarray(constant_value), x.dtype)
        middle = tuple(slice(w[0], w[0] + n) for w, n in zip(widths, x.shape, strict=True))
        y = xp.pad(x, widths, constant_values=constant_value)
        return result("pad", y, (data, _part(middle)), out=out)
    # The border repeats pixels, so pad the row and column numbers and look the pixels up.
    how: Any = mode
    numbers = [np.pad(np.arange(n), w, how) for w, n in zip(widths[2:], x.shape[2:], strict=True)]
    return gather("pad", data, (..., *map(xp.asarray, np.ix_(*numbers))), out)
