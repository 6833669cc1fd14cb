"""MNIST, Fashion-MNIST and CIFAR-10, from the files in which they are published."""

import os
import re
import tarfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources.arrays import ArraySource
from ndkit.dataset.sources.finding import find_parts
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import idx, pickles

FASHION_CLASSES = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
CIFAR_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
CIFAR_ARCHIVE = "cifar-10-binary.tar.gz"

# How the training and test labels begin. The two datasets' files have the same names.
_FIRST_LABELS = {
    "mnist": ([5, 0, 4, 1, 9, 2, 1, 3, 1, 4], [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]),
    "fashion-mnist": ([9, 0, 0, 3, 0, 2, 7, 2, 5, 5], [9, 2, 1, 1, 6, 1, 4, 6, 5, 7]),
}
_MNIST_FILE = re.compile(r"(train|t10k)-(images|labels)[-.]idx[13]-ubyte(\.gz)?", re.IGNORECASE)
_CIFAR_FILE = re.compile(r"(data|test)_batch(_\d)?(\.bin)?")
_CIFAR_ROW = 1 + 3 * 32 * 32  # a label, then the red, green and blue planes


class MnistDataset(ArraySource):
    """MNIST or Fashion-MNIST from a folder of idx files: uint8 (28, 28, 1) images, int32 labels.

    The files may be gzipped. `usage` is "train", "test" or "all"; by default "train", if the folder
    has it. `schema` is accepted for MindSpore's sake and not read. The `classes` are digits, or
    clothes for Fashion-MNIST, which is known by its first labels or by "fashion" in the folder's
    name. `images` and `labels` are the whole arrays. Other options: `shuffle`, `num_shards` and
    `shard_id`.
    """

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        schema: object = None,
        *,
        usage: str | None = None,
        **options: Any,
    ) -> None:
        folder = Path(dataset_dir).expanduser()
        if usage is None and schema in ("train", "test", "all"):  # later MindSpore's second place
            usage = str(schema)
        files = mnist_files(folder)
        example = "train-images-idx3-ubyte and train-labels-idx1-ubyte"
        parts = [files[part] for part in _chosen(usage, files, folder, example)]
        pairs = [ArraySource(idx.read(x), idx.read(y), f"{x} (with {y.name})") for x, y in parts]
        if len({pair[0][0].shape for pair in pairs}) > 1:
            raise FormatError(f"The training and test pictures in {folder} differ in shape.")
        images = np.concatenate([pair.images for pair in pairs])
        labels = np.concatenate([np.asarray(pair.labels) for pair in pairs])
        title = folder.absolute().parent.name if folder.name == "raw" else folder.absolute().name
        is_fashion = "fashion" in (recognised(labels) or title.lower())
        names = FASHION_CLASSES if is_fashion else list("0123456789")
        options.setdefault("classes", names if labels.max() < 10 else None)
        super().__init__(images, labels, folder, **options)


class Cifar10Dataset(ArraySource):
    """CIFAR-10 from a folder of its files: RGB uint8 (32, 32, 3) images and int32 labels.

    The folder holds the binary or the Python version, or cifar-10-binary.tar.gz unopened. The other
    arguments are those of `MnistDataset`.
    """

    def __init__(
        self, dataset_dir: str | os.PathLike[str], usage: str | None = None, **options: Any
    ) -> None:
        folder = Path(dataset_dir).expanduser()
        files = cifar_files(folder)
        parts = _chosen(usage, files, folder, "data_batch_1.bin or test_batch.bin")
        rows = np.concatenate([_cifar_rows(path, part) for part in parts for path in files[part]])
        images = rows[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy()
        options.setdefault("classes", CIFAR_CLASSES)
        super().__init__(images, rows[:, 0], folder, **options)


def recognised(labels: Array) -> str | None:
    """The dataset whose labels begin as these do: "mnist", "fashion-mnist" or None."""
    first = labels[:10].tolist()
    return next((name for name, starts in _FIRST_LABELS.items() if first in starts), None)


def idx_files(folder: Path) -> dict[tuple[str, str], Path]:
    """The file that is read for ("train", "images"), ("t10k", "labels") and so on, if any."""
    found: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.glob("*")):
        if (match := _MNIST_FILE.fullmatch(path.name)) and path.is_file():
            found.setdefault((match[1].lower(), match[2].lower()), path)
    return found


