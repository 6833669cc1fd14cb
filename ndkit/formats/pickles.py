"""Pickles that hold arrays, loaded without running anything that the file asks for.

A pickle is a program: it names functions to call, and `pickle.load` calls any of them. Here only
the few names that NumPy uses for arrays are allowed, and even those lead to small stand-ins, so
that no more reaches NumPy than a plain dtype, a shape and some bytes.
"""

import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ndkit.errors import FormatError
from ndkit.formats.binary import MAX_BYTES_IN_MEMORY, Reader, open_unzipped

MAX_DEPTH = 16


def read(path: Path) -> Any:
    """The arrays, numbers, text, lists and dicts in a pickle: plain or gzipped, Python 2 or 3."""
    with open_unzipped(path) as file:
        reader = Reader(file, path)
        try:
            value = _unwrap(_Unpickler(reader).load(), {}, MAX_DEPTH)
        except FormatError:
            raise
        except Exception as error:  # a damaged pickle can fail in any way at all
            problem = error if isinstance(error, _Refused) else f"not a whole pickle ({error!r})."
            raise reader.error(str(problem)) from error
        reader.expect_end()
    return value


class _Refused(Exception):
    """The pickle may be whole, but it holds something other than plain data."""


class _Dtype:
    def __init__(self, code: bytes | str, *flags: object) -> None:
        self.value = np.dtype(_to_bytes(code).decode())
        if self.value.kind not in "biufSUO":
            raise _Refused(f"it holds {self.value} values, but only numbers and text are read.")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(">" if state[1] in (">", b">") else "<")


class _Array:
    value: Any = None

    def __init__(self, *ignored: object) -> None:
        """NumPy pickles an array as an empty one, followed by its state."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        if isinstance(data, list):  # an array of Python objects
            self.value = data
        else:
            self.value = _from_buffer(data, dtype, shape, "F" if fortran else "C").value


def _from_buffer(
    data: bytes | str, dtype: _Dtype, shape: Any, order: Any, axes: Any = None
) -> _Array:
    array = _Array()
    values = np.frombuffer(_to_bytes(data), dtype.value)
    if axes is None:
        array.value = values.reshape(shape, order=order)
    else:  # an array that is stored in some other order of axes
        array.value = values.reshape(shape).transpose(axes)
    return array


def _scalar(dtype: _Dtype, data: bytes | str) -> object:
    return np.frombuffer(_to_bytes(data), dtype.value).item()


def _to_bytes(data: bytes | str = b"", encoding: str = "latin1") -> bytes:
    """Old pickles hold bytes as text, one character for each byte."""
    return data if isinstance(data, bytes) else str.encode(data, "latin1")


_ALLOWED: dict[str, Any] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _to_bytes,
    "__builtin__.bytes": _to_bytes,
}


class _Unpickler(pickle._Unpickler):
    """The unpickler that is written in Python. The one in C sets aside any size a file claims."""

    dispatch = pickle._Unpickler.dispatch.copy()
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]

    def __init__(self, reader: Reader) -> None:
        checked = SimpleNamespace(
            read=lambda count: bytes(reader.take(count, "the pickle")),
            readline=lambda: reader.file.readline(MAX_BYTES_IN_MEMORY),
        )
        super().__init__(checked, encoding="bytes")  # Python 2's text may be UTF-8 or pixels

    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}"
        allowed = _ALLOWED.get(wanted.replace("numpy._core.", "numpy.core."))  # NumPy 2's name
        if allowed is None:
            raise _Refused(
                f"the pickle asks to run {wanted}, which is not allowed: a data file may hold "
                "only arrays, numbers, text, lists and dicts. If you trust its maker, open it "
                "with pickle.load and save the arrays with numpy.savez."
            )
        return allowed


def _unwrap(value: Any, done: dict[int, Any], depth: int) -> Any:
    """Swap the stand-ins for their arrays. A list that appears many times is handled once."""
    if isinstance(value, _Array):
        return _unwrap(value.value, done, depth)
    if not isinstance(value, list | tuple | dict):
        return value
    if depth == 0:
        raise _Refused(f"its lists and dicts are nested over {MAX_DEPTH} deep.")
    if id(value) not in done:
        if isinstance(value, dict):
            done[id(value)] = {key: _unwrap(item, done, depth - 1) for key, item in value.items()}
        else:
            done[id(value)] = [_unwrap(item, done, depth - 1) for item in value]
    return done[id(value)]
