"""The arrays that an op is given: taking them apart, and refusing those that do not fit."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from ndkit.arguments import Array
from ndkit.context import same_memory
from ndkit.errors import MXNetError, NotAnArrayError, ShapeError
from ndkit.tape import Tensor, recording

_FIXES = {
    "NoneType": "If this is x.grad, call x.attach_grad() first, and again after x = x - step.",
    "Parameter": "Its array is parameter.data().",
    "method": "Call it, with brackets: x.sum().",
}


def require_array(value: object) -> None:
    """Refuse anything but an NDArray."""
    if not isinstance(value, Tensor):
        kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        fix = _FIXES.get(type(value).__name__, "Convert it with nd.array(x).")
        raise NotAnArrayError(f"Wanted an NDArray but got {kind}. {fix}")


def one_by_one(op: str, arrays: Sequence[object]) -> None:
    """Refuse a list, for an op that takes any number of arrays."""
    if not arrays or isinstance(arrays[0], list | tuple):
        raise NotAnArrayError(
            f"{op} takes the arrays one by one. For a list, write nd.{op}(*arrays)."
        )


def unpack(data: Tensor) -> tuple[ModuleType, Array]:
    """The module to compute with (NumPy or CuPy), and the plain array inside `data`."""
    if not isinstance(data, Tensor):
        require_array(data)
    return data.context.xp, data.array


def unpack_floats(data: Tensor, op: str) -> tuple[ModuleType, Array]:
    """`unpack`, for an op that makes no sense on integers."""
    xp, x = unpack(data)
    if x.dtype.kind != "f":
        pixels = ", or x = x / 255 for pixels" if x.dtype == np.uint8 else ""
        raise MXNetError(
            f"{op} needs floats but got {x.dtype}. Convert first: x = x.astype('float32'){pixels}."
        )
    return xp, x


def unpack_real(data: Tensor) -> tuple[ModuleType, Array]:
    """`unpack`, for an op whose results have fractions: integers become float32."""
    xp, x = unpack(data)
    return xp, x if x.dtype.kind == "f" else x.astype("float32")


def refuse_recorded(what: str, value: object, fix: str) -> None:
    """Refuse a recorded array, or a list with one, where only its numbers would be used."""
    if isinstance(value, list | tuple):
        for item in value if recording.get() else ():
            refuse_recorded(what, item, fix)
    elif isinstance(value, Tensor) and value.on_tape and recording.get():
        raise NotAnArrayError(
            f"{what} would copy the numbers out of a recorded array, and lose their gradient. "
            f"{fix} If it is meant as a constant, give x.detach()."
        )


def same_device(first: Tensor, *others: Tensor) -> None:
    """Refuse arrays that live in different memories."""
    require_array(first)
    for other in others:
        require_array(other)
        if not same_memory(first.context, other.context):
            stays, moves = (first, other) if first.context.device_type == "gpu" else (other, first)
            raise MXNetError(
                f"One array is on {first.context} and another on {other.context}, but an operation "
                f"needs all its arrays on one device. Move the one that is on {moves.context}, "
                f"with .as_in_context(mx.gpu({stays.context.device_id}))."
            )


def same_kind(first: Tensor, *others: Tensor) -> None:
    """Refuse arrays that differ in device or dtype."""
    same_device(first, *others)
    for other in others:
        a, b = first.array.dtype, other.array.dtype
        if a != b:
            fix = "x = x.astype('float32')"
            if a.kind == b.kind:
                fix = f"x = x.astype('{b}'), or y = y.astype('{a}')"
            raise MXNetError(
                f"One array is {a} and another {b}, but an operation needs one dtype and converts "
                f"none by itself. Convert first: {fix}."
            )


def same_shape(op: str, first: Tensor, *others: Tensor) -> None:
    """Refuse arrays that differ in device, dtype or shape."""
    same_kind(first, *others)
    for other in others:
        if other.shape != first.shape:
            raise ShapeError(
                f"{op} needs equal shapes but got {first.shape} and {other.shape}. It does not "
                "broadcast: use reshape or broadcast_to first."
            )
