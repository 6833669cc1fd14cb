"""Writing a .rec a record at a time, without harm to an earlier file until it is whole."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ndkit.errors import FormatError, MXNetError
from ndkit.formats import lst, rec
from ndkit.formats.atomic import Drafts


class Writing:
    """A .rec, and perhaps its .idx, kept under temporary names until they are whole."""

    def __init__(
        self, uri: str | os.PathLike[str], idx_path: str | os.PathLike[str] | None
    ) -> None:
        paths = [Path(path).expanduser().resolve() for path in (uri, idx_path) if path is not None]
        for path, kind in zip(paths, (".rec", ".idx"), strict=False):
            if path.exists() and not _may_replace(path, kind):
                raise MXNetError(
                    f"This would replace {path}, which is not a {kind} file. Choose another name, "
                    "or move or delete that first."
                )
        self._replaces, self._last_error = paths[0].exists(), _last_error()
        self._drafts, self._failed = Drafts(), False
        self._files: list[BinaryIO] = [self._drafts.add(path).open("wb") for path in paths]
        self.tell = self._files[0].tell

    def write(self, record: bytes, key: object = None) -> None:
        offset = self.tell()
        try:
            rec.write(self._files[0], record)
            if key is not None:
                self._files[1].write(f"{key}\t{offset}\n".encode())
        except (OSError, KeyboardInterrupt):
            self._failed = True  # there may be half a record
            raise

    def finish(self) -> None:
        try:
            if self._failed:
                raise MXNetError("A record could not be written, so no file was changed.")
            for file in self._files:
                file.close()
            self._drafts.keep()
        finally:
            self.abandon()

    def abandon(self) -> None:
        for file in self._files:
            with suppress(OSError):
                file.close()
        self._drafts.discard()

    def finish_unclosed(self) -> None:
        """Many programs never close. But one that an error cut short must spoil no whole file."""
        cut_short = _last_error() is not self._last_error or not self.tell()
        if self._failed or (self._replaces and cut_short):
            self.abandon()
        else:
            self.finish()


def _last_error() -> object:
    """The last exception that nothing caught, in a script or in a notebook."""
    return getattr(sys, "last_value", None)


def _may_replace(path: Path, kind: str) -> bool:
    if not path.is_file():
        return False
    if kind == ".rec":
        with path.open("rb") as file:
            return file.read(4) in (b"", rec.MAGIC)
    try:
        return all(offset % 4 == 0 for _, offset in lst.read_index(path, str))
    except FormatError:
        return False
