"""The grid in which a kernel's weights are typed."""

from typing import Any, NamedTuple

import numpy as np
import traitlets
from anywidget import AnyWidget

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.parts.part import asset, script
from ndkit.notation.grids import lay_out
from ndkit.notation.numerals import ABOUT
from ndkit.viz.pixels import as_numbers

MAX_SIZE, MAX_WEIGHT = 7, 1000


class Edit(NamedTuple):
    """What the editor's script sends. `place` is (down, right) from the kernel's centre.

    `action` is "start" for the first key in a box, then "type" and "finish", each with all the
    box's text; or "add", with a number.
    """

    number: int
    action: str
    place: list[int]
    entry: str | float

    def applied_to(self, kernel: Array) -> Array:
        """A new kernel. It grows if it has shrunk since the edit was made."""
        kernel = resized(kernel, max(len(kernel), 2 * max(map(abs, self.place)) + 1))
        row, column = (offset + len(kernel) // 2 for offset in self.place)
        kept = kernel[row, column] if self.action == "add" else 0
        kernel[row, column] = round(kept + _number(self.entry), 12)
        return as_kernel(kernel)


class KernelEditor(AnyWidget):
    """`value` is a list of rows. Typing comes as messages, each an `Edit`."""

    _esm = script("editor.js", __file__)
    _css = asset("editor.css", __file__)

    value = traitlets.Any()
    cells = traitlets.List(traitlets.Dict()).tag(sync=True)  # how each weight looks, row by row
    answered = traitlets.Int().tag(sync=True)  # the number of the last edit that `cells` takes in

    def show(self, kernel: Array) -> None:
        rows = lay_out(kernel, digits=4, places=3)
        self.cells = [cell._asdict() for row in rows for cell in row]
        self.value = kernel.tolist()

    @traitlets.validate("value")
    def _as_lists(self, proposal: dict[str, object]) -> object:
        value = proposal["value"]
        return as_kernel(value).tolist() if hasattr(value, "shape") else value


def as_kernel(weights: object) -> Array:
    """A square kernel of side 3, 5 or 7, with zeros added around smaller or oblong weights."""
    if isinstance(weights, list) and all(isinstance(row, list) for row in weights):
        weights = [[_number(cell) for cell in row] for row in weights]
    array = as_numbers(weights).astype(float)
    shape = array.shape
    array = np.atleast_2d(array.squeeze() if array.ndim > 2 else array)
    if array.ndim != 2 or not array.size or max(array.shape) > MAX_SIZE:
        raise MXNetError(
            f"The kernel is one grid of up to {MAX_SIZE}x{MAX_SIZE}, but got shape {shape}. "
            "From a layer's weights, pick one with weight[0, 0]."
        )
    if not (np.abs(array) <= MAX_WEIGHT).all():
        raise MXNetError(f"Give each weight a number from -{MAX_WEIGHT} to {MAX_WEIGHT}.")
    return resized(array, max(3, max(array.shape) | 1))


def resized(kernel: Array, size: int) -> Array:
    """Crop the kernel, or surround it with zeros, keeping its centre."""
    top, left = (side // 2 + MAX_SIZE - size // 2 for side in kernel.shape)
    return np.pad(kernel, MAX_SIZE)[top : top + size, left : left + size]


def _number(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    top, slash, bottom = cell.replace("−", "-").replace(ABOUT, "").partition("/")
    try:
        return float(top) / float(bottom) if slash else float(top.strip() or 0)
    except (ValueError, ZeroDivisionError):
        raise MXNetError(f"{cell!r} is not a number. Type one such as -2, 0.5 or 1/9.") from None
