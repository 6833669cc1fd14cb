"""The grid in which a kernel's weights are typed."""

from pathlib import Path

import numpy as np
import traitlets
from anywidget import AnyWidget

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.grids import lay_out
from ndkit.notation.numerals import ABOUT
from ndkit.viz.pixels import as_numbers

MAX_SIZE, MAX_WEIGHT = 7, 1000


class KernelEditor(AnyWidget):
    """`value` is a list of rows. A cell holds a number, or the text that was just typed in it."""

    _esm = Path(__file__).with_name("editor.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("editor.css").read_text(encoding="utf-8")

    value = traitlets.Any().tag(sync=True)
    cells = traitlets.List(traitlets.Dict()).tag(sync=True)  # how each weight looks, row by row

    def show(self, kernel: Array) -> None:
        rows = lay_out(kernel, digits=4, places=3)
        with self.hold_sync():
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
        raise MXNetError(f"Each weight must be a number from -{MAX_WEIGHT} to {MAX_WEIGHT}.")
    return resized(array, max(3, max(array.shape) | 1))


def resized(kernel: Array, size: int) -> Array:
    """Crop the kernel, or surround it with zeros, keeping its centre."""
    top, left = (side // 2 + MAX_SIZE - size // 2 for side in kernel.shape)
    return np.pad(kernel, MAX_SIZE)[top : top + size, left : left + size]


def _number(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    top, _, bottom = cell.replace("−", "-").replace(ABOUT, "").partition("/")
    try:
        return float(top.strip() or 0) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        raise MXNetError(f"{cell!r} is not a number. Type one such as -2, 0.5 or 1/9.") from None
