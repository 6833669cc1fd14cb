"""The reader's own pictures, made small enough to train on in a lesson."""

import os
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array, whole
from ndkit.dataset import fitting
from ndkit.dataset.packing.inspection import stored_image
from ndkit.dataset.packing.writers import check_memory
from ndkit.dataset.pipeline import copies
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources import loading, part_names
from ndkit.dataset.sources.arrays import ArraySource
from ndkit.dataset.sources.encoded import DECODING_THREADS, note_skipped
from ndkit.dataset.sources.labels import ClassIndexing
from ndkit.dataset.sources.notes import note, some
from ndkit.errors import FormatError, MXNetError
from ndkit.samples.datasets import fashion_mnist

_MANY_CLASSES = 1000


class _Thumbnail(NamedTuple):
    image: Array
    label: int
    name: str
    digest: bytes  # of the picture that it was made from


def train_and_test(
    path: str | os.PathLike[str] | None = None,
    size: int = 32,
    *,
    class_indexing: ClassIndexing | None = None,
    usage: str | None = None,
    **options: Any,
) -> tuple[ArraySource, ArraySource]:
    """Two datasets in memory: your own pictures, or the bundled Fashion-MNIST if `path` is None.

    `path` and the other arguments are those of `dataset.load`. Its train and test (or val) parts
    are kept if it has them; otherwise a quarter of each class is held back, the same on every run.
    No picture is in both, and bad files are left out with a note. Each picture is cropped to a
    square and resized, to (size, size, C). Both datasets have `images`, `labels` and `classes`.

    >>> from ndkit import samples
    >>> train, test = train_and_test(samples.folder())
    >>> train.images.shape, len(test), test.classes[1]
    ((72, 32, 32, 3), 20, 'cat')
    """
    if path is None:
        return fashion_mnist(train=True), fashion_mnist(train=False)
    size = whole("size", size, 1)
    files = {key: options.pop(key, None) for key in ("labels", "root")}
    parts = loading.parts(path, **files, classes=class_indexing, usage=usage)
    chosen = part_names.choose(parts, usage, path)
    others = [name for name in parts if name != chosen]
    held_back = [part_names.match(role, others) for role in ("test", "val")]
    sources = [parts[name](**options) for name in [chosen, *filter(None, held_back)][:2]]
    classes = _classes(sources, path)
    check_memory(sum(map(len, sources)), (size, size, 3))

    def in_memory(thumbnails: list[_Thumbnail]) -> ArraySource:
        images, labels, *_ = zip(*thumbnails, strict=True)
        return ArraySource(np.stack(images), np.array(labels), path, classes=classes)

    shrunk = [_shrunk(source, size) for source in sources]
    if len(sources) == 1:
        (source,), (every,) = sources, shrunk
        readable = source.subset(np.isin(source.indices, list(every)))
        sides: Any = readable.split([0.75, 0.25], seed=0)
        shrunk = [{index: every[index] for index in side.indices.tolist()} for side in sides]
    train, test = (list(thumbnails.values()) for thumbnails in shrunk)
    return in_memory(_without(test, train)), in_memory(test)


def _classes(sources: list[Source], path: object) -> list[str]:
    labels = np.concatenate([np.asarray(source.labels) for source in sources])
    if labels.ndim != 1 or labels.dtype.kind not in "iu" or len(set(labels.tolist())) < 2:
        raise MXNetError(
            f"A classifier needs at least two classes, and one for each picture, but {path} does "
            "not have that. Put the pictures of each class in a folder of their own."
        )
    low, high = labels.min().item(), labels.max().item()
    if low < 0 or high >= max(_MANY_CLASSES, 2 * len(np.unique(labels))):
        raise MXNetError(
            f"A classifier has an output for each label from 0 up, but {path} has "
            f"{len(np.unique(labels)):,} labels that lie from {low:,} to {high:,}. Number the "
            "classes 0, 1, 2 and so on."
        )
    names = sources[0].classes or []
    return names + [str(label) for label in range(len(names), high + 1)]


def _shrunk(source: Source, size: int) -> dict[int, _Thumbnail]:
    """The pictures that can be read, by their index."""
    labels = np.asarray(source.labels)

    def read(position: int) -> _Thumbnail | str:
        index = source.indices[position]
        try:  # a large JPEG decodes much faster at a reduced size
            image = stored_image(source, index, at_least=4 * size)
        except FormatError as error:
            return str(error)
        small = fitting.crop(image, size, size)
        return _Thumbnail(small, labels[position], source.name(index), copies.digest(image))

    results = list(ordered_map(read, range(len(source)), DECODING_THREADS))
    problems = [result for result in results if isinstance(result, str)]
    if len(problems) == len(results):
        raise FormatError(f"None of {len(results):,} pictures can be read. {problems[0]}")
    if problems:
        note_skipped(problems, len(results))
    pairs = zip(source.indices.tolist(), results, strict=True)
    return {index: result for index, result in pairs if not isinstance(result, str)}


def _without(test: list[_Thumbnail], train: list[_Thumbnail]) -> list[_Thumbnail]:
    """The training pictures that are not copies of a test picture."""
    tested = {thumbnail.digest for thumbnail in test}
    leaks = [thumbnail.digest in tested for thumbnail in train]
    names = [thumbnail.name for thumbnail, leak in zip(train, leaks, strict=True) if leak]
    if all(leaks):
        raise MXNetError(
            f"Every training picture, such as {names[0]}, is also a test picture. Keep each in one "
            "part only, or give the training folder by itself."
        )
    if names:
        note(
            f"{len(names):,} picture(s) are in the test part too, and not trained on: {some(names)}"
        )
    return [thumbnail for thumbnail, leak in zip(train, leaks, strict=True) if not leak]
