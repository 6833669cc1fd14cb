"""Ops that put elements in order. Equal elements keep the order that they had."""

from numpy.typing import DTypeLike

from ndkit.arguments import Array, as_axis, as_dtype, one_of
from ndkit.errors import ShapeError
from ndkit.ops.indexing import along, each_line, gather
from ndkit.ops.operands import unpack
from ndkit.ops.shapes import reshape
from ndkit.tape import T, result


def _order(data: T, axis: int | None, is_ascend: bool) -> tuple[T, int, Array]:
    """The array (flattened if there is no axis), the axis, and the positions that sort it."""
    if axis is None:
        data, axis = reshape(data, -1), 0
    xp, x = unpack(data)
    at = as_axis(axis, x.shape)
    if not is_ascend:
        x = -x if x.dtype.kind == "f" else ~x  # ~ reverses integers' order, unsigned ones too
    return data, at, xp.argsort(x, axis=at, kind="stable")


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
    data, _, order = _order(data, axis, is_ascend)
    return result("argsort", order, (data, None), dtype=as_dtype(dtype), out=out)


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
        return result("topk", chosen.reshape(data.shape), (data, None), out=out)
    if ret_typ == "value":
        return gather("topk", lines, key, out)
    indices = result("topk", best, (lines, None), dtype=as_dtype(dtype), out=out)
    return [gather("topk", lines, key), indices] if ret_typ == "both" else indices
