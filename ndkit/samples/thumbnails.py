"""The reader's own pictures, made small enough to train on in a lesson."""

import os

import numpy as np

from ndkit.dataset import fitting
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources import loading
from ndkit.dataset.sources.arrays import ArraySource
from ndkit.dataset.sources.encoded import DECODING_THREADS, EncodedSource
from ndkit.errors import MXNetError
from ndkit.formats.picture import Pixels
from ndkit.samples.datasets import fashion_mnist

_HELD_BACK = ("test", "testing", "val", "valid", "validation")


def train_and_test(
    path: str | os.PathLike[str] | None = None, size: int = 32
) -> tuple[ArraySource, ArraySource]:
    """Two datasets in memory: your own pictures, or the bundled Fashion-MNIST if `path` is None.

    `path` is anything that `dataset.load` opens. Its train and test (or val) parts are kept if it
    has them; otherwise a quarter of each class is held back, the same on every run. Each picture
    is cropped to a square and resized, to uint8 (size, size, C). Both datasets have `images`,
    `labels` and `classes`.

    >>> from ndkit import samples
    >>> train, test = train_and_test(samples.folder())
    >>> train.images.shape, len(test), test.classes[1]
    ((72, 32, 32, 3), 20, 'cat')
    """
    if path is None:
        return fashion_mnist(train=True), fashion_mnist(train=False)
    parts = {name.lower(): name for name in loading.parts(path)}
    held_back = next((parts[name] for name in _HELD_BACK if name in parts), None)
    train = loading.load(path)
    if held_back and len(parts) > 1:
        test = loading.load(path, usage=held_back)
    else:
        train, test = train.split([0.75, 0.25], seed=0)  # type: ignore[assignment]
    labels = np.concatenate([np.asarray(train.labels), np.asarray(test.labels)])
    if labels.ndim != 1 or labels.dtype.kind not in "iu" or len(set(labels.tolist())) < 2:
        raise MXNetError(
            f"A classifier needs at least two classes, and one for each picture, but {path} does "
            "not have that. Put the pictures of each class in a folder of their own."
        )
    classes = train.classes or [str(label) for label in range(labels.max() + 1)]
    return _shrunk(train, size, classes, path), _shrunk(test, size, classes, path)


def _shrunk(source: Source, size: int, classes: list[str], origin: object) -> ArraySource:
    def read(index: int) -> Pixels:
        if isinstance(source, EncodedSource):  # a large JPEG decodes much faster at a reduced size
            return fitting.crop(source.pixels(index, at_least=4 * size), size, size)
        return fitting.crop(source.read(index)[0], size, size)

    images = np.stack(list(ordered_map(read, source.indices, DECODING_THREADS)))
    return ArraySource(images, source.labels, origin, classes=classes)
