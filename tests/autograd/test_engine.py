import gc
import threading
import tracemalloc
import weakref

import pytest

import ndkit as mx
from ndkit import MXNetError, autograd, nd


def variable(*numbers, grad_req="write"):
    x = nd.array(numbers)
    x.attach_grad(grad_req)
    return x


def grad(x):
    return x.grad.asnumpy().tolist()


def test_a_quadratic_form():
    x = nd.arange(4).reshape((4, 1))
    assert x.grad is None
    x.attach_grad()
    buffer = x.grad
    with autograd.record():
        y = 2 * nd.dot(x.T, x)
    y.backward()
    assert grad(x) == [[0], [4], [8], [12]]
    assert x.grad is buffer


@pytest.mark.parametrize(("grad_req", "expected"), [("write", [3]), ("add", [6])])
def test_a_second_backward_overwrites_or_adds(grad_req, expected):
    x = variable(1, grad_req=grad_req)
    with autograd.record():
        y = x * 3
    y.backward(retain_graph=True)
    y.backward()
    assert grad(x) == expected
    with pytest.raises(mx.MXNetError, match="retain_graph=True"):
        y.backward()


def test_only_variables_behind_the_output_change():
    a, b, c = variable(1), variable(2), variable(3)
    with autograd.record():
        first, second = a * b * c, a * 5 + nd.stop_gradient(b)
    first.backward()
    second.backward(nd.array([2]))
    assert (grad(a), grad(b), grad(c)) == ([10], [0], [2])


def test_ways_to_cut_the_tape():
    x = variable(3)
    with autograd.record():
        spent = x * 2
    spent.backward()
    with autograd.record():
        middle = (x * 2).detach()
        middle.attach_grad()
        with autograd.pause():
            paused = x * 2
        y = x * (spent + middle + paused + (x * 2).detach())
    y.backward()
    assert (grad(x), grad(middle)) == ([24], [3])


def test_modes():
    def modes():
        return autograd.is_recording(), autograd.is_training()

    seen = [modes()]
    with autograd.record():
        seen.append(modes())
        for block in (autograd.pause(), autograd.predict_mode(), autograd.record(False)):
            with block:
                seen.append(modes())
        elsewhere = threading.Thread(target=lambda: seen.append(modes()))
        elsewhere.start()
        elsewhere.join()
    assert seen == [(0, 0), (1, 1), (0, 0), (1, 0), (1, 0), (0, 0)]


def test_a_step_outside_the_block_is_an_error():
    x = variable(1, 2)
    with autograd.record():
        y = x * x
    with pytest.raises(mx.MXNetError, match=r"final \.sum\(\)"):
        y.sum().backward()
    with pytest.raises(mx.MXNetError, match=r"shape \(3,\).*shape \(2,\)"):
        y.backward(nd.ones(3))


@pytest.mark.parametrize("change", ["x[0] = 5", "c += 1", "view[:] = 0", "y[:] = 0"])
def test_a_change_between_forward_and_backward_is_an_error(change):
    x, c = variable(1, 2), nd.ones(2)
    view = c.reshape(2, 1)[0]
    with autograd.record():
        y = (x * c).exp()
    exec(change, {"x": x, "c": c, "view": view, "y": y})
    with pytest.raises(mx.MXNetError, match="changed in place"):
        y.backward()


@pytest.mark.parametrize(
    "write", ["x += 1", "x[0] = 1", "fresh += x", "fresh[0] = x[0]", "nd.array([x[1], x[0]])"]
)
def test_writes_that_would_lose_a_gradient_are_refused(write):
    names = {"x": variable(1, 2), "fresh": nd.zeros(2), "nd": nd}
    with autograd.record(), pytest.raises(mx.MXNetError, match=r"gradient|old values"):
        exec(write, names)
    assert (names["x"].sum().item(), names["fresh"].sum().item()) == (3, 0)


def test_one_whole_assignment_is_differentiated():
    x, y = variable(1, 2), nd.zeros((3, 2))
    with autograd.record():
        y[:] = x * x
    y.backward()
    x[:] = x - 1
    assert grad(x) == [6, 12]


def test_ties():
    x = variable(0, 2, 2)
    for function, expected in [
        (x.max, [0, 0.5, 0.5]),
        (lambda: nd.maximum(x, nd.full(3, 2)), [0, 1, 1]),
        (lambda: nd.Pooling(x.reshape(1, 1, 3), (3,)), [0, 1, 0]),
        (lambda: x.relu() + x.abs(), [0, 2, 2]),
        (lambda: x.clip(0, 2), [1, 1, 1]),
    ]:
        with autograd.record():
            y = function()
        y.backward()
        assert grad(x) == expected


