"""Making `import mxnet` give ndkit, so that MXNet programs run as they are."""

import importlib
import importlib.util
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from ndkit.compat import habits
from ndkit.compat.stand_in import StandIn
from ndkit.errors import MXNetError
from ndkit.scope import is_left_out

_RENAMED = {"initializer": "init", "nd.random": "ndarray.random"}


class _Alias(MetaPathFinder, Loader):
    """Answers imports of mxnet.anything with ndkit's own module, not with a second copy of it."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # `from mxnet import sym` arrives as ndkit.sym, because the package knows its real name.
        package, _, part = name.partition(".")
        if package not in ("mxnet", "ndkit"):
            return None
        if is_left_out(part) or part in _RENAMED:
            return ModuleSpec(name, self)
        if package == "mxnet" and importlib.util.find_spec(_ours(part)):
            return ModuleSpec(name, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        # The import system hands out whatever is in sys.modules once this has run.
        part = module.__name__.partition(".")[2]
        if is_left_out(part):
            sys.modules[module.__name__] = StandIn(f"mxnet.{part}")
        else:
            sys.modules[module.__name__] = importlib.import_module(_ours(part))


def _ours(part: str) -> str:
    return f"ndkit.{_RENAMED.get(part, part)}".removesuffix(".")


def is_aliased() -> bool:
    """Whether `alias_mxnet` has been called in this process."""
    return any(isinstance(finder, _Alias) for finder in sys.meta_path)


def alias_mxnet() -> None:
    """From now on, make `import mxnet`, `from mxnet.gluon import nn` and the like give ndkit.

    The parts that ndkit leaves out, such as mxnet.gluon.rnn, can still be imported, and raise an
    error when they are used. It lasts until Python restarts, and cannot follow `real_mxnet`.
    """
    if is_aliased():
        return
    if "mxnet" in sys.modules:
        raise MXNetError(
            "Real MXNet is already imported, so its name cannot be given to ndkit. Restart Python "
            "(in a notebook: Kernel > Restart) and call alias_mxnet() first, or use "
            "`import ndkit as mx`."
        )
    for name in [name for name in sys.modules if name.startswith("mxnet.")]:
        del sys.modules[name]  # what is left when importing real MXNet fails half-way
    sys.meta_path.insert(0, _Alias())
    habits.restore()
