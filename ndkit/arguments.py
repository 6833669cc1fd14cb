"""Checks of arguments. Each returns its value in a plain form, or says what to fix.

`name` is always the argument as the user wrote it, so that the error points at their own code.
"""

import difflib
import functools
import inspect
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ndkit.errors import MXNetError, ShapeError

Array: TypeAlias = NDArray[Any]  # on a real GPU it is CuPy's array, which works in the same way
Ints: TypeAlias = int | Sequence[int]
Span: TypeAlias = float | Sequence[float]
Choice = TypeVar("Choice")

DTYPES = ("float32", "float64", "float16", "uint8", "int8", "int32", "int64", "bool")
_FLOAT32 = np.dtype("float32")
MAX_PIXELS = 2**28
MAX_WORKERS = 256


def one_of(name: str, value: Choice, choices: Iterable[object]) -> Choice:
    """`value`, if it is among `choices`."""
    if value not in (allowed := list(choices)):
        raise MXNetError(f"{name} cannot be {value!r}. Use {' or '.join(map(repr, allowed))}.")
    return value


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """`value`, if it is a finite number from `low` to `high`."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise MXNetError(f"{name} must be a number, not {value!r}.")
    if not low <= float(value) <= high:
        wanted = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise MXNetError(f"{name} must be {wanted}, not {value}.")
    return int(value) if isinstance(value, int | np.integer) else float(value)


def whole(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """`value`, if it is a whole number from `low` to `high`."""
    checked = number(name, value, low, high)
    if isinstance(value, bool) or checked != int(checked):
        raise MXNetError(f"{name} must be a whole number, not {value}.")
    return int(checked)


def numbers(name: str, values: Any, low: float = -math.inf, high: float = math.inf) -> Span:
    """One number, or a tuple of them."""
    values = values.asnumpy() if hasattr(values, "asnumpy") else values
    if np.ndim(values) == 0:
        return number(name, values, low, high)
    return tuple(number(name, value, low, high) for value in np.ravel(values).tolist())


def pair(name: str, values: Any, low: float, high: float = math.inf) -> tuple[float, float]:
    """A range to draw from, as (smallest, largest)."""
    checked = numbers(name, values, low, high)
    if not isinstance(checked, tuple) or len(checked) != 2 or checked[0] > checked[1]:
        raise MXNetError(f"{name} must be a pair (smallest, largest), not {values!r}.")
    return checked[0], checked[1]


def span(name: str, value: Span, low: float, high: float) -> Span:
    """Either how far a drawn value may stray, or the pair (smallest, largest) itself."""
    return number(name, value, 0, high) if np.ndim(value) == 0 else pair(name, value, low, high)


def size(size: Ints | None, height: int | None, width: int | None) -> tuple[int, int]:
    """(height, width), from whichever way it was given. One number means a square."""
    sides: list[Any]
    if size is not None and height is None and width is None:
        sides = [size, size] if np.ndim(size) == 0 else list(size)  # type: ignore[arg-type]
    else:
        sides = [height, width] if size is None else []
    if len(sides) != 2 or None in sides:
        raise MXNetError("Give the size once: as (height, width), or as height= and width=.")
    of = "" if size is None else "size: "
    return canvas(whole(f"{of}height", sides[0], 1), whole(f"{of}width", sides[1], 1))


def canvas(height: int, width: int) -> tuple[int, int]:
    """(height, width), if a picture of that size is small enough to make."""
    if height * width > MAX_PIXELS:
        raise MXNetError(
            f"A picture {height} high and {width} wide is past the limit of {MAX_PIXELS:,} pixels. "
            "Choose a smaller size."
        )
    return height, width


def worker_count(name: str, workers: int | None) -> int:
    """A number of threads; 0 stands for the caller's own."""
    count = 0 if workers is None else whole(name, workers)
    if count > MAX_WORKERS:
        raise MXNetError(f"{name} is {count}, and the limit is {MAX_WORKERS}. Try one per core.")
    return count


@functools.cache
def _dtypes(names: tuple[str, ...]) -> frozenset[np.dtype[Any]]:
    return frozenset(map(np.dtype, names))


def as_dtype(dtype: DTypeLike | None, allowed: tuple[str, ...] = DTYPES) -> np.dtype[Any]:
    """One of MXNet's dtypes, from any spelling of it. None means float32."""
    if dtype is None and allowed is DTYPES:
        return _FLOAT32
    try:
        found = np.dtype("float32" if dtype is None else dtype)
    except TypeError:
        found = None
    if found is None or found not in _dtypes(allowed):
        raise MXNetError(f"dtype must be one of {', '.join(allowed)}, not {dtype!r}.")
    return found


def as_ints(value: Ints, name: str) -> tuple[int, ...]:
    """A tuple of whole numbers, from one or from several."""
    try:
        return tuple(map(operator.index, value if isinstance(value, Iterable) else [value]))
    except TypeError:
        raise ShapeError(
            f"{name} takes whole numbers but got {value!r}. Use int(n), or // instead of /."
        ) from None


def as_axis(axis: int, shape: tuple[int, ...], extra: int = 0) -> int:
    """An axis counted from the front. `extra` is 1 for an op that adds an axis."""
    count = len(shape) + extra
    if not isinstance(axis, int | np.integer) or not -count <= axis < count:
        raise ShapeError(
            f"There is no axis {axis!r} for an array of shape {shape}. "
            f"Use one from {-count} to {count - 1}."
        )
    return int(axis) % count


def as_axes(axes: Ints, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Several different axes, each counted from the front."""
    found = tuple(as_axis(axis, shape) for axis in as_ints(axes, "axis"))
    if len(set(found)) < len(found):
        raise ShapeError(f"The axes {axes} name one axis twice. Give each once.")
    return found


def class_numbers(labels: Array, classes: float, limit: str = "the network scores") -> None:
    """Refuse a label that is not a whole number from 0 to `classes` - 1."""
    unknown = ~((labels >= 0) & (labels < float(classes)) & (labels // 1 == labels))
    if unknown.any():
        known = "a class is a whole number from 0"
        if classes < math.inf:
            known = f"{limit} only classes 0 to {classes - 1}"
        raise MXNetError(
            f"There is a label {labels.ravel()[unknown.ravel()][0].item():g}, but {known}. Count "
            "labels from 0, and have an output for each class, as in nn.Dense(number of classes)."
        )


def argument_names(*functions: Callable[..., Any]) -> list[str]:
    """The names that these functions take, apart from any **rest."""
    parameters = [p for f in functions for p in inspect.signature(f).parameters.values()]
    return [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]


def refuse_unknown(owner: str, given: Iterable[str], known: list[str]) -> None:
    """Refuse a misspelt argument, and suggest the nearest known one."""
    for name in given:
        if name not in known:
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise MXNetError(f"{owner} has no argument {name!r}. Did you mean {nearest!r}?")


def refuse_text(switches: Mapping[str, Any]) -> None:
    """The text "False" would count as true."""
    for name, value in switches.items():
        if isinstance(value, str):
            raise MXNetError(f"{name} is the text {value!r}. Write it without quotes.")


@contextmanager
def known_as(names: Mapping[str, str]) -> Iterator[None]:
    """For an adapter that hands its arguments on under other names: an error gets the user's."""
    try:
        yield
    except MXNetError as error:
        error.args = (re.sub(r"^\w+", lambda word: names.get(word[0], word[0]), str(error)),)
        raise
