"""All of ndkit's randomness, so that one seed makes everything repeatable.

There is one global stream. A pipeline cannot use it, because its threads would draw in a different
order on every run. It wraps the work on each sample in `keyed`, a stream of that sample's
own, made from the seed and from numbers such as stage, epoch and position.
"""

import itertools
import operator
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ndkit.context import Context


class keyed:
    """A stream that depends on `seed` and `key` alone. In a `with` block it is this thread's."""

    def __init__(self, seed: int, *key: int) -> None:
        self.seed, self.key = seed, key
        self._generator: np.random.Generator | None = None
        self.on_cards: dict[object, Any] = {}  # a generator for each real GPU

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
        del self._token  # a parameter may keep this stream, and must stay easy to copy
        self.on_cards.clear()  # and these hold locks


class _Global(keyed):
    """The global stream. Seeding replaces it, and so starts every count of epochs again."""

    def __init__(self, seed: int, was_given: bool) -> None:
        super().__init__(seed)
        self.was_given = was_given
        self.epochs: Counter[object] = Counter()  # how many each kind of pipeline has begun


_global: _Global | None = None
_sample: ContextVar[keyed | None] = ContextVar("sample_stream", default=None)


def global_stream() -> _Global:
    global _global
    if _global is None:
        _global = _Global(int(np.random.default_rng().integers(2**31)), was_given=False)
    return _global


def seed(seed_state: int, ctx: object = "all") -> None:
    """Make every random number in ndkit repeatable. All devices share the one stream.

    Called on a sample in a pipeline, it starts that sample's numbers again, and no others.
    """
    global _global
    number = operator.index(seed_state) % 2**64
    if _sample.get() is None:
        _global = _Global(number, was_given=True)
    else:
        _sample.set(keyed(number))


@contextmanager
def using(stream: keyed | None) -> Iterator[None]:
    """Inside the block this thread draws from `stream`, or from the global one if that is None."""
    token = _sample.set(stream)
    try:
        yield
    finally:
        _sample.reset(token)


@contextmanager
def preserved() -> Iterator[None]:
    """The block starts as if from `seed(0)`, and nothing that it draws or seeds outlasts it."""
    global _global
    before, _global = _global, _Global(0, was_given=True)
    try:
        with using(None):
            yield
    finally:
        _global = before


def get_seed() -> int:
    """The seed last set, or the one drawn for this process if none was."""
    return global_stream().seed


def own_stream() -> keyed | None:
    """The stream of the enclosing `keyed` block, if there is one."""
    return _sample.get()


def current() -> "np.random.Generator":
    """The generator to draw from: the sample's own inside a pipeline, else the global one."""
    return (_sample.get() or global_stream()).generator()


def generator_for(device: "Context") -> Any:
    """`current()` for NumPy. For CuPy, a generator that draws on the card, seeded from it."""
    xp, stream = device.xp, _sample.get() or global_stream()
    if xp is np:
        return stream.generator()
    if device not in stream.on_cards:  # it is kept, as it is thousands of generators in one
        bits = xp.random.Philox4x3210(int(stream.generator().integers(2**63)))
        stream.on_cards[device] = xp.random.Generator(bits)
    return stream.on_cards[device]


def by_position(key: tuple[int, ...], first: int = 0, ready: int = 0) -> Iterator[keyed]:
    """A stream for each position from `first` on.

    Making generators together takes half as long as between other work. So the first `ready` are,
    and once the samples are seen to draw, the rest are too, 32 at a time.
    """
    streams = (keyed(*key, position) for position in itertools.count(first))
    draws = ready > 0
    while group := list(itertools.islice(streams, ready or 32)):
        for stream in group if draws else ():
            stream.generator()
        yield from group
        draws = any(stream._generator for stream in group)
