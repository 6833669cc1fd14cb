"""What the sources of picture files share: decoding, and finding the files that cannot be read."""

import os
import warnings
from functools import partial
from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.errors import FormatError
from ndkit.formats import picture

DECODING_THREADS = min(os.cpu_count() or 1, 8)


class EncodedSource(Source):
    """A source whose pictures are stored as files, such as JPEGs. A subclass writes `data`.

    `skipped` says which pictures `skip_unreadable` left out, and why.
    """

    ids: Array  # the number that a .lst or a .rec gives each stored picture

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

    def _problem(self, index: int) -> str:
        try:
            self.pixels(index, at_least=1)
        except FormatError as error:
            return str(error)
        return ""

    def _check(self, skip: bool) -> None:
        problems = list(ordered_map(self._problem, self.indices, DECODING_THREADS))
        self.skipped = [problem for problem in problems if problem]
        if not self.skipped:
            return
        summary = f"{len(self.skipped)} of {len(problems)} pictures cannot be read"
        listed = "\n".join(self.skipped[:10])
        if len(self.skipped) == len(problems):
            raise FormatError(f"{summary}:\n{listed}")
        if not skip:
            raise FormatError(f"{summary}; skip_unreadable=True leaves them out.\n{listed}")
        warnings.warn(f"{summary}, and are listed in .skipped:\n{listed}", stacklevel=4)
        self._hold(self.indices[[not problem for problem in problems]])
