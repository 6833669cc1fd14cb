"""Transforms that change how a picture is stored: its encoding, layout, dtype or range."""

from typing import Any

import numpy as np

from ndkit.arguments import Array, Span, numbers, one_of
from ndkit.errors import MXNetError
from ndkit.formats import picture
from ndkit.transforms.base import Params, Transform, as_array, as_picture, like, white
from ndkit.transforms.ranges import check_statistics


class _Conversion(Transform):
    """A transform whose result is an array even if it was given a PIL image."""

    moves_pixels = False

    def _wrap(self, result: Array, original: Any) -> Any:
        return like(original, result)


class Decode(_Conversion):
    """Turn the bytes of a picture file into upright uint8 (0-255) of shape (H, W, `channels`)."""

    def __init__(self, channels: int = 3) -> None:
        if channels not in (1, 3, 4):
            raise MXNetError(f"channels must be 1 (grey), 3 (RGB) or 4 (RGBA), not {channels!r}.")
        self.channels = int(channels)

    def _unwrap(self, image: Any) -> Array:
        data = as_array(image)
        if data.ndim != 1 or data.dtype != np.uint8:
            raise MXNetError(
                f"Decode needs the bytes of a file but got {data.dtype} of shape {data.shape}. If "
                "that is a picture already, leave Decode out or open the dataset with decode=False."
            )
        return data

    def apply(self, image: Array) -> Array:
        return picture.decode(image.tobytes(), channels=self.channels)

    def _replay(self, image: Any, params: Params, mask: bool) -> Any:
        return self(image)


class HWC2CHW(_Conversion):
    """Move the channels first: (H, W, C) becomes (C, H, W). Keeps dtype and range."""

    def apply(self, image: Array) -> Array:
        return image.transpose(2, 0, 1)


class ToTensor(_Conversion):
    """Turn (H, W, C) of uint8 (0-255) or float (0-1) into (C, H, W) of float32 (0-1).

    >>> ToTensor()(np.array([[[0, 51, 255]]], np.uint8)).tolist()
    [[[0.0]], [[0.20000000298023224]], [[1.0]]]
    """

    def apply(self, image: Array) -> Array:
        channels_first = image.transpose(2, 0, 1).astype(np.float32, order="C")
        channels_first /= np.float32(white(image))
        return channels_first

    def _on_mask(self, labels: Array, params: Params) -> Array:
        return labels.transpose(2, 0, 1).astype(np.float32)


class Normalize(_Conversion):
    """Compute (picture - mean) / std as float32, with one number or one for each channel.

    `mean` and `std` are in the picture's own range: 0-255 for uint8, 0-1 after ToTensor. The
    layout is kept. It is told from the shape, unless `layout` says "HWC" or "CHW".

    >>> Normalize(127.5, 127.5)(np.array([[0, 255]], np.uint8))
    array([[-1.,  1.]], dtype=float32)
    """

    def __init__(self, mean: Span, std: Span = 1, layout: str | None = None) -> None:
        self.mean, self.std = numbers("mean", mean), numbers("std", std)
        if len({np.size(self.mean), np.size(self.std)} - {1}) > 1:
            raise MXNetError(f"mean {self.mean} and std {self.std} must have the same length.")
        if not np.all(np.greater(self.std, 0)):
            raise MXNetError(f"std must be above 0, not {self.std}.")
        self.layout = one_of("layout", layout, ("HWC", "CHW", None))

    def _unwrap(self, image: Any) -> Array:
        pixels = as_array(image)
        if pixels.ndim == 1:
            as_picture(pixels)
        return pixels

    def apply(self, image: Array) -> Array:
        check_statistics(self, image, self.mean, self.std)
        mean, std = np.array(self.mean, np.float32), np.array(self.std, np.float32)
        shape = self._shape_per_channel(image, max(mean.size, std.size))
        result = np.subtract(image, mean.reshape(shape), dtype=np.float32)
        result /= std.reshape(shape)
        return result

    def _replay(self, image: Any, params: Params, mask: bool) -> Any:
        return like(image, as_array(image)) if mask else self(image)

    def _shape_per_channel(self, image: Array, channels: int) -> tuple[int, ...]:
        """The shape that lines the means up with the picture's channels."""
        if channels == 1:
            return ()
        first = image.ndim > 2 and image.shape[-3] == channels and self.layout != "HWC"
        last = image.ndim > 2 and image.shape[-1] == channels and self.layout != "CHW"
        if first and last:
            raise MXNetError(
                f"Shape {image.shape} could be either layout. Pass layout='HWC' or 'CHW'."
            )
        if not first and not last:
            raise MXNetError(
                f"{self!r} is for {channels} channels but the picture has shape {image.shape}. "
                "Give one mean and std, or one for each channel."
            )
        return (-1, 1, 1) if first else (-1,)
