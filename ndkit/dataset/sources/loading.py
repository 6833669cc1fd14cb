"""`load`: one call that opens a dataset, whatever form it is stored in."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.sources import classic, part_names
from ndkit.dataset.sources.arrays import ArraySource
from ndkit.dataset.sources.finding import find_parts, is_pair, text_labels
from ndkit.dataset.sources.folder import ImageFolderDataset, ImageListDataset
from ndkit.dataset.sources.labels import ClassIndexing
from ndkit.dataset.sources.layout import Layout
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import hdf5, kinds, lst, npz, pickles

AnyPath = str | os.PathLike[str]
Opener = Callable[..., Source]

_READERS: dict[str, Callable[[Path], Any]] = {
    **dict.fromkeys([".pkl", ".pkl.gz", ".pickle", ".pickle.gz", ".p"], pickles.read),
    **dict.fromkeys([".h5", ".hdf5"], hdf5.read),
    ".npz": npz.read,
    ".npy": npz.read_npy,
}


def load(
    path: AnyPath,
    labels: AnyPath | None = None,
    *,
    usage: str | None = None,
    root: AnyPath | None = None,
    **options: Any,
) -> Source:
    """Open a folder or a packed file as a dataset with the columns `image` and `label`.

    `path` is a folder of class folders, a folder of MNIST's or CIFAR-10's files, or a .pkl,
    .pkl.gz, .npz, .npy, .h5, .rec or .lst file. Images are (H, W, C), RGB or grey, and uint8 unless
    the file holds another dtype. Loading a pickle never runs code from it.

    `usage` picks a part, such as "test", which also finds Testing or seg_test; the default is
    "train". `labels` is the file of labels for a file that holds only images; for NAME_images.pkl
    the default is NAME_labels.pkl. `root` is where a .lst file's pictures are. The options, such as
    `shuffle` and `class_indexing`, go to the source.

    >>> from ndkit import samples
    >>> image, label = load(samples.folder(), usage="test")[0]
    >>> image.dtype, image.shape[2], int(label)
    (dtype('uint8'), 3, 0)
    """
    found = parts(path, labels, root, options.pop("class_indexing", None), usage)
    return found[part_names.choose(found, usage, path)](**options)


def parts(
    path: AnyPath,
    labels: AnyPath | None = None,
    root: AnyPath | None = None,
    classes: ClassIndexing | None = None,
    usage: str | None = None,
) -> dict[str, Opener]:
    """For each part of a stored dataset, a function that opens it. A lone part is called "".

    `classes` and `usage` choose between the readings of a folder that has two.
    """
    if not isinstance(path, str | os.PathLike):
        raise MXNetError(f"Give the path of a folder or a file, not a {type(path).__name__}.")
    path = Path(path).expanduser()
    if not path.exists():
        raise FormatError(f"There is no file or folder {path}. Check the path.")
    if labels is not None and (path.is_dir() or suffix(path) in (".lst", ".rec")):
        raise MXNetError(
            f"{path} has labels of its own, so it cannot use {labels} as a file of labels. "
            "Give a part as usage (--usage), and a list's folder as root (--root)."
        )
    if path.is_dir():
        return _folder_parts(path, classes, usage)
    if classes is not None:
        raise MXNetError(
            f"class_indexing (--classes) numbers class folders, but {path} has its labels already."
        )
    if suffix(path) == ".lst":
        return {"": partial(ImageListDataset, path, root, decode=True)}
    if suffix(path) == ".rec":
        return {"": partial(_whole_rec, path)}
    contents = _read(path)
    if labels is not None or isinstance(contents, np.ndarray):
        labels = Path(labels).expanduser() if labels else _labels_file(path)
        contents = [contents, _read(labels)]
        if not is_pair(contents):
            raise FormatError(f"{path} must hold only the images, and {labels} only the labels.")
    found = find_parts(contents, path)
    texts = text_labels([part.labels for part in found.values()], path)
    return {
        name: partial(ArraySource, part.images, part.labels, path, classes=texts or part.classes)
        for name, part in found.items()
    }


def is_dataset(path: Path) -> bool:
    """Whether a path is meant for `load`, rather than being one picture."""
    return path.is_dir() or suffix(path) in kinds.DATASETS or kinds.is_archive(path.name)


def suffix(path: Path) -> str:
    """The ending that names a file's format, in lower case: ".h5", or ".pkl.gz"."""
    return "".join(path.suffixes[-2:] if path.suffix.lower() == ".gz" else path.suffix).lower()


def _whole_rec(path: Path, **options: Any) -> Source:
    """Every record is used. An .idx serves only to show that the file has lost its end."""
    options.setdefault("decode", True)
    data = RecordDataset(path, **options)
    if (index := path.with_suffix(".idx")).exists():
        listed = [offset for _, offset in lst.read_index(index, str)]
        absent = np.setdiff1d(listed, np.concatenate([data.offsets, data.pictureless]))
        if absent.size:
            problem = f"{index.name} lists a record here, but there is none. Pack the file again."
            raise data.file.error(absent[0], problem)
    return data


def _read(path: Path) -> Any:
    if kinds.is_archive(path.name):
        raise FormatError(f"{path} is an archive. Unzip it, and open the folder that comes out.")
    if suffix(path) not in _READERS:
        raise FormatError(
            f"{path} is not a kind of dataset that ndkit opens. Give a folder, or a file that ends "
            f"in {', '.join(kinds.DATASETS)}."
        )
    if not path.is_file():
        raise FormatError(f"There is no file {path}. Check the path.")
    return _READERS[suffix(path)](path)


def _labels_file(path: Path) -> Path:
    partner = path.with_name(re.sub(r"(.*)images", r"\1labels", path.name))
    if partner == path or not partner.is_file():
        raise FormatError(
            f"{path} holds one array and no labels. Give both files: load(images, labels)."
        )
    return partner


def _folder_parts(
    folder: Path, classes: ClassIndexing | None, usage: str | None
) -> dict[str, Opener]:
    if classes is None and (files := classic.mnist_files(folder)):
        return {part: partial(classic.MnistDataset, folder, usage=part) for part in files}
    if classes is None and (batches := classic.cifar_files(folder)):
        return {part: partial(classic.Cifar10Dataset, folder, usage=part) for part in batches}
    layout = Layout(folder, classes, usage)
    return {
        name: partial(ImageFolderDataset, layout, decode=True, usage=name) for name in layout.parts
    }
