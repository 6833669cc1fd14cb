"""Transforms that change a picture's size. All keep its dtype and its range."""

import itertools
import math
from typing import Any

import cv2
import numpy as np

from ndkit import arguments
from ndkit.arguments import Array, Ints, Span
from ndkit.errors import MXNetError
from ndkit.transforms.base import Movement, Params, checked_mask_fill, fill_colour, rng, uniform
from ndkit.transforms.boxes import Piece
from ndkit.transforms.interpolation import Inter, checked_inter
from ndkit.transforms.targets import Move, window_map


def resize(
    image: Array, height: int, width: int, interpolation: Inter | None = None, mended: bool = True
) -> Array:
    """Stretch an (H, W, C) picture to (height, width, C). MXNet's spellings are not `mended`."""
    arguments.canvas(height, width)
    rows, columns = image.shape[:2]
    if interpolation is None or (mended and interpolation == Inter.AREA):
        if height <= rows and width <= columns:
            interpolation = Inter.AREA
        elif height < rows or width < columns:  # OpenCV averages only if neither side grows
            image = resize(image, min(height, rows), min(width, columns))
        interpolation = Inter.LINEAR if interpolation is None else interpolation
    # OpenCV's plain NEAREST shifts the picture by half a pixel.
    flag = cv2.INTER_NEAREST_EXACT if mended and interpolation == Inter.NEAREST else interpolation
    if flag == Inter.AREA and _is_quicker_as_floats(image, height, width):
        return cv2.convertScaleAbs(resize(image.astype(np.float32), height, width, Inter.AREA))
    result = cv2.resize(image, (width, height), interpolation=flag).reshape(height, width, -1)
    if mended and image.dtype != np.uint8 and interpolation in (Inter.CUBIC, Inter.LANCZOS):
        return result.clip(image.min(), image.max())  # these two overshoot at edges
    return result


def _is_quicker_as_floats(image: Array, height: int, width: int) -> bool:
    """Unless it shrinks by whole factors, OpenCV averages in floats, and converts the pixels one by
    one. Converting them first gives the same result sooner, while they fit in the cache."""
    rows, columns = image.shape[:2]
    return (
        image.dtype == np.uint8
        and image.shape[2:] == (3,)
        and (height <= rows and width <= columns and rows * columns < 2**19)
        and bool(rows % height or columns % width)
    )


def short_edge_size(height: int, width: int, short_edge: int) -> tuple[int, int]:
    """The (height, width) of the same proportions whose shorter side is `short_edge`."""
    shorter = min(height, width)
    return height * short_edge // shorter, width * short_edge // shorter


class Resize(Movement):
    """Stretch to (height, width). One number instead sets the short edge and keeps proportions.

    Keeps dtype and range. Unless `interpolation` is given, shrinking averages the pixels.

    >>> Resize((20, 30))(np.zeros((100, 400, 3), np.uint8)).shape
    (20, 30, 3)
    >>> Resize(20), Resize(20)(np.zeros((100, 400, 3), np.uint8)).shape
    (Resize(short_edge=20), (20, 80, 3))
    """

    def __init__(
        self,
        size: Ints | None = None,
        interpolation: Inter | None = None,
        *,
        height: int | None = None,
        width: int | None = None,
        short_edge: int | None = None,
    ) -> None:
        given = [value for value in (size, height, width, short_edge) if value is not None]
        if len(given) == 1 and np.ndim(given[0]) == 0 and height is None and width is None:
            self.short_edge = arguments.whole("short_edge" if size is None else "size", given[0], 1)
        elif short_edge is None:
            self.height, self.width = arguments.size(size, height, width)
        else:
            raise MXNetError("Give Resize either one number as short_edge, or a height and width.")
        self.interpolation = checked_inter(interpolation)

    def apply(self, image: Array) -> Array:
        height, width = self._size(image)
        return resize(image, height, width, self.interpolation)

    def point_map(self, image: Array) -> Array:
        return window_map(0, 0, image.shape[1], image.shape[0], self._size(image))

    def _size(self, image: Array) -> tuple[int, int]:
        if hasattr(self, "short_edge"):
            return short_edge_size(image.shape[0], image.shape[1], self.short_edge)
        return self.height, self.width


