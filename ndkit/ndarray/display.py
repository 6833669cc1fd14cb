"""How an array looks in a notebook: its shape, dtype and device, then shaded grids of numbers."""

from itertools import islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndkit.formats.data_uri import data_uri

MAX_SIDE = 12  # rows or columns shown before the middle is left out
MAX_GRIDS = 6
THUMBNAIL_SIDE = 256

_CELL = "padding:.15em .55em;text-align:right;border:1px solid rgba(128,128,128,.25)"


def as_html(values: NDArray[Any], device: str) -> str:
    """The whole display. Its size does not grow with the array's."""
    heading = f"NDArray · shape {values.shape} · {values.dtype} · {device}"
    if not values.size:
        body = "(empty)"
    elif _is_picture(values):
        body = _thumbnail(values) + f"values from {values.min()} to {values.max()}"
    else:
        body = _grids(np.atleast_2d(values))
    return (
        '<div style="font-family:var(--jp-code-font-family,monospace)">'
        f'<div style="opacity:.75;margin-bottom:.3em">{heading}</div>'
        f'<div style="display:flex;flex-wrap:wrap;gap:.4em 1.2em;align-items:end">{body}</div>'
        "</div>"
    )


def _is_picture(values: NDArray[Any]) -> bool:
    has_channels = values.ndim == 3 and values.shape[2] in (1, 3)
    return values.dtype == np.uint8 and has_channels and min(values.shape[:2]) > MAX_SIDE


def _thumbnail(values: NDArray[Any]) -> str:
    from ndkit.formats import picture  # here, so that arrays alone do not load Pillow

    step = -(-max(values.shape) // THUMBNAIL_SIDE)
    png = picture.encode(np.ascontiguousarray(values[::step, ::step]))
    return f'<img alt="the array as a picture" src="{data_uri(png, "image/png")}">'


def _grids(values: NDArray[Any]) -> str:
    """The last two axes as grids, one for each position along the axes before them."""
    sizes = np.abs(values.astype("float64"))
    largest = float(sizes.max(initial=0, where=np.isfinite(sizes))) or 1
    grids = []
    for index in islice(np.ndindex(values.shape[:-2]), MAX_GRIDS):
        label = f'<div style="opacity:.75">{list(index)}</div>' if index else ""
        grids.append(f"<div>{label}{_grid(values[index], largest)}</div>")
    more = prod(values.shape[:-2]) - MAX_GRIDS
    return "".join(grids) + (f"<div>… and {more:,} more</div>" if more > 0 else "")


def _shown(length: int) -> list[int | None]:
    """The positions to show along an axis; None stands for those left out."""
    if length <= MAX_SIDE:
        return [*range(length)]
    return [*range(4), None, *range(length - 4, length)]


def _grid(matrix: NDArray[Any], largest: float) -> str:
    rows, columns = map(_shown, matrix.shape)
    cells = "".join(
        "<span style='text-align:center'>…</span>"
        if row is None or column is None
        else _cell(matrix[row, column], largest)
        for row in rows
        for column in columns
    )
    layout = f"display:inline-grid;grid-template-columns:repeat({len(columns)},auto)"
    return f'<div style="{layout}">{cells}</div>'


def _cell(number: Any, largest: float) -> str:
    """Red for positive and blue for negative, see-through so that it suits either theme."""
    text = str(number)
    if isinstance(number, np.floating):
        text = f"{number:.0f}" if 1e5 <= abs(float(number)) < 1e9 else f"{number:.5g}"
    strength = 0.45 * abs(float(number)) / largest if np.isfinite(number) else 0
    colour = "40,110,220" if number < 0 else "225,60,45"
    return f'<span style="{_CELL};background:rgba({colour},{strength:.2f})">{text}</span>'
