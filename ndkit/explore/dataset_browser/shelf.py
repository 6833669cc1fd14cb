"""A dataset of any kind, as parts whose pictures can be read in any order."""

import itertools
import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from ndkit import samples
from ndkit.arguments import Array
from ndkit.dataset import Dataset, NumpySlicesDataset, Source
from ndkit.dataset.packing.inspection import examine, open_parts, stored_image
from ndkit.dataset.pipeline.sample import as_array
from ndkit.dataset.sources.labels import are_classes, tidy
from ndkit.errors import FormatError, MXNetError
from ndkit.explore.parts import shrink
from ndkit.formats import picture
from ndkit.viz.pixels import Pixels, as_hwc, to_pixels

MOST_FROM_A_STREAM = 1000
_MOST_BYTES_FROM_A_STREAM = 2**29
_PREVIEW_SIDE = 256


class Preview(NamedTuple):
    """A picture made small; or a red cross, and why the picture cannot be read."""

    pixels: Pixels
    problem: str = ""


class Shelf:
    """The `parts` of a dataset, each picture's class name in `names`, and `notes` for the user."""

    def __init__(self, data: Any) -> None:
        self.path = samples.folder(messy=True) if data is None else data
        if isinstance(self.path, str | os.PathLike):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                self.parts = open_parts(self.path)
            self.notes = [str(warning.message) for warning in caught]
        else:
            self.path, self.parts = None, {"data": _as_source(data)}
            self.notes = []
            if self.parts["data"] is not data and not _is_pair(data):
                self.notes = [f"These are the first {len(self.parts['data']):,} of one pass."]
        self.names = {part: _class_names(source) for part, source in self.parts.items()}

    def preview(self, part: str, position: int) -> Preview:
        source = self.parts[part]
        try:
            image = stored_image(source, source.indices[position], at_least=_PREVIEW_SIDE)
        except FormatError as error:
            cross = np.full((96, 96, 3), 128, np.uint8)
            cv2.drawMarker(cross, (48, 48), (170, 20, 20), cv2.MARKER_TILTED_CROSS, 50, 8)
            return Preview(cross, str(error))
        return Preview(shrink(to_pixels(image), _PREVIEW_SIDE))

    @cached_property
    def problems(self) -> dict[str, dict[int, str]]:
        """For each part, what is wrong at each position. This reads every picture, once."""
        report = examine(self.parts)
        found = {name: dict(part.unreadable) for name, part in report.parts.items()}
        for first, second, *rest in report.duplicates:
            for place in (first, second, *rest):
                twin = second if place is first else first
                found[place.part][place.position] = f"It has the same pixels as {twin.name}."
        return found


def _as_source(data: Any) -> Source:
    """A source as it is, a pair (images, labels), or the start of any stream of such pairs."""
    if isinstance(data, Source) and "image" in data.column_names:
        return data
    if _is_pair(data):
        return NumpySlicesDataset((data[0], tidy(as_array(data[1]))), ["image", "label"])
    images, labels, held = [], [], 0
    for image, label in itertools.islice(_pictures(data), MOST_FROM_A_STREAM):
        images.append(as_hwc(image))
        labels.append(label)
        held += images[-1].nbytes
        if held > _MOST_BYTES_FROM_A_STREAM:
            break
    if not images:
        raise MXNetError("This dataset is empty, so there is nothing to browse.")
    columns = {"image": images, "label": tidy(labels)}
    return NumpySlicesDataset(columns, classes=getattr(data, "classes", None))


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple) and len(data) == 2


def _pictures(data: Any) -> Iterator[tuple[Array, Array]]:
    """Each picture and its label, taken out of its batch and decoded if need be."""
    if isinstance(data, Dataset):
        named = [name for name in ("image", "label") if name in data.column_names]
        data = data.create_tuple_iterator(named if "image" in named else None, epoch=0)
    if not hasattr(data, "__iter__") and not hasattr(data, "__getitem__"):
        raise MXNetError(
            f"Give a folder, a packed file, a dataset or (images, labels): not {data!r}."
        )
    for sample in data:
        values = sample if isinstance(sample, tuple | list) else [sample]
        image, label = as_array(values[0]), as_array(values[1] if len(values) > 1 else 0)
        if image.ndim == 4:
            yield from zip(image, label if label.ndim else np.zeros(len(image)), strict=True)
        else:
            yield picture.decode(image) if image.ndim == 1 else image, label


def _class_names(source: Source) -> Array:
    """Each picture's class name; its number if it has no name, and "" if labels are not classes."""
    labels, classes = source.labels, source.classes or []
    if labels is None or not are_classes(labels):
        return np.full(len(source), "")
    return np.array([classes[k] if k < len(classes) else str(k) for k in labels.tolist()], str)
