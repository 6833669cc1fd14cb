"""The masks and boxes that go with a picture, and how they follow when it moves.

Points count pixel edges: the first pixel spans (0, 0) to (1, 1), and its centre is (0.5, 0.5).

A mask is never given to OpenCV, which knows few dtypes. A picture of pixel numbers is moved in its
place, and each number then says which label to copy.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from ndkit.arguments import Array
from ndkit.context import cpu
from ndkit.errors import MXNetError
from ndkit.ndarray import NDArray
from ndkit.tape import to_numpy
from ndkit.transforms.boxes import Boxes, Piece, checked_boxes

Size = tuple[int, int]


class Move(NamedTuple):
    """What a step did to a picture. Masks need only `sources`, and boxes only `pieces`.

    `sources` gives each new pixel's old number, as in `numbered`, or 0 where there was none.
    """

    size: Size
    sources: Callable[[], Array]
    pieces: Callable[[], Sequence[Piece]]
    mask_fill: float = 0


class Targets(NamedTuple):
    """Masks and boxes by name. `size` is their picture's, or None until that is decoded."""

    given: Mapping[str, Any]
    masks: Mapping[str, Array]
    boxes: Mapping[str, Boxes]
    size: Size | None = None

    def beside(self, image: Any, step: object = None) -> "Targets":
        """Checked against their picture: the first one, or the result of a step that moves none."""
        sizes = sizes_of(image)
        if not sizes or self.size in sizes:
            return self
        if self.size is not None:
            raise MXNetError(
                f"{step!r} is said to move no pixels, but it changed the picture's size from "
                f"{self.size} to {sizes[0]}. Leave moves_pixels=False out."
            )
        height, width = size = sizes[0]
        for name, mask in self.masks.items():
            if mask.shape[:2] != size:
                raise MXNetError(
                    f"The picture is {height} high and {width} wide, but {name!r} has shape "
                    f"{mask.shape}. A mask is ({height}, {width}), or ({height}, {width}, layers)."
                    f"{_naming(name)}"
                )
        whole = [Piece(np.eye(2, 3), (0, 0, width, height))]
        boxes = {name: boxes.moved(whole) for name, boxes in self.boxes.items()}
        return Targets(self.given, self.masks, boxes, size)

    def after(self, move: Move) -> "Targets":
        """Moved as their picture was."""
        sources = move.sources() if self.masks else np.zeros(0)
        pieces = move.pieces() if self.boxes else ()
        masks = {name: pick(mask, sources, move.mask_fill) for name, mask in self.masks.items()}
        boxes = {name: boxes.moved(pieces) for name, boxes in self.boxes.items()}
        return Targets(self.given, masks, boxes, move.size)

    def results(self) -> dict[str, Any]:
        """Each in memory of its own, and of the kind that was given."""
        arrays = {name: mask.copy() for name, mask in self.masks.items()}
        arrays |= {name: boxes.upright() for name, boxes in self.boxes.items()}
        return {name: _as_given(arrays[name], value) for name, value in self.given.items()}


def targets_of(image: Any, given: Mapping[str, Any]) -> Targets:
    """Check what came with a picture. Names tell boxes from masks, and None is left out."""
    given = {name: value for name, value in given.items() if value is not None}
    boxes = {name: checked_boxes(value) for name, value in given.items() if names_boxes(name)}
    masks = {name: _checked_mask(name, value) for name, value in given.items() if name not in boxes}
    return Targets(given, masks, boxes).beside(image)


def names_boxes(name: str) -> bool:
    """Whether a column holds boxes, as "boxes" and "bbox" do."""
    return "box" in name.lower() and "mask" not in name.lower()


def numbered(shape: Sequence[int], first: int = 1) -> Array:
    """An array of floats that count up from `first`, row by row."""
    end = first + int(np.prod(shape, dtype=np.int64))
    return np.arange(first, end, dtype=np.float32 if end <= 2**24 else np.float64).reshape(shape)


def pick(mask: Array, sources: Array, fill: float = 0) -> Array:
    """The mask's label at each of `sources`, which count its pixels from 1. 0 picks `fill`.

    >>> pick(np.array([[5, 6], [7, 8]]), np.array([[4, 0, 1]]), fill=255).tolist()
    [[8, 255, 5]]
    """
    if fill and np.array(fill).astype(mask.dtype).item() != fill:
        raise MXNetError(
            f"A mask of {mask.dtype} cannot hold mask_fill={fill}. Choose another label, or "
            "convert the mask with .astype('int64')."
        )
    places = sources.reshape(sources.shape[:2]).astype(np.intp) - 1
    moved = mask.reshape(-1, *mask.shape[2:]).take(places, axis=0)
    moved[places < 0] = fill
    return moved


def affine_move(old: Size, new: Size, matrix: Array) -> Move:
    """The move in which each point (x, y) goes to `matrix @ (x, y, 1)`."""

    def sources() -> Array:
        between_centres = shifted_origin(matrix, 0.5)
        return cv2.warpAffine(numbered(old), between_centres, new[::-1], flags=cv2.INTER_NEAREST)

    return Move(new, sources, lambda: [Piece(matrix, (0, 0, new[1], new[0]))])


def window_map(left: float, top: float, width: float, height: float, size: Sequence[int]) -> Array:
    """The 2x3 matrix that stretches a window over a picture of `size`, (height, width)."""
    across, down = size[1] / width, size[0] / height
    return np.array([[across, 0, -across * left], [0, down, -down * top]])


def shifted_origin(matrix: Array, by: float) -> Array:
    """The same map, for points measured from (by, by). OpenCV's origin is at (0.5, 0.5)."""
    return np.column_stack([matrix[:, :2], matrix @ (by, by, 1) - by])


def size_of(image: Any) -> Size:
    """The (height, width) of an (H, W, C) array or a PIL image."""
    return (image.height, image.width) if isinstance(image, Image.Image) else image.shape[:2]


def sizes_of(image: Any) -> list[Size]:
    """The sizes that a picture could have, in either layout. The likelier is first."""
    if isinstance(image, Image.Image):
        return [size_of(image)]
    shape: Any = np.shape(image) if isinstance(image, list) else getattr(image, "shape", ())
    if len(shape) not in (2, 3):
        return []
    both = [tuple(shape[:2]), tuple(shape[-2:])]
    return both[::-1] if shape[-1] > 4 >= shape[0] else both


def _checked_mask(name: str, mask: Any) -> Array:
    array = to_numpy(mask)
    if array.ndim not in (2, 3) or array.dtype.kind not in "biuf":
        raise MXNetError(
            f"A mask is an array with a label for each pixel, but {name!r} is {array.dtype} of "
            f"shape {array.shape}. ds.read_mask reads one from a file.{_naming(name)}"
        )
    return array


def _naming(name: str) -> str:
    advice = (
        " In map, leave other columns out of input_columns, and call a column of boxes 'boxes'."
    )
    return "" if "mask" in name.lower() else advice


def _as_given(array: Array, given: Any) -> Any:
    if isinstance(given, NDArray):
        return NDArray(array, cpu()).as_in_context(given.context)
    if not isinstance(given, Image.Image):
        return array
    image = Image.fromarray(array)
    if given.mode == "P":
        image.putpalette(given.getpalette() or [])
    return image
