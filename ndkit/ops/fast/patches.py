"""The memory layout that the tuned convolution and pooling share.

Users see (batch, channel, height, width). In here the batch axis goes *last* in memory, so that one
pixel of all the pictures lies side by side. NumPy then copies and compares in long runs even when
the pictures are tiny. Results keep that order, so a chain of layers rearranges only once.
"""

from types import ModuleType

from ndkit.arguments import Array
from ndkit.ops.windows import Slide


def batch_last(xp: ModuleType, x: Array) -> Array:
    """(N, C, H, W) as (C, H, W, N). A 1-D signal, (N, C, W), becomes a picture one pixel high."""
    x = x if x.ndim == 4 else x[:, :, None]
    if x.flags.c_contiguous and len(x) > 16 and x[0].nbytes % 4096 == 0:
        # Pictures that lie a multiple of 4096 bytes apart push each other out of the CPU's cache.
        # Bringing their rows together first makes the move below three times as fast.
        x = xp.ascontiguousarray(x.transpose(1, 2, 0, 3)).transpose(2, 0, 1, 3)
    return xp.ascontiguousarray(x.transpose(1, 2, 3, 0))


def batch_first(y: Array, ndim: int) -> Array:
    """Undo `batch_last`, without moving any memory."""
    y = y.transpose(3, 0, 1, 2)
    return y if ndim == 4 else y[:, :, 0]


def with_border(xp: ModuleType, x: Array, down: Slide, across: Slide, fill: float = 0) -> Array:
    """Pad a batch-last array."""
    shape = (x.shape[0], down.padded, across.padded, x.shape[3])
    if shape == x.shape:
        return x
    padded = xp.empty(shape, x.dtype)
    padded[:, down.inside, across.inside] = x
    padded[:, : down.pad] = padded[:, down.inside.stop :] = fill
    padded[:, :, : across.pad] = padded[:, :, across.inside.stop :] = fill
    return padded


def windows(xp: ModuleType, padded: Array, down: Slide, across: Slide) -> Array:
    """A view in which [c, i, j, row, column, n] is the pixel under kernel element (i, j).

    Nothing is copied: the view only steps through the same memory in a new way.
    """
    c, h, w, n = padded.strides
    return xp.lib.stride_tricks.as_strided(
        padded,
        (padded.shape[0], down.kernel, across.kernel, down.stops, across.stops, padded.shape[3]),
        (c, h * down.dilate, w * across.dilate, h * down.stride, w * across.stride, n),
    )
