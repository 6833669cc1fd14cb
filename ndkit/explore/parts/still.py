"""One picture of an explorer, for pages that cannot run it."""

import math
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ndkit.arguments import Array
from ndkit.viz.numbers import cell_colours, ink, short
from ndkit.viz.pixels import Limits, Pixels

_WIDTH, _GAP, _LINE = 840, 10, 22
FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def montage(title: str, tiles: list[tuple[str, Pixels]]) -> Pixels:
    """The title over a grid of captioned pictures."""
    columns = max(2, len(tiles) if len(tiles) <= 4 else min(8, math.ceil(len(tiles) / 2)))
    side = (_WIDTH - _GAP) // columns - _GAP
    fitted = [_fitted(pixels, side) for _, pixels in tiles]
    pitch = max((tile.height for tile in fitted), default=0) + _LINE + _GAP
    top = _LINE + 2 * _GAP
    sheet = Image.new("RGB", (_WIDTH, top + math.ceil(len(tiles) / columns) * pitch), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 13)
    pen.text((_GAP, _GAP), title, "black", ImageFont.truetype(FONT, 18))
    for index, (caption, _) in enumerate(tiles):
        x, y = _GAP + index % columns * (side + _GAP), top + index // columns * pitch
        caption = caption.partition("\n")[0][:80]
        while pen.textlength(caption, font) > side:
            caption = caption[:-2] + "…"
        pen.text((x, y + 3), caption, "black", font)
        sheet.paste(fitted[index], (x, y + _LINE))
    return np.asarray(sheet)


def numbered(table: Array, limits: Limits | None = None) -> Pixels:
    """A 2-D array as a picture of coloured cells with their numbers."""
    colours, cell = cell_colours(table, limits), 64
    sheet = Image.fromarray(colours.repeat(cell, axis=0).repeat(cell, axis=1))
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 16)
    for i, j in np.ndindex(table.shape):
        x, y = j * cell, i * cell
        pen.rectangle((x, y, x + cell - 1, y + cell - 1), outline="grey")
        pen.text((x + cell / 2, y + cell / 2), short(table[i, j]), ink(colours[i, j]), font, "mm")
    return np.asarray(sheet)


def _fitted(pixels: Pixels, side: int) -> Image.Image:
    scale = side / max(pixels.shape[:2])
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    resample = Image.Resampling.NEAREST if scale >= 2 else Image.Resampling.BICUBIC
    return Image.fromarray(pixels).resize(size, resample)
