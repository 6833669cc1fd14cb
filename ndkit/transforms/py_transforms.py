"""The PIL flavour: Decode gives a PIL image, and it stays one until ToTensor.

The transforms between them are the array flavour's own, so one seed gives the same pixels in both,
and any function from a PIL image to a PIL image can go among them.
"""

from typing import Any

from PIL import Image

from ndkit.arguments import Array
from ndkit.transforms import c_transforms
from ndkit.transforms.base import as_pil
from ndkit.transforms.c_transforms import *  # noqa: F403

__all__ = ["ComposeOp", "ToPIL", *c_transforms.__all__]


class Decode(c_transforms.Decode):  # type: ignore[no-redef]
    """Turn the bytes of a picture file into an upright PIL image."""

    def _wrap(self, result: Array, original: Any) -> Image.Image:
        return as_pil(result)


class ToPIL(c_transforms.Transform):
    """Turn a uint8 (0-255) array of shape (H, W, C) into a PIL image."""

    def apply(self, image: Array) -> Array:
        return image

    def _wrap(self, result: Array, original: Any) -> Image.Image:
        return as_pil(result)


class ComposeOp(c_transforms.Compose):
    """Compose under MindSpore's name. `operations=compose` and `operations=compose()` both work."""

    def __call__(self, image: Any = None) -> Any:
        return self if image is None else super().__call__(image)
