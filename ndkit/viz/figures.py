"""Pictures and kernels with captions. Captions are HTML, so any script and either theme works."""

from collections.abc import Iterable
from html import escape
from itertools import islice
from typing import Any

import numpy as np
from IPython.display import display
from PIL import Image

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.grids import Limits, reach
from ndkit.notation.numerals import numeral
from ndkit.viz.numbers import numbers_html
from ndkit.viz.pixels import Pixels, as_hwc, as_numbers, limits_of, picture_uri, to_pixels

MAX_PICTURES = 256
_MAX_NUMBERED_KERNELS, _MAX_NUMBERED_SIDE = 16, 7


def show(
    picture: object, title: str = "", *, limits: Limits | None = None, size: int = 400
) -> None:
    """Display one picture, with its shape, dtype and range under it.

    It takes (H, W), (H, W, C), (C, H, W) or a batch of one, in any dtype. uint8 runs from 0 to 255.
    Other data runs from 0 to 1 or 0 to 255 where it fits, and is otherwise stretched; one channel
    with negative values is blue below zero and red above. `limits=(low, high)` fixes the range.
    `size` is the longer side on screen. Small pictures are enlarged with sharp pixels.
    """
    given = as_numbers(picture)
    array = as_hwc(given)
    low, high = limits or limits_of(array)
    facts = f"{given.shape} {given.dtype}, {numeral(array.min())} to {numeral(array.max())}"
    if array.shape[2] == 1 and low == -high:
        facts += f"; blue is {numeral(low)}, white 0, red {numeral(high)}"
    elif given.dtype != np.uint8 or limits:
        facts += f"; black is {numeral(low)}, white {numeral(high)}"
    caption = f'<b>{escape(str(title))}</b> <span style="opacity:.7">{facts}</span>'
    html = f"<div>{_image(to_pixels(array, (low, high)), size, title)}</div><div>{caption}</div>"
    display({"text/html": html, "text/plain": f"<picture {facts}>"}, raw=True)


