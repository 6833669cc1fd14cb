"""What flows through a pipeline."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import FormatError, MXNetError
from ndkit.tape import to_numpy

Random = np.random.Generator


class Sample(NamedTuple):
    """One value for each column, and a name to use in error messages. A batch is one too.

    `origin` has a number from each source, by which `split` knows the sample again.
    """

    values: tuple[Any, ...]
    name: str
    origin: tuple[int, ...] = ()


Stream = Generator[Sample, None, None]


def as_array(value: Any) -> Array:
    """A column's value as a NumPy array. Bytes, such as an undecoded picture, become 1-D uint8."""
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(bytearray(value), np.uint8)
    if value is None:
        raise MXNetError("it gave None instead of a value. Is a `return` missing?")
    return to_numpy(value)


def failure(stage: str, sample: str, error: Exception) -> MXNetError:
    """An error that names the stage and the sample, to raise from `error`."""
    kind = FormatError if isinstance(error, FormatError) else MXNetError
    cause = str(error) if isinstance(error, MXNetError) else f"{type(error).__name__}: {error}"
    return kind(f"{stage} failed on {sample}: {cause}")
