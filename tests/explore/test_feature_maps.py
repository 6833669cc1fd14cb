import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndkit import MXNetError, explore, gluon, init, nd, samples, training, transforms
from ndkit.explore.feature_maps.tracing import Trace
from ndkit.explore.parts import Gallery
from ndkit.gluon import nn


class Skip(gluon.Block):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2D(4, 3, padding=1), nn.BatchNorm()

    def forward(self, x):
        return nd.relu(x + self.norm(self.conv(x)))


def sequence(*layers, ctx=None):
    net = nn.Sequential()
    net.add(*layers)
    net.initialize(init.Xavier(), ctx)
    return net


def classifier(ctx=None):
    layers = nn.Conv2D(4, 3, padding=1), Skip(), nn.MaxPool2D(), nn.Dropout(0.5), nn.Dense(3)
    net = sequence(*layers, ctx=ctx)
    net(nd.zeros((1, 1, 12, 12), ctx))
    return net


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    return random.random((40, 1, 12, 12), np.float32), random.integers(0, 3, 40)


def values(net):
    return [param.data().asnumpy() for param in net.collect_params().values()]


def run(code, **names):
    exec(code, names)
    return names


def test_custom_blocks_show_every_step(data):
    net = classifier()
    explorer = explore.FeatureMapExplorer(net, data)
    assert [label for label, _ in explorer.controls["layer"].options] == [
        "1. Convolution 4×12×12, in net[0]",
        "2. Convolution 4×12×12, in net[1].conv",
        "3. BatchNorm 4×12×12, in net[1].norm",
        "4. add 4×12×12, in net[1]",
        "5. relu 4×12×12, in net[1]",
        "6. Pooling 4×6×6, in net[2]",
        "7. FullyConnected 3, in net[4]",
    ]
    explorer.set(picture=7, layer=5, pin=(2, 5))
    expected = net[:3](nd.array(data[0][7:8]))[0].asnumpy()
    np.testing.assert_allclose(explorer.maps, expected, atol=1e-6)
    assert explorer.field == (2, 8, 6, 4)


def test_it_opens_on_the_strongest_value_even_if_that_is_negative():
    sample = np.zeros((1, 6, 6), "float32")
    sample[0, 4, 2] = 1
    assert explore.FeatureMapExplorer(lambda x: -x, sample).field == (4, 2, 1, 1)


WINDOW = st.tuples(
    st.booleans(), st.integers(2, 4), st.integers(1, 2), st.integers(0, 1), st.integers(1, 2)
)


@given(st.lists(WINDOW, min_size=1, max_size=3), st.integers(0, 10**6), st.sampled_from([1, 8]))
def test_the_field_is_all_that_is_wired_even_through_dead_units(windows, place, channels):
    layers = [
        nn.MaxPool2D(size, stride, pad)
        if pools
        else nn.Conv2D(channels, size, stride, pad, dilation, activation="relu")
        for pools, size, stride, pad, dilation in windows
    ]
    net = sequence(*layers)
    net.initialize(init.Zero(), force_reinit=True)
    trace = Trace(net, np.zeros((1, 48, 48), np.float32))
    side = trace.output.shape[-1]
    row, column = divmod(place % side**2, side)

    def wired(position):
        found, x = {position}, nd.zeros((1, 1, 48, 48))
        sides = [48] + [net[: n + 1](x).shape[-1] for n in range(len(layers) - 1)]
        for (pools, size, stride, pad, dilation), length in zip(
            windows[::-1], sides[::-1], strict=True
        ):
            steps = range(0, size) if pools else range(0, size * dilation, dilation)
            found = {n * stride - pad + step for n in found for step in steps} & set(range(length))
        return sorted(found)

    expected = np.zeros((48, 48), bool)
    expected[np.ix_(wired(row), wired(column))] = True
    assert np.array_equal(trace.reach(trace.layers[-1], row * side + column)[0], expected)


def test_an_infinite_slope_does_not_widen_the_field():
    conv = sequence(nn.Conv2D(2, 3))
    explorer = explore.FeatureMapExplorer(lambda x: conv(nd.sqrt(x)), nd.zeros((1, 9, 9)))
    explorer.set(layer=1, pin=(4, 2))
    assert explorer.field == (4, 2, 3, 3)


