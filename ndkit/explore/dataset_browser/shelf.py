"""A dataset of any kind, as parts whose pictures can be read in any order."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ndkit import samples
from ndkit.arguments import Array
from ndkit.dataset import Dataset, NumpySlicesDataset, Source
from ndkit.dataset.packing.inspection import examine, open_parts, stored_image
from ndkit.dataset.pipeline.sample import as_array
from ndkit.dataset.sources import notes
from ndkit.dataset.sources.folder import FileSource
from ndkit.dataset.sources.labels import are_classes, tidy
from ndkit.dataset.sources.listing import Listing
from ndkit.errors import FormatError, MXNetError
from ndkit.explore.parts import shrink
from ndkit.formats import picture
from ndkit.viz.pixels import Pixels, as_hwc, to_pixels

MOST_FROM_A_STREAM = 1000
_MOST_BYTES_FROM_A_STREAM = 2**29
_PREVIEW_SIDE = 256
_PREVIEWS_KEPT = 72


class Preview(NamedTuple):
    """A picture made small; or a red cross, and why the picture cannot be read."""

    pixels: Pixels
    problem: str = ""


class Shelf:
    """The `parts` of a dataset, each picture's class name in `names`, and `notes` for the user."""

    def __init__(self, data: Any) -> None:
        self.path = samples.folder(messy=True) if data is None else data
        self._preview = lru_cache(_PREVIEWS_KEPT)(_preview)
        self._problems: dict[tuple[str, int], str] | None = None
        self._examined: object = None  # the state of the files in which those were found
        if isinstance(self.path, str | os.PathLike):
            self.root = Path(self.path).expanduser().absolute()
            self.open()
            return
        self.path, self._watched, self._opened = None, list[Path](), _state([])
        self._hold({"data": _as_source(data)}, [])
        if self.parts["data"] is not data and not _is_pair(data):
            self.notes = [f"These are the first {len(self.parts['data']):,} of one pass."]

    def open(self) -> None:
        """Forget what was found in the files, and list them again."""
        self._preview.cache_clear()
        self._problems = None
        if self.path is None:
            return
        with notes.collected() as noted:
            self._hold(open_parts(self.root), noted)
        # Adding, removing or renaming a file changes its folder's time.
        below = Listing(self.root).walk() if self.root.is_dir() else ()
        self._watched = [self.root, *(folder.root for folder in below)]
        self._opened = _state(self._watched)

    def keep_up(self) -> None:
        """List the files again if some have come or gone."""
        if _state(self._watched) != self._opened:
            self.open()

    def preview(self, part: str, position: int) -> Preview:
        source = self.parts[part]
        index = int(source.indices[position])
        return self._preview(source, index, _state(_files(source, [index])))

    def problems(self, before_reading: Callable[[], object]) -> dict[tuple[str, int], str]:
        """What is wrong at each (part, position). Every picture is read, if any has changed."""
        state = [_state(_files(source, source.indices)) for source in self.parts.values()]
        if self._problems is None or state != self._examined:
            before_reading()
            report = examine(self.parts)
            found = {
                (name, position): reason
                for name, part in report.parts.items()
                for position, reason in part.unreadable.items()
            }
            for group in report.duplicates:
                for place in group:  # groups go split by split, so a leak shows at their ends
                    twin = group[-1] if place.part == group[0].part else group[0]
                    twin = group[0] if twin is place else twin
                    found[place.part, place.position] = f"It has the same pixels as {twin.name}."
            self._problems, self._examined = dict(sorted(found.items())), state
        return self._problems

    def as_typed(self, text: str) -> str:
        """The text with shorter paths: as the user's relative one begins, or else from it on."""
        if self.path is None or not self.root.is_dir():
            return text
        typed = Path(self.path)
        start = "" if typed.expanduser().is_absolute() or not typed.parts else f"{typed}{os.sep}"
        root = self.root.resolve() if ".." in self.root.parts else self.root
        return text.replace(f"{root}{os.sep}", start)

    def _hold(self, parts: dict[str, Source], noted: list[str]) -> None:
        self.parts, self.notes = parts, noted
        self.names = {part: _class_names(source) for part, source in parts.items()}


def _files(source: Source, indices: Iterable[int]) -> Iterable[str]:
    if not isinstance(source, FileSource):
        return ()
    return (os.path.join(source.root, source.files[index]) for index in indices)  # noqa: PTH118


def _state(paths: Iterable[str | Path]) -> int:
    """A number that changes when one of these files or folders does."""
    state = 0
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116 (there may be very many)
            state = hash((state, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError:
            state = hash((state, None))
    return state


def _preview(source: Source, index: int, _state_of_file: int) -> Preview:
    try:
        image = stored_image(source, index, at_least=_PREVIEW_SIDE)
    except FormatError as error:
        cross = np.full((96, 96, 3), 128, np.uint8)
        cv2.drawMarker(cross, (48, 48), (170, 20, 20), cv2.MARKER_TILTED_CROSS, 50, 8)
        return Preview(cross, str(error))
    return Preview(shrink(to_pixels(image), _PREVIEW_SIDE))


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
