"""The array inspector: type an expression, and see which elements it uses and shares."""

import ast
import math
import os
import re
from contextlib import suppress
from html import escape
from typing import Any

import ipywidgets
import numpy as np

from ndkit import nd
from ndkit.arguments import DTYPES, Array
from ndkit.errors import MXNetError, ShapeError
from ndkit.explore.array_inspector.labelled_grids import draw_array
from ndkit.explore.array_inspector.presets import PRESETS, TABLE
from ndkit.explore.array_inspector.sources import sources
from ndkit.explore.parts import Explorer, Panel, column, load_picture, row
from ndkit.explore.parts.expression import evaluate, import_lines, operands, parse
from ndkit.explore.parts.text_box import TextBox
from ndkit.notation.grids import shared_limits
from ndkit.viz.pixels import as_numbers
from ndkit.viz.scene import Box, Scene, Text

MAX_X, MAX_Y, WRITTEN = 144, 432, 99
_WIDTH, _HEIGHT, _STRIP = 900, 340, 36
_X = re.compile(r"\bx\b")
_VERDICTS = {
    "alias": "<b>y is x</b>: one array with two names. A write to either shows in both.",
    "view": "<b>y is a view</b>: it shares memory with x. A write to either shows in both.",
    "copy": "<b>y is a copy</b>: it has memory of its own. A write to it does not reach x.",
}


