"""ndkit: how images become tensors, get filtered, loaded and augmented.

It keeps MXNet's API, so ``import ndkit as mx`` runs MXNet programs. Subpackages load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ndkit import scope
from ndkit.context import (
    Context,
    count_transfers,
    cpu,
    current_context,
    gpu,
    num_gpus,
    simulate_gpus,
    try_gpu,
)
from ndkit.errors import MXNetError

__version__ = "0.1.0"

__all__ = [
    "Context",
    "MXNetError",
    "autograd",
    "base",
    "compat",
    "context",
    "count_transfers",
    "cpu",
    "current_context",
    "dataset",
    "explore",
    "gluon",
    "gpu",
    "grader",
    "image",
    "init",
    "io",
    "metric",
    "nd",
    "ndarray",
    "num_gpus",
    "random",
    "recordio",
    "samples",
    "simulate_gpus",
    "test_utils",
    "training",
    "transforms",
    "try_gpu",
    "viz",
]

scope.explain_imports(__path__)

if TYPE_CHECKING:
    from ndkit import (
        autograd,
        base,
        compat,
        context,
        dataset,
        explore,
        gluon,
        grader,
        image,
        init,
        io,
        metric,
        nd,
        ndarray,
        random,
        recordio,
        samples,
        test_utils,
        training,
        transforms,
        viz,
    )
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            return import_module(f"ndkit.{name}")
        if name == "initializer":  # MXNet's tutorials use both names
            return import_module("ndkit.init")
        scope.check(name)
        raise AttributeError(f"module 'ndkit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
