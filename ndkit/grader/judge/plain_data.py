"""Arguments and results as plain data, which can be compared, stored and sent between processes.

`freeze` copies a value into plain data: None, numbers, text, bytes, NumPy arrays, lists, tuples,
dicts, and `Tagged` for everything else. `thaw` builds fresh arguments from it. Nothing is pickled,
so neither a student's result nor a stored check can run code in the process that reads it.
"""

import base64
import dataclasses
import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

import ndkit
from ndkit import context, rng
from ndkit.errors import MXNetError

LIBRARIES = {"builtins", "math", "ndkit", "numpy", "operator"}  # whose functions can be arguments
ENDLESS = 20_000  # items after which an endless argument stops the function that is reading it
FOLDER_PREFIX = "ndkit-case-"


@dataclass(frozen=True)
class Stream:
    """An argument that arrives as an iterator over `items`, round and round if `endless`."""

    items: Iterable[Any]
    endless: bool = False


@dataclass(frozen=True)
class Folder:
    """An argument that arrives as the Path of a new folder. `files` maps relative paths to bytes,
    to text, or to uint8 (height, width, channel) pictures, which are encoded as the suffix says."""

    files: Mapping[str, Any]


@dataclass(frozen=True)
class Seed:
    """An argument that arrives as an int, a different one on each draw of `Properties`."""


class Tagged(NamedTuple):
    """A value that is not plain: its kind, and the plain data that describes it."""

    kind: str
    value: Any = None


MORE = Tagged("more")  # ends the items of an iterator that had more to give


def _load(name: str) -> Any:
    """Most of a class's grading time is its workers' imports, so this module makes few up front."""
    import pkgutil

    return pkgutil.resolve_name(name)


def is_ndarray(value: Any) -> bool:
    """Without loading `nd`."""
    return "ndkit.tape" in sys.modules and isinstance(value, ndkit.nd.NDArray)


def freeze(value: Any, take: int = 1000) -> Any:
    """A plain copy of `value`. An iterator or dataset becomes a list of its first `take` items."""
    if value is None or type(value) in (int, float):
        return value
    match value:
        case np.ndarray() if value.dtype.kind in "biuf":
            return np.array(value)
        case np.ndarray() | np.generic() if value.dtype.kind in "biufUO":
            return freeze(value.tolist(), take)
        case np.ndarray() | np.generic() | complex() if np.iscomplexobj(value):
            return Tagged("complex array", np.stack([np.real(value), np.imag(value)], axis=-1))
        case np.ndarray() | np.generic():
            return Tagged("object", f"{value.dtype} array")
        case int() | float() | str() | bytes():
            return value
        case list() | range():
            return [freeze(item, take) for item in value]
        case tuple():
            return tuple(freeze(item, take) for item in value)
        case Mapping():
            return {freeze(key): freeze(item, take) for key, item in value.items()}
        case set() | frozenset():
            return Tagged("set", sorted(freeze(list(value)), key=repr))
        case _ if is_ndarray(value):
            grad = None if value.grad is None else value.grad.asnumpy()
            return Tagged("NDArray", [value.asnumpy(), _device(value.ctx), grad])
        case os.PathLike():
            return _path_text(value)
        case Iterable() if not hasattr(value, "columns"):  # a table would give only its titles
            items = list(itertools.islice(value, take + 1))
            return freeze(items[:take], take) + [MORE] * (len(items) > take)
    return _freeze_object(value, take)


def _freeze_object(value: Any, take: int) -> Any:
    match value:
        case Stream():
            return Tagged("endless" if value.endless else "stream", freeze(list(value.items)))
        case Folder():
            return Tagged("folder", freeze(value.files))
        case Seed():
            return Tagged("seed")
        case np.random.Generator():
            return Tagged("generator", int(value.integers(2**31)))
        case context.Context():
            return Tagged("context", _device(value))
        case slice():
            return Tagged("slice", freeze([value.start, value.stop, value.step]))
        case np.dtype():
            return Tagged("function", f"numpy.{value.name}")
    if name := _library_name(value):
        return Tagged("function", name)
    if dataclasses.is_dataclass(value) or type(value).__name__ == "DataBatch":
        return freeze(vars(value), take)
    return Tagged("object", type(value).__name__)


def _device(ctx: context.Context) -> list[Any]:
    return [ctx.device_type, ctx.device_id]


def _path_text(value: "os.PathLike[str]") -> str:
    """A path with forward slashes, from the `Folder` that it lies in, if any."""
    path = _load("pathlib.Path")(value)
    roots = (parent for parent in path.parents if parent.name.startswith(FOLDER_PREFIX))
    root = next(roots, None)
    return (path.relative_to(root) if root else path).as_posix()


