"""Seeing where a pipeline's time goes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Step(NamedTuple):
    """One piece of work: "read", "decode", the name of a function in `map`, or "batch"."""

    name: str
    seconds: float


_log: ContextVar[list[Step] | None] = ContextVar("steps", default=None)


@contextmanager
def watch() -> Iterator[list[Step]]:
    """List the (name, seconds) of each step that any pipeline or iterator takes in a `with` block.

    >>> from ndkit.dataset import NumpySlicesDataset
    >>> with watch() as steps:
    ...     batches = list(NumpySlicesDataset([-1, -2]).map(abs).batch(2))
    >>> [step.name for step in steps]
    ['read', 'abs', 'read', 'abs', 'batch']
    """
    steps: list[Step] = []
    token = _log.set(steps)
    try:
        yield steps
    finally:
        _log.reset(token)


def timed(name: str, function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
    """Call the function, as a step that `watch` can see."""
    if (steps := _log.get()) is None:
        return function(*arguments, **options)
    start = time.perf_counter()
    result = function(*arguments, **options)
    steps.append(Step(name, time.perf_counter() - start))
    return result
