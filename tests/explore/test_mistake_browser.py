import re

import ipywidgets
import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import MXNetError, explore, gluon, io, nd, rng, samples, training, transforms
from ndkit.explore.parts import Canvas, Gallery, Panel
from ndkit.explore.parts.header import Header

# The "network" is nd.flatten, so each picture's three pixels are its three scores.
SCORES = np.array([[9, 0, 0], [0, 9, 0], [0, 2, 0], [0, 5, 0], [1, 0, 0], [0, 0, 9]], np.float32)
LABELS = np.array([0, 0, 0, 1, 2, 2])
PICTURES = SCORES.reshape(6, 1, 1, 3)
CONFUSION = [[1, 2, 0], [0, 1, 0], [1, 0, 1]]


@pytest.fixture
def browser():
    return explore.MistakeBrowser(nd.flatten, (PICTURES, LABELS), ["<a>", "猫", "c"])


def run(code, **names):
    exec(code, names)
    return names


def test_mistakes_come_surest_first(browser):
    assert browser.confusion.tolist() == CONFUSION
    assert browser.found.tolist() == [1, 2, 4]
    assert browser.find(Gallery)[0].labels[0] == "<a>\n→ 猫"
    browser.preset("Close calls")
    assert browser.found.tolist() == [4, 2, 1]
    browser.preset("Lucky")
    assert browser.found[0] == 3
    browser.preset("Worst pair")
    assert browser.found.tolist() == [1, 2]


def test_picking_in_the_matrix(browser):
    for pick, found in [([2, 0], [4]), ([1, 1], [3]), ([0, -1], [1, 2]), ([1, 2], [])]:
        browser.find(Panel)[0].value = pick
        assert (browser.found.tolist(), browser.error) == (found, None)
    assert "No picture" in browser.html()
    assert browser.still().ndim == 3
    browser.reset()
    assert browser.found.tolist() == [1, 2, 4]


def test_class_names_stay_text(browser):
    assert "<a>" not in browser.html()


@pytest.mark.parametrize(
    "make",
    [
        lambda: [(nd.array(PICTURES[:4]), nd.array(LABELS[:4])), (PICTURES[4:], LABELS[4:])],
        lambda: ds.NumpySlicesDataset((PICTURES, LABELS)),
        lambda: ds.NumpySlicesDataset((PICTURES, LABELS)).batch(4),
        lambda: ds.NumpySlicesDataset((SCORES.astype(np.uint8).reshape(6, 1, 3, 1), LABELS)),
        lambda: gluon.data.ArrayDataset(nd.array(PICTURES), nd.array(LABELS)),
        lambda: gluon.data.DataLoader(gluon.data.ArrayDataset(PICTURES, LABELS), batch_size=4),
        lambda: io.NDArrayIter(PICTURES, LABELS, batch_size=4),
    ],
)
def test_every_kind_of_data(make):
    assert explore.MistakeBrowser(nd.flatten, make()).confusion.tolist() == CONFUSION


def test_real_mxnet_arrays_but_not_its_networks(mxnet):
    data = mxnet.nd.array(PICTURES), mxnet.nd.array(LABELS)
    assert explore.MistakeBrowser(nd.flatten, data).confusion.tolist() == CONFUSION
    with pytest.raises(MXNetError, match="save_parameters"):
        explore.MistakeBrowser(mxnet.gluon.nn.Dense(3), data)


def test_endless_data_is_cut_short():
    endless = ds.NumpySlicesDataset((PICTURES, LABELS)).batch(6).repeat()
    assert len(explore.MistakeBrowser(nd.flatten, endless).labels) == 10_000


def test_a_final_softmax_is_not_applied_twice(browser):
    other = explore.MistakeBrowser(lambda x: nd.softmax(x.flatten()), (PICTURES, LABELS))
    np.testing.assert_allclose(other.chances, browser.chances)


