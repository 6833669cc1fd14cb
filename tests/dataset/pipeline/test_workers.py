import signal
import sys
import threading
import time

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import MXNetError
from ndkit.dataset.pipeline.workers import ordered_map


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "ndkit-worker"]


def wait_until_idle():
    for thread in workers():
        thread.join(10)
    assert not workers()


@pytest.fixture(autouse=True)
def no_workers_from_other_tests():
    wait_until_idle()


def busy_pipeline(function=abs):
    source = ds.NumpySlicesDataset(np.arange(50), "x", num_parallel_workers=2)
    return source.map(function, num_parallel_workers=3).batch(2, False, 2).repeat().prefetch()


def test_tasks_overlap_and_results_keep_their_order():
    together = threading.Barrier(3, timeout=10)

    def work(n):
        together.wait()
        time.sleep(0.002 * (3 - n % 3))
        return n

    assert list(ordered_map(work, range(9), workers=3)) == list(range(9))


def test_only_a_few_items_are_taken_ahead():
    items = iter(range(1000))
    results = ordered_map(abs, items, workers=2, ahead=3)
    assert next(results) == 0
    assert next(items) == 4


def test_prefetch_works_while_the_reader_does_not():
    reached = threading.Event()
    data = ds.NumpySlicesDataset([0, 1, 2, 3], "x").map(lambda x: x == 2 and bool(reached.set()))
    rows = iter(data.prefetch(2))
    next(rows)
    assert reached.wait(10)


def test_break_leaves_no_threads():
    for _ in busy_pipeline():
        assert workers()
        break
    assert not workers()


def test_a_held_iterator_keeps_no_threads_and_can_go_on():
    rows = iter(busy_pipeline())
    assert next(rows)[0].tolist() == [0, 1]
    wait_until_idle()
    assert [next(rows)[0][0] for _ in range(20)] == list(range(2, 42, 2))


@pytest.mark.parametrize("count", [None, 3])
def test_an_error_names_stage_and_sample_and_comes_in_its_turn(count):
    def fragile(x):
        return 1 // (int(x) - 7)

    data = ds.NumpySlicesDataset(np.arange(50), "x").map(fragile, num_parallel_workers=count)
    got = []
    with pytest.raises(MXNetError, match=r"^map\(fragile\) failed on sample 7: ZeroDiv") as caught:
        got.extend(data.map(abs, num_parallel_workers=count).prefetch())
    assert len(got) == 7
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert not workers()


def test_an_error_in_a_later_stage_stops_earlier_workers():
    with pytest.raises(MXNetError, match=r"filter.*the batch that starts with sample 0") as caught:
        list(busy_pipeline().filter(lambda x: x > 0))
    assert caught.traceback
    assert not workers()


def test_stop_iteration_in_a_function_is_an_error_and_not_the_end():
    with pytest.raises(MXNetError, match="StopIteration"):
        list(ds.NumpySlicesDataset([1, 2], "x").map(lambda x: next(iter([]))))


@pytest.mark.skipif(sys.platform == "win32", reason="only a real Ctrl-C wakes a wait on Windows")
def test_an_interrupt_stops_a_worker_that_would_never_finish():
    first = iter([True])

    def never(x):
        if next(first, False):
            time.sleep(0.05)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return False

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach the main thread only")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(busy_pipeline().filter(never).prefetch().prefetch())
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert not workers()
