from html import unescape
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from ndkit import MXNetError, image, nd, samples
from ndkit.explore import ArrayInspector


def outlined(inspector):
    """The numbers in the outlined cells, in the order that they are drawn."""
    svg = ElementTree.fromstring(inspector.still())
    pairs = reversed([*pairwise(svg)])  # a cell and its number, not its outline and an index
    cells = {(a.get("x"), a.get("y")): b.text for a, b in pairs if b.text and a.get("rx")}
    marks = [rect for rect in svg.findall("{*}rect") if "nd-mark" in rect.get("style")]
    return [int(cells[mark.get("x"), mark.get("y")]) for mark in marks]


def assert_code_reproduces(inspector):
    names = {}
    exec(inspector.code(), names)
    for copied, shown in zip(names["copied"], (inspector.x, inspector.y), strict=True):
        assert copied.dtype == shown.dtype
        np.testing.assert_array_equal(copied.asnumpy(), shown.asnumpy())


@pytest.mark.parametrize(
    ("y", "relation", "written"),
    [
        ("x", "alias", 12),
        ("x[1]", "view", 4),
        ("x.reshape(2, 6)", "view", 12),
        ("x[:, 1]", "copy", 0),
        ("x.T", "copy", 0),
        ("x[2:2]", "copy", 0),
    ],
)
def test_the_verdict_matches_what_a_write_does(y, relation, written):
    inspector = ArrayInspector(y=y)
    inspector.set(write=True)
    assert inspector.relation == relation
    assert (inspector.x == 99).sum().item() == written


@pytest.mark.parametrize(
    ("y", "pick", "used"),
    [
        ("x[1:, ::3]", None, [4, 7, 8, 11]),
        ("x[x > 9]", None, [10, 11]),
        ("x.T", 1, [4]),
        ("x.reshape(4, 3)", 1, [1]),
        ("x.sum(axis=0)", 2, [2, 6, 10]),
        ("x[0] * 0", 3, [3]),
        ("x > 6", 9, [9]),
        ("x[0] == 100", None, [0, 1, 2, 3]),
        ("(x > 6) & (x < 8)", 1, [1]),
        ("(x[0] > 1) * x[2]", 2, [2, 10]),
        ("x.T // 5", 1, [4]),
        ("floor(x[1] / 3)", None, [4, 5, 6, 7]),
        ("x.argmax(axis=1)", 1, [4, 5, 6, 7]),
        ("x.astype('int32')[2] + 1", 0, [8]),
        ("x.sort(is_ascend=False)", 0, [3]),
    ],
)
def test_it_outlines_where_elements_came_from(y, pick, used):
    inspector = ArrayInspector(y=y)
    inspector.set(pick=pick)
    picked = [] if pick is None else [int(inspector.y.asnumpy().flat[pick])]
    assert outlined(inspector) == [*used, *picked, *used]  # x, then y, then x's memory


def test_a_broadcast_shows_both_operands_and_a_mismatch_explains_itself():
    inspector = ArrayInspector()
    inspector.preset("Broadcast")
    inspector.set(pick=6)
    assert outlined(inspector) == [30, 15, 45]
    inspector.preset("Mismatch")
    assert inspector.y is None
    assert "4 meets 3" in inspector.html()


def test_the_code_of_every_preset_reproduces_it():
    inspector = ArrayInspector(np.zeros((50, 50)))
    for name in inspector.presets.keys() - {"Mismatch"}:
        inspector.preset(name)
        assert_code_reproduces(inspector)


def test_the_user_s_array_is_never_changed(ctx):
    data = nd.array([[1, 2], [3, 4]], ctx, "uint8")
    inspector = ArrayInspector(data, "flip(x, 0)")
    assert_code_reproduces(inspector)
    inspector.set(y="x", write=True)
    inspector.set(write=False)
    assert inspector.x.asnumpy().tolist() == data.asnumpy().tolist() == [[1, 2], [3, 4]]


def test_a_picture_opens_on_a_corner_that_can_be_moved():
    inspector = ArrayInspector(samples.photo())
    assert inspector.state["x"] == "data[:4, :5, :3]"
    inspector.set(x="data[100:103, 200:204]")
    expected = image.imread(samples.photo()).asnumpy()[100:103, 200:204]
    np.testing.assert_array_equal(inspector.x.asnumpy(), expected)
    assert_code_reproduces(inspector)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"y": "x[5]"}, "out of bounds|outside"),
        ({"y": "x.shape"}, "not an array"),
        ({"y": "x.reshape(5, 5)"}, "12 elements"),
        ({"x": "nd.ones(145)"}, "room for 144"),
    ],
)
def test_a_mistake_is_shown_and_leaves_no_stale_result(settings, message):
    inspector = ArrayInspector()
    inspector.set(**settings)
    with pytest.raises((MXNetError, IndexError), match=message):
        raise inspector.error
    assert inspector.y is None
    assert "y: shape" not in unescape(inspector.html())


def test_a_large_array_and_a_whole_line_reach_the_code():
    inspector = ArrayInspector(np.arange(900).reshape(30, 30))
    inspector.set(y="y = x[1] * pi")
    assert inspector.state["y"] == "x[1] * pi"
    inspector.set(x="data[:2].astype('float32')")
    assert_code_reproduces(inspector)


@pytest.mark.parametrize(
    ("old", "new"),
    [("data", "data.astype('float32')"), ("data + 1", "(data + 1).astype('float32')")],
)
def test_advice_to_convert_x_can_be_typed_as_it_stands(old, new):
    inspector = ArrayInspector(np.uint8([200, 100]), "x")
    inspector.set(x=old)
    inspector.controls["x"].set_state({"value": "x = x.astype('float32')"})
    assert (inspector.state["x"], inspector.x.dtype, inspector.error) == (new, np.float32, None)


def test_halves_are_not_rounded_away():
    shown = ArrayInspector(y="x[0] + 100.5").still()
    assert all(f">{n}.5<" in shown for n in range(100, 104))