def test_many_classes_show_the_most_confused():
    labels = np.arange(36)
    labels[35] = 20
    browser = explore.MistakeBrowser(nd.flatten, (np.eye(36), labels))
    browser.set(truth=30)
    rows = re.findall(
        r"<tr><th.*?<span.*?>(.*?)</span>(.*?)</tr>", browser.html().split("tbody")[1]
    )
    totals = {name: sum(map(int, re.findall(r">(\d+)</td>", cells))) for name, cells in rows}
    assert (len(totals), totals["20"], totals["30"], totals["27 others"]) == (10, 2, 1, 27)
    assert sum(totals.values()) == 36
    browser.reset()
    assert 'data-pick="[20,35]"' in browser.html()
    assert browser.find(Canvas)[0].pixels.shape == (6, 6, 3)
    assert run(browser.code())["copied"].tolist() == [35]


@pytest.mark.parametrize("as_function", [False, True])
def test_it_follows_a_network_that_is_trained_further(as_function, capsys):
    net = gluon.nn.Dense(3, in_units=3)
    net.initialize()
    net.weight.set_data(np.eye(3))
    browser = explore.MistakeBrowser((lambda x: net(x)) if as_function else net, (PICTURES, LABELS))
    browser.preset("Worst pair")
    net.weight.set_data(np.eye(3)[[1, 0, 2]])
    assert run(browser.code())["copied"].tolist() == browser.found.tolist() == [0]
    assert "3 of 6 right" in browser.html() and "3 of 6 right" in capsys.readouterr().out
    assert browser.confusion.tolist() == [[2, 1, 0], [1, 0, 0], [0, 1, 1]]
    assert browser.find(Header)[0].note == browser.hint


def test_the_still_shows_the_matrix(browser):
    red, green, _ = browser.still()[:170].astype(int).transpose(2, 0, 1)
    assert (green > red + 30).sum() > 2000 and (red > green + 30).sum() > 1500


def test_a_network_on_any_device(ctx):
    net = gluon.nn.Dense(3, in_units=3)
    net.initialize(ctx=ctx)
    net.weight.set_data(np.eye(3))
    browser = explore.MistakeBrowser(net, (PICTURES, LABELS))
    assert run(browser.code())["copied"].tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((nd.flatten,), "labelled pictures"),
        ((3, (PICTURES, LABELS)), "first argument is a network"),
        ((nd.flatten, PICTURES), "no labels"),
        ((nd.flatten, []), "no batches"),
        ((nd.flatten, (PICTURES, LABELS + 1)), "label 3"),
        ((nd.flatten, (PICTURES, LABELS / 3)), "one label"),
        ((nd.relu, (PICTURES, LABELS)), "nn.Dense"),
        ((nd.flatten, (PICTURES * np.nan, LABELS)), "not finite"),
        ((nd.flatten, (PICTURES, LABELS), "abcd"), "4 class names"),
    ],
)
def test_bad_input_names_the_fix(arguments, message):
    with pytest.raises(MXNetError, match=message):
        explore.MistakeBrowser(*arguments)


def test_the_built_in_network_its_pages_and_its_code():
    browser = explore.MistakeBrowser()
    batches = samples.fashion_mnist(train=False).map(transforms.ToTensor()).batch(200)
    accuracy = training.evaluate(browser.net, batches).accuracy
    assert 0.78 < accuracy == pytest.approx(1 - len(browser.found) / 2000)

    browser.preset("Hardest class")
    _, turn_over = browser.find(ipywidgets.Button)
    turn_over.click()
    browser.find(Gallery)[0].value = 3
    state = browser.state
    assert browser.find(Canvas)[0].caption == f"Picture {browser.found[15]}"
    assert run(browser.code())["copied"].tolist() == browser.found[12:24].tolist()
    browser.reset()
    browser.set(**state)
    assert browser.state == state
    browser.set(position=10**6)
    assert browser.state["position"] == len(browser.found) - 1


def test_a_folder_is_trained_on_without_touching_the_random_stream():
    expected = rng.current().random()
    rng.seed(0)
    browser = explore.MistakeBrowser(samples.folder())
    assert rng.current().random() == expected
    assert (browser.classes[1], browser.inputs.shape) == ("cat", (20, 3, 32, 32))
    assert browser.confusion.trace() > 8
