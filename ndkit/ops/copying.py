"""Ops that copy an array to another dtype or device. The gradient makes the trip back."""

from numpy.typing import DTypeLike

from ndkit import tape
from ndkit.arguments import as_dtype
from ndkit.context import Context, move, resolve
from ndkit.dtypes import check_fits
from ndkit.ops.operands import unpack
from ndkit.tape import T, result


def astype(data: T, dtype: DTypeLike, copy: bool = True) -> T:
    """Convert to another dtype. Floats lose their fraction; a value too large is an error."""
    _, x = unpack(data)
    wanted = as_dtype(dtype)
    if not copy and x.dtype == wanted:
        return data
    check_fits(x, wanted)
    rule = (lambda g: g) if wanted.kind == "f" else None  # whole numbers are flat, as floor is
    return result("astype", x.astype(wanted), (data, rule), dtype=wanted)


def copyto(data: T, other: T | Context) -> T:
    """Copy into an existing array of the same shape, or to a new array on a device."""
    if isinstance(other, tape.Tensor):
        return tape.overwrite(other, data)
    here, there = data.context, resolve(other)
    output = type(data)(move(data.array, here, there), there)
    output.mask_kind = data.mask_kind
    if tape.recording.get():
        tape.record("copy", output, [(data, lambda g: move(g, there, here))])
    return output


def copy(data: T) -> T:
    """A new array with the same values, on the same device."""
    _, x = unpack(data)
    return result("copy", x, (data, lambda g: g))


def as_in_context(data: T, context: Context) -> T:
    """This array if it is already on that device, otherwise a copy there."""
    return data if data.context == context else copyto(data, context)
