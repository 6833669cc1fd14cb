"""Which elements of x some elements of an expression were computed from."""

import ast
from contextlib import suppress

import numpy as np

from ndkit import autograd, nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.parts.expression import evaluate, parse


def sources(text: str, x: nd.NDArray, chosen: Array) -> Array:
    """True for each element of x that the `chosen` elements of the expression use."""
    tree = parse(text)
    with np.errstate(all="ignore"):
        used = _by_gradient(tree, x, chosen)
        if used.any() and ("sort(" in text or "topk(" in text):
            return used  # any element could change the order, but only these were moved there
        return _by_trial(tree, x, chosen, used)


def _by_gradient(tree: ast.expr, x: nd.NDArray, chosen: Array) -> Array:
    """Send NaN back as the gradient, and see where it lands. NaN survives a slope of zero."""
    variable = x.astype(x.dtype if x.array.dtype.kind == "f" else "float32")
    variable.attach_grad()
    with suppress(MXNetError):  # y may not depend on x at all
        with autograd.record():
            y = evaluate(tree, {"x": variable})
        y.backward(nd.array(np.where(chosen, np.nan, 0)))
    assert variable.grad is not None
    return np.isnan(variable.grad.asnumpy())


def _by_trial(tree: ast.expr, x: nd.NDArray, chosen: Array, used: Array) -> Array:
    """No gradient gets through a comparison, a rounding or argmax. So change each element that is
    not yet `used`, to the extremes and to the expression's own numbers, and see if y changes."""

    def result(values: Array) -> Array:
        return evaluate(tree, {"x": nd.array(values, x.context, x.dtype)}).asnumpy()

    def changes(place: int, trial: float) -> bool:
        other = values.copy()
        other.flat[place] = trial
        with suppress(MXNetError, IndexError):
            y = result(other)
            return y.shape == chosen.shape and not np.array_equal(y[chosen], before, equal_nan=True)
        return False

    values = x.asnumpy()
    before = result(values)[chosen]
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    numbers = {n + by for n in constants if isinstance(n, int | float) for by in (0, 0.5, 1)}
    trials = np.array([-1e4, 1e4, 0, *sorted(numbers)[:12]])
    if values.dtype.kind != "f":
        whole = np.iinfo("uint8" if values.dtype == bool else values.dtype)
        trials = np.unique(trials.clip(whole.min, whole.max).astype(values.dtype))
    found = [known or any(changes(n, t) for t in trials) for n, known in enumerate(used.flat)]
    return np.reshape(found, used.shape)