def _library_name(value: Any) -> str | None:
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None) or ""
    name = getattr(value, "__name__", "")
    known = callable(value) and name.isidentifier() and module.partition(".")[0] in LIBRARIES
    has_state = isinstance(value, MethodType) or "<locals>" in getattr(value, "__qualname__", "")
    return f"{module}.{name}" if known and not has_state else None


def opaque(plain: Any) -> str:
    """The type of the first thing in `plain` of which nothing else is known, or "". Two such
    things cannot be compared."""
    match plain:
        case Tagged("object", name):
            return str(name)
        case list() | tuple():
            return next(filter(None, map(opaque, plain)), "")
        case dict():
            return opaque(list(plain.items()))
    return ""


def thaw(plain: Any, folders: ExitStack) -> Any:
    """A fresh argument from plain data. Any folders last until `folders` is closed."""
    match plain:
        case Tagged():
            return _thaw_tagged(plain.kind, plain.value, folders)
        case np.ndarray():
            return plain.copy()
        case list() | tuple():
            return type(plain)(thaw(item, folders) for item in plain)
        case dict():
            return {key: thaw(item, folders) for key, item in plain.items()}
    return plain


def _thaw_tagged(kind: str, value: Any, folders: ExitStack) -> Any:
    match kind:
        case "NDArray":
            return _ndarray(*value)
        case "stream":
            return iter(thaw(value, folders))
        case "endless":
            return _endless(thaw(value, folders))
        case "folder":
            return _folder(value, folders)
        case "seed":
            return int(rng.current().integers(2**31))
        case "generator":
            return np.random.default_rng([value, int(rng.current().integers(2**31))])
        case "context":
            return context.Context(*value)
        case "slice":
            return slice(*value)
        case "complex array":
            return value[..., 0] + 1j * value[..., 1]
        case "set":
            return set(value)
        case "function" if value.partition(".")[0] in LIBRARIES:
            return _load(value)
    raise MXNetError(
        f"A {value} cannot be an argument of a case, which is stored as data. Pass the values that "
        "it is built from instead: docs/exercises.md lists what can be passed."
    )


def _ndarray(values: np.ndarray, device: list[Any], grad: np.ndarray | None) -> Any:
    nd, ctx = ndkit.nd, context.Context(*device)
    array = nd.array(values, ctx=ctx, dtype=values.dtype)
    if grad is not None:
        array.attach_grad()
        array.grad[:] = nd.array(grad, ctx=ctx, dtype=grad.dtype)  # type: ignore[index]
    return array


def _endless(items: list[Any]) -> Iterator[Any]:
    yield from itertools.islice(itertools.cycle(items), ENDLESS)
    raise MXNetError("This input never ends. Take items from it only as they are needed.")


def _folder(files: dict[str, bytes | str], folders: ExitStack) -> Any:
    temporary = _load("tempfile.TemporaryDirectory")(
        prefix=FOLDER_PREFIX, ignore_cleanup_errors=True
    )
    root = _load("pathlib.Path")(folders.enter_context(temporary))
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_file_bytes(path.suffix, content))
    return root


def _file_bytes(suffix: str, content: np.ndarray | bytes | str) -> bytes:
    if isinstance(content, np.ndarray):
        return _load("ndkit.formats.picture.encode")(content, format=suffix[1:].lower())
    return content.encode() if isinstance(content, str) else content


def to_json(plain: Any) -> Any:
    """Plain data in the types that `json` writes. Whatever JSON lacks becomes {kind: content}."""
    match plain:
        case np.ndarray():
            little = plain.astype(plain.dtype.newbyteorder("<"), copy=False)
            return {"array": [little.dtype.str, plain.shape, _base64(little.tobytes())]}
        case bytes():
            return {"bytes": _base64(plain)}
        case Tagged():
            return {"tagged": [plain.kind, to_json(plain.value)]}
        case list():
            return [to_json(item) for item in plain]
        case tuple():
            return {"tuple": to_json(list(plain))}
        case dict():
            return {"dict": [to_json(list(pair)) for pair in plain.items()]}
    return plain


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_json(stored: Any) -> Any:
    """The inverse of `to_json`. Raises ValueError or TypeError on anything else."""
    match stored:
        case list():
            return [from_json(item) for item in stored]
        case {"array": [dtype, shape, text]} if np.dtype(dtype).kind in "biuf":
            return np.frombuffer(base64.b64decode(text), dtype).reshape(shape)
        case {"bytes": text}:
            return base64.b64decode(text)
        case {"tagged": [str(kind), value]}:
            return Tagged(kind, from_json(value))
        case {"tuple": items}:
            return tuple(from_json(items))
        case {"dict": pairs}:
            return dict(from_json(pairs))
        case dict():
            raise ValueError("unknown kind of value")
    return stored
