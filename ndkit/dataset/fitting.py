"""Three ways to give pictures of any proportions one size. Each gives something up.

They are the modes of `pack`. Each takes an (H, W, C) array and keeps its dtype and range.
"""

import numpy as np

from ndkit.formats.picture import Pixels
from ndkit.transforms.resizing import resize

__all__ = ["crop", "pad", "stretch"]


def stretch(image: Pixels, height: int, width: int) -> Pixels:
    """Keep everything, and give up the proportions."""
    return resize(image, height, width)


def crop(image: Pixels, height: int, width: int) -> Pixels:
    """Keep the proportions, and give up the ends of the side that is too long."""
    rows, columns = image.shape[:2]
    kept_rows, kept_columns = _largest_inside(rows, columns, like=(height, width))
    top, left = (rows - kept_rows) // 2, (columns - kept_columns) // 2
    return stretch(image[top : top + kept_rows, left : left + kept_columns], height, width)


def pad(image: Pixels, height: int, width: int) -> Pixels:
    """Keep everything and the proportions, and give up some pixels to black bars."""
    rows, columns = _largest_inside(height, width, like=image.shape)
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, image.shape[2]), image.dtype)
    canvas[top : top + rows, left : left + columns] = stretch(image, rows, columns)
    return canvas


def _largest_inside(height: int, width: int, like: tuple[int, ...]) -> tuple[int, int]:
    scale = min(height / like[0], width / like[1])
    return max(round(like[0] * scale), 1), max(round(like[1] * scale), 1)


MODES = {"stretch": stretch, "crop": crop, "pad": pad}
