"""All of ndkit's randomness, so that one seed makes everything repeatable.

There is one global stream. A pipeline cannot use it, because its threads would draw in a different
order on every run. It wraps the work on each sample in `keyed`, which gives that sample a stream of
its own, made from the seed and from numbers such as stage, epoch and position.
"""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import numpy as np


class _Stream:
    """A generator that is built on first use, since most samples' work draws nothing."""

    def __init__(self, seed: int, key: tuple[int, ...] = ()) -> None:
        self.seed, self.key = seed, key
        self._generator: np.random.Generator | None = None

    @property
    def generator(self) -> "np.random.Generator":
        if self._generator is None:
            bits = np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=self.key))
            self._generator = np.random.Generator(bits)
        return self._generator


_global: _Stream | None = None
_sample: ContextVar[_Stream | None] = ContextVar("sample_stream", default=None)


def _global_stream() -> _Stream:
    global _global
    if _global is None:
        _global = _Stream(int(np.random.default_rng().integers(2**31)))
    return _global


def seed(seed_state: int, ctx: object = "all") -> None:
    """Make every random number in ndkit repeatable. All devices share the one stream."""
    global _global
    _global = _Stream(operator.index(seed_state) % 2**64)


def get_seed() -> int:
    """The seed last set, or the one drawn for this process if none was."""
    return _global_stream().seed


def current() -> "np.random.Generator":
    """The generator to draw from: the sample's own inside a pipeline, else the global one."""
    return (_sample.get() or _global_stream()).generator


def generator_for(xp: ModuleType) -> Any:
    """`current()` for NumPy. For CuPy, a generator that draws on the card, seeded from it."""
    if xp is np:
        return current()
    return xp.random.Generator(xp.random.Philox4x3210(int(current().integers(2**63))))


@contextmanager
def keyed(seed: int, *key: int) -> Iterator[None]:
    """Inside the block, on this thread, `current()` depends on `seed` and `key` alone."""
    token = _sample.set(_Stream(seed, key))
    try:
        yield
    finally:
        _sample.reset(token)
