"""Filtering a picture, the same job as Python source, and the arithmetic for one pixel."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.parts.expression import array_code
from ndkit.viz.pixels import Pixels, to_pixels

# What lies beyond the edge, as np.pad's mode.
BORDERS: dict[str, Any] = {
    "repeat edge": "edge",
    "zeros": "constant",
    "reflect": "reflect",
    "wrap": "wrap",
    "none": None,
}
COLOURS = ["red", "green", "blue"]
SIGNED_REACH = 128


def planes_of(picture: Pixels, channel: str) -> Pixels:
    """(H, W, 3) for "colour"; otherwise the grey picture or one channel, as (H, W, 1)."""
    if channel == "grey":
        return picture.mean(axis=2, keepdims=True).round().astype(np.uint8)
    return picture if channel == "colour" else picture[:, :, [COLOURS.index(channel)]]


@dataclass
class Filtered:
    """A picture, a kernel, and what the one makes of the other."""

    planes: Pixels
    kernel: Array
    border: str

    def __post_init__(self) -> None:
        """OpenCV's filter2D gives nd.Convolution's numbers with no change of layout to wait for."""
        reach, mode = len(self.kernel) // 2, BORDERS[self.border]
        self.margin = reach if mode else 0
        self.trim = reach - self.margin  # the rows and columns lost on each side
        widths = [(self.margin,) * 2, (self.margin,) * 2, (0, 0)]
        self.padded = np.pad(self.planes, widths, mode or "constant")
        if min(self.padded.shape[:2]) < len(self.kernel):
            raise MXNetError("With no border the kernel does not fit. Choose another border.")
        result = cv2.filter2D(self.padded.astype(np.float32), -1, self.kernel.astype(np.float32))
        self.result: Array = np.atleast_3d(result)[reach:-reach, reach:-reach]

    def shown(self, view: str) -> Pixels:
        """The result in the colours of a view: "clipped", "signed" or "absolute"."""
        if view == "signed":
            return to_pixels(self.result, (-SIGNED_REACH, SIGNED_REACH))
        # Each of these rounds, and stops at 0 and 255, in one pass.
        if view == "absolute":
            return to_pixels(cv2.convertScaleAbs(self.result))
        return to_pixels(cv2.addWeighted(self.result, 1, self.result, 0, 0, dtype=cv2.CV_8U))

    def nearest(self, row: int, column: int) -> tuple[int, int]:
        """The closest pixel of the picture that has a result."""
        rows, columns = self.result.shape[:2]
        return (
            min(max(row, self.trim), self.trim + rows - 1),
            min(max(column, self.trim), self.trim + columns - 1),
        )


def around(plane: Array, row: int, column: int, size: int) -> Array:
    """The size x size values centred on a pixel of a 2-D array, with NaN beyond its edges."""
    rows, columns = (np.arange(size) + centre - size // 2 for centre in (row, column))
    inside = np.outer((rows >= 0) & (rows < len(plane)), (columns >= 0) & (columns < len(plane.T)))
    values = plane[np.ix_(rows % len(plane), columns % len(plane.T))]
    return np.where(inside, values.astype(float), np.nan)


def as_code(loading: str, kernel: Array, channel: str, border: str, view: str) -> str:
    """Source that leaves the numbers in `result`, given source that defines `picture`."""
    size, mode = len(kernel), BORDERS[border]
    planes = {
        "colour": "picture.transpose(2, 0, 1)",
        "grey": "picture.mean(axis=2).round()[None]",
        **{colour: f"picture[None, :, :, {index}]" for index, colour in enumerate(COLOURS)},
    }
    widths = (0, 0), (size // 2,) * 2, (size // 2,) * 2
    shown = {
        "clipped": "result, limits=(0, 255)",
        "signed": f"result, limits=({-SIGNED_REACH}, {SIGNED_REACH})",
        "absolute": "abs(result), limits=(0, 255)",
    }
    lines = [
        "import numpy as np",
        "from ndkit import explore, image, nd, samples, transforms, viz\n",
        loading,
        f"kernel = {array_code(kernel)}",
        f"planes = {planes[channel]}  # (channels, height, width)",
        f'planes = np.pad(planes, {widths}, "{mode}")' if mode else "# No padding.",
        'batch = nd.array(planes[:, None], dtype="float32")  # each channel is a picture',
        f"out = nd.Convolution(batch, kernel.reshape(1, 1, {size}, {size}),",
        f"                     kernel=({size}, {size}), num_filter=1, no_bias=True)",
        "result = out[:, 0].transpose((1, 2, 0))  # (height, width, channels)",
        f"viz.show({shown[view]})",
    ]
    return "\n".join(lines)