class ArrayInspector(Explorer):
    """See what an index, a reshape or a broadcast does, and whether it gives a view or a copy.

    `data` is an array of any layout and dtype, or a picture's path. It is copied, so it is never
    changed. x holds up to 144 elements, so it starts as a corner of anything larger. `y` is an
    expression in x. Afterwards, `x` and `y` are the arrays shown, and `relation` is "view", "copy"
    or "alias".

    >>> inspector = ArrayInspector([[1, 2], [3, 4]], "x[:, 0]")
    >>> inspector.y.asnumpy().tolist(), inspector.relation
    ([1.0, 3.0], 'copy')
    """

    title = "Array inspector"
    hint = (
        "Type an expression and press Enter. The elements that y uses are outlined. Click an "
        "element of y, or move with the arrow keys, to see where that one came from."
    )
    presets = PRESETS
    takes = ("picture",)

    def __init__(self, data: object = None, y: str | None = None) -> None:
        self._names: dict[str, nd.NDArray] = {}
        self._loading: list[str] = []
        self._x = TextBox("x =", TABLE if data is None else self._take(data))
        self._y = TextBox("y =", y or ("x[1:, :2]" if data is None else "x[0]"))
        self._write = ipywidgets.Checkbox(description=f"then y[:] = {WRITTEN}", indent=False)
        self._picture, self._verdict = Panel(pick=True, fill=True), Panel().add_class("nd-card")
        self._x.observe(self._build_on_x, "value")
        for box in (self._x, self._y):
            box.observe(lambda _: self._picture.set_trait("value", None), "value")
        body = column(row(self._x, self._y, self._write, grow=0), self._picture, self._verdict)
        controls = {"x": self._x, "y": self._y, "write": self._write, "pick": self._picture}
        super().__init__(body, controls)

    @property
    def data(self) -> nd.NDArray | None:
        """The copy of your own array."""
        return self._names.get("data")

    def draw(self) -> None:
        self._scene = Scene(_WIDTH, _HEIGHT, f"y = {self._y.value}")
        self.y: nd.NDArray | None = None
        self.relation = self._verdict.html = ""
        try:
            self.x = _array(self._x.value, self._names, MAX_X).copy()
            self._draw_expression()
        finally:  # what was drawn before a mistake stays, and nothing stale does
            self._picture.html = self._scene.svg()

    def code(self) -> str:
        x, y = parse(self._x.value), parse(self._y.value)
        loading = self._loading if "data" in self._x.value else []
        if loading:
            x = ast.Call(ast.Attribute(x, "copy"), [], [])  # the write must not reach your array
        lines = ["from ndkit import explore, image, nd", *import_lines(x, y, defined={}), ""]
        lines += loading
        lines += [f"x = {ast.unparse(x)}", f"y = {ast.unparse(y)}"]
        if self._write.value:
            lines.append(f"y[:] = {WRITTEN}")
        return self.as_function("\n".join([*lines, "print(x, y)"]), "x, y")

    def still(self) -> str:
        scene = Scene(_WIDTH, _HEIGHT + 40, self._scene.description)
        caption = f"y = {self._y.value}" + (f" ({self.relation})" if self.relation else "")
        scene.add(*self._scene.shapes, Text(_WIDTH / 2, _HEIGHT + 22, caption, 18, room=_WIDTH))
        return scene.svg()

    def _take(self, data: object) -> str:
        """Keep a copy of the user's array, and return an expression for a part that fits."""
        is_path = isinstance(data, str | os.PathLike)
        values = np.atleast_1d(load_picture(data) if is_path else as_numbers(data))
        keeps_dtype = not isinstance(data, list | tuple) and values.dtype.name in DTYPES
        self._names["data"] = nd.array(values, dtype=values.dtype if keeps_dtype else "float32")
        source = "explore.ArrayInspector.latest().data"
        if is_path:
            source = f"image.imread({str(data)!r})"
        elif values.size <= MAX_X and np.isfinite(values).all():
            source = f'nd.array({values.tolist()}, dtype="{self._names["data"].array.dtype}")'
        self._loading = [f"data = {source}"]
        if values.size <= MAX_X:
            return "data"
        lengths = [min(length, 12) for length in values.shape]
        while math.prod(lengths) > MAX_X / 2:
            lengths[int(np.argmax(lengths))] -= 1
        return f"data[{', '.join(f':{length}' for length in lengths)}]"

    def _build_on_x(self, change: Any) -> None:
        """An error may advise x = x.astype('float32'). That x is what the box held before."""
        with suppress(MXNetError):
            # As the owner of an attribute, it gets brackets only if it needs them.
            old = ast.unparse(ast.Attribute(parse(change.old), "_")).removesuffix("._")
            if not _X.search(old):
                self._x.value = _X.sub(lambda _: old, change.new)

    def _draw_expression(self) -> None:
        sides = self._broadcast_sides()
        try:
            y = self.y = _array(self._y.value, {"x": self.x}, MAX_Y)
        except Exception as error:
            self._draw_alone(sides or [("x", self.x.asnumpy())])
            if not (sides and isinstance(error, ShapeError)):
                raise
            self._verdict.html = f"<b>ShapeError</b>: {escape(str(error))}"
            return
        shared = np.shares_memory(self.x.array, y.array)
        self.relation = "alias" if y is self.x else "view" if shared else "copy"
        self._verdict.html = _VERDICTS[self.relation]
        picked = (np.arange(y.size) == self._picture.value).reshape(y.shape)
        used = sources(self._y.value, self.x, picked if picked.any() else ~picked)
        before = self.x.asnumpy(), y.asnumpy()
        if self._write.value:
            y[:] = WRITTEN
        if sides:
            self._draw_broadcast(sides, y.asnumpy(), picked)
        else:
            self._draw_pair(y.asnumpy(), used, picked, before)

    def _broadcast_sides(self) -> list[tuple[str, Array]]:
        """The two operands with their source, if they are small arrays that differ in shape."""
        sides: list[tuple[str, Array]] = []
        with suppress(Exception):  # a mistake is reported when the whole expression is worked out
            for node in operands(parse(self._y.value)) or ():
                source = ast.unparse(node)
                name = source if len(source) <= 16 else "right" if sides else "left"
                sides.append((name, _array(source, {"x": self.x}, MAX_Y).asnumpy()))
        return sides if len({values.shape for _, values in sides}) == 2 else []

    def _draw_alone(self, arrays: list[tuple[str, Array]]) -> None:
        for number, (name, values) in enumerate(arrays):
            room = Box(10 + 450 * number, 0, 430, 250)
            draw_array(self._scene, values, room, _title(name, values), shared_limits(values))
        if len(arrays) == 2:
            self._line_up([values.shape for _, values in arrays])

    def _draw_pair(self, y: Array, used: Array, picked: Array, before: tuple[Array, Array]) -> None:
        scene, x, limits = self._scene, self.x.asnumpy(), shared_limits(*before)
        strip = 32 + 42 * min(math.ceil(x.size / _STRIP), 2.5)
        left, right = (Box(at, 0, 410, _HEIGHT - strip - 10) for at in (10, 480))
        draw_array(scene, x, left, _title("x", x), limits, highlight=used)
        draw_array(scene, y, right, _title("y", y), limits, highlight=picked, pick=True)
        scene.arrow([(432, 120), (468, 120)], "soft", 2)
        memory = Box(0, _HEIGHT - strip, _WIDTH, strip - 3)
        title = "x as it lies in memory"
        draw_array(scene, x.ravel(), memory, title, limits, highlight=used.ravel(), wrap=_STRIP)

    def _draw_broadcast(self, sides: list[tuple[str, Array]], y: Array, picked: Array) -> None:
        scene, limits = self._scene, shared_limits(y, *(values for _, values in sides))
        rooms = [Box(5 + 300 * number, 0, 290, 250) for number in range(3)]
        for room, (name, values) in zip(rooms, sides, strict=False):
            stored = np.zeros(y.shape, bool)
            stored[(0,) * (y.ndim - values.ndim) + tuple(map(slice, values.shape))] = True
            stretched, title = np.broadcast_to(values, y.shape), _title(name, values)
            draw_array(scene, stretched, room, title, limits, highlight=picked, faded=~stored)
        draw_array(scene, y, rooms[2], _title("y", y), limits, highlight=picked, pick=True)
        self._line_up([*(values.shape for _, values in sides), y.shape])

    def _line_up(self, shapes: list[tuple[int, ...]]) -> None:
        """The shapes one under another, flush right, as broadcasting compares them."""
        right = 470 + 22 * max(map(len, shapes))
        names = ["shape on the left", "shape on the right", "shape of y"]
        for line, (name, shape) in enumerate(zip(names, shapes, strict=False)):
            y = 274 + 25 * line
            self._scene.add(Text(right - 44 * max(map(len, shapes)), y, name, 16, "soft", "end"))
            for back, length in enumerate(reversed(shape)):
                lengths = {other[-1 - back] for other in shapes if back < len(other)}
                colour = "bad" if len(lengths - {1}) > 1 else "text"
                self._scene.add(Text(right - 44 * back, y, str(length), 18, colour, bold=True))


def _title(name: str, values: Array) -> str:
    dtype = "" if values.dtype == np.float32 else f", {values.dtype}"
    return f"{name}: shape {values.shape}{dtype}"


def _array(text: str, names: dict[str, nd.NDArray], limit: int) -> nd.NDArray:
    value = evaluate(parse(text), names)
    if not isinstance(value, nd.NDArray):
        kind = type(value).__name__
        raise MXNetError(f"{text} gives a {kind}, not an array. Try x[0] or nd.array([1, 2, 3]).")
    if value.size > limit:
        raise MXNetError(
            f"{text} has {value.size:,} elements, and there is room for {limit}. Take a slice."
        )
    return value
