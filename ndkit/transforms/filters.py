"""Transforms that blur, filter, add noise or hide a patch. All keep size and dtype."""

from typing import Any

import cv2
import numpy as np

from ndkit.arguments import Array, Span, number, numbers, pair, span
from ndkit.errors import MXNetError
from ndkit.transforms.base import (
    Params,
    Recolouring,
    fill_colour,
    rng,
    to_dtype,
    uniform,
    white,
    with_alpha_of,
)
from ndkit.transforms.resizing import random_box


class _Gaussian(Recolouring):
    def __init__(self, sigma: Span, largest: float) -> None:
        self.sigma = span("sigma", sigma, 0, largest)

    def draw(self, image: Array) -> Params:
        return {"sigma": uniform(self.sigma) if isinstance(self.sigma, tuple) else self.sigma}


class GaussianBlur(_Gaussian):
    """Blur by `sigma` pixels, or by a sigma from (smallest, largest). Keeps dtype and range."""

    def __init__(self, sigma: Span) -> None:
        super().__init__(sigma, largest=100)

    def apply(self, image: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0 else image


class GaussianNoise(_Gaussian):
    """Add noise to every value. Keeps dtype and range.

    `sigma` is its standard deviation as a fraction of white, so 0.1 is 25.5 levels of uint8. A pair
    (smallest, largest) draws one for each picture.
    """

    def __init__(self, sigma: Span) -> None:
        super().__init__(sigma, largest=1)

    def draw(self, image: Array) -> Params:
        return {**super().draw(image), "seed": int(rng().integers(2**63))}

    def apply(self, image: Array, sigma: float, seed: int) -> Array:
        noise = np.random.default_rng(seed).standard_normal(image.shape, np.float32)
        return with_alpha_of(image, to_dtype(image + noise * (sigma * white(image)), image.dtype))


class RandomErasing(Recolouring):
    """With probability `prob`, paint a random box with `fill_value`. Keeps dtype and range.

    The box covers a fraction of the area drawn from `scale`, and its width / height is drawn from
    `ratio`.
    """

    def __init__(
        self,
        prob: float = 0.5,
        scale: Span = (0.02, 0.33),
        ratio: Span = (0.3, 3.3),
        fill_value: Span = 0,
    ) -> None:
        self.prob = number("prob", prob, 0, 1)
        self.scale = pair("scale", scale, 0, 1)
        self.ratio = pair("ratio", ratio, 0.01, 100)
        self.fill_value = numbers("fill_value", fill_value)

    def draw(self, image: Array) -> Params:
        box = random_box(image, self.scale, self.ratio) if rng().random() < self.prob else None
        return box or {"top": 0, "left": 0, "height": 0, "width": 0}

    def apply(self, image: Array, top: int, left: int, height: int, width: int) -> Array:
        result = image.copy()
        result[top : top + height, left : left + width] = fill_colour(self.fill_value, image)
        return result


class Convolve(Recolouring):
    """Slide a 2-D `kernel` over each channel and add `offset`. Keeps size and dtype.

    Like `nd.Convolution`, it does not flip the kernel. The picture is mirrored beyond its edges.
    uint8 results are rounded and clipped to 0-255, so give an edge kernel `offset=128` to see its
    negative half. Float results are not clipped. The alpha of uint8 RGBA is left as it is.

    >>> Convolve([[-1, 0, 1]], offset=100)(np.array([[0, 10, 50, 20]], np.uint8))
    array([[100, 150, 110, 100]], dtype=uint8)
    """

    def __init__(self, kernel: Any, offset: float = 0) -> None:
        rows = np.array(kernel.asnumpy() if hasattr(kernel, "asnumpy") else kernel, dtype=object)
        if rows.ndim != 2 or rows.size == 0:
            raise MXNetError(
                f"The kernel must be rows of equal length, but its shape is {rows.shape}. "
                "Write it like [[0, 1, 0], [1, -4, 1], [0, 1, 0]]."
            )
        self.kernel = tuple(numbers("Each kernel value", row) for row in rows)
        self.offset = number("offset", offset)

    def apply(self, image: Array) -> Array:
        result = cv2.filter2D(image, -1, np.array(self.kernel, np.float64), delta=self.offset)
        return with_alpha_of(image, result) if image.dtype == np.uint8 else result
