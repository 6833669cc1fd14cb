"""What ImageRecordIter and image.ImageIter share: a part of some pictures, loaded in batches."""

import math
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

import numpy as np

from ndkit import rng
from ndkit.arguments import Array, whole
from ndkit.context import Context, cpu
from ndkit.dataset.pipeline.epochs import Run
from ndkit.dataset.pipeline.sample import failure
from ndkit.dataset.pipeline.workers import stop_if_unwanted
from ndkit.dataset.sources.folder import ImageListDataset
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import MXNetError
from ndkit.formats import lst, picture
from ndkit.io.epochs import EpochIter, Job
from ndkit.io.protocol import DataBatch, DataDesc
from ndkit.ndarray import NDArray

Pictures: TypeAlias = RecordDataset | ImageListDataset

_STRIDE = 0x9E3779B97F4A7C15F39CC0605CEDC835  # 2**128 over the golden ratio, as in PCG64.jumped


@contextmanager
def _stream_by_position(key: tuple[int, ...]) -> Iterator[Callable[[int], None]]:
    """Draw from one epoch's random stream, with a function that jumps to a position's own stretch.

    A jump is many times quicker than seeding a new generator for each picture.
    """
    with rng.keyed(*key):
        bits = cast("np.random.PCG64", rng.current().bit_generator)
        start = bits.state

        def jump_to(position: int) -> None:
            bits.state = start
            bits.advance(position * _STRIDE % 2**128)

        yield jump_to


class _Blocks:
    """Memory for batches. A block is used again once nothing refers to the batch that had it.

    Fresh memory is slow, because the system must first fill it with zeros.
    """

    def __init__(self) -> None:
        self._spare: deque[Array] = deque(maxlen=4)

    def take(self, shape: tuple[int, ...], dtype: Any) -> Array:
        try:
            block = self._spare.pop()
        except IndexError:
            block = np.empty(math.prod(shape), dtype)
        # NumPy makes `lent` the base of all later views, since it cannot see past a memoryview.
        lent = np.asarray(block.data)
        weakref.finalize(lent, self._spare.append, block)
        return lent.reshape(shape)


@dataclass
class Loader:
    """Loads whole batches of one part of a source."""

    source: Pictures
    part: Array  # the indices of the source that this worker gets
    shuffle: bool
    transform: Callable[[Array], Array]
    store: Callable[[Array, Array], None]  # writes an (H, W, C) picture into a (C, H, W) place
    data: DataDesc
    label: DataDesc
    labels_by_id: dict[int, tuple[float, ...]] | None = None
    part_index: int = 0
    seed_aug: int | None = None
    ctx: Context = field(default_factory=cpu)
    _blocks: _Blocks = field(default_factory=_Blocks)

    def order(self, run: Run) -> Array:
        """The indices in the order that one epoch reads them."""
        if not self.shuffle:
            return self.part
        return run.random("order", self.part_index).permutation(self.part)

    def load(self, job: Job) -> DataBatch:
        """One batch. Several threads call this at once, each with a job of its own.

        Each stage is done for the whole batch before the next begins. That keeps the short steps
        together, so the threads hand Python's global lock to each other far less often.
        """
        run = job.run if self.seed_aug is None else Run(self.seed_aug, job.run.epoch)
        data = self._blocks.take(self.data.shape, self.data.dtype)

        def prepare(row: int, index: int) -> Array:
            image = picture.decode(records[row][0], channels=data.shape[1])
            jump_to(job.position + row)
            return self.transform(image)

        records = self._each(job, lambda row, index: self.source.encoded(index))
        labels = self._each(job, lambda row, index: self._label(index, records[row][1]))
        with _stream_by_position(run.key("map", self.part_index)) as jump_to:
            images = self._each(job, prepare)
        self._each(job, lambda row, index: self.store(images[row], data[row]))

        label = np.array(labels, self.label.dtype).reshape(self.label.shape)
        return DataBatch(
            data=[NDArray(data, cpu()).as_in_context(self.ctx)],
            label=[NDArray(label, cpu()).as_in_context(self.ctx)],
            pad=job.pad,
            index=self.source.ids[job.indices],
            provide_data=[self.data],
            provide_label=[self.label],
        )

    def _each(self, job: Job, stage: Callable[[int, int], Any]) -> list[Any]:
        """The result of `stage(row, index)` for each picture. An error names the picture."""
        results = []
        for row, index in enumerate(job.indices.tolist()):
            stop_if_unwanted()
            try:
                results.append(stage(row, index))
            except Exception as error:
                raise failure("Loading", self.source.name(index), error) from error
        return results

    def _label(self, index: int, stored: Any) -> Any:
        label = stored
        if self.labels_by_id is not None:
            record_id = int(self.source.ids[index])
            if record_id not in self.labels_by_id:
                raise MXNetError(f"path_imglist has no line for id {record_id}. Add one.")
            label = self.labels_by_id[record_id]
        width = math.prod(self.label.shape[1:])
        if len(label) != width:
            raise MXNetError(
                f"label_width is {width} but the picture's label has {len(label)} numbers. "
                f"Pass label_width={len(label)}."
            )
        return label


class MXDataIter(EpochIter):
    """The base of the iterators that read picture files. A batch is one array and one of labels."""

    def __init__(self, loader: Loader, rule: str, **options: Any) -> None:
        # The threads hold the loader but not this iterator, so dropping it ends them at once.
        super().__init__(loader.data.shape[0], loader.order, loader.load, rule, **options)
        self._loader = loader  # the loader explorer times its stages
        self.provide_data, self.provide_label = [loader.data], [loader.label]

    def getdata(self) -> NDArray:
        return super().getdata()[0]

    def getlabel(self) -> NDArray:
        return super().getlabel()[0]


def labels_by_id(path_imglist: AnyPath | None) -> dict[int, tuple[float, ...]] | None:
    """The labels in a .lst file, which take the place of those in the records."""
    return {entry.id: entry.labels for entry in lst.read(path_imglist)} if path_imglist else None


def part_of(source: Pictures, num_parts: int, part_index: int, by_bytes: bool = False) -> Array:
    """The indices of one part. Between them, the parts hold every picture exactly once.

    Parts are runs of equally many pictures, rounded up. `by_bytes` cuts a .rec into equal ranges
    of bytes instead, and a record goes with the range in which it starts.
    """
    num_parts = whole("num_parts", num_parts, 1)
    part_index = whole("part_index", part_index, 0, num_parts - 1)
    if by_bytes and isinstance(source, RecordDataset):
        places, step = np.asarray(source.offsets), 4 * math.ceil(source.file.size / num_parts / 4)
    else:
        places, step = np.arange(len(source)), math.ceil(len(source) / num_parts)
    indices = np.flatnonzero(places // max(step, 1) == part_index)
    if len(indices) == 0:
        warnings.warn(
            f"Part {part_index} of {num_parts} gets none of the {len(source)} pictures, so it has "
            "no batches. Use fewer parts.",
            stacklevel=3,
        )
    return indices
