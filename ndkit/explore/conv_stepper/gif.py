"""Scenes joined into an animated GIF."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ndkit.explore.parts.still import paint
from ndkit.viz.scene import Scene

SCALE = 1.6  # to fill the width of a 1280 x 720 slide
_GREYS = np.arange(0, 256, 17).repeat(3).reshape(-1, 3)  # for the edges of letters


def animate(scenes: Sequence[Scene], seconds: float) -> bytes:
    """A GIF that loops for ever, and rests a little on its last frame."""
    frames = [_with_palette(paint(scene, SCALE)) for scene in scenes]
    times = [1000 * seconds] * (len(frames) - 1) + [4000 * seconds]
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0, optimize=False
    )
    return file.getvalue()


def _with_palette(image: Image.Image) -> Image.Image:
    """In 256 colours. The commonest stay exactly as they are, where Pillow's own would drift."""
    found = sorted(image.getcolors(image.width * image.height) or [], reverse=True)
    colours = np.array([colour for _, colour in found], np.int32)
    palette = np.concatenate([colours[: 256 - len(_GREYS)], _GREYS])
    distances = (palette**2).sum(axis=1) - 2 * colours @ palette.T
    nearest = np.zeros(2**24, np.uint8)  # for every colour, as red + 256 * (green + 256 * blue)
    nearest[colours @ (1, 2**8, 2**16)] = distances.argmin(axis=1)
    packed = np.asarray(image.convert("RGBX")).view("<u4")[:, :, 0] & 0xFFFFFF
    indexed = Image.fromarray(nearest.take(packed))
    indexed.putpalette(palette.astype(np.uint8).tobytes())
    return indexed
