"""NDArray: a Tensor with Python's operators, and with the ops as methods."""

from collections.abc import Callable, Iterator
from typing import Any, Self, TypeAlias

import numpy as np
import numpy.typing as npt

from ndkit import tape
from ndkit.arguments import one_of
from ndkit.context import CPU, Context, move, resolve, synchronize
from ndkit.errors import MXNetError, ShapeError
from ndkit.ndarray import display
from ndkit.ops import (
    arithmetic,
    copying,
    elementwise,
    indexing,
    joining,
    layers,
    ordering,
    products,
    reductions,
    shapes,
)
from ndkit.ops.operands import unpack_floats

Operator: TypeAlias = Callable[[Any, Any], "NDArray"]


def _on_the_right(op: Callable[..., Any]) -> Operator:
    return lambda x, other: op(other, x)


def _mask(op: Callable[..., Any], name: str) -> Operator:
    return lambda x, other: op(name, x, other)


def _in_place(symbol: str, op: Callable[..., Any]) -> Operator:
    def update(x: "NDArray", other: Any) -> "NDArray":
        value = op(x, other)
        if x.array.dtype.kind != "f" and value.array.dtype.kind == "f":
            raise MXNetError(
                f"{symbol}= gives fractions, which this {x.array.dtype} array cannot hold. "
                f"Write x = x {symbol} y, which makes a float32 array."
            )
        if value.node:
            raise MXNetError(
                f"{symbol}= works in place, which would lose the gradient while recording. Write "
                f"x = x {symbol} y, or update after the `with autograd.record():` block."
            )
        return tape.overwrite(x, value)

    return update


