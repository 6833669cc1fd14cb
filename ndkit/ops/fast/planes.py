"""Filtering large pictures one plane at a time, with OpenCV.

With only a kernel or two for each channel, copying patches into columns costs far more than the
sums do. OpenCV's filter2D adds up shifted rows, and copies nothing. It skips weights of 0, so a nan
under one does not spread.
"""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from ndkit.arguments import Array
from ndkit.ops.fast import cores
from ndkit.ops.windows import Slide

LEAST_PIXELS = 2**17  # a small picture is not worth loading OpenCV for
BAND_BYTES = 2**19  # a band of rows stays in the cache while its parts are added up
# For a larger kernel OpenCV would use Fourier transforms, which leave 1e-13 where 0 is right, and
# spread one nan over a whole block. So it is given a few rows of the kernel at a time.
MOST_WEIGHTS = 49

Band = tuple[Array, Array, Array, int]  # some output rows, their planes and kernels, and their top


def suits(x: Array, weight: Array, groups: int, down: Slide, across: Slide) -> bool:
    return (
        isinstance(x, np.ndarray)
        and x.dtype != np.float16
        and x.ndim == 4
        and x[:1, :1].size >= LEAST_PIXELS
        and x.strides[3] == x.itemsize
        and len(weight) <= 2 * groups
        and all(one.stride == one.dilate == 1 for one in (down, across))
        and 2 * across.pad < across.kernel <= MOST_WEIGHTS
    )


def filtered(x: Array, weight: Array, groups: int, down: Slide, across: Slide) -> Array:
    """The convolution's value, before any bias."""
    import cv2

    y = np.empty((len(x), len(weight), down.stops, across.stops), x.dtype)
    channels, tall = weight.shape[1], MOST_WEIGHTS // across.kernel
    parts = list(itertools.product(range(channels), range(0, down.kernel, tall)))
    is_straight = len(parts) == 1 and y.shape[2:] == x.shape[2:]
    step = BAND_BYTES // x[0, 0, 0].nbytes + tall
    if is_straight:
        step = -(-down.stops // cores.threads())

    def filter2d(source: Array, kernel: Array, row: int, out: Array | None = None) -> Array:
        return cv2.filter2D(source, -1, kernel, out, (across.pad, row), 0, cv2.BORDER_CONSTANT)

    def in_parts(bands: Iterable[Band]) -> None:
        for band, planes, kernels, top in bands:
            for channel, row in parts:
                kernel, start = kernels[channel, row : row + tall], top + row - down.pad
                source = _rows(planes[channel], start, start + len(band) + len(kernel) - 1)
                sums = filter2d(source, kernel, 0)[: len(band), : across.stops]
                if channel or row:
                    band += sums
                else:
                    band[:] = sums

    def straight(bands: Iterable[Band]) -> None:
        """Into the result with no copy, but as if there were zeros above and below each band."""
        for band, planes, kernels, top in bands:
            filter2d(planes[0, top : top + step], kernels[0], down.pad, out=band)

    def cut(tops: Sequence[int], rows: int) -> list[Band]:
        inputs = x.reshape(len(x), groups, channels, *x.shape[2:])  # splitting axes gives a view
        return [
            (y[n, f, top : top + rows], inputs[n, f * groups // len(weight)], weight[f], top)
            for n, f, top in itertools.product(range(len(x)), range(len(weight)), tops)
        ]

    tops = range(0, down.stops, step)
    cores.deal(straight if is_straight else in_parts, cut(tops, step))
    if is_straight and down.pad:  # the rows that see across a cut
        in_parts(cut([max(top - down.pad, 0) for top in tops[1:]], 2 * down.pad))
    return y


def _rows(plane: Array, start: int, stop: int) -> Array:
    """plane[start:stop], with rows of zeros beyond the plane's edges."""
    if 0 <= start < stop <= len(plane):
        return plane[start:stop]
    rows = np.zeros((stop - start, plane.shape[1]), plane.dtype)
    inside = plane[max(start, 0) : max(stop, 0)]
    rows[max(-start, 0) :][: len(inside)] = inside
    return rows
