"""Cutting an epoch into batches, what to do with the short last one, and loading them in turn."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array, whole
from ndkit.dataset.pipeline.epochs import EpochCounter, Run
from ndkit.dataset.pipeline.workers import ordered_map
from ndkit.errors import MXNetError
from ndkit.io.protocol import DataBatch, DataIter


class Job(NamedTuple):
    """A batch that is still to be loaded."""

    indices: Array
    pad: int
    run: Run
    position: int  # of its first sample within the epoch


Order = Callable[[Run], Array]
_NONE: Array = np.empty(0, np.int64)


def plan(
    order: Order, run: Run, batch_size: int, rule: str, carried: Array
) -> tuple[list[Job], Array]:
    """An epoch's batches, and the samples that it carries over to the next.

    Ten samples in fours, by `rule`:

        pad        0123 4567 8901, and the same again
        discard    0123 4567, and the same again
        roll_over  0123 4567, carrying 89; then 8901 2345 6789
        resume     0123 4567 8901, carrying 01; then 2345 6789
    """
    indices = order(run)
    if rule == "roll_over":
        indices = np.concatenate([carried, indices])
    elif rule == "resume" and len(carried):
        indices = indices[len(carried) % len(indices) :]

    count = len(indices)
    if rule in ("discard", "roll_over"):
        indices, carry = np.split(indices, [count - count % batch_size])
    else:
        filler = order(replace(run, epoch=run.epoch + 1)) if rule == "resume" else indices
        carry = np.resize(filler, -count % batch_size)
        indices = np.concatenate([indices, carry])

    jobs = [
        Job(indices[start : start + batch_size], max(0, start + batch_size - count), run, start)
        for start in range(0, len(indices), batch_size)
    ]
    return jobs, carry


def last_batch_rule(last_batch_handle: str) -> str:
    if last_batch_handle not in ("pad", "discard", "roll_over"):
        raise MXNetError(
            f"last_batch_handle must be 'pad', 'discard' or 'roll_over', not {last_batch_handle!r}."
        )
    return last_batch_handle


class EpochIter(DataIter):
    """An iterator that plans each epoch from `order`, and has `threads` threads `load` batches.

    It restarts its count of epochs when `mx.random.seed` is called, unless it has its own `seed`.
    """

    def __init__(
        self,
        batch_size: int,
        order: Order,
        load: Callable[[Job], DataBatch],
        rule: str,
        seed: int | None = None,
        threads: int = 0,
        ahead: int = 0,
    ) -> None:
        super().__init__(whole("batch_size", batch_size, 1))
        self._order, self._load, self._rule = order, load, rule
        self._seed = None if seed is None else whole("seed", seed, -(2**63)) % 2**64
        self._threads, self._ahead = threads, max(ahead, threads)
        self._epochs, self._epochs_begun = EpochCounter(), 0
        self._jobs: list[Job] | None = None
        self._done = 0
        self._carried = _NONE
        self._stream: Generator[DataBatch, None, None] | None = None
        self._batch = DataBatch(None)

    def __len__(self) -> int:
        """The number of batches in this epoch."""
        return len(self._planned())

    def next(self) -> DataBatch:
        jobs = self._planned()
        if self._done == len(jobs):
            self._stop()
            raise StopIteration
        if self._stream is None:
            self._stream = ordered_map(self._load, jobs[self._done :], self._threads, self._ahead)
        self._done += 1
        try:
            self._batch = next(self._stream)
        except BaseException:
            self._stop()  # a caller that carries on gets the batch after, from a new stream
            raise
        return self._batch

    def reset(self) -> None:
        if self._jobs is None or self._done < len(self._jobs):
            self._carried = _NONE  # only a finished epoch carries anything over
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

    def _planned(self) -> list[Job]:
        if self._jobs is None:
            own_seed = self._seed is not None
            run = Run(self._seed or 0, self._epochs_begun) if own_seed else self._epochs.start()
            self._epochs_begun += 1
            carried = self._carried if run.epoch else _NONE
            self._jobs, self._carried = plan(self._order, run, self.batch_size, self._rule, carried)
            if self._rule == "roll_over" and len(carried) and self._jobs:
                self._jobs[0] = self._jobs[0]._replace(pad=self._rolled_over_pad(len(carried)))
        return self._jobs

    def _rolled_over_pad(self, carried: int) -> int:
        """The `pad` that MXNet reports for a batch that starts with carried samples."""
        return carried

    def _stop(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None
