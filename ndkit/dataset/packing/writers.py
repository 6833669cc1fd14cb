"""Writing prepared pictures in each of the packed formats."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.sources import records
from ndkit.dataset.sources.labels import tidy
from ndkit.errors import MXNetError
from ndkit.formats import hdf5, lst, pickles, rec, version
from ndkit.formats.binary import MAX_BYTES_IN_MEMORY


class Item(NamedTuple):
    """A prepared picture: uint8 (H, W, C) pixels, or for a .rec the bytes of a picture file."""

    image: Any
    label: Array
    id: int
    path: str


class Job(NamedTuple):
    """What a writer gets. `file(suffix)` is where to write the file with that suffix."""

    items: Iterable[Item]
    most: int  # how many items there are, unless some are skipped
    classes: list[str] | None
    channels: int | None  # how to decode a .rec; None for as it is stored
    file: Callable[[str], Path]


def write_pickle(job: Job) -> None:
    with job.file(".pkl").open("wb") as file:
        pickles.write(file, _in_memory(job), zipped=False)


def write_zipped_pickle(job: Job) -> None:
    with job.file(".pkl.gz").open("wb") as file:
        pickles.write(file, _in_memory(job), zipped=True)


def write_npz(job: Job) -> None:
    with job.file(".npz").open("wb") as file:
        np.savez(file, **_in_memory(job))


def write_hdf5(job: Job) -> None:
    path, labels = job.file(".h5"), list[Any]()
    hdf5.write_rows(path, "images", _images(job, labels))
    hdf5.add(path, _besides_images(job, labels))


def write_records(job: Job) -> None:
    with (
        job.file(".rec").open("wb") as file,
        job.file(".idx").open("wb") as index,
        job.file(".lst").open("wb") as listing,
    ):
        for item in job.items:
            entry = lst.Entry(item.id, tuple(item.label.ravel().tolist()), item.path)
            listing.write(lst.line(entry).encode(errors="backslashreplace"))
            index.write(f"{item.id}\t{file.tell()}\n".encode())
            rec.write(file, rec.pack((0, item.label, item.id, 0), item.image))
        text = records.description(job.classes, job.channels, file.tell())
    job.file(records.CLASSES_SUFFIX).write_bytes(text.encode())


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
        labels.append(item.label.tolist())
        yield item.image


def _in_memory(job: Job) -> dict[str, Any]:
    labels: list[Any] = []
    for position, image in enumerate(_images(job, labels)):
        if position == 0:
            if job.most * image.nbytes > MAX_BYTES_IN_MEMORY:
                raise MXNetError(
                    f"{job.most:,} pictures of shape {image.shape} take over 8 GiB, the limit for "
                    "a format that is held in memory. Give a smaller size, or pack to .h5 or .rec."
                )
            images = np.empty((job.most, *image.shape), np.uint8)
        images[position] = image
    return {"images": images[: len(labels)], **_besides_images(job, labels)}


def _besides_images(job: Job, labels: list[Any]) -> dict[str, Any]:
    names = {"classes": job.classes} if job.classes else {}
    return {"labels": tidy(labels), **names, version.KEY: version.CURRENT}
