"""The backprop stepper's controls, and recording what is typed into them."""

import ast
from typing import Any

import numpy as np

from ndkit import autograd, nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.backprop_stepper import narration
from ndkit.explore.backprop_stepper.leash import on_a_leash
from ndkit.explore.backprop_stepper.presets import PRESETS
from ndkit.explore.backprop_stepper.steps import Step, replay
from ndkit.explore.parts import Explorer, Panel, Stepper, column, row
from ndkit.explore.parts.expression import evaluate, import_lines, is_known, parse
from ndkit.explore.parts.text_box import TextBox
from ndkit.viz.pixels import as_numbers
from ndkit.viz.scene import Box, Scene
from ndkit.viz.tape_diagram import Diagram, Vertex, read_tape

RECORDED = "your_result"
_SMALLEST_VIEW, _LARGEST_VIEW, _OVERVIEW = (760, 180), (1120, 300), (2000, 520)  # width, height


class BackpropStepper(Explorer):
    """Step through the real tape of an expression: values forward, then gradients backward.

    `expression` is text or a function, whose inputs are the keywords: numbers, lists or arrays. It
    may also be an array that you recorded, before its backward(); keywords then only give names.
    Your tape and every `.grad` are left alone. The tape may hold 100 variables and ops, and five
    million numbers, and a function that loops on and on is stopped. In text, `e` and `pi` are the
    constants unless you give them values.

    Afterwards, `result` is the value and `gradients` has those found so far. `steps` lists every
    step, with the numbers that it hands back.

    >>> stepper = BackpropStepper("a * b + a", a=2, b=5)
    >>> stepper.set(step=99)
    >>> stepper.result.item(), stepper.gradients["a"].item()
    (12.0, 6.0)
    """

    title = "Backprop stepper"
    hint = (
        "Step with the arrow keys: first values go forward, then gradients come back. Type any "
        "expression, with numbers or lists for its inputs, and press Enter."
    )
    presets = PRESETS
    css = narration.CSS

    def __init__(self, expression: Any = None, /, **inputs: Any) -> None:
        self.given: dict[str, Any] = {}  # the user's arrays and function, which cannot be typed
        self._own_tape: tuple[list[Vertex], list[Step]] | None = None
        self._recorded: tuple[str, str] | None = None
        text, values = self._take(expression, inputs)
        self._expression, self._values = TextBox("y =", text), TextBox("at", values)
        self._expression.observe(lambda _: self.set(step=0), "value")
        self._stepper = Stepper(interval=1500)
        self._picture = Panel(fill=True)
        self._told = Panel().add_class("nd-card").add_class("nd-told")
        boxes = row(self._expression, self._values, grow=0)
        controls = {"expression": self._expression, "values": self._values, "step": self._stepper}
        super().__init__(column(boxes, self._picture, self._told, self._stepper), controls)

    @property
    def result(self) -> Array:
        """The expression's value, as a NumPy array."""
        return self._diagram.vertices[-1].value

    @property
    def gradients(self) -> dict[str, Array]:
        """What has reached each variable at this step, as NumPy arrays by name."""
        found = self.steps[self._stepper.value].gradients
        return {vertex.label: g for vertex, g in found.items() if not vertex.inputs}

    def draw(self) -> None:
        if self._recorded != (self._expression.value, self._values.value):
            self._picture.html = self._told.html = ""
            self._recorded = None
            try:
                vertices, self.steps = self._record()
            except Exception:
                self._stepper.up_to(0)
                raise
            self._diagram = Diagram(vertices)
            self._recorded = self._expression.value, self._values.value
        step = self.steps[self._stepper.up_to(len(self.steps) - 1)]
        scene = self._scene(step)
        focus = step.vertex or self.steps[1].vertex or self._diagram.vertices[0]
        largest = _LARGEST_VIEW if step.vertex else _OVERVIEW
        scene.view = _window(scene.view, self._diagram.box(focus), largest)
        self._picture.html = scene.svg()
        self._told.html = narration.tell(step, self._diagram.vertices)

    def code(self) -> str:
        lines = ["from ndkit import autograd, explore, nd, viz"]
        given = "given = explore.BackpropStepper.latest().given  # what you opened it with"
        if self._shows_own_tape():
            lines += ["", given, f"y = given[{RECORDED!r}]", "viz.graph(y)"]
            return self.as_function("\n".join([*lines, "y.backward(retain_graph=True)"]), "y")
        tree, sources = parse(self._expression.value), self._sources()
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        functions = [name for name in names - sources.keys() if name in self.given]
        result = "result" if "y" in names else "y"
        typed = _assignments(self._values.value)
        lines += [*import_lines(tree, *typed.values(), defined=sources | self.given), ""]
        lines += [given] if functions or sources.keys() - typed.keys() else []
        lines += [f"{name} = given[{name!r}]" for name in functions]
        for name, source in sources.items():
            lines += [f"{name} = {source}", f"{name}.attach_grad()"]
        mode = "train_mode=False" if functions else ""
        lines += [f"with autograd.record({mode}):", f"    {result} = {ast.unparse(tree)}"]
        labels = "".join(f", {name}={name}" for name in [*sources, result])
        lines += [f"viz.graph({result}{labels})", f"{result}.backward()"]
        lines += [f"print({', '.join(f'{name}.grad' for name in sources)})"]
        return self.as_function("\n".join(lines), ", ".join([result, *sources]))

    def still(self) -> str:
        return self._scene(self.steps[-1]).svg()

    def _take(self, expression: Any, inputs: dict[str, Any]) -> tuple[str, str]:
        """What the two boxes start with."""
        if expression is None:
            expression, inputs = "(w * x + b) ** 2", {"w": 2, "x": 3, "b": -2} | inputs
        if not (isinstance(expression, str) or callable(expression)):
            vertices = read_tape(expression, inputs)
            self._own_tape, self.given[RECORDED] = (vertices, replay(vertices)), expression
            return RECORDED, ""
        typed = {}
        for name, value in inputs.items():
            numbers = as_numbers(value)
            if isinstance(value, int | float | list | tuple) and numbers.size <= 12:
                typed[name] = numbers.tolist()
            else:
                is_ready = isinstance(value, nd.NDArray) and numbers.dtype.kind == "f"
                ctx = value.context if isinstance(value, nd.NDArray) else None
                self.given[name] = nd.array(value, ctx, None if is_ready else "float32")
        if callable(expression):
            name = getattr(expression, "__name__", "")
            name = name if name.isidentifier() else "function"
            self.given[name] = expression
            expression = f"{name}({', '.join(f'{key}={key}' for key in inputs)})"
        return expression, ", ".join(f"{name}={value}" for name, value in typed.items())

    def _shows_own_tape(self) -> bool:
        return self._own_tape is not None and self._expression.value.strip() == RECORDED

    def _sources(self) -> dict[str, str]:
        """Python for each variable of the expression. One with no value is given a 1."""
        typed, sources = _assignments(self._values.value), {}
        for name in _variables(parse(self._expression.value), {*typed, *self.given}):
            if name in typed:
                sources[name] = _as_array_source(typed[name])
            elif name not in self.given:
                self._values.value = f"{self._values.value.strip(' ,')}, {name}=1".lstrip(", ")
                sources[name] = "nd.array([1])"
            elif not callable(self.given[name]):
                sources[name] = f"given[{name!r}].detach()"
        return sources

    def _record(self) -> tuple[list[Vertex], list[Step]]:
        if self._own_tape and self._shows_own_tape():
            return self._own_tape
        variables, sources = {}, self._sources()
        typed = _assignments(self._values.value)
        for name, source in sources.items():
            value = evaluate(parse(source), {}) if name in typed else self.given[name]
            variables[name] = value.detach()
            variables[name].attach_grad()
        # Not in training mode, so that a network's own statistics stay put.
        with autograd.record(train_mode=False):
            tree, names = parse(self._expression.value), self.given | variables
            result = on_a_leash(lambda: evaluate(tree, names))
        if not (isinstance(result, nd.NDArray) and result.on_tape):
            raise MXNetError("This does not depend on any variable. Try something like 3 * x ** 2.")
        vertices = read_tape(result, variables)
        return vertices, replay(vertices)

    def _scene(self, step: Step) -> Scene:
        wire = -1 if step.kind == "seed" else step.wire
        return self._diagram.scene(step.pending, step.gradients, step.vertex, wire)


