"""Ops that put elements in order. Equal elements keep the order that they had."""

import numpy as np
from numpy.typing import DTypeLike

from ndkit import masks
from ndkit.arguments import Array, as_axis, as_dtype, one_of
from ndkit.errors import ShapeError
from ndkit.ops.indexing import along, each_line, gather
from ndkit.ops.operands import unpack
from ndkit.ops.shapes import reshape
from ndkit.tape import T, overwrite, result


def _order(data: T, axis: int | None, is_ascend: bool) -> tuple[T, int, Array]:
    """The array (flattened if there is no axis), the axis, and the positions that sort it."""
    if axis is None:
        data, axis = reshape(data, -1), 0
    xp, x = unpack(data)
    at = as_axis(axis, x.shape)
    if not is_ascend:
        x = -x if x.dtype.kind == "f" else ~x  # ~ reverses integers' order, unsigned ones too
    return data, at, xp.argsort(x, axis=at, kind="stable")


def as_positions(
    name: str, positions: Array, data: T, length: int, dtype: DTypeLike, out: T | None
) -> T:
    """Finish an op that finds positions along an axis. Past 2**24, float32 becomes float64."""
    wanted = as_dtype(dtype)
    if wanted.kind == "f" and length - 1 > 2 ** (np.finfo(wanted).nmant + 1):
        wanted = np.dtype("float64")
    found = result(name, positions, (data, None), dtype=wanted)
    found.mask_kind = masks.PLAIN
    return found if out is None else overwrite(out, found)


def sort(data: T, axis: int | None = -1, is_ascend: bool = True, *, out: T | None = None) -> T:
    """The elements in order along `axis`."""
    data, at, order = _order(data, axis, is_ascend)
    return gather("sort", data, each_line(data, order, at), out)


def argsort(
    data: T,
    axis: int | None = -1,
    is_ascend: bool = True,
    dtype: DTypeLike = "float32",
    *,
    out: T | None = None,
) -> T:
    """The positions that would sort the array along `axis`."""
    data, at, order = _order(data, axis, is_ascend)
    return as_positions("argsort", order, data, data.shape[at], dtype, out)


def topk(
    data: T,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: str = "indices",
    is_ascend: bool = False,
    dtype: DTypeLike = "float32",
    *,
    out: T | None = None,
) -> T | list[T]:
    """The k largest along `axis`: their 'indices', their 'value's, 'both' (a list) or a 'mask'."""
    one_of("ret_typ", ret_typ, ("indices", "value", "both", "mask"))
    if ret_typ == "both" and out is not None:
        raise ShapeError("ret_typ='both' gives two arrays, which one out= cannot hold. Drop out=.")
    lines, at, order = _order(data, axis, is_ascend)
    if k > order.shape[at]:
        raise ShapeError(
            f"topk got k={k}, but axis {axis} of {data.shape} has only {order.shape[at]} elements."
        )
    best = order[along(at, slice(k if k > 0 else None))]
    key = each_line(lines, best, at)
    if ret_typ == "mask":
        chosen = data.xp.zeros(lines.shape, bool)
        chosen[key] = True
        mask = result("topk", chosen.reshape(data.shape), (data, None), out=out)
        mask.mask_kind = masks.MASK
        return mask
    if ret_typ == "value":
        return gather("topk", lines, key, out)
    indices = as_positions("topk", best, lines, lines.shape[at], dtype, out)
    return [gather("topk", lines, key), indices] if ret_typ == "both" else indices
