"""The tensor API, computed by NumPy or CuPy. As in MXNet, `nd` is short for `ndarray`."""

import sys
from typing import TYPE_CHECKING

from ndkit import ndarray, scope
from ndkit.ndarray import *  # noqa: F403

sys.modules[f"{__name__}.random"] = ndarray.random  # so that it can be imported from here too

__all__ = ndarray.__all__

if not TYPE_CHECKING:
    __getattr__ = ndarray.__getattr__
    scope.explain_imports(__path__)  # noqa: F405
