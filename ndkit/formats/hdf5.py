"""HDF5 files: named arrays that are read and written a piece at a time."""

import io
import itertools
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ndkit.errors import FormatError

_CHUNK_BYTES = 2**16
_MAX_DEPTH = 2


def read(path: Path) -> dict[str, Any]:
    """The attributes, groups and arrays in a file, by name. The arrays stay on disk until indexed.

    The file stays open for as long as one of those arrays is in use.
    """
    try:
        return _contents(h5py.File(path, "r"), _MAX_DEPTH)
    except FormatError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise FormatError(
            f"{path}, which ends at byte {path.stat().st_size}, is not a whole HDF5 file "
            f"({error}). Copy or pack it again."
        ) from error


def _contents(group: Any, depth: int) -> dict[str, Any]:
    """Links and arrays that lead to other files are left out."""
    contents = dict(group.attrs)
    for name in group:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        item = group[name]
        if isinstance(item, h5py.Group) and depth > 1:
            contents[name] = _contents(item, depth - 1)
        elif isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
            if item.size and not _is_written(item):
                where = f"{item.file.filename}: the array {name!r} of shape {item.shape}"
                raise FormatError(f"{where} was not written to its end. Pack the file again.")
            contents[name] = item
    return contents


def _is_written(array: Any) -> bool:
    """HDF5 silently gives zeros for the parts of an array that are not in the file."""
    if array.chunks is None:
        return array.id.get_storage_size() > 0
    counts = (
        math.ceil(size / chunk) for size, chunk in zip(array.shape, array.chunks, strict=True)
    )
    return array.id.get_num_chunks() == math.prod(counts)


def names(path: Path) -> set[str]:
    """The names of all that a file holds: arrays, groups, and the attributes of any of them."""
    with h5py.File(path, "r") as file:
        return {*file, *file.attrs, *(name for item in file.values() for name in item.attrs)}


def write(
    path: Path, name: str, rows: Iterable[NDArray[Any]], rest: Callable[[], dict[str, Any]]
) -> None:
    """Write one array, whose `rows` are not kept in memory, then the small ones in `rest()`."""
    rows = iter(rows)
    with _Disk(path) as disk:
        with h5py.File(disk, "w") as file:
            for first in rows:
                count = math.ceil(_CHUNK_BYTES / first.nbytes)
                block = np.stack([first, *itertools.islice(rows, count - 1)])
                if name not in file:
                    shape, largest = (0, *first.shape), (None, *first.shape)
                    stored = file.create_dataset(
                        name, shape, first.dtype, maxshape=largest, chunks=block.shape
                    )
                stored.resize(len(stored) + len(block), axis=0)
                stored[-len(block) :] = block
                disk.check()
            for key, value in rest().items():
                array = np.asarray(value)  # HDF5 has no type for NumPy's text, so that is UTF-8
                file[key] = array.astype(h5py.string_dtype()) if array.dtype.kind == "U" else array
        disk.check()


class _Disk(io.FileIO):
    """A file that keeps its errors for `check`, because HDF5 crashes the process on a full disk.

    It also crashes if it cannot read back what it wrote, so what did not fit is held in memory.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.error: OSError | None = None
        self._held: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        left = memoryview(data).cast("B")
        try:
            while left and not self.error:
                left = left[super().write(left) :]
        except OSError as error:
            self.error = error.with_traceback(None)
        if left:
            self._held.append((self.tell(), bytes(left)))
        return len(data)

    def readinto(self, buffer: Any) -> int:
        start, wanted = self.tell(), memoryview(buffer).cast("B")
        count = super().readinto(wanted) or 0
        wanted[count:] = bytes(len(wanted) - count)
        for position, data in self._held:
            first, last = max(start, position), min(start + len(wanted), position + len(data))
            if first < last:
                wanted[first - start : last - start] = data[first - position : last - position]
        return len(wanted)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def check(self) -> None:
        if self.error:
            raise self.error
