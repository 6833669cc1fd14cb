"""A stand-in for CuPy with two cards, so that the real-GPU code runs on machines without one.

It computes with NumPy but keeps CuPy's rules: no NumPy array as an operand, no implicit conversion,
0-d arrays in place of scalars, only the current card's arrays in an operation, and only the names
below, each of which was checked against CuPy 14's documentation. It is no proof that CuPy agrees.
"""

from types import SimpleNamespace

import numpy as np

NAMES = """
abs all arange argmax argmin argsort ascontiguousarray broadcast_to ceil clip concatenate cos cumsum
empty equal exp expm1 eye flip floor fmod full greater greater_equal isnan ix_ less less_equal
linspace log log1p logical_and logical_or logical_xor matmul max maximum mean minimum negative
not_equal ones ones_like pad repeat searchsorted sign sin sqrt stack sum take tanh tile trunc where
zeros zeros_like
"""
ATTRIBUTES = """
T all any argsort astype base clip copy dtype flags item itemsize max mean min nbytes ndim prod
ravel repeat reshape shape size squeeze strides sum swapaxes transpose view
"""
state = SimpleNamespace(card=0, generators=0)


def _down(value):
    if isinstance(value, tuple | list):
        return type(value)(map(_down, value))
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type numpy.ndarray")
    if isinstance(value, ndarray) and value.card != state.card:
        raise ValueError(f"An array on card {value.card} was used on card {state.card}")
    return value.values if isinstance(value, ndarray) else value


def _up(value, card=None):
    if type(value) is tuple:
        return tuple(_up(part, card) for part in value)
    return ndarray(value, card) if isinstance(value, np.ndarray | np.generic) else value


def _lifted(function):
    return lambda *args, **options: _up(
        function(*_down(args), **{name: _down(value) for name, value in options.items()})
    )


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, values, card=None):
        self.values, self.card = np.asarray(values), state.card if card is None else card

    def __array__(self, *args, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        if ufunc in (np.floor_divide, np.remainder) and self.dtype.kind == "f":
            a, b = inputs  # as in CuPy's source
            whole = _lifted(np.floor)(a / b)
            return whole if ufunc is np.floor_divide else a - whole * b
        return _lifted(getattr(ufunc, method))(*inputs, **options)

    def __getattr__(self, name):
        if name not in ATTRIBUTES.split():
            raise AttributeError(name)
        if callable(getattr(self.values, name)):
            return lambda *args, **options: _lifted(getattr(_down(self), name))(*args, **options)
        return _up(getattr(self.values, name), self.card)

    def __getitem__(self, key):
        return _up(self.values[_down(key)], self.card)

    def __setitem__(self, key, value):
        places = np.arange(self.size).reshape(self.shape)[_down(key)]
        values = np.broadcast_to(_down(value), np.shape(places))
        # A card writes to repeated positions in any order. Here the first one stays.
        _down(self).flat[np.ravel(places)[::-1]] = values.ravel()[::-1]

    def __len__(self):
        return len(self.values)

    def __bool__(self):
        return bool(self.values)

    def __int__(self):
        return int(self.values)


def may_share_memory(a, b):
    if not (isinstance(a, ndarray) and isinstance(b, ndarray)):
        raise TypeError("Argument has incorrect type (expected cupy.ndarray)")
    return np.may_share_memory(a.values, b.values)


def asnumpy(source, order):
    return np.array(source.values, order=order)


def array(source, order):
    return ndarray(np.array(getattr(source, "values", source), order=order))


def asarray(source):
    here = isinstance(source, ndarray) and source.card == state.card
    return source if here else array(source, "K")


def _generator(seed):
    state.generators += 1
    draws = np.random.default_rng(seed)
    names = ("random", "standard_normal", "integers")
    return SimpleNamespace(**{name: _lifted(getattr(draws, name)) for name in names})


def _device(card):
    return SimpleNamespace(use=lambda: setattr(state, "card", card), synchronize=lambda: None)


add = _lifted(np.add)
add.at = _lifted(np.add.at)
cuda = SimpleNamespace(Device=_device, runtime=SimpleNamespace(getDeviceCount=lambda: 2))
lib = SimpleNamespace(
    stride_tricks=SimpleNamespace(as_strided=_lifted(np.lib.stride_tricks.as_strided))
)
random = SimpleNamespace(Generator=_generator, Philox4x3210=int)
globals().update({name: _lifted(getattr(np, name)) for name in NAMES.split()})
