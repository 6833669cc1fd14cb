"""Using a CPU's cores well. Nothing here changes a result; it is only about speed.

NumPy hands matrix products to a BLAS library, whose threads meet several times in each product.
For a small product that gains little, and if another program (a browser, say) holds one core, every
meeting waits for it: a training step then takes 30 times as long. So small products get one thread,
and convolution shares out whole strips, for which threads meet only once.
"""

import functools
import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ndkit.arguments import Array

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MAX_THREADS = 4
BLOCK_SIZE = 2**17  # elements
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


def threads() -> int:
    """How many threads `deal` uses, given enough jobs."""
    return min(_blas()[1], MAX_THREADS)


def even_parts(length: int, most: int, for_threads: bool = True) -> list[slice]:
    """Cut range(length) into slices of at most `most`, as many for each thread."""
    hands = threads() if for_threads else 1
    count = min(length, hands * math.ceil(length / most / hands))
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked copy has none of its parent's threads."""
    # glibc hands freed memory back, to be cleared again at the next op, which can double a layer's
    # time. It keeps twice the largest block that it has seen freed, of those under 32 MiB.
    np.empty(31 * 2**20, np.uint8)
    return ThreadPoolExecutor(MAX_THREADS - 1, "ndkit-op")


def _begin(task: Callable[[], Answer]) -> "Future[Answer]":
    try:  # with a copy of this thread's settings, such as which warnings NumPy gives
        return _pool(os.getpid()).submit(copy_context().run, task)
    except RuntimeError:  # Python closes its pools when the main thread ends, though others go on
        done: Future[Answer] = Future()
        done.set_result(task())
        return done


def share(
    work: Callable[[Sequence[Job]], Answer], jobs: Sequence[Job], worth_threads: bool
) -> list[Answer]:
    """`deal`, for work that may multiply matrices."""
    with _one_blas_thread():
        return deal(work, jobs) if worth_threads else [work(jobs)]


def deal(work: Callable[[Sequence[Job]], Answer], jobs: Sequence[Job]) -> list[Answer]:
    """Deal `jobs` out to threads, call `work` on each one's hand, and return the answers."""
    count = max(1, min(threads(), len(jobs)))
    ends = [len(jobs) * hand // count for hand in range(count + 1)]
    first, *rest = (jobs[start:stop] for start, stop in itertools.pairwise(ends))
    others = [_begin(functools.partial(work, hand)) for hand in rest]
    try:
        return [work(first), *(other.result() for other in others)]
    except BaseException:
        wait(others)
        raise


def in_blocks(work: Callable[[slice], object], x: Array) -> None:
    """Call `work` on slices that cover x's first axis. On a CPU each is small enough to stay in the
    cache through several passes."""
    if not isinstance(x, np.ndarray) or x.size <= BLOCK_SIZE:
        work(slice(None))
        return
    step = max(1, BLOCK_SIZE // x[0].size)
    blocks = [slice(start, start + step) for start in range(0, len(x), step)]
    share(lambda hand: [*map(work, hand)], blocks, worth_threads=True)
