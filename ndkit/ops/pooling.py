"""nd.Pooling: its checks, and then the tuned code. `plain.py` has the idea, in one screen."""

from ndkit.arguments import Ints, one_of
from ndkit.errors import ShapeError
from ndkit.ops import reductions
from ndkit.ops.fast import offsets
from ndkit.ops.indexing import pick
from ndkit.ops.operands import unpack_floats
from ndkit.ops.shapes import reshape
from ndkit.ops.windows import check_layout, slides
from ndkit.tape import T


def Pooling(
    data: T,
    kernel: Ints = (),
    pool_type: str = "max",
    global_pool: bool = False,
    *,
    pooling_convention: str = "valid",
    stride: Ints | None = None,
    pad: Ints | None = None,
    count_include_pad: bool = True,
    layout: str | None = None,
    out: T | None = None,
) -> T:
    """The 'max', 'avg' or 'sum' of each window of floats in (batch, channel, height, width).

    The stride is 1 unless given. pooling_convention='full' keeps a last window that hangs over the
    edge. `global_pool` makes the whole picture one window. A maximum's gradient goes to the first
    pixel that equals it. ndkit.ops.plain.pooling is the same thing, written to be read.
    """
    _, x = unpack_floats(data, "Pooling")
    one_of("pool_type", pool_type, ("max", "avg", "sum"))
    one_of("pooling_convention", pooling_convention, ("valid", "full"))
    one_of("layout", layout, (None, "NCHW", "NCW"))
    if global_pool:
        check_layout("Pooling", x.shape, (1,) if x.ndim == 3 else (1, 1))
        return _pool_whole(data, pool_type, out)
    check_layout("Pooling", x.shape, kernel)
    round_up = pooling_convention == "full"
    down, across = slides("Pooling", x.shape, round_up, kernel=kernel, stride=stride, pad=pad)
    if down.pad >= down.kernel or across.pad >= across.kernel:
        raise ShapeError(f"Pooling got pad={pad}, which must be smaller than kernel={kernel}.")

    if any((s.stops - 1) * s.stride >= s.inside.stop for s in (down, across)):
        raise ShapeError(
            f"With pooling_convention='full' (ceil_mode) and stride={stride}, the last window "
            f"lies wholly outside the data {x.shape}. Use 'valid', or a smaller stride or pad."
        )
    return offsets.pooling(data, pool_type, down, across, count_include_pad, out)


def _pool_whole(data: T, pool_type: str, out: T | None) -> T:
    pixels = reshape(data, (0, 0, -1))
    if pool_type == "max":
        y = pick(pixels, reductions.argmax(pixels, axis=2))
    else:
        y = (reductions.mean if pool_type == "avg" else reductions.sum)(pixels, axis=2)
    return reshape(y, (0, 0) + (1,) * (len(data.shape) - 2), out=out)
