"""A small array as an HTML grid of coloured numbers."""

from collections.abc import Iterable
from typing import SupportsFloat

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.viz.pixels import Limits, Pixels, as_numbers, to_pixels

MAX_CELLS = 2500
_GRID = (
    "display:inline-grid;vertical-align:middle;grid-auto-rows:var(--cell,2.8em);line-height:1;"
    "font-variant-numeric:tabular-nums;place-items:stretch;text-align:center"
)
_CELL = "align-content:center;white-space:nowrap;outline:1px solid #8886;outline-offset:-.5px"
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)


def short(value: SupportsFloat) -> str:
    """A number in few characters, with a real minus sign.

    >>> [short(value) for value in (3.0, -0.0625, 127.46, 1e-9, -0.0)]
    ['3', '−0.062', '127', '1e−9', '0']
    """
    value = float(value) + 0.0  # adding zero turns -0.0 into 0.0
    if 100 <= abs(value) < 1e5:
        text = f"{value:.0f}"
    elif 0.001 <= abs(value) < 1:
        text = f"{round(value, 2 if abs(value) >= 0.1 else 3):g}"
    elif 1 <= abs(value) < 100 or value == 0:
        text = f"{value:.3g}"
    else:
        text = f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("-", "−")


def as_table(values: object) -> Array:
    """`values` as a 2-D array small enough to print."""
    array = np.atleast_2d(as_numbers(values))
    if array.ndim != 2 or array.size > MAX_CELLS:
        raise MXNetError(
            f"A grid of numbers has at most two axes and {MAX_CELLS} cells, but got shape "
            f"{array.shape}. Take a slice, such as x[:8, :8]."
        )
    return array


def cell_colours(table: Array, limits: Limits | None = None) -> Pixels:
    """uint8 (rows, columns, 3): grey for uint8, else blue below zero and red above."""
    if limits is None and table.dtype != np.uint8:
        reach = float(np.abs(table[np.isfinite(table)].astype(float)).max(initial=0)) or 1
        limits = (-1.5 * reach, 1.5 * reach)  # short of full colour, so that digits stay legible
    return to_pixels(table, limits) if table.size else np.zeros((*table.shape, 3), np.uint8)


def ink(colour: Iterable[int]) -> str:
    """Black or white, whichever can be read on this colour."""
    red, green, blue = colour
    return "#000" if 0.3 * red + 0.6 * green + 0.1 * blue > 125 else "#fff"


def numbers_html(
    values: object,
    *,
    highlight: object = False,
    faded: object = False,
    blank: object = False,
    limits: Limits | None = None,
) -> str:
    """A grid whose cells are `var(--cell)` wide.

    `highlight`, `faded` and `blank` are boolean masks that broadcast to the values' shape: they
    outline a region, dim it, and leave it empty. `limits` are those of `to_pixels`.
    """
    table = as_table(values)
    colours = cell_colours(table, limits).tolist()
    marked, dim, empty = (
        np.broadcast_to(np.asarray(mask, bool), table.shape) for mask in (highlight, faded, blank)
    )
    longest = max((len(short(value)) for value in table[~empty]), default=1)
    font = f"font-size:calc(var(--cell,2.8em)*{min(0.44, 1.3 / longest):.2f})"
    cells = []
    for i, j in np.ndindex(table.shape):
        style, text = f"{_CELL};{font}", ""
        if not empty[i, j]:
            text = short(table[i, j])
            red, green, blue = colours[i][j]
            style += f";background:rgb({red},{green},{blue});color:{ink(colours[i][j])}"
        if marked[i, j]:
            style += f";font-weight:700;box-shadow:{_outline(marked, i, j)}"
        if dim[i, j]:
            style += ";opacity:.5"
        cells.append(f'<span data-pick="[{i},{j}]" style="{style}">{text}</span>')
    columns = f"grid-template-columns:repeat({max(table.shape[1], 1)},var(--cell,2.8em))"
    return f'<div class="nd-numbers" style="{_GRID};{columns}">{"".join(cells)}</div>'


def _outline(marked: Array, i: int, j: int) -> str:
    """Shadows that draw the sides of a marked cell where the marked region ends."""
    rows, columns = marked.shape
    shadows = [
        f"inset {-3 * right}px {-3 * down}px var(--nd-mark,#ffb300)"
        for down, right in _SIDES
        if not (0 <= i + down < rows and 0 <= j + right < columns and marked[i + down, j + right])
    ]
    return ",".join(shadows) or "none"
