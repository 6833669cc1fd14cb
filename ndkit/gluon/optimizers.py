"""The rules that turn a gradient into a change of weights. They work on plain arrays."""

from dataclasses import dataclass
from math import sqrt
from typing import Any, TypeAlias

from ndkit.arguments import Array

State: TypeAlias = dict[str, Any]  # what a rule remembers about one parameter between steps


@dataclass(kw_only=True)
class Optimizer:
    """The settings that all rules share. `wd` is weight decay, which pulls weights towards 0."""

    learning_rate: float = 0.01
    wd: float = 0.0
    clip_gradient: float | None = None

    def change(self, weight: Array, grad: Array, state: State, lr: float, wd: float) -> Array:
        """What to add to `weight`."""
        raise NotImplementedError

    def clipped(self, grad: Array) -> Array:
        """The gradient within ±clip_gradient. As in MXNet, a negative limit means none."""
        limit = self.clip_gradient
        return grad if limit is None or limit < 0 else grad.clip(-limit, limit)


@dataclass(kw_only=True)
class SGD(Optimizer):
    """Step against the gradient. With `momentum`, also repeat that share of the last step."""

    momentum: float = 0.0

    def change(self, weight: Array, grad: Array, state: State, lr: float, wd: float) -> Array:
        grad = self.clipped(grad)
        step = -lr * (grad + wd * weight if wd else grad)
        if self.momentum:
            step += self.momentum * state.get("step", 0)
            state["step"] = step
        return step


@dataclass(kw_only=True)
class Adam(Optimizer):
    """Step against the recent average gradient, divided by its recent size, weight by weight."""

    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def change(self, weight: Array, grad: Array, state: State, lr: float, wd: float) -> Array:
        grad = self.clipped(grad + wd * weight if wd else grad)
        if grad.dtype == "float16":  # in which epsilon would round to 0
            grad = grad.astype("float32")
        steps = state["steps"] = state.get("steps", 0) + 1
        mean = state["mean"] = self.beta1 * state.get("mean", 0) + (1 - self.beta1) * grad
        square = state["square"] = self.beta2 * state.get("square", 0) + (1 - self.beta2) * grad**2
        lr *= sqrt(1 - self.beta2**steps) / (1 - self.beta1**steps)  # the averages started at 0
        return -lr * mean / (square**0.5 + self.epsilon)


BY_NAME: dict[str, type[Optimizer]] = {"sgd": SGD, "adam": Adam}
