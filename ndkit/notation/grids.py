"""A grid of numbers: which cells are shown, their text and their shading.

It is drawn as HTML by `ndarray.display` and `viz.numbers`, and as SVG or pixels by `viz.scene`.
"""

import math
from typing import NamedTuple

import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.numerals import ABOUT, numeral

Limits = tuple[float, float]

NEGATIVE, POSITIVE, NOT_A_NUMBER = (33, 102, 190), (205, 55, 30), (255, 0, 255)
_LARGEST_TYPE, _TYPE_ROOM = 0.62, 1.3  # shares of a cell: at most, and divided among its characters


class Cell(NamedTuple):
    """Colours are hexadecimal. With no `fill` or no `ink`, the page's own shows."""

    text: str = ""
    fill: str = ""
    ink: str = ""
    is_marked: bool = False
    is_faded: bool = False
    size: float = 0  # of the type, as a share of the side of a square cell

    @property
    def digits(self) -> str:
        """The text without its ≈. A square cell has no width to spare, and puts that above."""
        return self.text.removeprefix(ABOUT)


def lay_out(
    table: Array,
    limits: Limits | None = None,
    *,
    highlight: object = False,
    faded: object = False,
    blank: object = False,
    digits: int = 3,
    places: int | None = None,
    most: float = math.inf,
) -> list[list[Cell]]:
    """The rows of cells for a 2-D array. A side longer than `most` has its middle left out.

    `highlight`, `faded` and `blank` are boolean masks that broadcast to the table's shape: they
    mark cells, dim them, and leave them empty. `digits` and `places` are those of `numeral`.
    `limits` that lie either side of zero by the same amount give blue to red, and others grey.
    """
    limits = checked_limits(limits or shared_limits(table))
    marked, dim, empty = (np.full(table.shape, mask, bool) for mask in (highlight, faded, blank))

    def cell(i: int | None, j: int | None) -> Cell:
        if i is None or j is None:
            return Cell("…")
        text = "" if empty[i, j] else numeral(table[i, j], digits, places)
        fill, ink = _shade(float(table[i, j]), limits) if text else ("", "")
        return Cell(text, fill, ink, bool(marked[i, j]), bool(dim[i, j]))

    rows, columns = (_shown(length, most) for length in table.shape)
    grid = [[cell(i, j) for j in columns] for i in rows]
    # All are set in one size, but a few long numbers shrink alone and leave the rest legible.
    widths = sorted(_width(one) for row in grid for one in row if one.text) or [0]
    usual = max(widths[len(widths) * 3 // 4], _TYPE_ROOM / _LARGEST_TYPE)
    return [[c._replace(size=_TYPE_ROOM / max(usual, _width(c))) for c in row] for row in grid]


def shared_limits(*arrays: Array, headroom: float = 1.5) -> Limits:
    """One colour scale for several arrays, so that equal numbers look alike. uint8 is grey.

    `headroom` stops short of full colour, so that digits stay legible.
    """
    if all(array.dtype == np.uint8 for array in arrays):
        return 0, 255
    end = headroom * reach(*arrays)
    return -end, end


def reach(*arrays: Array) -> float:
    """How far from zero the finite values go, or 1 if they go nowhere."""
    sizes = (np.abs(array, dtype=float) for array in arrays)
    return max((float(x.max(initial=0, where=np.isfinite(x))) for x in sizes), default=0) or 1


def checked_limits(limits: Limits) -> Limits:
    if not limits[0] < limits[1]:
        raise MXNetError(f"limits are (low, high) with low below high, but got {limits}.")
    return limits


def _shown(length: int, most: float) -> list[int | None]:
    """The positions to show along an axis; None stands for those left out."""
    if length <= most:
        return [*range(length)]
    kept = int(most // 3)
    return [*range(kept), None, *range(length - kept, length)]


def _width(cell: Cell) -> float:
    """In characters, of which a point is half."""
    return len(cell.digits) - cell.digits.count(".") / 2


def _shade(value: float, limits: Limits) -> tuple[str, str]:
    """A fill, and ink that can be read on it. Blue and red are see-through, for either theme."""
    low, high = limits
    if math.isnan(value):
        return f"#{bytes(NOT_A_NUMBER).hex()}", "#000000"
    if low == -high:
        opacity = round(255 * min(1, abs(value) / high))
        colour = NEGATIVE if value < 0 else POSITIVE
        return f"#{bytes([*colour, opacity]).hex()}", "#ffffff" if opacity > 200 else ""
    grey = round(255 * min(1, max(0, (value - low) / (high - low))))
    return f"#{bytes([grey] * 3).hex()}", "#000000" if grey > 125 else "#ffffff"
