"""A diagram as a list of rectangles, lines and words, which becomes SVG in the theme's colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.viz.numbers import cell_colours, short
from ndkit.viz.pixels import Limits

# A colour is "#rrggbb" or one of these names: Jupyter's variable, and what to use outside Jupyter.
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
        *,
        highlight: object = False,
        faded: object = False,
        blank: object = False,
        picks: Array | None = None,
    ) -> None:
        """Fill `box` with a 2-D array. The masks outline cells, uncolour them and empty them."""
        cell = box.width / table.shape[1]
        colours = cell_colours(table, limits).tolist()
        marked, pale, empty = (
            np.broadcast_to(np.asarray(mask, bool), table.shape)
            for mask in (highlight, faded, blank)
        )
        outlines = []
        for i, j in np.ndindex(table.shape):
            square = Box(box.left + j * cell, box.top + i * cell, cell, cell)
            fill, ink = ("page", "soft") if pale[i, j] or empty[i, j] else _inked(*colours[i][j])
            self.add(Rect(square, fill, pick=None if picks is None else int(picks[i, j])))
            if not empty[i, j]:
                size = min(0.62 * cell, 8 + 0.22 * cell)
                self.add(Text(*square.centre, short(table[i, j]), size, ink, room=0.8 * cell))
            if marked[i, j]:
                outlines.append(Rect(square, stroke="mark", thickness=min(4, 1 + cell / 12)))
        self.add(*outlines)

    def svg(self) -> str:
        left, top, width, height = self.view
        shapes = [Rect(self.view, "page", "none"), *self.shapes]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" role="img" '
            f'aria-label="{escape(self.description)}" font-family="system-ui,sans-serif">'
            f"{''.join(shape.svg() for shape in shapes)}</svg>"
        )


def fitted(shape: tuple[int, ...], room: Box, largest: float = 48) -> Box:
    """The place for a grid of square cells, in the middle of `room`."""
    rows, columns = shape
    cell = min(room.width / columns, room.height / rows, largest)
    x, y = room.centre
    return Box(x - cell * columns / 2, y - cell * rows / 2, cell * columns, cell * rows)


def shared_limits(*arrays: Array, headroom: float = 1.5) -> Limits | None:
    """One colour scale for several arrays, so that equal numbers look alike. uint8 stays grey."""
    if all(array.dtype == np.uint8 for array in arrays):
        return None
    sizes = np.abs(np.concatenate([array.ravel().astype(float) for array in arrays]))
    reach = headroom * float(sizes.max(initial=0, where=np.isfinite(sizes))) or 1
    return -reach, reach


def _inked(red: int, green: int, blue: int) -> tuple[str, str]:
    is_light = 0.3 * red + 0.6 * green + 0.1 * blue > 125
    return f"#{red:02x}{green:02x}{blue:02x}", "#000000" if is_light else "#ffffff"


def _css(colour: str) -> str:
    return "var(--{},{})".format(*THEME[colour]) if colour in THEME else colour
