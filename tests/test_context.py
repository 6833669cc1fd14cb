import re
import subprocess
import sys

import numpy as np
import pytest

import ndkit as mx
from ndkit import autograd, nd


@pytest.fixture
def card(ctx):
    if ctx == mx.cpu():
        pytest.skip("about GPUs only")
    return ctx


def test_without_a_gpu_the_error_says_how_to_get_one(no_cupy):
    assert (mx.num_gpus(), mx.try_gpu(), list(mx.test_utils.list_gpus())) == (0, mx.cpu(), [])
    with pytest.raises(mx.base.MXNetError, match=r"CuPy is not installed.*cuda12.*simulate_gpus"):
        nd.zeros(1, ctx=mx.gpu())


def test_simulated_gpus_come_after_real_ones_and_always_say_so(fake_cupy):
    mx.simulate_gpus(1)
    assert mx.num_gpus() == mx.context.num_gpus() == 3
    assert [str(mx.try_gpu(i)) for i in (1, 2, 3)] == ["gpu(1)", "gpu(2, simulated)", "cpu(0)"]
    x = nd.ones(1, mx.gpu(2))
    mx.simulate_gpus(0)
    assert "simulated" in repr(x + 1)
    assert "simulated" in x._repr_html_()
    with pytest.raises(mx.MXNetError, match=r"the last is gpu\(1\)"):
        nd.ones(1, x.context)


def test_a_with_block_sets_the_default(ctx):
    with ctx:
        with mx.cpu(1):
            inner = nd.ones(1)
        assert nd.ones(1).context == mx.current_context() == ctx
    assert inner.context == mx.cpu(1) != mx.current_context()
    assert (inner + nd.ones(1)).item() == 2


def test_devices_do_not_mix(card):
    here, there = nd.ones((2, 2)), nd.ones((2, 2), card)
    for op in (nd.add, nd.dot, nd.concat, nd.take):
        with pytest.raises(mx.MXNetError, match=r"cpu\(0\).*gpu.*as_in_context"):
            op(here, there)
    with pytest.raises(mx.MXNetError, match="asnumpy"):
        np.asarray(there)


def test_transfers_are_counted(card):
    with mx.count_transfers() as transfers:
        x = nd.array([1, 2, 3], card)
        y = (x.as_in_context(card).copy() * 2).sum()
        x.copyto(nd.zeros(3))
        y.asscalar()
        nd.waitall()
    nd.array([1], card)
    assert [(t.target, t.bytes) for t in transfers.log] == [
        (card, 12),
        (mx.cpu(), 12),
        (mx.cpu(), 4),
    ]
    assert repr(transfers) == "3 transfers, 28 bytes"


def test_gradients_flow_across_copies(card):
    x = nd.array([1, 2])
    x.attach_grad()
    with autograd.record():
        y = x.as_in_context(card) * x.copyto(nd.zeros(2, card))
        z = y.as_in_context(mx.cpu()) + x
    z.backward()
    assert (x.grad.context, x.grad.asnumpy().tolist()) == (mx.cpu(), [3, 5])


def test_each_op_runs_on_its_arrays_own_card(fake_cupy):
    a, b = nd.full(2, 3, mx.gpu(0)), nd.full(2, 4, mx.gpu(1))
    a.attach_grad()
    b.attach_grad()
    with autograd.record():
        y = (a * a).as_in_context(b.context) + b.square()
    y.backward()
    assert (a.grad.asnumpy().tolist(), b.grad.asnumpy().tolist()) == ([6, 6], [8, 8])


def test_the_core_loads_nothing_heavy():
    code = "import sys; from ndkit import nd, autograd; nd.ones(2) * 2; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"PIL", "cv2", "matplotlib", "IPython", "scipy", "cupy"}.isdisjoint(loaded)


def test_importing_adds_no_hook_to_every_import():
    hooks = "import sys, numpy; hooks = lambda: [*sys.meta_path, *sys.path_hooks]; before = hooks()"
    code = f"{hooks}; import ndkit.gluon; assert hooks() == before"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_helpers_select_their_arrays_card(fake_cupy):
    x = nd.array([[1, 2], [3, 4]], mx.gpu(1))
    batches = mx.io.NDArrayIter(x, batch_size=2)
    nd.zeros(1, mx.gpu(0))
    assert batches.next().data[0].asnumpy().tolist() == [[1, 2], [3, 4]]
    assert autograd.check_gradient(lambda a: (a * a).as_in_context(mx.gpu(0)), x)


def test_a_card_keeps_its_generator_until_the_next_seed(fake_cupy):
    def draws():
        mx.random.seed(1)
        return [nd.random.uniform(ctx=mx.gpu(card)).item() for card in (0, 1, 0, 1, 0)]

    first = draws()
    assert (len(set(first)), sys.modules["cupy"].state.generators) == (5, 2)
    assert draws() == first


@pytest.mark.parametrize("homes", [(0, 1), (1, 0), (None, 1), (1, None)])
def test_the_advice_on_mixed_devices_works(homes):
    mx.simulate_gpus(2)
    arrays = [nd.ones(1, mx.cpu() if home is None else mx.gpu(home)) for home in homes]
    with pytest.raises(mx.MXNetError) as caught:
        arrays[0] + arrays[1]
    where, call = re.search(
        r"Move the one that is on (.*), with (.*)\.$", str(caught.value)
    ).groups()
    a, b = (eval(f"x{call}", {"x": x, "mx": mx}) if str(x.ctx) == where else x for x in arrays)
    assert (a + b).item() == 2


def test_cupy_is_not_advised_where_it_would_break_mxnet(no_cupy, monkeypatch):
    monkeypatch.setattr("numpy.__version__", "1.26.4")
    with pytest.raises(mx.MXNetError, match=r"do not install it here.*new virtual environment"):
        nd.ones(1, mx.gpu())
