"""Where a pipeline's random numbers come from: the seed, the stage and the epoch."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ndkit import rng
from ndkit.arguments import whole
from ndkit.dataset.pipeline.sample import Random

RANDOM_STAGES = ("source", "order", "shuffle", "map", "filter", "split", "batch")


@dataclass(frozen=True)
class Run:
    """One pass over a pipeline. Each stage hands it to the stage before."""

    seed: int
    epoch: int
    branch: tuple[int, ...] = ()  # which input of each zip this is
    only: Sequence[Any] | None = None  # for a run of one batch: the source's indices to read,
    first: int = 0  # and the position in the epoch at which they start

    def key(self, kind: str, *place: int) -> tuple[int, ...]:
        """The arguments for `rng.keyed` that give one stage its own numbers in this epoch."""
        return (self.seed, RANDOM_STAGES.index(kind), *place, self.epoch, *self.branch)

    def streams(self, kind: str, *place: int) -> Iterable[rng.keyed]:
        """The random numbers of each sample in turn, for one stage."""
        return rng.by_position(self.key(kind, *place), self.first, len(self.only or ()))

    def random(self, kind: str, *place: int) -> Random:
        """A generator that belongs to one stage in this epoch."""
        return rng.keyed(*self.key(kind, *place)).generator()

    def passes(self, count: int | None) -> Iterable["Run"]:
        """The passes of a `repeat`, each with an epoch that no other pass has."""
        first = self.epoch * (count or 2**32)
        epochs = itertools.count(first) if count is None else range(first, first + count)
        return (Run(self.seed, epoch, self.branch) for epoch in epochs)

    def into(self, branch: int) -> "Run":
        """The run for one input of a `zip`."""
        return Run(self.seed, self.epoch, (*self.branch, branch))


class EpochCounter:
    """Numbers the loops over one dataset, from 0 again whenever the seed is set.

    A dataset carries on from the epochs that others of the same `kind` had begun when it was built.
    So one that is rebuilt inside the training loop gets a new epoch each time, while two that are
    built together, for pictures and their masks, stay in step.
    """

    def __init__(self, kind: tuple[object, ...]) -> None:
        self.kind, self._stream = kind, rng.global_stream()
        self._next = self._stream.epochs[kind]

    def start(self, epoch: int | None = None, seed: int | None = None) -> Run:
        """The next epoch's run. Asking for a certain epoch does not count as a loop."""
        seed = rng.get_seed() if seed is None else whole("seed", seed)
        if epoch is not None:
            return Run(seed, whole("epoch", epoch))
        if self._stream is not rng.global_stream():
            self._stream, self._next = rng.global_stream(), 0
        self._next += 1
        self._stream.epochs[self.kind] = max(self._stream.epochs[self.kind], self._next)
        return Run(seed, self._next - 1)
