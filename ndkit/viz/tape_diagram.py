"""The autograd tape as a diagram: inputs on the left, the result on the right."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
from IPython.core.getipython import get_ipython
from IPython.display import display

from ndkit import tape
from ndkit.arguments import Array
from ndkit.context import CPU, move
from ndkit.errors import MXNetError
from ndkit.notation.numerals import numeral
from ndkit.viz.embedding import embedded
from ndkit.viz.scene import Box, Rect, Scene, Text

MAX_NODES = 100
_WIDTH, _HEIGHT, _PITCH, _GAP = 122, 62, 156, 10
_CONSTANT_HEIGHT, _LANE_HEIGHT = 42, 6


@dataclass(eq=False)
class Vertex:
    """A variable, an op, or a constant (which has no `node`), with a copy of its value."""

    label: str
    value: Array
    node: tape.Node | None
    inputs: list["Vertex"] = field(default_factory=list)


def graph(result: object, /, **names: object) -> None:
    """Display the tape behind `result`, an array computed inside `with autograd.record():`.

    Call it before backward(), which uses the tape up. The tape and every `.grad` are left as they
    were. Arrays take their names from the notebook, or from keywords: `viz.graph(y, x=x)`.
    It draws up to 100 variables and ops.
    """
    vertices = read_tape(result, names)
    html = f'<div style="overflow-x:auto">{embedded(Diagram(vertices).scene().svg())}</div>'
    text = f"<tape: {', '.join(vertex.label for vertex in vertices)}>"
    display({"text/html": html, "text/plain": text}, raw=True)


def _labels(names: Mapping[str, object]) -> dict[tape.Node | int, str]:
    """The name of each array's node, or of its id if it has none. `names` beat the notebook's."""
    shell = get_ipython()
    own = [(k, v) for k, v in shell.user_ns.items() if not k.startswith("_")] if shell else []
    pairs = [*own, *names.items()]
    return {x.node or id(x): name for name, x in pairs if isinstance(x, tape.Tensor)}


def read_tape(result: object, names: Mapping[str, object]) -> list[Vertex]:
    """Everything that `result` was computed from, oldest first."""
    if not isinstance(result, tape.Tensor):
        raise MXNetError(
            f"Wanted an ndkit array that was recorded, but got {type(result).__name__}. Compute it "
            "from arrays with attach_grad(), inside `with autograd.record():`."
        )
    nodes = tape.nodes_behind([result])
    if len(nodes) > MAX_NODES:
        raise MXNetError(
            f"This tape has {len(nodes):,} variables and ops, and a diagram holds {MAX_NODES}. "
            "Use fewer, or cut the tape halfway: h = h.detach(), then h.attach_grad()."
        )
    named = _labels(names)
    unnamed = [node for node in reversed(nodes) if not node.edges and node not in named]
    named |= {node: f"variable {number}" for number, node in enumerate(unnamed, 1)}
    vertices: dict[tape.Node | int, Vertex] = {}
    for node in reversed(nodes):
        inputs = []
        for edge in node.edges:
            key = edge.source or id(edge.tensor)
            if key not in vertices:
                vertices[key] = Vertex(named.get(key, "constant"), _copy(edge.tensor), None)
            inputs.append(vertices[key])
        if inputs:
            tape.check_unchanged(node)  # or the values drawn would not be those that were used
        label = named.get(node, node.name)
        if inputs and node in named:
            label += f" = {node.name}"
        vertices[node] = Vertex(label, _copy(node.output), node, inputs)
    return list(vertices.values())


def _copy(tensor: tape.Tensor) -> Array:
    is_number = isinstance(tensor.array, np.generic)  # the 2 of x * 2 is on no device
    return np.array(tensor.array) if is_number else move(tensor.array, tensor.context, CPU)


def brief(value: Array, otherwise: str = "") -> str:
    """A number, a few numbers, or only the shape."""
    if value.size == 1:
        return numeral(value.flat[0])
    listed = f"[{', '.join(numeral(x, 3) for x in value.flat[:5])}]"
    if value.ndim == 1 and (value.size <= 3 or len(listed) <= 14):
        return listed
    return otherwise or f"shape {value.shape}"


class Diagram:
    """Where each vertex goes. It stands as far right as it can, level with the ops that use it.

    A wire that passes a column is given a lane there, so that it never runs behind a box.
    """

    def __init__(self, vertices: list[Vertex]) -> None:
        self.vertices = vertices
        self.depth = {vertices[-1]: 0}  # in columns, from the right
        for vertex in reversed(vertices):
            for source in vertex.inputs:
                self.depth[source] = max(self.depth.get(source, 0), self.depth[vertex] + 1)
        self.slots: dict[tuple[Vertex, int], Box] = {}
        wanted = {vertices[-1]: [0.0]}
        for depth in range(max(self.depth.values()) + 1):
            self._stack({vertex: float(np.mean(ys)) for vertex, ys in wanted.items()}, depth)
            wanted = self._wanted_behind(wanted, depth)

    def box(self, vertex: Vertex) -> Box:
        return self.slots[vertex, self.depth[vertex]]

    def scene(
        self,
        pending: Collection[Vertex] = (),
        gradients: Mapping[Vertex, Array] | None = None,
        active: Vertex | None = None,
        wire: int | None = None,
    ) -> Scene:
        """`pending` hides values. `active` is outlined, with the input numbered `wire` or all."""
        scene = Scene(0, 0, "The autograd tape")
        left, top, _, _ = np.min(list(self.slots.values()), axis=0) - 4
        bottom = max(slot.bottom for slot in self.slots.values()) + 4
        scene.view = Box(left, top, _WIDTH + 4 - left, bottom - top)
        for vertex in self.vertices:
            for number in range(len(vertex.inputs)):
                points = self._wire(vertex, number)
                if vertex is not active or wire not in (None, number):
                    scene.arrow(points, "soft", 1.3)
                else:
                    scene.arrow(points if wire is None else points[::-1], "mark", 3.5)
        for vertex in self.vertices:
            gradient = (gradients or {}).get(vertex)
            self._draw_box(scene, vertex, vertex in pending, gradient, vertex is active)
        return scene

    def _stack(self, wanted: dict[Vertex, float], depth: int) -> None:
        """Fill one column: each at the height it wants, pushed apart until none overlap."""
        boxes, floor = {}, -np.inf
        for vertex in sorted(wanted, key=wanted.__getitem__):
            height = _HEIGHT if vertex.node else _CONSTANT_HEIGHT
            height = height if self.depth[vertex] == depth else _LANE_HEIGHT
            top = max(wanted[vertex] - height / 2, floor)
            boxes[vertex], floor = Box(-depth * _PITCH, top, _WIDTH, height), top + height + _GAP
        drift = float(np.mean([box.centre[1] - wanted[vertex] for vertex, box in boxes.items()]))
        for vertex, box in boxes.items():
            self.slots[vertex, depth] = box._replace(top=box.top - drift)

    def _wanted_behind(self, column: Collection[Vertex], depth: int) -> dict[Vertex, list[float]]:
        """For the next column to the left, the heights at which each of its wires arrives."""
        wanted: dict[Vertex, list[float]] = {}
        for vertex in column:
            if self.depth[vertex] > depth:
                wanted.setdefault(vertex, []).append(self.slots[vertex, depth].centre[1])
            else:
                for number, source in enumerate(vertex.inputs):
                    wanted.setdefault(source, []).append(self._port(vertex, number))
        return wanted

    def _port(self, vertex: Vertex, number: int) -> float:
        box = self.box(vertex)
        return box.top + box.height * (number + 1) / (len(vertex.inputs) + 1)

    def _wire(self, vertex: Vertex, number: int) -> list[tuple[float, float]]:
        source = vertex.inputs[number]
        points: list[tuple[float, float]] = []
        for depth in range(self.depth[source], self.depth[vertex], -1):
            slot = self.slots[source, depth]
            is_last = depth == self.depth[vertex] + 1
            start = slot.centre[1]
            end = self._port(vertex, number) if is_last else self.slots[source, depth - 1].centre[1]
            for t in np.linspace(0, 1, 13):
                bend = (1 - np.cos(np.pi * np.clip(1.5 * t - 0.25, 0, 1))) / 2
                points.append((slot.right + t * (_PITCH - _WIDTH), start + bend * (end - start)))
        return points

    def _draw_box(
        self, scene: Scene, vertex: Vertex, pending: bool, gradient: Array | None, active: bool
    ) -> None:
        box, room = self.box(vertex), _WIDTH - 8
        x = box.centre[0]
        stroke = "soft" if vertex.inputs else "accent" if vertex.node else "line"
        scene.add(
            Rect(box, "page", "mark" if active else stroke, 3.5 if active else 1.5, radius=8),
            Text(x, box.top + 13, vertex.label, 14, bold=bool(vertex.node), room=room - 6),
            Text(x, box.top + 31, "?" if pending else brief(vertex.value), room=room),
        )
        if gradient is not None:
            words = f"grad {brief(gradient, otherwise='[…]')}"
            scene.add(Text(x, box.top + 49, words, colour="accent", bold=True, room=room))
