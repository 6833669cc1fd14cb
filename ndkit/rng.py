"""All of ndkit's randomness, so that one seed makes everything repeatable.

There is one global stream. A pipeline cannot use it, because its threads would draw in a different
order on every run. It wraps the work on each sample in `keyed`, a stream of that sample's
own, made from the seed and from numbers such as stage, epoch and position.
"""

import itertools
import operator
from collections.abc import Iterator
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import numpy as np


class keyed:
    """A stream that depends on `seed` and `key` alone. In a `with` block it is this thread's."""

    def __init__(self, seed: int, *key: int) -> None:
        self.seed, self.key = seed, key
        self._generator: np.random.Generator | None = None

    def generator(self) -> "np.random.Generator":
        """It is built on first use, since most samples' work draws nothing."""
        if self._generator is None:
            bits = np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=self.key))
            self._generator = np.random.Generator(bits)
        return self._generator

    def __enter__(self) -> None:
        self._token = _sample.set(self)

    def __exit__(self, *exception: object) -> None:
        _sample.reset(self._token)


_global: keyed | None = None
_sample: ContextVar[keyed | None] = ContextVar("sample_stream", default=None)


def _global_stream() -> keyed:
    global _global
    if _global is None:
        _global = keyed(int(np.random.default_rng().integers(2**31)))
    return _global


def seed(seed_state: int, ctx: object = "all") -> None:
    """Make every random number in ndkit repeatable. All devices share the one stream."""
    global _global
    _global = keyed(operator.index(seed_state) % 2**64)


def get_seed() -> int:
    """The seed last set, or the one drawn for this process if none was."""
    return _global_stream().seed


def current() -> "np.random.Generator":
    """The generator to draw from: the sample's own inside a pipeline, else the global one."""
    return (_sample.get() or _global_stream()).generator()


def generator_for(xp: ModuleType) -> Any:
    """`current()` for NumPy. For CuPy, a generator that draws on the card, seeded from it."""
    if xp is np:
        return current()
    return xp.random.Generator(xp.random.Philox4x3210(int(current().integers(2**63))))


def by_position(key: tuple[int, ...], first: int = 0, ready: int = 0) -> Iterator[keyed]:
    """A stream for each position from `first` on.

    The first few are made `ready` together, which takes half as long as between other work.
    """
    streams = (keyed(*key, position) for position in itertools.count(first))
    early = list(itertools.islice(streams, ready))
    for stream in early:
        stream.generator()
    return itertools.chain(early, streams)
