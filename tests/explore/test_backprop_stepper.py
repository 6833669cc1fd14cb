import re
import sys
from contextlib import suppress

import numpy as np
import pytest

from ndkit import MXNetError, autograd, nd
from ndkit.explore import BackpropStepper

END = 999
EXPRESSIONS = [
    "x * x + x / w",
    "(x + w[0]).max(axis=0)",
    "dot(x, w.T).tanh().mean()",
    "x.T.reshape(-1)[[0, 0, 3]] * 2",
    "softmax(x) * w",
    "nd.concat(x, floor(w), x, dim=0).cos()",
    "Convolution(x[None, None], w[None, None, :, :2], kernel=(2, 2), num_filter=1, no_bias=True)",
]


def told(stepper):
    return " ".join(re.sub(r"<[^>]*>", " ", stepper.html()).split())


def assert_code_reproduces(stepper):
    stepper.set(step=END)
    names = {}
    exec(stepper.code(), names)
    y, *variables = names["copied"]
    np.testing.assert_allclose(y.asnumpy(), stepper.result, 1e-6)
    assert stepper.gradients
    for variable, gradient in zip(variables, stepper.gradients.values(), strict=True):
        np.testing.assert_allclose(variable.grad.asnumpy(), gradient, 1e-5, 1e-7)


def test_a_new_expression_opens_at_step_0():
    stepper = BackpropStepper()
    stepper.set(step=END)
    stepper.set(expression="w * x")
    assert stepper.state["step"] == 0
    stepper.set(step=2, expression="w * x + b")
    assert stepper.state["step"] == 2


@pytest.mark.parametrize(
    ("expression", "values", "slope"),
    [("e**x", "x=1", np.e), ("sin(pi * x)", "x=2", np.pi), ("e * x", "x=pi, e=5", 5)],
)
def test_e_and_pi_are_the_constants_unless_given(expression, values, slope):
    stepper = BackpropStepper()
    stepper.set(expression=expression, values=values)
    assert_code_reproduces(stepper)
    assert stepper.state["values"] == values
    assert stepper.gradients["x"] == pytest.approx(slope, 1e-5)


def double_up(x):
    while x.sum() < 20:
        x = x * 2
    return x


def spin(x):
    while x < 1:
        with suppress(Exception):
            sum(range(3))
    return x * 2


@pytest.mark.parametrize(
    ("function", "x"), [(double_up, 0), (double_up, np.zeros(10**6)), (spin, 0)]
)
def test_an_endless_loop_is_stopped(function, x):
    tracer = sys.gettrace()
    with pytest.raises(MXNetError, match="may never end"):
        BackpropStepper(function, x=x)
    assert sys.gettrace() is tracer and not autograd.is_recording()


def test_it_steps_both_ways():
    stepper, seen = BackpropStepper("a * b + a", a=2, b=5), []
    for step in range(9):
        stepper.set(step=step)
        seen.append({name: g.item() for name, g in stepper.gradients.items()})
    assert seen == [{}] * 5 + [{"a": 1}, {"a": 6}, {"a": 6, "b": 2}, {"a": 6, "b": 2}]
    stepper.set(step=6)
    assert told(stepper).endswith(
        "local slope 5 × incoming gradient 1 = passed back 5 plus from before 1 makes total 6"
    )
    stepper.set(step=1)
    assert stepper.gradients == {}
    assert ">10<" in stepper.html()
    assert ">12<" not in stepper.html()


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_each_step_s_arithmetic_holds_and_ends_at_backward_s_answer(expression):
    stepper = BackpropStepper(expression, x=[[1, 2, 3], [6, 5, 4]], w=[[2, -1, 1], [0.5, 3, 1]])
    for number, step in enumerate(stepper.steps):
        stepper.set(step=number)
        assert stepper.error is None
        if step.handover:
            incoming, slope, product, share, _ = step.handover
            if product is not None:
                np.testing.assert_allclose((slope * incoming).sum(), share.sum(), 1e-4, 1e-6)
            elif slope is not None:
                np.testing.assert_allclose(incoming.ravel() @ slope, share.ravel(), 1e-4, 1e-6)
    assert_code_reproduces(stepper)


