"""One picture of an explorer, for pages that cannot run it."""

import functools
import math
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ndkit.arguments import Array
from ndkit.viz.pixels import Pixels
from ndkit.viz.scene import THEME, Rect, Scene, Text

WIDTH, _GAP, _LINE = 840, 10, 22
_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


# Jupyter saves a widget's number and not the widget, so after a restart it can only show an error.
# This output follows the widget's, and takes its place on the page whenever it is not live.
# Every step of a selector names a class: with a bare one, each redraw would restyle the notebook.
_OUTPUT = ".jp-OutputArea-child"
_LIVE = ":has(.nd-explorer:not(.jupyter-widgets-disconnected), .jp-OutputArea-output.lm-mod-hidden)"
# The classic notebook puts bare words where a widget has gone.
_GONE = ".output_area:has(.jupyter-widgets-view:not(:empty)):not(:has(.jupyter-widgets))"
_STAND_IN = f"""<style>
{_OUTPUT}:has(+ {_OUTPUT} .nd-still):not({_LIVE}),
{_OUTPUT}{_LIVE} + {_OUTPUT}:has(.nd-still) {{ display: none; }}
{_GONE}:has(+ .output_area .nd-still) {{ display: none !important; }}
{_OUTPUT} .nd-still, {_GONE} + .output_area .nd-still {{ display: block !important; }}
</style>"""


def stand_in(title: str, source: str) -> str:
    """HTML that shows the still picture at `source` only in a notebook whose widget has gone."""
    words = f"{escape(title)}: run this cell to use it."
    return (
        f'{_STAND_IN}<div class="nd-still" style="display:none">'
        f'<img src="{source}" alt="A still picture" style="margin:0"><p>{words}</p></div>'
    )


def montage(
    title: str, tiles: list[tuple[str, Pixels]], columns: int = 0, largest: int = WIDTH
) -> Pixels:
    """The title over a grid of captioned pictures, none of them more than `largest` a side."""
    in_two_rows = min(8, math.ceil(len(tiles) / 2))
    columns = columns or max(2, len(tiles) if len(tiles) <= 5 else in_two_rows)
    side = (WIDTH - _GAP) // columns - _GAP
    fitted = [_fitted(pixels, min(side, largest)) for _, pixels in tiles]
    pitch = max((tile.height for tile in fitted), default=0) + _LINE + _GAP
    top = _LINE + 2 * _GAP
    sheet = Image.new("RGB", (WIDTH, top + math.ceil(len(tiles) / columns) * pitch), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(_FONT, 13)
    pen.text((_GAP, _GAP), title, "black", ImageFont.truetype(_FONT, 18))
    for index, (caption, _) in enumerate(tiles):
        x, y = _GAP + index % columns * (side + _GAP), top + index // columns * pitch
        caption = caption.partition("\n")[0][:80]
        while pen.textlength(caption, font) > side:
            caption = caption[:-2] + "…"
        pen.text((x, y + 3), caption, "black", font)
        sheet.paste(fitted[index], (x, y + _LINE))
    return np.asarray(sheet)


def numbered(table: Array, **options: Any) -> Pixels:
    """A 2-D array as a picture of coloured cells. `options` are those of `Scene.numbers`."""
    scene = Scene(32 * table.shape[1], 32 * len(table), "Numbers")
    scene.numbers(table, scene.view, **options)
    return np.asarray(paint(scene, 3))


def paint(scene: Scene, scale: float) -> Image.Image:
    """The scene's rectangles and words, in the light theme."""
    size = round(scene.view.width * scale), round(scene.view.height * scale)
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image, "RGBA")
    for shape in scene.shapes:
        if isinstance(shape, Rect):
            box, width = shape.box, round(shape.thickness * scale)
            low = [round(side * scale) - width // 2 for side in (box.left, box.top)]
            high = [round(side * scale) + (width - 1) // 2 for side in (box.right, box.bottom)]
            pen.rectangle([*low, *high], _colour(shape.fill), _colour(shape.stroke), width)
        elif isinstance(shape, Text):
            mask = _lettering(shape.words, max(1, round(shape.size * scale)))
            before = {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
            corner = (
                round(shape.x * scale - before * mask.width),
                round(shape.y * scale - mask.height / 2),
            )
            pen.bitmap(corner, mask, _colour(shape.colour))
    return image


@functools.lru_cache(maxsize=1024)
def _lettering(words: str, size: int) -> Image.Image:
    """Every frame repeats the same few numbers, and drawing letters is the slow part."""
    font = ImageFont.truetype(_FONT, size)
    mask = Image.new("L", (round(font.getlength(words)) + 4, 2 * size))
    ImageDraw.Draw(mask).text((mask.width / 2, size), words, 255, font, anchor="mm")
    return mask


def _colour(colour: str) -> str | None:
    return None if colour == "none" else THEME[colour][1] if colour in THEME else colour


def _fitted(pixels: Pixels, side: int) -> Image.Image:
    scale = side / max(pixels.shape[:2])
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    resample = Image.Resampling.NEAREST if scale >= 2 else Image.Resampling.BICUBIC
    return Image.fromarray(pixels).resize(size, resample)
