"""Ops that rearrange one array. Each rule puts the gradient back in the old arrangement."""

from math import prod

import numpy as np

from ndkit import tape
from ndkit.arguments import Array, Ints, as_axes, as_axis, as_ints
from ndkit.errors import ShapeError
from ndkit.ops.operands import unpack
from ndkit.tape import Rule, T, result


def settled(data: tape.Tensor) -> Array:
    """The array inside `data`, in row-major order, ready to have views taken of it.

    Convolution and pooling leave their results in the memory order that suits the next layer.
    Such an array has no views yet, so its memory can be swapped without anyone noticing.
    """
    xp, x = unpack(data)
    if not x.flags.c_contiguous:
        data.array = xp.ascontiguousarray(x)
    return data.array


def view(name: str, data: T, value: Array, rule: Rule) -> T:
    """Like `result`, but `value` keeps sharing memory with `data`."""
    output = type(data)(value, data.context)
    output.writes, output.mask_kind = data.writes, data.mask_kind
    output.viewed_at = data.writes[0]
    if tape.recording.get():
        tape.record(name, output, [(data, rule)])
    return output


def _decode(old: tuple[int, ...], codes: tuple[int, ...]) -> list[int]:
    """Replace MXNet's codes 0, -2, -3 and -4 with the lengths that they stand for."""
    new: list[int] = []
    lengths, pending = list(old), list(codes)
    while pending:
        code = pending.pop(0)
        if code == 0:
            new.append(lengths.pop(0))
        elif code == -2:
            new, lengths = new + lengths, []
        elif code == -3:
            new.append(lengths.pop(0) * lengths.pop(0))
        elif code == -4:
            whole, a, b = lengths.pop(0), pending.pop(0), pending.pop(0)
            new += [whole // b if a == -1 else a, whole // a if b == -1 else b]
        else:
            new.append(code)
            lengths = lengths[1:]
    return new


def _new_shape(old: tuple[int, ...], shape: Ints, reverse: bool) -> tuple[int, ...]:
    codes, step = as_ints(shape, "shape"), -1 if reverse else 1
    try:
        new = _decode(old[::step], codes[::step])[::step]
    except (IndexError, ZeroDivisionError):
        raise ShapeError(
            f"The codes in {codes} ask for more axes than shape {old} has. Write the lengths out."
        ) from None
    size, known = prod(old), prod(n for n in new if n != -1)
    if new.count(-1) == 1 and known:
        new[new.index(-1)] = size // known
    if not new or prod(new) != size or min(new) < 0:
        raise ShapeError(
            f"Cannot reshape {old}, which has {size} elements, into {codes}. The new lengths must "
            f"multiply to {size}; one of them may be -1, to have it worked out."
        )
    return tuple(new)


def reshape_view(data: T, *lengths: Ints, shape: Ints = (), reverse: bool = False) -> T:
    """The same memory in a new shape: x.reshape(3, 4) or x.reshape((3, 4)). See nd.reshape."""
    x = settled(data)
    given = tuple(n for part in (*lengths, shape) for n in as_ints(part, "shape"))
    y = x.reshape(_new_shape(x.shape, given, reverse))
    return view("reshape", data, y, lambda g: g.reshape(x.shape))


def _reshaped(name: str, data: T, shape: tuple[int, ...], out: T | None) -> T:
    _, x = unpack(data)
    return result(name, x.reshape(shape), (data, lambda g: g.reshape(x.shape)), out=out)


def reshape(data: T, shape: Ints, reverse: bool = False, *, out: T | None = None) -> T:
    """A copy in a new shape. The method x.reshape gives a view instead.

    In `shape`, -1 is worked out, 0 keeps an axis, -2 keeps the rest, -3 merges two, and -4 splits
    one into the next two lengths. `reverse` matches these codes from the right.
    """
    _, x = unpack(data)
    return _reshaped("reshape", data, _new_shape(x.shape, shape, reverse), out)


def flatten(data: T, *, out: T | None = None) -> T:
    """Keep the first axis and merge the rest: (2, 3, 4) becomes (2, 12)."""
    _, x = unpack(data)
    return _reshaped("flatten", data, (*x.shape[:1], prod(x.shape[1:])), out)


def expand_dims(data: T, axis: int, *, out: T | None = None) -> T:
    """Add an axis of length 1."""
    _, x = unpack(data)
    at = as_axis(axis, x.shape, extra=1)
    return _reshaped("expand_dims", data, (*x.shape[:at], 1, *x.shape[at:]), out)


def squeeze(data: T, axis: Ints | None = None, *, out: T | None = None) -> T:
    """Remove axes of length 1: those named, or all."""
    _, x = unpack(data)
    ones = [i for i, n in enumerate(x.shape) if n == 1]
    axes = ones if axis is None else as_axes(axis, x.shape)
    if not set(axes) <= set(ones):
        raise ShapeError(
            f"squeeze removes axes of length 1, but axis {axis} of {x.shape} is longer. "
            "To take one position along it, index: x[0]."
        )
    return _reshaped("squeeze", data, tuple(n for i, n in enumerate(x.shape) if i not in axes), out)


def transpose(data: T, axes: Ints | None = None, *more: int, out: T | None = None) -> T:
    """Reorder the axes: new axis i is old axis axes[i]. With no `axes`, reverse them."""
    _, x = unpack(data)
    if more:
        raise ShapeError(f"transpose takes the axes as one tuple: x.transpose({(axes, *more)}).")
    order = as_axes(() if axes is None else axes, x.shape) or tuple(reversed(range(x.ndim)))
    if len(order) != x.ndim:
        raise ShapeError(
            f"transpose got {len(order)} axes, {order}, for an array of shape {x.shape}. "
            f"Name each of 0 to {x.ndim - 1} once."
        )
    back = np.argsort(order).tolist()
    return result("transpose", x.transpose(order), (data, lambda g: g.transpose(back)), out=out)


def swapaxes(data: T, dim1: int = 0, dim2: int = 0, *, out: T | None = None) -> T:
    """Exchange two axes."""
    _, x = unpack(data)
    a, b = as_axis(dim1, x.shape), as_axis(dim2, x.shape)
    return result("swapaxes", x.swapaxes(a, b), (data, lambda g: g.swapaxes(a, b)), out=out)


def flip(data: T, axis: Ints, *, out: T | None = None) -> T:
    """Reverse the order along one or more axes."""
    xp, x = unpack(data)
    axes = as_axes(axis, x.shape)
    return result("flip", xp.flip(x, axes), (data, lambda g: xp.flip(g, axes)), out=out)


def broadcast_to(data: T, shape: Ints, *, out: T | None = None) -> T:
    """Repeat axes of length 1, and add axes in front, to reach `shape`. A 0 keeps an axis."""
    xp, x = unpack(data)
    asked = as_ints(shape, "shape")
    old = (1,) * (len(asked) - x.ndim) + x.shape
    if len(old) > len(asked) or any(
        n < 0 or (m != 1 and n not in (0, m)) for m, n in zip(old, asked, strict=True)
    ):
        raise ShapeError(
            f"Cannot broadcast {x.shape} to {asked}. Lined up from the right, only axes of length "
            "1 can grow: add them with reshape, or repeat a longer one with tile."
        )
    new = tuple(n or m for m, n in zip(old, asked, strict=True))
    return result("broadcast_to", xp.broadcast_to(x, new), (data, lambda g: g), out=out)


def tile(data: T, reps: Ints, *, out: T | None = None) -> T:
    """Lay whole copies side by side, reps[i] of them along axis i."""
    xp, x = unpack(data)
    counts = as_ints(reps, "reps")
    old = (1,) * (len(counts) - x.ndim) + x.shape
    counts = (1,) * (len(old) - len(counts)) + counts

    def rule(g: Array) -> Array:  # give the copies axes of their own, and add them up
        split = [n for pair in zip(counts, old, strict=True) for n in pair]
        return g.reshape(split).sum(axis=tuple(range(0, len(split), 2))).reshape(x.shape)

    return result("tile", xp.tile(x, counts), (data, rule), out=out)


def repeat(data: T, repeats: int, axis: int | None = None, *, out: T | None = None) -> T:
    """Repeat each element along `axis`, or along the flattened array."""
    xp, x = unpack(data)
    source = x.ravel() if axis is None else x
    at = as_axis(axis or 0, source.shape)

    def rule(g: Array) -> Array:
        split = (*source.shape[: at + 1], repeats, *source.shape[at + 1 :])
        return g.reshape(split).sum(axis=at + 1).reshape(x.shape)

    return result("repeat", xp.repeat(source, int(repeats), axis=at), (data, rule), out=out)
