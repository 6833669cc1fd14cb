"""Getting the user's picture ready for an explorer."""

import os

import cv2
import numpy as np

from ndkit import samples
from ndkit.formats import picture as pictures
from ndkit.viz.pixels import Pixels, to_pixels


def load_picture(picture: object = None) -> Pixels:
    """uint8 (H, W, 3) from a path or any array that `viz.show` takes. None gives a sample photo."""
    if picture is None:
        picture = samples.photo()
    if isinstance(picture, str | os.PathLike):
        return pictures.read(os.fspath(picture))
    return to_pixels(picture).copy()


def picture_code(picture: object, otherwise: str = "") -> str:
    """Python that gives what `load_picture` does. An array has no source, so it is `otherwise`."""
    if picture is None:
        return "image.imread(samples.photo()).asnumpy()"
    if isinstance(picture, str | os.PathLike):
        return f"image.imread({os.fspath(picture)!r}).asnumpy()"
    return otherwise


def shrink(pixels: Pixels, longest: int) -> Pixels:
    """The picture with its longer side at most `longest`. It is never enlarged."""
    height, width = pixels.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