def test_several_outputs_and_returned_gradients():
    x = variable(3)
    with autograd.record():
        ys = [x * x, x * 2]
    for variables in (x, [x]):
        found = autograd.grad(ys, variables, retain_graph=True)
        assert (type(found), found[0].item()) == (list, 8)
    assert grad(x) == [0]
    with pytest.raises(mx.MXNetError, match="second derivatives"):
        autograd.grad(ys, [x], create_graph=True)
    autograd.backward(ys)
    assert grad(x) == [8]


def test_a_chain_of_100_000_ops():
    x = variable(1)
    with autograd.record():
        y = x
        for _ in range(100_000):
            y = y + 1
    y.backward(retain_graph=True)
    del y  # freeing the chain must not overflow the stack either
    assert grad(x) == [1]


def test_memory_stays_flat_without_the_garbage_collector():
    w, losses, used = nd.ones(20_000), [], []
    w.attach_grad()
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(50):
            with autograd.record():
                hidden = (w * w).tanh()
                losses.append(hidden.sum())
            losses[-1].backward()
            w -= 0.1 * w.grad
            used.append(tracemalloc.get_traced_memory()[0])
        gone = weakref.ref(hidden)
        del hidden
        assert gone() is None
    finally:
        tracemalloc.stop()
        gc.enable()
    assert used[-1] - used[2] < w.array.nbytes


def test_an_op_must_pair_each_rule_with_an_ndarray():
    x = variable(1, 2)
    with pytest.raises(mx.MXNetError, match=r"\(x, rule\)"):
        autograd.result("double", x.array * 2, (x.array, lambda g: g * 2))


def test_the_checker_points_at_a_wrong_rule():
    def cube(rule):
        return lambda x: autograd.result("cube", x.array**3, (x, lambda g: rule(g, x.array)))

    assert autograd.check_gradient(cube(lambda g, x: g * 3 * x**2), [1, 2])
    assert not autograd.check_gradient(cube(lambda g, x: 3 * x**2), [1, 2])
    verdict = autograd.check_gradient(cube(lambda g, x: g * 3 * x), [1, 2])
    assert (verdict.passed, verdict.element) == (False, (1,))
    assert "FAILED at element [1]" in repr(verdict)
    with pytest.raises(mx.MXNetError, match=r"rule of cube.*shape"):
        autograd.check_gradient(cube(lambda g, x: g[:1]), [1, 2])


@pytest.mark.parametrize(
    "lines",
    [
        "z[0][:] = x * 10",
        "nd.exp(x, out=z[0])",
        "(x * 10).copyto(z[1])",
        "z.reshape(4)[:] = x.tile(2); z + x",
        "row = z[0]; z[:] = x * 10; row + x",
        "z[0] = [x[0], x[1]]",
        "nd.full(2, x[0])",
        "z.clip(x[0], 9)",
        "z[None, None].pad('constant', (0,) * 8, x[0])",
        "transforms.Resize(4)(z + x)",
        "image.imresize(z + x, 4, 4)",
    ],
)
def test_a_gradient_that_would_be_lost_is_refused(lines):
    names = {"nd": nd, "transforms": mx.transforms, "image": mx.image}
    with autograd.record(), pytest.raises(MXNetError, match=r"lose (the|their) gradient"):
        exec(lines, {**names, "x": variable(1, 2), "z": nd.zeros((2, 2))})


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("y = nd.zeros(4).reshape(2, 2); y[:] = x * 10; y = y[0] + y.detach()[1]", [10, 10]),
        ("y = nd.random.normal(x * 3, 0 * x)", [3, 3]),
        ("y = nd.random.uniform(x, x, shape=2)", [2, 2]),
        ("y = nd.random.shuffle(x * x)", [2, 4]),
        ("y = x * 5; x.attach_grad()", [5, 5]),
    ],
)
def test_a_gradient_that_can_flow_does(lines, wanted):
    names = {"nd": nd, "x": variable(1, 2)}
    with autograd.record():
        exec(lines, names)
    names["y"].backward()
    assert grad(names["x"]) == pytest.approx(wanted)


def test_a_recorded_array_can_keep_its_gradient_too():
    x = variable(2)
    with autograd.record():
        y = x * x
        before = 10 * y
        y.attach_grad()
        total = before + 3 * y
    total.backward()
    assert (grad(x), grad(y)) == ([52], [13])
    with autograd.record():
        again = 7 * y
    again.backward()
    assert grad(y) == [7]


def test_whole_numbers_have_no_gradient():
    with pytest.raises(MXNetError, match=r"astype\('float32'\)"):
        nd.ones(2, dtype="uint8").attach_grad()
