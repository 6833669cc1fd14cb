"""MXNet's ToTensor and Normalize, which are ops: they stay on the device, and have gradients."""

from typing import Any

import numpy as np

from ndkit import nd
from ndkit.errors import ShapeError
from ndkit.ndarray import NDArray
from ndkit.tape import to_numpy
from ndkit.transforms.ranges import check_statistics, refuse_unit_range


def to_tensor(x: NDArray) -> NDArray:
    """Turn (H, W, C) on the 0-255 scale into float32 (C, H, W) from 0 to 1."""
    if x.ndim != 3:
        raise ShapeError(f"ToTensor takes (height, width, channels), but got {x.shape}.")
    x.context.activate()
    refuse_unit_range("Gluon's ToTensor", x.array)
    return x.transpose((2, 0, 1)).astype("float32") / 255


def color_normalize(src: NDArray, mean: Any, std: Any = None) -> NDArray:
    """A new array of (src - mean) / std. An integer picture gives float32."""
    src = src if isinstance(src, NDArray) else nd.array(src)
    statistics: Any = to_numpy(0 if mean is None else mean), to_numpy(1 if std is None else std)
    src.context.activate()
    check_statistics("color_normalize with this mean and std", src.array, *statistics)
    result = src.copy() if np.dtype(src.dtype).kind == "f" else src.astype("float32")
    if mean is not None:
        result = result - nd.array(mean, ctx=src.context, dtype=result.dtype)
    if std is not None:
        result = result / nd.array(std, ctx=src.context, dtype=result.dtype)
    return result
