"""What each stage does to a stream of samples. They are generators: nothing runs until asked."""

import itertools
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from ndkit import rng
from ndkit.dataset.pipeline.sample import Random, Sample, Stream, as_array, failure
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.errors import MXNetError

T = TypeVar("T")

SMALL_BUFFER = (
    "A shuffle buffer of {} holds only part of the data, so sorted data stays partly sorted. "
    "shuffle() with no size mixes fully."
)
AFTER_BATCH = "shuffle after batch moves whole batches and never mixes them. Shuffle before batch."


def shuffle(samples: Iterable[T], buffer_size: int | None, random: Random) -> Iterator[T]:
    """Fill a buffer. Then hand out a random sample from it, take in the next, and so on."""
    buffer: list[T] = []

    def pick() -> T:
        chosen = random.integers(len(buffer))
        buffer[chosen], buffer[-1] = buffer[-1], buffer[chosen]  # the end is the quick place to pop
        return buffer.pop()

    for sample in samples:
        buffer.append(sample)
        if len(buffer) == buffer_size:
            yield pick()
    while buffer:
        yield pick()


def watch_buffer(samples: Iterable[T], buffer_size: int) -> Iterator[T]:
    """Hand samples on unchanged, and warn if there prove to be more than a buffer holds."""
    for position, sample in enumerate(samples):
        if position == buffer_size:
            warnings.warn(SMALL_BUFFER.format(buffer_size), stacklevel=1)
        yield sample


def batch(samples: Iterable[T], batch_size: int, drop_remainder: bool) -> Iterator[list[T]]:
    """Gather samples into lists of `batch_size`. What is left at the end is a short list."""
    group: list[T] = []
    for sample in samples:
        group.append(sample)
        if len(group) == batch_size:
            yield group
            group = []
    if group and not drop_remainder:
        yield group


def stack(group: list[Sample], column_names: list[str]) -> Sample:
    """Join samples into one, whose arrays have a new first axis."""
    stacked = []
    for place, column in enumerate(column_names):
        arrays = [as_array(sample.values[place]) for sample in group]
        first = arrays[0]
        for sample, array in zip(group, arrays, strict=True):
            # Mixing uint8 with float pictures would silently mix the ranges 0-255 and 0-1.
            if array.shape != first.shape or (array.ndim > 1 and array.dtype != first.dtype):
                raise MXNetError(
                    f"batch cannot stack column {column!r}: {group[0].name} is {first.shape} "
                    f"{first.dtype} and {sample.name} is {array.shape} {array.dtype}. Give them "
                    "one shape and dtype first. For pictures: decode them, then map "
                    "Resize((height, width)) or a crop; Resize with one number keeps the aspect. "
                    f"For rows of boxes: batch(..., pad={{{column!r}: -1}})."
                )
        stacked.append(np.array(arrays))
    return Sample(tuple(stacked), f"the batch that starts with {group[0].name}", group[0].origin)


def pad_rows(group: list[Sample], place: int, value: float) -> list[Sample]:
    """Add rows of `value` to one column, until every sample has as many as the longest."""
    arrays = [np.atleast_1d(as_array(sample.values[place])) for sample in group]
    longest = max(arrays, key=lambda array: (len(array), array.ndim))
    # The smallest dtype for the value joins in, so that -1 does not become 255.
    dtype = np.result_type(*(a for a in arrays if len(a)), longest, np.min_scalar_type(value))
    padded = []
    for sample, array in zip(group, arrays, strict=True):
        row_shape = (array if len(array) else longest).shape[1:]  # an empty list has no columns
        rows = np.full((len(longest), *row_shape), value, dtype)
        rows[: len(array)] = array.reshape(len(array), *row_shape)
        values = (*sample.values[:place], rows, *sample.values[place + 1 :])
        padded.append(sample._replace(values=values))
    return padded


def repeat(passes: Iterable[Stream]) -> Stream:
    """Hand on one pass over the earlier stages after another."""
    for samples in passes:
        empty = True
        with closing(samples):
            for sample in samples:
                empty = False
                yield sample
        if empty:
            return


def each(
    samples: Iterable[Sample],
    function: Callable[[Sample], T],
    stage: str,
    streams: Iterable[rng.keyed],
    workers: int = 0,
) -> Generator[T, None, None]:
    """Call a function on each sample, with random numbers that belong to the sample's position."""

    def work(pair: tuple[Sample, rng.keyed]) -> T:
        sample, stream = pair
        try:
            with stream:
                return function(sample)
        except Exception as error:
            raise failure(stage, sample.name, error) from error

    # With fewer samples ahead, the workers would run out while a batch is being stacked.
    return ordered_map(work, zip(samples, streams, strict=False), workers, ahead=4 * workers)


def in_runs(samples: Stream, most_bytes: int = 2**23) -> Stream:
    """The same samples, made several at a time. One step on many pictures is quicker than every
    step on each in turn, as the step's code stays in the processor's cache."""
    run, held = [], 0
    for sample in samples:
        run.append(sample)
        for value in sample.values:  # a crop may keep its whole picture alive
            held += getattr(getattr(value, "base", None), "nbytes", getattr(value, "nbytes", 0))
        if held >= most_bytes:
            yield from run
            run, held = [], 0
    yield from run


def side_by_side(streams: Sequence[Stream]) -> Stream:
    """Join the columns of several streams, until the shortest ends."""
    try:
        for samples in zip(*streams, strict=False):
            values = tuple(value for sample in samples for value in sample.values)
            yield Sample(values, samples[0].name, sum((sample.origin for sample in samples), ()))
    finally:
        for stream in streams:
            stream.close()


def prefetch(samples: Iterator[Sample], buffer_size: int) -> Stream:
    """Run the earlier stages on a thread, up to `buffer_size` samples ahead of the reader."""
    fetched = ordered_map(lambda _: next(samples, None), itertools.count(), 1, ahead=buffer_size)
    with closing(fetched):
        while (sample := next(fetched)) is not None:
            yield sample
