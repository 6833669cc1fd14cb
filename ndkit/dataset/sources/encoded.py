"""What the sources of picture files share: decoding, and finding the files that cannot be read."""

import hashlib
import os
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline import copies
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources.notes import note
from ndkit.errors import FormatError
from ndkit.formats import picture

DECODING_THREADS = min(os.cpu_count() or 1, 8)
_END_BYTES = 4096


class EncodedSource(Source):
    """A source whose pictures are stored as files, such as JPEGs. A subclass writes `data`.

    `left_out` has the name of everything that is not a sample, and the reason. `skipped` has the
    messages for those that `skip_unreadable` left out.
    """

    ids: Array  # the number that a .lst or a .rec gives each stored picture
    left_out: Mapping[str, str] = {}

    def __init__(
        self,
        labels: Array,
        decode: bool,
        *,
        channels: int | None = 3,
        background: tuple[int, int, int] = picture.WHITE,
        value_range: tuple[float, float] | None = None,
        check: bool = False,
        skip_unreadable: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(len(labels), labels=labels, **options)
        self.decode, self.channels, self.stored_labels = decode, channels, labels
        self._decode = partial(
            picture.decode, channels=channels, background=background, value_range=value_range
        )
        self.skipped: list[str] = []
        if check or skip_unreadable:
            self._check(skip_unreadable)

    def data(self, index: int) -> bytes:
        """The stored picture's file."""
        raise NotImplementedError

    def pixels(self, index: int, at_least: int | None = None) -> picture.Pixels:
        """The stored picture as uint8 (H, W, C). `at_least` allows a quicker, smaller result."""
        data = timed("read", self.data, index)
        return timed("decode", self._decode, data, name=self.name(index), at_least=at_least)

    def label(self, index: int) -> Any:
        """The stored picture's label, or its row of labels."""
        return self.stored_labels[index]

    def read(self, index: int) -> tuple[Any, ...]:
        return self.pixels(index) if self.decode else self.data(index), self.label(index)

    def _values(self, index: int) -> tuple[Array, ...]:
        if not self.decode or type(self).read is not EncodedSource.read:
            return super()._values(index)
        return self.pixels(index), np.array(self.label(index))  # new pixels need no copy

    def _copies(self, indices: Array) -> Array | None:
        """A copy ends as its original does, even if its tags were edited. Few other files do."""
        clues = np.fromiter(map(self._clue, indices.tolist()), np.uint32, len(indices))
        return copies.find(indices, clues, self._file_digest, self._pixel_digest)

    def _end(self, index: int, count: int) -> bytes:
        """The last `count` bytes of the stored picture's file."""
        return self.data(index)[-count:]

    def _clue(self, index: int) -> int:
        try:
            end = self._end(index, _END_BYTES)
        except (FormatError, OSError):
            return index
        pixels_start = max(end.rfind(b"\xff\xda"), end.find(b"IDAT"), 0)  # in a small JPEG or PNG
        return zlib.crc32(end[pixels_start:])

    def _file_digest(self, index: int) -> object:
        try:
            return hashlib.sha256(self.data(index)).digest()
        except FormatError:
            return index

    def _pixel_digest(self, index: int) -> object:
        try:
            return copies.digest(self.pixels(index))
        except FormatError:
            return index

    def _problem(self, index: int) -> str:
        try:
            self.pixels(index, at_least=1)
        except FormatError as error:
            return str(error)
        return ""

    def _check(self, skip: bool) -> None:
        problems = list(ordered_map(self._problem, self.indices, DECODING_THREADS))
        bad = {self.name(i): text for i, text in zip(self.indices, problems, strict=True) if text}
        self.skipped = [problem for problem in problems if problem]
        if not bad:
            return
        summary = f"{len(self.skipped):,} of {len(problems):,} pictures cannot be read"
        listed = "\n".join(self.skipped[:10])
        if len(self.skipped) == len(problems):
            raise FormatError(f"{summary}:\n{listed}")
        if not skip:
            raise FormatError(f"{summary}; skip_unreadable=True leaves them out.\n{listed}")
        note_skipped(self.skipped, len(problems))
        self.left_out = {**self.left_out, **bad}
        self._hold(self.indices[[not problem for problem in problems]])


def note_skipped(problems: list[str], total: int) -> None:
    """The one way in which loaders, lessons and explorers tell of the bad files that they pass."""
    listed = [*problems[:10], *(["ndkit inspect lists them all."] if len(problems) > 10 else [])]
    summary = f"Left out {len(problems):,} of {total:,} pictures, which cannot be read:"
    note("\n  ".join([summary, *listed]))
