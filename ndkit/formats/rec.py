"""MXNet's .rec file: records one after another, with no header for the file as a whole.

A record is a u32 magic number, a u32 that holds a flag (top 3 bits) and a length, the bytes, and
zeros up to a multiple of 4. The magic must never appear at a multiple of 4 inside a record, so the
writer cuts the record into pieces at those places, and the reader joins them again.

The record of a picture holds a 24-byte header, any further labels, and then the picture's file.
"""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndkit.errors import FormatError, MXNetError
from ndkit.formats.float32 import changed_by_float32

MAGIC = struct.pack("<I", 0xCED7230A)
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_HEADER = struct.Struct("<IfQQ")


class IRHeader(NamedTuple):
    """What a record says about its picture. `flag` counts the labels; 0 means one plain number."""

    flag: int
    label: Any
    id: int
    id2: int


def pack(header: tuple[int, Any, int, int], s: bytes) -> bytes:
    """Put an `IRHeader` in front of the bytes `s`. The label is a number or a list of numbers.

    >>> unpack(pack(IRHeader(0, 3, 7, 0), b"picture"))
    (IRHeader(flag=0, label=3.0, id=7, id2=0), b'picture')
    """
    try:
        _, label, first_id, second_id = header
        labels = stored_labels(label)
        if labels.ndim == 0:
            return _HEADER.pack(0, labels, first_id, second_id) + s
        return _HEADER.pack(labels.size, 0, first_id, second_id) + labels.tobytes() + s
    except (OverflowError, TypeError, ValueError, struct.error) as error:
        raise MXNetError(
            f"pack takes IRHeader(flag, label, id, id2), with numbers as labels and ids from 0 up, "
            f"and then bytes. It got {header!r} and {type(s).__name__}."
        ) from error


def stored_labels(label: Any) -> NDArray[np.float32]:
    """One label or several as the float32 that a record holds, unless that would change them."""
    given = np.asarray(label)
    given = given if given.dtype.kind in "biuf" else given.astype(np.float64)
    if given.size == 0:
        raise MXNetError("A record needs at least one label. Give 0 if the picture has none.")
    is_a_class = given.ndim == 0 and given.dtype.kind == "i" and abs(given.item()) <= 2**24
    if not is_a_class and (changed := changed_by_float32(given)).any():
        raise MXNetError(
            f"A .rec holds labels as float32, which would change {given[changed].flat[0]}. Whole "
            "numbers are safe up to 16,777,216. Number the classes from 0, or pack to .h5 or .npz."
        )
    return given.astype("<f4")


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """Split a record into its `IRHeader` and the rest. Several labels come as a float32 array."""
    if s is None:
        raise MXNetError("There is no record to unpack: read() gives None at the end of the file.")
    count = int.from_bytes(s[:4], "little")
    end = _HEADER.size + 4 * count
    if len(s) < end:
        raise FormatError(
            f"a record of {len(s):,} bytes is too short for a header and {count:,} labels. "
            "It is damaged, or was not made with pack or pack_img."
        )
    header = IRHeader(*_HEADER.unpack_from(s))
    if count:
        header = header._replace(label=np.frombuffer(s, "<f4", count, _HEADER.size).copy())
    return header, s[end:]


def write(file: BinaryIO, record: bytes) -> None:
    """Append one record to an open file."""
    if len(record) >> _LENGTH_BITS:
        raise MXNetError(f"A record must be under 512 MiB, but this one has {len(record):,} bytes.")
    words = np.frombuffer(record, "<u4", len(record) // 4)
    cuts = (4 * np.flatnonzero(words == int.from_bytes(MAGIC, "little"))).tolist()
    flags = [_FIRST, *[_MIDDLE] * (len(cuts) - 1), _LAST] if cuts else [_WHOLE]
    starts = [0, *(cut + 4 for cut in cuts)]
    for flag, start, end in zip(flags, starts, [*cuts, len(record)], strict=True):
        file.write(MAGIC + struct.pack("<I", flag << _LENGTH_BITS | (end - start)))
        file.write(record[start:end] + bytes(-(end - start) % 4))


class RecFile:
    """Reads the records of a .rec file by byte offset.

    Each read opens the file afresh. That takes a few microseconds, and means that threads and
    processes share no file position, and that there is nothing to close.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if not self.path.is_file():
            raise FormatError(f"There is no file {path}. Check the path.")
        status = self.path.stat()
        self.size, self._written = status.st_size, status.st_mtime_ns

    def read(self, offset: int) -> tuple[bytes, int]:
        """The record that starts at `offset`, and the offset of the next one."""
        with self._open() as file:
            pieces = [file.read(length) for length in self._pieces(file, offset)]
            return MAGIC.join(pieces), file.tell()

    def headers(self, offsets: Iterable[int] | None = None) -> Iterator[tuple[int, IRHeader, bool]]:
        """For every record, or those at `offsets`: its offset, its header, and if more follows."""
        with self._open() as file:
            if offsets is None:  # each record starts where the last one ended
                offsets = iter(file.tell, self.size)
            for offset in offsets:
                start = self._start(file, offset, _HEADER.size + 1)
                if count := int.from_bytes(start[:4], "little"):
                    start = self._start(file, offset, _HEADER.size + 4 * count + 1)
                try:
                    header, rest = unpack(start)
                except FormatError as error:
                    raise self.error(offset, str(error)) from None
                yield offset, header, bool(rest)

    def picture_end(self, offset: int, count: int) -> bytes:
        """The last `count` bytes of a record's picture. The rest of a large one is not read."""
        with self._open() as file:
            *_, (start, length) = ((file.tell(), size) for size in self._pieces(file, offset))
            if length > 4 * count:  # far from the header and its labels
                file.seek(start + length - count)
                return file.read(count)
        return unpack(self.read(offset)[0])[1][-count:]

    def error(self, offset: int, problem: str) -> FormatError:
        return FormatError(f"{self.path}, at byte {offset}: {problem}")

    def _open(self) -> BinaryIO:
        file = io.FileIO(self.path)
        status = os.fstat(file.fileno())
        if (status.st_size, status.st_mtime_ns) != (self.size, self._written):
            file.close()
            raise FormatError(f"{self.path} has changed since it was opened. Open it again.")
        return file

    def _start(self, file: BinaryIO, offset: int, count: int) -> bytes:
        """A record's first `count` bytes. This leaves `file` at the record's end."""
        pieces = [file.read(min(length, count)) for length in self._pieces(file, offset)]
        return MAGIC.join(pieces)[:count]

    def _pieces(self, file: BinaryIO, offset: int) -> Iterator[int]:
        """Yield the length of each piece of a record, with `file` at that piece's first byte."""
        advice = "The file is cut short or damaged: copy or pack it again."
        if not 0 <= offset <= self.size - 8:
            raise self.error(offset, f"no record fits, as the file ends at {self.size}. {advice}")
        file.seek(offset)
        expected = (_WHOLE, _FIRST)
        while True:
            head = file.read(8)
            flag, length = divmod(int.from_bytes(head[4:], "little"), 2**_LENGTH_BITS)
            if len(head) < 8 or head[:4] != MAGIC or flag not in expected:
                problem = "no record starts here. This is not a whole .rec, or the .idx is wrong."
                raise self.error(offset, problem)
            end = offset + 8 + length + -length % 4
            if end > self.size:
                left = self.size - offset - 8
                problem = f"a record claims {length:,} bytes, but {left:,} are left. {advice}"
                raise self.error(offset, problem)
            yield length
            offset = file.seek(end)
            if flag in (_WHOLE, _LAST):
                return
            expected = (_MIDDLE, _LAST)
