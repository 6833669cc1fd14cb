import copy
import pickle

import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, autograd, gluon, init, nd
from ndkit.gluon import nn


def small(ctx=None, units=3):
    net = nn.Sequential()
    net.add(nn.Conv2D(2, 3, activation="relu"), nn.BatchNorm(), nn.MaxPool2D(), nn.Dense(units))
    net.initialize(ctx=ctx)
    return net


def pictures(ctx=None):
    return nd.arange(72, ctx=ctx).reshape(2, 1, 6, 6).sin()


def values(net):
    return [param.data().asnumpy().tolist() for param in net.collect_params().values()]


def test_shapes_wait_for_the_first_batch(ctx):
    net = small(ctx)
    assert net[3].weight.shape == (3, 0)
    with pytest.raises(gluon.DeferredInitializationError, match="first batch"):
        net[3].weight.data()
    with autograd.record():
        y = net(pictures(ctx))
    y.backward()
    assert (y.shape, y.context, net[3].weight.shape) == ((2, 3), ctx, (3, 8))
    assert net[3].bias.grad().asnumpy().tolist() == [2, 2, 2]


def test_only_weights_take_the_networks_initialiser(ctx):
    layer = nn.Dense(2, in_units=1)
    layer.initialize(init.Constant(3), ctx)
    assert values(layer) == [[[3], [3]], [0, 0]]
    with pytest.warns(UserWarning, match="force_reinit"):
        layer.initialize(init.One(), ctx)
    assert values(layer)[0] == [[3], [3]]
    layer.initialize(init.Zero(), ctx, force_reinit=True)
    assert values(layer)[0] == [[0], [0]]


def test_the_seed_fixes_the_weights():
    def weights(seed):
        mx.random.seed(seed)
        return small()(pictures()).asnumpy().tolist()

    assert weights(1) == weights(1) != weights(2)


def test_batch_norm_keeps_statistics_only_in_training(ctx):
    norm, x = nn.BatchNorm(), nd.array([[1], [3]], ctx)
    norm.initialize(ctx=ctx)
    norm(x)
    assert norm.running_mean.data().item() == 0
    with autograd.record():
        assert norm(x).asnumpy().round(3).tolist() == [[-1], [1]]
    assert norm.running_mean.data().item() == pytest.approx(0.2)


