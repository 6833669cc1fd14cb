"""Bringing pixel values close to zero, where networks learn best."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline.dataset import Dataset
from ndkit.dataset.pipeline.sample import as_array
from ndkit.errors import MXNetError


def to_signed_unit(image: Any) -> Array:
    """Scale to float32 from -1 to 1, in any layout. The input is uint8 0-255, or floats 0-1.

    >>> to_signed_unit(np.array([0, 255], np.uint8)).tolist()
    [-1.0, 1.0]
    """
    image = as_array(image)
    if image.dtype == np.uint8:
        return (image.astype(np.float32) - 127.5) / 127.5
    low, high = image.min(), image.max()
    if image.dtype.kind != "f" or not -1e-5 <= low <= high <= 1 + 1e-5:
        raise MXNetError(
            f"to_signed_unit takes uint8 0-255 or floats 0-1, but this is {image.dtype} from "
            f"{low:g} to {high:g}. If the range is 0-255, divide by 255 first."
        )
    return image.astype(np.float32) * 2 - 1


def mean_and_std(
    data: Dataset | Iterable[Any], column: str = "image", *, channel_axis: int = -1
) -> tuple[Array, Array]:
    """Each channel's mean and standard deviation over all pixels, as float32, in one pass.

    `data` is a dataset, or an array or list of pictures. They may differ in size and may be
    batched. The results are on the pictures' own scale: 0-255 for uint8. For (C, H, W) pictures,
    give `channel_axis=-3`.

    >>> mean, std = mean_and_std([np.zeros((2, 2, 1)), np.full((2, 2, 1), 10)])
    >>> mean.tolist(), std.tolist()
    ([5.0], [5.0])
    """
    if isinstance(data, Dataset):
        if data._size == math.inf:
            raise MXNetError("This dataset is endless. Take the mean before repeat.")
        data = (image for (image,) in data.create_tuple_iterator(column, epoch=0))
    count, mean, squares = 0, np.zeros(1), np.zeros(1)  # squares: of distances from the mean
    for image in data:
        channels = _rows_of_channels(as_array(image), channel_axis)
        if count and len(channels) != len(mean):
            raise MXNetError(f"Some pictures have {len(mean)} channels and some {len(channels)}.")
        # Merging each picture's own mean and spread loses no precision, as sums of x**2 would.
        pixels, shift = channels.shape[1], channels.mean(axis=1) - mean
        total = count + pixels
        squares = squares + pixels * channels.var(axis=1) + shift**2 * count * pixels / total
        mean, count = mean + shift * pixels / total, total
    if count == 0:
        raise MXNetError("There are no pictures to take the mean of.")
    return mean.astype(np.float32), np.sqrt(squares / count).astype(np.float32)


def _rows_of_channels(image: Array, channel_axis: int) -> Array:
    """A float64 copy with one row for each channel."""
    if image.ndim == 2:
        image, channel_axis = image[..., None], -1
    if image.ndim < 2 or not 1 <= image.shape[channel_axis] <= 4 or image.size == 0:
        raise MXNetError(
            f"A picture has shape {image.shape}, not 1 to 4 channels on axis {channel_axis}. Open "
            "the dataset with decode=True, and give channel_axis=-3 for (C, H, W)."
        )
    channels = np.moveaxis(image, channel_axis, 0)
    return np.ascontiguousarray(channels, np.float64).reshape(len(channels), -1)
