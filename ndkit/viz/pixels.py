"""Turn an array of any layout, dtype and range into the uint8 RGB pixels that a screen shows."""

import numpy as np
from numpy.typing import NDArray

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.formats import picture
from ndkit.formats.data_uri import data_uri
from ndkit.notation.grids import NEGATIVE, NOT_A_NUMBER, POSITIVE, Limits, checked_limits, reach
from ndkit.tape import to_numpy

Pixels = NDArray[np.uint8]

ZERO = (255, 255, 255)
_CHANNELS = (1, 3, 4)
_SIGNED = np.column_stack(
    [
        np.interp(np.arange(255), [0, 127, 254], channel).round()
        for channel in zip(NEGATIVE, ZERO, POSITIVE, strict=True)
    ]
).astype(np.uint8)


def as_numbers(data: object) -> Array:
    """`data` as a NumPy array, or an error if it is not a block of real numbers."""
    try:
        array = to_numpy(data)
    except ValueError as error:
        raise MXNetError(f"Wanted an array, but its rows differ in length: {error}") from error
    if array.dtype.kind not in "biuf":
        raise MXNetError(
            f"Wanted an array of numbers, but got {type(data).__name__}. "
            "For a picture in a file, call ndkit.image.imread(path) first."
        )
    return array


def as_hwc(data: object) -> Array:
    """One picture as (height, width, 1 or 3), from (H, W), (H, W, C), (C, H, W) or a batch of one.

    Where both readings fit, as for (3, 3, 3), the channels are taken to be last. Alpha is dropped.
    """
    array = as_numbers(data)
    shape = array.shape
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim == 2:
        array = array[:, :, None]
    if array.ndim != 3 or array.size == 0:
        fix = "Use x.reshape(height, width)."
        if array.ndim == 4:
            fix = "For a batch, pick one with x[0] or use viz.grid(x)."
        raise MXNetError(
            "A picture has shape (height, width), (height, width, channels) or "
            f"(channels, height, width), with no side of 0, but got {shape}. {fix}"
        )
    if array.shape[2] not in _CHANNELS:
        if array.shape[0] not in _CHANNELS:
            raise MXNetError(
                f"A picture has 1, 3 or 4 channels, first or last, but got shape {shape}. "
                "To see each channel as a picture, use viz.grid on (channels, height, width)."
            )
        array = array.transpose(1, 2, 0)
    return array[:, :, :3]


def limits_of(array: Array) -> Limits:
    """The values that get the two end colours, for an (H, W, C) array.

    uint8 is 0 to 255. Other data is 0 to 1 or 0 to 255 where it looks like that, and is otherwise
    stretched: about zero for one signed channel, and from least to greatest for signed colour.
    """
    if array.dtype == np.uint8:
        return 0, 255
    finite = array[np.isfinite(array)]
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    if low < -1e-4 * high:
        return (-reach(array), reach(array)) if array.shape[-1] == 1 else (low, high)
    if high <= 1.001:
        return 0, 1
    return (0, 255) if 32 < high <= 255.1 else (0, high)


def to_pixels(data: object, limits: Limits | None = None) -> Pixels:
    """uint8 (H, W, 3) for any picture.

    One channel is grey, or blue-white-red if `limits` lie either side of zero by the same amount.
    NaN is magenta.
    """
    array = as_hwc(data)
    low, high = checked_limits(limits or limits_of(array))
    if array.dtype == np.uint8 and (low, high) == (0, 255):
        return array if array.shape[2] == 3 else array.repeat(3, axis=2)

    signed = array.shape[2] == 1 and low == -high
    top = len(_SIGNED) - 1 if signed else 255
    levels = (array.astype(np.result_type(array, np.float32)) - low) * (top / (high - low)) + 0.5
    unknown = np.isnan(levels)
    levels[unknown] = 0
    pixels = levels.clip(0, top).astype(np.uint8)
    if signed:
        pixels = _SIGNED.take(pixels[:, :, 0], axis=0)
    elif array.shape[2] == 1:
        pixels = pixels.repeat(3, axis=2)
    if unknown.any():
        pixels[unknown.any(axis=2)] = NOT_A_NUMBER
    return pixels


def picture_uri(pixels: Pixels, format: str = "png") -> str:
    """The picture as the `src` of an HTML image."""
    return data_uri(picture.encode(pixels, format), f"image/{format}")
