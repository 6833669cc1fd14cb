"""Downloading the full MNIST, Fashion-MNIST and CIFAR-10. Nothing else in ndkit needs them."""

import os
from collections.abc import Callable, Sized
from pathlib import Path
from typing import NamedTuple

import pooch

from ndkit.dataset.sources.classic import CIFAR_ARCHIVE, cifar_files, mnist_files
from ndkit.errors import MXNetError


class Published(NamedTuple):
    """Where a dataset's files are, their checksums, and how to find its parts in a folder."""

    url: str
    checksums: dict[str, str]
    parts: Callable[[Path], Sized]


PUBLISHED = {
    "mnist": Published(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        {
            "train-images-idx3-ubyte.gz": "sha1:6c95f4b05d2bf285e1bfb0e7960c31bd3b3f8a7d",
            "train-labels-idx1-ubyte.gz": "sha1:2a80914081dc54586dbdf242f9805a6b8d2a15fc",
            "t10k-images-idx3-ubyte.gz": "sha1:c3a25af1f52dad7f726cce8cacb138654b760d48",
            "t10k-labels-idx1-ubyte.gz": "sha1:763e7fa3757d93b0cdec073cef058b2004252c17",
        },
        mnist_files,
    ),
    "fashion-mnist": Published(
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        {
            "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
        },
        mnist_files,
    ),
    "cifar10": Published(
        "https://www.cs.toronto.edu/~kriz/",
        {CIFAR_ARCHIVE: "md5:c32a1d4ab5d03f1284b67883e8d87530"},
        cifar_files,
    ),
}


def cache_folder() -> Path:
    """Where downloads and the sample folder are kept: $NDKIT_CACHE, or the system's own cache."""
    return Path(os.environ.get("NDKIT_CACHE") or pooch.os_cache("ndkit")).expanduser()


def download(
    name: str, root: str | os.PathLike[str] | None = None, *, progress: bool = True
) -> Path:
    """The folder of "mnist", "fashion-mnist" or "cifar10", downloaded first if need be.

    Give the result to `load`, `MnistDataset` or `Cifar10Dataset`. Files go to ndkit's cache, where
    their checksums are verified every time, or to `root`. Files that are already in `root` are used
    as they are. With $NDKIT_MIRROR set, files come from $NDKIT_MIRROR/NAME/ instead.
    """
    if name not in PUBLISHED:
        raise MXNetError(f"There is no download called {name!r}. Choose from {list(PUBLISHED)}.")
    url, checksums, parts = PUBLISHED[name]
    folder = cache_folder() / name if root is None else Path(root).expanduser()
    if root is not None and len(parts(folder)) == 2:
        return folder
    if mirror := os.environ.get("NDKIT_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}/"
    for file, checksum in checksums.items():
        if root is not None and (folder / file).exists():
            continue
        try:
            pooch.retrieve(url + file, checksum, file, folder, progressbar=progress)
        except (OSError, ValueError) as error:
            raise MXNetError(
                f"{url + file} could not be downloaded: {error}\nTry again, or put the files in a "
                "folder and give it as root. ndkit.samples.fashion_mnist() needs no network."
            ) from error
    return folder
