"""Pictures that are stored as one big array."""

import math
import zlib
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline import copies
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.sources import labels as labelling
from ndkit.dataset.sources.finding import flat_array
from ndkit.errors import FormatError, MXNetError
from ndkit.formats.binary import MAX_BYTES_IN_MEMORY
from ndkit.formats.picture import MAX_PIXELS

_CHANNELS = (1, 3, 4)
_FOR_DECODING = {"channels", "background", "value_range"}
_BLOCK = 1024


class ArraySource(Source):
    """Columns `image` and `label` from two arrays. The images may be an HDF5 array on disk.

    Images keep their dtype and values, and come out as (H, W, C) however they were stored.
    """

    def __init__(self, images: Any, labels: Any, origin: object, **options: Any) -> None:
        for name in ("decode", "check", "skip_unreadable"):  # there is nothing to decode
            options.pop(name, None)
        for name in _FOR_DECODING.intersection(options):
            raise MXNetError(f"{origin} holds ready-made arrays, so it cannot use {name}.")
        self._images, self._origin = _image_array(images, origin), origin
        self._stored_labels = flat_array(labels, "labels", origin)
        if self._stored_labels.dtype.kind == "U":
            texts, given = self._stored_labels.ravel().tolist(), options.get("classes") or ()
            names = given if set(texts) <= set(given) else labelling.in_order(set(texts))
            numbers = {name: number for number, name in enumerate(names)}
            self._stored_labels = np.array([numbers[text] for text in texts])
            options["classes"] = names
        self._stored_labels = labelling.tidy(self._stored_labels)
        count, labelled = len(self._images), len(self._stored_labels)
        if count != labelled or count == 0:
            raise FormatError(f"{origin} has {count} pictures and {labelled} labels.")
        super().__init__(count, labels=self._stored_labels, **options)
        if self.classes and labelling.are_classes(self._stored_labels):
            largest, named = self._stored_labels.max(), len(self.classes)
            if largest >= named:
                raise FormatError(f"{origin} has the label {largest}, but {named} class names.")

    @property
    def images(self) -> Array:
        """All the pictures in memory, as one (N, H, W, C) array."""
        whole = np.array_equal(self.indices, np.arange(len(self._images)))
        return _channels_last(self._images[:] if whole else self._images[:][self.indices])

    def name(self, index: int) -> str:
        return f"picture {index} of {self._origin}"

    def read(self, index: int) -> tuple[Any, ...]:
        try:
            image = self._images[index]
        except OSError as error:
            raise FormatError(f"{self.name(index)} is damaged ({error}).") from error
        return _channels_last(image[None])[0], self._stored_labels[index]

    def _copies(self, indices: Array) -> Array | None:
        """Only pictures whose middle rows are equal need to be read whole."""
        middle = self._images.shape[1] // 2 if len(self._images.shape) > 2 else slice(None)
        clues = np.zeros(len(self._images), np.uint32)
        for start in (np.unique(indices // _BLOCK) * _BLOCK).tolist():
            rows = np.ascontiguousarray(self._images[start : start + _BLOCK, middle])
            clues[start : start + _BLOCK] = list(map(zlib.crc32, rows))
        return copies.find(indices, clues[indices], lambda i: copies.digest(self._images[i]))


def _image_array(images: Any, origin: object) -> Any:
    if isinstance(images, list) and images and all(isinstance(i, np.ndarray) for i in images):
        if len({image.shape for image in images}) > 1:
            raise FormatError(f"The pictures in {origin} differ in shape. Resize them to one.")
        if len(images) * images[0].nbytes > MAX_BYTES_IN_MEMORY:
            raise FormatError(f"The pictures in {origin} take over 8 GiB, the limit.")
        images = np.stack(images)
    shape: Any = getattr(images, "shape", None) or ()
    flat_square = len(shape) == 2 and math.isqrt(shape[1]) ** 2 == shape[1]
    coloured = len(shape) == 4 and (shape[3] in _CHANNELS or shape[1] in _CHANNELS)
    if not (flat_square or len(shape) == 3 or coloured) or images.dtype.kind not in "biuf":
        raise FormatError(
            f"The pictures in {origin} have shape {shape}. They must be numbers of shape "
            "(N, H, W, C), (N, C, H, W), (N, H, W) or, if square and grey, (N, H * W)."
        )
    if not 0 < math.prod(shape[1:]) <= 4 * MAX_PIXELS:
        raise FormatError(f"The pictures in {origin} are empty or too large: {shape[1:]}.")
    return images


def _channels_last(images: Array) -> Array:
    if images.ndim == 2:
        side = math.isqrt(images.shape[1])
        return images.reshape(-1, side, side, 1)
    if images.ndim == 3:
        return images[..., None]
    return images if images.shape[3] in _CHANNELS else images.transpose(0, 2, 3, 1)
