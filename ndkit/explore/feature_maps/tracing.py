"""Every step of a network on one sample, read from the autograd tape.

The tape holds each op that ran, so custom blocks, residual sums and plain functions need no help.
"""

import math
import re
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ndkit import autograd, gluon, nd, tape
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.ndarray import NDArray
from ndkit.ops.fast.gating import letting_nan_through
from ndkit.training.loop import Network, device_of

_NOT_SHOWN = {"reshape", "flatten", "expand_dims", "squeeze", "transpose", "Dropout"}
_STEEP_AT_ZERO = {"sqrt", "log", "power"}
_LONGEST_ROW = 16


class Layer(NamedTuple):
    """One op's output. It is the `repeat`-th op of its name on the tape, counting from 0."""

    label: str
    node: tape.Node
    repeat: int

    @property
    def values(self) -> Array:
        """The output for the one sample, without the batch axis."""
        return NDArray(self.node.output.array, self.node.output.context).asnumpy()[0]

    @property
    def is_spatial(self) -> bool:
        shape = self.node.output.shape
        return len(shape) == 4 and shape[2:] != (1, 1)

    def maps(self) -> Array:
        """(channel, height, width). A row of numbers is folded into one map, padded with zeros."""
        values = self.values
        if self.is_spatial:
            return values
        width = values.size if values.size <= _LONGEST_ROW else math.ceil(math.sqrt(values.size))
        return np.pad(values.ravel(), (0, -values.size % width)).reshape(1, -1, width)


class Trace:
    """One run of a network on one sample, kept so that gradients can be sent back through it."""

    def __init__(self, net: Network, sample: Array) -> None:
        self._input = nd.array(sample[None], device_of(net))
        self._input.attach_grad()
        self._owners: dict[tape.Node, str] = {}
        with ExitStack() as hooks, autograd.record(train_mode=False):
            for path, block in net.walk() if isinstance(net, gluon.Block) else ():
                hooks.enter_context(block.register_forward_hook(partial(self._claim, path)))
            output = net(self._input)
        if not isinstance(output, NDArray) or not output.on_tape:
            raise MXNetError("Make the network return one NDArray, computed with nd's operators.")
        self.output = output.asnumpy()
        self.layers: list[Layer] = []
        self.weights: list[tuple[str, Any]] = []  # each op's name, with its weight
        self._filters: dict[tape.Node, Any] = {}
        self._read(tape.nodes_behind([output])[::-1])
        if not self.layers:
            raise MXNetError("The network computes nothing from its input. Add a layer.")

    def slopes(self, layer: Layer, unit: int, signal: float = 1) -> Array:
        """The gradient of one of a layer's values, given by flat position, for the sample."""
        head = tape.Tensor(layer.node.output.array, layer.node.output.context)
        head.node = layer.node
        start = np.zeros(head.shape, np.float32)
        start.flat[unit] = signal
        with np.errstate(all="ignore"):
            found = tape.gradients([head], [nd.array(start, head.context)], retain_graph=True)
        grad = found.get(self._input.node) if self._input.node else None
        if grad is None:
            return np.zeros(self._input.shape[1:], np.float32)
        return NDArray(grad, self._input.context).asnumpy()[0]

    def reach(self, layer: Layer, unit: int) -> Array:
        """The receptive field: True for each input value that is wired to this one.

        An ordinary gradient stops at a ReLU that is off and at the losers of a maximum, because
        their rules multiply by 0. But 0 times NaN is NaN, so a NaN goes down every wire.
        """
        with letting_nan_through():
            return np.isnan(self.slopes(layer, unit, math.nan))

    def removed(self, layer: Layer) -> Array:
        """For each of a layer's maps, whether it comes only from a filter that is all zeros."""
        node, maps = layer.node, layer.maps()
        while node not in self._filters and len(node.edges) == 1 and node.edges[0].source:
            node = node.edges[0].source  # back through ReLU, pooling and the like
        filters = self._filters.get(node)
        if filters is None or not layer.is_spatial or filters.shape[0] != len(maps):
            return np.zeros(len(maps), bool)
        return ~filters.asnumpy().any(axis=(1, 2, 3)) & (np.ptp(maps, axis=(1, 2)) == 0)

    def _claim(self, path: str, _block: gluon.Block, inputs: tuple[Any, ...], output: Any) -> None:
        """Inner blocks finish first, so each op goes to the innermost block that ran it."""
        if isinstance(output, NDArray) and output.on_tape:
            began = max((x.node.order for x in inputs if getattr(x, "node", None)), default=-1)
            for node in tape.nodes_behind([output]):
                if node.order > began:
                    self._owners.setdefault(node, path.removesuffix(".act"))

    def _read(self, nodes: list[tape.Node]) -> None:
        from_input = {self._input.node}
        for place, node in enumerate(nodes):
            wires = [edge for edge in node.edges if edge.source in from_input]
            if not wires:
                continue
            from_input.add(node)
            if len(node.edges) > 1 and node.edges[1].source not in from_input:
                self.weights.append((node.name, node.edges[1].tensor))
                if node.name == "Convolution" and len(node.output.shape) == 4:
                    self._filters[node] = node.edges[1].tensor
            if node.name in _STEEP_AT_ZERO:
                wires = [edge._replace(rule=_keeping_zeros(edge)) for edge in wires]
            node.edges = wires  # the weights' gradients are not wanted, and would double the work
            if node.name not in _NOT_SHOWN and node.output.shape[0] == 1:
                repeat = sum(earlier.name == node.name for earlier in nodes[:place])
                self.layers.append(Layer(self._label(node), node, repeat))

    def _label(self, node: tape.Node) -> str:
        """The op, its shape, and the block that ran it as Python names it: net[1].conv."""
        label = f"{node.name} {'×'.join(map(str, node.output.shape[1:]))}"
        if not self._owners.get(node):
            return label
        return f"{label}, in " + re.sub(r"\.(\d+)", r"[\1]", f"net.{self._owners[node]}")


def _keeping_zeros(edge: tape.Edge) -> tape.Rule:
    """A gradient of 0 times an infinite slope would be NaN, and be taken for part of the field."""
    rule = edge.rule
    assert rule is not None
    return lambda g: edge.tensor.xp.where(g == 0, g, rule(g))
