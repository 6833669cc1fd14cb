"""The parts of MXNet that ndkit leaves out. Asking for one gives an error that says so."""

import sys
from collections.abc import MutableSequence

from ndkit.errors import OutOfScopeError

_LEFT_OUT = {
    *("sym", "symbol", "gluon.SymbolBlock", "mod", "module", "model", "callback"),
    *("rnn", "gluon.rnn", "nd.RNN", "ndarray.RNN", "nd.sparse", "ndarray.sparse"),
    *("contrib", "gluon.contrib", "nd.contrib", "ndarray.contrib", "gluon.model_zoo"),
    *("np", "npx", "numpy", "numpy_extension"),
    *("kv", "kvstore", "lr_scheduler", "optimizer", "profiler"),
}


def is_left_out(part: str) -> bool:
    """Whether `part`, such as 'gluon.rnn.LSTM', is left out or lies inside something that is."""
    return any(f"{part}.".startswith(f"{name}.") for name in _LEFT_OUT)


def check(part: str) -> None:
    """Refuse a part that is left out."""
    if is_left_out(part):
        raise OutOfScopeError(f"mx.{part}")


class _Explainer:
    def find_spec(self, name: str, target: object = None) -> None:
        part = name.partition(".")[2]
        if is_left_out(part):
            raise ImportError(OutOfScopeError(f"mx.{part}"), name=name)


def explain_imports(package_path: MutableSequence[str]) -> None:
    """Make `import ndkit.symbol` say why it fails, for the package that has this `__path__`.

    Python searches each place on that path with the finder that it has noted for the place. So
    this one is asked only about the package's own modules, and only when there is no such file.
    """
    sys.path_importer_cache[__file__] = _Explainer()
    package_path.append(__file__)
