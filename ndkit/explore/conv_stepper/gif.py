"""Scenes joined into an animated GIF."""

import io
from collections.abc import Sequence

from PIL import Image

from ndkit.explore.parts.still import paint
from ndkit.viz.scene import Scene

SCALE = 1.6  # to fill the width of a 1280 x 720 slide


def animate(scenes: Sequence[Scene], seconds: float) -> bytes:
    """A GIF that loops for ever, and rests a little on its last frame."""
    palette = paint(scenes[-1], SCALE).quantize(255, Image.Quantize.MAXCOVERAGE)
    frames = [
        paint(scene, SCALE).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes
    ]
    times = [1000 * seconds] * (len(frames) - 1) + [4000 * seconds]
    file = io.BytesIO()
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0, optimize=False
    )
    return file.getvalue()
