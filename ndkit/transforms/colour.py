"""Transforms that change colours. They take RGB or grey, as uint8 (0-255) or float (0-1)."""

import cv2
import numpy as np

from ndkit.arguments import Array, Span, number, one_of, pair, whole
from ndkit.errors import MXNetError
from ndkit.transforms.base import (
    Params,
    Recolouring,
    rng,
    to_dtype,
    uniform,
    white,
)


class Blend(Recolouring):
    """Move a picture towards a plainer version of itself (factor < 1) or away from it (> 1)."""

    def __init__(self, amount: Span) -> None:
        if np.ndim(amount) == 0:
            self.amount: Span = number("amount", amount, 0, 1)
        else:
            self.amount = pair("amount", amount, 0)

    def draw(self, image: Array) -> Params:
        return {"factor": uniform(self.amount, around=1)}

    def apply(self, image: Array, factor: float) -> Array:
        return to_dtype(self.blend(_colours(image).astype(np.float32), factor), image.dtype)

    @classmethod
    def blend(cls, values: Array, factor: float) -> Array:
        """The arithmetic alone, on float32 of any range, with no rounding or clipping."""
        return factor * values + (1 - factor) * cls._plain(values)

    @staticmethod
    def _plain(values: Array) -> "Array | float":
        raise NotImplementedError


class RandomBrightness(Blend):
    """Multiply by a factor from 1 ± `amount`, or from (smallest, largest). Keeps dtype and range.

    >>> RandomBrightness((2, 2))(np.array([[100, 200]], np.uint8))
    array([[200, 255]], dtype=uint8)
    """

    @staticmethod
    def _plain(values: Array) -> float:
        return 0


class RandomContrast(Blend):
    """Scale the distance from the mean grey by 1 ± `amount`, or a pair. Keeps dtype and range."""

    @staticmethod
    def _plain(values: Array) -> float:
        return float(_grey(values).mean())


class RandomSaturation(Blend):
    """Scale each pixel's distance from grey by 1 ± `amount`, or a pair. Keeps dtype and range."""

    @staticmethod
    def _plain(values: Array) -> Array:
        return _grey(values)


class Grayscale(Recolouring):
    """Turn grey: 0.299 R + 0.587 G + 0.114 B, in 1 or 3 `channels`. Keeps dtype and range."""

    def __init__(self, channels: int = 1) -> None:
        self.channels = int(one_of("channels", channels, (1, 3)))

    def apply(self, image: Array) -> Array:
        grey = _grey(_colours(image).astype(np.float32))
        return to_dtype(grey, image.dtype).repeat(self.channels, axis=2)


class RandomHLS(Recolouring):
    """Shift hue, lightness and saturation by up to the given limits. Keeps dtype and range.

    The units are OpenCV's 8-bit ones, whatever the dtype: 180 is once round the circle of hues, and
    lightness and saturation span 255. As in MXNet, shifts near a limit are less likely than others.
    MXNet also stops the hue at 0 and 180, both red; `wrap_hue=False` copies that.
    """

    def __init__(
        self, hue: int = 0, lightness: int = 0, saturation: int = 0, wrap_hue: bool = True
    ) -> None:
        self.hue = whole("hue", hue, 0, 180)
        self.lightness = whole("lightness", lightness, 0, 255)
        self.saturation = whole("saturation", saturation, 0, 255)
        self.wrap_hue = bool(wrap_hue)

    def draw(self, image: Array) -> Params:
        limits = {"hue": self.hue, "lightness": self.lightness, "saturation": self.saturation}
        return {name: _trapezoid(limit) for name, limit in limits.items()}

    def apply(self, image: Array, hue: int = 0, lightness: int = 0, saturation: int = 0) -> Array:
        _colours(image)
        if not (hue or lightness or saturation):
            return image
        if image.shape[2] == 1:  # grey has a lightness and nothing else
            return to_dtype(image + lightness * white(image) / 255, image.dtype)
        if image.dtype == np.uint8:
            # A byte has only 256 values, so shift those once and look every pixel up.
            table = self._shift(_EVERY_BYTE, hue, lightness, saturation).astype(np.uint8)
            hls = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2HLS), table)
            return cv2.cvtColor(hls, cv2.COLOR_HLS2RGB)
        hls = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HLS) * _FLOAT_TO_BYTES
        hls = self._shift(hls, hue, lightness, saturation) / _FLOAT_TO_BYTES
        return to_dtype(cv2.cvtColor(hls.astype(np.float32), cv2.COLOR_HLS2RGB), image.dtype)

    def _shift(self, hls: Array, *shifts: int) -> Array:
        shifted = hls + shifts
        if self.wrap_hue:
            shifted[..., 0] %= 180
        return np.minimum(np.maximum(shifted, 0), (180, 255, 255))


_EVERY_BYTE = np.arange(256).repeat(3).reshape(1, 256, 3)
_FLOAT_TO_BYTES = np.array([0.5, 255, 255])  # for floats, OpenCV's hue is 0-360 and the rest 0-1


def _trapezoid(limit: int) -> int:
    """A whole number between -limit and limit, from the sum of a narrow and a wide draw."""
    t = (rng().random() + 4 * rng().random()) / 5
    return int(limit * (2 * t - 1))


def _colours(image: Array) -> Array:
    """`image`, if it is RGB or grey and within its dtype's range."""
    if image.shape[2] not in (1, 3):
        raise MXNetError(
            f"Colour transforms need RGB or grey, not {image.shape[2]} channels. "
            "Decode() and mx.image.imread give RGB."
        )
    white(image)
    return image


def _grey(values: Array) -> Array:
    """The (H, W, 1) grey of float32 values."""
    if values.shape[2] == 1:
        return values
    return cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)[:, :, np.newaxis]
