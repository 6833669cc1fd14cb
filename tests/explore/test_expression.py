import tracemalloc

import numpy as np
import pytest

from ndkit import MXNetError, nd
from ndkit.explore.parts.expression import evaluate, parse


@pytest.mark.parametrize(
    "text",
    [
        "-x[1:, ::-1] ** 2 / 4",
        "x[(x > 2) & ~(x == 4)]",
        "x[..., None][[1, 0]]",
        "nd.dot(x, x.T) % 7 - x @ x.T // 2",
        "x.reshape(x.shape[1], -1).sum(axis=0, keepdims=True).astype('int32')",
    ],
)
def test_it_agrees_with_python(text):
    names = {"x": nd.arange(6).reshape(2, 3)}
    expected = eval(text, {"nd": nd}, names)
    np.testing.assert_array_equal(evaluate(parse(text), names).asnumpy(), expected.asnumpy())


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "Type one expression"),
        ("x +", "Type one expression"),
        ("x ^ 2", r"\*\* for a power"),
        ("x + [1, 2]", "nd.array"),
        ("z + 1", "Nothing here is called z"),
        ("print(x)", "Nothing here is called print"),
        ("nd.save('x.params', x)", "cannot run nd.save"),
        ("x.array", "cannot run x.array"),
        ("nd.ones((9999, 9999))", "too large"),
        ("nd.arange(0, 1, 1e-9)", "too large"),
        ("x + 9 ** 9 ** 9", "too large"),
        ("x" + " + 1" * 200, "at most 500"),
    ],
)
def test_a_slip_gets_advice(text, advice):
    with pytest.raises(MXNetError, match=advice):
        evaluate(parse(text), {"x": nd.ones(2)})


SIDE = 3000
NAMES = {"row": nd.zeros(SIDE), "tall": nd.zeros((SIDE, 1)), "square": nd.zeros((1, 1, 100, 100))}
PAIRWISE = "add subtract multiply divide modulo power maximum minimum".split()


@pytest.mark.parametrize(
    "text",
    [
        "nd.arange(30000).reshape(-1, 1) + nd.arange(30000)",
        *(f"tall {sign} row" for sign in "* ** // > == &".split()),
        *(f"{name}(tall, row)" for name in PAIRWISE),
        "where(tall, row, row)",
        "tall @ tall.T",
        "dot(tall, tall, transpose_b=True)",
        "batch_dot(tall[None], tall.T[None])",
        "FullyConnected(tall, tall, num_hidden=3000, no_bias=True)",
        "row[None][row]",
        "row[None][tall, row]",
        "take(row[None], row)",
        "row.tile(3000)",
        "row.repeat(3000)",
        "row.one_hot(3000)",
        "row[None].broadcast_to((3000, 0))",
        "square.pad('constant', (0, 0, 0, 0, 0, 3000, 0, 3000))",
        "Pooling(square, kernel=(99, 99), pad=(98, 98))",
        "Convolution(square, square, kernel=(100, 100), pad=(50, 50), num_filter=1, no_bias=True)",
        "eye(3000)",
        "linspace(0, 1, 10**7)",
        "arange(10, repeat=10**6)",
        "full((3000, 3000), 1)",
    ],
)
def test_a_huge_result_is_refused_before_it_is_made(text):
    tracemalloc.start()
    try:
        with pytest.raises(MXNetError, match="too large for an explorer"):
            evaluate(parse(text), NAMES)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("full((2, 3), 1e9)", (2, 3)),
        ("arange(10**7, 10**7 + 4)", (4,)),
        ("linspace(1e-6, 1e6, 5)", (5,)),
        ("tall.T @ tall", (1, 1)),
        ("(photo + photo[0]).sum()", (1,)),
        ("photo[photo > 1]", (0,)),
        ("photo[[0, 1], :3]", (2, 3)),
    ],
)
def test_large_numbers_and_a_user_s_large_array_are_not_refused(text, shape):
    assert evaluate(parse(text), NAMES | {"photo": nd.zeros((1500, 1500))}).shape == shape