def _assignments(text: str) -> dict[str, ast.expr]:
    """The names and expressions in text such as "a=1, b=[2, 3]"."""
    try:
        call = parse(f"values({text})")
    except MXNetError:
        call = None
    if not isinstance(call, ast.Call) or call.args:
        raise MXNetError(f"Cannot read the values {text!r}. Write them as in a=2, b=[1, 2, 3].")
    return {str(keyword.arg): keyword.value for keyword in call.keywords}


def _as_array_source(node: ast.expr) -> str:
    value, source = evaluate(node, {}), ast.unparse(node)
    if isinstance(value, nd.NDArray):
        return source if value.array.dtype.kind == "f" else f"({source}).astype('float32')"
    return f"nd.array({source})" if isinstance(value, list | tuple) else f"nd.array([{source}])"


def _variables(tree: ast.expr, known: set[str]) -> list[str]:
    """The names in an expression from left to right, without those of functions."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]
    names = dict.fromkeys(node.id for node in sorted(nodes, key=lambda node: node.col_offset))
    return [name for name in names if name in known or not is_known(name)]


def _window(whole: Box, focus: Box, largest: tuple[int, int]) -> Box:
    """All of a small diagram, or as much of a large one as stays legible, around `focus`."""
    size = np.clip(whole[2:], _SMALLEST_VIEW, largest)
    slack = np.maximum(np.array(whole[2:]) - size, 0) / 2
    centre = np.clip(focus.centre, whole.centre - slack, whole.centre + slack)
    return Box(*(centre - size / 2), *size)
