"""How many numbers an op would make, worked out from its arguments before it runs."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from ndkit import nd

_ELEMENTWISE = {"add", "divide", "maximum", "minimum", "modulo", "multiply", "power", "subtract"}
_ELEMENTWISE |= {"clip", "pick", "where"}


def arrays_in(value: Any) -> Iterator[nd.NDArray]:
    """The arrays in a value, or in its lists and tuples."""
    if isinstance(value, nd.NDArray):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)


def of_broadcast(*values: Any) -> int:
    """Of the arrays among these values, stretched to one shape. 0 if they do not fit together."""
    shapes = (array.shape[::-1] for array in arrays_in(values))
    axes = [set(lengths) - {1} for lengths in zip_longest(*shapes, fillvalue=1)]
    return math.prod(0 if len(lengths) > 1 else max(lengths, default=1) for lengths in axes)


def of_product(lhs: Any, rhs: Any, transpose_a: bool = False, transpose_b: bool = False) -> float:
    """Of a matrix product, which loses the axis that the two arrays share. 0 if they share none."""
    shared = lhs.shape[0 if transpose_a else -1]
    fits = shared == rhs.shape[-1 if transpose_b else 0]
    return lhs.size * rhs.size / max(shared, 1) ** 2 if fits else 0


def of_index(array: Any, key: Any) -> int:
    """Of array[key], where lists and arrays in the key are positions."""
    parts = key if isinstance(key, tuple) else (key,)
    many = (nd.NDArray, list)
    positions = [nd.array(p) if isinstance(p, list) else p for p in parts if isinstance(p, many)]
    for_each = tuple(0 if isinstance(part, many) else part for part in parts)
    return of_broadcast(positions) * np.size(np.broadcast_to(0, array.shape)[for_each])


def of_call(name: str, given: Mapping[str, Any]) -> float:
    """Of one of nd's functions, from all its arguments by name."""
    values = list(given.values())
    if name in _ELEMENTWISE:
        return of_broadcast(*values)
    if name in ("add_n", "array", "concat", "concatenate", "stack"):
        return sum(array.size for array in arrays_in(values))
    return _RULES[name](**given) if name in _RULES else 0


def _count(shape: Any) -> float:
    return math.prod(max(float(length), 1) for length in np.ravel(shape))


def _range(start: float, stop: float | None, step: float, repeat: int, **_: Any) -> float:
    return (start if stop is None else stop - start) / step * repeat


def _padded(shape: tuple[int, ...], widths: Any) -> list[float]:
    """`widths` are the totals that are added to the last axes."""
    pairs = zip_longest(shape[::-1], np.ravel(widths)[::-1], fillvalue=0)
    return [length + float(width) for length, width in pairs][::-1]


def _windows(data: Any, kernel: Any, stride: Any, pad: Any, weight: Any = None, **_: Any) -> float:
    """The padded input, the output, or every window laid out, whichever is largest."""
    batch, channels, *sides = _padded(data.shape, 2 * np.resize(pad or 0, data.ndim - 2))
    kernels, strides = (np.resize(x or 1, len(sides)) for x in (kernel, stride))
    stops = batch * _count((np.array(sides) - kernels) // strides + 1)
    filters = 0 if weight is None else len(weight)
    return max(batch * channels * _count(sides), stops * max(channels * _count(kernels), filters))


_RULES: dict[str, Callable[..., float]] = {
    **dict.fromkeys(("empty", "full", "ones", "zeros"), lambda shape, **_: _count(shape)),
    "arange": _range,
    "linspace": lambda num, **_: num,
    "eye": lambda N, M, **_: N * (M or N),
    "broadcast_to": lambda data, shape, **_: _count(
        np.maximum(shape, _padded(data.shape, np.zeros(len(shape))))
    ),
    "tile": lambda data, reps, **_: data.size * _count(reps),
    "repeat": lambda data, repeats, **_: data.size * np.max(repeats),
    "one_hot": lambda indices, depth, **_: indices.size * depth,
    "take": lambda a, indices, axis, **_: a.size / a.shape[axis] * indices.size,
    "pad": lambda data, pad_width, **_: _count(
        _padded(data.shape, np.reshape(pad_width, (-1, 2)).sum(axis=1))
    ),
    "dot": lambda lhs, rhs, transpose_a, transpose_b, **_: of_product(
        lhs, rhs, transpose_a, transpose_b
    ),
    "batch_dot": lambda lhs, rhs, transpose_a, transpose_b, **_: (
        len(lhs) * of_product(lhs[0], rhs[0], transpose_a, transpose_b)
    ),
    "FullyConnected": lambda data, weight, **_: data.size / weight.shape[-1] * len(weight),
    "Convolution": _windows,
    "Pooling": _windows,
}
