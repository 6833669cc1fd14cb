"""Iterators over arrays that are already in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ndkit import nd, rng
from ndkit.arguments import argument_names, as_dtype, refuse_text, refuse_unknown, whole
from ndkit.context import Context
from ndkit.dataset.pipeline.batcher import Batcher, Job
from ndkit.dataset.pipeline.source import Source
from ndkit.errors import MXNetError
from ndkit.io.epoch_iter import EpochIter, last_batch_rule
from ndkit.io.protocol import BATCH_DTYPES, DataBatch, DataDesc, DataIter, check_batch_bytes
from ndkit.ndarray import NDArray


class NDArrayIter(EpochIter):
    """Batches of arrays. `data` and `label` are each an array, a list of them or a dict of them.

    As in `nd.array`, NumPy arrays become float32 and NDArrays keep their dtype. Samples lie along
    the axis that `layout` calls N. `last_batch_handle` is "pad" (fill the short last batch from the
    start), "discard", or "roll_over" (keep it for the start of the next epoch).

    >>> for batch in NDArrayIter(np.arange(5), batch_size=3):
    ...     print(batch.data[0].asnumpy(), batch.pad)
    [0. 1. 2.] 0
    [3. 4. 0.] 1
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
        **unknown: Any,
    ) -> None:
        refuse_unknown("NDArrayIter", unknown, argument_names(NDArrayIter))
        refuse_text({"shuffle": shuffle})
        self.data, self.label = _named(data, data_name), _named(label, label_name)
        self.shuffle, self.layout = shuffle, layout
        self._axis = layout.find("N")
        self.num_data = self._count_samples()
        rows, size = Source(self.num_data, shuffle=shuffle), whole("batch_size", batch_size, 1)
        super().__init__(Batcher(rows, rows, self._take, size, last_batch_rule(last_batch_handle)))
        if self.batch_size > self.num_data:  # otherwise a batch is no larger than the data
            for described in self.provide_data:
                check_batch_bytes(described.shape, described.dtype)

    @property
    def provide_data(self) -> list[DataDesc]:
        """A description of each array in a batch's data."""
        return [self._describe(name, array) for name, array in self.data]

    @property
    def provide_label(self) -> list[DataDesc]:
        """A description of each array in a batch's label."""
        return [self._describe(name, array) for name, array in self.label]

    def _count_samples(self) -> int:
        shapes = {name: array.shape for name, array in self.data + self.label}
        counts = {shape[self._axis : self._axis + 1] for shape in shapes.values()}
        if not self.data or len(counts) != 1 or () in counts:
            raise MXNetError(
                f"NDArrayIter needs data, and equally many samples in every array along the N of "
                f"layout {self.layout!r}. The shapes are {shapes}."
            )
        return counts.pop()[0]

    def _describe(self, name: str, array: NDArray) -> DataDesc:
        shape = list(array.shape)
        shape[self._axis] = self.batch_size
        return DataDesc(name, tuple(shape), array.dtype, self.layout)

    def _take(self, job: Job, _: object) -> DataBatch:
        indices = np.array(job.indices)

        def rows(array: NDArray) -> NDArray:
            xp = array.xp
            return NDArray(xp.take(array.array, xp.asarray(indices), self._axis), array.context)

        data = [rows(array) for _, array in self.data]
        return DataBatch(data, [rows(array) for _, array in self.label], job.pad)


def _named(arrays: Any, name: str) -> list[tuple[str, NDArray]]:
    """(name, NDArray) pairs, in order of name as MXNet has them."""
    if arrays is None:
        return []
    if not isinstance(arrays, Mapping):
        arrays = arrays if isinstance(arrays, list | tuple) else [arrays]
        names = [name] if len(arrays) == 1 else [f"_{i}_{name}" for i in range(len(arrays))]
        arrays = dict(zip(names, arrays, strict=True))
    return [
        (key, arrays[key] if isinstance(arrays[key], NDArray) else nd.array(arrays[key]))
        for key in sorted(arrays)
    ]


class SyntheticDataIter(DataIter):
    """One random batch, handed out `max_iter` times an epoch: training with no cost of loading.

    `data_shape` includes the batch size. Values are uniform in -1 to 1. Labels have `dtype` too.
    """

    def __init__(
        self,
        num_classes: int,
        data_shape: Sequence[int],
        max_iter: int,
        dtype: Any = "float32",
        ctx: Context | None = None,
    ) -> None:
        if np.ndim(data_shape) != 1 or len(data_shape) == 0:
            raise MXNetError(f"data_shape must be like (32, 3, 224, 224), not {data_shape!r}.")
        dtype = as_dtype(dtype, BATCH_DTYPES)
        shape = tuple(whole("Each number in data_shape", side, 1) for side in data_shape)
        check_batch_bytes(shape, dtype)
        super().__init__(shape[0])
        self.max_iter, self.cur_iter = whole("max_iter", max_iter), 0
        classes = whole("num_classes", num_classes, 1)
        if dtype == "float16":
            classes = min(classes, 2048)  # larger labels would be rounded, perhaps out of range
        self.data = nd.array(rng.current().uniform(-1, 1, shape), ctx=ctx, dtype=dtype)
        self.label = nd.array(rng.current().integers(classes, size=shape[0]), ctx=ctx, dtype=dtype)
        self.dtype = self.data.dtype
        self.provide_data = [DataDesc("data", shape, self.dtype)]
        self.provide_label = [DataDesc("softmax_label", shape[:1], self.dtype)]

    def __len__(self) -> int:
        return self.max_iter

    def next(self) -> DataBatch:
        if self.cur_iter >= self.max_iter:
            raise StopIteration
        self.cur_iter += 1
        described = {"provide_data": self.provide_data, "provide_label": self.provide_label}
        return DataBatch([self.data], [self.label], pad=0, **described)

    def reset(self) -> None:
        self.cur_iter = 0
