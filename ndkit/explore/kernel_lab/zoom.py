"""The numbers around one pixel, and the sum that makes its result."""

import numpy as np

from ndkit.arguments import Array
from ndkit.explore.kernel_lab.filtering import COLOURS, SIGNED_REACH, Filtered, around
from ndkit.explore.parts import NumberGrid, Panel, column, row
from ndkit.viz.numbers import short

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
        results = around(filtered.result[:, :, 0], y - trim, x - trim, side).round()

        self.pixels.show(
            pixels,
            f"{'Red' if channel == 'colour' else channel.title()} pixels",
            highlight=window,
            faded=is_border,
            blank=np.isnan(pixels),
            limits=(0, 255),
        )
        self.products.show(_tidy(under * filtered.kernel))
        self.results.show(
            results,
            highlight=np.pad([[True]], side // 2),
            blank=np.isnan(results),
            limits=(-SIGNED_REACH, SIGNED_REACH) if view == "signed" else (0, 255),
        )
        self.sum.html = _arithmetic(y, x, under, filtered, view)


def _tidy(products: Array) -> Array:
    return products.round(1 if np.abs(products).max() < 100 else 0)


def _arithmetic(y: int, x: int, under: Array, filtered: Filtered, view: str) -> str:
    totals = filtered.result[y - filtered.trim, x - filtered.trim].astype(float).round(1)
    pairs = zip(filtered.kernel.flat, under.flat, strict=True)
    terms = [f"{_exact(round(weight, 3))}×{pixel:.0f}" for weight, pixel in pairs if weight]
    added = " + ".join(terms).replace("+ −", "− ")
    if not 0 < len(added) <= _LONGEST_SUM:
        added = f"The sum of the {under.size} products"
    lines = [
        f'<span class="nd-soft">Pixel [{y}, {x}]</span>',
        f'{added} = <b class="nd-total">{_exact(totals[0])}</b>',
    ]
    if view == "clipped" and not 0 <= totals[0] <= 255:
        lines.append(f"Shown as {short(totals[0].clip(0, 255))}.")
    if len(totals) == 3:
        others = (f"{name} {_exact(total)}" for name, total in zip(COLOURS, totals, strict=True))
        lines.append(f'<span class="nd-soft">Likewise {", ".join([*others][1:])}.</span>')
    return "<br>".join(lines)


def _exact(value: float) -> str:
    return f"{value + 0.0:.10g}".replace("-", "−")
