"""Checking a gradient against the definition of a slope: nudge an input and watch the output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from ndkit import nd, rng, tape
from ndkit.autograd.modes import pause, record
from ndkit.errors import MXNetError
from ndkit.ndarray import NDArray

MAX_ELEMENTS = 20_000  # each costs two calls of the function


@dataclass(frozen=True)
class GradientCheck:
    """The verdict, true or false in an `if` or `assert`, and the element that agreed least."""

    passed: bool
    input: int
    element: tuple[int, ...]
    from_rule: float
    from_nudging: float

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if self.passed:
            return "Gradient check passed: backward() agrees with nudging every element."
        return (
            f"Gradient check FAILED at element {list(self.element)} of input {self.input}: "
            f"backward() gives {self.from_rule:.6g}, but nudging it gives {self.from_nudging:.6g}. "
            "(Both use an incoming gradient between 0.5 and 1.5, not 1, so a rule must use its g.)"
        )


def check_gradient(
    function: Callable[..., NDArray], *inputs: Any, step: float = 1e-6, tolerance: float = 1e-4
) -> GradientCheck:
    """Compare backward() through `function(*inputs)` with (f(x + step) - f(x - step)) / 2 step.

    It works on float64 copies of the inputs, since float32 is too coarse for so small a step; any
    other array that the function uses must be float64 too. Keep inputs away from corners, such as
    relu's at 0, where there is no one slope. Random ops draw the same numbers on every call.
    """
    xs = [nd.array(x, getattr(x, "context", None), "float64").detach() for x in inputs]
    if not 0 < sum(x.size for x in xs) <= MAX_ELEMENTS:
        raise MXNetError(
            f"check_gradient nudges every element in turn, so give it 1 to {MAX_ELEMENTS:,} of "
            "them: check_gradient(f, nd.random.normal(shape=(3, 4)))."
        )

    def call() -> NDArray:
        with rng.keyed(0):
            y = function(*xs)
        if not isinstance(y, NDArray):
            raise MXNetError(f"The function must return one NDArray, not {type(y).__name__}.")
        return y

    for x in xs:
        x.attach_grad()
    with record():
        y = call()
    # Unequal weights on the outputs expose a rule that ignores or misplaces the incoming gradient.
    weights = np.random.default_rng(0).uniform(0.5, 1.5, y.shape)
    found = tape.gradients([y], [nd.array(weights, y.context, "float64")], retain_graph=False)

    def total() -> float:
        with pause(train_mode=True):
            return float((call().asnumpy() * weights).sum())

    worst = []
    for number, x in enumerate(xs):
        g = found.get(x.node) if x.node else None
        from_rule = np.zeros(x.shape) if g is None else NDArray(g, x.context).asnumpy()
        with pause():
            from_nudging = _slopes(total, x, step)
        errors = np.abs(from_rule - from_nudging) / np.maximum(np.abs(from_nudging), 1e-2)
        errors = np.nan_to_num(errors, nan=np.inf)
        at = tuple(int(i) for i in np.unravel_index(errors.argmax(), errors.shape))
        worst.append((float(errors[at]), number, at, float(from_rule[at]), float(from_nudging[at])))
    error, number, at, ours, theirs = max(worst)
    return GradientCheck(error <= tolerance, number, at, ours, theirs)


def _slopes(total: Callable[[], float], x: NDArray, step: float) -> npt.NDArray[np.float64]:
    slopes, values = np.zeros(x.shape), x.asnumpy()
    for at in np.ndindex(x.shape):
        tape.write(x, at, values[at] + step)
        above = total()
        tape.write(x, at, values[at] - step)
        below = total()
        tape.write(x, at, values[at])
        slopes[at] = (above - below) / (2 * step)
    return slopes
