"""An index that could be a mask or positions is never silently taken for the wrong one."""

import numpy as np
import pytest

from ndkit import MXNetError, nd

DOUBTFUL = [
    "(x > 2) * (x < 7)",
    "1 - (x > 6)",
    "(x < 2) + (x < 5)",
    "(x > 2) * nd.ones_like(x)",
    "nd.maximum(x < 2, x > 6)",
    "(x > 2).astype('int32')",
    "nd.where(x > 2, nd.ones_like(x), nd.zeros_like(x))",
    "nd.stack(x < 2, x > 6).max(axis=0)",
    "nd.concat(x[:4] > 2, x[4:] > 6, dim=0)",
    "(x > 2).copyto(nd.zeros_like(x))",
    "(1 - (x > 6)).reshape(2, 4).T.T.reshape(-1)",
]


@pytest.mark.parametrize("text", DOUBTFUL)
def test_arithmetic_on_masks_is_refused_and_the_advice_works(ctx, text):
    x = nd.arange(8, ctx=ctx)
    index, plain = eval(text), np.arange(8)
    for use in (lambda: x[index], lambda: x.__setitem__(index, 0), lambda: x[None][:, index]):
        with pytest.raises(MXNetError, match=r"&, \| and ~"):
            use()
    assert x[index != 0].asnumpy().tolist() == plain[index.asnumpy() != 0].tolist()
    assert x.take(index).asnumpy().tolist() == index.asnumpy().tolist()


def test_a_mask_that_went_through_numpy_is_refused():
    x = nd.arange(4)
    with pytest.raises(MXNetError, match="mask"):
        x[(x > 1).asnumpy()]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("x[(x * (x > 10)).argsort(is_ascend=False)]", [20, 10]),
        ("x[(x > 10).argmax()]", [20]),
        ("x[(nd.arange(3) > 0) * 1]", [10, 20, 20]),  # a table of two colours
        ("x[nd.array([1, 0])]", [20, 10]),
        ("x[x.topk(ret_typ='mask')]", [20]),
        ("x.take(nd.array([-1]))", [20]),
        ("x[None].pick(nd.array([-1]))", [20]),
    ],
)
def test_what_can_only_mean_one_thing_works(text, wanted):
    assert eval(text, {"nd": nd, "x": nd.array([10, 20])}).asnumpy().tolist() == wanted


@pytest.mark.parametrize("position", [2, -3, 0.5, np.nan])
def test_a_position_that_does_not_exist_is_an_error(ctx, position):
    x, at = nd.array([10, 20], ctx), nd.array([position], ctx)
    for use in (x.take, x.__getitem__, x[None].pick):
        with pytest.raises(IndexError):
            use(at)