class CenterCrop(Movement):
    """Cut (height, width) out of the middle. Keeps dtype and range.

    A picture that is too small is an error, unless `enlarge` lets it be scaled up to fit first.
    """

    interpolation = Inter.LINEAR  # for enlarging

    def __init__(
        self,
        size: Ints | None = None,
        *,
        height: int | None = None,
        width: int | None = None,
        enlarge: bool = False,
    ) -> None:
        self.height, self.width = arguments.size(size, height, width)
        self.enlarge = bool(enlarge)

    def corner(self, spare_rows: int, spare_columns: int) -> Params:
        """Where the crop starts, given how much of the picture is left over."""
        return {"top": spare_rows // 2, "left": spare_columns // 2}

    def draw(self, image: Array) -> Params:
        height, width = self._sizes(image)[-1]
        return self.corner(height - self.height, width - self.width)

    def apply(self, image: Array, top: int, left: int) -> Array:
        for size in self._sizes(image)[1:]:
            image = resize(image, *size, self.interpolation)
        return cut(image, top, left, self.height, self.width)

    def point_map(self, image: Array, top: int, left: int) -> Array:
        height, width = self._sizes(image)[-1]
        return np.array([[width / image.shape[1], 0, -left], [0, height / image.shape[0], -top]])

    def _sizes(self, image: Array) -> list[tuple[int, int]]:
        """The picture's size, then any that it is enlarged to, in MXNet's steps and rounding."""
        height, width = image.shape[:2]
        if not self.enlarge and (height < self.height or width < self.width):
            raise MXNetError(
                f"{self!r} does not fit in a picture {height} high and {width} wide. "
                "Resize or Pad it first, choose a smaller crop, or pass enlarge=True."
            )
        sizes = [(height, width)]
        if height < self.height:
            factor = np.float32(self.height / height)
            height, width = self.height, int(factor * np.float32(width))
            sizes.append((height, width))
        if width < self.width:
            factor = np.float32(self.width / width)
            sizes.append((int(factor * np.float32(height)), self.width))
        return sizes


class RandomCrop(CenterCrop):
    """Cut (height, width) out at a random place, edges included. Keeps dtype and range.

    A picture that is too small is an error, unless `enlarge` lets it be scaled up to fit first.
    """

    def corner(self, spare_rows: int, spare_columns: int) -> Params:
        top, left = rng().integers(spare_rows + 1), rng().integers(spare_columns + 1)
        return {"top": int(top), "left": int(left)}


class RandomResizedCrop(Movement):
    """Cut out a random box and stretch it to (height, width). Keeps dtype and range.

    The box covers a fraction of the area drawn from `scale`, and its width / height is drawn from
    `ratio`.
    """

    def __init__(
        self,
        size: Ints | None = None,
        scale: Span = (0.08, 1.0),
        ratio: Span = (3 / 4, 4 / 3),
        interpolation: Inter | None = None,
        *,
        height: int | None = None,
        width: int | None = None,
    ) -> None:
        self.height, self.width = arguments.size(size, height, width)
        self.scale = arguments.pair("scale", scale, 0, 1)
        self.ratio = arguments.pair("ratio", ratio, 0.01, 100)
        self.interpolation = checked_inter(interpolation)

    def draw(self, image: Array) -> Params:
        box = random_box(image, self.scale, self.ratio)
        if box is not None:
            return box
        rows, columns = image.shape[:2]  # instead, the largest central box that `ratio` allows
        height = max(1, min(rows, round(columns / self.ratio[0])))
        width = max(1, min(columns, round(rows * self.ratio[1])))
        top, left = (rows - height) // 2, (columns - width) // 2
        return {"top": top, "left": left, "height": height, "width": width}

    def apply(self, image: Array, top: int, left: int, height: int, width: int) -> Array:
        box = cut(image, top, left, height, width)
        return resize(box, self.height, self.width, self.interpolation)

    def point_map(self, image: Array, top: int, left: int, height: int, width: int) -> Array:
        return window_map(left, top, width, height, (self.height, self.width))


class Pad(Movement):
    """Add a border. Keeps dtype; `fill_value` is one number or a colour, in the picture's range.

    `padding` is one number, (top and bottom, left and right), or (top, bottom, left, right).
    `mode` is "constant", "edge", "reflect" or "symmetric", as in `np.pad`. A mask's constant
    border is `mask_fill`.
    """

    def __init__(
        self, padding: Ints, fill_value: Span = 0, mode: str = "constant", mask_fill: int = 0
    ) -> None:
        sides = tuple(arguments.whole("padding", side) for side in np.ravel(padding))
        if len(sides) not in (1, 2, 4):
            raise MXNetError(f"padding needs one, two or four numbers, not {padding!r}.")
        if mode not in _BORDERS:
            raise MXNetError(f"mode must be one of {list(_BORDERS)}, not {mode!r}.")
        self.padding = sides[0] if len(sides) == 1 else sides
        self.fill_value = arguments.numbers("fill_value", fill_value)
        self.mode = mode
        self.mask_fill = checked_mask_fill(mask_fill)

    def apply(self, image: Array) -> Array:
        top, bottom, left, right = self._sides()
        arguments.canvas(top + image.shape[0] + bottom, left + image.shape[1] + right)
        colour = fill_colour(self.fill_value, image)
        border = _BORDERS[self.mode]
        return cv2.copyMakeBorder(image, top, bottom, left, right, border, value=colour)

    def point_map(self, image: Array) -> Array:
        top, _, left, _ = self._sides()
        return np.array([[1.0, 0, left], [0, 1, top]])

    def _sides(self) -> Any:
        return np.repeat(self.padding, 4 // np.size(self.padding)).tolist()

    def _move(self, pixels: Array, result: Any, params: Params) -> Move:
        move = super()._move(pixels, result, params)
        if self.mode not in ("reflect", "symmetric"):
            return move
        top, bottom, left, right = self._sides()
        downs = _mirror_images(pixels.shape[0], top, bottom, self.mode)
        acrosses = _mirror_images(pixels.shape[1], left, right, self.mode)
        pieces = [
            Piece(np.array([[a, 0, x], [0, d, y]]), (x0, y0, x1, y1))
            for (d, y, y0, y1), (a, x, x0, x1) in itertools.product(downs, acrosses)
        ]
        return move._replace(pieces=lambda: pieces)


def _mirror_images(length: int, before: int, after: int, mode: str) -> list[tuple[int, ...]]:
    """Along one padded axis, (sign, shift, start, end) for the picture and then each reflection."""
    shared = int(mode == "reflect" and length > 1)  # "reflect" does not repeat the outermost pixel
    period, total = length - shared, before + length + after
    found: list[tuple[int, ...]] = [(1, before, before, before + length)]
    for n in range(math.floor(-before / period), math.ceil(after / period) + 1):
        if n:
            edge = before + n * period
            start, end = (edge + shared, edge + length) if n > 0 else (edge, edge + period)
            sign, shift = (-1, edge + length) if n % 2 else (1, edge)
            found.append((sign, shift, max(start, 0), min(end, total)))
    return found


_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
}


def cut(image: Array, top: int, left: int, height: int, width: int) -> Array:
    """A view of a box that must lie inside the picture."""
    rows, columns = image.shape[:2]
    if not (0 <= top < top + height <= rows and 0 <= left < left + width <= columns):
        raise MXNetError(
            f"A box {height} high and {width} wide at row {top}, column {left} does not lie inside "
            f"a picture {rows} high and {columns} wide. Move the box or make it smaller."
        )
    return image[top : top + height, left : left + width]


def random_box(image: Array, scale: Span, ratio: tuple[float, float]) -> Params | None:
    """A box with its share of the area from `scale` and its width / height from `ratio`.

    Gives None if ten tries all stick out of the picture.
    """
    rows, columns = image.shape[:2]
    for _ in range(10):
        area = rows * columns * uniform(scale)
        # Drawing the logarithm makes 2:1 and 1:2 equally likely.
        aspect = math.exp(uniform((math.log(ratio[0]), math.log(ratio[1]))))
        height, width = round(math.sqrt(area / aspect)), round(math.sqrt(area * aspect))
        if 0 < height <= rows and 0 < width <= columns:
            top, left = rng().integers(rows - height + 1), rng().integers(columns - width + 1)
            return {"top": int(top), "left": int(left), "height": height, "width": width}
    return None