def test_part_of_a_network_has_maps_but_no_accuracy(data):
    explorer = explore.FeatureMapExplorer(classifier()[:3], data)
    explorer.preset("Prune small")
    assert (explorer.error, explorer.accuracy, explorer.maps.shape) == (None, None, (4, 6, 6))
    assert run(explorer.code())["copied"].shape == (4, 6, 6)


def test_a_convolutions_gradient_is_its_kernel():
    net = sequence(nn.Conv2D(2, 3, in_channels=1))
    trace = Trace(net, np.ones((1, 5, 5), np.float32))
    slopes = trace.slopes(trace.layers[0], unit=9 + 4)
    np.testing.assert_allclose(slopes[0, 1:4, 1:4], net[0].weight.data().asnumpy()[1, 0])


@pytest.mark.parametrize(
    ("unit", "first", "sums"),
    [
        ("kernels", "smallest", [0, -9, 0, 7]),
        ("kernels", "largest", [2, 0, 5, 0]),
        ("filters", "smallest", [0, 0, 5, 7]),
        ("weights", "smallest", [0, -8, 3, 7]),
    ],
)
def test_pruning_goes_by_magnitude_and_puts_the_weights_back(unit, first, sums):
    kernels = [[[[1.5, 0.5]], [[-8, -1]]], [[[2, 3]], [[3.5, 3.5]]]]
    weight = nd.array(kernels)

    def net(x):
        return nd.Convolution(x[:, :2], weight, kernel=(1, 2), num_filter=2, no_bias=True)

    # Column 0 of the output sums the kernels of input channel 0, and column 2 those of channel 1.
    sample = np.array([[[1, 1, 0, 0, 0]], [[0, 0, 1, 1, 0]], [[0, 0, 0, 0, 0]]], np.float32)
    explorer = explore.FeatureMapExplorer(net, sample)
    explorer.set(layer=1, prune=50, unit=unit, first=first)
    assert explorer.maps[:, 0, [0, 2]].ravel().tolist() == sums
    assert weight.asnumpy().tolist() == kernels


def test_the_code_reproduces_maps_and_accuracy_and_the_network_is_untouched(data, ctx, capsys):
    net = classifier(ctx)
    before = values(net)
    explorer = explore.FeatureMapExplorer(net, data=data)
    for settings in [{}, {"layer": 1, "prune": 40}, {"layer": 6, "unit": "weights"}]:
        explorer.set(**settings)
        names = run(explorer.code())
        np.testing.assert_allclose(names["copied"].asnumpy().ravel(), explorer.maps.ravel())
        printed = capsys.readouterr().out.splitlines()[-1]
        assert printed == f"{40 * explorer.accuracy:.0f} of 40 right" and printed in explorer.html()
    assert all(map(np.array_equal, before, values(net)))


def test_extremes_and_wrong_files_leave_it_working(data):
    explorer = explore.FeatureMapExplorer(classifier(), data=data)
    for layer in range(7):
        explorer.set(layer=layer, channel=99, prune=100, picture=99, pin=(99, 99))
        assert explorer.error is None
    explorer.upload(b"not a picture", "notes.txt")
    assert "notes.txt" in str(explorer.error)
    explorer.upload(samples.photo().read_bytes(), "cat.png")
    assert (explorer.error, explorer.state["picture"]) == (None, 0)
    assert explorer.sample.shape == (1, 12, 12)
    assert not any(np.array_equal(explorer.sample, sample) for sample in data[0])


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 32, 32)])
def test_the_input_size_is_found_by_trial(shape):
    net = sequence(nn.Conv2D(2, 3), nn.Dense(3))
    net(nd.zeros((1, *shape)))
    explorer = explore.FeatureMapExplorer(net, samples.photo("coffee"))
    assert (explorer.sample.shape, explorer.accuracy) == (shape, None)


def test_an_unusual_size_asks_for_data():
    with pytest.raises(MXNetError, match="data="):
        explore.FeatureMapExplorer(classifier(), samples.photo())


def test_a_picture_is_scaled_like_the_data(data):
    signed = 2 * data[0].round() - 1, data[1]
    explorer = explore.FeatureMapExplorer(classifier(), np.zeros((9, 9), np.uint8), data=signed)
    assert (explorer.sample == -1).all()


