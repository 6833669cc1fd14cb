"""Running a pipeline one whole batch to a worker, as MXNet's iterators and Gluon's loader do.

The order and each sample's random numbers are the pipeline's own. What this adds is a plan of the
epoch, made before anything is read, so that the last batch can be filled up or carried over.
"""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ndkit import rng
from ndkit.arguments import Array
from ndkit.dataset import stages
from ndkit.dataset.pipeline.dataset import Dataset
from ndkit.dataset.pipeline.epochs import Run
from ndkit.dataset.pipeline.sample import Sample, Stream
from ndkit.dataset.pipeline.source import Source
from ndkit.dataset.pipeline.watching import timed
from ndkit.dataset.pipeline.workers import ordered_map


class Job(NamedTuple):
    """A batch that is still to be loaded. Its last `pad` samples only fill it up."""

    run: Run
    indices: list[Any]
    first: int  # the position of its first sample within the epoch
    pad: int = 0


def as_jobs(run: Run, groups: Iterable[Iterable[Any]]) -> Iterator[Job]:
    """A job for each group of indices."""
    first = 0
    for indices in map(list, groups):
        yield Job(run, indices, first)
        first += len(indices)


@dataclass
class Batcher:
    """Batches of `pipeline`, which is `source` followed by any number of `map` stages.

    `join` makes a batch of a job's samples, each of which is read only when it asks for it.
    Ten samples in fours, by the rule for the `last` batch:
        keep       0123 4567 89
        discard    0123 4567
        pad        0123 4567 8901
        roll_over  0123 4567, carrying 89; then 8901 2345 6789
    """

    source: Source
    pipeline: Dataset
    join: Callable[[Job, Stream], Any]
    batch_size: int
    last: str
    workers: int = 0
    ahead: int | None = None
    carried: list[Any] = field(default_factory=list)

    def plan(self, run: Run) -> list[Job]:
        """An epoch's batches. Planning it also decides what is carried over to the next."""
        order, size = self.source._order(run).tolist(), self.batch_size
        if self.last == "roll_over":
            order = self.carried + order
            self.carried = order[len(order) - len(order) % size :]
        short_is_dropped = self.last in ("discard", "roll_over")
        jobs = list(as_jobs(run, stages.batch(order, size, short_is_dropped)))
        if jobs and self.last == "pad":
            filler = list(itertools.islice(itertools.cycle(order), size - len(jobs[-1].indices)))
            jobs[-1] = jobs[-1]._replace(indices=jobs[-1].indices + filler, pad=len(filler))
        return jobs

    def load(self, job: Job) -> Any:
        """One batch. Several threads call this at once, each with a job of its own."""
        run = replace(job.run, only=job.indices, first=job.first)
        with rng.keyed(*run.key("batch"), job.first):
            return self.join(job, self.pipeline._samples(run))

    def load_all(self, jobs: Iterable[Job]) -> Generator[Any, None, None]:
        """The batches in order, loaded ahead by the workers."""
        return ordered_map(self.load, jobs, self.workers, self.ahead)


class Items(Source):
    """The items of anything that can be indexed, as they are, in the order that `sampler` gives.

    Getting an item may transform it at random, so that counts as the pipeline's first `map`.
    """

    def __init__(self, items: Any, sampler: Iterable[Any] | None, shuffle: bool) -> None:
        super().__init__(len(items) if sampler is None else 0, "item", shuffle=shuffle)
        self._items, self._sampler = items, sampler

    def _order(self, run: Run) -> Array:
        return super()._order(run) if self._sampler is None else np.fromiter(self._sampler, object)

    def _samples(self, run: Run) -> Stream:
        def get(key: Sample) -> Sample:
            return Sample((timed("read", self._items.__getitem__, *key.values),), key.name)

        keys = (Sample((index,), self.name(index)) for index in run.only or ())
        return stages.each(keys, get, "Reading the dataset", run.streams(*self._place("map")))