def test_a_hybrid_block_can_infer_its_own_shapes(ctx):
    class Scale(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.by = self.params.get(
                "by", shape=0, init=init.Constant(2), allow_deferred_init=True
            )

        def infer_shape(self, x):
            self.by.shape = x.shape[1]

        def hybrid_forward(self, F, x, by):
            return F.relu(x) * by

    layer = Scale()
    layer.initialize(ctx=ctx)
    assert layer(nd.array([[-1, 4]], ctx)).asnumpy().tolist() == [[0, 8]]


def test_shared_parameters_add_their_gradients_and_survive_a_file(tmp_path):
    net = nn.Sequential()
    net.add(nn.Dense(1, use_bias=False))
    net.add(nn.Dense(1, use_bias=False, params=net[0].params))
    net.initialize(init.Constant(3))
    with autograd.record():
        y = net(nd.ones((1, 1)))
    y.backward()
    assert [param.grad().item() for param in net.collect_params().values()] == [6]
    net.save_parameters(tmp_path / "net")
    net[0].weight.set_data(np.zeros((1, 1)))
    net.load_parameters(tmp_path / "net")
    assert net(nd.ones((1, 1))).item() == 9


def test_hooks_see_every_output_until_detached():
    net, seen = small(), []
    handles = [
        block.register_forward_hook(lambda _, inputs, y, path=path: seen.append((path, y.shape[1])))
        for path, block in net.walk()
    ]
    net(pictures())
    assert seen == [("0.act", 2), ("0", 2), ("1", 2), ("2", 2), ("3", 3), ("", 3)]
    for handle in handles:
        handle.detach()
    with net.register_forward_hook(lambda *_: seen.clear()):
        pass
    net(pictures())
    assert len(seen) == 6


def test_a_network_moves_between_devices_and_dtypes(ctx):
    net = small()
    expected = net(pictures()).asnumpy()
    net.collect_params().reset_ctx(ctx)
    net.cast("float64")
    y = net(pictures(ctx).astype("float64"))
    assert (y.context, y.dtype) == (ctx, np.float64)
    np.testing.assert_allclose(y.asnumpy(), expected, atol=1e-6)


def test_data_on_the_wrong_device_names_both_fixes():
    mx.simulate_gpus(1)
    with pytest.raises(MXNetError, match=r"on \[gpu.*not on cpu.*as_in_context.*reset_ctx"):
        small(mx.gpu())(pictures())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_learns_on_its_own(clone):
    net = small()
    net(pictures())
    twin, before = clone(net), values(net)
    with autograd.record():
        y = twin(pictures())
    y.backward()
    gluon.Trainer(twin.collect_params(), "sgd").step(1)
    assert values(net) == before != values(twin)


def test_loading_needs_no_initialisation(tmp_path, ctx):
    net, fresh = small(), nn.Sequential()
    expected = net(pictures()).asnumpy()
    net.save_parameters(tmp_path / "网络.params")
    fresh.add(nn.Conv2D(2, 3, activation="relu"), nn.BatchNorm(), nn.MaxPool2D(), nn.Dense(3))
    fresh.load_parameters(tmp_path / "网络.params", ctx)
    np.testing.assert_allclose(fresh(pictures(ctx)).asnumpy(), expected, atol=1e-6)


def test_a_file_that_does_not_fit_changes_nothing(tmp_path):
    file, net, wider = tmp_path / "net", small(), small(units=4)
    net(pictures()), wider(pictures())
    net.save_parameters(file)
    before = values(wider)
    with pytest.raises(MXNetError, match=r"has shape \(4, 8\), but .* holds \(3, 8\)"):
        wider.load_parameters(file)
    with pytest.raises(MXNetError, match=r"holds 3\.weight, 3\.bias.*ignore_extra"):
        wider[:3].load_parameters(file)
    net[:3].save_parameters(file)
    with pytest.raises(MXNetError, match=r"lacks 3\.weight, 3\.bias.*allow_missing"):
        wider.load_parameters(file)
    assert values(wider) == before
    wider.load_parameters(file, allow_missing=True)
    assert values(wider) == values(net)[:-2] + before[-2:]


def test_another_dtype_in_a_file_is_converted_only_on_request(tmp_path):
    nd.save(tmp_path / "net", {"weight": nd.ones((1, 1), dtype="float64")})
    layer = nn.Dense(1, use_bias=False)
    with pytest.raises(MXNetError, match="cast_dtype"):
        layer.load_parameters(tmp_path / "net")
    layer.load_parameters(tmp_path / "net", cast_dtype=True)
    assert layer(nd.array([[5]])).item() == 5


def test_layers_in_a_plain_list_are_refused():
    net = nn.Block()
    net.layers = [nn.Dense(1)]
    with pytest.raises(MXNetError, match=r"Block\.layers would not be initialised"):
        net.initialize()


class Forgetful(nn.Block):
    def __init__(self):
        self.layer = nn.Dense(1)


def with_channels_last():
    net = small()
    net(pictures())
    net(pictures().transpose((0, 2, 3, 1)))


def with_another_size():
    net = small()
    net(pictures())
    net(nd.ones((2, 1, 8, 8)))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: nn.Dense(1)(nd.ones((1, 1))), r"net\.initialize\(\)"),
        (lambda: nn.Dense(784, 10), r"Dense\(10, in_units=784\)"),
        (lambda: nn.Dense(0), "at least one output"),
        (lambda: nn.Dense(1, activation="rellu"), "Use 'relu'"),
        (lambda: nn.Sequential(nn.Dense(1)), r"net\.add"),
        (lambda: nn.Sequential().add([nn.Dense(1)]), "one by one"),
        (lambda: nn.Sequential().add(nn.Flatten), "brackets"),
        (lambda: nn.Dense(1).initialize(init.Xavier), "brackets"),
        (lambda: nn.Dense(1).initialize(mx.cpu()), "ctx="),
        (lambda: small()(nd.ones((1, 6, 6))), "batch, channel, height, width"),
        (lambda: small()(np.ones((1, 1, 6, 6))), r"nd\.array"),
        (lambda: small()[3].bias.set_data(nd.ones(4)), r"cannot take shape \(4,\)"),
        (lambda: gluon.Parameter("w", shape=(2, 0)).initialize(), "not complete"),
        (lambda: gluon.Parameter("w", shape=2).initialize(init.Xavier()), "of its own"),
        (lambda: gluon.loss.L2Loss()(nd.ones((2, 3)), nd.ones(2)), "SoftmaxCrossEntropyLoss"),
        (lambda: gluon.utils.split_data(nd.ones(5), 2), "even_split=False"),
        (lambda: gluon.SymbolBlock, "out of ndkit's scope"),
        (lambda: gluon.loss.L2Loss(nd.ones(2), nd.ones(2)), r"L2Loss\(\)\(pred, label\)"),
        (lambda: gluon.loss.SoftmaxCELoss()(nd.eye(2), nd.eye(2)), "sparse_label=False"),
        (lambda: setattr(nn.Dense(1), "weight", nd.ones(1)), "set_data"),
        (lambda: nd.exp(nn.Dense(1).weight), r"\.data\(\)"),
        (lambda: small()(nd.ones((8, 8, 3))), r"transpose\(\(2, 0, 1\)\)"),
        (with_channels_last, r"takes 1 channels.*transpose"),
        (Forgetful, r"super\(\)\.__init__"),
        (with_another_size, "takes 8 numbers for each sample"),
    ],
)
def test_mistakes_say_the_fix(mistake, message):
    with pytest.raises(MXNetError, match=message):
        mistake()
