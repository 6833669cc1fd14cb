"""Writing prepared pictures in each of the packed formats."""

import gzip
import math
import os
import pickle
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources import records
from ndkit.dataset.sources.labels import tidy
from ndkit.errors import MXNetError
from ndkit.formats import hdf5, lst, rec, version
from ndkit.formats.binary import MAX_BYTES_IN_MEMORY, checksum

_PIECE = 2**22
_FOR_THE_REST = 2**26  # of the limit for a file in memory: room for labels and names


class Item(NamedTuple):
    """A prepared picture: uint8 (H, W, C) pixels, or for a .rec the bytes of a picture file."""

    image: Any
    label: Array
    id: int
    path: str
    digest: bytes = b""  # of the pixels as they were read, if copies are looked for


class Job(NamedTuple):
    """What a writer gets. `files` says where to write, by suffix."""

    items: Iterable[Item]
    most: int  # how many items there are, unless some are skipped
    classes: list[str] | None
    channels: int | None  # how to decode a .rec; None for as it is stored
    files: dict[str, Path]
    check: Callable[[], None]  # raises if the user has asked to stop


class _InPieces:
    """A file whose long writes can be stopped."""

    def __init__(self, file: Any, check: Callable[[], None]) -> None:
        self._file, self._check = file, check

    def write(self, data: bytes) -> int:
        for start in range(0, len(data), _PIECE):
            self._check()
            self._file.write(memoryview(data)[start : start + _PIECE])
        return len(data)


def write_pickle(job: Job) -> None:
    with job.files[".pkl"].open("wb") as file:
        pickle.dump(_in_memory(job), _InPieces(file, job.check), protocol=4)


def write_zipped_pickle(job: Job) -> None:
    with (
        job.files[".pkl.gz"].open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as zipped,
    ):
        pickle.dump(_in_memory(job), _InPieces(zipped, job.check), protocol=4)


def write_npz(job: Job) -> None:
    """As `numpy.savez` does, which on a full disk leaves an archive open to fail again later."""
    arrays = _in_memory(job)
    with job.files[".npz"].open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(_InPieces(member, job.check), np.asarray(value))


def write_hdf5(job: Job) -> None:
    labels: list[Any] = []
    hdf5.write(job.files[".h5"], "images", _images(job, labels), lambda: _rest(job, labels))


def write_records(job: Job) -> None:
    with (
        job.files[".rec"].open("wb") as file,
        job.files[".idx"].open("wb") as index,
        job.files.get(".lst", Path(os.devnull)).open("wb") as listing,
    ):
        for item in job.items:
            index.write(f"{item.id}\t{file.tell()}\n".encode())
            rec.write(file, rec.pack((0, item.label, item.id, 0), item.image))
            entry = lst.Entry(item.id, tuple(item.label.ravel().tolist()), item.path)
            listing.write(lst.line(entry).encode(errors="backslashreplace"))
        size = file.tell()
    written = {s: checksum(path) for s, path in job.files.items() if s != records.CLASSES_SUFFIX}
    text = records.description(job.classes, job.channels, size, written)
    job.files[records.CLASSES_SUFFIX].write_bytes(text.encode())


WRITERS = {
    ".pkl": write_pickle,
    ".pkl.gz": write_zipped_pickle,
    ".npz": write_npz,
    ".h5": write_hdf5,
    ".rec": write_records,
}


def _images(job: Job, labels: list[Any]) -> Iterator[Array]:
    """Each picture, checked to be of one shape with the first. Its label goes into `labels`."""
    first = None
    for item in job.items:
        first = first or item
        if item.image.shape != first.image.shape:
            raise MXNetError(
                f"One array needs one shape, but {first.path} is {first.image.shape} and "
                f"{item.path} is {item.image.shape}. Give a size, such as size=(64, 64) or "
                "--size 64x64, or pack to .rec, which holds any sizes."
            )
        labels.append(item.label[()])
        yield item.image


def check_memory(count: int, shape: tuple[int, ...]) -> None:
    """Refuse more pictures than a format that is read whole could be loaded with."""
    if count * math.prod(shape) > MAX_BYTES_IN_MEMORY - _FOR_THE_REST:
        raise MXNetError(
            f"{count:,} pictures of shape {shape} pass 8 GiB, the limit for a format that is held "
            "in memory. Give a smaller size, or pack to .h5 or .rec."
        )


def _in_memory(job: Job) -> dict[str, Any]:
    labels: list[Any] = []
    for position, image in enumerate(_images(job, labels)):
        if position == 0:
            check_memory(job.most, image.shape)
            images = np.empty((job.most, *image.shape), np.uint8)
        images[position] = image
    return {"images": images[: len(labels)], **_rest(job, labels)}


def _rest(job: Job, labels: list[Any]) -> dict[str, Any]:
    names = {"classes": job.classes} if job.classes else {}
    return {"labels": tidy(labels), **names, version.KEY: version.CURRENT}
