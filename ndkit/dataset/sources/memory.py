"""Sources that need no files: arrays, and Python generators."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from ndkit import rng
from ndkit.arguments import Array
from ndkit.dataset import stages
from ndkit.dataset.pipeline.columns import Columns, column_list
from ndkit.dataset.pipeline.dataset import Dataset
from ndkit.dataset.pipeline.epochs import Run
from ndkit.dataset.pipeline.sample import Sample, Stream, as_array, failure
from ndkit.dataset.pipeline.source import Source, shard
from ndkit.dataset.pipeline.workers import stop_if_unwanted
from ndkit.errors import MXNetError

_END = object()


class NumpySlicesDataset(Source):
    """The rows of an array, or of a tuple or dict of arrays with one for each column.

    A list of pictures of different sizes also serves as a column. Without `column_names` the
    columns are the dict's keys, or "column_0", "column_1" and so on. `options` are `Source`'s:
    `classes`, `shuffle`, `num_shards`, `shard_id` and `num_parallel_workers`.

    >>> data = NumpySlicesDataset({"x": [[1, 2], [3, 4]], "label": [0, 1]})
    >>> data[1]
    (array([3, 4]), array(1))
    """

    def __init__(self, data: Any, column_names: Columns | None = None, **options: Any) -> None:
        if isinstance(data, Mapping):
            column_names = column_list(column_names or list(data))
            by_name = set(column_names) <= set(data)  # otherwise they are new names, in order
            data = tuple(data[name] for name in (column_names if by_name else data))
        given = data if isinstance(data, tuple) else (data,)
        names = column_list(column_names or [f"column_{n}" for n in range(len(given))])
        if len(names) != len(given):
            raise MXNetError(
                f"There are {len(given)} array(s) for the columns {names}. "
                "Give a tuple with one array for each column: (images, labels)."
            )
        self._columns = [rows if isinstance(rows, list) else as_array(rows) for rows in given]
        if any(getattr(rows, "ndim", 1) == 0 for rows in self._columns):
            raise MXNetError("Each column must be an array or a list, with a row for each sample.")
        lengths = dict(zip(names, map(len, self._columns), strict=True))
        if len(set(lengths.values())) > 1:
            raise MXNetError(f"Every column needs a row for each sample, but they have {lengths}.")
        labels = self._columns[names.index("label")] if "label" in names else None
        if isinstance(labels, list) and len(set(map(np.shape, labels))) > 1:
            labels = None  # such as a list of boxes for each picture
        super().__init__(lengths[names[0]], names, labels=labels, **options)

    def read(self, index: int) -> tuple[Any, ...]:
        return tuple([rows[index] for rows in self._columns])


class GeneratorDataset(Dataset):
    """The samples that a generator function yields, each a tuple with a value for each column.

    The function is called again for each epoch. A list, or anything else that can be looped over
    many times, works too. With one column, a bare value will do for the tuple.

    >>> def squares():
    ...     for n in range(3):
    ...         yield (n, n * n)
    >>> [int(row["y"]) for row in GeneratorDataset(squares, ["x", "y"]).create_dict_iterator()]
    [0, 1, 4]
    """

    def __init__(
        self,
        source: Callable[[], Iterable[Any]] | Iterable[Any],
        column_names: Columns,
        *,
        shuffle: bool | None = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(column_names)
        if not (callable(source) or isinstance(source, Iterable | Sized)):
            raise MXNetError(f"GeneratorDataset takes a generator function, not {source!r}.")
        self._source: Any = source
        self._started, self._marks_origins, self._may_vary = False, False, True
        self._shuffles = bool(shuffle)
        self._num_shards, self._shard_id = shard(num_shards, shard_id)
        if isinstance(source, Sized) and not isinstance(source, Dataset):
            self._size = len(range(self._shard_id, len(source), self._num_shards))

    def _samples(self, run: Run) -> Stream:
        samples = itertools.islice(self._generate(run), self._shard_id, None, self._num_shards)
        if self._shuffles:
            yield from stages.shuffle(samples, None, run.random("order", self._shard_id))
        else:
            yield from samples

    def _mark_origins(self) -> None:
        self._marks_origins = True

    def _rows(self) -> Iterator[Any]:
        source = self._source
        if isinstance(source, Iterator) and not isinstance(source, Sized):
            if self._started:
                raise MXNetError(
                    "a generator object can be read only once. Pass the function itself, "
                    "without brackets: GeneratorDataset(my_generator, ...)."
                )
            self._started = True
        if isinstance(source, Iterable):
            yield from source
        elif isinstance(source, Sized):
            yield from (self._source[index] for index in range(len(source)))
        else:
            yield from source()

    def _generate(self, run: Run) -> Stream:
        rows, key = self._rows(), run.key("source")
        for position in itertools.count():
            stop_if_unwanted()
            name = f"sample {position}"
            try:
                with rng.keyed(*key, position):
                    row = next(rows, _END)
                if row is _END:
                    return
                values = self._values(row)
            except Exception as error:
                raise failure("GeneratorDataset", name, error) from error
            yield Sample(values, name, (_checksum(values),) if self._marks_origins else ())

    def _values(self, row: Any) -> tuple[Any, ...]:
        names = self.column_names
        if isinstance(row, Mapping) and set(row) == set(names):
            row = tuple(row[name] for name in names)
        elif not isinstance(row, tuple):
            row = tuple(row) if isinstance(row, list) and len(names) > 1 else (row,)
        if len(row) != len(names):
            raise MXNetError(
                f"it yielded {len(row)} value(s) for the columns {names}. "
                "Yield a tuple with one value for each."
            )
        # Copies, since a generator may fill the same array again for its next sample.
        return tuple([as_array(value).copy() for value in row])


def _checksum(values: tuple[Array, ...]) -> int:
    """A generator's sample has no place of its own, so it is known by what it holds."""
    crc = 0
    for array in values:
        crc = zlib.crc32(repr(array).encode() if array.dtype.hasobject else array.tobytes(), crc)
    return crc