def test_a_network_with_no_convolution(data):
    flat = data[0].reshape(40, -1), data[1]
    explorer = explore.FeatureMapExplorer(sequence(nn.Dense(20, "relu"), nn.Dense(3)), data=flat)
    assert (explorer.maps.shape, explorer.field) == ((1, 4, 5), (0, 0, 12, 12))
    explorer.set(prune=100)
    assert explorer.accuracy == (data[1] == 0).mean()
    explorer.set(unit="kernels")
    assert "no kernels" in str(explorer.error)


def test_real_mxnet_arrays(mxnet, data):
    arrays = tuple(map(mxnet.nd.array, data))
    explorer = explore.FeatureMapExplorer(classifier(), arrays[0][5], data=arrays)
    assert np.array_equal(explorer.sample, data[0][5])


def test_the_built_in_presets_make_their_points():
    explorer = explore.FeatureMapExplorer()
    seen = {}
    for name in explorer.presets:
        explorer.preset(name)
        assert explorer.error is None
        seen[name] = explorer.maps.min(), max(explorer.field[2:]), explorer.accuracy
    assert seen["First layer"][0] < 0 == seen["After ReLU"][0]
    assert seen["First layer"][1] < seen["Deep layer"][1] < seen["Output"][1]
    assert seen["Prune large"][2] < 0.4 < seen["Output"][2] - 0.05 < seen["Prune small"][2]
    np.testing.assert_allclose(run(explorer.code())["copied"].asnumpy(), explorer.maps)


def test_the_pruning_presets_make_their_point_on_lesson_12_s_layers():
    first = nn.Conv2D(8, kernel_size=5, padding=2, activation="relu")
    second = nn.Conv2D(16, kernel_size=3, padding=1, activation="relu")
    net = sequence(first, nn.MaxPool2D(2), second, nn.MaxPool2D(2), nn.Dense(10))
    train, test = samples.train_and_test()
    training.fit(net, train[:4000].map(transforms.ToTensor()).batch(32), epochs=1, show=False)
    explorer, scores = explore.FeatureMapExplorer(net, data=test[:400]), []
    for name in ("Output", "Prune small", "Prune large"):
        explorer.preset(name)
        scores.append(explorer.accuracy)
    assert scores[1] > scores[0] - 0.08 and scores[2] < scores[0] - 0.3


def test_pruned_maps_are_marked_as_removed(data):
    net = sequence(nn.Conv2D(4, 3, activation="relu"), nn.MaxPool2D(), nn.Conv2D(4, 3))
    net(nd.array(data[0]))
    net[0].bias.set_data(np.ones(4))
    explorer = explore.FeatureMapExplorer(net, data)
    (gallery,) = explorer.find(Gallery)
    sizes = net[0].weight.data().abs().sum(axis=(1, 2, 3)).asnumpy()
    for layer in range(3):
        explorer.set(layer=layer, unit="filters", prune=50, channel=int(sizes.argmin()))
        assert explorer.removed.tolist() == (sizes < np.median(sizes)).tolist()
        assert gallery.labels.count("removed") == 2 and "is <b>removed" in explorer.html()
        assert np.ptp(gallery.pictures[sizes.argmin()], axis=2).max() == 0  # grey, and not red
    explorer.set(prune=0)
    assert "removed" not in gallery.labels


def test_it_follows_a_network_that_is_trained_further(data):
    net = classifier()
    explorer = explore.FeatureMapExplorer(net, data)
    training.fit(net, [data], epochs=30, show=False)
    explorer.refresh()
    assert explorer.accuracy == pytest.approx(training.evaluate(net, [data]).accuracy)
    np.testing.assert_allclose(explorer.maps, net[0](nd.array(data[0][:1]))[0].asnumpy(), atol=1e-6)


def test_the_code_keeps_to_its_picture_when_the_slider_moves_on(data):
    explorer = explore.FeatureMapExplorer(classifier(), data[0][9], data=data)
    for picture in (0, 4):
        explorer.set(picture=picture)
        code, maps = explorer.code(), explorer.maps
        explorer.set(picture=7)
        np.testing.assert_allclose(run(code)["copied"].asnumpy(), maps)


def test_a_path_alone_is_a_picture_for_the_built_in_network():
    explorer = explore.FeatureMapExplorer(samples.photo("coffee"))
    assert not np.array_equal(explorer.sample, explorer.inputs[0])
    np.testing.assert_allclose(run(explorer.code())["copied"].asnumpy(), explorer.maps)
