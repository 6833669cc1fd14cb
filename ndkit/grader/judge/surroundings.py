"""The devices and random state that a solution or an answer runs in. They are the same for the
teacher, the student and a worker, and whatever was there before is put back."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ndkit import context, rng

_ONE_AT_A_TIME = threading.RLock()  # devices belong to the whole process


def _no_cards() -> tuple[int, str]:
    return 0, "answers are checked without real GPUs"


@contextmanager
def simulated_gpus(count: int, or_more: bool = False, cards: bool = False) -> Iterator[None]:
    """Inside the block there are `count` GPUs, all simulated. With `or_more`, any more that were
    being simulated stay. With `cards`, real ones stay too, and take the first numbers."""
    with _ONE_AT_A_TIME:
        probe = context.probe_cuda
        vars(context)["probe_cuda"] = _no_cards
        before = context.num_gpus()
        try:
            if cards:
                vars(context)["probe_cuda"] = probe
            context.simulate_gpus(max(count - context.probe_cuda()[0], before * or_more))
            yield
        finally:
            vars(context)["probe_cuda"] = probe
            context.simulate_gpus(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Python's, NumPy's and ndkit's global generators all start from `seed`."""
    python, numpy = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    try:
        with rng.preserved():
            for start in (rng.seed, random.seed, np.random.seed):
                start(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
