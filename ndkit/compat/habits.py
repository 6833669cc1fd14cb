"""Two habits of MXNet's tutorials that today's NumPy and IPython no longer allow.

Only `alias_mxnet` brings them back.
"""

import functools
from importlib import import_module
from typing import Any

import numpy as np
from IPython import display

from ndkit.ndarray import NDArray


class _OneNumber(np.ndarray[Any, Any]):
    """A NumPy array of one element that is also a number, as in '%f' % loss.mean().asnumpy()."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __array_wrap__(self, array: Any, *context: Any) -> Any:
        return _marked(np.asarray(array)[()])  # [()] turns a sum back into a NumPy scalar

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _marked(array: Any) -> Any:
    return array.view(_OneNumber) if array.ndim and array.size == 1 else array


def _set_matplotlib_formats(*formats: str, **options: Any) -> None:
    import_module("matplotlib_inline.backend_inline").set_matplotlib_formats(*formats, **options)


def restore() -> None:
    """Let asnumpy() of one element count as a number, and give IPython its old function back."""
    plain = NDArray.asnumpy

    @functools.wraps(plain)
    def asnumpy(self: NDArray) -> Any:
        return _marked(plain(self))

    NDArray.asnumpy = asnumpy  # type: ignore[method-assign]
    vars(display).setdefault("set_matplotlib_formats", _set_matplotlib_formats)
