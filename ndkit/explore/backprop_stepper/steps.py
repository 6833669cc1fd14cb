"""A recorded computation, replayed one small step at a time."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ndkit import tape
from ndkit.arguments import Array
from ndkit.context import CPU, move
from ndkit.errors import MXNetError
from ndkit.viz.tape_diagram import Vertex

MAX_ELEMENTS = 5_000_000  # on the whole tape, since every step keeps its numbers
MAX_TABLE_SIDE = 12


class Handover(NamedTuple):
    """What one op passes back to one of its inputs.

    If the op works element by element, `slope` is an array to multiply by, and `product` is the
    answer before broadcasting is undone. Otherwise `slope` is a table with a row for each output
    element and a column for each input element, or None if that is too large to show.
    """

    incoming: Array
    slope: Array | None
    product: Array | None
    share: Array
    earlier: Array | None  # what other uses of the same input have sent already


@dataclass
class Step:
    """`kind` is "start", "forward", "seed", "backward" or "done"."""

    kind: str
    vertex: Vertex | None = None
    pending: list[Vertex] = field(default_factory=list)
    gradients: dict[Vertex, Array] = field(default_factory=dict)
    wire: int | None = None
    handover: Handover | None = None


def replay(vertices: list[Vertex]) -> list[Step]:
    """Every step, forward and then backward. The tape is only read, and no `.grad` is written."""
    if sum(vertex.value.size for vertex in vertices) > MAX_ELEMENTS:
        raise MXNetError(
            f"The arrays on this tape hold over {MAX_ELEMENTS:,} numbers. Record a smaller example."
        )
    ops = [vertex for vertex in vertices if vertex.inputs]
    steps = [Step("start", pending=ops)]
    steps += [Step("forward", op, ops[number + 1 :]) for number, op in enumerate(ops)]
    with np.errstate(all="ignore"):
        steps += _backward(vertices[-1], ops)
    variables = (vertex for vertex in vertices if vertex.node and not vertex.inputs)
    zeros = {variable: np.zeros_like(variable.value) for variable in variables}
    return [*steps, Step("done", gradients=zeros | steps[-1].gradients)]


def _backward(head: Vertex, ops: list[Vertex]) -> list[Step]:
    gradients = {head: np.ones_like(head.value)}
    steps = [Step("seed", head, gradients=gradients)]
    for op in reversed(ops):
        assert op.node is not None
        for wire, (edge, source) in enumerate(zip(op.node.edges, op.inputs, strict=True)):
            if edge.source:
                incoming = gradients.get(op, np.zeros_like(op.value))
                handover = _hand_over(op.node, edge, incoming, gradients.get(source))
                gradients = gradients | {source: gradients.get(source, 0) + handover.share}
                steps.append(Step("backward", op, [], gradients, wire, handover))
    return steps


def _hand_over(node: tape.Node, edge: tape.Edge, g: Array, earlier: Array | None) -> Handover:
    """Apply the op's real rule, and find its local slope by trying the rule on other gradients."""
    rule = edge.rule
    if rule is None:
        zeros = np.zeros(edge.tensor.shape, g.dtype)
        return Handover(g, np.zeros(1), zeros, zeros, earlier)

    def on_device(function: Any, g: Array) -> Array:
        return move(function(move(g, CPU, node.output.context)), edge.tensor.context, CPU)

    def pull_back(g: Array) -> Array:
        return on_device(lambda g: tape.pull_back(node, edge, g), g)

    share, slope = pull_back(g), on_device(rule, np.ones_like(g))
    probe = np.linspace(1, 2, g.size).reshape(g.shape).astype(g.dtype)
    if g.size == 1 or slope.shape == g.shape:
        factor = probe.item() if g.size == 1 else probe
        if np.allclose(on_device(rule, probe), slope * factor, 1e-3, 0, equal_nan=True):
            return Handover(g, slope, on_device(rule, g), share, earlier)
    if max(g.size, share.size) > MAX_TABLE_SIDE:
        return Handover(g, None, None, share, earlier)
    table = [pull_back(one.reshape(g.shape)).ravel() for one in np.eye(g.size, dtype=g.dtype)]
    return Handover(g, np.array(table), None, share, earlier)
