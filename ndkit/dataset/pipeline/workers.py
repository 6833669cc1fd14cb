"""Worker threads that hand back their results in order, and never outlive their use.

Threads, not processes: decoding and resizing release Python's global lock, and processes cannot
take a lambda and hang in notebooks on Windows.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

IDLE_SECONDS = 0.1
WORKER_NAME = "ndkit-worker"


class _Pool:
    """A thread pool whose threads end when idle, and start again when there is work.

    The standard ThreadPoolExecutor keeps its threads until it is shut down, which never happens to
    a half-used iterator that a notebook variable still holds.
    """

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.tasks: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self.threads: set[threading.Thread] = set()
        self.changed = threading.Condition()
        self.closed = False

    def submit(self, task: Callable[[], R]) -> "Future[R]":
        future: Future[R] = Future()
        context = copy_context()
        context.run(_working_for.set, (*_working_for.get(), self))
        with self.changed:
            self.tasks.append((partial(context.run, task), future))
            self.changed.notify()
            if len(self.threads) < self.workers:
                thread = threading.Thread(target=self._work, name=WORKER_NAME)
                thread.start()
                self.threads.add(thread)
        return future

    def _work(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.tasks or self.closed, IDLE_SECONDS)
                if not self.tasks:
                    self.threads.discard(threading.current_thread())
                    return
                task, future = self.tasks.popleft()
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)

    def close(self) -> None:
        """Drop the tasks that have not started, and wait for those that have."""
        with self.changed:
            self.closed = True
            self.tasks.clear()
            self.changed.notify_all()
            others = self.threads - {threading.current_thread()}
        # The garbage collector can call this on a worker that the others are waiting for.
        patience = 1 if threading.current_thread().name == WORKER_NAME else None
        for thread in others:
            thread.join(patience)


_working_for: ContextVar[tuple[_Pool, ...]] = ContextVar("working_for", default=())


def stop_if_unwanted() -> None:
    """On a worker, cut a long task short once nobody is waiting for its result."""
    for pool in _working_for.get():
        if pool.closed:
            raise CancelledError


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], workers: int | None, ahead: int | None = None
) -> Generator[R, None, None]:
    """Like `map(function, items)`, on `workers` threads; with None or 0, on the caller's.

    At most `ahead` results (two for each worker by default) are prepared before they are asked
    for, so memory stays flat. An error is raised at the place where its result was due. Closing
    the generator, or dropping it, stops the threads.

    >>> list(ordered_map(abs, [-1, -2, -3], workers=2))
    [1, 2, 3]
    """
    if not workers:
        yield from map(function, items)
        return
    pool = _Pool(workers)
    pending: deque[Future[R]] = deque()
    try:
        for future in _submitted(pool, function, items):
            pending.append(future)
            if len(pending) > (ahead or 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.close()


def _submitted(
    pool: _Pool, function: Callable[[T], R], items: Iterable[T]
) -> Generator["Future[R]", None, None]:
    """A future for each item. A failure to get an item waits its turn as a future too."""
    try:
        for item in items:
            yield pool.submit(partial(function, item))
    except Exception as error:
        failed: Future[R] = Future()
        failed.set_exception(error)
        yield failed
