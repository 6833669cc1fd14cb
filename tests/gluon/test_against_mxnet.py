"""The same Gluon code on ndkit and on real MXNet."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndkit
from ndkit import samples

RANDOM = np.random.default_rng(0)
BATCHES = [(RANDOM.normal(size=(8, 2, 10, 10)), RANDOM.integers(0, 3, 8)) for _ in range(20)]
PHOTO = RANDOM.integers(0, 256, (9, 14, 3))


def network(mx):
    nn = mx.gluon.nn
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        inner = nn.HybridSequential()
        inner.add(nn.Conv2D(6, (3, 2), padding=1, groups=2, activation="tanh"), nn.AvgPool2D(2, 1))
        net.add(nn.Conv2D(4, 3, use_bias=False), nn.BatchNorm(), nn.Activation("relu"))
        net.add(nn.MaxPool2D(3, 2, ceil_mode=True), inner, nn.GlobalAvgPool2D())
        net.add(nn.Dropout(0), nn.Flatten(), nn.Dense(5, "sigmoid"), nn.Dense(3))
    return net


def train(mx, net, devices, optimizer, settings):
    trainer = mx.gluon.Trainer(net.collect_params(), optimizer, settings)
    loss, split, seen = mx.gluon.loss.SoftmaxCrossEntropyLoss(), mx.gluon.utils.split_and_load, []
    for step, (x, y) in enumerate(BATCHES):
        with mx.autograd.record():
            parts = zip(split(x, devices), split(y, devices), strict=True)
            losses = [loss(net(inputs), labels) for inputs, labels in parts]
        mx.autograd.backward(losses)
        if step == 10:
            trainer.set_learning_rate(trainer.learning_rate / 2)
        trainer.step(len(x))
        seen.append([part.asnumpy() for part in losses])
    return seen


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    ("optimizer", "settings"),
    [
        ("sgd", {"learning_rate": 0.2}),
        ("sgd", {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01, "clip_gradient": 0.1}),
        ("adam", {"learning_rate": 0.01, "wd": 0.01, "clip_gradient": 0.1}),
        ("adam", {}),
    ],
)
def test_twenty_steps_match(mxnet, tmp_path, optimizer, settings, count):
    ndkit.simulate_gpus(2)
    start, our_end, their_end = (str(tmp_path / name) for name in ("start", "ours", "theirs"))
    our_devices = [ndkit.gpu(i) for i in range(count)]
    their_devices = [mxnet.cpu(i) for i in range(count)]
    ours, theirs = network(ndkit), network(mxnet)
    ours.initialize(ndkit.init.Xavier(), our_devices)
    ours(ndkit.nd.array(BATCHES[0][0], our_devices[0]))
    ours.save_parameters(start)
    theirs.load_parameters(start, their_devices)

    expected = train(mxnet, theirs, their_devices, optimizer, settings)
    assert_allclose(train(ndkit, ours, our_devices, optimizer, settings), expected, atol=1e-5)

    ours.save_parameters(our_end)
    theirs.save_parameters(their_end)
    found, wanted = ndkit.nd.load(our_end), mxnet.nd.load(their_end)
    assert list(found) == list(wanted)
    for name in wanted:
        # At its first step, MXNet overwrites the other devices' statistics with the first one's.
        atol = 1e-2 if count > 1 and "running" in name else 2e-5
        assert_allclose(found[name].asnumpy(), wanted[name].asnumpy(), atol=atol, err_msg=name)


@pytest.mark.filterwarnings("ignore:save_params is deprecated")
@pytest.mark.parametrize("save", ["save_parameters", "save_params", "export"])
def test_mxnets_files_give_the_same_predictions(mxnet, tmp_path, save):
    theirs, ours, x = network(mxnet), network(ndkit), BATCHES[0][0]
    theirs.initialize(mxnet.init.Xavier())
    train(mxnet, theirs, [mxnet.cpu()], "sgd", {})
    theirs.hybridize()
    expected = theirs(mxnet.nd.array(x)).asnumpy()
    getattr(theirs, save)(str(tmp_path / "net"))
    ours.load_parameters(tmp_path / ("net-0000.params" if save == "export" else "net"))
    assert_allclose(ours(ndkit.nd.array(x)).asnumpy(), expected, atol=1e-5)


def test_names_and_printing_match(mxnet):
    def describe(mx):
        net = network(mx)
        net.initialize()
        before = f"{net}{net.collect_params()}"
        net(mx.nd.array(BATCHES[0][0]))
        return before, f"{net}{net.collect_params('.*bias')}", [layer.name for layer in net]

    assert describe(ndkit) == describe(mxnet)


@pytest.mark.parametrize(
    ("name", "settings", "pred", "label"),
    [
        ("L2Loss", {}, (4,), (4,)),
        ("L2Loss", {"weight": 3}, (4, 1), (4,)),
        ("L1Loss", {"batch_axis": 1}, (4, 2, 3), (4, 6)),
        ("SoftmaxCrossEntropyLoss", {}, (4, 3), (4, 1)),
        ("SoftmaxCrossEntropyLoss", {"axis": 1, "weight": 2}, (4, 3, 5), (4, 5)),
        ("SoftmaxCELoss", {"sparse_label": False, "from_logits": True}, (4, 3), (4, 3)),
    ],
)
def test_losses_match(mxnet, name, settings, pred, label):
    weights = RANDOM.random((4,) + (1,) * (len(pred) - 1))
    labels = RANDOM.integers(0, 3, label) / (1 if settings.get("sparse_label", True) else 2)
    arrays = RANDOM.normal(size=pred), labels, weights

    def value_and_gradient(mx):
        x, *others = map(mx.nd.array, arrays)
        x.attach_grad()
        with mx.autograd.record():
            losses = getattr(mx.gluon.loss, name)(**settings)(x, *others)
        losses.backward()
        return losses.asnumpy(), x.grad.asnumpy()

    for ours, theirs in zip(value_and_gradient(ndkit), value_and_gradient(mxnet), strict=True):
        assert ours.shape == theirs.shape
        assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda init: init.Uniform(),
        lambda init: init.Normal(0.5),
        lambda init: init.Xavier(),
        lambda init: init.Xavier("gaussian", "in", 2),
        lambda init: init.Xavier(factor_type="out"),
    ],
)
def test_initialisers_have_the_same_spread(mxnet, make):
    def quartiles(mx):
        layer = mx.gluon.nn.Conv2D(100, 5, in_channels=30)
        layer.initialize(make(mx.init))
        return np.percentile(layer.weight.data().asnumpy(), [5, 25, 75, 95])

    assert_allclose(quartiles(ndkit), quartiles(mxnet), rtol=0.05)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "make",
    [
        lambda T: T.Resize(5),
        lambda T: T.Resize((7, 4)),
        lambda T: T.Resize(6, keep_ratio=True),
        lambda T: T.CenterCrop((6, 4)),
        lambda T: T.CenterCrop(20),
        lambda T: T.Cast("float64"),
        lambda T: T.Compose([T.ToTensor(), T.Normalize((0.1, 0.2, 0.3), 0.5)]),
    ],
)
def test_transforms_match(mxnet, make, dtype):
    ours, theirs = (
        make(mx.gluon.data.vision.transforms)(mx.nd.array(PHOTO, dtype=dtype)).asnumpy()
        for mx in (ndkit, mxnet)
    )
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_allclose(ours.astype(float), theirs, atol=1 if ours.dtype == "uint8" else 1e-3)


@pytest.mark.parametrize("name", ["RandomBrightness", "RandomHue"])
def test_colour_jitter_covers_the_same_range(mxnet, name):
    def extremes(mx):
        jitter = getattr(mx.gluon.data.vision.transforms, name)(0.1)
        pixel = mx.nd.array([[[200, 120, 40]]], dtype="uint8")
        results = np.array([jitter(pixel).asnumpy() for _ in range(600)], float)
        return results.min(axis=0), results.max(axis=0)

    assert_allclose(extremes(ndkit), extremes(mxnet), atol=6)


@pytest.mark.parametrize("last_batch", ["keep", "discard", "rollover"])
def test_loaders_give_the_same_batches(mxnet, last_batch):
    def two_epochs(mx):
        columns = mx.nd.arange(14).reshape(7, 2), mx.nd.arange(7), np.arange(7), [0.5] * 7
        data = mx.gluon.data.ArrayDataset(*columns).transform_first(lambda x: -x)
        loader = mx.gluon.data.DataLoader(data, 4, last_batch=last_batch)
        return [(len(loader), [[(x.dtype, repr(x)) for x in b] for b in loader]) for _ in "12"]

    assert two_epochs(ndkit) == two_epochs(mxnet)


def test_image_folders_match(mxnet):
    root = str(samples.folder() / "test")
    ours, theirs = (mx.gluon.data.vision.ImageFolderDataset(root) for mx in (ndkit, mxnet))
    assert (ours.synsets, ours.items) == (theirs.synsets, theirs.items)
    assert ours[5][1] == theirs[5][1] == 1
    assert_allclose(ours[5][0].asnumpy().astype(int), theirs[5][0].asnumpy(), atol=8)
