"""How an array looks in a notebook: its shape, dtype and device, then shaded grids of numbers."""

from itertools import islice
from math import prod

import numpy as np

from ndkit.arguments import Array
from ndkit.formats.data_uri import data_uri
from ndkit.notation.grids import Limits, lay_out, shared_limits

MAX_SIDE = 12  # rows or columns shown before the middle is left out
MAX_GRIDS = 6
THUMBNAIL_SIDE = 256

_CELL = "padding:.15em .55em;text-align:right;border:1px solid rgba(128,128,128,.25)"


def as_html(values: Array, device: str) -> str:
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


def _is_picture(values: Array) -> bool:
    has_channels = values.ndim == 3 and values.shape[2] in (1, 3)
    return values.dtype == np.uint8 and has_channels and min(values.shape[:2]) > MAX_SIDE


def _thumbnail(values: Array) -> str:
    from PIL import Image  # here, so that arrays alone do not load Pillow

    from ndkit.formats import picture

    step = -(-max(values.shape) // THUMBNAIL_SIDE)
    whole = Image.fromarray(values[:, :, 0] if values.shape[2] == 1 else values)
    png = picture.encode(np.asarray(whole.reduce(step)))
    return f'<img alt="the array as a picture" src="{data_uri(png, "image/png")}">'


def _grids(values: Array) -> str:
    """The last two axes as grids, one for each position along the axes before them."""
    limits = shared_limits(values, headroom=2)
    grids = []
    for index in islice(np.ndindex(values.shape[:-2]), MAX_GRIDS):
        label = f'<div style="opacity:.75">{list(index)}</div>' if index else ""
        grids.append(f"<div>{label}{_grid(values[index], limits)}</div>")
    more = prod(values.shape[:-2]) - MAX_GRIDS
    return "".join(grids) + (f"<div>… and {more:,} more</div>" if more > 0 else "")


def _grid(matrix: Array, limits: Limits) -> str:
    """Cells grow to fit their numbers, whose minus sign is Python's so that they can be copied."""
    rows = lay_out(matrix, limits, digits=5, most=MAX_SIDE)
    cells = "".join(
        f'<span style="{_CELL};background:{cell.fill or "none"};color:{cell.ink or "inherit"}">'
        f"{cell.text.replace('−', '-')}</span>"
        for row in rows
        for cell in row
    )
    layout = f"display:inline-grid;grid-template-columns:repeat({len(rows[0])},auto)"
    return f'<div style="{layout}">{cells}</div>'