class NDArray(tape.Tensor):
    """An array of numbers on a device, which can record how it was computed.

    Make one with `nd.array`, `nd.zeros` and the like. The constructor itself wraps a NumPy or CuPy
    array as it is, with no copy and no checks.
    """

    __slots__ = ()
    __array_ufunc__ = None  # so numpy_array * x comes to __rmul__, rather than lose the gradient

    @property
    def size(self) -> int:
        """The number of elements."""
        return self.array.size

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self.array.ndim

    @property
    def dtype(self) -> type[np.generic]:
        """The elements' type, such as numpy.float32."""
        return self.array.dtype.type

    @property
    def ctx(self) -> Context:
        """The device that holds the elements: short for `context`."""
        return self.context

    @property
    def T(self) -> Self:
        """A copy with the axes reversed. A 1-D array is its own transpose."""
        return self if self.ndim < 2 else shapes.transpose(self)

    # Gradients

    @property
    def grad(self) -> "NDArray | None":
        """Where backward() stores this array's gradient. None until attach_grad()."""
        grad = self.node.grad if self.node else None
        return grad if isinstance(grad, NDArray) else None

    def attach_grad(self, grad_req: str = "write") -> None:
        """Make this a variable: each backward() will 'write' its `.grad`, or 'add' to it.

        If it was itself recorded, the gradient also flows on to its inputs. `detach` stops that.
        """
        one_of("grad_req", grad_req, ("write", "add", "null"))
        if grad_req == "null":
            if self.node and self.node.edges:
                self.node.grad = None
            else:
                self.node = None
            return
        xp, x = unpack_floats(self, "A gradient")
        if not (self.node and self.on_tape):
            self.node = tape.Node("variable", self)
        self.node.grad = NDArray(xp.zeros(x.shape, x.dtype), self.context)
        self.node.grad_req = grad_req

    def backward(
        self, out_grad: "NDArray | None" = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Work out the gradient of this array's sum, and store it in each variable's `.grad`.

        `out_grad` weights the elements of that sum. `retain_graph` allows another backward().
        `train_mode` has no effect, since each op remembers the mode that it ran in.
        """
        tape.backward([self], [out_grad], retain_graph)

    def detach(self) -> Self:
        """A view that is off the tape, so that it counts as a constant."""
        constant = shapes.view("detach", self, shapes.settled(self), lambda g: g)
        constant.node = None
        return constant

    # Getting the numbers out. From a GPU, each of these is a transfer.

    def asnumpy(self) -> npt.NDArray[Any]:
        """A copy as a NumPy array."""
        return move(self.array, self.context, CPU)

    def asscalar(self) -> Any:
        """The only element, as a NumPy number."""
        if self.size != 1:
            raise ShapeError(
                f"Wanted a single number, but this array has shape {self.shape}. Reduce it first "
                "with .sum() or .mean(), or get every element with .asnumpy()."
            )
        return self.asnumpy().flat[0]

    def item(self) -> Any:
        """The only element, as a Python number."""
        return self.asscalar().item()

    def wait_to_read(self) -> None:
        """Wait until a GPU has finished computing this array. Do it before stopping a timer."""
        synchronize(self.context)

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ShapeError(
                f"An array of shape {self.shape} is neither true nor false. Ask mask.max() for "
                "'any' or mask.min() for 'all', and join comparisons with & and |."
            )
        return bool(self.size and self.item())

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Any:
        if self.context.device_type == "gpu":
            raise MXNetError(
                f"This array is on {self.context}, where NumPy cannot read it. Copy it to the CPU "
                "yourself: x.asnumpy()."
            )
        if copy is False:
            raise ValueError("An NDArray only gives NumPy a copy of its elements.")
        return np.array(self.array, dtype, order="C")

    def __dlpack__(self, **options: Any) -> Any:
        exported = self.__array__() if self.xp is np else self.array.copy()
        return exported.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.asnumpy(), Context(self.context), self.mask_kind)

    # Showing

    def __repr__(self) -> str:
        return f"\n{self.asnumpy()}\n<NDArray {'x'.join(map(str, self.shape))} @{self.context}>"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def _repr_html_(self) -> str:
        return display.as_html(self.asnumpy(), str(self.context))

    # Indexing

    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    # Operators. Python calls __radd__ and its kin when the array stands on the right.

    __add__ = arithmetic.add
    __sub__ = arithmetic.subtract
    __mul__ = arithmetic.multiply
    __truediv__ = arithmetic.divide
    __floordiv__ = arithmetic.floor_divide
    __mod__ = arithmetic.modulo
    __pow__ = arithmetic.power
    __matmul__ = products.matmul
    __neg__ = elementwise.negative
    __abs__ = elementwise.abs

    __radd__ = _on_the_right(arithmetic.add)
    __rsub__ = _on_the_right(arithmetic.subtract)
    __rmul__ = _on_the_right(arithmetic.multiply)
    __rtruediv__ = _on_the_right(arithmetic.divide)
    __rfloordiv__ = _on_the_right(arithmetic.floor_divide)
    __rmod__ = _on_the_right(arithmetic.modulo)
    __rpow__ = _on_the_right(arithmetic.power)
    __rmatmul__ = _on_the_right(products.matmul)

    __iadd__ = _in_place("+", arithmetic.add)
    __isub__ = _in_place("-", arithmetic.subtract)
    __imul__ = _in_place("*", arithmetic.multiply)
    __itruediv__ = _in_place("/", arithmetic.divide)
    __ifloordiv__ = _in_place("//", arithmetic.floor_divide)
    __imod__ = _in_place("%", arithmetic.modulo)

    # Comparisons give 0 or 1 in the array's own dtype, marked as a mask.

    __hash__ = object.__hash__
    __eq__ = _mask(arithmetic.compare, "equal")  # type: ignore[assignment]
    __ne__ = _mask(arithmetic.compare, "not_equal")  # type: ignore[assignment]
    __lt__ = _mask(arithmetic.compare, "less")
    __le__ = _mask(arithmetic.compare, "less_equal")
    __gt__ = _mask(arithmetic.compare, "greater")
    __ge__ = _mask(arithmetic.compare, "greater_equal")
    __and__ = _mask(arithmetic.combine, "logical_and")
    __or__ = _mask(arithmetic.combine, "logical_or")

    def __invert__(self) -> "NDArray":
        return arithmetic.combine("logical_xor", self, self == self)

    # The ops as methods: x.exp() is nd.exp(x), the very same function.

    as_in_context = copying.as_in_context
    astype = copying.astype
    copy = copying.copy
    copyto = copying.copyto

    abs = elementwise.abs
    ceil = elementwise.ceil
    clip = elementwise.clip
    cos = elementwise.cos
    exp = elementwise.exp
    floor = elementwise.floor
    log = elementwise.log
    ones_like = elementwise.ones_like
    relu = elementwise.relu
    rint = elementwise.rint
    round = elementwise.round
    sigmoid = elementwise.sigmoid
    sign = elementwise.sign
    sin = elementwise.sin
    sqrt = elementwise.sqrt
    square = elementwise.square
    tanh = elementwise.tanh
    zeros_like = elementwise.zeros_like

    log_softmax = layers.log_softmax
    softmax = layers.softmax

    argmax = reductions.argmax
    argmin = reductions.argmin
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    nansum = reductions.nansum
    norm = reductions.norm
    prod = reductions.prod
    sum = reductions.sum

    argsort = ordering.argsort
    sort = ordering.sort
    topk = ordering.topk

    broadcast_to = shapes.broadcast_to
    expand_dims = shapes.expand_dims
    flatten = shapes.flatten
    flip = shapes.flip
    repeat = shapes.repeat
    reshape = shapes.reshape_view
    squeeze = shapes.squeeze
    swapaxes = shapes.swapaxes
    tile = shapes.tile
    transpose = shapes.transpose

    pad = joining.pad
    slice_axis = joining.slice_axis
    split = joining.split

    one_hot = indexing.one_hot
    pick = indexing.pick
    take = indexing.take


def _restore(values: npt.NDArray[Any], ctx: Context, mask_kind: int = 0) -> NDArray:
    """Rebuild a pickled array. Stored pickles name this function, so it must keep its name."""
    ctx = resolve(ctx)
    restored = NDArray(move(values, CPU, ctx), ctx)
    restored.mask_kind = int(mask_kind)
    return restored
