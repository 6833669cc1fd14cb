"""MXNet's changes of colour, which take floats to be on the 0-255 scale as uint8 is.

They round and clip uint8. Floats are not clipped, unless the transform says so.
"""

import math
from typing import Any

import numpy as np

from ndkit.arguments import Array, number
from ndkit.transforms.base import (
    Params,
    Recolouring,
    rng,
    to_dtype,
    uniform,
)
from ndkit.transforms.colour import Blend, RandomHLS
from ndkit.transforms.ranges import refuse_unit_range


class _OnByteScale(Recolouring):
    def apply(self, image: Array, **params: Any) -> Array:
        if image.shape[2] in (2, 4):  # the last channel is alpha, which is not a colour
            return np.dstack([self.apply(image[:, :, :-1], **params), image[:, :, -1]])
        values = self.change(image.astype(np.float32), **params)
        if image.dtype == np.uint8:
            return to_dtype(values, image.dtype)
        return values.astype(image.dtype, copy=False)

    def change(self, values: Array, *args: Any, **params: Any) -> Array:
        raise NotImplementedError


class Jitter(_OnByteScale):
    """Each kind of Blend by a factor from 1 ± its amount, in a random order, rounded only once."""

    def __init__(self, amounts: dict[type[Blend], float]) -> None:
        self.amounts = amounts

    def draw(self, image: Array) -> Params:
        kinds = [list(self.amounts)[i] for i in rng().permutation(len(self.amounts))]
        return {"factors": {kind: uniform(self.amounts[kind], around=1) for kind in kinds}}

    def change(self, values: Array, factors: dict[type[Blend], float]) -> Array:
        for kind, factor in factors.items():
            values = kind.blend(values, factor)
        return values


class HueTurn(_OnByteScale):
    """Turn the colours about the grey axis, by up to `hue` half turns either way."""

    # Television's colour space, YIQ: a brightness, and two axes of colour.
    _TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]])

    def __init__(self, hue: float) -> None:
        self.hue = hue

    def draw(self, image: Array) -> Params:
        return {"angle": math.pi * uniform(self.hue)}

    def change(self, values: Array, angle: float) -> Array:
        if values.shape[2] != 3:
            return values
        cos, sin = math.cos(angle), math.sin(angle)
        turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        return values @ np.linalg.solve(self._TO_YIQ, turn @ self._TO_YIQ).T.astype(np.float32)


class HueShift(Recolouring):
    """RandomHLS for the hue alone, by up to `hue` whole turns either way. It clips floats."""

    def __init__(self, hue: float) -> None:
        self.hue = number("hue", hue, 0)

    def draw(self, image: Array) -> Params:
        return {"hue": round(180 * uniform(self.hue))}

    def apply(self, image: Array, hue: int) -> Array:
        if image.dtype == np.uint8:
            return RandomHLS().apply(image, hue)
        return RandomHLS().apply(image.clip(0, 255) / 255, hue) * 255


class RandomGrey(_OnByteScale):
    """With probability `prob`, set all three channels to 0.21 R + 0.72 G + 0.07 B."""

    def __init__(self, prob: float) -> None:
        self.prob = prob

    def draw(self, image: Array) -> Params:
        return {"grey": image.shape[2] >= 3 and rng().random() < self.prob}

    def change(self, values: Array, grey: bool) -> Array:
        weights = np.array([[0.21], [0.72], [0.07]], np.float32)
        return (values @ weights).repeat(3, axis=2) if grey else values


class PCANoise(_OnByteScale):
    """Add one random colour, along the directions in which ImageNet's pixels vary most."""

    _SPREADS = np.array([55.46, 4.794, 1.148])
    _DIRECTIONS = np.array(
        [[-0.5675, -0.5808, -0.5836], [0.7192, -0.0045, -0.6948], [0.4009, -0.8140, 0.4203]]
    )

    def __init__(self, sigma: float) -> None:
        self.sigma = number("pca_noise", sigma, 0)

    def draw(self, image: Array) -> Params:
        amounts = rng().normal(0, self.sigma, 3) * self._SPREADS
        return {"colour": (amounts @ self._DIRECTIONS).tolist()}

    def apply(self, image: Array, **params: Any) -> Array:
        refuse_unit_range("pca_noise", image)
        return super().apply(image, **params)

    def change(self, values: Array, colour: list[float]) -> Array:
        return values + np.array(colour[: values.shape[2]], np.float32)
