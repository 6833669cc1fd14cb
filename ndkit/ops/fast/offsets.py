"""Pooling with one pass for each offset in the window, over all the windows at once."""

from types import ModuleType

import numpy as np

from ndkit.arguments import Array
from ndkit.ops.fast.gating import gated
from ndkit.ops.fast.patches import batch_first, batch_last, windows, with_border
from ndkit.ops.windows import Slide
from ndkit.tape import T, result


def pooling(
    data: T, pool_type: str, down: Slide, across: Slide, count_include_pad: bool, out: T | None
) -> T:
    """The work of nd.Pooling, once its arguments are checked."""
    xp, x = data.xp, data.array
    is_max = pool_type == "max"
    fill = -np.inf if is_max else 0  # padding never wins a maximum
    padded = with_border(xp, batch_last(xp, x), down, across, fill)
    patches = windows(xp, padded, down, across)
    offsets = list(np.ndindex(down.kernel, across.kernel))
    y = patches[:, 0, 0].copy()
    for i, j in offsets[1:]:
        (xp.maximum if is_max else xp.add)(y, patches[:, i, j], out=y)
    if pool_type == "avg":
        share = _shares(xp, down, across, count_include_pad).astype(x.dtype)
        y *= share

    def rule(g: Array) -> Array:
        g, grad = batch_last(xp, g), xp.zeros_like(padded)
        grad_patches = windows(xp, grad, down, across)
        g = g * share if pool_type == "avg" else g
        unclaimed = xp.ones(y.shape, bool)
        for i, j in offsets:
            if is_max:
                wins = (patches[:, i, j] == y) & unclaimed
                unclaimed ^= wins
            grad_patches[:, i, j] += gated(g, wins) if is_max else g
        return batch_first(grad[:, down.inside, across.inside], x.ndim)

    return result("Pooling", batch_first(y, x.ndim), (data, rule), out=out)


def _shares(xp: ModuleType, down: Slide, across: Slide, count_pad: bool) -> Array:
    """1 / the number of pixels that each window averages. An overhang never counts."""

    def counts(s: Slide) -> Array:
        low, high = (0, s.length + 2 * s.pad) if count_pad else (s.inside.start, s.inside.stop)
        starts = xp.arange(s.stops) * s.stride
        return xp.maximum(xp.minimum(starts + s.kernel, high) - xp.maximum(starts, low), 1)

    return 1 / (counts(down)[:, None, None] * counts(across)[:, None])
