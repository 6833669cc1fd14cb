"""Datasets whose samples are (picture, label). A picture is a uint8 NDArray of shape (H, W, C).

`transform`, if given, takes the picture and the label, and returns both.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ndkit import dataset as ds
from ndkit.arguments import one_of
from ndkit.dataset.sources.classic import cifar_files, mnist_files, recognised
from ndkit.errors import FormatError
from ndkit.gluon.data.dataset import Dataset
from ndkit.ndarray import NDArray

__all__ = ["CIFAR10", "MNIST", "FashionMNIST", "ImageFolderDataset"]

Transform: TypeAlias = Callable[[NDArray, Any], Any] | None


class _Published(Dataset):
    _name: str

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        train: bool = True,
        transform: Transform = None,
    ) -> None:
        usage = "train" if train else "test"
        folder = Path(root or f"~/.mxnet/datasets/{self._name}").expanduser()
        is_cifar = self._name == "cifar10"
        if usage not in (cifar_files if is_cifar else mnist_files)(folder):
            folder = ds.download(self._name, root)
        source = (ds.Cifar10Dataset if is_cifar else ds.MnistDataset)(folder, usage=usage)
        if (found := recognised(np.asarray(source.labels))) not in (None, self._name):
            raise FormatError(
                f"{folder.absolute()} holds {found}, not {self._name}; their files have the same "
                "names. Keep each of them in a folder of its own."
            )
        self._data, self._label = NDArray(source.images), source.labels
        self._transform = transform

    def __getitem__(self, idx: Any) -> Any:
        assert self._label is not None
        sample = self._data[idx], self._label[idx]
        return self._transform(*sample) if self._transform else sample

    def __len__(self) -> int:
        return len(self._data)


class MNIST(_Published):
    """Handwritten digits: uint8 (28, 28, 1) pictures with int32 labels. A slice gives a batch.

    Files that are already in `root` are used, and any others are downloaded to it. With no `root`,
    it looks where MXNet keeps them, ~/.mxnet/datasets, and then in ndkit's cache.
    """

    _name = "mnist"


class FashionMNIST(_Published):
    """Clothes in ten classes: uint8 (28, 28, 1) pictures. The arguments are those of MNIST."""

    _name = "fashion-mnist"


class CIFAR10(_Published):
    """Photos in ten classes: RGB uint8 (32, 32, 3) pictures. The arguments are those of MNIST."""

    _name = "cifar10"


class ImageFolderDataset(Dataset):
    """A folder with a folder for each class: uint8 (H, W, 3) pictures, or (H, W, 1) with flag=0.

    `synsets` lists the classes' names, and `items` each file with its label. `options`, such as
    `class_indexing`, `usage` and `skip_unreadable`, are those of `dataset.ImageFolderDataset`.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        flag: int = 1,
        transform: Transform = None,
        **options: Any,
    ) -> None:
        one_of("flag", flag, (0, 1))
        self._source = ds.ImageFolderDataset(root, True, channels=3 if flag else 1, **options)
        self._transform = transform
        self.synsets = self._source.classes
        labels = np.asarray(self._source.labels).tolist()
        self.items = list(zip(map(str, self._source.paths), labels, strict=True))

    def __getitem__(self, idx: int) -> Any:
        pixels, label = self._source[idx]
        sample = NDArray(pixels), int(label)
        return self._transform(*sample) if self._transform else sample

    def __len__(self) -> int:
        return len(self._source)
