import numpy as np
import pytest

import ndkit as mx
from ndkit import autograd, nd


def test_distributions(ctx):
    with ctx, mx.count_transfers() as transfers:
        normal = nd.random.normal(3, 2, 20_000)
        uniform = nd.random.uniform(-1, 3, 20_000)
        whole = nd.random.randint(2, 5, 500)
        order = nd.random.shuffle(nd.arange(50))
        classes = nd.random.multinomial(nd.array([[0.2, 0, 0.8], [0, 1, 0]]), 5000)
    assert transfers.count == (ctx != mx.cpu())
    assert {x.context for x in (normal, uniform, whole, order, classes)} == {ctx}
    assert (normal.dtype, whole.dtype, classes.dtype) == (np.float32, np.int32, np.int32)
    assert (normal.asnumpy().mean(), normal.asnumpy().std()) == pytest.approx((3, 2), abs=0.06)
    assert np.percentile(uniform.asnumpy(), [0, 50, 100]) == pytest.approx([-1, 1, 3], abs=0.06)
    assert set(whole.asnumpy()) == {2, 3, 4}
    assert sorted(order.asnumpy()) == list(range(50)) != list(order.asnumpy())
    assert classes.asnumpy().mean(axis=1) == pytest.approx([1.6, 1], abs=0.05)


def test_shapes():
    assert nd.random_normal().shape == nd.random_uniform().shape == (1,)
    assert nd.random.randn(2, 3).shape == (2, 3)
    each = nd.random.normal(nd.array([0, 100]), nd.array([1, 1]), shape=4)
    assert (each > 50).asnumpy().tolist() == [[0] * 4, [1] * 4]
    out = nd.zeros((2, 2))
    assert nd.random.uniform(1, 2, out=out).min() == out.min() >= 1


def test_a_seed_repeats_the_draws(ctx):
    def draws(seed):
        mx.random.seed(seed)
        return [nd.random.normal(ctx=ctx).item() for _ in range(2)]

    assert draws(1) == draws(1) != draws(2)
    assert len(set(draws(1))) == 2


def test_dropout_in_training(ctx):
    x = nd.ones((100, 40), ctx)
    with autograd.train_mode():
        y, by_row = nd.Dropout(x, 0.75).asnumpy(), nd.Dropout(x, axes=1).asnumpy()
    assert set(y.flat) == {0, 4}
    assert y.mean() == pytest.approx(1, abs=0.1)
    assert (by_row == by_row[:, :1]).all()
    assert autograd.check_gradient(nd.Dropout, x[0])


def test_creation_on_each_device(ctx):
    made = [nd.arange(1, 3, ctx=ctx), nd.linspace(1, 2, 2, ctx=ctx), nd.eye(2, ctx=ctx)[1] + 1]
    assert [(x.context, x.asnumpy().tolist()) for x in made] == [(ctx, [1, 2])] * 3
    assert nd.empty((2, 3), ctx).shape == (2, 3)
