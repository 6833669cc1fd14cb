"""What `pack` does to each picture: decode it, apply the user's function, resize it, encode it."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from ndkit import arguments, rng
from ndkit.arguments import Array
from ndkit.dataset import fitting, stages
from ndkit.dataset.packing.writers import Item
from ndkit.dataset.pipeline import copies
from ndkit.dataset.pipeline.sample import as_array, failure
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.dataset.sources.encoded import EncodedSource
from ndkit.dataset.sources.folder import FileSource
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import picture
from ndkit.transforms.resizing import short_edge_size


@dataclass
class Recipe:
    """The arguments of `pack` that concern one picture. `encoding` is None but for a .rec."""

    size: Any
    mode: str
    short_edge: int | None
    function: Callable[[picture.Pixels], Any] | None
    encoding: str | None
    quality: int
    pass_through: bool
    seed: int
    finds_copies: bool = False

    def __post_init__(self) -> None:
        if self.size is not None:
            self.size = arguments.size(self.size, None, None)
            picture.check_size(self.size[0], self.size[1], self.encoding)
        if self.short_edge is not None:
            self.short_edge = arguments.whole("short_edge", self.short_edge, 1)
            picture.check_size(self.short_edge, self.short_edge, self.encoding)
        if self.size and self.short_edge:
            raise MXNetError("Give size or short_edge, not both. Mode 'crop' keeps proportions.")
        if self.mode not in fitting.MODES:
            raise MXNetError(f"mode must be one of {list(fitting.MODES)}, not {self.mode!r}.")
        if self.mode != "stretch" and not self.size:
            raise MXNetError(f"mode {self.mode!r} is a way to reach a size. Give size too.")
        self.quality = arguments.whole("quality", self.quality, 1, 100)
        changes = self.size or self.short_edge or self.function
        if self.pass_through and (changes or not self.encoding):
            raise MXNetError("pass_through copies files unchanged, and only into a .rec.")

    def prepare_all(
        self, source: Source, indices: Array, workers: int
    ) -> Generator[Item | FormatError, None, None]:
        """The pictures in order. Small ones go to a thread in groups, to save handovers."""

        def prepare_group(group: list[int]) -> list[Item | FormatError]:
            return [self._prepare(source, index) for index in group]

        small = self.size and max(self.size) <= 256
        groups = stages.batch(indices, min(len(indices) // 64 + 1, 16) if small else 1, False)
        with closing(ordered_map(prepare_group, groups, workers)) as prepared:
            for group in prepared:
                yield from group

    def _prepare(self, source: Source, index: int) -> Item | FormatError:
        """The stored picture ready to write, or the reason why it cannot be read."""
        path = source.files[index] if isinstance(source, FileSource) else f"picture {index}"
        try:
            image, label = self._read(source, index)
        except FormatError as error:
            return error
        digest = copies.digest(image) if self.finds_copies else b""
        if self.pass_through:
            image = cast(EncodedSource, source).data(index)
        else:
            try:
                image = self._change(image, index)
            except Exception as error:
                raise failure("pack", source.name(index), error) from error
        number = source.ids[index] if isinstance(source, EncodedSource) else index
        return Item(image, as_array(label), int(number), path, digest)

    def _read(self, source: Source, index: int) -> tuple[Any, Any]:
        if not isinstance(source, EncodedSource):
            if self.pass_through:
                raise MXNetError("pass_through needs picture files, but this source has arrays.")
            values = dict(zip(source.column_names, source.read(index), strict=True))
            return as_array(values["image"]).copy(), values["label"]
        if self.pass_through:  # a file that is copied must still be readable
            return source.pixels(index, 64 if self.finds_copies else 1), source.label(index)
        # A large JPEG decodes much faster at a reduced size. Twice the target keeps it sharp. It
        # rounds the sides, which could change the long edge that goes with `short_edge`.
        at_least = 2 * max(self.size) if self.size and not self.function else None
        return source.pixels(index, at_least), source.label(index)

    def _change(self, image: Any, index: int) -> Any:
        if self.function:
            with rng.keyed(self.seed, int(index)):
                image = as_array(self.function(image))
        image = image[..., None] if image.ndim == 2 else image
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (1, 3, 4):
            raise MXNetError(
                f"packed pictures are uint8 (H, W, C), but this is {image.dtype} {image.shape}. "
                "Give a function that returns one, such as (x * 255).round().astype('uint8') for "
                "floats from 0 to 1, and normalise after loading."
            )
        if self.size:
            image = fitting.MODES[self.mode](image, *self.size)
        elif self.short_edge:
            height, width = short_edge_size(image.shape[0], image.shape[1], self.short_edge)
            picture.check_size(height, width, self.encoding)
            image = fitting.stretch(image, height, width)
        picture.check_size(image.shape[0], image.shape[1])
        return picture.encode(image, self.encoding, self.quality) if self.encoding else image
