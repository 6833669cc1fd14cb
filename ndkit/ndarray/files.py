"""Saving and loading arrays, in the format that real MXNet uses."""

import os

from ndkit.context import CPU
from ndkit.errors import NotAnArrayError
from ndkit.formats import params
from ndkit.ndarray.core import NDArray
from ndkit.ndarray.creation import array
from ndkit.ops.operands import require_array


def save(fname: str | os.PathLike[str], data: NDArray | list[NDArray] | dict[str, NDArray]) -> None:
    """Save an array, a list of arrays or a dict of named arrays."""
    names = list(data) if isinstance(data, dict) else []
    if not all(isinstance(name, str) for name in names):
        raise NotAnArrayError(f"Arrays are saved under text names, but got {names}. Use str(name).")
    if isinstance(data, dict):
        data = list(data.values())
    arrays = data if isinstance(data, list | tuple) else [data]
    for x in arrays:
        require_array(x)
    params.write(fname, [x.asnumpy() for x in arrays], names)


def load(fname: str | os.PathLike[str]) -> list[NDArray] | dict[str, NDArray]:
    """Load onto the CPU what `save` or real MXNet wrote: a dict if it has names, else a list."""
    values, names = params.read(fname)
    arrays = [array(x, CPU, x.dtype) for x in values]
    return dict(zip(names, arrays, strict=True)) if names else arrays
