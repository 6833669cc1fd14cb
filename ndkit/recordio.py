"""MXNet's .rec files, one record at a time. To pack or load a whole dataset, see `ndkit.dataset`.

As in MXNet, `pack_img` and `unpack_img` take and give BGR. The rest of ndkit uses RGB.
"""

import os
import re
import weakref
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ndkit.errors import MXNetError
from ndkit.formats import lst, picture, rec
from ndkit.formats.rec import IRHeader, pack, unpack
from ndkit.formats.rec_writing import Writing

__all__ = [
    "IRHeader",
    "MXIndexedRecordIO",
    "MXRecordIO",
    "pack",
    "pack_img",
    "unpack",
    "unpack_img",
]


class MXRecordIO:
    """Writes (`flag="w"`) or reads (`flag="r"`) the records of a .rec file, in order.

    What is written takes the file's name at `close`, or at the end of a `with` block that succeeds.
    """

    idx_path: str | os.PathLike[str] | None = None

    def __init__(self, uri: str | os.PathLike[str], flag: str) -> None:
        self.is_open = False
        if flag not in ("r", "w"):
            raise ValueError(f"flag must be 'r' to read or 'w' to write, not {flag!r}.")
        self.uri, self.flag, self.writable = uri, flag, flag == "w"
        self.open()

    def open(self) -> None:
        """Start from the beginning. A writer starts a new file."""
        self.close()
        if self.writable:
            self._output = Writing(self.uri, self.idx_path)
            self._unclosed = weakref.finalize(self, self._output.finish_unclosed)
        else:
            self._input, self._offset = rec.RecFile(self.uri), 0
        self.is_open = True

    def close(self) -> None:
        """Finish the file."""
        was_open, self.is_open = self.is_open, False
        if was_open and self.writable and self._unclosed.detach():
            self._output.finish()

    def reset(self) -> None:
        """Go back to the first record. A writer starts a new file."""
        self.open()

    def write(self, buf: bytes) -> None:
        """Append one record."""
        self._write(buf, None)

    def _write(self, buf: bytes, key: object) -> None:
        self._require("w")
        if not isinstance(buf, bytes | bytearray):
            raise MXNetError(f"A record is bytes, not {type(buf).__name__}. Use pack or encode().")
        self._output.write(bytes(buf), key)

    def read(self) -> bytes | None:
        """The next record, or None after the last."""
        self._require("r")
        if self._offset == self._input.size:
            return None
        record, self._offset = self._input.read(self._offset)
        return record

    def tell(self) -> int:
        """The byte offset of the next record to be written or read."""
        self._require(self.flag)
        return self._output.tell() if self.writable else self._offset

    def _require(self, flag: str) -> None:
        if not self.is_open:
            raise MXNetError(f"{self.uri} is closed. Call open() first.")
        if flag != self.flag:
            raise MXNetError(f"{self.uri} was opened with {self.flag!r}, but this needs {flag!r}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if kind and self.writable and self._unclosed.detach():
            self._output.abandon()
        self.close()


class MXIndexedRecordIO(MXRecordIO):
    """A .rec file with an .idx file, which finds any record by key. Threads may share a reader."""

    idx_path: str | os.PathLike[str]

    def __init__(
        self,
        idx_path: str | os.PathLike[str],
        uri: str | os.PathLike[str],
        flag: str,
        key_type: Callable[[Any], Any] = int,
    ) -> None:
        self.idx_path, self.key_type = idx_path, key_type
        super().__init__(uri, flag)

    def open(self) -> None:
        """Start from the beginning. A writer starts new files."""
        super().open()
        lines = [] if self.writable else lst.read_index(self.idx_path, self.key_type)
        self.idx = dict(lines)
        self.keys = [key for key, _ in lines]

    def seek(self, idx: Any) -> None:
        """Make the record with the key `idx` the next one that `read` gives."""
        self._require("r")
        self._offset = self.idx[idx]

    def read_idx(self, idx: Any) -> bytes:
        """The record with the key `idx`."""
        self._require("r")
        record, self._offset = self._input.read(self.idx[idx])
        return record

    def write_idx(self, idx: Any, buf: bytes) -> None:
        """Append one record under the key `idx`."""
        key, offset = self.key_type(idx), self.tell()
        is_changed = isinstance(idx, Real) and isinstance(key, Real) and key != idx
        if is_changed or not re.fullmatch(r"\S([^\t\r\n]*\S)?", str(key)):
            raise MXNetError(
                f"An .idx cannot hold the key {idx!r} as it is. Use a whole number, or with "
                "key_type=str, one line of text with no tabs or outer spaces."
            )
        self._write(buf, key)
        self.keys.append(key)
        self.idx[key] = offset


def pack_img(header: IRHeader, img: ArrayLike, quality: int = 95, img_fmt: str = ".jpg") -> bytes:
    """A record from a header and a **BGR** or grey picture: (H, W, C) or (H, W), values 0-255.

    `quality` is for ".jpg"; ".png" loses nothing.
    """
    pixels = np.asarray(img)
    if pixels.dtype != np.uint8:
        low, high = (pixels.min(), pixels.max()) if pixels.size else (0, 0)
        if pixels.dtype.kind in "fb" and low >= 0 and 0 < high <= 1:
            raise MXNetError(
                f"pack_img takes values from 0 to 255, but these go only up to {high:g}. For 0-1, "
                "multiply by 255. If the picture really is that dark, use astype('uint8')."
            )
        if not -0.5 <= low <= high < 255.5:
            raise MXNetError(
                f"pack_img takes values from 0 to 255, but these go from {low:g} to {high:g}. "
                "Pack the picture before it is normalised, or scale it, or use clip(0, 255)."
            )
        pixels = pixels.astype(np.float32).round().astype(np.uint8)
    return pack(header, picture.encode(_swap_red_and_blue(pixels), img_fmt, quality))


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, picture.Pixels]:
    """A record's header and its uint8 picture: **BGR** (H, W, 3), or grey (H, W).

    `iscolor` is 1 for colour, 0 for grey, and -1 for whichever was stored.
    """
    header, data = unpack(s)
    channels = None if iscolor < 0 else 3 if iscolor else 1
    pixels = picture.decode(data, channels=channels, name=f"The record with id {header.id}")
    return header, pixels[..., 0] if pixels.shape[2] == 1 else _swap_red_and_blue(pixels)


def _swap_red_and_blue(pixels: picture.Pixels) -> picture.Pixels:
    if pixels.ndim != 3 or pixels.shape[2] < 3:
        return pixels
    return np.concatenate([pixels[..., 2::-1], pixels[..., 3:]], axis=2)