def test_the_code_of_every_preset_reproduces_it():
    stepper = BackpropStepper()
    for name in stepper.presets:
        stepper.preset(name)
        assert_code_reproduces(stepper)


def test_a_recorded_array_keeps_its_tape_and_gradients(ctx):
    x = nd.array([1, 2], ctx)
    x.attach_grad("add")
    x.grad[:] = 100
    with autograd.record():
        y = (x.as_in_context(nd.ones(1).context) ** 2).sum()
    stepper = BackpropStepper(y, x=x)
    assert x.grad.asnumpy().tolist() == [100, 100]
    exec(stepper.code(), {})
    assert x.grad.asnumpy().tolist() == [102, 104]
    x.grad[:] = 100
    y.backward()
    assert x.grad.asnumpy().tolist() == [102, 104]
    stepper.preset("Product")
    stepper.reset()
    stepper.set(step=END)  # after backward() has used the tape up
    assert stepper.gradients["x"].tolist() == [2, 4]


def test_a_function_with_its_own_op_and_large_arrays(ctx):
    def cube(x, scale):
        scaled = x * scale.as_in_context(x.context)
        value = scaled.array
        return autograd.result("cube", value**3, (scaled, lambda g: 3 * value**2 * g)).T

    x = nd.random.uniform(shape=(20, 30), ctx=ctx)
    stepper = BackpropStepper(cube, x=x, scale=2)
    stepper.set(step=END)
    np.testing.assert_allclose(stepper.gradients["x"], 24 * x.asnumpy() ** 2, 1e-5)
    assert "corner of (20, 30)" in told(stepper)
    assert x.grad is None
    assert_code_reproduces(stepper)


def test_integers_that_are_typed_become_floats():
    stepper = BackpropStepper()
    stepper.set(expression="x / 2", values="x=nd.array([3], dtype='int32')")
    assert_code_reproduces(stepper)
    assert stepper.gradients["x"] == 0.5


def test_a_new_name_gets_a_value():
    stepper = BackpropStepper()
    stepper.set(expression="w * sin(q)", step=END)
    assert stepper.state["values"] == "w=2, x=3, b=-2, q=1"
    assert stepper.gradients["q"] == pytest.approx(2 * np.cos(1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"expression": "2 + 2"}, "any variable"),
        ({"expression": "+".join(["x"] * 101)}, "holds 100"),
        ({"values": "w 2"}, "a=2"),
        ({"values": "w=[1, 2], x=[1, 2, 3]"}, "broadcast"),
    ],
)
def test_a_mistake_is_shown_in_place(settings, message):
    stepper = BackpropStepper()
    stepper.set(**settings)
    assert message in str(stepper.error)
    assert stepper.html() == ""
    stepper.reset()
    assert stepper.result.item() == 16


def test_too_many_numbers_are_refused():
    with pytest.raises(MXNetError, match="5,000,000"):
        BackpropStepper("x * 2", x=np.zeros(3_000_000, np.float32))


def test_a_gradient_that_is_not_a_number_is_shown():
    stepper = BackpropStepper("log(x) + sqrt(x - 1)", x=0)
    stepper.set(step=END)
    assert told(stepper).endswith("x.grad nan")


@pytest.mark.parametrize(
    ("expression", "x", "step", "ending"),
    [
        ("x**3", 50, 1, "power 125000"),
        ("x * x", 5.5, 1, "multiply 30.25"),
        ("x / 3", 1, 3, "local slope ≈0.3333 × incoming gradient 1 = passed back ≈0.3333"),
        ("x * 1e8 + x", 0, 6, "from before 1 makes about total 100000000"),
        ("x * 1.0001 * 1.0001", 0, 5, "incoming gradient 1.0001 ≈ passed back 1.0002"),
    ],
)
def test_it_agrees_with_hand_work(expression, x, step, ending):
    stepper = BackpropStepper(expression, x=x)
    stepper.set(step=step)
    assert told(stepper).endswith(ending)
