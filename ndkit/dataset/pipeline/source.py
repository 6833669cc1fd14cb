"""`Source`: the start of a pipeline whose samples can be read in any order."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ndkit.arguments import Array, argument_names, refuse_unknown, whole, worker_count
from ndkit.dataset import stages
from ndkit.dataset.pipeline.columns import Columns
from ndkit.dataset.pipeline.dataset import Dataset
from ndkit.dataset.pipeline.epochs import EpochCounter, Run
from ndkit.dataset.pipeline.sample import Sample, Stream, as_array, failure
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.pipeline.workers import ordered_map, stop_if_unwanted
from ndkit.errors import MXNetError


class Source(Dataset):
    """A dataset with random access: `source[3]` is a sample and `len(source)` their number.

    A subclass passes the number of stored samples to `__init__` and writes `read`, and `name` if it
    can do better than "sample 3". Both take an *index* into the stored samples. A shard, a slice or
    a part of a split is the same source with fewer `indices`; `source[i]` and `labels[i]` count
    *positions* among those, and ignore `shuffle`.

    `labels` has a row for each stored sample, so that splitting need not read any pictures. Shard
    k holds every `num_shards`-th sample from k on, in every epoch; `shuffle` mixes within it.
    `num_parallel_workers` threads call `read`.
    """

    def __init__(
        self,
        size: int,
        column_names: Columns = ("image", "label"),
        *,
        classes: Sequence[str] | None = None,
        labels: ArrayLike | None = None,
        shuffle: bool | None = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        num_parallel_workers: int | None = None,
        **unknown: Any,
    ) -> None:
        if unknown:  # a subclass hands on the options that it does not know
            kinds = [kind for kind in type(self).__mro__ if issubclass(kind, Source)]
            refuse_unknown(type(self).__name__, unknown, argument_names(*kinds))
        super().__init__(column_names)
        self.classes = None if classes is None else list(classes)
        self._labels = None if labels is None else np.asarray(labels)
        self._shuffles = bool(shuffle)
        self._workers = worker_count("num_parallel_workers", num_parallel_workers)
        num_shards, self._shard_id = shard(num_shards, shard_id)
        self._hold(np.arange(self._shard_id, size, num_shards))

    def _hold(self, indices: Array) -> None:
        self.indices, self._size = indices, len(indices)
        self._epochs = EpochCounter((type(self).__name__, self._size, *indices[:1].tolist()))

    def read(self, index: int) -> tuple[Any, ...]:
        """The stored sample's value for each column. Several threads may call this at once."""
        raise NotImplementedError

    def name(self, index: int) -> str:
        """What to call the stored sample in a message, such as its file's path."""
        return f"sample {index}"

    @property
    def labels(self) -> Array | None:
        """Every sample's label, without reading the samples; None if that cannot be done."""
        return None if self._labels is None else self._labels[self.indices]

    def _order(self, run: Run) -> Array:
        """The indices in the order that one epoch reads them."""
        if not self._shuffles:
            return self.indices
        return run.random("order", self._shard_id).permutation(self.indices)

    def subset(self, positions: ArrayLike | slice) -> Self:
        """The same source with only these positions: a list of them, a slice or a mask."""
        part = copy.copy(self)
        part._hold(self.indices[cast(Any, positions)])
        return part

    def __getitem__(self, position: int | slice) -> Any:
        if isinstance(position, slice):
            return self.subset(position)
        if not isinstance(position, int | np.integer):
            raise MXNetError(f"Index a dataset with a number or a slice, not {position!r}.")
        if not -len(self) <= position < len(self):
            raise IndexError(f"There is no sample {position} in a dataset of {len(self)}.")
        return self._sample(self.indices[position]).values

    def _sample(self, index: int) -> Sample:
        index = int(index)
        name = self.name(index)
        try:
            return Sample(self._values(index), name, (index,))
        except Exception as error:
            raise failure(type(self).__name__, name, error) from error

    def _values(self, index: int) -> tuple[Array, ...]:
        """Copies, so that a function which writes into its input cannot change the source."""
        return tuple([as_array(value).copy() for value in timed("read", self.read, index)])

    def _read_all(self, indices: Iterable[int]) -> Stream:
        def read(index: int) -> Sample:
            stop_if_unwanted()
            return self._sample(index)

        return ordered_map(read, indices, self._workers)

    def _samples(self, run: Run) -> Stream:
        if run.only is None:
            return self._read_all(self._order(run))
        return stages.in_runs(self._read_all(run.only))

    def _mixed(self, run: Run, mix: Callable[[Iterable[Any]], Iterator[Any]]) -> Stream:
        # The same order as mixing the samples, but the buffer holds numbers instead of pictures.
        return self._read_all(mix(self._order(run)))

    def _copies(self, indices: Array) -> Array | None:
        return indices if len(np.unique(indices)) < len(indices) else None  # a subset may repeat

    def _survey(self, column: str | None, run: Run) -> tuple[Array, Array]:
        if column is None:
            return np.zeros(len(self)), self.indices[:, None]
        if column == "label" and self.labels is not None:
            return self.labels, self.indices[:, None]
        in_order = self.subset(slice(None))
        in_order._shuffles = False
        return Dataset._survey(in_order, column, run)

    def _part(self, positions: Array, origins: Array) -> Self:
        return self.subset(positions)


def shard(num_shards: int | None, shard_id: int | None) -> tuple[int, int]:
    """The checked pair (num_shards, shard_id); (1, 0) when neither is given."""
    if num_shards is None and shard_id is None:
        return 1, 0
    if num_shards is None or shard_id is None:
        raise MXNetError("Give both num_shards and shard_id, or neither.")
    count, index = whole("num_shards", num_shards, 1), whole("shard_id", shard_id)
    if index >= count:
        raise MXNetError(f"With num_shards={count}, shard_id is 0 to {count - 1}, not {index}.")
    return count, index
