"""A diagram as a list of rectangles, lines and words, which becomes SVG in the theme's colours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.notation.grids import Limits, lay_out
from ndkit.notation.numerals import ABOUT

# A colour is in hex or is one of these names: Jupyter's variable, and what to use outside Jupyter.
THEME = {
    "text": ("jp-content-font-color1", "#212121"),
    "soft": ("jp-content-font-color2", "#666666"),
    "line": ("jp-border-color1", "#bdbdbd"),
    "page": ("jp-layout-color0", "#ffffff"),
    "accent": ("jp-brand-color1", "#1976d2"),
    "bad": ("jp-error-color1", "#d32f2f"),
    "mark": ("nd-mark", "#ffb300"),
}
CHARACTER_WIDTH = 0.62  # of a wide font, as a share of its size


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2


@dataclass
class Rect:
    """`pick` is what a click on it reports, in an explorer."""

    box: Box
    fill: str = "none"
    stroke: str = "line"
    thickness: float = 1
    radius: float = 0
    pick: int | None = None

    def svg(self) -> str:
        left, top, width, height = self.box
        pick = "" if self.pick is None else f' data-pick="{self.pick}"'
        return (
            f'<rect x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'rx="{self.radius}" stroke-width="{self.thickness:.1f}"{pick} '
            f'style="fill:{_css(self.fill)};stroke:{_css(self.stroke)}"/>'
        )


@dataclass
class Line:
    points: Sequence[tuple[float, float]]
    colour: str = "soft"
    thickness: float = 1.5

    def svg(self) -> str:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in self.points)
        return (
            f'<polyline points="{points}" stroke-width="{self.thickness}" stroke-linejoin="round" '
            f'style="fill:none;stroke:{_css(self.colour)}"/>'
        )


@dataclass
class Text:
    """One line, centred on `y`. It shrinks if it would be wider than `room`."""

    x: float
    y: float
    words: str
    size: float = 15
    colour: str = "text"
    anchor: str = "middle"
    bold: bool = False
    room: float = np.inf

    def __post_init__(self) -> None:
        self.size = min(self.size, self.room / (CHARACTER_WIDTH * max(len(self.words), 1)))

    def svg(self) -> str:
        weight = ' font-weight="600"' if self.bold else ""
        return (
            f'<text x="{self.x:.1f}" y="{self.y + 0.35 * self.size:.1f}" pointer-events="none" '
            f'font-size="{self.size:.1f}" text-anchor="{self.anchor}"{weight} '
            f'style="fill:{_css(self.colour)}">{escape(self.words)}</text>'
        )


class Scene:
    """Shapes in the order that they are painted. `view` is the part that shows."""

    def __init__(self, width: float, height: float, description: str) -> None:
        self.view, self.description = Box(0, 0, width, height), description
        self.shapes: list[Rect | Line | Text] = []

    def add(self, *shapes: Rect | Line | Text) -> None:
        self.shapes.extend(shapes)

    def arrow(self, points: Sequence[tuple[float, float]], colour: str, thickness: float) -> None:
        """A line with a head on its last point, which it reaches from the left or the right."""
        x, y = points[-1]
        back = x - 7 if points[0][0] < x else x + 7
        head = [(back, y - 4.5), (x, y), (back, y + 4.5)]
        self.add(Line(points, colour, thickness), Line(head, colour, thickness))

    def numbers(
        self,
        table: Array,
        box: Box,
        limits: Limits | None = None,
        picks: Array | None = None,
        **options: Any,
    ) -> None:
        """Fill `box` with a 2-D array. `options` are those of `notation.grids.lay_out`."""
        width, height = box.width / table.shape[1], box.height / len(table)
        outlines = []
        for i, row in enumerate(lay_out(table, limits, **options)):
            for j, cell in enumerate(row):
                place = Box(box.left + j * width, box.top + i * height, width, height)
                fill, ink = ("", "soft") if cell.is_faded else (cell.fill, cell.ink or "text")
                self.add(Rect(place, fill or "page", pick=None if picks is None else picks[i, j]))
                (x, y), size = place.centre, min(cell.size * width, 8 + 0.22 * height)
                words = cell.digits if math.isclose(width, height) else cell.text
                if words:
                    self.add(Text(x, y, words, size, ink, room=width))
                if words != cell.text:
                    self.add(Text(x, y - 0.75 * size, ABOUT, size, ink))
                if cell.is_marked:
                    outlines.append(Rect(place, stroke="mark", thickness=min(4, 1 + height / 12)))
        self.add(*outlines)

    def svg(self) -> str:
        left, top, width, height = self.view
        shapes = [Rect(self.view, "page", "none"), *self.shapes]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" role="img" '
            f'aria-label="{escape(self.description)}" font-family="system-ui,sans-serif" '
            'text-rendering="geometricPrecision">'  # or WebKit rounds each letter's width up
            f"{''.join(shape.svg() for shape in shapes)}</svg>"
        )


def fitted(shape: tuple[int, ...], room: Box, largest: float = 48) -> Box:
    """The place for a grid of square cells, in the middle of `room`."""
    rows, columns = shape
    cell = min(room.width / columns, room.height / rows, largest)
    x, y = room.centre
    return Box(x - cell * columns / 2, y - cell * rows / 2, cell * columns, cell * rows)


def _css(colour: str) -> str:
    return "var(--{},{})".format(*THEME[colour]) if colour in THEME else colour
