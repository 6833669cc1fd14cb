"""Using a CPU's cores well. Nothing here changes a result; it is only about speed.

NumPy hands matrix products to a BLAS library, whose threads meet several times in each product.
For a small product that gains little, and if another program (a browser, say) holds one core, every
meeting waits for it: a training step then takes 30 times as long. So small products get one thread,
and convolution shares out whole strips, for which threads meet only once.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ndkit.arguments import Array

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MAX_THREADS = 4
SMALL_PRODUCT = range(100_000, 100_000_000)  # multiplications; below this BLAS uses one thread


@functools.cache
def _blas() -> tuple[ThreadpoolController, int]:
    """The BLAS library, and how many threads it may use (OMP_NUM_THREADS sets that)."""
    blas = ThreadpoolController().select(user_api="blas")
    # OpenCV may have loaded a second, single-threaded BLAS beside NumPy's, hence the max.
    threads = max((library["num_threads"] for library in blas.info()), default=1)
    if sys.platform == "darwin" and threads == 1:  # threadpoolctl does not see Apple's Accelerate
        asked = os.environ.get("VECLIB_MAXIMUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
        threads = int(asked) if asked.isdecimal() else os.cpu_count() or 1
    return blas, threads


_limiting = threading.Lock()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """All threads share BLAS's setting, so only one at a time lowers it, and then restores it."""
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas()[0].limit(limits=1):
            yield
    finally:
        _limiting.release()


def product(a: Array, b: Array) -> Array:
    """a @ b for two matrices."""
    if isinstance(a, np.ndarray) and a.size * b.shape[1] in SMALL_PRODUCT:
        with _one_blas_thread():
            return a @ b
    return a @ b


def share(
    work: Callable[[Sequence[Job]], Answer], jobs: Sequence[Job], worth_threads: bool
) -> list[Answer]:
    """Deal `jobs` out to threads, call `work` on each one's hand, and return the answers."""
    with _one_blas_thread(), ThreadPoolExecutor(MAX_THREADS) as pool:
        count = max(1, min(_blas()[1], MAX_THREADS, len(jobs) // 2)) if worth_threads else 1
        others = [pool.submit(work, jobs[i::count]) for i in range(1, count)]
        return [work(jobs[::count]), *(other.result() for other in others)]
