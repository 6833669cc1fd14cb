"""`Dataset`: the methods that add a stage to a pipeline, and those that run it."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from ndkit import rng
from ndkit.arguments import Array, number, whole, worker_count
from ndkit.dataset import stages
from ndkit.dataset.pipeline import splitting
from ndkit.dataset.pipeline.columns import (
    ColumnMap,
    Columns,
    Operation,
    column_list,
    column_places,
    name_of,
)
from ndkit.dataset.pipeline.epochs import EpochCounter, Run
from ndkit.dataset.pipeline.sample import Sample, Stream, as_array
from ndkit.dataset.pipeline.separation import check_none_left_behind, check_not_moved_apart
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.pipeline.workers import ordered_map, stop_if_unwanted
from ndkit.errors import MXNetError


class Dataset:
    """A recipe for a stream of samples, each with one NumPy array for each column.

    Nothing is read until you loop over it, and each loop is a new epoch. A method such as `map`
    returns a new dataset and leaves this one as it was, so keep what it returns.

    >>> from ndkit.dataset import NumpySlicesDataset
    >>> data = NumpySlicesDataset([1, 2, 3], ["x"]).map(lambda x: 10 * x).batch(2)
    >>> [x.tolist() for (x,) in data]
    [[10, 20], [30]]
    """

    column_names: list[str]
    classes: list[str] | None = None
    _size: float | None = None  # None if unknown until counted; infinite if endless
    _steps: tuple[str, ...] = ()  # each stage so far, as it reads in code
    _shard_id = 0
    _shuffles = False
    _may_vary = False  # whether a user's code decides which samples an epoch has
    _has_masks = False  # whether this source is known to give a mask with each picture

    def __init__(self, column_names: Columns) -> None:
        self.column_names = column_list(column_names)
        self._epochs = EpochCounter((type(self).__name__, *self.column_names))

    def _samples(self, run: Run) -> Stream:
        """One pass over the samples."""
        raise NotImplementedError

    def shuffle(self, buffer_size: int | None = None) -> Dataset:
        """Mix the order, anew each epoch: fully, or through a buffer of `buffer_size` samples."""
        if buffer_size is not None:
            buffer_size = whole("buffer_size", buffer_size, 1)
        elif self._size == math.inf:
            raise MXNetError("An endless dataset cannot be fully shuffled. Shuffle, then repeat.")
        partial_size = None if self._shuffles else buffer_size  # mixed data needs no warning
        if self._count("batch") and not self._shuffles:
            warnings.warn(stages.AFTER_BATCH, stacklevel=2)
        elif partial_size and partial_size < (self._size or 0):
            warnings.warn(stages.SMALL_BUFFER.format(partial_size), stacklevel=2)

        def samples(run: Run) -> Stream:
            random = run.random(*self._place("shuffle"))

            def mix(items: Iterable[Any]) -> Iterator[Any]:
                if partial_size and self._size is None:
                    items = stages.watch_buffer(items, partial_size)
                return stages.shuffle(items, buffer_size, random)

            return self._mixed(run, mix)

        shuffled = Stage(self, f"shuffle({buffer_size or ''})", samples, self._size)
        shuffled._shuffles = True
        return shuffled

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        *,
        pad: Mapping[str, float] | None = None,
    ) -> Dataset:
        """Stack samples along a new first axis. The last batch is short unless it is dropped.

        `pad={"boxes": -1}` adds rows of -1 to a column, up to the most that a batch's sample has.
        """
        batch_size = whole("batch_size", batch_size, 1)
        workers = worker_count("num_parallel_workers", num_parallel_workers)
        if not isinstance(pad, Mapping | None):
            raise MXNetError("pad gives columns a value to fill up with, as in {'boxes': -1}.")
        fills = {
            column_places(name, self.column_names)[0]: number("pad", value)
            for name, value in (pad or {}).items()
        }

        def join(group: list[Sample]) -> Sample:
            for place, value in fills.items():
                group = stages.pad_rows(group, place, value)
            return stages.stack(group, self.column_names)

        stack = partial(timed, "batch", join)
        rounded = math.floor if drop_remainder else math.ceil
        size = self._size
        return self._then(
            f"batch({batch_size})",
            lambda samples, _: ordered_map(
                stack, stages.batch(samples, batch_size, drop_remainder), workers
            ),
            size if size is None or size == math.inf else rounded(size / batch_size),
        )

    def repeat(self, count: int | None = None) -> Dataset:
        """Go through the data `count` times, or without end. Each pass is a new epoch."""
        count = None if count in (None, -1) else whole("count", count, 1)
        if self._size is None:
            size = None if count else math.inf
        else:
            size = self._size and self._size * (count or math.inf)

        def samples(run: Run) -> Stream:
            return stages.repeat(map(self._samples, run.passes(count)))

        return Stage(self, f"repeat({count or ''})", samples, size)

    def map(
        self,
        operations: Operation | Sequence[Operation],
        *,
        input_columns: Columns | None = None,
        output_columns: Columns | None = None,
        columns_order: Columns | None = None,
        num_parallel_workers: int | None = None,
    ) -> Dataset:
        """Apply a function, or a list of them in turn, to each sample's `input_columns`.

        The default is the first column. The function takes one argument for each input column and
        returns an array, or a tuple with one for each of `output_columns`, which replace the
        inputs. `columns_order` lists the columns to keep.

        A transform takes the first input as the picture, and moves the others with it: boxes if the
        column has "box" in its name, and otherwise a mask.
        """
        work = ColumnMap(
            operations, self.column_names, input_columns, output_columns, columns_order
        )
        if input_columns is None:
            is_sure = any(source._has_masks for source in self._sources())
            check_none_left_behind(work, self.column_names, is_sure)
        else:
            check_not_moved_apart(work, self.column_names)
        step, workers = f"map({work})", worker_count("num_parallel_workers", num_parallel_workers)

        def flow(samples: Stream, run: Run) -> Stream:
            return stages.each(samples, work, step, run.streams(*self._place("map")), workers)

        return self._then(step, flow, self._size, work.column_names)

    def filter(
        self,
        predicate: Operation,
        input_columns: Columns | None = None,
        num_parallel_workers: int | None = None,
    ) -> Dataset:
        """Keep the samples for which `predicate(*columns)` is true. It gets all unless told."""
        if not callable(predicate):
            raise MXNetError(f"filter takes a function that says True or False, not {predicate!r}.")
        places = column_places(input_columns or self.column_names, self.column_names)
        step = f"filter({name_of(predicate)})"
        workers = worker_count("num_parallel_workers", num_parallel_workers)

        def judge(sample: Sample) -> Sample | None:
            return sample if predicate(*(sample.values[place] for place in places)) else None

        def flow(samples: Stream, run: Run) -> Stream:
            streams = run.streams(*self._place("filter"))
            with closing(stages.each(samples, judge, step, streams, workers)) as judged:
                yield from (sample for sample in judged if sample is not None)

        filtered = self._then(step, flow, math.inf if self._size == math.inf else None)
        filtered._may_vary = True
        return filtered

    def take(self, count: int) -> Dataset:
        """Keep the first `count` samples."""
        count = whole("count", count)
        known = self._size is not None and not self._count("filter")
        size = min(self._size or 0, count) if known else None
        return self._then(f"take({count})", lambda s, _: itertools.islice(s, count), size)

    def skip(self, count: int) -> Dataset:
        """Leave out the first `count` samples. To hold samples back, use `split`."""
        count = whole("count", count)
        if count and self._shuffles:
            raise MXNetError(splitting.SKIP_AFTER_SHUFFLE)
        size = None if self._size is None else max(self._size - count, 0)
        return self._then(f"skip({count})", lambda s, _: itertools.islice(s, count, None), size)

    def prefetch(self, buffer_size: int = 2) -> Dataset:
        """Run the earlier stages on a thread, so that they work while your loop's body does."""
        ahead = whole("buffer_size", buffer_size, 1)
        return self._then(f"prefetch({ahead})", lambda s, _: stages.prefetch(s, ahead), self._size)

    def zip(self, datasets: Dataset | Sequence[Dataset]) -> Dataset:
        """Put other datasets' columns beside these, until the shortest ends."""
        given = [self, *datasets] if isinstance(datasets, list | tuple) else [self, datasets]
        parts = [part for part in given if isinstance(part, Dataset)]
        if len(parts) < len(given):
            raise MXNetError("zip joins datasets. Put an array in a NumpySlicesDataset first.")

        def samples(run: Run) -> Stream:
            return stages.side_by_side([part._samples(run.into(n)) for n, part in enumerate(parts)])

        sizes = [part._size for part in parts if part._size is not None]
        size = min(sizes) if len(sizes) == len(parts) else None
        names = [name for part in parts for name in part.column_names]
        zipped = Stage(self, "zip(...)", samples, size, names)
        zipped.classes = next((part.classes for part in parts if part.classes), None)
        zipped._shuffles = any(part._shuffles for part in parts)
        zipped._may_vary = any(part._may_vary for part in parts)
        zipped._earlier_sources = [source for part in parts for source in part._sources()]
        return zipped

    def split(
        self, sizes: Sequence[float], *, seed: int | None = None, stratify: str | bool = True
    ) -> tuple[Dataset, ...]:
        """Divide at random into parts that never overlap: `train, test = data.split([0.8, 0.2])`.

        `sizes` are fractions or counts. Each part gets its share of every value of the column
        `stratify`: by default "label", if there is one. Copies of a picture file stay together. The
        seed is the one that you set, or else 0, so the parts are the same after a restart.
        """
        if seed is None and not rng.global_stream().was_given:
            seed = 0
        run = self._epochs.start(0, seed)
        default = "label" if stratify and "label" in self.column_names else None
        labels, origins = self._survey(stratify if isinstance(stratify, str) else default, run)
        counts = splitting.part_sizes(sizes, len(labels))
        found = (source._copies(origins[:, n]) for n, source in enumerate(self._sources()))
        copies = next((groups for groups in found if groups is not None), None)
        parts = splitting.deal(labels, counts, run.random("split"), copies)
        return tuple(self._part(positions, origins) for positions in parts)

    def create_tuple_iterator(
        self, columns: Columns | None = None, *, epoch: int | None = None, seed: int | None = None
    ) -> Generator[tuple[Array, ...], None, None]:
        """One epoch, as a tuple of NumPy arrays for each sample.

        `epoch` replays a certain one, and `seed` stands in for the global seed.
        """
        places = column_places(columns or self.column_names, self.column_names)
        return _arrays(self._samples(self._epochs.start(epoch, seed)), places, tuple)

    def create_dict_iterator(
        self, *, epoch: int | None = None, seed: int | None = None
    ) -> Generator[dict[str, Array], None, None]:
        """Like `create_tuple_iterator`, with {column name: NumPy array} for each sample."""
        names, samples = self.column_names, self._samples(self._epochs.start(epoch, seed))
        return _arrays(samples, range(len(names)), lambda row: dict(zip(names, row, strict=True)))

    def get_dataset_size(self) -> int:
        """How many samples, or batches, an epoch has. A generator or filter is run to count."""
        if self._size == math.inf:
            raise MXNetError("This dataset is endless. Give repeat a count, or add take(n).")
        if self._size is None:
            return sum(1 for _ in self._samples(self._epochs.start(0)))
        return int(self._size)

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return self.create_tuple_iterator()

    def __bool__(self) -> bool:
        return self._size != 0

    def __len__(self) -> int:
        # list(dataset) calls this, so it must not run the pipeline. list ignores a TypeError.
        if self._size is None or self._size == math.inf:
            raise TypeError("This dataset's length is not known in advance: use get_dataset_size()")
        return int(self._size)

    def __repr__(self) -> str:
        size = {None: "unknown", math.inf: "endless"}.get(self._size, self._size)
        recipe = ".".join(self._steps) or type(self).__name__
        return f"<{recipe}: length {size}, columns {self.column_names}>"

    def _then(
        self,
        step: str,
        flow: Callable[[Stream, Run], Iterable[Sample]],
        size: float | None,
        column_names: list[str] | None = None,
    ) -> Dataset:
        """A dataset whose samples are these, passed through `flow`."""

        def samples(run: Run) -> Stream:
            with closing(self._samples(run)) as earlier:
                yield from flow(earlier, run)

        return Stage(self, step, samples, size, column_names)

    def _count(self, kind: str) -> int:
        return sum(step.startswith(f"{kind}(") for step in self._steps)

    def _place(self, kind: str) -> tuple[str, int, int]:
        """What tells the next stage of a kind from others, whatever other kinds lie between."""
        return kind, self._shard_id, self._count(kind)

    def _mixed(self, run: Run, mix: Callable[[Iterable[Any]], Iterator[Any]]) -> Stream:
        with closing(self._samples(run)) as earlier:
            yield from mix(earlier)

    def _sources(self) -> list[Dataset]:
        """Where the pipeline starts: at one source, or at several if it has a `zip`."""
        return [self]

    def _mark_origins(self) -> None:
        """From now on, give each sample its `origin`, if that takes work."""

    def _copies(self, origins: Array) -> Array | None:
        """For these samples of a source, numbers that copies share; None if there are no copies."""
        return None

    def _survey(self, column: str | None, run: Run) -> tuple[Array, Array]:
        """For each sample, the value by which it is stratified, and a row with its origin."""
        if self._shuffles or self._count("repeat") or self._count("batch"):
            raise MXNetError(
                "Split first, then shuffle, batch and repeat each part. After those stages "
                "the parts could share samples, or could not be balanced."
            )
        for source in self._sources():
            source._mark_origins()
        (place,) = column_places(column, self.column_names) if column else (None,)
        labels, origins = [], []
        for sample in self._samples(run):
            labels.append(0 if place is None else as_array(sample.values[place]))
            origins.append(sample.origin)
        if self._may_vary and origins != [s.origin for s in self._samples(Run(run.seed, 1))]:
            raise MXNetError(splitting.UNSTEADY)
        return np.array(labels), np.array(origins)

    def _part(self, positions: Array, origins: Array) -> Dataset:
        chosen = set(positions.tolist())

        def flow(samples: Stream, _: Run) -> Stream:
            for position, (sample, origin) in enumerate(zip(samples, origins, strict=False)):
                if sample.origin != tuple(origin.tolist()):
                    raise MXNetError(splitting.UNSTEADY)
                if position in chosen:
                    yield sample

        return self._then("split(...)", flow, len(chosen))


class Stage(Dataset):
    """A dataset made from an earlier one."""

    def __init__(
        self,
        earlier: Dataset,
        step: str,
        samples: Callable[[Run], Stream],
        size: float | None,
        column_names: list[str] | None = None,
    ) -> None:
        super().__init__(column_names or earlier.column_names)
        self._start, self._size = samples, size
        self._steps = (*(earlier._steps or [type(earlier).__name__]), step)
        self._epochs = EpochCounter((*earlier._epochs.kind, step.partition("(")[0]))
        self.classes = earlier.classes
        self._shard_id, self._shuffles = earlier._shard_id, earlier._shuffles
        self._may_vary, self._earlier_sources = earlier._may_vary, earlier._sources()

    def _sources(self) -> list[Dataset]:
        return self._earlier_sources

    def _samples(self, run: Run) -> Stream:
        with closing(self._start(run)) as samples:
            for sample in samples:
                stop_if_unwanted()
                yield sample


def _arrays(
    samples: Stream, places: Iterable[int], pack: Callable[[list[Array]], Any]
) -> Generator[Any, None, None]:
    with closing(samples):
        for sample in samples:
            yield pack([as_array(sample.values[place]) for place in places])
