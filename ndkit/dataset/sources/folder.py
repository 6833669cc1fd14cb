"""Sources that read picture files from a folder."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ndkit.dataset.sources import labels as labelling
from ndkit.dataset.sources.encoded import EncodedSource
from ndkit.dataset.sources.listing import Listing, some
from ndkit.errors import FormatError
from ndkit.formats import lst, picture


class FileSource(EncodedSource):
    """Pictures that are `files`, whose paths are relative to `root`."""

    root: Path
    files: list[str]

    @property
    def paths(self) -> list[Path]:
        """The path of each picture, in the order of `labels`."""
        return [self.root / self.files[index] for index in self.indices]

    def name(self, index: int) -> str:
        return labelling.printable(str(self.root / self.files[index]))

    def data(self, index: int) -> bytes:
        return picture.read_bytes(self.root / self.files[index])


class ImageFolderDataset(FileSource):
    """The pictures in a folder that has a folder for each class, as columns `image` and `label`.

    With `decode=True` an image is upright RGB uint8 (H, W, 3); otherwise it is the file's bytes as
    1-D uint8. A label is an int32 position in `classes`, the folders' names sorted as text. Give
    `class_indexing`, a list of names or another dataset's `class_indexing`, to choose the labels.

    `check=True` decodes everything now and names the files that fail; `skip_unreadable=True` leaves
    them out with a warning. Other options: `channels` (1, 3 or 4), `background` for transparent
    parts, `value_range` for 16-bit grey, `shuffle`, `num_shards`, `shard_id` and
    `num_parallel_workers`.

    >>> from ndkit import samples
    >>> data = ImageFolderDataset(samples.folder() / "train", decode=True)
    >>> data.classes
    ['astronaut', 'cat', 'coffee', 'galaxies', 'rocket']
    """

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        decode: bool = False,
        class_indexing: labelling.ClassIndexing | None = None,
        **options: Any,
    ) -> None:
        listing = Listing(dataset_dir)
        if list(map(str, listing.deeper_roots())) == ["images"]:  # Office-31: domain/images/class
            listing = Listing(listing.root / "images")
        listing.check_depth(classes_known=class_indexing is not None)
        self.root = listing.root
        self.files = [path for path in listing.pictures if "/" in path]
        self.ignored = [path for path in listing.pictures if "/" not in path] + listing.others
        self.ids = np.arange(len(self.files))

        folders = sorted(set(map(labelling.class_name, listing.folders)))
        self.class_indexing = labelling.indexing(
            folders if class_indexing is None else class_indexing
        )
        used = {labelling.class_name(_top(path)) for path in self.files}
        if unknown := sorted(used - set(self.class_indexing)):
            raise FormatError(
                f"{self.root} has the folder(s) {some(unknown)}, but class_indexing has only "
                f"{some(list(self.class_indexing))}. Rename them, or add them to it."
            )
        for surprise in _surprises(listing, self.class_indexing, class_indexing is None):
            warnings.warn(f"In {self.root}, {surprise}", stacklevel=2)
        labels = [self.class_indexing[labelling.class_name(_top(path))] for path in self.files]
        classes = labelling.names_in_order(self.class_indexing)
        super().__init__(np.array(labels, np.int32), decode, classes=classes, **options)

    def __repr__(self) -> str:
        mapping = [f"{label} = {name}" for name, label in self.class_indexing.items()]
        return f"<ImageFolderDataset: {len(self)} pictures, labels {some(mapping)}>"


ImageFolderDatasetV2 = ImageFolderDataset


class ImageListDataset(FileSource):
    """The pictures that a .lst file names, as columns `image` and `label`.

    Its paths are relative to `root`, by default the folder that holds the .lst. One whole number
    for each picture gives int32 labels; anything else gives float32. The options are those of
    `ImageFolderDataset`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Sequence[lst.Entry],
        root: str | os.PathLike[str] | None = None,
        decode: bool = False,
        **options: Any,
    ) -> None:
        if isinstance(path, str | os.PathLike):
            entries, beside = lst.read(path), Path(path).parent
        else:
            entries, beside = list(path), Path()
        self.root = Path(beside if root is None else root).expanduser().absolute()
        self.files = [entry.path for entry in entries]
        self.ids = np.array([entry.id for entry in entries])
        if not any((self.root / file).is_file() for file in self.files):
            raise FormatError(
                f"None of the listed pictures ({some(self.files)}) is in {self.root}. "
                "Give the folder that their paths start from as root (--root)."
            )
        labels = labelling.tidy([entry.labels for entry in entries])
        options.setdefault("classes", labelling.names_from_paths(self.files, labels))
        super().__init__(labels, decode, **options)


def _top(path: str) -> str:
    return path.partition("/")[0]


def _surprises(listing: Listing, indexing: dict[str, int], sorted_by_us: bool) -> Iterator[str]:
    """What the folder's owner may not have meant."""
    if loose := [path for path in listing.pictures if "/" not in path]:
        yield f"pictures outside the class folders are left out: {some(loose)}."
    spellings: dict[str, str] = {}
    for name, label in indexing.items():
        first = spellings.setdefault(name.strip().casefold(), name)
        if indexing[first] != label:
            yield f"{first!r} and {name!r} are two classes. If they are one, merge their folders."
    if not sorted_by_us:
        return
    names, used = listing.folders, set(map(_top, listing.pictures))
    if empty := [name for name in names if name not in used]:
        yield f"folders with no pictures still take up a label: {some(empty)}."
    if all(map(str.isdecimal, names)) and names != sorted(names, key=int):
        yield f"names sort as text ({some(names)}). Give class_indexing for another order."
