"""MXNet's way to loop, with `next` and `reset`, over the batches of the pipeline's engine."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from ndkit.arguments import one_of, whole
from ndkit.dataset.pipeline.batcher import Batcher, Job
from ndkit.dataset.pipeline.epochs import Run
from ndkit.io.protocol import DataBatch, DataIter


def last_batch_rule(last_batch_handle: str) -> str:
    return one_of("last_batch_handle", last_batch_handle, ("pad", "discard", "roll_over"))


class EpochIter(DataIter):
    """An iterator over the epochs of a `batcher`.

    It restarts its count of epochs when `mx.random.seed` is called, unless it has its own `seed`.
    `seed_aug` is a seed for everything but the order.
    """

    def __init__(
        self, batcher: Batcher, seed: int | None = None, seed_aug: int | None = None
    ) -> None:
        super().__init__(batcher.batch_size)
        # The threads hold the batcher but not this iterator, so dropping it ends them at once.
        self.batcher = batcher
        self._seed = None if seed is None else whole("seed", seed, -(2**63)) % 2**64
        self._seed_aug = None if seed_aug is None else whole("seed_aug", seed_aug)
        self._epochs, self._epochs_begun = batcher.pipeline._epochs, 0
        self._jobs: list[Job] | None = None
        self._done = 0
        self._stream: Generator[DataBatch, None, None] | None = None
        self._batch = DataBatch(None)

    @property
    def jobs(self) -> list[Job]:
        """The plan of this epoch, which is made when it is first needed."""
        if self._jobs is None:
            run = (
                self._epochs.start() if self._seed is None else Run(self._seed, self._epochs_begun)
            )
            self._epochs_begun += 1
            if run.epoch == 0:  # the seed was set again
                self.batcher.carried = []
            jobs = self.batcher.plan(run)
            if self._seed_aug is not None:
                jobs = [job._replace(run=replace(run, seed=self._seed_aug)) for job in jobs]
            self._jobs = jobs
        return self._jobs

    def __len__(self) -> int:
        """The number of batches in this epoch."""
        return len(self.jobs)

    def next(self) -> DataBatch:
        if self._done == len(self.jobs):
            self._stop()
            raise StopIteration
        if self._stream is None:
            self._stream = self.batcher.load_all(self.jobs[self._done :])
        self._done += 1
        try:
            self._batch = next(self._stream)
        except BaseException:
            self._stop()  # a caller that carries on gets the batch after, from a new stream
            raise
        return self._batch

    def reset(self) -> None:
        if self._jobs is None or self._done < len(self._jobs):
            self.batcher.carried = []  # only a finished epoch carries anything over
        self._stop()
        self._jobs, self._done = None, 0

    def iter_next(self) -> bool:
        return next(self, None) is not None

    def getdata(self) -> Any:
        return self._batch.data

    def getlabel(self) -> Any:
        return self._batch.label

    def getpad(self) -> Any:
        return self._batch.pad

    def getindex(self) -> Any:
        return self._batch.index

    def _stop(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None
