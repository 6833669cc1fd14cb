"""The devices and random state that a solution or an answer runs in. They are the same for the
teacher, the student and a worker, and whatever was there before is put back."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ndkit import context, rng

GENERATORS = ["random", "numpy.random"]
_ONE_AT_A_TIME = threading.RLock()  # devices belong to the whole process


@contextmanager
def simulated_gpus(count: int, or_more: bool = False, cards: bool = False) -> Iterator[None]:
    """Inside the block there are `count` GPUs, all simulated. With `or_more`, any more that were
    being simulated stay. With `cards`, real ones stay too, and take the first numbers."""
    with _ONE_AT_A_TIME, context.with_gpus(count, or_more, cards):
        yield


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """ndkit's, Python's and NumPy's global generators all start from `seed`. One that nothing has
    loaded has no state to keep, and would slow a worker's start."""
    with ExitStack() as stack:
        stack.enter_context(rng.preserved())
        rng.seed(seed)
        if python := sys.modules.get("random"):
            stack.callback(python.setstate, python.getstate())
            python.seed(seed)
        if numpy := sys.modules.get("numpy.random"):
            stack.callback(numpy.set_state, numpy.get_state(legacy=False))
            numpy.seed(seed)
        yield
