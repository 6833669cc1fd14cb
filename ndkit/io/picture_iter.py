"""What ImageRecordIter and image.ImageIter share: a part of some pictures, loaded in batches."""

import math
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ndkit.arguments import Array, whole
from ndkit.context import Context, cpu
from ndkit.dataset import stages
from ndkit.dataset.pipeline.batcher import Batcher, Job
from ndkit.dataset.pipeline.sample import Stream
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.sources.folder import ImageListDataset
from ndkit.dataset.sources.loading import AnyPath
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import MXNetError
from ndkit.formats import lst
from ndkit.io.epoch_iter import EpochIter
from ndkit.io.protocol import DataBatch, DataDesc
from ndkit.ndarray import NDArray

Pictures: TypeAlias = RecordDataset | ImageListDataset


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
class Joiner:
    """Makes a DataBatch of prepared pictures."""

    data: DataDesc
    label: DataDesc
    store: Callable[[Array, Array], None]  # writes an (H, W, C) picture into a (C, H, W) place
    labels: Array  # a row for each stored picture, like `ids`
    ids: Array
    ctx: Context = field(default_factory=cpu)
    _blocks: _Blocks = field(default_factory=_Blocks)

    def __post_init__(self) -> None:
        """Refuse labels that the batch's dtype would change, beyond a fraction's rounding."""
        with np.errstate(invalid="ignore"):
            stored = self.labels.astype(self.label.dtype)
        must_be_exact = stored.dtype.kind != "f" or self.labels.dtype.kind != "f"
        changed = (stored != self.labels) & (must_be_exact | (self.labels % 1 == 0))
        if changed.any():
            raise MXNetError(
                f"The label {self.labels[changed][0]} does not fit in {stored.dtype}. Use "
                "image.ImageIter with dtype='float64', or number the classes from 0."
            )

    def __call__(self, job: Job, samples: Stream) -> DataBatch:
        data = self._blocks.take(self.data.shape, self.data.dtype)
        for sample, place in zip(stages.in_runs(samples), data, strict=True):
            timed("batch", self.store, sample.values[0], place)
        label = self.labels[job.indices].astype(self.label.dtype).reshape(self.label.shape)
        return DataBatch(
            data=[NDArray(data, cpu()).as_in_context(self.ctx)],
            label=[NDArray(label, cpu()).as_in_context(self.ctx)],
            pad=job.pad,
            index=self.ids[job.indices],
            provide_data=[self.data],
            provide_label=[self.label],
        )


class MXDataIter(EpochIter):
    """The base of the iterators that read picture files. A batch is one array and one of labels."""

    def __init__(
        self,
        part: Pictures,
        steps: Sequence[Callable[[Array], Array]],
        join: Joiner,
        last: str,
        seed: int | None = None,
        seed_aug: int | None = None,
        **threads: Any,
    ) -> None:
        batcher = Batcher(part, part.map(steps), join, join.data.shape[0], last, **threads)
        super().__init__(batcher, seed, seed_aug)
        self.provide_data, self.provide_label = [join.data], [join.label]

    def getdata(self) -> NDArray:
        return super().getdata()[0]

    def getlabel(self) -> NDArray:
        return super().getlabel()[0]


def labels_of(part: Pictures, label_width: int, path_imglist: AnyPath | None) -> Array:
    """A row for each stored picture. Those in a .lst file take the place of the records' own."""
    labels = part.stored_labels.reshape(len(part.ids), -1)
    if path_imglist:
        listed = {entry.id: entry.labels for entry in lst.read(path_imglist)}
        labels = np.zeros((len(labels), len(next(iter(listed.values())))))
        for index in part.indices:
            if part.ids[index] not in listed:
                raise MXNetError(f"path_imglist has no line for id {part.ids[index]}. Add one.")
            labels[index] = listed[part.ids[index]]
    if labels.shape[1] != label_width:
        raise MXNetError(
            f"label_width is {label_width} but each picture's label has {labels.shape[1]} numbers. "
            f"Pass label_width={labels.shape[1]}."
        )
    return labels


def part_of(source: Pictures, num_parts: int, part_index: int, by_bytes: bool = False) -> Pictures:
    """One worker's part. Between them, the parts hold every picture exactly once.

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
    part = source.subset(indices)
    part._shard_id = part_index  # so that each part has random numbers of its own
    return part
