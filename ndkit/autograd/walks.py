"""Walking the tape back from one output or several."""

from collections.abc import Sequence
from typing import TypeAlias

from ndkit import tape
from ndkit.context import move
from ndkit.errors import MXNetError
from ndkit.ndarray import NDArray
from ndkit.ops.operands import require_array

Arrays: TypeAlias = NDArray | Sequence[NDArray]


def _listed(arrays: Arrays) -> list[NDArray]:
    found = list(arrays) if isinstance(arrays, Sequence) else [arrays]
    for x in found:
        require_array(x)
    return found


def _weights(heads: Arrays, head_grads: Arrays | None) -> Sequence[NDArray | None]:
    count = len(_listed(heads))
    if head_grads is not None and len(_listed(head_grads)) != count:
        raise MXNetError(f"Give one head gradient for each of the {count} outputs, or none at all.")
    return [None] * count if head_grads is None else _listed(head_grads)


def backward(heads: Arrays, head_grads: Arrays | None = None, retain_graph: bool = False) -> None:
    """y.backward() for several outputs at once: the gradient of their total."""
    tape.backward(_listed(heads), _weights(heads, head_grads), retain_graph)


def grad(
    heads: Arrays,
    variables: Arrays,
    head_grads: Arrays | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
) -> list[NDArray]:
    """Return a list of the gradients of `variables`, and leave their `.grad` alone."""
    if create_graph:
        raise MXNetError(
            "ndkit has no second derivatives, so create_graph=True cannot work. Write the first "
            "derivative as a formula and record that, or compare gradients at two nearby points."
        )
    if any(x.grad is None for x in _listed(variables)):
        raise MXNetError("Call attach_grad() on each of the variables before recording.")
    found = tape.gradients(_listed(heads), _weights(heads, head_grads), bool(retain_graph))
    grads = []
    for x in _listed(variables):
        g = found.get(x.node) if x.node else None
        values = x.xp.zeros_like(x.array) if g is None else move(g, x.context, x.context)
        grads.append(NDArray(values, x.context))
    return grads
