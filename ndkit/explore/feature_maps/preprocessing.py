"""Making any picture into a sample that the network takes."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ndkit import autograd, nd, transforms
from ndkit.arguments import Array
from ndkit.dataset import fitting
from ndkit.errors import MXNetError, ShapeError
from ndkit.explore.parts.classifier import as_picture
from ndkit.training.loop import Network, device_of
from ndkit.viz.pixels import Pixels

Prepare: TypeAlias = Callable[[Pixels], Any]

_USUAL_SIDES = (28, 32, 64, 96, 128, 224)
_LARGE = (224, 224)


def like(inputs: Array) -> Prepare:
    """Give a picture the size, channels, layout and range of these samples."""
    height, width, channels = as_picture(inputs[0]).shape
    low, high = min(inputs.min(), 0), max(inputs.max(), 1)

    def prepare(picture: Pixels) -> Array:
        sample = low + (high - low) * _fit(picture, channels, height, width)
        if sample.shape == inputs.shape[1:]:
            return sample
        return sample.transpose(1, 2, 0).reshape(inputs.shape[1:])

    return prepare


def by_trial(net: Network, picture: Pixels) -> Prepare:
    """Try the picture's own size if it is small, and then the usual ones, until the net runs."""
    own = picture.shape[:2] if max(picture.shape) <= max(_LARGE) else _LARGE
    for size, channels in product([own, *((side, side) for side in _USUAL_SIDES)], (3, 1)):
        try:
            with autograd.pause():
                output = net(nd.zeros((1, channels, *size), device_of(net)))
        except ShapeError:
            continue
        if len(output) == 1:  # a reshape(-1, 784) inside the network can turn one picture into 64
            return partial(_fit, channels=channels, height=size[0], width=size[1])
    raise MXNetError(
        "Could not tell what size of picture this network takes. Give some of its data, as "
        "data=, or a function from a uint8 picture to one sample, as prepare=."
    )


def _fit(picture: Pixels, channels: int, height: int, width: int) -> Array:
    picture = fitting.crop(picture, height, width)
    if channels == 1:
        picture = transforms.Grayscale()(picture)
    return np.asarray(transforms.ToTensor()(picture))
