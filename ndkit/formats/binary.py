"""Reading a binary file that may be cut short, or may lie about the sizes of its parts."""

import gzip
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ndkit.errors import FormatError

MAX_BYTES_IN_MEMORY = 8 * 2**30
_PIECE = 2**24
_MAX_AXES = 32


@contextmanager
def open_unzipped(path: Path) -> Iterator[BinaryIO]:
    """Open a file, through gzip if it is gzipped. Browsers often unzip a file but keep its name."""
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if zipped else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FormatError(
                f"{path}, at byte {file.tell()}: the gzip data is cut short or damaged ({error}). "
                "Copy or download it again."
            ) from error


def checksum(path: Path) -> int:
    """A file's CRC-32."""
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(2**20):
            crc = zlib.crc32(piece, crc)
    return crc


class Reader:
    """Reads fields in order. Its errors name the file and the offset of the field at fault."""

    def __init__(self, file: BinaryIO, name: object) -> None:
        self.file, self.name = file, name
        self.field_offset = 0

    def error(self, problem: str) -> FormatError:
        return FormatError(f"{self.name}, at byte {self.field_offset}: {problem}")

    def take(self, count: int, what: str) -> bytearray:
        """Read in pieces, so that a false size cannot claim more memory than the file holds."""
        self.field_offset = self.file.tell()
        if self.field_offset + count > MAX_BYTES_IN_MEMORY:
            raise self.error(f"{what} claims {count:,} bytes, but the whole may be 8 GiB at most.")
        data = bytearray()
        while len(data) < count:
            piece = self.file.read(min(count - len(data), _PIECE))
            if not piece:
                raise self.error(
                    f"{what} needs {count:,} bytes, but only {len(data):,} are left. "
                    "The file is cut short or damaged: copy or make it again."
                )
            data += piece
        return data

    def expect_end(self) -> None:
        """Refuse leftover bytes. Reaching the end also makes gzip verify its checksum."""
        self.field_offset = self.file.tell()
        if self.file.read(1):
            raise self.error("there is more data than the header says. The file is damaged.")

    def numbers(self, layout: str, what: str) -> tuple[int, ...]:
        """Read integers that are laid out as the `struct` module's `layout` says."""
        return struct.unpack(layout, self.take(struct.calcsize(layout), what))

    def shape(self, rank: int, dtype: DTypeLike) -> tuple[int, ...]:
        """Read the lengths of `rank` axes."""
        if not 0 <= rank <= _MAX_AXES:
            raise self.error(f"an array cannot have {rank} axes. The file is damaged.")
        return tuple(self.array((rank,), dtype, "a shape").tolist())

    def array(self, shape: tuple[int, ...], dtype: DTypeLike, what: str) -> NDArray[Any]:
        """Read an array that is stored in C order."""
        if min(shape, default=0) < 0 or math.prod(filter(None, shape)) >= 2**56:
            raise self.error(f"{what} cannot have the shape {shape}. The file is damaged.")
        data = self.take(math.prod(shape) * np.dtype(dtype).itemsize, what)
        return np.frombuffer(data, dtype).reshape(shape)