def grid(
    pictures: Any,
    labels: Any = None,
    *,
    columns: int | None = None,
    limits: Limits | None = None,
    size: int | None = None,
) -> None:
    """Display a list or batch of up to 256 pictures, each with its label.

    Each picture is anything that `show` takes, and has its own range unless `limits` gives one for
    all. A dict gives labels and pictures at once. The channels of one (C, H, W) array are a batch.
    """
    if isinstance(pictures, dict):
        pictures, labels = list(pictures.values()), list(pictures)
    tiles = [to_pixels(picture, limits) for picture in _pictures(pictures)]
    size = size or int(np.clip(780 // min(columns or 8, len(tiles)) - 12, 84, 320))
    names = _labels(labels, len(tiles))
    images = [_image(tile, size, name) for tile, name in zip(tiles, names, strict=True)]
    _display_figures(images, names, columns, f"{size}px")


def kernels(weights: Any, labels: Any = None, *, columns: int | None = None) -> None:
    """Display kernels: one (H, W), several (N, H, W), a layer's (out, in, H, W), or a dict of them.

    Blue is negative and red positive, on one scale for an array and one each for a list or dict.
    A few small kernels show their numbers. Kernels with three input channels are shown in colour,
    with grey for zero; other numbers of input channels give a row for each output channel.
    """
    if isinstance(weights, dict):
        weights, labels = list(weights.values()), list(weights)
    separate = isinstance(weights, list | tuple) and weights and as_numbers(weights[0]).ndim == 2
    tiles = [as_numbers(kernel) for kernel in weights] if separate else _split(as_numbers(weights))
    if not separate and as_numbers(weights).ndim == 4 and tiles[0].ndim == 2:
        inputs = as_numbers(weights).shape[1]
        columns = columns or (inputs if inputs > 1 else None)
    tiles = _pictures(tiles)
    reaches = [*map(reach, tiles)] if separate else [reach(*tiles)] * len(tiles)
    numbered = len(tiles) <= _MAX_NUMBERED_KERNELS and all(
        tile.ndim == 2 and max(tile.shape) <= _MAX_NUMBERED_SIDE for tile in tiles
    )
    images = [
        numbers_html(tile, limits=(-1.5 * end, 1.5 * end))
        if numbered
        else _image(to_pixels(tile, (-end, end)), 64, "kernel")
        for tile, end in zip(tiles, reaches, strict=True)
    ]
    _display_figures(images, _labels(labels, len(tiles)), columns, "none")


def _split(weights: Array) -> list[Array]:
    """Each kernel as (H, W), or as (H, W, 3) where the input is in colour."""
    if weights.ndim not in (2, 3, 4) or weights.size == 0:
        raise MXNetError(
            "Kernels have shape (height, width), (count, height, width) or "
            f"(outputs, inputs, height, width), but got {weights.shape}. Use x.reshape(3, 3)."
        )
    if weights.ndim == 4 and weights.shape[1] == 3:
        return list(weights.transpose(0, 2, 3, 1))
    return list(weights.reshape(-1, *weights.shape[-2:]))


def _pictures(pictures: Any) -> list[Any]:
    if hasattr(pictures, "shape") or not isinstance(pictures, Iterable):
        pictures = _batch(as_numbers(pictures))
    chosen = list(islice(pictures, MAX_PICTURES + 1))
    if not 1 <= len(chosen) <= MAX_PICTURES:
        raise MXNetError(
            f"Wanted 1 to {MAX_PICTURES} pictures, but got {'more' if chosen else 'none'}. "
            "Give a slice, such as x[:16]."
        )
    return chosen


def _batch(array: Array) -> Array:
    """The array with one picture at each index of its first axis."""
    if array.ndim < 3 or (array.ndim == 3 and array.shape[2] == 3 and array.shape[1] > 3):
        raise MXNetError(
            f"Wanted a list or batch of pictures, but got one array of shape {array.shape}. "
            "Use viz.show(x) for one picture."
        )
    is_feature_maps = array.ndim == 4 and len(array) == 1 and not {1, 3} & set(array.shape[1::2])
    return array[0] if is_feature_maps else array


def _labels(labels: Any, count: int) -> list[str]:
    if labels is None:
        return [""] * count
    if hasattr(labels, "asnumpy"):
        labels = labels.asnumpy()
    names = [numeral(label) if isinstance(label, np.floating) else str(label) for label in labels]
    if len(names) != count:
        raise MXNetError(f"There are {count} pictures but {len(names)} labels. Give one for each.")
    return names


def _image(pixels: Pixels, size: int, description: str) -> str:
    """An <img> whose longer side is `size`. It holds at most twice that, to keep files small."""
    longest = max(pixels.shape[:2])
    width = max(1, round(pixels.shape[1] * size / longest))
    if longest > 2 * size:
        smaller = Image.fromarray(pixels)
        smaller.thumbnail((2 * size, 2 * size))
        pixels = np.asarray(smaller)
    rendering = "pixelated" if 2 * longest <= size else "auto"
    style = f"max-width:100%;margin:0;image-rendering:{rendering};outline:1px solid #8884"
    alt = escape(str(description) or "picture")
    return f'<img src="{picture_uri(pixels)}" width="{width}" alt="{alt}" style="{style}">'


def _display_figures(images: list[str], labels: list[str], columns: int | None, width: str) -> None:
    figures = "".join(
        f'<figure style="margin:0;text-align:center;max-width:{width};overflow-wrap:anywhere">'
        f'{image}<figcaption style="white-space:pre-line">{escape(label)}</figcaption></figure>'
        for image, label in zip(images, labels, strict=True)
    )
    layout = "display:flex;flex-wrap:wrap"
    if columns:
        layout = f"display:grid;grid-template-columns:repeat({int(columns)},minmax(0,max-content))"
    html = f'<div style="{layout};gap:10px">{figures}</div>'
    display({"text/html": html, "text/plain": f"<{len(images)} pictures>"}, raw=True)
