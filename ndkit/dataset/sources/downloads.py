"""Downloading the full MNIST, Fashion-MNIST and CIFAR-10. Nothing else in ndkit needs them."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import pooch

from ndkit.dataset.sources.classic import CIFAR_ARCHIVE, cifar_files, idx_files
from ndkit.errors import FormatError, MXNetError
from ndkit.formats.binary import open_unzipped


class Published(NamedTuple):
    """Where a dataset's files are, and their checksums as they are published and once unpacked.

    `present` finds the files in a folder that a loader would read, by their names in these tables.
    """

    url: str
    checksums: dict[str, str]
    unpacked: dict[str, str]
    present: Callable[[Path], dict[str, Path]]


def _idx_present(folder: Path) -> dict[str, Path]:
    return {
        f"{part}-{kind}-idx{3 if kind == 'images' else 1}-ubyte.gz": path
        for (part, kind), path in idx_files(folder).items()
    }


def _cifar_present(folder: Path) -> dict[str, Path]:
    return {path.name: path for paths in cifar_files(folder).values() for path in paths}


PUBLISHED = {
    "mnist": Published(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        {
            "train-images-idx3-ubyte.gz": "sha1:6c95f4b05d2bf285e1bfb0e7960c31bd3b3f8a7d",
            "train-labels-idx1-ubyte.gz": "sha1:2a80914081dc54586dbdf242f9805a6b8d2a15fc",
            "t10k-images-idx3-ubyte.gz": "sha1:c3a25af1f52dad7f726cce8cacb138654b760d48",
            "t10k-labels-idx1-ubyte.gz": "sha1:763e7fa3757d93b0cdec073cef058b2004252c17",
        },
        {
            "train-images-idx3-ubyte.gz": "md5:6bbc9ace898e44ae57da46a324031adb",
            "train-labels-idx1-ubyte.gz": "md5:a25bea736e30d166cdddb491f175f624",
            "t10k-images-idx3-ubyte.gz": "md5:2646ac647ad5339dbf082846283269ea",
            "t10k-labels-idx1-ubyte.gz": "md5:27ae3e4e09519cfbb04c329615203637",
        },
        _idx_present,
    ),
    "fashion-mnist": Published(
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        {
            "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
        },
        {
            "train-images-idx3-ubyte.gz": "md5:f4a8712d7a061bf5bd6d2ca38dc4d50a",
            "train-labels-idx1-ubyte.gz": "md5:9018921c3c673c538a1fc5bad174d6f9",
            "t10k-images-idx3-ubyte.gz": "md5:8181f5470baa50b63fa0f6fddb340f0a",
            "t10k-labels-idx1-ubyte.gz": "md5:15d484375f8d13e6eb1aabb0c3f46965",
        },
        _idx_present,
    ),
    "cifar10": Published(
        "https://www.cs.toronto.edu/~kriz/",
        {CIFAR_ARCHIVE: "md5:c32a1d4ab5d03f1284b67883e8d87530"},
        {
            "data_batch_1.bin": "sha1:aadd24acce27caa71bf4b10992e9e7b2d74c2540",
            "data_batch_2.bin": "sha1:c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
            "data_batch_3.bin": "sha1:1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
            "data_batch_4.bin": "sha1:aab85764eb3584312d3c7f65fd2fd016e36a258e",
            "data_batch_5.bin": "sha1:26e2849e66a845b7f1e4614ae70f4889ae604628",
            "test_batch.bin": "sha1:67eb016db431130d61cd03c7ad570b013799c88c",
            "data_batch_1": "md5:c99cafc152244af753f735de768cd75f",
            "data_batch_2": "md5:d4bba439e000b95fd0a9bffe97cbabec",
            "data_batch_3": "md5:54ebc095f3ab1f0389bbae665268c751",
            "data_batch_4": "md5:634d18415352ddfa80567beed471001a",
            "data_batch_5": "md5:482c414d41f54cd18b22e5b47cb7c3cb",
            "test_batch": "md5:40351d587109b95175f43aff81a1287e",
        },
        _cifar_present,
    ),
}


def cache_folder() -> Path:
    """Where downloads and the sample folder are kept: $NDKIT_CACHE, or the system's own cache."""
    return Path(os.environ.get("NDKIT_CACHE") or pooch.os_cache("ndkit")).expanduser()


def download(
    name: str, root: str | os.PathLike[str] | None = None, *, progress: bool = True
) -> Path:
    """The folder of "mnist", "fashion-mnist" or "cifar10", downloaded first if need be.

    Give the result to `load`, `MnistDataset` or `Cifar10Dataset`. Files go to ndkit's cache, or to
    `root`, and their checksums are verified every time. One in `root` that fails is refused, never
    replaced. With $NDKIT_MIRROR set, files come from $NDKIT_MIRROR/NAME/ instead.
    """
    if name not in PUBLISHED:
        raise MXNetError(f"There is no download called {name!r}. Choose from {list(PUBLISHED)}.")
    url, checksums, _, _ = PUBLISHED[name]
    folder = cache_folder() / name if root is None else Path(root).expanduser()
    missing = list(checksums) if root is None else _missing(name, folder)
    if mirror := os.environ.get("NDKIT_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}/"
    for file in missing:
        try:
            pooch.retrieve(url + file, checksums[file], file, folder, progressbar=progress)
        except (OSError, ValueError) as error:
            raise MXNetError(
                f"{url + file} could not be downloaded: {error}\nTry again, or put the files in a "
                "folder and give it as root. ndkit.samples.fashion_mnist() needs no network."
            ) from error
    return folder


def _missing(name: str, folder: Path) -> list[str]:
    """The files that a user's folder still needs, once those in it have proved to be right."""
    published = PUBLISHED[name]
    present = published.present(folder)
    for file, path in present.items():
        as_published = _has(published.checksums.get(file), path, unzip=False)
        if not as_published and not _has(published.unpacked.get(file), path, unzip=True):
            raise FormatError(
                f"{path} is not the published file of {name}: its checksum differs. It belongs to "
                "another dataset, or is damaged. Give another folder as root, or move it away. "
                f"To use the files as they are, call ds.load({str(folder)!r})."
            )
    if name == "cifar10" and present and CIFAR_ARCHIVE not in present:
        if len(present) < 6:  # the archive would not be read, with these beside it
            raise FormatError(
                f"{folder} has only {len(present)} of CIFAR-10's 6 batches. Give another folder as "
                "root, or move them away."
            )
        return []
    return [file for file in published.checksums if file not in present]


def _has(checksum: str | None, path: Path, unzip: bool) -> bool:
    algorithm, _, wanted = (checksum or "").partition(":")
    with suppress(FormatError), open_unzipped(path) if unzip else path.open("rb") as file:
        return (
            bool(wanted) and hashlib.file_digest(cast(Any, file), algorithm).hexdigest() == wanted
        )
    return False
