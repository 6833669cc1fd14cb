"""NDArray's behaviours: where it follows MXNet, and where it differs on purpose."""

import copy
import pickle

import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, nd


def values(x):
    return x.asnumpy().tolist()


def test_arrays_are_float32_unless_they_come_from_an_ndarray():
    assert nd.array(np.arange(3, dtype="uint8")).dtype is np.float32
    assert nd.array(nd.ones(2, dtype="int32")).dtype is np.int32
    assert (nd.ones(2).dtype == "float32") is False


def test_an_array_never_shares_memory_with_numpy():
    source = np.ones(2, "float32")
    x = nd.array(source)
    for exported in (source, x.asnumpy(), np.asarray(x)):
        exported[0] = 5
    assert values(x) == [1, 1]
    assert not np.shares_memory(np.from_dlpack(x), x.array)


def test_integers_give_true_answers(ctx):
    pixels = nd.array([200, 100], ctx, "uint8")
    for result, dtype, expected in [
        (pixels / 256, np.float32, [200 / 256, 100 / 256]),
        (pixels / pixels[::-1], np.float32, [2, 0.5]),
        (pixels * 0.5, np.float32, [100, 50]),
        (pixels > 100.5, np.float32, [1, 0]),
        (pixels.sum(), np.int64, [300]),
        (pixels.mean(), np.float32, [150]),
        (pixels + 55, np.uint8, [255, 155]),
        (pixels // 30, np.uint8, [6, 3]),
        (pixels.argsort(is_ascend=False), np.float32, [0, 1]),
        (nd.array([2, 1], ctx, "int32") ** -1, np.float32, [0.5, 1]),
        (nd.array([1, 0], ctx, "bool") * 255, np.int64, [255, 0]),
        (pixels + 300, np.int64, [500, 400]),
    ]:
        assert (result.dtype, values(result)) == (dtype, expected)


def test_halves_and_zero_divisors():
    x = nd.array([-1.5, -0.5, 0.5, 1.5, 0.49999997])
    assert values(x.round()) == [-2, -1, 1, 2, 0]
    assert values(x.rint()) == [-2, -1, 0, 1, 0]
    with pytest.warns(RuntimeWarning):
        np.testing.assert_array_equal(nd.array([7, -7]) % nd.array([0, 2]), [np.nan, 1])


def test_comparisons_select_and_other_arrays_are_positions(ctx):
    x = nd.array([5, 6, 7], ctx)
    assert values(x[x > 5]) == [6, 7]
    assert values(x[~(x > 5) | (x == 7)]) == [5, 7]
    assert values(x[np.array([True, False, True])]) == [5, 7]
    assert values(x[(x > 5).reshape(3, 1).T[0].copy()]) == [6, 7]
    assert values(x.take((x > 5) * 1)) == values(x[nd.array([0, 1, 1], ctx)]) == [5, 6, 6]
    assert x[x > 9].shape == (0,)
    x[x > 5] = 0
    assert values(x) == [5, 0, 0]


def test_a_mask_that_is_given_other_values_no_longer_selects():
    x = nd.array([5, 6, 7])
    mask = x > 5
    mask[2] = 0
    assert values(x[mask]) == [6]
    mask += 1
    with pytest.raises(MXNetError, match="mask or a list of positions"):
        x[mask]


def test_a_mask_changed_through_a_view_no_longer_selects(ctx):
    x = nd.array([5, 6, 7], ctx)
    mask = x > 5
    mask[0:1][:] = 2
    with pytest.raises(MXNetError, match="mask or a list of positions"):
        x[mask]


def test_a_copied_or_pickled_mask_still_selects():
    x = nd.array([5, 6, 7])
    for mask in (copy.deepcopy(x > 5), pickle.loads(pickle.dumps(x > 5))):
        assert values(x[mask]) == [6, 7]


def test_sums_over_many_pixels_do_not_drift():
    photo, gain = nd.full((500, 500, 3), 0.1), nd.ones(3)
    gain.attach_grad()
    with mx.autograd.record():
        brighter = photo * gain
    brighter.backward()
    np.testing.assert_allclose(photo.mean(axis=(0, 1)), 0.1, rtol=1e-6)
    np.testing.assert_allclose(photo.sum(axis=(0, 1)), 25_000, rtol=1e-6)
    np.testing.assert_allclose(gain.grad, 25_000, rtol=1e-6)


def test_out_receives_the_top_elements():
    best = nd.zeros(2)
    assert nd.topk(nd.array([5, 7, 6]), k=2, out=best) is best
    assert values(best) == [1, 2]


@pytest.mark.parametrize(
    ("text", "is_view"),
    [(t, True) for t in ("x[1]", "x[1:3]", "x[1, 1:3]", "x[1, 2]", "x[None]", "x[:]")]
    + [(t, True) for t in ("x.reshape(4, 3)", "x.detach()", "x[0].T", "x.as_in_context(x.ctx)")]
    + [(t, False) for t in ("x[:, 1]", "x[::2]", "x[[0]]", "x.T", "x.flatten()", "x.squeeze()")]
    + [(t, False) for t in ("nd.reshape(x, -1)", "x.astype('float32')", "x.broadcast_to((3, 4))")],
)
def test_views_and_copies(text, is_view, ctx):
    x = nd.zeros((3, 4), ctx)
    eval(text)[:] = 1
    assert bool(x.max()) == is_view


def test_a_convolutions_result_has_views_like_any_other_array():
    y = nd.Pooling(nd.arange(36).reshape(2, 2, 3, 3), (2, 2))
    y[1][:] = -1
    y.reshape(-1)[0] = -2
    assert values(y.flatten()[:, 0]) == [-2, -1]
    assert y.asnumpy().flags.c_contiguous


def test_writing_in_place(ctx):
    x = alias = nd.arange(4, ctx=ctx)
    x += 1
    x[1:] = x[:-1]
    x[[0, 3]] = np.array([8, 9])
    x[0] *= 2
    assert values(alias) == [16, 1, 2, 9]
    assert nd.exp(x * 0, out=x) is alias
    x **= 2
    assert x is not alias
    assert values(alias) == [1, 1, 1, 1]


def test_python_protocols():
    one = nd.full((1, 1), 2.5)
    assert (float(one), int(one), one.item(), f"{one:.2f}") == (2.5, 2, 2.5, "2.50")
    assert type(one.asscalar()) is np.float32
    assert [row.shape for row in nd.ones((2, 3))] == [(3,), (3,)]
    assert values(np.float64(2) * one) == [[5]]
    assert len({one, one}) == 1
    for clone in (copy.deepcopy(one), pickle.loads(pickle.dumps(one))):
        clone += 1
        assert (values(clone), values(one)) == ([[3.5]], [[2.5]])


def test_printing():
    assert repr(nd.eye(2)) == "\n[[1. 0.]\n [0. 1.]]\n<NDArray 2x2 @cpu(0)>"
    page = nd.array([[1.5, -2], [np.nan, 0]])._repr_html_()
    assert all(text in page for text in ("(2, 2)", "float32", "cpu(0)", ">1.5<", ">-2<", ">nan<"))
    assert "<img" in nd.zeros((40, 30, 3), dtype="uint8")._repr_html_()
    assert len(nd.zeros((50, 3, 100, 100))._repr_html_()) < 80_000


MISTAKES = {
    "x + x.astype('int32')": ("float32", "int32", "astype('float32')"),
    "x + nd.ones(2)": ("(2, 3)", "(2,)", "reshape((2, 1))"),
    "x * np.ones(3)": ("numpy.ndarray", "nd.array(x)"),
    "np.ones(3) * x": ("numpy.ndarray", "nd.array(x)"),
    "nd.exp([1])": ("list", "nd.array(x)"),
    "x.reshape(4, -1)": ("(2, 3)", "6 elements"),
    "x.reshape(6 / 2, 2)": ("whole numbers", "//"),
    "x.transpose(1, 0)": ("x.transpose((1, 0))",),
    "x.sum(axis=2)": ("no axis 2", "-2 to 1"),
    "x.asscalar()": ("(2, 3)", ".sum()"),
    "bool(x)": ("(2, 3)", "&"),
    "x & x": ("brackets",),
    "nd.concat([x, x])": ("nd.concat(*arrays)",),
    "nd.concat(x, x, axis=0)": ("dim=0",),
    "nd.concat(x, x.T)": ("(2, 3)", "(3, 2)"),
    "nd.dot(x, x)": ("3 columns", "2 rows", ".T"),
    "nd.elemwise_add(x, x[0])": ("does not broadcast",),
    "nd.zeros((0, 3))": ("at least 1",),
    "nd.zeros(2, dtype='int16')": ("int16", "int32"),
    "nd.zeros(2, 3)": ("nd.zeros((2, 3))", "ctx=mx.cpu()"),
    "nd.add_n([x, x])": ("nd.add_n(*arrays)",),
    "x - x.grad": ("attach_grad()",),
    "x.astype('float64') * x": ("x = x.astype('float32')",),
    "nd.array([[1], [1, 2]])": ("equal length",),
    "nd.array('cat.jpg')": ("image.imread",),
    "nd.random.normal((2, 3))": ("shape=(2, 3)",),
    "photo / 0": ("division by zero",),
    "photo // photo": ("division by zero",),
    "1 / photo": ("division by zero",),
    "photo.__itruediv__(255)": ("uint8", "x = x / y"),
    "x[0].__iadd__(x)": ("(2, 3)", "(3,)"),
    "x.__setitem__(0, [1, 2])": ("(2,)", "(3,)"),
    "conv(photo)": ("uint8", "x / 255"),
    "conv(photo / 255)": ("(height, width, channel)", "x.transpose((2, 0, 1))[None]"),
    "conv(photo[None] / 255)": ("x.transpose((0, 3, 1, 2))",),
    "conv(nd.ones((8, 9)))": ("x.reshape((1, 1, 8, 9))",),
    "conv(batch, weight=nd.ones((3, 3)))": ("weight.broadcast_to((1, 3, 3, 3))",),
    "conv(batch, num_filter=2)": ("num_filter=1",),
    "conv(batch, kernel=3)": ("kernel=(3, 3)",),
    "conv(batch, kernel=(2, 2))": ("kernel=(3, 3)",),
    "conv(batch, stride=2)": ("stride=(2, 2)",),
    "conv(batch, dilate=(5, 5))": ("(11, 11)", "more pad"),
    "conv(batch, no_bias=False)": ("bias=nd.zeros((1,))", "no_bias=True"),
    "nd.Pooling(batch, (2, 2), 'mean')": ("'avg'",),
    "mx.sym": ("out of ndkit's scope",),
    "nd.sparse": ("out of ndkit's scope",),
    "mx.gluon.rnn": ("out of ndkit's scope",),
}


@pytest.mark.parametrize("text", MISTAKES)
def test_errors_say_the_fix(text):
    def conv(data, **changes):
        usual = {"weight": nd.ones((1, 3, 3, 3)), "kernel": (3, 3), "num_filter": 1}
        return nd.Convolution(data, **{**usual, "no_bias": True, **changes})

    arrays = {"x": nd.ones((2, 3)), "photo": nd.zeros((8, 9, 3), dtype="uint8")}
    with pytest.raises(mx.MXNetError) as error:
        eval(text, globals(), {**arrays, "batch": nd.ones((1, 3, 8, 9)), "conv": conv})
    assert [part for part in MISTAKES[text] if part not in str(error.value)] == []


@pytest.mark.parametrize("key", [2, [0, 2], (..., [-4]), np.array([True] * 3), (0, 0, 0)])
def test_an_index_outside_the_array_is_an_error(key, ctx):
    with pytest.raises(IndexError):
        nd.ones((2, 3), ctx)[key]


def test_a_position_from_argmax_must_be_made_whole():
    x = nd.array([5, 7, 6])
    with pytest.raises(IndexError, match=r"int\(i\)"):
        x[x.argmax().asscalar()]


@pytest.mark.parametrize(
    "line",
    [
        "import ndkit.symbol",
        "from ndkit import np",
        "from ndkit.gluon import rnn",
        "import ndkit.nd.sparse",
    ],
)
def test_importing_what_is_left_out_says_so(line):
    with pytest.raises(ImportError, match="out of ndkit's scope"):
        exec(line)


def test_nd_is_short_for_ndarray():
    from ndkit.nd.random import normal

    assert normal is mx.ndarray.random.normal
    assert all(getattr(nd, name) is getattr(mx.ndarray, name) for name in mx.ndarray.__all__)
