"""An array of any shape as labelled grids."""

import math

import numpy as np

from ndkit.arguments import Array
from ndkit.notation.grids import Limits
from ndkit.viz.scene import Box, Scene, Text

_TITLE, _LARGEST_CELL = 26, 50
_MARGIN = 0.7  # beside and above each grid, for its indices, in cells


def draw_array(
    scene: Scene,
    values: Array,
    room: Box,
    title: str,
    limits: Limits,
    *,
    highlight: object = False,
    faded: object = False,
    pick: bool = False,
    wrap: int = 12,
) -> None:
    """The last two axes are a grid, and there is one grid for each index of the axes before them.

    A 1-D array runs on to a new line after `wrap` elements, or more if it is very long. A pick
    is a position in memory.
    """
    scene.add(Text(room.centre[0], room.top + 11, title, 16, bold=True, room=room.width))
    if not values.size:
        scene.add(Text(*room.centre, "empty", colour="soft"))
        return
    blocks = _blocks(values.shape, max(wrap, math.ceil(values.size / 6)))
    rows, columns = blocks[0][1].shape
    heading = _MARGIN * (2 if values.ndim > 2 else 1)
    wide, high = columns + _MARGIN, rows + heading

    def cell_for(across: int) -> float:
        down = math.ceil(len(blocks) / across)
        return min(room.width / (across * wide), (room.height - _TITLE) / (down * high))

    across = 1 if values.ndim == 1 else max(range(1, len(blocks) + 1), key=cell_for)
    cell = min(cell_for(across), _LARGEST_CELL)
    left = room.centre[0] - cell * (across * wide - _MARGIN) / 2
    marked, pale = (
        np.broadcast_to(np.asarray(m), values.shape).ravel() for m in (highlight, faded)
    )
    for number, (label, places) in enumerate(blocks):
        down, right = divmod(number, across)
        top = room.top + _TITLE + cell * (down * high + heading)
        box = Box(left + cell * right * wide, top, cell * places.shape[1], cell * rows)
        table, picks = values.ravel()[places], places if pick else None
        scene.numbers(table, box, limits, highlight=marked[places], faded=pale[places], picks=picks)
        _draw_indices(scene, box, places, label, values.ndim)


def _blocks(shape: tuple[int, ...], wrap: int) -> list[tuple[str, Array]]:
    """Each grid's label, and the position in memory of each of its cells."""
    places = np.arange(math.prod(shape)).reshape(shape or 1)
    if places.ndim == 1:
        return [("", places[None, start : start + wrap]) for start in range(0, len(places), wrap)]
    return [(str(list(index)) if index else "", places[index]) for index in np.ndindex(shape[:-2])]


def _draw_indices(scene: Scene, box: Box, places: Array, label: str, ndim: int) -> None:
    rows, columns = places.shape
    cell = box.height / rows
    size = min(13, 0.45 * cell)
    for j in range(columns):
        index = places[0, j] if ndim == 1 else j
        scene.add(Text(box.left + (j + 0.5) * cell, box.top - 0.8 * size, str(index), size, "soft"))
    for i in range(rows if ndim > 1 else 0):
        scene.add(Text(box.left - 0.7 * size, box.top + (i + 0.5) * cell, str(i), size, "soft"))
    if label:
        scene.add(Text(box.centre[0], box.top - 2.1 * size, label, 1.15 * size, bold=True))
