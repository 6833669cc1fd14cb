"""Resizing, cropping and normalising with MXNet's conventions. Sizes are (width, height).

`interp` is 0 nearest, 1 bilinear, 2 bicubic, 3 area, 4 Lanczos, 9 by the sizes (bicubic to enlarge,
area to shrink) or 10 at random. Resizing and cropping keep dtype and range.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ndkit.arguments import Array, Span, pair, whole
from ndkit.errors import MXNetError
from ndkit.ndarray import NDArray
from ndkit.transforms import CenterCrop, RandomCrop, resizing
from ndkit.transforms.base import as_array, as_picture, like
from ndkit.transforms.mxnet_geometry import fitted, numbered_resize
from ndkit.transforms.mxnet_tensors import color_normalize as color_normalize

Box: TypeAlias = tuple[int, int, int, int]


def imresize(src: NDArray, w: int, h: int, interp: int = 1) -> NDArray:
    """Stretch an (H, W, C) picture to `w` wide and `h` high. Keeps dtype."""
    height, width = whole("h", h, 1), whole("w", w, 1)
    return like(src, numbered_resize(_pixels(src), height, width, interp))


def resize_short(src: NDArray, size: int, interp: int = 2) -> NDArray:
    """Resize an (H, W, C) picture so that its shorter side is `size`, keeping its proportions."""
    rows, columns = _pixels(src).shape[:2]
    height, width = resizing.short_edge_size(rows, columns, whole("size", size, 1))
    return imresize(src, width, height, interp)


def fixed_crop(
    src: NDArray,
    x0: int,
    y0: int,
    w: int,
    h: int,
    size: Sequence[int] | None = None,
    interp: int = 2,
) -> NDArray:
    """Cut out a box `w` wide and `h` high at column `x0`, row `y0`, and resize it to `size`."""
    box = (whole("Each of x0, y0, w and h", value) for value in (y0, x0, h, w))
    top, left, height, width = box
    # As with a slice, a box that starts inside the picture ends at its edge at the latest.
    pixels = _pixels(src)
    height, width = min(height, pixels.shape[0] - top), min(width, pixels.shape[1] - left)
    cropped = like(src, resizing.cut(pixels, top, left, height, width))
    return cropped if size is None else imresize(cropped, *width_and_height(size), interp)


def center_crop(src: NDArray, size: Sequence[int], interp: int = 2) -> tuple[NDArray, Box]:
    """Cut (width, height) out of the middle. Returns the picture and its box, (x, y, w, h).

    If the picture is too small, the largest box of the same proportions is cut out and enlarged.
    """
    return _crop(CenterCrop, src, size, interp)


def random_crop(src: NDArray, size: Sequence[int], interp: int = 2) -> tuple[NDArray, Box]:
    """Like `center_crop`, at a random place."""
    return _crop(RandomCrop, src, size, interp)


def random_size_crop(
    src: NDArray, size: Sequence[int], area: Span, ratio: Sequence[float], interp: int = 2
) -> tuple[NDArray, Box]:
    """Cut out a random box and resize it to (width, height). Returns it and (x, y, w, h).

    `area` bounds its share of the picture (one number is the least); `ratio`, its width / height.
    """
    share = pair("area", (area, 1) if np.ndim(area) == 0 else area, 0, 1)
    drawn = resizing.random_box(_pixels(src), share, pair("ratio", ratio, 0.01, 100))
    if drawn is None:
        return center_crop(src, size, interp)
    box = drawn["left"], drawn["top"], drawn["width"], drawn["height"]
    return fixed_crop(src, *box, size, interp), box


def width_and_height(size: Sequence[int]) -> tuple[int, int]:
    if np.shape(size) != (2,):
        raise MXNetError(f"size must be a pair (width, height), not {size!r}.")
    return whole("size: width", size[0], 1), whole("size: height", size[1], 1)


def _pixels(src: NDArray) -> Array:
    return as_picture(as_array(src))


def _crop(
    kind: type[CenterCrop], src: NDArray, size: Sequence[int], interp: int
) -> tuple[NDArray, Box]:
    pixels = _pixels(src)
    width, height = width_and_height(size)
    crop = fitted(kind, pixels, height, width)
    corner = crop.draw(pixels)
    box = corner["left"], corner["top"], crop.width, crop.height
    return fixed_crop(src, *box, size, interp), box
