"""The picture decoder's fast path, for a complete colour JPEG with no metadata that could turn it.

OpenCV runs the same libjpeg as Pillow, but straight into the array, and other threads can run all
the while. Pillow parses the header in Python and copies the pixels twice, while they wait.
`python benchmarks/iterators.py decoder` measures the gain.
"""

import struct

import numpy as np
from numpy.typing import NDArray

_START, _END = b"\xff\xd8", b"\xff\xd9"
_FRAMES = (0xC0, 0xC1, 0xC2)  # baseline, extended and progressive
_EXIF_OR_XMP, _PIXELS = 0xE1, 0xDA
_MOST_SEGMENTS = 32


def decode_plain(data: bytes, max_pixels: int, at_least: int | None) -> NDArray[np.uint8] | None:
    """RGB (H, W, 3); or None for anything unusual, which the caller then hands to Pillow."""
    height, width = _plain_size(data)
    if not 0 < height * width <= max_pixels:
        return None
    import cv2  # here, so that importing the decoder does not load OpenCV

    flags = cv2.IMREAD_COLOR
    if at_least:
        spare = min(height, width) // at_least
        reduced = {
            8: cv2.IMREAD_REDUCED_COLOR_8,
            4: cv2.IMREAD_REDUCED_COLOR_4,
            2: cv2.IMREAD_REDUCED_COLOR_2,
        }
        flags = next((flag for factor, flag in reduced.items() if factor <= spare), flags)
    flags = flags & ~cv2.IMREAD_COLOR_BGR | cv2.IMREAD_COLOR_RGB
    rgb = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    return None if rgb is None else np.asarray(rgb)


def _plain_size(data: bytes) -> tuple[int, int]:
    """Hop over the segments of the header. Each is 0xFF, its kind, its length and its contents."""
    size, offset = (0, 0), len(_START)
    if not (data.startswith(_START) and data.endswith(_END)):
        return 0, 0
    for _ in range(_MOST_SEGMENTS):
        if offset + 10 > len(data) or data[offset] != 0xFF or data[offset + 1] == _EXIF_OR_XMP:
            break
        kind, length, bits, height, width, channels = struct.unpack_from(">xBHBHHB", data, offset)
        if kind == _PIXELS:
            return size
        if kind in _FRAMES and (bits, channels) == (8, 3):
            size = height, width
        offset += 2 + length
    return 0, 0
