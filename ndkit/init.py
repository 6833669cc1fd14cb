"""Initialisers: the values that a network's parameters start from."""

from math import prod, sqrt
from typing import Any

from ndkit import nd
from ndkit.arguments import one_of
from ndkit.errors import MXNetError, ShapeError
from ndkit.ndarray import NDArray

__all__ = ["Constant", "Initializer", "Normal", "One", "Uniform", "Xavier", "Zero"]


class Initializer:
    """The base of all initialisers. A subclass writes `_init_weight`, as it does in MXNet."""

    def _init_weight(self, name: str, data: NDArray) -> None:
        """Fill `data` in place. `name` is the parameter's."""
        raise MXNetError(f"Give {type(self).__name__} a method _init_weight(self, name, data).")

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({settings})"


class Constant(Initializer):
    """Start from `value`: a number, or an array that broadcasts to the parameter's shape."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def _init_weight(self, name: str, data: NDArray) -> None:
        data[:] = nd.array(self.value, data.context, data.dtype)


class Zero(Initializer):
    """Start from zeros."""

    def _init_weight(self, name: str, data: NDArray) -> None:
        data[:] = 0


class One(Initializer):
    """Start from ones."""

    def _init_weight(self, name: str, data: NDArray) -> None:
        data[:] = 1


class Uniform(Initializer):
    """Draw evenly between -scale and scale. This is the default for weights."""

    def __init__(self, scale: float = 0.07) -> None:
        self.scale = scale

    def _init_weight(self, name: str, data: NDArray) -> None:
        nd.random.uniform(-self.scale, self.scale, out=data)


class Normal(Initializer):
    """Draw from the bell curve with mean 0 and standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01) -> None:
        self.sigma = sigma

    def _init_weight(self, name: str, data: NDArray) -> None:
        nd.random.normal(0, self.sigma, out=data)


class Xavier(Initializer):
    """Draw smaller weights for wider layers, so that signals keep their size through a network.

    The scale is sqrt(magnitude / fan), where fan counts a unit's inputs ('in'), its outputs ('out')
    or their average ('avg'). It is the limit for 'uniform' and the deviation for 'gaussian'.
    """

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        one_of("rnd_type", rnd_type, ("uniform", "gaussian"))
        one_of("factor_type", factor_type, ("avg", "in", "out"))
        self.rnd_type, self.factor_type, self.magnitude = rnd_type, factor_type, magnitude

    def _init_weight(self, name: str, data: NDArray) -> None:
        if data.ndim < 2:
            raise ShapeError(
                f"Xavier needs a weight of shape (outputs, inputs, ...), but {name} has shape "
                f"{data.shape}. Give it an initialiser of its own: params.get(..., init='zeros')."
            )
        outputs, inputs, *window = data.shape
        fans = {"in": inputs, "out": outputs, "avg": (inputs + outputs) / 2}
        scale = sqrt(self.magnitude / (fans[self.factor_type] * prod(window)))
        draw = Uniform(scale) if self.rnd_type == "uniform" else Normal(scale)
        draw._init_weight(name, data)


_BY_NAME = {"zeros": Zero, "ones": One, "uniform": Uniform, "normal": Normal, "xavier": Xavier}


def create(init: Initializer | str) -> Initializer:
    """An initialiser, given either as one or by a name such as 'zeros'."""
    if isinstance(init, Initializer):
        return init
    if isinstance(init, str) and init.lower() in _BY_NAME:
        return _BY_NAME[init.lower()]()
    raise MXNetError(
        f"Wanted an initialiser but got {init!r}. Write init.Xavier(), with the brackets, or one "
        f"of {', '.join(map(repr, _BY_NAME))}. A device goes in ctx=."
    )
