"""Line charts as SVG, which follows the theme, draws any script and is quick enough to animate."""

import math
from collections.abc import Mapping
from html import escape

import numpy as np
from IPython.display import display

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.numerals import in_full
from ndkit.viz.embedding import embedded
from ndkit.viz.pixels import as_numbers

_COLOURS = ["#2f7ed8", "#e8710a", "#1e9e6a", "#d6409f", "#8e6ce0", "#b59a00", "#17a2b8", "#888888"]
_LEFT, _RIGHT, _BOTTOM, _LINE, _CHARACTER = 68, 18, 44, 20, 9


def curves(
    series: object,
    *,
    x: object = None,
    xlabel: str = "step",
    ylabel: str = "",
    title: str = "",
    log: bool = False,
) -> None:
    """Display a line chart of one list of numbers, or of a dict from names to such lists.

    A 2-D entry is several runs, one a row: its mean is drawn, in a band from least to greatest.
    `x` gives the positions, 0, 1, 2... by default. `log` makes the vertical axis logarithmic.
    """
    svg = curves_svg(series, x=x, xlabel=xlabel, ylabel=ylabel, title=title, log=log)
    display({"text/html": embedded(svg), "text/plain": f"<curves: {title or ylabel}>"}, raw=True)


def curves_svg(
    series: object,
    *,
    x: object = None,
    xlabel: str = "step",
    ylabel: str = "",
    title: str = "",
    log: bool = False,
    size: tuple[int, int] = (300, 560),
) -> str:
    """The chart that `curves` displays. `size` is (height, width); its type is 14 units high."""
    named = series if isinstance(series, Mapping) else {"": series}
    runs = {str(name): _runs(values, log) for name, values in named.items()}
    xs = _positions(x, max((values.shape[1] for values in runs.values()), default=0))
    height, width = size
    x_low, x_high = _span(xs)
    y_low, y_high = _span(np.concatenate([[], *(values.ravel() for values in runs.values())]))
    y_ticks = _ticks(y_low, y_high, whole=log)
    y_low, y_high = y_ticks[0], y_ticks[-1]
    y_labels = [in_full(float(f"1e{tick:.0f}") if log else tick) for tick in y_ticks]
    left = max(_LEFT, 26 + _CHARACTER * max(map(len, y_labels)))
    parts, top = _heading(title, list(runs), width)
    label_width = _CHARACTER * max(len(in_full(tick)) for tick in _ticks(x_low, x_high, False))
    bottom, right = height - _BOTTOM, width - max(_RIGHT, label_width // 2)

    for tick, label in zip(y_ticks, y_labels, strict=True):
        y = np.interp(tick, [y_low, y_high], [bottom, top])
        parts.append(f'<path d="M{left} {y:.1f}H{right}" stroke="currentColor" opacity=".18"/>')
        parts.append(_text(left - 6, y + 5, label, "end"))
    count = min(6, max(2, (right - left) // (label_width + _CHARACTER)))
    for tick in _ticks(x_low, x_high, bool((xs % 1 == 0).all()), count):
        if abs(tick - np.clip(tick, x_low, x_high)) <= 1e-6 * (x_high - x_low):
            across = np.interp(tick, [x_low, x_high], [left, right])
            parts.append(_text(across, bottom + 18, in_full(tick)))
    parts.append(_text((left + right) / 2, height - 6, xlabel))
    parts.append(f'<g transform="rotate(-90)">{_text(-(top + bottom) / 2, 14, ylabel)}</g>')

    for index, values in enumerate(runs.values()):
        lefts = np.interp(xs[: values.shape[1]], [x_low, x_high], [left, right])
        tops = bottom + (values - y_low) / (y_high - y_low) * (top - bottom)
        parts.append(_curve(lefts, tops, _COLOURS[index % len(_COLOURS)]))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'role="img" style="max-width:100%" font-size="14" font-family="system-ui,sans-serif" '
        f'fill="currentColor">{"".join(parts)}</svg>'
    )


def _runs(values: object, log: bool) -> Array:
    """float64 (runs, points), with NaN where there is nothing to draw."""
    if isinstance(values, list | tuple):
        values = [as_numbers(value).squeeze() for value in values]
    array = np.atleast_2d(as_numbers(values)).astype(float)
    if array.ndim != 2:
        raise MXNetError(f"A curve has shape (points,) or (runs, points), but got {array.shape}.")
    if log:
        array = np.log10(np.where(array > 0, array, np.nan))
    return np.where(np.isfinite(array), array, np.nan)


def _positions(x: object, count: int) -> Array:
    xs = np.arange(count) if x is None else as_numbers(x).ravel()
    if len(xs) < count:
        raise MXNetError(f"x has {len(xs)} positions, but a curve has {count}. Give one a point.")
    return xs.astype(float)


def _span(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if high - low > 1e-9 * abs(high):
        return low, high
    return low, low + (abs(low) / 10 or 1)


def _ticks(low: float, high: float, whole: bool, count: int = 6) -> list[float]:
    """About `count` multiples of 1, 2 or 5 times a power of ten, which take in `low` and `high`."""
    least = max((high - low) / count, whole)
    power = math.floor(math.log10(least))
    factor = next(factor for factor in (1, 2, 5, 10, 20) if factor * 10.0**power >= least)
    step, slack = factor * 10.0**power, 1e-6 * (high - low)
    indices = range(math.floor((low + slack) / step), math.ceil((high - slack) / step) + 1)
    return [float(f"{index * factor}e{power}") for index in indices]  # 3 * 0.1 is not quite 0.3


def _heading(title: str, names: list[str], width: int) -> tuple[list[str], int]:
    """The title and the legend, and the height that they take."""
    parts = [f'<g font-weight="600">{_text(width / 2, 15, title)}</g>']
    left, top = _LEFT, 15 + (_LINE if title else 0)
    for index, name in enumerate(names):
        if name:
            length = 34 + sum(8 if character.isascii() else 14 for character in name)
            if left > _LEFT and left + length > width:
                left, top = _LEFT, top + _LINE
            colour = _COLOURS[index % len(_COLOURS)]
            parts.append(f'<path d="M{left} {top - 5}h16" stroke="{colour}" stroke-width="4"/>')
            parts.append(_text(left + 21, top, name, "start"))
            left += length
    return parts, top + (14 if any(names) else -4)


def _curve(lefts: Array, tops: Array, colour: str) -> str:
    known = np.isfinite(tops).all(axis=0)
    lefts, tops = lefts[known], tops[:, known]
    mean = tops.mean(axis=0)
    svg = f'<polyline points="{_points(lefts, mean)}" fill="none" stroke="{colour}"'
    svg += ' stroke-width="2.5" stroke-linejoin="round"/>'
    if len(tops) > 1:
        outline = _points(lefts, tops.min(axis=0)), _points(lefts[::-1], tops.max(axis=0)[::-1])
        svg += f'<polygon points="{" ".join(outline)}" fill="{colour}" opacity=".18"/>'
    if len(lefts):
        svg += f'<circle cx="{lefts[-1]:.1f}" cy="{mean[-1]:.1f}" r="3.5" fill="{colour}"/>'
    return svg


def _points(lefts: Array, tops: Array) -> str:
    return " ".join(f"{left:.1f},{top:.1f}" for left, top in zip(lefts, tops, strict=True))


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
