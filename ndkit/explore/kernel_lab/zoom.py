"""The numbers around one pixel, and the sum that makes its result."""

import numpy as np

from ndkit.arguments import Array
from ndkit.explore.kernel_lab.filtering import SIGNED_REACH, Filtered, around
from ndkit.explore.parts import NumberGrid, Panel, column, row
from ndkit.notation.numerals import numeral
from ndkit.notation.sums import worked_sum

_LONGEST_SUM = 85  # characters


class Zoom:
    """Three grids (pixels, products, results) and the arithmetic in words."""

    def __init__(self) -> None:
        self.pixels, self.products = NumberGrid(), NumberGrid("× weights")
        self.results, self.sum = NumberGrid("Results"), Panel()
        card = column(self.sum.add_class("nd-card"), width=12)
        self.box = row(self.pixels, self.products, self.results, card, grow=0.8)

    def show(self, filtered: Filtered, y: int, x: int, channel: str, view: str) -> None:
        """Explain pixel (y, x) of the picture. For a colour picture the grids hold its red."""
        size = len(filtered.kernel)
        side, margin, trim = max(size, 5), filtered.margin, filtered.trim
        window = np.pad(np.ones((size, size), bool), (side - size) // 2)
        pixels = around(filtered.padded[:, :, 0], y + margin, x + margin, side)
        is_border = np.isnan(around(filtered.planes[:, :, 0], y, x, side))
        under = pixels[window].reshape(size, size)
        results = around(filtered.result[:, :, 0], y - trim, x - trim, side)

        self.pixels.show(
            pixels,
            f"{'Red' if channel == 'colour' else channel.title()} pixels",
            highlight=window,
            faded=is_border,
            blank=np.isnan(pixels),
            limits=(0, 255),
        )
        self.products.show((under * filtered.kernel).round(9), places=1)
        self.results.show(
            results,
            highlight=np.pad([[True]], side // 2),
            blank=np.isnan(results),
            limits=(-SIGNED_REACH, SIGNED_REACH) if view == "signed" else (0, 255),
            places=0,
        )
        self.sum.html = _arithmetic(y, x, under, filtered, view)


def _arithmetic(y: int, x: int, under: Array, filtered: Filtered, view: str) -> str:
    total, *others = filtered.result[y - filtered.trim, x - filtered.trim]
    terms = [pair for pair in zip(filtered.kernel.flat, under.flat, strict=True) if pair[0]]
    working, sign, answer = worked_sum(terms, total, places=1)
    if not 0 < len(working) <= _LONGEST_SUM:
        working = f"The sum of the {under.size} products"
    lines = [
        f'<span class="nd-soft">Pixel [{y}, {x}]</span>',
        f'{working} {sign} <b class="nd-total">{answer}</b>',
    ]
    if view == "clipped" and not 0 <= round(total, 1) <= 255:
        lines.append(f"Shown as {255 if total > 0 else 0}.")
    if others:
        green, blue = (numeral(other, places=1) for other in others)
        lines.append(f'<span class="nd-soft">Likewise green {green}, blue {blue}.</span>')
    return "<br>".join(lines)
