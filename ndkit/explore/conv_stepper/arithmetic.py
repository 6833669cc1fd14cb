"""One convolution, and the arithmetic behind each of its outputs."""

from typing import Any

import numpy as np

from ndkit import nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.notation.grids import reach
from ndkit.ops.windows import Slide


class Arithmetic:
    """`data` is (channels, height, width) and `weight` is (filters, channels, height, width).

    Steps count through `output`, (filters, height, width), in memory order.
    """

    def __init__(self, data: Array, weight: Array, stride: int, pad: int, dilate: int) -> None:
        self.data, self.weight = data, weight
        self.down, self.across = (
            Slide(data.shape[axis], weight.shape[axis], stride, pad, dilate) for axis in (-2, -1)
        )
        for slide in (self.down, self.across):
            if slide.stops < 1:
                raise MXNetError(
                    f"The kernel spans {slide.span} pixels, but the padded input has only "
                    f"{slide.length + 2 * pad}. Add padding, or lower Kernel or Dilation."
                )
        self.settings: dict[str, Any] = {
            "kernel": weight.shape[2:],
            "stride": (stride, stride),
            "pad": (pad, pad),
            "dilate": (dilate, dilate),
            "num_filter": len(weight),
        }
        arrays = nd.array(data[None]), nd.array(weight)
        self.output = nd.Convolution(*arrays, **self.settings, no_bias=True).asnumpy()[0]
        # Past this many decimals a sum holds only float32's rounding: 0.1 + 0.2 - 0.3 is not 0.
        self.places = max(0, 5 - int(np.log10(reach(data) * reach(weight))))
        self.padded = np.pad(data, [(0, 0), (pad, pad), (pad, pad)])
        self.is_padding = ~np.pad(np.ones(data.shape[1:], bool), pad)

    def position(self, step: int) -> tuple[int, int, int]:
        """The filter, row and column of the output that a step computes."""
        number, row, column = map(int, np.unravel_index(step, self.output.shape))
        return number, row, column

    def window(self, step: int) -> Array:
        """Which cells of a padded channel lie under the kernel."""
        _, row, column = self.position(step)
        under = np.zeros(self.is_padding.shape, bool)
        under[_reach(self.down, row), _reach(self.across, column)] = True
        return under

    def patch(self, step: int) -> Array:
        """The pixels under the kernel, in the shape of one filter."""
        return self.padded[:, self.window(step)].reshape(self.weight.shape[1:])

    def products(self, step: int) -> Array:
        return self.patch(step) * self.weight[self.position(step)[0]]


def _reach(slide: Slide, stop: int) -> slice:
    start = stop * slide.stride
    return slice(start, start + slide.span, slide.dilate)