def mnist_files(folder: Path) -> dict[str, tuple[Path, Path]]:
    """The file of images and the file of labels, for each part that has both."""
    found = idx_files(folder)
    return {
        part: (found[prefix, "images"], found[prefix, "labels"])
        for part, prefix in (("train", "train"), ("test", "t10k"))
        if (prefix, "images") in found and (prefix, "labels") in found
    }


def cifar_files(folder: Path) -> dict[str, list[Path]]:
    """The files of each part that is there."""
    for place in (folder, folder / "cifar-10-batches-bin", folder / "cifar-10-batches-py"):
        found: dict[str, dict[str, Path]] = {}
        for path in sorted(place.glob("*_batch*")):
            if (part := _cifar_part(path.name)) and path.is_file():
                found.setdefault(part, {})[path.stem] = path
        if found:
            return {part: list(paths.values()) for part, paths in found.items()}
    archive = folder / CIFAR_ARCHIVE
    return {"train": [archive], "test": [archive]} if archive.is_file() else {}


def _chosen(usage: str | None, present: Collection[str], folder: Path, example: str) -> list[str]:
    if usage not in (None, "train", "test", "all"):
        raise MXNetError(f"usage must be 'train', 'test' or 'all', not {usage!r}.")
    if not present:
        raise FormatError(
            f"{folder} does not hold files such as {example}. Check the path, or use ds.download."
        )
    if usage in (None, "all"):
        return list(present) if usage else list(present)[:1]
    if usage not in present:
        raise FormatError(f"{folder} has no complete {usage} part, only {', '.join(present)}.")
    return [usage]


def _cifar_part(name: str) -> str | None:
    match = _CIFAR_FILE.fullmatch(name)
    return {"data": "train", "test": "test"}[match[1]] if match else None


def _cifar_rows(path: Path, part: str) -> Array:
    if path.name == CIFAR_ARCHIVE:
        return _rows_in_archive(path, part)
    if path.suffix == ".bin":
        return _split_rows(path.read_bytes(), path)
    images, labels, _ = next(iter(find_parts(pickles.read(path), path).values()))
    if getattr(images, "shape", None) != (len(labels), _CIFAR_ROW - 1):
        raise FormatError(f"{path} does not hold one row of 3072 values for each label.")
    if not set(np.ravel(labels).tolist()) <= set(range(10)):
        raise FormatError(f"{path} has labels other than 0 to 9, so it is not part of CIFAR-10.")
    return np.column_stack([np.array(labels, np.uint8), images])


def _rows_in_archive(path: Path, part: str) -> Array:
    batches = {}
    with path.open("rb") as file:
        try:
            with tarfile.open(fileobj=file, mode="r:gz") as archive:
                for member in archive:
                    wanted = _cifar_part(member.name.rpartition("/")[2]) == part
                    if wanted and (batch := archive.extractfile(member)):
                        batches[member.name] = _split_rows(batch.read(), f"{member.name} in {path}")
        except (EOFError, OSError, tarfile.TarError, zlib.error) as error:
            problem = f"the archive is cut short or damaged ({error}). Download it again."
            raise FormatError(f"{path}, at byte {file.tell()}: {problem}") from error
    if not batches:
        raise FormatError(f"{path} has no {part} part. Download it again.")
    return np.concatenate([batches[name] for name in sorted(batches)])


def _split_rows(data: bytes, name: object) -> Array:
    if (extra := len(data) % _CIFAR_ROW) or not data:
        raise FormatError(
            f"{name}, at byte {len(data) - extra}: a picture needs {_CIFAR_ROW} bytes, but only "
            f"{extra} are left. The file is cut short: download it again."
        )
    return np.frombuffer(data, np.uint8).reshape(-1, _CIFAR_ROW)
