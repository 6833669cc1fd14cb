"""A small array as an HTML grid of coloured numbers."""

from typing import Any

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.grids import Cell, lay_out
from ndkit.notation.numerals import ABOUT
from ndkit.viz.pixels import as_numbers

MAX_CELLS = 2500
_GRID = (
    "display:inline-grid;vertical-align:middle;grid-auto-rows:var(--cell,2.8em);line-height:1;"
    "font-variant-numeric:tabular-nums;place-items:stretch;text-align:center"
)
_CELL = "align-content:center;white-space:nowrap;outline:1px solid #8886;outline-offset:-.5px"
_ABOVE = f'<div style="height:0;translate:0 -.8em">{ABOUT}</div>'
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)


def as_table(values: object) -> Array:
    """`values` as a 2-D array small enough to print."""
    array = np.atleast_2d(as_numbers(values))
    if array.ndim != 2 or array.size > MAX_CELLS:
        raise MXNetError(
            f"A grid of numbers has at most two axes and {MAX_CELLS} cells, but got shape "
            f"{array.shape}. Take a slice, such as x[:8, :8]."
        )
    return array


def numbers_html(values: object, **options: Any) -> str:
    """A grid whose cells are `var(--cell)` wide.

    `options` are those of `notation.grids.lay_out`, such as `limits` and `highlight`.
    """
    table = as_table(values)
    cells = {
        (i, j): cell
        for i, row in enumerate(lay_out(table, **options))
        for j, cell in enumerate(row)
    }
    spans = []
    for (i, j), cell in cells.items():
        style = f"{_CELL};font-size:calc(var(--cell,2.8em)*{min(cell.size, 0.44):.2f})"
        fill, ink = ("", "var(--nd-soft,#777)") if cell.is_faded else (cell.fill, cell.ink)
        style += f";background:{fill or 'none'};color:{ink or 'inherit'}"
        if cell.is_marked:
            style += f";font-weight:700;box-shadow:{_outline(cells, i, j)}"
        text = cell.text.replace(ABOUT, _ABOVE)
        spans.append(f'<span data-pick="[{i},{j}]" style="{style}">{text}</span>')
    columns = f"grid-template-columns:repeat({max(table.shape[1], 1)},var(--cell,2.8em))"
    return f'<div class="nd-numbers" style="{_GRID};{columns}">{"".join(spans)}</div>'


def _outline(cells: dict[tuple[int, int], Cell], i: int, j: int) -> str:
    """Shadows that draw the sides of a marked cell where the marked region ends."""
    shadows = [
        f"inset {-3 * right}px {-3 * down}px var(--nd-mark,#ffb300)"
        for down, right in _SIDES
        if not cells.get((i + down, j + right), Cell()).is_marked
    ]
    return ",".join(shadows) or "none"
