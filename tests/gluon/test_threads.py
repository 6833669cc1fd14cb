"""A network used from several threads does what it does on one."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ndkit as mx
from ndkit import autograd, gluon, nd
from ndkit.ops.fast import cores


@pytest.fixture(autouse=True)
def restless_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


class Slow(mx.init.Uniform):
    def _init_weight(self, name, values):
        time.sleep(0.02)  # long enough for the other thread to arrive
        super()._init_weight(name, values)


def test_the_first_call_in_a_pipeline():
    def outputs(workers):
        mx.random.seed(1)
        net = gluon.nn.Dense(2)
        net.initialize(Slow())
        data = mx.dataset.NumpySlicesDataset(np.ones((4, 1, 3)))
        mapped = data.map(lambda x: net(nd.array(x)), num_parallel_workers=workers)
        return [*(y.tolist() for (y,) in mapped), net(nd.ones((1, 3))).asnumpy().tolist()]

    mx.random.seed(1)
    alone = gluon.nn.Dense(2)
    alone.initialize()
    assert [alone(nd.ones((1, 3))).asnumpy().tolist()] * 5 == outputs(0) == outputs(3)


def test_added_gradients_are_not_lost():
    x = nd.ones(50_000)
    x.attach_grad("add")

    def step(_):
        with autograd.record():
            y = x * 1
        y.backward()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(step, range(400)))
    assert set(x.grad.asnumpy()) == {400}


def test_blas_gets_its_threads_back_whichever_thread_leaves_last():
    entered, left = threading.Event(), threading.Event()

    def second():
        cores.share(lambda _: (entered.set(), left.wait()), [0], worth_threads=False)

    with threadpool_limits(2, "blas"):
        before, other = threadpool_info(), threading.Thread(target=second)
        cores.share(lambda _: (other.start(), entered.wait()), [0], worth_threads=False)
        left.set()
        other.join()
        assert threadpool_info() == before
