"""Real MXNet 1.9.1, which fails to import as it stands on every NumPy since 1.24."""

import importlib
import importlib.util
from types import ModuleType
from typing import Any

import numpy as np

from ndkit import nd
from ndkit.compat.alias import is_aliased
from ndkit.context import Context
from ndkit.errors import MXNetError, NotAnArrayError
from ndkit.ndarray import NDArray
from ndkit.ops.operands import require_array

_HOW_TO_GET_IT = (
    "MXNet 1.9.1 runs on Linux and Intel macOS, with Python 3.11 or 3.12 and NumPy 1.26. In "
    'ndkit\'s folder, run `conda env create -f environment.yml`, or `pip install ".[mxnet]"` in a '
    "new virtual environment. On any other machine, use `import ndkit as mx`."
)


def real_mxnet() -> ModuleType:
    """Import and return real MXNet, or raise MXNetError saying how to get it."""
    if is_aliased():
        raise MXNetError(
            "alias_mxnet() has given the name mxnet to ndkit, so real MXNet cannot be imported. "
            "Restart Python (in a notebook: Kernel > Restart), and leave alias_mxnet() out."
        )
    if importlib.util.find_spec("mxnet") is None:
        raise MXNetError(f"Real MXNet is not installed. {_HOW_TO_GET_IT}")
    if not np.__version__.startswith("1."):
        cause = ", which CuPy needs" if importlib.util.find_spec("cupy") else ""
        raise MXNetError(
            f"Real MXNet cannot run on NumPy {np.__version__}{cause}. {_HOW_TO_GET_IT}"
        )
    vars(np).setdefault("bool", bool)  # MXNet uses this alias, which NumPy 1.24 removed
    try:
        return importlib.import_module("mxnet")
    except (ImportError, OSError) as error:
        raise MXNetError(f"Real MXNet failed to load: {error}. {_HOW_TO_GET_IT}") from error


def to_mxnet(data: NDArray, ctx: Any = None) -> Any:
    """A copy as a real MXNet array, with the same shape and dtype. `ctx` is one of MXNet's."""
    require_array(data)
    return real_mxnet().nd.array(data.asnumpy(), ctx=ctx, dtype=data.dtype)


def from_mxnet(data: Any, ctx: Context | None = None) -> NDArray:
    """A copy of a real MXNet array as an ndkit one, with the same shape and dtype."""
    if not isinstance(data, real_mxnet().nd.NDArray):
        raise NotAnArrayError(
            f"Wanted a real MXNet array but got {type(data)}. For anything else, use nd.array(x)."
        )
    return nd.array(data, ctx)
